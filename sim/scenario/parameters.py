"""Parameters: `$name` in a scenario, lists that are swept, and overrides from outside the file."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

from logwitness.base.errors import Invalid, bad_input, quote, suggest
from logwitness.base.passwords import masked
from logwitness.base.units import parse_number, show_value
from logwitness.base.yamlfile import Document, KeyPath, parse_yaml
from logwitness.sim.scenario.keys import paths_of, with_value

MAX_CHOICES = 1000
_REFERENCE = re.compile(r"\$(?:([\w-]+)|\{([\w-]+|[^{}.]+\.[^{}]+)\})")
_RIVALS: dict[KeyPath, str] = {("episodes",): "horizon", ("horizon",): "episodes"}


def parameter_named_by(value: object) -> str | None:
    """Give the name in `$name` or `${name}`, if the value is written so."""
    reference = _REFERENCE.fullmatch(value) if isinstance(value, str) else None
    return (reference[1] or reference[2]) if reference else None


def count_references(data: Any) -> Counter[str]:
    """Count how often plain data refers to each parameter."""
    return Counter(bare or in_braces for bare, in_braces in _REFERENCE.findall(repr(data)))


def parse_assignments(assignments: list[str]) -> dict[str, Any]:
    """Read `name=value` pairs, where the value is YAML, and `a,b` is short for `[a, b]`."""
    parsed = {}
    for assignment in assignments:
        name, _, text = (part.strip() for part in assignment.partition("="))
        if not name or not text:
            raise bad_input(f"--set {masked(assignment)}", "is not name=value", "Write it like --set outage=0.1.")
        parsed[name] = parse_yaml(f"[{text}]" if "," in text and text[0] not in "[{'\"" else text, f"--set {name}").data
    return parsed


def override(document: Document, overrides: Mapping[str, Any], swept: Collection[str]) -> Document:
    """Put each value in its key's place. The keys that are `swept` become parameters, which take their values."""
    data, places = document.data, document.places
    for name, value in overrides.items():
        changes = dict.fromkeys(paths_of(name, data), f"${{{name}}}" if name in swept else value)
        if name in swept:
            changes["parameters", name] = value
        for path, new in changes.items():
            if new is not None and (rival := _RIVALS.get(path)):
                data = {key: item for key, item in data.items() if key != rival}
            data = with_value(data, path, new)
            places = {key: place for key, place in places.items() if key[: len(path)] != path}
            places[path] = f"--set {name}"
    return replace(document, data=data, places=places)


@dataclass(frozen=True)
class Choice:
    """One value for each parameter, and the scenario with them filled in."""

    parameters: dict[str, Any]
    document: Document
    unresolved: list[KeyPath]


class _Value(NamedTuple):
    """A parameter's value, and where that is written."""

    value: Any
    path: KeyPath


def choices(document: Document) -> Iterator[Choice]:
    """Yield every combination of the parameters' values. What is wrong with them goes to `document.problems`."""
    declared = document.data.get("parameters") or {}
    if not isinstance(declared, dict):
        raise document.fail([document.problem(("parameters",), "expected a mapping", "Write `name: [values]`.")])
    following = {name: value for name, value in declared.items() if _leader_of(value)}
    values = {
        name: value if isinstance(value, list) else [value] for name, value in declared.items() if name not in following
    }
    for name, options in values.items():
        if not options or None in options:
            raise document.fail([document.problem(("parameters", name), "has no value", "Give it one, or a list.")])
    if (total := math.prod(map(len, values.values()))) > MAX_CHOICES:
        cause = f"the sweep has {total:,} combinations, past the limit of {MAX_CHOICES:,}"
        raise document.fail([document.problem(("parameters",), cause, "Sweep fewer parameters or fewer values.")])

    body = {key: value for key, value in document.data.items() if key != "parameters"}
    seen = set()
    for picks in product(*(range(len(options)) for options in values.values())):
        picked = dict(zip(values, picks, strict=True))
        parameters = {name: _plain(values[name][pick]) for name, pick in picked.items()}
        if repr(parameters) not in seen:
            seen.add(repr(parameters))
            given = {name: _Value(parameters[name], ("parameters", name, pick)) for name, pick in picked.items()}
            given |= {name: _follow(document, name, parameters) for name in following}
            choice = Choice(parameters, replace(document, places=dict(document.places)), [])
            choice.document.data = _fill(body, (), choice, given)
            yield choice


def _leader_of(value: object) -> str | None:
    """Name the parameter that one follows, if it is written as `{$leader: {a value of the leader: its own, ...}}`."""
    return parameter_named_by(next(iter(value))) if isinstance(value, dict) and len(value) == 1 else None


def _follow(document: Document, name: str, parameters: dict[str, Any]) -> _Value:
    written = document.data["parameters"][name]
    leader, [(key, table)] = _leader_of(written), written.items()
    path = ("parameters", name, key)
    if leader not in parameters:
        cause = f"{quote(key)} is no parameter with values of its own"
        raise document.fail([document.problem(path, cause, "Name one that is defined, and that follows no other.")])
    wanted = show_value(parameters[leader])
    cases = table if isinstance(table, dict) else {}
    for case, value in cases.items():
        if _as_a_number(case) == _as_a_number(wanted):
            return _Value(_plain(value), (*path, case))
    raise document.fail([document.problem(path, f"has no value for {leader}={wanted}", f"Add `{wanted}:` under it.")])


def _as_a_number(text: str) -> object:
    with suppress(Invalid):
        return parse_number(text)
    return text


def _plain(value: object) -> object:
    """Put a value in one form, so that `15%` and `0.15` are the same."""
    if isinstance(value, str) and value.endswith("%"):
        with suppress(Invalid):
            return parse_number(value)
    return value


def _fill(value: Any, path: KeyPath, choice: Choice, given: dict[str, _Value]) -> Any:
    if isinstance(value, dict):
        return {key: _fill(item, (*path, key), choice, given) for key, item in value.items()}
    if isinstance(value, list):
        return [_fill(item, (*path, index), choice, given) for index, item in enumerate(value)]
    if (name := parameter_named_by(value)) is None:
        return value
    document = choice.document
    if name in given:
        document.places[path] = document.place(given[name].path)  # A bad value is mended there.
        return given[name].value
    remedy = suggest(f"${name}", [f"${known}" for known in given]) if given else "Define it under `parameters:`."
    document.problems.append(document.problem(path, f"undefined parameter {quote(value)}", remedy))
    choice.unresolved.append(path)
    return value
