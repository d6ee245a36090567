"""The names by which a key of a scenario is given from outside the file."""

from collections.abc import Iterator
from typing import Any

from logwitness.agents.settings import Agents, CoverUp
from logwitness.auditor.settings import Audit
from logwitness.base.distributions import SHAPES
from logwitness.base.errors import bad_input, quote, suggest
from logwitness.base.settings import Settings
from logwitness.base.spelling import close_names
from logwitness.base.text import count
from logwitness.base.yamlfile import KeyPath, value_at
from logwitness.sim.scenario.settings import Setup

_SECTIONS: dict[KeyPath, type[Settings]] = {
    (): Setup,
    ("agents",): Agents,
    ("agents", "cover_up"): CoverUp,
    ("audit",): Audit,
}
_OR_A_PATH = "Or give a dotted path, such as topologies.NAME.faults.0.lasts or HOP.queue.records."


def paths_of(name: str, data: dict[str, Any], flag: str = "--set") -> list[KeyPath]:
    """Find a parameter, a key of the scenario or of one of its sections, or a dotted path from any such key.

    A path may also start at a hop, as `gateway.queue.batches` does. It then stands for that key in every topology
    which has such a hop.
    """
    paths = {key: (*section, key) for section, model in _SECTIONS.items() for key in model.model_fields}
    paths |= {key: ("parameters", key) for key in _names_at(data, ("parameters",))}
    if name in paths:
        return [paths[name]]
    (first, *rest), place = name.split("."), f"{flag} {name}"
    if not rest:
        known = [*reversed(paths), *(dotted(path) for path in _paths_in(data.get("topologies"), ("topologies",)))]
        remedy = suggest(name, known) if close_names(name, known) else f"{suggest(name, reversed(paths))} {_OR_A_PATH}"
        raise bad_input(place, f"there is no parameter or key {quote(name)}", remedy)
    if first in (top_level := [*Setup.model_fields, "parameters"]):
        return [_descend(data, (), [first, *rest], place)]
    hops: list[KeyPath] = [
        ("topologies", topology, "hops", hop)
        for topology in _names_at(data, ("topologies",))
        for hop in _names_at(data, ("topologies", topology, "hops"))
    ]
    if found := [_descend(data, hop, rest, place) for hop in hops if hop[-1] == first]:
        return found
    if first in paths and paths[first][0] != "parameters":
        return [_descend(data, paths[first], rest, place)]
    starts = [*(str(hop[-1]) for hop in hops), *top_level]
    raise bad_input(place, f"there is no hop or key {quote(first)}", suggest(first, starts))


def _paths_in(value: object, path: KeyPath) -> Iterator[KeyPath]:
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, inner in items:
        yield (*path, key)
        yield from _paths_in(inner, (*path, key))


def _names_at(data: dict[str, Any], path: KeyPath) -> list[str]:
    found = value_at(data, path)
    return list(found) if isinstance(found, dict) else []


def _descend(data: dict[str, Any], path: KeyPath, keys: list[str], place: str) -> KeyPath:
    for key in keys:
        inner = value_at(data, path)
        is_index = isinstance(inner, list) and key.isdecimal()
        if is_index and int(key) >= len(inner):
            raise bad_input(place, f"{dotted(path)} has {count(len(inner), 'item')}", "They are counted from 0.")
        path = (*path, int(key) if is_index else key)
    return path


def without_shape(path: KeyPath) -> KeyPath:
    """Give the key that holds a distribution, for a path that leads into one."""
    if path[-2:-1] == ("lognormal",):
        return path[:-2]
    return path[:-1] if path[-1] in SHAPES and len(path) > 1 else path


def dotted(path: KeyPath) -> str:
    return ".".join(map(str, path))


def with_value(data: Any, path: KeyPath, value: object) -> Any:
    """Give a copy of the data that has this value at the path."""
    if not path:
        return value
    key, rest = path[0], path[1:]
    if isinstance(data, list) and isinstance(key, int):
        return [with_value(item, rest, value) if index == key else item for index, item in enumerate(data)]
    data = data if isinstance(data, dict) else {}
    return {**data, key: with_value(data.get(key), rest, value)}
