"""The results of `run`, `exact` and `replay` in the terminal: the conclusion, and then the tables behind it."""

from logwitness.reporting.columns import Column, explained_table
from logwitness.reporting.conclusion import conclusion
from logwitness.reporting.drills import show_drill
from logwitness.reporting.figures import show_count, signed
from logwitness.reporting.horizons import show_horizons
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.layout import lines, paragraph, sections
from logwitness.reporting.losses import show_losses
from logwitness.reporting.measures import show_replay, show_trajectories
from logwitness.reporting.operations import show_hops, show_stores
from logwitness.reporting.periods import RunPeriods, in_each
from logwitness.reporting.requirements import requirement_lines
from logwitness.reporting.rules import show_rules, what_was_learned
from logwitness.reporting.sweeps import manageable
from logwitness.reporting.words import LISTED_APART
from logwitness.sim.results.metrics import UNJUDGEABLE, finding_metrics, loss_metrics
from logwitness.sim.results.model import Results


def show_results(results: Results, *, details: bool = False) -> str:
    shown, periods = results if details else manageable(results), RunPeriods(results)
    return sections(
        *(passage.as_text() for passage in conclusion(results, periods)),
        show_drill(results, periods),
        _what_is_lost(shown, periods, details=details),
        _how_reliable(shown, details=details),
        show_losses(results, periods, details=details) if details or results.method != "weighted" else "",
        show_hops(shown, periods) if details or _few_runs(results) else "",
        show_stores(shown) if details else "",
        show_horizons(shown),
        show_trajectories(shown, details=details),
        show_replay(shown, details=details),
        show_rules(shown, details=details),
        what_was_learned(results, details=details),
        "" if details else _what_details_add(results, shown),
        lines(*map(paragraph, results.warnings)),
        lines(*(paragraph(line, hanging="  ") for line in requirement_lines(results, periods))),
    )


def _few_runs(results: Results) -> bool:
    return results.method != "weighted" and len(results.outcomes) <= LISTED_APART


def _what_is_lost(results: Results, periods: RunPeriods, *, details: bool) -> str:
    labels, rows = RowLabels(results), [results.first_row(outcome) for outcome in results.outcomes]
    columns = [Column.of(UNJUDGEABLE, rows, intervals=True)]
    if baseline := next((outcome.baseline for outcome in results.outcomes if outcome.baseline), None):
        meaning = f"The unjudgeable share less that of {baseline}, in percentage points."
        changes = [outcome.difference.get(UNJUDGEABLE.name) for outcome in results.outcomes]
        columns.append(Column("change", meaning, changes, unit="", show=signed, absent=""))
    if any(counts := [outcome.unjudgeable_episodes for outcome in results.outcomes]):
        meaning = (
            f"The number that are unjudgeable {in_each(periods.of(*results.outcomes))}, where a fault is scripted."
        )
        columns.append(Column("episodes", meaning, counts, unit="", show=show_count, absent="", intervals=True))
    columns += [Column.of(metric, rows) for metric in loss_metrics() if metric is not UNJUDGEABLE]
    title = "What is lost" if results.method == "exact" else "What is lost (95% intervals in brackets)"
    return explained_table(title, labels.header, [*map(labels.of, rows)], columns, details=details)


def _how_reliable(results: Results, *, details: bool) -> str:
    labels, rows = RowLabels(results), [results.first_row(outcome) for outcome in results.outcomes]
    columns = [Column.of(metric, rows) for metric in finding_metrics()]
    title = "How reliable the findings are, as shares of all episodes"
    return explained_table(title, labels.header, [*map(labels.of, rows)], columns, details=details)


def _what_details_add(results: Results, shown: Results) -> str:
    hidden = len(results.outcomes) - len(shown.outcomes)
    rows = f"the other {hidden:,} rows, " if hidden else ""
    intervals = "" if results.method == "exact" else "every interval, each hop and store, "
    return paragraph(f"--details adds {rows}{intervals}whom each rule blames, and its threshold.")
