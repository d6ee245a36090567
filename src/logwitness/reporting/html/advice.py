"""The top of a run's report: the recommendation, and how each topology stands against each requirement."""

from collections.abc import Sequence

from logwitness.reporting.decisions import show_against
from logwitness.reporting.html.page import Advice, Badge, Cell, Figure, Table
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.periods import RunPeriods, with_period
from logwitness.reporting.recommendation import Recommendation, weakest_point
from logwitness.sim.results.model import Results
from logwitness.sim.results.ranking import checks_of
from logwitness.sim.results.requirements import requirements_of
from logwitness.sim.wiring.weak_points import WeakPoint

_UNFOLDED_ROWS = 8


def advice(
    results: Results, periods: RunPeriods, recommendation: Recommendation, points: Sequence[WeakPoint]
) -> Advice:
    paragraphs = [recommendation.text, weakest_point(results, recommendation.outcome, points)]
    if recommendation.standing is None:
        return Advice(None, paragraphs, None)
    return Advice(Badge(recommendation.standing, recommendation.where), paragraphs, _standings(results, periods))


def _standings(results: Results, periods: RunPeriods) -> Table:
    labels, requirements = RowLabels(results), requirements_of(results)
    priced, explained = any(each.price for each in results.outcomes), any(each.why for each in results.requirements)
    header = ["standing", *labels.header, "requirement", "found"]
    rows = []
    for outcome in results.outcomes:
        for check in checks_of(results, outcome):
            found = Figure(show_against(requirements[check.requirement], check.estimate), check.estimate)
            condition = with_period([check.condition], periods.of(check))
            row: list[Cell] = [Badge(check.standing), *labels.of(outcome), condition, found]
            rows.append(
                [
                    *row,
                    *([f"{outcome.price:g}" if outcome.price else "not given"] if priced else ()),
                    *([check.why] if explained else ()),
                ]
            )
    further = [*(["price"] if priced else ()), *(["to tell"] if explained else ())]
    folded = "How each one stands" if len(rows) > _UNFOLDED_ROWS else ""
    return Table("requirements", [*header, *further], rows, len(header) - 1, folded)
