"""How well each rule judges, in the terminal."""

from logwitness.base.text import count
from logwitness.reporting.columns import Column, explained_table, notes
from logwitness.reporting.figures import show_fit
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.layout import lines, paragraph, sections, table
from logwitness.reporting.terms import RULE_TERMS
from logwitness.reporting.words import LISTED_APART
from logwitness.sim.results.metrics import REVIEW, rule_metrics
from logwitness.sim.results.model import Results


def show_rules(results: Results, *, details: bool) -> str:
    """Draw a row for each rule under each topology and setting, and say what each rule does."""
    labels, rows, names = RowLabels(results), [], []
    for outcome in results.outcomes:
        for index, row in enumerate(results.rows_of(outcome)):
            rows.append(row)
            names.append([*(labels.of(row) if index == 0 else [""] * len(labels.header)), row.rule])
    any_review = any(row.review and row.review.value for row in rows)
    metrics = [metric for metric in rule_metrics() if details or metric.headline or (metric is REVIEW and any_review)]
    columns = [Column.of(metric, rows) for metric in metrics]
    return sections(
        explained_table("How well each audit rule judges", [*labels.header, "rule"], names, columns, details=details),
        notes({row.rule: RULE_TERMS.get(row.rule, "") for row in rows}),
        _thresholds(results) if details else "",
    )


def _thresholds(results: Results) -> str:
    labels = RowLabels(results)
    told = "The threshold, or the chance of a skip at which the probability rule flags an episode, is"
    if len({outcome.threshold for outcome in results.outcomes}) == 1:
        return paragraph(f"{told} {results.outcomes[0].threshold:.3g}.")
    rows = [[*labels.of(outcome), f"{outcome.threshold:.3g}"] for outcome in results.outcomes]
    return lines(paragraph(f"{told}:"), table([*labels.header, "threshold"], rows, len(labels.header)))


def what_was_learned(results: Results, *, details: bool) -> str:
    rows = [row for row in results.results if row.learned]
    labels, told = RowLabels(results), []
    for row in rows if details else rows[:LISTED_APART]:
        seed, fit = next(iter(row.learned.items()))
        told.append(show_fit(f"{row.rule} on {labels.sentence(row)}, seed {seed}", fit, by_role=details))
    if len(told) < len(rows):
        told.append(f"--details adds what was learned in {len(rows) - len(told):,} more.")
    if doubts := [fit.note for row in rows for fit in row.learned.values() if fit.note]:
        fits = sum(len(row.learned) for row in rows)
        told.append(paragraph(f"In {len(doubts)} of {count(fits, 'cell')}: {doubts[0]}"))
    return lines(*told)
