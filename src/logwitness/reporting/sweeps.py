"""A sweep seen one parameter at a time, and where along each a topology stops beating the baseline."""

from dataclasses import dataclass
from itertools import dropwhile, pairwise

import msgspec

from logwitness.base.estimate import Estimate
from logwitness.sim.results.model import Outcome, Results

_MOST_ROWS = 24


def swept(results: Results) -> list[str]:
    """The parameters that take more than one value."""
    outcomes = results.outcomes
    return [name for name in outcomes[0].parameters if len({repr(each.parameters[name]) for each in outcomes}) > 1]


def along(results: Results, name: str) -> list[Outcome]:
    """The outcomes in which every other parameter has its first value."""
    first = results.outcomes[0].parameters
    return [
        each for each in results.outcomes if all(each.parameters[key] == first[key] for key in first if key != name)
    ]


def manageable(results: Results) -> Results:
    """Of a large sweep, only the first settings that differ from the very first in one parameter."""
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
    """Interpolated between two swept values."""
    between: tuple[float, float]
    """The nearest swept values on either side at which the comparison is clear, or the ends of the sweep."""
    rising: bool
    """Whether the topology is the better one below it."""


def break_evens(results: Results) -> list[BreakEven]:
    found = []
    for name in numeric(results):
        curves: dict[str, list[tuple[float, Estimate]]] = {}
        for outcome in along(results, name):
            if change := outcome.difference.get("unjudgeable"):
                curves.setdefault(outcome.topology, []).append((outcome.parameters[name], change))
        for topology, curve in curves.items():
            curve.sort(key=lambda point: point[0])
            for rising in (True, False):
                if crossing := _crossing(curve if rising else curve[::-1]):
                    found.append(BreakEven(topology, name, crossing[0], (min(crossing[1:]), max(crossing[1:])), rising))
    return found


def _crossing(curve: list[tuple[float, Estimate]]) -> tuple[float, float, float] | None:
    """Going along a curve from where it is first clearly better, where it first stops being better."""
    curve = list(dropwhile(lambda point: point[1].high >= 0, curve))
    for index, ((x, here), (next_x, there)) in enumerate(pairwise(curve)):
        if there.value >= 0 or (index == len(curve) - 2 and there.high >= 0):
            better = [at for at, change in curve[: index + 1] if change.high < 0][-1]
            worse = next((at for at, change in curve[index + 1 :] if change.low > 0), curve[-1][0])
            return (
                (x + (next_x - x) * here.value / (here.value - there.value) if there.value > 0 else next_x),
                better,
                worse,
            )
    return None
