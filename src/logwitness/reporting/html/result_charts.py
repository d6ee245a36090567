"""The charts that results alone are enough for."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from logwitness.auditor.policy.overview import ALL_LABELS
from logwitness.base.text import file_name, listing, printable
from logwitness.base.units import show_value
from logwitness.reporting.html.chart import (
    WIDE,
    Chart,
    Datum,
    Spec,
    bounds,
    curves,
    data,
    dots,
    in_order,
    quantity,
    series,
    stacks,
)
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.sweeps import along, break_evens, numeric, swept
from logwitness.reporting.words import cause_of_loss, setting
from logwitness.sim.results.measures import determined_key, single_and_wrong_key
from logwitness.sim.results.metrics import FALSE_ALARMS, RECALL, loss_metrics, rule_metrics
from logwitness.sim.results.model import Results

_MOST_PANELS = 12
_MOST_CAUSES = 6


def rates(results: Results) -> Chart:
    labels = RowLabels(results)
    metrics = [metric for metric in loss_metrics() if metric.headline and metric.is_share]
    rows = [
        {"label": labels.short(row), "series": metric.label, **bounds(row.metrics.get(metric.name))}
        for row in (results.first_row(outcome) for outcome in results.outcomes)
        for metric in metrics
    ]
    caption = "Unjudgeable episodes and blackouts. Further left is better; the lines are 95% intervals."
    return Chart("rates", caption, partial(dots, rows, "share of episodes"))


def sweeps(results: Results) -> Iterator[Chart]:
    for name in numeric(results):
        rows = [
            {"series": each.topology, "x": each.parameters[name], **bounds(results.first_row(each).unjudgeable)}
            for each in along(results, name)
        ]
        marks = [
            {"x": each.value, "text": f"break-even {each.value:.2g}"}
            for each in break_evens(results)
            if each.parameter == name and each.is_reached
        ]
        others = setting(results.outcomes[0].parameters, [other for other in swept(results) if other != name])
        caption = f"Unjudgeable episodes as {name} varies{f', {others}' if others else ''}."
        if marks:
            caption += " The dashed line marks where a topology stops beating the first."
        if len({(row["series"], row.get("value")) for row in rows}) > len(in_order(rows, "series")):  # Not if flat.
            yield Chart(file_name(f"sweep-{name}"), caption, partial(_sweep, rows, marks, name))


def _sweep(rows: list[Datum], marks: list[Datum], name: str, width: int) -> Spec:
    layers = curves(rows, name, "unjudgeable episodes", width)
    at = {"x": {"field": "x", "type": "quantitative"}}
    if marks:
        right = marks[0]["x"] > sum(row["x"] for row in rows) / len(rows)
        text = {"type": "text", "align": "right" if right else "left", "dx": -5 if right else 5, "y": 8, "fontSize": 12}
        layers.append({"data": data(marks), "mark": {"type": "rule", "strokeDash": [5, 4]}, "encoding": at})
        layers.append({"data": data(marks[:1]), "mark": text, "encoding": at | {"text": {"field": "text"}}})
    return {"data": data(rows), "width": width - 80, "height": 220, "layer": layers}


def trade_off(results: Results) -> Chart | None:
    labels, shown = RowLabels(results), results.outcomes[:_MOST_PANELS]
    rows: list[Datum] = [
        {"panel": labels.short(row), "series": row.rule, "recall": row.recall.value, "fpr": row.fpr.value}
        for outcome in shown
        for row in results.rows_of(outcome)
        if row.recall and row.fpr
    ]

    def spec(width: int) -> Spec:
        lowest = max(0.0, min(row["recall"] for row in rows) - 0.03)
        header = {
            "labelExpr": "split(datum.label, ', ')",
            "labelLimit": 190 if width == WIDE else 130,
            "labelLineHeight": 13,
        }
        return {
            "data": data(rows),
            "columns": 3 if width == WIDE else 2,
            "facet": {"field": "panel", "type": "nominal", "sort": in_order(rows, "panel"), "header": header},
            "spacing": 26,
            "resolve": {"axis": {"x": "independent"}},
            "spec": {
                "width": 200 if width == WIDE else 115,
                "height": 130,
                # Hollow marks, so that rules which coincide can all be seen.
                "mark": {"type": "point", "size": 90, "strokeWidth": 2, "opacity": 0.9},
                "encoding": {
                    "x": quantity("fpr", FALSE_ALARMS.label, scale={"zero": True}, axis={"tickCount": 3}),
                    "y": quantity("recall", RECALL.label, scale={"domain": [lowest, 1]}, axis={"tickCount": 4}),
                    **series(rows, width),
                },
            },
        }

    caption = "Each rule's recall against its false alarms. Top left is best, leaving reviews aside."
    if len(results.outcomes) > _MOST_PANELS:
        caption += f" The first {_MOST_PANELS} settings are shown."
    return Chart("trade-off", caption, spec) if rows else None


def by_rule(results: Results) -> Iterator[Chart]:
    """Yield a chart for each headline metric of the rules that the trade-off does not show."""
    labels = RowLabels(results)
    for metric in rule_metrics():
        if metric.headline and metric not in (RECALL, FALSE_ALARMS):
            rows = [
                {"label": labels.short(row), "series": row.rule, **bounds(row.metrics.get(metric.name))}
                for row in results.results
            ]
            caption = metric.caption or f"Each rule's {metric.label}."
            yield Chart(file_name(metric.name), caption, partial(dots, rows, metric.label, percent=metric.is_share))


def rule_curves(results: Results) -> Chart | None:
    """Draw the published benchmark's chart, if one topology is swept over one or two numbers."""
    names = swept(results)
    if len({o.topology for o in results.outcomes}) > 1 or not 1 <= len(names) <= 2 or names[-1] not in numeric(results):
        return None
    *outer, inner = names
    metrics = [metric for metric in rule_metrics() if metric.headline]
    rows = [
        {
            "panel": "".join(f"{name} = {show_value(row.parameters[name])}" for name in outer),
            "metric": metric.name,
            "series": row.rule,
            "x": row.parameters[inner],
            **bounds(row.metrics.get(metric.name)),
        }
        for row in results.results
        for metric in metrics
    ]
    panels = in_order(rows, "panel")
    if len(panels) > 4 or len({row["x"] for row in rows}) < 3:
        return None

    def spec(width: int) -> Spec:
        return {
            "data": data(rows),
            "vconcat": [
                {
                    "transform": [{"filter": {"field": "metric", "equal": metric.name}}],
                    "facet": {
                        "column": {
                            "field": "panel",
                            "type": "nominal",
                            "sort": panels,
                            "header": {"labels": index == 0},
                        }
                    },
                    "spacing": 14,
                    "spec": {
                        "width": (width - 70) // len(panels) - 16,
                        "height": 130,
                        "layer": curves(rows, inner, metric.label, width, percent=metric.is_share),
                    },
                }
                for index, metric in enumerate(metrics)
            ],
        }

    shown = listing([metric.label for metric in metrics])
    return Chart("rules", f"Each rule's {shown} as {printable(inner)} varies, with 95% bands.", spec)


