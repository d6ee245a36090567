"""Built-in parts, and those that other packages add by entry point."""

from collections.abc import Iterable, Mapping
from functools import cache
from importlib import metadata
from typing import Generic, TypeVar

from logwitness.base.errors import Invalid, quote, suggest

T = TypeVar("T")


@cache
def _entry_points(group: str) -> dict[str, metadata.EntryPoint]:
    return {point.name: point for point in metadata.entry_points(group=group)}


class Registry(Generic[T]):
    """A built-in name wins, and another package's code is imported only when it is asked for."""

    def __init__(self, noun: str, built_in: Mapping[str, T]) -> None:
        self._noun, self._group, self._built_in = noun, f"logwitness.{noun}s", built_in

    def __getitem__(self, name: str) -> T:
        if name in self._built_in:
            return self._built_in[name]
        points = _entry_points(self._group)
        if name not in points:
            raise Invalid(f"unknown {self._noun} {quote(name)}", suggest(name, [*self._built_in, *points]))
        try:
            loaded: T = points[name].load()
        except Exception as error:
            cause = f"the {self._noun} {quote(name)} does not load: {error!r}"
            raise Invalid(cause, f"Mend or reinstall the package that provides {points[name].value}.") from error
        return loaded

    def check(self, name: str) -> str:
        self[name]
        return name

    def are_built_in(self, names: Iterable[str]) -> bool:
        return all(name in self._built_in for name in names)
