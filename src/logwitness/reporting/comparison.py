"""The results of `run`, `exact` and `replay` in the terminal."""

from logwitness.reporting.decisions import requirement_lines, show_horizons
from logwitness.reporting.figures import show_metric, signed, with_interval
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.layout import lines, paragraph, sections, table
from logwitness.reporting.losses import show_losses
from logwitness.reporting.measures import show_replay, show_trajectories
from logwitness.reporting.rules import rules_in_brief, rules_in_full, what_was_learned
from logwitness.reporting.sweeps import manageable
from logwitness.reporting.words import answer, spelled_out
from logwitness.sim.results.metrics import UNJUDGEABLE, log_metrics
from logwitness.sim.results.model import Results


def show_results(results: Results, *, details: bool = False) -> str:
    shown = results if details else manageable(results)
    hidden = len(results.outcomes) - len(shown.outcomes)
    return sections(
        paragraph(answer(results)),
        lines(
            _what_survived(shown, details=details),
            f"--details shows the other {hidden:,} rows." if hidden else "",
            show_losses(results, details=details) if details or results.method != "weighted" else "",
        ),
        show_horizons(shown),
        show_trajectories(shown, details=details),
        show_replay(shown),
        rules_in_full(shown) if details else rules_in_brief(shown),
        what_was_learned(results, details=details),
        lines(*map(paragraph, results.warnings)),
        lines(*(paragraph(line, hanging="  ") for line in requirement_lines(results))),
    )


def _what_survived(results: Results, *, details: bool) -> str:
    labels, rows = RowLabels(results), [results.first_row(outcome) for outcome in results.outcomes]
    title = UNJUDGEABLE.label if results.method == "exact" else f"{UNJUDGEABLE.label} (95%)"
    columns = {title: [with_interval(row.unjudgeable) for row in rows]}
    baseline = next((outcome.baseline for outcome in results.outcomes if outcome.baseline), None)
    if baseline and not spelled_out(results):
        changes = [outcome.difference.get(UNJUDGEABLE.name) for outcome in results.outcomes]
        columns[f"points vs {baseline}"] = [with_interval(change, "", signed) if change else "" for change in changes]

    headline = [metric for metric in log_metrics() if metric.headline and metric is not UNJUDGEABLE]
    minor = [metric for metric in log_metrics() if not metric.headline]
    for metric in [*headline, *minor]:
        columns[metric.label] = [show_metric(metric, row.metrics.get(metric.name)) for row in rows]
    body = [[*labels.of(row), *cells] for row, *cells in zip(rows, *columns.values(), strict=True)]
    return table([*labels.header, *columns], body, len(labels.header), spare=0 if details else len(minor))
