"""A Vega-Lite chart, and the few forms that the report's charts take."""

import html
import json
import logging
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from logwitness.base.errors import OutsideError
from logwitness.base.estimate import Estimate
from logwitness.base.text import printable
from logwitness.reporting.html.renderer import renderer

Spec = dict[str, Any]
Datum = dict[str, Any]

WIDE, NARROW = 760, 340
GREY = "#999999"
# Okabe and Ito's colours, which stay distinct under the common colour deficiencies. Shapes repeat what they say.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000", GREY]
# What is not known is grey, since in green it would pass for good news. So is what needs no attention.
_GREYS = {"unknown": GREY, "undetermined": GREY, "other causes": GREY, "not applicable": "#dddddd"}
SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-right", "triangle-left"]
_FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
_LABEL_WIDTH = {WIDE: 260, NARROW: 130}
_LABEL_LETTERS = {WIDE: 44, NARROW: 22}
_CONFIG = {
    "font": _FONT,
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 12,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "gridColor": "#e8e8e8",
        "titleLimit": 330,
    },
    "legend": {"orient": "top", "labelFontSize": 12, "labelLimit": 300, "title": None, "symbolOpacity": 1},
    "header": {"labelFontSize": 12, "title": None, "labelFontWeight": "bold"},
}


@dataclass(frozen=True)
class Chart:
    name: str
    """The name of its files."""
    caption: str
    spec: Callable[[int], Spec]
    """It gives the Vega-Lite specification for a page of this width."""

    _drawn: dict[int, str] = field(default_factory=dict)

    def svg(self, width: int = WIDE) -> str:
        if width not in self._drawn:
            self._drawn[width] = self._draw(width)
        return self._drawn[width]

    def _draw(self, width: int) -> str:
        try:
            drawn = renderer().svg({**self.spec(width), "config": _CONFIG})
        except OutsideError as error:
            _warn_once(f"The report is written without its charts, because of {error}")
            return _notice(f"This chart was not drawn, because of {error}", width)
        # Several charts share one page, so their ids must differ. Quotes in users' text cannot form these patterns.
        prefix = re.sub(r"\W", "", f"{self.name}{width}")
        return re.sub(r'(<clipPath id="|clip-path="url\(#)', rf"\g<1>{prefix}", drawn)

    def png(self) -> bytes:
        return renderer().png(self.svg())


@cache
def _warn_once(message: str) -> None:
    logging.getLogger("logwitness").warning(message)


