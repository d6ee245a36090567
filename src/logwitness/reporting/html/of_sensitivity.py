"""The report's section on how far the answer rests on its uncertain inputs."""

from functools import partial

from logwitness.reporting.html.chart import (
    Chart,
    Datum,
    Spec,
    bounds,
    data,
    in_order,
    label_lines,
    plot_width,
    quantity,
    rows_axis,
    series,
)
from logwitness.reporting.html.page import Block, Code, Figure, Page, Table
from logwitness.reporting.periods import CountedPeriod
from logwitness.reporting.sensitivities import sensitivity_passages, show_moved
from logwitness.reporting.words import setting
from logwitness.sim.results.sensitivity import Sensitivity

_HEADING = "Sensitivity"
_MOST_BARS = 12


def add_sensitivity(
    page: Page, found: Sensitivity | None, periods: list[CountedPeriod], command: str, *, rough: bool
) -> None:
    """`command` is what gives the full analysis."""
    if found is None:
        intro = "Nobody knows their failure rates to better than a factor of three. To chart what that does here, run:"
        page.add(_HEADING, intro, Code(command))
        return
    told: list[Block] = [part for each in sensitivity_passages(found, periods) for part in (each.text, [*each.points])]
    where = f"This is for the setting {setting(found.parameters, found.parameters)}." if found.parameters else ""
    quick = f"This is a quick look, on {found.episodes:,} simulated episodes. For the full analysis, run:"
    doubts = [f"The {each.label}: {each.why}." for each in found.inputs if each.why]
    page.add(_HEADING, where, *told, _tornado(found), doubts, _table(found), *((quick, Code(command)) if rough else ()))


def _table(found: Sensitivity) -> Table:
    header = ["input", "key", "now", "down to", "unjudgeable", "up to", "unjudgeable"]
    table = Table("sensitivity", header, [], labels=2, folded="All the figures")
    for each in found.inputs:
        down, up = (Figure(show_moved(estimate), estimate) for estimate in (each.down, each.up))
        table.rows.append([each.label, each.key, each.value, each.down_value, down, each.up_value, up])
    return table


def _tornado(found: Sensitivity) -> Chart | None:
    rows = [
        {"label": f"{number}. {each.label}", "series": way, "base": found.base.value, **bounds(estimate)}
        for number, each in enumerate(found.inputs[:_MOST_BARS], start=1)
        for way, estimate in ((f"down: ÷ {found.factor:g}", each.down), (f"up: × {found.factor:g}", each.up))
    ]
    caption = (
        f"The unjudgeable share of {found.topology} with each input moved, the largest swing first. Bars start at the "
        "share as things stand, and the thin lines are 95% intervals."
    )
    return Chart("sensitivity", caption, partial(_spec, rows)) if rows else None


def _spec(rows: list[Datum], width: int) -> Spec:
    title = "unjudgeable episodes"
    place = {"y": rows_axis(rows, width), "yOffset": {"field": "series", "sort": in_order(rows, "series")}}
    bars = {"x": quantity("value", title), "x2": {"field": "base"}, **series(rows, width, shapes=False)}
    return {
        "data": data(rows),
        "width": plot_width(width),
        "height": max(36, 14 * label_lines(rows, width) + 8) * len(in_order(rows, "label")),
        "layer": [
            {"mark": {"type": "bar", "height": 11}, "encoding": place | bars},
            {"mark": "rule", "encoding": place | {"x": quantity("low", title), "x2": {"field": "high"}}},
            {"mark": {"type": "rule", "strokeDash": [4, 3]}, "encoding": {"x": quantity("base", title)}},
        ],
    }
