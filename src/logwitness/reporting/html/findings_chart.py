"""The chart that sets the unjudgeable share beside what the findings are worth."""

from collections.abc import Sequence
from functools import partial

from logwitness.base.units import show_percent
from logwitness.reporting.html.chart import (
    COLOURS,
    WIDE,
    Chart,
    Datum,
    Spec,
    bounds,
    data,
    in_order,
    label_lines,
    quantity,
    rows_axis,
)
from logwitness.reporting.labels import RowLabels
from logwitness.sim.results.metrics import UNJUDGEABLE, FindingMetric, LogMetric, finding_metrics
from logwitness.sim.results.model import Results

_HARM, _GOOD = COLOURS[1], COLOURS[5]
_ROOM_FOR_FIGURES = 1.7
_TITLE_ONLY = {"orient": "top", "titleAnchor": "start", "titleFontWeight": "bold"} | dict.fromkeys(
    ("labels", "ticks", "domain", "grid"), False
)


def findings_chart(results: Results) -> Chart | None:
    """Draw a panel of bars for each metric, since their sizes are too unlike to share an axis."""
    labels, panels = RowLabels(results), []
    for metric in (UNJUDGEABLE, *finding_metrics()):
        rows = [
            {"label": labels.short(outcome), "text": f"{show_percent(estimate.value)}%", **bounds(estimate)}
            for outcome in results.outcomes
            if (estimate := results.first_row(outcome).metrics.get(metric.name))
        ]
        # A panel of zeros would show only its intervals, stretched to look like findings.
        if any(row["value"] for row in rows) or metric is UNJUDGEABLE:
            panels.append((metric, rows))
    caption = "Shares of all episodes. Shorter is better in orange, and longer in blue. Each panel has its own scale"
    caption += "." if results.method == "exact" else ", and the lines are 95% intervals."
    return Chart("findings", caption, partial(_spec, panels)) if len(panels) > 1 else None


def _spec(panels: Sequence[tuple[LogMetric, list[Datum]]], width: int) -> Spec:
    """Set the panels side by side on a wide page, and one under another on a narrow one."""
    if width == WIDE:
        each = (width - 250) // len(panels)
        drawn = [_panel(*panel, width, each, labelled=index == 0) for index, panel in enumerate(panels)]
        return {"hconcat": drawn, "spacing": 12}
    return {"vconcat": [_panel(*panel, width, width - 160, labelled=True) for panel in panels], "spacing": 14}


def _panel(metric: LogMetric, rows: list[Datum], page_width: int, width: int, *, labelled: bool) -> Spec:
    scale = {"domain": [0, max(row["high"] for row in rows) * _ROOM_FOR_FIGURES or 1], "nice": False}
    value, low, high = (
        quantity(name, metric.label, scale=scale, axis=_TITLE_ONLY) for name in ("value", "low", "high")
    )
    names = rows_axis(rows, page_width)
    names["axis"]["labels"] = labelled
    colour = _GOOD if isinstance(metric, FindingMetric) and metric.more_is_better else _HARM
    return {
        "data": data(rows),
        "width": width,
        "height": (14 * label_lines(rows, page_width) + 12) * len(in_order(rows, "label")),
        "encoding": {"y": names},
        "layer": [
            {"mark": {"type": "bar", "height": 16, "color": colour}, "encoding": {"x": value}},
            {"mark": {"type": "rule", "strokeWidth": 1.5}, "encoding": {"x": low, "x2": {"field": "high"}}},
            {
                "mark": {"type": "text", "align": "left", "dx": 4, "fontSize": 12},
                "encoding": {"x": high, "text": {"field": "text"}},
            },
        ],
    }
