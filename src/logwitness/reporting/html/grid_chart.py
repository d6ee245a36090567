"""A sweep of two parameters, with a cell for each pair of values."""

from functools import partial

from logwitness.base.text import printable
from logwitness.base.units import show_percent, show_value
from logwitness.reporting.html.chart import WIDE, Chart, Datum, Spec, data, in_order
from logwitness.reporting.sweeps import numeric, swept
from logwitness.reporting.words import setting
from logwitness.sim.results.model import Results
from logwitness.sim.results.ranking import checks_of, share
from logwitness.sim.results.requirements import worst

_MOST_PANELS = 8
_NARROWEST_TEXT = 38
_STANDINGS = {"passes": "#bfe6d8", "fails": "#f5c6a8", "cannot tell": "#e3e3e3", "": "#ffffff"}
_WORDS = {"passes": "pass", "fails": "FAIL", "cannot tell": "?", "": ""}


def grid_chart(results: Results) -> Chart | None:
    if len(names := swept(results)) < 2:
        return None
    (down, across, *others), first = names, results.outcomes[0].parameters
    panels = list(dict.fromkeys(outcome.topology for outcome in results.outcomes))
    rows = []
    by_size = [name for name in (down, across) if name in numeric(results)]
    for outcome in sorted(results.outcomes, key=lambda each: [each.parameters[name] for name in by_size]):
        if outcome.topology in panels[:_MOST_PANELS] and all(
            outcome.parameters[each] == first[each] for each in others
        ):
            checks, value = checks_of(results, outcome), share(results, outcome).value
            standing = worst(checks).standing if checks else ""
            place = {"x": show_value(outcome.parameters[across]), "y": show_value(outcome.parameters[down])}
            texts = {"text": f"{show_percent(value)}%", "word": _WORDS[standing]}
            rows.append({"panel": outcome.topology, "value": value, "standing": standing, **place, **texts})
    if not results.requirements and len({(row["panel"], row["value"]) for row in rows}) == len(in_order(rows, "panel")):
        return None  # Neither parameter makes any difference.
    caption = f"Unjudgeable episodes for each {down} and {across}{f', {setting(first, others)}' if others else ''}. "
    caption += "A question mark is “cannot tell”." if results.requirements else "Darker is worse."
    caption += " The intervals are in the table of what cannot be judged."
    if len(panels) > _MOST_PANELS:
        caption += f" The first {_MOST_PANELS} topologies are shown."
    return Chart("grid", caption, partial(_spec, rows, across, down, bool(results.requirements)))


def _spec(rows: list[Datum], across: str, down: str, judged: bool, width: int) -> Spec:
    columns, lines = len(in_order(rows, "x")), len(in_order(rows, "y"))
    cell = min(64, (width - 100) / columns)
    most = max(row["value"] for row in rows) or 1
    fill: Spec = {
        "field": "value",
        "type": "quantitative",
        "scale": {"domain": [0, most], "range": ["#fff7ec", "#f08a4b"]},
    }
    if judged:
        fill = {"field": "standing", "scale": {"domain": list(_STANDINGS), "range": list(_STANDINGS.values())}}
    layers = [
        {"mark": {"type": "rect", "stroke": "white", "strokeWidth": 2}, "encoding": {"fill": fill | {"legend": None}}}
    ]
    if cell >= _NARROWEST_TEXT:
        layers += [
            {
                "mark": {"type": "text", "fontSize": 12, "dy": -7 if judged else 0},
                "encoding": {"text": {"field": "text"}},
            },
            {
                "mark": {"type": "text", "fontSize": 11, "dy": 8, "fontWeight": "bold"},
                "encoding": {"text": {"field": "word"}},
            },
        ]

    def axis(field: str, name: str) -> Spec:
        looks = {"labelAngle": 0, "ticks": False, "domain": False, "labelLimit": 70, "labelOverlap": True}
        title = printable(".".join(name.split(".")[-2:]))
        return {"field": field, "type": "ordinal", "title": title, "sort": in_order(rows, field), "axis": looks}

    return {
        "data": data(rows),
        "columns": max(1, int((width - 80) // (cell * columns + 24))) if width == WIDE else 1,
        "facet": {"field": "panel", "type": "nominal", "sort": in_order(rows, "panel")},
        "resolve": {"axis": {"x": "independent"}},
        "spec": {
            "width": cell * columns,
            "height": min(40, 800 / lines) * lines,
            "encoding": {"x": axis("x", across), "y": axis("y", down)},
            "layer": layers,
        },
    }
