"""A part of a config, with the place of each key.

A value is looked at only when it is asked for, so the variables behind headers and credentials are never read.
"""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple, TypeVar

from logwitness.base.errors import InputError, Invalid, bad_input
from logwitness.base.yamlfile import MAX_DEPTH, Document, KeyPath, value_at
from logwitness.sim.collector.origin import DEFAULT, Origin
from logwitness.sim.scenario.keys import dotted, with_value

T = TypeVar("T")

_VARIABLE = re.compile(r"\$\$|\$\{(?:env:)?(\w+)(?::-([^${}]*))?\}|\$([A-Za-z_]\w*)")
_UNRESOLVED = re.compile(r"\$\{|\{\{")
_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_DURATION = re.compile(rf"(\d{{1,15}}(?:\.\d+)?|\.\d+)({'|'.join(_SECONDS)})")
_MOST_NESTING = 5
_LONGEST_VALUE = 1000  # No number, name or host is longer.


@dataclass(frozen=True)
class Value(Generic[T]):
    value: T
    origin: Origin

    @property
    def is_default(self) -> bool:
        return self.origin.remark == DEFAULT


class Expanded(NamedTuple):
    text: str | None
    """It is None if it takes something that is not to be had here: a variable, a file, a URL or a template."""
    variables: list[str]


