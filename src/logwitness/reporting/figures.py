"""Estimates as text."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from logwitness.auditor.rules import Fit
from logwitness.base.estimate import Estimate
from logwitness.base.units import show_percent, show_seconds
from logwitness.reporting.layout import lines, paragraph, table

if TYPE_CHECKING:  # An audit shows figures too, and must not load the simulator.
    from logwitness.sim.results.metrics import Metric


def signed(share: float) -> str:
    return f"{'+' if share > 0 else ''}{show_percent(share)}"


def show_amount(amount: float) -> str:
    return f"{amount:.3f}"


def show_count(number: float) -> str:
    """A mean below 1 keeps its digits, so that it is not taken for none."""
    return f"{number:.2g}" if 0 < abs(number) < 0.95 else f"{number:,.0f}"


def show_share(share: float) -> str:
    return f"{show_percent(share)}%"


def show_span(values: Iterable[float], show: Callable[[float], str]) -> str:
    """Write the least and the most of some values, or just one if they read the same."""
    ordered = sorted(values)
    least, most = show(ordered[0]), show(ordered[-1])
    return least if least == most else f"{least} to {most}"


def distinct_percents(*shares: float) -> list[str]:
    """Write shares in percent. If they differ but would all read the same, add up to two decimals."""
    shown = [show_percent(share) for share in shares]
    if len(set(shown)) > 1:
        return shown
    decimals = len(shown[0].partition(".")[2])
    longer = ([f"{share * 100:.{decimals + more}f}" for share in shares] for more in (1, 2))
    return next((texts for texts in longer if len(set(texts)) > 1), shown)


def with_interval(estimate: Estimate | None, unit: str = "%", show: Callable[[float], str] = show_percent) -> str:
    if estimate is None:
        return "n/a"
    if estimate.low == estimate.high:
        return f"{show(estimate.value)}{unit}"
    numbers = estimate.value, estimate.low, estimate.high
    value, low, high = distinct_percents(*numbers) if show is show_percent else map(show, numbers)
    if 0 < estimate.low < estimate.value / 100:  # Its digits would only be noise.
        low = show(0.0)
    return f"{value}{unit} ({low} to {high})"


def show_episodes(estimate: Estimate | None) -> str:
    unit = " episode" if estimate and show_count(estimate.value) == "1" else " episodes"
    return with_interval(estimate, unit, show_count)


def show_wait(estimate: Estimate | None) -> str:
    return with_interval(estimate, "", show_seconds)


def show_metric(metric: "Metric", estimate: Estimate | None) -> str:
    return with_interval(estimate) if metric.is_share else with_interval(estimate, "", show_amount)


def show_fit(title: str, fit: Fit, *, by_role: bool = True) -> str:
    overall = [f"{name.replace('_', ' ')} {with_interval(e)}" for name, e in fit.estimates.items() if "/" not in name]
    detail = [[name.replace("/", " of ", 1), with_interval(e)] for name, e in fit.estimates.items() if "/" in name]
    sentence = paragraph(f"{title}: {', '.join(overall)}.", hanging="  ")
    return lines(sentence, table(["by role", "estimate (95%)"], detail) if by_role and detail else "")
