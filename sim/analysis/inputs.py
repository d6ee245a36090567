"""The inputs of a scenario that nobody knows well, and how to move each by a factor."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from logwitness.base.units import (
    parse_probability,
    parse_seconds,
    path_to_amount,
    round_seconds,
    write_percent,
    write_seconds,
)
from logwitness.base.yamlfile import KeyPath, value_at
from logwitness.sim.analysis.pairing import pair_up
from logwitness.sim.scenario.keys import dotted, without_shape
from logwitness.sim.scenario.load import Scenario
from logwitness.sim.scenario.parameters import count_references, parameter_named_by
from logwitness.sim.scenario.settings import Setup
from logwitness.stores.faults.fault import Fault

TRAFFIC: KeyPath = ("interarrival",)
_COVER_UP: KeyPath = ("agents", "cover_up")

Move = Callable[[object, float], str]
"""It takes a value as it is written, and a factor by which there is to be more downtime, harm or traffic."""


def _likelier(share: object, factor: float) -> str:
    return _percent(min(1.0, parse_probability(float(share) if isinstance(share, bool) else share) * factor))


def _less_available(share: object, factor: float) -> str:
    return write_percent(1 - _round(min(1.0, (1 - parse_probability(share)) * factor)))


def _longer(duration: object, factor: float) -> str:
    return write_seconds(parse_seconds(duration) if factor == 1 else round_seconds(parse_seconds(duration) * factor))


def _more_often(duration: object, factor: float) -> str:
    return _longer(duration, 1 / factor)


def _percent(share: float) -> str:
    return write_percent(_round(share))


def _round(number: float) -> float:
    return float(f"{number:.4g}")


_OF_FAULTS: dict[str, tuple[str, Move]] = {
    "availability": ("downtime", _less_available),
    "mtbf": ("rate", _more_often),
    "mttr": ("repair time", _longer),
    "lasts": ("length", _longer),
    "per_episode": ("chance", _likelier),
    "per_record": ("chance", _likelier),
    "per_write": ("chance", _likelier),
    "per_turn": ("chance", _likelier),
    "joint": ("common cause", _likelier),
}


class Use(NamedTuple):
    """One place in which an input is written."""

    path: KeyPath
    written: object
    move: Move
    label: str
    fault: Fault | None = None

    @property
    def key(self) -> str:
        return dotted(without_shape(self.path))


@dataclass
class Input:
    """One assumption. It moves wherever it is used: as a parameter, or in the same fault of several topologies."""

    uses: list[Use]
    parameter: str = ""

    def use_in(self, topology: str) -> Use:
        """Give its use in that topology, or else the first."""
        return next((use for use in self.uses if use.path[:2] == ("topologies", topology)), self.uses[0])

    def moved(self, factor: float) -> dict[KeyPath, object]:
        return {use.path: use.move(use.written, factor) for use in self.uses}


def uncertain_inputs(scenario: Scenario) -> list[Input]:
    """List those of the scenario's first setting. One that no factor can move, such as a chance of 0, is left out."""
    variant, inputs, by_parameter = scenario.variants[0], list[Input](), dict[str, Input]()
    for uses in _uses_by_topology(variant.setup, variant.written):
        literal = []
        for use in uses:
            if name := _parameter_behind(use.path, scenario.document.data):
                by_parameter.setdefault(name, Input([], name)).uses.append(use)
            else:
                literal.append(use)
        pairs = pair_up(literal, [each.uses[0] for each in inputs], _on_the_same_targets, _at_the_same_rate)
        for index, use in enumerate(literal):
            if index in pairs:
                inputs[pairs[index]].uses.append(use)
            else:
                inputs.append(Input([use]))
    references = count_references(scenario.document.data)
    for name, each in by_parameter.items():
        if references[name] > len(each.uses):  # It also sets something that is not moved, so it is no name for this.
            each.parameter = ""
    return [each for each in (*by_parameter.values(), *inputs) if each.moved(0.5) != each.moved(2)]


def _uses_by_topology(setup: Setup, written: dict[str, Any]) -> Iterator[list[Use]]:
    for name, topology in setup.topologies.items():
        uses = []
        for index, fault in enumerate(topology.faults):
            for key, (what, move) in _OF_FAULTS.items():
                path: KeyPath = ("topologies", name, "faults", index, key)
                if (value := value_at(written, path)) is not None:
                    path = (*path, *path_to_amount(value))
                    uses.append(Use(path, value_at(written, path), move, f"{what} of the {fault.label}", fault))
        yield uses
    traffic = (*TRAFFIC, *path_to_amount(value_at(written, TRAFFIC)))
    gap = value_at(written, traffic) or write_seconds(setup.interarrival.mean)
    yield [
        Use(traffic, gap, _more_often, "traffic"),
        Use(("record_loss",), written.get("record_loss") or 0, _likelier, "loss of records at their source"),
    ]
    for key, value in (value_at(written, _COVER_UP) or {}).items():
        yield [Use((*_COVER_UP, key), value or 0, _likelier, f"chance that a skipper {key}")]


def _parameter_behind(path: KeyPath, data: dict[str, Any]) -> str | None:
    """Name the parameter that stands for this key or its amount. One that stands for a whole fault is no one input."""
    for length in range(len(without_shape(path)), len(path) + 1):
        if name := parameter_named_by(value_at(data, path[:length])):
            return name
    return None


def _at_the_same_rate(use: Use) -> object:
    return (use.fault.kind, use.fault.schedule, use.path[4], str(use.written)) if use.fault else use.path


def _on_the_same_targets(use: Use) -> object:
    return _at_the_same_rate(use), use.fault and use.fault.targets
