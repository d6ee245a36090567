"""One cell's outages against its unjudgeable episodes, over time. Binned, so its size does not grow with the run."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from logwitness.base.streams import Bools, Floats
from logwitness.base.text import file_name
from logwitness.reporting.html.chart import (
    COLOURS,
    Chart,
    Datum,
    Spec,
    data,
    label_lines,
    plot_width,
    quantity,
    rows_axis,
    time_unit,
)
from logwitness.sim.execution.truth import read_fault_intervals

_BINS = 150
_MOST_INTERVALS = 80
_MOST_LANES = 8


def timeline(cell: Path, title: str, arrivals: Floats, unjudgeable: Bools) -> Chart | None:
    intervals = sorted(
        (each for each in read_fault_intervals(cell) if each.start <= arrivals[-1]), key=lambda each: each.start
    )
    if not intervals or not arrivals[-1]:
        return None
    end_s = (
        max(intervals[_MOST_INTERVALS].start, float(arrivals[min(_BINS, len(arrivals) - 1)]))
        if len(intervals) > _MOST_INTERVALS
        else float(arrivals[-1])
    )
    unit, unit_s = time_unit(end_s)
    lanes: dict[str, list[Datum]] = defaultdict(list)
    for interval in intervals[: 10 * _MOST_INTERVALS]:
        if interval.start < end_s:
            shown_end = min(max(interval.end, interval.start + end_s / 500), end_s)
            lanes[interval.fault].append(
                {"label": interval.fault, "from": interval.start / unit_s, "to": shown_end / unit_s}
            )
    bars = [bar for lane in sorted(lanes)[:_MOST_LANES] for bar in lanes[lane]]

    edges = np.linspace(0, end_s, min(_BINS, int(np.searchsorted(arrivals, end_s)) + 1) + 1)
    started, affected = (np.histogram(times, edges)[0] for times in (arrivals, arrivals[unjudgeable]))
    shares = [
        {"from": edges[n] / unit_s, "to": edges[n + 1] / unit_s, "value": affected[n] / started[n], "zero": 0}
        for n in np.flatnonzero(affected).tolist()
    ]

    def spec(width: int) -> Spec:
        x = quantity(
            "from", f"{unit} into the run", percent=False, scale={"domain": [0, end_s / unit_s], "nice": False}
        )
        span = {"x2": {"field": "to"}}
        lanes_high = max(18, 14 * label_lines(bars, width)) * min(len(lanes), _MOST_LANES)
        outages = {"x": x | {"axis": None}, "y": rows_axis(bars, width), **span}
        harm = {
            "x": x,
            "y": quantity("value", "unjudgeable", scale={"domain": [0, 1]}, axis={"tickCount": 2}),
            "y2": {"field": "zero"},
            **span,
        }
        return {
            "spacing": 8,
            "vconcat": [
                {
                    "data": data(bars),
                    "width": plot_width(width),
                    "height": lanes_high,
                    "mark": {"type": "bar", "color": "#555", "height": 12},
                    "encoding": outages,
                },
                {
                    "data": data(shares),
                    "width": plot_width(width),
                    "height": 70,
                    "mark": {"type": "rect", "color": COLOURS[4]},
                    "encoding": harm,
                },
            ],
        }

    part = "the start of its first seed" if end_s < arrivals[-1] else "its first seed"
    caption = (
        f"{title}, {part}: when each fault was active, and the share of episodes starting then that cannot be judged."
    )
    return Chart(file_name(f"timeline-{cell.name}"), caption, spec)
