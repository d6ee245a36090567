"""Weak points: each smallest set of components whose failure darkens a duty, and its share of episodes."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import compress

import msgspec

from logwitness.base.roles import skip_rates
from logwitness.sim.scenario.settings import Setup
from logwitness.sim.wiring.bounds.context import ERASURE
from logwitness.sim.wiring.bounds.ranges import Bounds, Range
from logwitness.sim.wiring.cut_sets import Cut, CutSets
from logwitness.sim.wiring.failures import Wiring
from logwitness.sim.wiring.queues import Queues
from logwitness.stores.causes import Cause
from logwitness.stores.cluster import NODE
from logwitness.stores.component import Component
from logwitness.stores.fault_tree import Losing, Refusing
from logwitness.stores.faults.timing import TIMED

_SMALL_SET = 8
_MOST_TAKEN_ALONE = 20


def _takes_everything(cause: Cause) -> bool:
    """Say whether it takes all that its members are sent, for as long as it is active or for whole episodes."""
    return not cause.fault.harm.selective and cause.fault.timing in (*TIMED, "per_episode", "always")


class WeakPoint(msgspec.Struct, frozen=True):
    parts: list[str]
    """The components, domains or common causes that must fail together. `sdk/*` stands for any one instance.

    One of them may be a skipper that erases.
    """
    share: float | None
    """The estimate of its range, or else the high end, or the low end if there is no upper limit.

    It is None if the scenario gives one of the parts no downtime.
    """
    incidents: float | None = None
    """How many times in a second the parts come to be down together, if they fail at random."""
    range: Range | None = None
    """The share of episodes that would be unjudgeable if only these parts ever failed."""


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


_ERASING = _Unit(ERASURE, frozenset())


class WeakPoints:
    def __init__(self, setup: Setup, topology: str) -> None:
        self.setup, self.wiring = setup, Wiring(Queues(setup, topology))
        self.layout = self.wiring.layout
        self.bounds = Bounds(self.wiring.queues)
        self._taken_alone = 0
        self._selective = [cause for cause in self.wiring.queues.causes if not _takes_everything(cause)]
        self._units = [*self._find_units(), _ERASING]
        self._cut_sets = CutSets(self._cuts_of_leaf)
        self._cuts = self._cut_sets.of(self.wiring.dark)
        if self.layout.meets_erasure:
            self._cuts = self._cut_sets.minimal([*self._cuts, *self._cuts_with_erasure()])

    @cached_property
    def found(self) -> list[WeakPoint]:
        """The weak points: single points of failure first, and then by share."""
        alike: dict[tuple[str, ...], list[list[_Unit]]] = defaultdict(list)
        for units in map(self._units_of, self._cuts):
            alike[tuple(sorted(map(self._generic_label, units)))].append(units)
        points = [self._weigh(list(parts), cuts) for parts, cuts in alike.items()]
        return sorted(points, key=lambda point: (len(point.parts), -(point.share or 0), point.parts))

    @property
    def complete(self) -> bool:
        """Whether `found` lists them all."""
        return self._cut_sets.complete

    def _find_units(self) -> list[_Unit]:
        """Make a unit of every store, hop and domain, and of every other target that a fault has."""
        layout = self.layout
        stages: dict[str, list[Component]] = defaultdict(list)
        for part in layout.components:
            if part.sort != "agent":
                stages[part.label].append(part)
        units = [_Unit(name, frozenset(parts)) for name, parts in (*stages.items(), *layout.domains.items())]
        for cause in filter(_takes_everything, self.wiring.queues.causes):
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

    def _cuts_with_erasure(self) -> Iterator[Cut]:
        """To the records about a skipper's duty, each store that it erases from is one that loses them in silence."""

        def cuts_of_leaf(erasable: list[str], leaf: Refusing | Losing) -> list[Cut]:
            is_erased = isinstance(leaf, Losing) and leaf.component.sort == "store" and leaf.component.name in erasable
            return [*self._cuts_of_leaf(leaf), *([frozenset([len(self._units) - 1])] if is_erased else [])]

        rates = skip_rates(self.setup.agents.skip_rate, self.layout.roles)
        for role, dark in compress(zip(self.layout.roles, self.wiring.dark_duties, strict=True), rates):
            cut_sets = CutSets(partial(cuts_of_leaf, self.layout.topology.erasable_by(role)))
            yield from cut_sets.of(dark)
            self._cut_sets.complete &= cut_sets.complete

    def _units_of(self, cut: Cut) -> list[_Unit]:
        wholes = {self._units[index].part_of for index in cut}
        return [self._units[index] for index in sorted(cut) if index not in wholes]

    def _weigh(self, parts: list[str], cuts: list[list[_Unit]]) -> WeakPoint:
        """Weigh sets that differ only in the instances that they name. Selective causes at the same parts count too."""
        targets = {unit.label for units in cuts for unit in units if unit.part_of is None}
        selective = [cause for cause in self._selective if cause.target in targets]
        selective_targets = {cause.target for cause in selective}
        erasure = any(unit is _ERASING for unit in cuts[0])
        cuts = [[unit for unit in units if unit is not _ERASING] for units in cuts]
        cuts = [units for units in cuts if all(unit.causes or unit.label in selective_targets for unit in units)]
        if not cuts:
            return WeakPoint(parts, None)
        bounds = self._range_of([*selective, *(cause for units in cuts for cause in _causes_of(units))], erasure)
        rates = [rate for units in cuts if (rate := _incidents_per_s(units))]
        return WeakPoint(
            parts,
            bounds.figure if bounds.high < 1 else bounds.low,
            float(f"{sum(rates):.6g}") if rates else None,
            bounds,
        )

    def _range_of(self, causes: list[Cause], erasure: bool) -> Range:
        """Where all the causes together are too much to work out, a few small sets can still be taken alone."""
        if self.bounds.too_large and len(causes) <= _SMALL_SET and self._taken_alone < _MOST_TAKEN_ALONE:
            self._taken_alone += 1
            return Bounds(self.wiring.queues, causes).range(causes, erasure=erasure)
        return self.bounds.range(causes, erasure=erasure)

    def _generic_label(self, unit: _Unit) -> str:
        instance = next((part for part in unit.members if part.label == unit.label and part.replica is not None), None)
        if instance and (instance.sort == "hop" or self.layout.replicas[instance.name] > 1):
            return f"{instance.family}/*"
        if unit.label in self.layout.domains_named(NODE) and unit.label != NODE:
            return f"{NODE}/*"
        return unit.label


def _causes_of(units: list[_Unit]) -> list[Cause]:
    return [cause for unit in units for cause in unit.causes]


def _incidents_per_s(units: list[_Unit]) -> float:
    """Say how often the units come to be down together, if they all fail at random. It ends as any one comes back."""
    at_random = all(cause.share and cause.comes_and_goes for cause in _causes_of(units))
    if not (at_random and all(unit.causes for unit in units)):
        return 0.0
    together = math.prod(1 - math.prod(1 - cause.share for cause in unit.causes) for unit in units)
    return together * sum(map(_repair_rate, units))


def _repair_rate(unit: _Unit) -> float:
    return sum(1 / cause.cycle_s for cause in unit.causes) / sum(cause.share for cause in unit.causes)
