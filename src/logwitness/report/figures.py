"""Estimates as text."""

from collections.abc import Callable

from logwitness.auditor.rules import Fit
from logwitness.base.estimate import Estimate
from logwitness.base.units import show_percent
from logwitness.report.layout import paragraph


def signed(share: float) -> str:
    return f"{'+' if share > 0 else ''}{show_percent(share)}"


def with_interval(estimate: Estimate | None, unit: str = "%", show: Callable[[float], str] = show_percent) -> str:
    if estimate is None:
        return "n/a"
    interval = "" if estimate.low == estimate.high else f" ({show(estimate.low)} to {show(estimate.high)})"
    return f"{show(estimate.value)}{unit}{interval}"


def show_fit(title: str, fit: Fit) -> str:
    overall = [f"{name.replace('_', ' ')} {with_interval(e)}" for name, e in fit.estimates.items() if "/" not in name]
    return paragraph(f"{title}: {', '.join(overall)}.", hanging="  ")
