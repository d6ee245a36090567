"""How well each rule judges, in the terminal."""

from collections.abc import Iterable, Sequence

from logwitness.base.estimate import Estimate
from logwitness.base.text import count, listing
from logwitness.reporting.figures import show_fit, show_metric
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.layout import lines, paragraph, sections, table
from logwitness.reporting.words import LISTED_APART
from logwitness.sim.results.metrics import REVIEW, Metric, rule_metrics
from logwitness.sim.results.model import Results, Row

_WIDEST_TITLE = 11


def rules_in_brief(results: Results) -> str:
    labels, metrics = RowLabels(results), [metric for metric in rule_metrics() if metric.headline]
    rules = list(dict.fromkeys(row.rule for row in results.results))
    titles = [rule.replace("_", "_\n", 1) if len(rule) > _WIDEST_TITLE else rule for rule in rules]
    columns = [_column(results.rows(rule=rule), metrics) for rule in rules]
    body = [[*labels.of(outcome), *cells] for outcome, *cells in zip(results.outcomes, *columns, strict=True)]
    names = listing([f"{metric.label} %" if metric.is_share else metric.label for metric in metrics])
    reviews = f" (% {REVIEW.label})" if _any_review(results.results) else ""
    return lines(
        paragraph(f"Each rule's {names}{reviews}:"),
        table([*labels.header, *titles], body, len(labels.header)),
        _margins(results, [*metrics, REVIEW]),
    )


def _any_review(rows: Iterable[Row]) -> bool:
    return any(row.review and row.review.value for row in rows)


def _column(rows: Sequence[Row], metrics: Sequence[Metric]) -> list[str]:
    """Give one rule's figures, with a cell for each row in which they line up with those of the other rows."""
    figures = [[_rounded(metric, row.metrics.get(metric.name)) for row in rows] for metric in metrics]
    if _any_review(rows):
        figures.append([f"({_rounded(REVIEW, row.review or Estimate(0, 0, 0))})" for row in rows])
    widths = [max(map(len, texts)) for texts in figures]
    return [" ".join(map(str.rjust, cells, widths)) for cells in zip(*figures, strict=True)]


def _rounded(metric: Metric, estimate: Estimate | None) -> str:
    if estimate is None:
        return "-"
    if metric.is_share:
        return f"{estimate.value * 100:.0f}"
    return f"{estimate.value:.2f}".removeprefix("0") if estimate.value < 0.995 else f"{estimate.value:.1f}"


def _margins(results: Results, metrics: Sequence[Metric]) -> str:
    def widest(chosen: Iterable[Metric]) -> float:
        estimates = (row.metrics.get(metric.name) for metric in chosen for row in results.results)
        return max((max(each.high - each.value, each.value - each.low) for each in estimates if each), default=0.0)

    rates = widest(metric for metric in metrics if metric.is_share)
    costs = widest(metric for metric in metrics if not metric.is_share)
    within = f"Rates are within ±{rates * 100:.1f} points and costs ±{costs:.2f}. " if rates else ""
    return f"{within}--details shows more."


def rules_in_full(results: Results) -> str:
    labels = RowLabels(results)
    headline = [metric for metric in rule_metrics() if metric.headline]
    minor = [metric for metric in rule_metrics() if not metric.headline]
    return sections(
        *(
            lines(
                paragraph(f"{labels.sentence(outcome)}; threshold {outcome.threshold:.3g}"),
                _table("rule", results.rows_of(outcome), headline),
                _table("", results.rows_of(outcome), minor),
            )
            for outcome in results.outcomes
        )
    )


def _table(title: str, rows: Sequence[Row], metrics: Sequence[Metric]) -> str:
    body = [[row.rule, *(show_metric(metric, row.metrics.get(metric.name)) for metric in metrics)] for row in rows]
    return table([title, *(metric.label for metric in metrics)], body)


def what_was_learned(results: Results, *, details: bool) -> str:
    rows = [row for row in results.results if row.learned]
    labels, told = RowLabels(results), []
    for row in rows if details else rows[:LISTED_APART]:
        seed, fit = next(iter(row.learned.items()))
        told.append(show_fit(f"{row.rule} on {labels.sentence(row)}, seed {seed}", fit, by_role=details))
    notes = [fit.note for row in rows for fit in row.learned.values() if fit.note]
    if notes:
        fits = sum(len(row.learned) for row in rows)
        told.append(paragraph(f"In {len(notes)} of {count(fits, 'cell')}: {notes[0]}"))
    return lines(*told)
