"""Weak points: each smallest set of components whose failure darkens a duty, with a rough share of episodes."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import msgspec

from logwitness.sim.scenario.settings import Setup
from logwitness.sim.wiring.cut_sets import Cut, CutSets
from logwitness.sim.wiring.failures import Wiring
from logwitness.sim.wiring.state import Failed, State, States
from logwitness.stores.causes import Cause, expand
from logwitness.stores.component import Component
from logwitness.stores.fault_tree import Losing, Refusing
from logwitness.stores.faults.timing import TIMED


def takes_everything(cause: Cause) -> bool:
    """Say whether it takes all that its members are sent, for as long as it is active or for whole episodes."""
    return not cause.fault.harm.selective and cause.fault.timing in (*TIMED, "per_episode", "always")


class WeakPoint(msgspec.Struct, frozen=True):
    parts: list[str]
    """The components, domains or common causes that must fail together. `sdk/*` stands for any one instance."""
    share: float | None
    """A rough share of episodes, or None if the scenario gives no downtime for one of the parts."""
    incidents: float | None = None
    """How many times in a second the parts come to be down together, if they fail at random."""


@dataclass
class _Unit:
    """Something that fails as one."""

    label: str
    members: frozenset[Component]
    causes: list[Cause] = field(default_factory=list)
    part_of: int | None = None
    """If it stands for only the silent causes of another unit, this is that unit's index."""

    def can_bring_about(self, leaf: Refusing | Losing) -> bool:
        """Say whether its failure does that. A unit with no cause is taken to fail by refusing."""
        if isinstance(leaf, Losing):
            all_silent = all(cause.losing for cause in self.causes)
            return all_silent and any(leaf.component in cause.losing for cause in self.causes)
        if not self.causes:
            return leaf.component in self.members
        return any(leaf.component in cause.refusing for cause in self.causes)


class WeakPoints:
    def __init__(self, setup: Setup, topology: str) -> None:
        self.setup, self.wiring = setup, Wiring(setup, topology)
        self.layout = self.wiring.layout
        self._units = self._find_units()
        self._cut_sets = CutSets(self._cuts_of_leaf)

    @cached_property
    def found(self) -> list[WeakPoint]:
        """The weak points: single points of failure first, and then by share."""
        alike: dict[tuple[str, ...], list[WeakPoint]] = defaultdict(list)
        failing = [self._units_of(cut) for cut in self._cut_sets.of(self.wiring.dark)]
        states = States(self.wiring, [Failed.during(_causes_of(units)) for units in failing])
        for number, units in enumerate(failing):
            point = self._rate(units, State(states, number))
            alike[tuple(point.parts)].append(point)
        merged = [
            WeakPoint(list(parts), _total(each.share for each in same), _total(each.incidents for each in same))
            for parts, same in alike.items()
        ]
        return sorted(merged, key=lambda point: (len(point.parts), -(point.share or 0), point.parts))

    @property
    def complete(self) -> bool:
        """Whether `found` lists them all."""
        self._cut_sets.of(self.wiring.dark)
        return self._cut_sets.complete

    @property
    def estimate(self) -> float:
        """A rough unjudgeable share, from the weak points and the loss at the source."""
        at_source = [self.setup.record_loss**self.wiring.workflow.records_per_duty] * len(self.layout.roles)
        shares = [*at_source, *(point.share or 0.0 for point in self.found)]
        return 1 - math.prod(1 - min(share, 1.0) for share in shares)

    def _find_units(self) -> list[_Unit]:
        """Make a unit of every store, hop and domain, and of every other target that a fault has."""
        layout = self.layout
        units = [_Unit(part.label, frozenset([part])) for part in layout.components if part.sort != "agent"]
        units += [_Unit(name, frozenset(layout.domain(name))) for name in layout.topology.domains]
        for cause in filter(takes_everything, expand(layout)):
            same = next((unit for unit in units if unit.label == cause.target and unit.members <= cause.members), None)
            if same:
                units.remove(same)
            units.append(_Unit(cause.target, cause.members, [*(same.causes if same else ()), cause]))
        for index, unit in enumerate(list(units)):
            silent = [cause for cause in unit.causes if cause.losing]
            if 0 < len(silent) < len(unit.causes):
                units.append(_Unit(unit.label, unit.members, silent, part_of=index))
        return units

    def _cuts_of_leaf(self, leaf: Refusing | Losing) -> list[Cut]:
        """A part of a unit comes with its whole, so that it drops out wherever any failure of the whole is enough."""
        return [
            frozenset([index] if unit.part_of is None else [index, unit.part_of])
            for index, unit in enumerate(self._units)
            if unit.can_bring_about(leaf)
        ]

    def _units_of(self, cut: Cut) -> list[_Unit]:
        wholes = {self._units[index].part_of for index in cut}
        return [self._units[index] for index in sorted(cut) if index not in wholes]

    def _rate(self, units: list[_Unit], state: State) -> WeakPoint:
        parts = sorted(self._generic_label(unit) for unit in units)
        if not all(unit.causes for unit in units):
            return WeakPoint(parts, None)
        causes = _causes_of(units)
        together = math.prod(1 - math.prod(1 - self._share(cause) for cause in unit.causes) for unit in units)
        share = together * state.dark_share()
        holds_s = 0.0 if state.losing else self.wiring.queues.holds_s(state.stalled_hops())
        if all(cause.fault.timing == "scripted" and not cause.reaches_back for cause in causes):
            longest_s = max(1e-9, *(cause.fault.down.mean for cause in causes))
            return WeakPoint(parts, share * max(0.0, 1 - holds_s / longest_s))
        if any(cause.fault.timing != "random" or not cause.share for cause in causes):
            return WeakPoint(parts, share)
        # The overlap ends as soon as any part comes back, and the hops before it make up for its last stretch.
        ending_rate = sum(_repair_rate(unit) for unit in units)
        return WeakPoint(parts, share * math.exp(-ending_rate * holds_s), together * ending_rate)

    def _share(self, cause: Cause) -> float:
        """Give the share of episodes whose records the cause meets."""
        fault, busy_s = cause.fault, self.setup.horizon or self.setup.busy_s
        reach_s = fault.harm.reach_s
        if fault.at is not None:
            began_s = max(0.0, fault.at - cause.reach_s)
            return max(0.0, min(fault.at + fault.down.mean + reach_s, busy_s) - began_s) / busy_s if busy_s else 0.0
        if reach_s:
            return min(1.0, cause.share + 2 * reach_s / cause.cycle_s) if fault.timing == "random" else 1.0
        if cause.reaches_back:  # A record is lost if the cause fires between its writing and the end.
            firings = busy_s / cause.cycle_s
            return max(cause.share, 1 + math.expm1(-firings) / firings if firings else 0.0)
        return cause.share

    def _generic_label(self, unit: _Unit) -> str:
        instance = next((part for part in unit.members if part.label == unit.label and part.replica is not None), None)
        if instance and (instance.sort == "hop" or self.layout.replicas > 1):
            return f"{instance.name}/*"
        return unit.label


def _causes_of(units: list[_Unit]) -> list[Cause]:
    return [cause for unit in units for cause in unit.causes]


def _repair_rate(unit: _Unit) -> float:
    return sum(1 / cause.cycle_s for cause in unit.causes) / sum(cause.share for cause in unit.causes)


def _total(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(f"{sum(known):.6g}") if known else None
