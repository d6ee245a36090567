"""The top of a run's report: the recommendation, and how each topology stands against each requirement."""

from collections.abc import Sequence

from logwitness.reporting.html.page import Advice, Badge, Figure, Table, TableCell
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.periods import RunPeriods, with_period
from logwitness.reporting.recommendation import Recommendation, weakest_point
from logwitness.reporting.requirements import show_against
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
    table = Table("requirements", ["standing", *labels.header, "requirement", "found"], [], len(labels.header) + 2)
    if priced:
        table.header.append("price")
    if explained:
        table.header.append("to tell")
    for outcome in results.outcomes:
        for check in checks_of(results, outcome):
            condition = with_period([check.condition], periods.of(check))
            found = Figure(show_against(requirements[check.requirement], check.estimate), check.estimate)
            row: list[TableCell] = [Badge(check.standing), *labels.of(outcome), condition, found]
            if priced:
                row.append(f"{outcome.price:g}" if outcome.price else "not given")
            if explained:
                row.append(check.why)
            table.rows.append(row)
    table.folded = "How each one stands" if len(table.rows) > _UNFOLDED_ROWS else ""
    return table