def _notice(text: str, width: int) -> str:
    """Make an SVG of plain text, to stand in a chart's place."""
    lines = textwrap.wrap(" ".join(text.split()), width // 7)
    body = "".join(f'<text y="{18 * row}">{html.escape(line)} </text>' for row, line in enumerate(lines, start=1))
    size = f'width="{width}" height="{18 * len(lines) + 8}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="{_FONT}" font-size="13">{body}</svg>'


def bounds(estimate: Estimate | None) -> Datum:
    return {"value": estimate.value, "low": estimate.low, "high": estimate.high} if estimate else {}


def data(rows: Iterable[Datum]) -> Spec:
    return {"values": [{key: printable(v) if isinstance(v, str) else v for key, v in row.items()} for row in rows]}


def in_order(rows: Sequence[Datum], name: str) -> list[str]:
    return list(dict.fromkeys(printable(row[name]) for row in rows))


def series(rows: Sequence[Datum], width: int, *, shapes: bool = True) -> Spec:
    """Set the colour, and the shape too, by the field `series`."""
    names = in_order(rows, "series")
    needed = sum(7 * len(name) + 30 for name in names)
    legend = {
        "columns": len(names) if needed < width - 130 else max(1, (width - 90) // (7 * max(map(len, names)) + 30))
    }
    colours = [_GREYS.get(name, colour) for name, colour in zip(names, COLOURS, strict=False)]
    colours += COLOURS[len(colours) :]
    channels = {"color": colours, "shape": SHAPES} if shapes else {"color": colours}
    return {
        channel: {"field": "series", "type": "nominal", "scale": {"domain": names, "range": values}, "legend": legend}
        for channel, values in channels.items()
    }


def quantity(name: str, title: str, *, percent: bool = True, **more: Any) -> Spec:
    axis = {
        "format": ".3~p" if percent else ",.6~r",
        "tickCount": 5,
        "labelOverlap": True,
        "labelSeparation": 6,
        **more.pop("axis", {}),
    }
    return {"field": name, "type": "quantitative", "title": title, "axis": axis, **more}


def time_unit(span_s: float) -> tuple[str, int]:
    """Choose the unit for an axis of this length. Give its name, and its seconds."""
    units = (("days", 86400), ("hours", 3600), ("minutes", 60))
    return next(((name, size) for name, size in units if span_s >= 3 * size), ("seconds", 1))


def _wrapped(label: str, width: int) -> list[str]:
    return textwrap.wrap(label, _LABEL_LETTERS[width], break_on_hyphens=False, max_lines=6, placeholder="…") or [label]


def rows_axis(rows: Sequence[Datum], width: int, *, ruled: bool = False) -> Spec:
    """Make an axis with a row for each `label`, wrapped and centred."""
    labels = in_order(rows, "label")
    lines = f"{json.dumps([_wrapped(label, width) for label in labels])}[indexof({json.dumps(labels)}, datum.value)]"
    axis = {
        "labelLimit": _LABEL_WIDTH[width],
        "labelExpr": lines,
        "labelOffset": {"expr": f"7 - 7 * length({lines} || [0])"},
    }
    axis |= {"ticks": False, "labelPadding": 8, "grid": ruled, "tickBand": "extent", "gridColor": "#ccc"}
    return {"field": "label", "type": "nominal", "title": None, "sort": labels, "axis": axis}


def label_lines(rows: Sequence[Datum], width: int) -> int:
    return max((len(_wrapped(label, width)) for label in in_order(rows, "label")), default=1)


def plot_width(width: int) -> int:
    return width - _LABEL_WIDTH[width] - 30


def dots(rows: Sequence[Datum], title: str, width: int, *, percent: bool = True) -> Spec:
    """Draw a row for each `label`, and in it a dot with its interval for each `series`."""
    rows = [row for row in rows if "value" in row]
    positive = [row["value"] for row in rows if row["value"] > 0]
    scale: Spec = {}
    if percent and positive and max(positive) < 0.02 and max(positive) > 100 * min(positive):
        floor = min(positive) / 10
        rows = [row | {key: max(row[key], floor) for key in ("low", "high")} for row in rows]
        rows = [row | {"value": row["value"] or None} for row in rows]  # A log scale has no place for a dot at 0.
        scale, title = (
            {"scale": {"type": "log", "nice": False}, "axis": {"tickCount": 4, "grid": False}},
            f"{title} (log scale)",
        )
    names, marks = in_order(rows, "series"), series(rows, width)
    step = max(11 * len(names) + 14, 14 * label_lines(rows, width) + 8)
    return {
        "data": data(rows),
        "width": plot_width(width),
        "height": step * len(in_order(rows, "label")),
        "encoding": {
            "y": rows_axis(rows, width, ruled=True) | {"scale": {"paddingInner": 0.3, "paddingOuter": 0.15}},
            "yOffset": {"field": "series", "sort": names},
            "color": marks["color"],
        },
        "layer": [
            {
                "mark": {"type": "rule", "strokeWidth": 2},
                "encoding": {"x": quantity("low", title, percent=percent, **dict(scale)), "x2": {"field": "high"}},
            },
            {
                "mark": {"type": "point", "filled": True, "size": 70, "opacity": 1},
                "encoding": {"x": quantity("value", title, percent=percent, **dict(scale)), "shape": marks["shape"]},
            },
        ],
    }


def stacks(rows: Sequence[Datum], title: str, width: int, *, percent: bool = True) -> Spec:
    """Draw a bar for each `label`, in parts by `series`."""
    rank = {name: index for index, name in enumerate(in_order(rows, "series"))}
    return {
        "data": data(row | {"rank": rank[printable(row["series"])]} for row in rows),
        "width": plot_width(width),
        "height": max(26, 14 * label_lines(rows, width) + 8) * len(in_order(rows, "label")),
        "mark": {"type": "bar", "stroke": "white", "strokeWidth": 1, "height": 18},
        "encoding": {
            "y": rows_axis(rows, width),
            "x": quantity("value", title, percent=percent),
            "order": {"field": "rank"},
            **series(rows, width, shapes=False),
        },
    }


def curves(rows: Sequence[Datum], x_title: str, y_title: str, width: int, *, percent: bool = True) -> list[Spec]:
    """Give the layers of a line for each `series` over `x`, with its interval as a band."""
    marks, x = (
        series(rows, width),
        quantity("x", printable(x_title), percent=False, scale={"zero": False, "nice": False, "padding": 8}),
    )
    y = quantity("value", y_title, percent=percent)
    band = {"x": x, "y": y | {"field": "low"}, "y2": {"field": "high"}, "color": marks["color"]}
    return [
        {"mark": {"type": "area", "opacity": 0.15}, "encoding": band},
        {"mark": "line", "encoding": {"x": x, "y": y, "color": marks["color"]}},
        {"mark": {"type": "point", "filled": True, "size": 55, "opacity": 1}, "encoding": {"x": x, "y": y, **marks}},
    ]
