"""The pieces that sentences about results are made of."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from logwitness.base.text import listing
from logwitness.base.units import show_value
from logwitness.reporting.layout import bullets, lines, paragraph
from logwitness.sim.results.model import Loss, Outcome, Results, Trouble

LISTED_APART = 4  # Up to this many settings have their losses and estimates listed one by one.


class Passage(NamedTuple):
    """A paragraph, and the points that are listed under it."""

    text: str
    points: Sequence[str] = ()

    def as_text(self) -> str:
        return lines(paragraph(self.text), bullets(self.points))


def by_setting(results: Results) -> list[list[Outcome]]:
    """Group the outcomes by their choice of parameters. The baseline comes first in each group."""
    return [list(group) for _, group in groupby(results.outcomes, lambda outcome: repr(outcome.parameters))]


def is_about_architecture(results: Results) -> bool:
    """With one topology of direct writes, the audit rules are all that there is to choose between."""
    return len({outcome.topology for outcome in results.outcomes}) > 1 or any(each.hops for each in results.outcomes)


def setting(parameters: dict[str, Any], names: Iterable[str]) -> str:
    """Put parameters into words, such as "with receipts and outage 0.1"."""
    values = {name: parameters[name] for name in names}
    having = [
        name if value is True else f"{name} {show_value(value)}" for name, value in values.items() if value is not False
    ]
    lacking = [name for name, value in values.items() if value is False]
    parts = [f"{word} {listing(items)}" for word, items in (("with", having), ("without", lacking)) if items]
    return ", ".join(parts)


def cause_of_loss(trouble: Loss | Trouble) -> str:
    return f"{trouble.cause.replace('_', ' ')} at {trouble.place}"


def by_trail(losses: Iterable[Loss]) -> Counter[str]:
    """Count lost records by their whole story, such as "gave up at sdk (because of outage at db)"."""
    records = Counter[str]()
    for loss in losses:
        for trail in loss.known_trails:
            behind = ", from ".join(map(cause_of_loss, trail.behind))
            records[f"{cause_of_loss(loss)} (because of {behind})" if behind else cause_of_loss(loss)] += trail.records
    return records
