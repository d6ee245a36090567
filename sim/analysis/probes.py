"""Values of one key that were held to some requirements, and the edge between those that pass and the others."""

from collections.abc import Callable, Iterable
from itertools import combinations, groupby, pairwise
from typing import NamedTuple

import msgspec

from logwitness.sim.analysis.axis import Axis
from logwitness.sim.results.model import RequirementCheck, Standing
from logwitness.sim.results.requirements import excess, requirement_of, worst

TOLERANCE = 0.02
"""The edge is found to within this share of the value."""
_LOOKS = 4
_TINY = 1e-12


class Probe(msgspec.Struct, frozen=True):
    value: float
    written: str
    standing: Standing
    why: str = ""
    requirements: list[RequirementCheck] = []
    """How each stands in each topology and setting. It is empty if the value could not be run."""
    simulated: bool = True
    """If not, the range that `check` gives was far enough from the limit."""

    @property
    def passes(self) -> bool:
        return self.standing == "passes"

    @property
    def worst(self) -> RequirementCheck | None:
        return worst(self.requirements) if self.requirements else None

    @property
    def unmet(self) -> set[int]:
        """Which of its checks do not pass. They are in the same order for every value."""
        return {index for index, check in enumerate(self.requirements) if check.standing != "passes"}

    @property
    def excess(self) -> float:
        """How far it is from passing. It is below 0 if it passes, and above 0 otherwise, whatever the reason."""
        most = max(map(excess, self.requirements), default=0.0)
        if self.passes:
            return min(most, -_TINY)
        return most if most > 0 else 1.0

    @property
    def is_blurred(self) -> bool:
        """Whether it would pass on its estimates, and only their intervals reach past a limit."""
        held = [(requirement_of(check), check.estimate) for check in self.requirements]
        if not all(estimate and requirement.bound.holds(estimate.value) for requirement, estimate in held):
            return False
        return any(requirement.standing(estimate) != "passes" for requirement, estimate in held)


class Edge(NamedTuple):
    """Two neighbouring values."""

    passing: float
    other: float

    @property
    def outward(self) -> int:
        """The way in which values go on passing: 1 for up, and -1 for down."""
        return 1 if self.passing > self.other else -1


class Probes:
    """All on the same seeds, so that no chance comes between one value and the next."""

    def __init__(self, axis: Axis, hold: Callable[[float], Probe]) -> None:
        self.axis, self._hold = axis, hold
        self._made: dict[float, Probe] = {}

    def at(self, value: float) -> Probe:
        if value not in self._made:
            self._made[value] = self._hold(value)
        return self._made[value]

    def scan(self, values: Iterable[float]) -> None:
        for value in values:
            self.at(value)

    @property
    def in_order(self) -> list[Probe]:
        return [self._made[value] for value in sorted(self._made)]

    @property
    def nearest_to_passing(self) -> Probe:
        return min(self.in_order, key=lambda each: (each.standing == "fails", each.excess))

    def edge(self) -> Edge | None:
        """Find where passing begins. Of several such places, take one beyond which everything passes."""
        probes = self.in_order
        edges = [
            Edge(above.value, below.value) if above.passes else Edge(below.value, above.value)
            for below, above in pairwise(probes)
            if below.passes != above.passes
        ]
        return (edges[-1] if probes[-1].passes else edges[0]) if edges else None

    def look_between(self) -> None:
        """If nothing passes, try between neighbours that miss different requirements, since all may hold there."""
        for _ in range(_LOOKS):
            gaps = [(a, b) for a, b in pairwise(self.in_order) if a.unmet and b.unmet and not a.unmet & b.unmet]
            if not gaps or any(each.passes for each in self.in_order):
                return
            self.at(self.axis.value_at(sum(self.axis.position(each.value) for each in gaps[0]) / 2))

    def narrow(self) -> Edge | None:
        from scipy.optimize import brentq

        if edge := self.edge():
            ends = {self.axis.position(value): value for value in edge}

            def excess_at(position: float) -> float:
                return self.at(ends.get(position, self.axis.value_at(position))).excess

            brentq(excess_at, *ends, xtol=TOLERANCE)
        return self.edge()

    def is_monotone(self) -> bool:
        """It is not if only a band passes, if it passes and fails by turns, or if an estimate rises and falls."""
        probes = self.in_order
        is_a_band = any(each.passes for each in probes) and not (probes[0].passes or probes[-1].passes)
        if is_a_band or len(list(groupby(each.standing for each in probes if each.standing != "cannot tell"))) > 2:
            return False
        for checks in zip(*(each.requirements for each in probes if each.requirements), strict=True):
            pairs = list(combinations([check.estimate for check in checks if check.estimate], 2))
            if any(a.high < b.low for a, b in pairs) and any(a.low > b.high for a, b in pairs):
                return False
        return True
