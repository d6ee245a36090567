"""A drill's real losses beside their prediction."""

from collections.abc import Iterator

from logwitness.base.estimate import Estimate
from logwitness.base.text import count, listing
from logwitness.base.units import show_percent
from logwitness.reporting.columns import heading
from logwitness.reporting.figures import show_span
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.layout import lines, paragraph, table
from logwitness.reporting.periods import RunPeriods, over_all
from logwitness.reporting.words import Passage
from logwitness.sim.results.model import Results

_DRILL_NOTE = (
    "The prediction is for the same episodes and the down times that were observed. Overlap: of the records lost in "
    "either, the share lost in both."
)


def drill_verdict(results: Results) -> Iterator[Passage]:
    if results.method != "drill":
        return
    if missed := [RowLabels(results).sentence(each) for each in results.outcomes if not each.holds]:
        yield Passage(
            f"The prediction MISSES in {listing(missed)}: the real servers lost other records than "
            "the model says. Do not rely on it for these settings."
        )
    elif not any(outcome.down_times for outcome in results.outcomes):
        yield Passage("No fault began during the drill, so it does not test the prediction.")
    elif not any(outcome.losses for outcome in results.outcomes):
        yield Passage("The prediction holds: the real servers lost nothing, as the model says.")
    else:
        yield Passage("The prediction holds: the real servers lost the records that the model says.")
    yield from _against_a_run(results)


def _against_a_run(results: Results) -> Iterator[Passage]:
    labels, apart = RowLabels(results), []
    for outcome in results.outcomes:
        assert outcome.as_written
        if not outcome.as_written.is_close_to(lost := results.first_row(outcome).lost):
            apart.append(f"{_percent(outcome.as_written.lost)} in {labels.sentence(outcome)} (really {_percent(lost)})")
    if apart:
        yield Passage(
            f"With the faults just as they are written, `run` loses {listing(apart)}. A real server "
            "takes time to come back, a stop flushes it, and a drill's faults end with its traffic."
        )


def drill_table(results: Results, between_words: str = " ") -> tuple[list[str], list[list[str]]]:
    labels, rows = RowLabels(results), []
    for outcome in results.outcomes:
        assert outcome.predicted
        row = results.first_row(outcome)
        shares = (row.lost, outcome.predicted.lost, row.unjudgeable, outcome.predicted.unjudgeable)
        rows.append([*labels.of(row), *map(_percent, shares), f"{outcome.overlap:.2f}"])
    titles = [f"{how}{between_words}{what}" for what in ("lost", "unjudgeable") for how in ("really", "predicted")]
    return [*labels.header, *titles, "overlap"], rows


def _percent(share: Estimate | None) -> str:
    return f"{show_percent(share.value)}%" if share else "-"


def drill_note(results: Results, periods: RunPeriods) -> str:
    """Say what the table's columns mean, and how often and how long the servers were really down."""
    lengths_s = [each.end - each.start for outcome in results.outcomes for each in outcome.down_times or ()]
    if not lengths_s:
        return _DRILL_NOTE
    over = over_all(periods.of(*results.outcomes))
    each = "Each row was run" if len(results.outcomes) > 1 else "It was run"
    down = f"a server was down {count(len(lengths_s), 'time')}, for {show_span(lengths_s, '{:.2f}s'.format)}"
    return f"{_DRILL_NOTE} {each} {over}. In all, {down}."


def show_drill(results: Results, periods: RunPeriods) -> str:
    if results.method != "drill":
        return ""
    drawn = table(*drill_table(results, "\n"), labels=len(RowLabels(results).header))
    return lines(heading("Real servers against the prediction"), drawn, paragraph(drill_note(results, periods)))
