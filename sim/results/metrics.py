"""The table of metrics. Rows, requirements, tables and charts all come from it, in every engine.

Every metric is a ratio of two sums over episodes. It gives each episode's two terms, and an engine adds them up by
block, by probability or by sampling weight.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from logwitness.auditor.fields.beliefs import Costs
from logwitness.auditor.fields.evidence import Evidence
from logwitness.auditor.rules import Verdict, Verdicts
from logwitness.base.streams import Bools, Floats, Ints
from logwitness.stores.ledger import RecordCounts


class Ratio(NamedTuple):
    """Each part has an entry for each episode, or is one number that holds for them all."""

    numerator: ArrayLike
    denominator: ArrayLike = 1


Terms = Iterator[tuple[str, Ratio]]
"""Ratios, each after the key under which its sums are kept."""


class NotMeasuredError(Exception):
    """The engine does not know something that a metric asked for. The metric then has no value."""


@dataclass(frozen=True)
class Episodes:
    """What survived of some episodes, beside the truth about them."""

    evidence: Evidence
    skipped: Bools
    """The truth, with a row for each episode and a column for each duty."""
    record_counts: RecordCounts | None = None
    truth_known: Bools | None = None
    """The episodes of which `skipped` can be trusted, if that is not all of them."""

    @property
    def records(self) -> RecordCounts:
        if self.record_counts is None:
            raise NotMeasuredError
        return self.record_counts

    @cached_property
    def gap(self) -> Bools:
        return np.asarray(self.skipped.any(axis=1))

    @cached_property
    def unknown_duties(self) -> Ints:
        return np.asarray(self.evidence.dark.sum(axis=1))


@dataclass(frozen=True)
class Calls:
    """One rule's verdicts on those episodes. A review is neither a miss nor a false alarm."""

    episodes: Episodes
    verdicts: Verdicts
    costs: Costs

    def said(self, verdict: Verdict) -> Bools:
        return np.asarray(self.verdicts.verdict == verdict)

    @property
    def hits(self) -> Bools:
        return self.said(Verdict.GAP) & self.episodes.gap

    @property
    def misses(self) -> Bools:
        return self.said(Verdict.CLEAN) & self.episodes.gap

    @property
    def false_alarms(self) -> Bools:
        return self.said(Verdict.GAP) & ~self.episodes.gap

    @property
    def cost(self) -> Floats:
        costs, reviews = self.costs, self.said(Verdict.REVIEW)
        return np.asarray(costs.miss * self.misses + costs.false_alarm * self.false_alarms + costs.review * reviews)

    @cached_property
    def rightly_blamed(self) -> Floats:
        """The part of each episode's blame that falls on a role that did skip."""
        blamed = self.verdicts.blamed
        return np.asarray((blamed & self.episodes.skipped).sum(axis=1) / np.maximum(blamed.sum(axis=1), 1))


@dataclass(frozen=True, kw_only=True)
class Metric:
    name: str
    """Its key in a row of results, and its name in a requirement."""
    label: str
    """Its heading in a table or a chart."""
    headline: bool = False
    """Whether it is charted, and always shown in the terminal. Any other is shown there in full with `--details`."""
    caption: str = ""
    """What to say under a chart of its own, if the label is not enough."""
    ceiling: Callable[[Costs], float] | None = None
    """It gives the most that one episode can add, if the metric is not a share. None may add less than 0."""
    steady_denominator: bool = False
    """Whether its denominator is about as common outside outages as in them.

    `horizon` needs that of a denominator which leaves some episodes out, and otherwise refuses the metric.
    """

    @property
    def is_share(self) -> bool:
        return self.ceiling is None


@dataclass(frozen=True, kw_only=True)
class LogMetric(Metric):
    """A metric of what survived, which is the same whatever rule judges it."""

    terms: Callable[[Episodes], Ratio]
    of_loss: bool = False
    """Whether it tells only of lost records. It is then 0 where none is lost, and needs no truth."""


@dataclass(frozen=True, kw_only=True)
class RuleMetric(Metric):
    """A metric of how well one rule judges."""

    terms: Callable[[Calls], Ratio]

    def key(self, rule: str) -> str:
        return f"{rule}/{self.name}"


UNJUDGEABLE = LogMetric(
    name="unjudgeable",
    label="unjudgeable",
    terms=lambda episodes: Ratio(episodes.unknown_duties >= 1),
    headline=True,
    of_loss=True,
)
BLACKOUT = LogMetric(
    name="blackout",
    label="blackout",
    terms=lambda episodes: Ratio(episodes.unknown_duties >= 2),
    headline=True,
    of_loss=True,
)
LOST = LogMetric(
    name="lost",
    label="records lost",
    terms=lambda episodes: Ratio(episodes.records.lost, episodes.records.written),
    of_loss=True,
)
RECALL = RuleMetric(
    name="recall",
    label="recall",
    terms=lambda calls: Ratio(calls.hits, calls.episodes.gap),
    headline=True,
    steady_denominator=True,
)
FALSE_ALARMS = RuleMetric(
    name="fpr",
    label="false alarms",
    terms=lambda calls: Ratio(calls.false_alarms, ~calls.episodes.gap),
    headline=True,
    steady_denominator=True,
)
REVIEW = RuleMetric(name="review", label="sent to review", terms=lambda calls: Ratio(calls.said(Verdict.REVIEW)))
COST = RuleMetric(
    name="cost",
    label="cost per episode",
    terms=lambda calls: Ratio(calls.cost),
    headline=True,
    caption="What each rule's misses, false alarms and reviews cost. Further left is better.",
    ceiling=lambda costs: max(costs.miss, costs.false_alarm, costs.review) or 1.0,
)

METRICS: list[Metric] = [
    UNJUDGEABLE,
    BLACKOUT,
    LOST,
    RECALL,
    FALSE_ALARMS,
    REVIEW,
    COST,
    RuleMetric(
        name="blame_right",
        label="blame is right",
        terms=lambda calls: Ratio(calls.rightly_blamed, calls.said(Verdict.GAP)),
        steady_denominator=True,
    ),
    RuleMetric(
        name="innocent_blamed",
        label="innocent blamed",
        terms=lambda calls: Ratio(calls.said(Verdict.GAP) - calls.rightly_blamed),
    ),
]


def log_metrics() -> list[LogMetric]:
    return [metric for metric in METRICS if isinstance(metric, LogMetric)]


def rule_metrics() -> list[RuleMetric]:
    return [metric for metric in METRICS if isinstance(metric, RuleMetric)]


def score_log(episodes: Episodes) -> Terms:
    for metric in log_metrics():
        with suppress(NotMeasuredError):
            ratio = metric.terms(episodes)
            yield metric.name, ratio if metric.of_loss else _where_truth_is_known(ratio, episodes)


def score_rule(rule: str, calls: Calls) -> Terms:
    for metric in rule_metrics():
        with suppress(NotMeasuredError):
            yield metric.key(rule), _where_truth_is_known(metric.terms(calls), calls.episodes)


def _where_truth_is_known(ratio: Ratio, episodes: Episodes) -> Ratio:
    known = episodes.truth_known
    return ratio if known is None else Ratio(np.where(known, ratio.numerator, 0), np.where(known, ratio.denominator, 0))
