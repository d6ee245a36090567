"""The versioned JSON files of a run."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from logwitness.base.decoding import decode
from logwitness.base.errors import bad_input

FORMAT = 1

T = TypeVar("T")


class _Versioned(msgspec.Struct):
    format: int


def to_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n"


def read_json(path: Path, model: type[T], remedy: str, prepare: Callable[[Any], Any] | None = None) -> T:
    """Read a file of ours. `prepare` may rearrange its plain data before that is held to the model."""
    try:
        document = msgspec.json.decode(decode(path.read_bytes()))
        if (found := msgspec.convert(document, _Versioned).format) > FORMAT:
            raise bad_input(path, f"has format {found}, and this version reads up to {FORMAT}", "Upgrade logwitness.")
        value = msgspec.convert(document, model, str_keys=True)
        return msgspec.convert(prepare(document), model, str_keys=True) if prepare else value
    except OSError as error:
        raise bad_input(path, f"cannot be read: {error.strerror}", remedy) from None
    except (msgspec.MsgspecError, RecursionError) as error:
        raise bad_input(path, f"is damaged or not ours: {error}", remedy) from None