def losses(results: Results) -> Chart | None:
    labels, totals = RowLabels(results), defaultdict[str, float](float)
    for outcome in results.outcomes:
        for loss in outcome.losses:
            totals[cause_of_loss(loss)] += loss.records / outcome.written
    if not totals:
        return None
    named = sorted(totals, key=lambda cause: -totals[cause])[:_MOST_CAUSES]
    rows = []
    for outcome in results.outcomes:
        shares = dict.fromkeys(named, 0.0)  # Every bar has its causes in this order, and one that lost nothing is kept.
        for loss in outcome.losses:
            cause = cause_of_loss(loss) if cause_of_loss(loss) in named else "other causes"
            shares[cause] = shares.get(cause, 0.0) + loss.records / outcome.written
        rows += [{"label": labels.short(outcome), "series": cause, "value": share} for cause, share in shares.items()]
    caption = "Records of which no copy survived, by where and why the last copy was dropped."
    return Chart("loss", caption, partial(stacks, rows, "share of records lost"))


def label_shares(results: Results) -> Iterator[Chart]:
    """Chart how often each label has a single value, and how often that value is wrong."""
    labels, told = RowLabels(results), "The share of episodes in which the surviving records leave a label one value"
    for name, key, caption in (
        ("determined", determined_key, f"{told}."),
        ("single and wrong", single_and_wrong_key, f"{told}, and it is not the true one."),
    ):
        rows = [
            {"label": labels.short(each), "series": label, **bounds(each.measures[key(label)])}
            for each in results.outcomes
            for label in ALL_LABELS
            if key(label) in each.measures
        ]
        if rows:
            yield Chart(name.replace(" ", "-"), caption, partial(dots, rows, "share of episodes"))


def label_values(name: str, counts: dict[str, dict[str, int]]) -> Chart:
    """Chart a label's values. `counts` holds, for each bar, how many episodes had each value."""
    rows = [
        {"label": bar, "series": value, "value": n / sum(values.values())}
        for bar, values in counts.items()
        for value, n in values.items()
    ]
    return Chart(
        f"label-{name}", f"Episodes by {name}, as far as the logs show it.", partial(stacks, rows, "share of episodes")
    )
