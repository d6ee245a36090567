"""Formats that other packages add, under the entry point `logwitness.readers`."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any, Protocol

from pydantic_core import to_jsonable_python

from logwitness.auditor.readers.sources.parsing import JsonDocument
from logwitness.base.errors import Invalid, bad_input, describe
from logwitness.base.plugins import Registry


class CustomReader(Protocol):
    """Turns the values of your own format into those of one that logwitness reads. Each file gets a new one."""

    def recognises(self, value: Any) -> bool:
        """Say whether a JSON value, such as a line of a log, is of this format."""

    def read(self, value: Any) -> Iterable[Any]:
        """Give its events, messages, chats or spans as plain data. Raise an error if a part is not understood."""


@cache
def custom_readers() -> dict[str, type[CustomReader]]:
    registry = Registry[type[CustomReader]]("reader", {})
    try:
        return {name: registry[name] for name in registry.added_names()}
    except Invalid as error:
        raise bad_input("logwitness.readers", error.cause, error.remedy) from error


class CustomReaders:
    """The custom readers of one file. It is false if no package adds any."""

    def __init__(self) -> None:
        self._readers = {name: make() for name, make in custom_readers().items()}

    def __bool__(self) -> bool:
        return bool(self._readers)

    def recognising(self, value: Any) -> str | None:
        """Name the first that recognises a value."""
        for name, reader in self._readers.items():
            with suppress(Exception):  # It need not expect the shapes of other formats.
                if reader.recognises(value):
                    return name
        return None

    def converted(self, name: str, document: JsonDocument) -> list[JsonDocument]:
        """Give what a reader makes of a document. If that is damaged or the reader fails, give it back as damaged."""
        if document.damage:
            return [document]
        try:
            values = to_jsonable_python(list(self._readers[name].read(document.value)))
        except Exception as error:
            return [document._replace(damage=f"the reader {name} failed: {describe(error)}")]
        return [JsonDocument(document.line, value) for value in values]
