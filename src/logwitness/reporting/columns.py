"""Terminal tables of estimates that explain themselves: a title, one figure in a cell, and a note on each column."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from logwitness.base.estimate import Estimate
from logwitness.base.units import show_percent
from logwitness.reporting.figures import show_amount, with_interval
from logwitness.reporting.layout import lines, paragraph, table
from logwitness.sim.results.metrics import Metric
from logwitness.sim.results.model import Row

_WIDEST_HEADING = 11
_MARGIN = "margin"
_MARGIN_MEANING = "How far a figure above it may be off, at 95%. For shares, in points."


@dataclass(frozen=True)
class Column:
    label: str
    meaning: str
    estimates: Sequence[Estimate | None]
    unit: str = "%"
    show: Callable[[float], str] = show_percent
    absent: str = "n/a"
    """What stands in a cell that has no estimate."""
    intervals: bool = False
    """Whether each figure is always followed by its own interval."""

    @classmethod
    def of(cls, metric: Metric, rows: Sequence[Row], *, intervals: bool = False) -> "Column":
        estimates = [row.metrics.get(metric.name) for row in rows]
        unit, show = ("%", show_percent) if metric.is_share else ("", show_amount)
        return cls(metric.label, metric.meaning, estimates, unit, show, intervals=intervals)

    @property
    def heading(self) -> str:
        """Its label, on two lines if it is long."""
        return "\n".join(self.label.rsplit(" ", 1)) if len(self.label) > _WIDEST_HEADING else self.label

    def cell(self, row: int, *, details: bool) -> str:
        if (estimate := self.estimates[row]) is None:
            return self.absent
        if details or self.intervals:
            return with_interval(estimate, self.unit, self.show)
        return f"{self.show(estimate.value)}{self.unit}"

    @property
    def margin(self) -> str:
        """The widest side of its intervals, rounded up. It is empty if the cells show them, or are exact."""
        sides = [max(each.high - each.value, each.value - each.low) for each in self.estimates if each]
        if self.intervals or not any(sides):
            return ""
        widest = max(sides) if self.show is show_amount else 100 * max(sides)
        decimals = max(0, 1 - math.floor(math.log10(widest)))
        return f"±{math.ceil(widest * 10**decimals) / 10**decimals:.{decimals}f}"


def explained_table(
    title: str, header: Sequence[str], labels: Sequence[Sequence[str]], columns: Sequence[Column], *, details: bool
) -> str:
    """Draw a row for each entry of `labels`, whose parts stand under `header`, and say below what the columns mean.

    With `details` every figure has its interval. Otherwise a last row gives the widest margin in each column.
    """
    if not any(estimate for column in columns for estimate in column.estimates):
        return ""
    body = [[*names, *(column.cell(n, details=details) for column in columns)] for n, names in enumerate(labels)]
    meanings = {column.label: column.meaning for column in columns}
    if not details and any(column.margin for column in columns):
        body.append([*[""] * (len(header) - 1), _MARGIN, *(column.margin for column in columns)])
        meanings[_MARGIN] = _MARGIN_MEANING
    drawn = table([*header, *(column.heading for column in columns)], body, len(header))
    return lines(heading(title), drawn) + f"\n\n{notes(meanings)}".rstrip()


def heading(title: str) -> str:
    text = paragraph(title)
    return lines(text, "-" * max(map(len, text.splitlines())))


def notes(meanings: Mapping[str, str]) -> str:
    return lines(*(paragraph(f"{term}: {meaning}", "  ", "    ") for term, meaning in meanings.items() if meaning))
