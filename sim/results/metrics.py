"""The table of metrics. Rows, requirements, tables and charts all come from it, in every engine.

Every metric is a ratio of two sums over episodes. It gives each episode's two terms, and an engine adds them up by
block, by probability or by sampling weight.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from logwitness.auditor.fields.beliefs import Costs
from logwitness.auditor.rules import Verdict
from logwitness.sim.results.episodes import Calls as Calls
from logwitness.sim.results.episodes import Episodes as Episodes
from logwitness.sim.results.episodes import NotMeasuredError


class Ratio(NamedTuple):
    """Each part has an entry for each episode, or is one number that holds for them all."""

    numerator: ArrayLike
    denominator: ArrayLike = 1


Terms = Iterator[tuple[str, Ratio]]
"""Ratios, each after the key under which its sums are kept."""


@dataclass(frozen=True, kw_only=True)
class Metric:
    name: str
    """Its key in a row of results, and its name in a requirement."""
    label: str
    """Its heading in a table or a chart."""
    meaning: str = ""
    """A sentence that explains the label, under a table and among the report's terms."""
    headline: bool = False
    """Whether it is charted. The terminal shows a rule's other metrics only with `--details`."""
    caption: str = ""
    """What to say under a chart of its own, if the label is not enough."""
    ceiling: Callable[[Costs], float] | None = None
    """It gives the most that one episode can add, if the metric is not a share. None may add less than 0."""
    counts_episodes: bool = False
    """Whether it is a share of all episodes, so that a requirement may also give its limit as a number of them."""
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
class FindingMetric(LogMetric):
    """A share of all episodes that tells how far the findings can be trusted.

    These have a table and a chart of their own, and the conclusion sets them against the unjudgeable share.
    """

    counts_episodes: bool = True
    predicate: str
    """What the episodes that it counts do, to end a sentence such as "More episodes ..."."""
    more_is_better: bool = False
    """If so, its terms count the episodes that fall short, and a row gives the share of the others.

    An engine widens an interval for harm that it may have overlooked, so harm is what it must be given to count.
    """


@dataclass(frozen=True, kw_only=True)
class RuleMetric(Metric):
    """A metric of how well one rule judges."""

    terms: Callable[[Calls], Ratio]

    def key(self, rule: str) -> str:
        return f"{rule}/{self.name}"