@dataclass(frozen=True)
class Section:
    data: Any
    places: Mapping[KeyPath, str]
    """Of the whole config. What comes from a chart's or a component's defaults has none."""
    path: KeyPath = ()
    env: Mapping[str, str | None] = field(default_factory=dict)
    """A variable that is set to something which cannot be seen here has None."""
    defaults: Any = None
    read: set[KeyPath] = field(default_factory=set)
    """The keys of the whole config that were asked for."""
    unresolved: dict[str, None] = field(default_factory=dict)
    """The keys of the whole config whose values could not be had, in order."""

    @classmethod
    def of(cls, document: Document) -> "Section":
        return cls(document.data, document.places | {(): document.places.get((), f"{document.name}:1")})

    def __getitem__(self, key: str | int) -> "Section":
        self.read.add(path := (*self.path, key))
        return replace(self, data=value_at(self.data, (key,)), path=path, defaults=value_at(self.defaults, (key,)))

    def __contains__(self, key: str) -> bool:
        return isinstance(self.data, dict) and key in self.data

    def __iter__(self) -> Iterator["Section"]:
        """Yield what a list or a mapping holds."""
        for key in _keys_of(self.data):
            yield self[key]

    @property
    def name(self) -> str:
        return str(self.path[-1])

    @property
    def place(self) -> str:
        return next(self.places[path] for n in range(len(self.path), -1, -1) if (path := self.path[:n]) in self.places)

    @property
    def origin(self) -> Origin:
        return Origin(self.place, dotted(self.path))

    def problem(self, cause: str, remedy: str) -> InputError:
        return bad_input(self.place, f"{dotted(self.path)}: {cause}", remedy)

    def as_root(self) -> "Section":
        """Give it as a config of its own, whose keys are named from here."""
        depth = len(self.path)
        inner = {path[depth:]: place for path, place in self.places.items() if path[:depth] == self.path}
        return Section(self.data, {(): self.place} | inner)

    @classmethod
    def assigning(cls, path: KeyPath, value: object, place: str) -> "Section":
        """Make a layer that sets one key."""
        return cls(with_value({}, path, value), {path[:length]: place for length in range(len(path) + 1)})

    def under(self, later: "Section") -> "Section":
        """Merge a later layer in, as the Collector and Helm do: mappings key by key, and anything else replaces."""
        data = _merged(self.data, later.data)
        surviving = {path: place for path, place in self.places.items() if not path or _has(data, path)}
        return Section(data, surviving | dict(later.places))

    def unflattened(self) -> "Section":
        """Give a config in which each key like `exporters::otlp` is nested, as the Collector reads it."""

        def nested(path: KeyPath) -> KeyPath:
            return tuple(part for key in path for part in (key.split("::") if isinstance(key, str) else [key]))

        places: dict[KeyPath, str] = {}
        for written, place in self.places.items():
            for length in range(len(nested(written[:-1])) + bool(written), len(path := nested(written)) + 1):
                places[path[:length]] = place
        return Section(_unflattened(self.data), places)

    def with_defaults(self, *defaults: Any) -> "Section":
        """Give it defaults. Later ones win."""
        merged = None
        for each in defaults:
            merged = _merged(merged, each)
        return replace(self, defaults=merged)

    def mapping(self) -> "Section":
        if self.data is not None and not isinstance(self.data, dict):
            raise self.problem("expected a mapping", "Write it out. What `${file:...}` or a URL names is never read.")
        return self

    def names(self) -> list[str]:
        """Read a list of names."""
        names = [each.expanded().text for each in self] if isinstance(self.data, list) else [None]
        if self.data is not None and None in names:
            raise self.problem("expected a list of names", "Write it out, like [a, b], or set its variables.")
        return [name for name in dict.fromkeys(names) if name]

    def expanded(self) -> Expanded:
        """Fill in `${env:NAME}`, `${env:NAME:-default}`, and the older `${NAME}` and `$NAME`."""
        if self.data is None or isinstance(self.data, dict | list):
            return Expanded(None, [])
        text, variables, missing = str(self.data), list[str](), list[str]()

        def fill(match: re.Match[str]) -> str:
            if not (name := match[1] or match[3]):
                return match[0]
            variables.append(name)
            if (value := self.env.get(name, match[2])) is None:
                missing.append(name)
            return value or ""

        for _ in range(_MOST_NESTING):
            text = _VARIABLE.sub(fill, text)[:_LONGEST_VALUE]
        return Expanded(None if missing or _UNRESOLVED.search(text) else text, list(dict.fromkeys(variables)))

    def value(self, parse: Callable[[object], T]) -> Value[T]:
        """Read a number or a switch. No message shows it, since a misplaced value may be a secret."""
        text, variables = self.expanded()
        if self.data is None or text == "":
            return Value(parse(self.defaults), self.origin._replace(remark=DEFAULT))
        if text is None and isinstance(self.data, str):
            self.unresolved[f"{dotted(self.path)} ({self.place})"] = None
            return Value(parse(self.defaults), self.origin._replace(remark="GUESS: not known here, so the default"))
        try:
            sources = [f"${name}" if name in self.env else f"${name} is not set here" for name in variables]
            return Value(parse(text), self.origin._replace(remark=", ".join(sources)))
        except Invalid as error:
            raise self.problem("cannot be used", error.remedy) from None

    def unread(self) -> list[str]:
        """Name its keys that nobody asked for."""
        keys = self.data if isinstance(self.data, dict) else ()
        return [key for key in keys if (*self.path, key) not in self.read]


def _merged(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {key: _merged(earlier.get(key), value) for key, value in later.items()}


def _keys_of(data: Any) -> Collection[str | int]:
    """Give the keys of a mapping, or the indices of a list. Any other value has none."""
    if isinstance(data, list):
        return range(len(data))
    return data if isinstance(data, dict) else ()


def _has(data: Any, path: KeyPath) -> bool:
    return path[-1] in _keys_of(value_at(data, path[:-1]))


def _unflattened(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    nested: dict[str, Any] = {}
    for key, value in data.items():
        first, *rest = key.split("::", MAX_DEPTH)
        nested[first] = _merged(nested.get(first), with_value({}, tuple(rest), _unflattened(value)))
    return nested


def parse_duration(value: object) -> float:
    """Read a duration as Go does."""
    parts = _DURATION.findall(str(value))
    if str(value) != "0" and (not parts or "".join(map("".join, parts)) != value):
        raise Invalid("is no duration", "Write a number and a unit, like 200ms, 30s, 5m or 1h30m.")
    return math.fsum(float(number) * _SECONDS[unit] for number, unit in parts)


def parse_switch(value: object) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise Invalid("is no switch", "Write true or false.")
    return str(value).lower() == "true"
