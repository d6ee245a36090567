"""Estimates as text."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from logwitness.auditor.rules import Fit
from logwitness.base.estimate import Estimate
from logwitness.base.units import show_percent
from logwitness.reporting.layout import lines, paragraph, table

if TYPE_CHECKING:  # An audit shows figures too, and must not load the simulator.
    from logwitness.sim.results.metrics import Metric


def signed(share: float) -> str:
    return f"{'+' if share > 0 else ''}{show_percent(share)}"


def with_interval(estimate: Estimate | None, unit: str = "%", show: Callable[[float], str] = show_percent) -> str:
    if estimate is None:
        return "n/a"
    low = 0.0 if 0 < estimate.low < estimate.value / 100 else estimate.low  # Its digits would only be noise.
    interval = "" if low == estimate.high else f" ({show(low)} to {show(estimate.high)})"
    return f"{show(estimate.value)}{unit}{interval}"


def show_metric(metric: "Metric", estimate: Estimate | None) -> str:
    return with_interval(estimate) if metric.is_share else with_interval(estimate, "", "{:.3f}".format)


def show_fit(title: str, fit: Fit, *, by_role: bool = True) -> str:
    overall = [f"{name.replace('_', ' ')} {with_interval(e)}" for name, e in fit.estimates.items() if "/" not in name]
    detail = [[name.replace("/", " of ", 1), with_interval(e)] for name, e in fit.estimates.items() if "/" in name]
    sentence = paragraph(f"{title}: {', '.join(overall)}.", hanging="  ")
    return lines(sentence, table(["by role", "estimate (95%)"], detail) if by_role and detail else "")
