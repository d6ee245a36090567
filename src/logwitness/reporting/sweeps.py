"""A sweep seen one parameter at a time, and where along each a topology stops beating the baseline."""

from dataclasses import dataclass
from itertools import dropwhile, pairwise
from typing import NamedTuple

import msgspec

from logwitness.base.estimate import Estimate
from logwitness.sim.results.metrics import UNJUDGEABLE
from logwitness.sim.results.model import Outcome, Results

_MOST_ROWS = 24


def swept(results: Results) -> list[str]:
    """List the parameters that take more than one value."""
    outcomes = results.outcomes
    return [name for name in outcomes[0].parameters if len({repr(each.parameters[name]) for each in outcomes}) > 1]


def along(results: Results, name: str) -> list[Outcome]:
    """List the outcomes in which every other parameter has its first value."""
    first = results.outcomes[0].parameters
    return [
        each for each in results.outcomes if all(each.parameters[key] == first[key] for key in first if key != name)
    ]


def manageable(results: Results) -> Results:
    """Cut a large sweep down to the first settings that differ from the very first in one parameter."""
    if len(results.outcomes) <= _MOST_ROWS:
        return results
    outcomes = list({id(each): each for name in swept(results) for each in along(results, name)}.values())
    outcomes = (outcomes or results.outcomes)[: 3 * _MOST_ROWS]
    rows = [row for outcome in outcomes for row in results.rows_of(outcome)]
    return msgspec.structs.replace(results, outcomes=outcomes, results=rows)


def numeric(results: Results) -> list[str]:
    return [
        name for name in swept(results) if all(type(each.parameters[name]) in (int, float) for each in results.outcomes)
    ]


@dataclass(frozen=True)
class BreakEven:
    topology: str
    parameter: str
    value: float
    """It is interpolated between two swept values."""
    between: tuple[float, float]
    """The nearest swept values on either side at which the comparison is clear, or the ends of the sweep."""
    rising: bool
    """Whether the topology is the better one below it."""
    is_reached: bool
    """If not, the topology is still ahead where the sweep ends, at `value`, but no longer clearly."""


class _Point(NamedTuple):
    x: float
    change: Estimate
    """The unjudgeable share less the baseline's."""


class _Crossing(NamedTuple):
    x: float
    last_better: float
    first_worse: float
    is_reached: bool


def break_evens(results: Results) -> list[BreakEven]:
    found = []
    for name in numeric(results):
        curves: dict[str, list[_Point]] = {}
        for outcome in along(results, name):
            if change := outcome.difference.get(UNJUDGEABLE.name):
                curves.setdefault(outcome.topology, []).append(_Point(outcome.parameters[name], change))
        for topology, curve in curves.items():
            curve.sort(key=lambda point: point.x)
            for rising in (True, False):
                if crossing := _crossing(curve if rising else curve[::-1]):
                    low, high = sorted([crossing.last_better, crossing.first_worse])
                    found.append(BreakEven(topology, name, crossing.x, (low, high), rising, crossing.is_reached))
    return found


def _crossing(curve: list[_Point]) -> _Crossing | None:
    """Follow a curve from where it is first clearly better, and find where it first stops being better."""
    curve = list(dropwhile(lambda point: point.change.high >= 0, curve))
    for index, ((x, here), (next_x, there)) in enumerate(pairwise(curve)):
        if there.value >= 0 or (index == len(curve) - 2 and there.high >= 0):
            return _Crossing(
                x + (next_x - x) * here.value / (here.value - there.value) if there.value > 0 else next_x,
                last_better=[point.x for point in curve[: index + 1] if point.change.high < 0][-1],
                first_worse=next((point.x for point in curve[index + 1 :] if point.change.low > 0), curve[-1].x),
                is_reached=there.value >= 0,
            )
    return None