UNJUDGEABLE = LogMetric(
    name="unjudgeable",
    label="unjudgeable",
    meaning="Episodes in which the surviving records cannot say whether some duty was done.",
    terms=lambda episodes: Ratio(episodes.unknown_duties >= 1),
    headline=True,
    counts_episodes=True,
    of_loss=True,
)
BLACKOUT = LogMetric(
    name="blackout",
    label="blackout",
    meaning="Episodes in which two or more duties cannot be judged.",
    terms=lambda episodes: Ratio(episodes.unknown_duties >= 2),
    headline=True,
    counts_episodes=True,
    of_loss=True,
)
LOST = LogMetric(
    name="lost",
    label="records lost",
    meaning="Records of which no copy survived.",
    terms=lambda episodes: Ratio(episodes.records.lost, episodes.records.written),
    of_loss=True,
)
RECEIPT_ONLY = FindingMetric(
    name="receipt_only",
    label="receipt only",
    meaning="Episodes that are judged, but some duty only by a receipt: another role's word that it was done or not.",
    predicate="rest on a receipt alone",
    terms=lambda episodes: Ratio((episodes.unknown_duties == 0) & episodes.findings.on_receipts.any(axis=1)),
    of_loss=True,
)
WRONG = FindingMetric(
    name="wrong",
    label="wrong finding",
    meaning="Episodes in which some duty has a definite finding that is not the truth.",
    predicate="have a wrong finding",
    terms=lambda episodes: Ratio(episodes.findings.wrong.any(axis=1)),
)
ACCUSED = FindingMetric(
    name="accused",
    label="false accusation",
    meaning="Episodes in which an innocent role is found to have skipped. They are among those with a wrong finding.",
    predicate="accuse an innocent role",
    terms=lambda episodes: Ratio(episodes.findings.falsely_accused.any(axis=1)),
)
RIGHT = FindingMetric(
    name="right",
    label="wholly right",
    meaning="Episodes in which every duty is judged, and rightly.",
    predicate="are judged wholly and rightly",
    terms=lambda episodes: Ratio(~episodes.findings.right.all(axis=1)),
    more_is_better=True,
)
RECALL = RuleMetric(
    name="recall",
    label="recall",
    meaning="Of the episodes with a skipped duty, the share that the rule flags.",
    terms=lambda calls: Ratio(calls.hits, calls.episodes.gap),
    headline=True,
    steady_denominator=True,
)
FALSE_ALARMS = RuleMetric(
    name="fpr",
    label="false alarms",
    meaning="Of the episodes without a skipped duty, the share that the rule flags.",
    terms=lambda calls: Ratio(calls.false_alarms, ~calls.episodes.gap),
    headline=True,
    steady_denominator=True,
)
REVIEW = RuleMetric(
    name="review",
    label="sent to review",
    meaning="Episodes that the rule leaves to a person.",
    terms=lambda calls: Ratio(calls.said(Verdict.REVIEW)),
)
COST = RuleMetric(
    name="cost",
    label="cost per episode",
    meaning="What misses, false alarms and reviews cost, in the units of audit.costs. Lower is better.",
    terms=lambda calls: Ratio(calls.cost),
    headline=True,
    caption="What each rule's misses, false alarms and reviews cost. Further left is better.",
    ceiling=lambda costs: max(costs.miss, costs.false_alarm, costs.review) or 1.0,
)

METRICS: list[Metric] = [
    UNJUDGEABLE,
    BLACKOUT,
    LOST,
    RECEIPT_ONLY,
    WRONG,
    ACCUSED,
    RIGHT,
    RECALL,
    FALSE_ALARMS,
    REVIEW,
    COST,
    RuleMetric(
        name="blame_right",
        label="blame is right",
        meaning="Of the episodes that the rule flags, the share in which it names the role that skipped.",
        terms=lambda calls: Ratio(calls.rightly_blamed, calls.said(Verdict.GAP)),
        steady_denominator=True,
    ),
    RuleMetric(
        name="innocent_blamed",
        label="innocent blamed",
        meaning="Episodes that the rule flags, naming a role that did its duty.",
        terms=lambda calls: Ratio(calls.said(Verdict.GAP) - calls.rightly_blamed),
    ),
]


def log_metrics() -> list[LogMetric]:
    return [metric for metric in METRICS if isinstance(metric, LogMetric)]


def loss_metrics() -> list[LogMetric]:
    """List the metrics of the log that are not about its findings."""
    return [metric for metric in log_metrics() if not isinstance(metric, FindingMetric)]


def finding_metrics() -> list[FindingMetric]:
    return [metric for metric in METRICS if isinstance(metric, FindingMetric)]


def rule_metrics() -> list[RuleMetric]:
    return [metric for metric in METRICS if isinstance(metric, RuleMetric)]


def score_log(episodes: Episodes) -> Terms:
    for metric in log_metrics():
        with suppress(NotMeasuredError):
            ratio = metric.terms(episodes)
            counts_all = metric.of_loss or isinstance(metric, FindingMetric)
            yield metric.name, ratio if counts_all else _where_truth_is_known(ratio, episodes)


def score_rule(rule: str, calls: Calls) -> Terms:
    for metric in rule_metrics():
        with suppress(NotMeasuredError):
            yield metric.key(rule), _where_truth_is_known(metric.terms(calls), calls.episodes)


def _where_truth_is_known(ratio: Ratio, episodes: Episodes) -> Ratio:
    known = episodes.truth_known
    return ratio if known is None else Ratio(np.where(known, ratio.numerator, 0), np.where(known, ratio.denominator, 0))
