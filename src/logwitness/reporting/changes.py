"""What `compare` found, in the terminal or as a comment on a pull request."""

from collections.abc import Iterable, Iterator

from logwitness.base.estimate import Estimate
from logwitness.base.text import listing
from logwitness.base.units import show_seconds, show_value
from logwitness.reporting import markdown
from logwitness.reporting.figures import signed, with_interval
from logwitness.reporting.layout import bullets, lines, paragraph, sections, table
from logwitness.reporting.markdown import escape
from logwitness.reporting.periods import CountedPeriod, over_all
from logwitness.reporting.requirements import show_measure
from logwitness.sim.analysis.compare import Comparison, Pair, compared_metrics, is_gated
from logwitness.sim.analysis.edits import Edit
from logwitness.sim.results.metrics import UNJUDGEABLE, Metric
from logwitness.sim.results.requirements import WAITED

_HEADER = ["", "old", "new", "change (95% interval)", ""]
_EDITS_SHOWN = 10
_LONGEST_VALUE = 60
_NOTE = (
    "A change of a share is in percentage points. Wrong findings rise with what can be judged at all, so the gate goes "
    "by what is wholly right."
)


def show_comparison(found: Comparison, periods: list[CountedPeriod]) -> str:
    tables = [
        lines(paragraph(_title(pair)), table(_HEADER, list(_rows(found, pair))))
        for pair in found.topologies
        if not pair.identical
    ]
    return sections(
        lines(paragraph(_lead(found, periods)), bullets(found.failures)),
        *tables,
        paragraph(_NOTE) if tables else "",
        lines("What differs in the files:", bullets(_edits(found))) if found.edits else "",
        lines(*map(paragraph, found.warnings)),
    )


def comparison_as_markdown(found: Comparison, periods: list[CountedPeriod]) -> str:
    tables = [
        sections(f"**{escape(_title(pair))}**", _markdown_table(_rows(found, pair)))
        for pair in found.topologies
        if not pair.identical
    ]
    return sections(
        f"### logwitness: {_verdict(found)}",
        escape(_lead(found, periods)),
        markdown.bullets(found.failures),
        *tables,
        escape(_NOTE) if tables else "",
        sections("What differs in the files:", markdown.bullets(_edits(found))) if found.edits else "",
        *(f"> {escape(warning)}" for warning in found.warnings),
    )


def _markdown_table(rows: Iterable[list[str]]) -> str:
    return markdown.table(_HEADER, [[*map(escape, row)] for row in rows], right=(1, 2, 3))


def _verdict(found: Comparison) -> str:
    trends = {pair.trends.get(each.name) for pair in found.topologies for each in compared_metrics() if is_gated(each)}
    if "worse" in trends:
        return "worse"
    if found.failures:
        return "cannot tell"
    if "better" in trends:
        return "better"
    return "no change" if all(pair.identical for pair in found.topologies) else "no clear change"


def _lead(found: Comparison, periods: list[CountedPeriod]) -> str:
    told = {
        "worse": "The new scenario is worse.",
        "cannot tell": "It cannot be told whether the new scenario is worse.",
        "better": "The new scenario is better, and not clearly worse in anything that is gated.",
        "no clear change": "The new scenario is neither clearly better nor clearly worse.",
        "no change": "There is no difference.",
    }[_verdict(found)]
    same = [pair.name for pair in found.topologies if pair.identical]
    untouched = f" Nothing that bears on {listing(same, most=4)} has changed." if same else ""
    return f"{told} Both met the same episodes and faults, {over_all(periods)}.{untouched}"


def _title(pair: Pair) -> str:
    if pair.old_price == pair.new_price:
        return pair.name
    return f"{pair.name}: the price goes from {pair.old_price:g} to {pair.new_price:g}"


def _rows(found: Comparison, pair: Pair) -> Iterator[list[str]]:
    for metric in compared_metrics():
        old, new = pair.old.get(metric.name), pair.new.get(metric.name)
        if old and new and (old.value or new.value or metric is UNJUDGEABLE):
            values = [show_measure(metric, Estimate.exactly(each.value)) for each in (old, new)]
            change = _show_change(metric, found.differences[pair.name][metric.name])
            yield [metric.label, *values, change, pair.trends[metric.name] if is_gated(metric) else "not gated"]


def _show_change(metric: Metric, change: Estimate) -> str:
    if metric is WAITED:
        return with_interval(change, "", lambda seconds: f"{'-' if seconds < 0 else '+'}{show_seconds(abs(seconds))}")
    return with_interval(change, "", signed if metric.is_share else "{:+.3f}".format)


def _edits(found: Comparison) -> list[str]:
    more = (
        [f"and {len(found.edits) - _EDITS_SHOWN:,} more, which --json lists"] if len(found.edits) > _EDITS_SHOWN else []
    )
    return [*map(_edit, found.edits[:_EDITS_SHOWN]), *more]


def _edit(edit: Edit) -> str:
    def shown(value: object) -> str:
        text = "not given" if value is None else show_value(value)
        return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."

    return f"{edit.key}: from {shown(edit.old)} to {shown(edit.new)}"
