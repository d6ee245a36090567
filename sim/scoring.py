"""Findings and verdicts scored against the truth. Simulation, closed form and replay all come through here.

Every metric is a ratio of two sums over episodes. This module gives each episode's two terms; the caller adds them
up by block, by probability or by sampling weight.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from logwitness.auditor.beliefs import Costs
from logwitness.auditor.rules import Verdict, Verdicts
from logwitness.base.streams import Bools

Terms = Iterator[tuple[str, ArrayLike, ArrayLike]]
"""A metric's name, numerator and denominator."""

EVIDENCE_METRICS = ("unjudgeable", "blackout", "lost")
RULE_METRICS = ("recall", "fpr", "review", "cost", "blame_right", "innocent_blamed")


def key(rule: str, metric: str) -> str:
    return f"{rule}/{metric}" if metric in RULE_METRICS else metric


def score_evidence(unknown: Bools) -> Terms:
    """`unknown` has a row for each episode and a column for each duty."""
    duties = unknown.sum(axis=1)
    yield "unjudgeable", duties >= 1, 1
    yield "blackout", duties >= 2, 1


def score_rule(rule: str, verdicts: Verdicts, skipped: Bools, costs: Costs) -> Terms:
    """`skipped` is the truth for each episode and duty. A review is neither a miss nor a false alarm."""
    gap = skipped.any(axis=1)
    called, cleared, reviewed = (verdicts.verdict == call for call in (Verdict.GAP, Verdict.CLEAN, Verdict.REVIEW))
    blamed = verdicts.blamed
    rightly = (blamed & skipped).sum(axis=1) / np.maximum(blamed.sum(axis=1), 1)
    cost = costs.miss * (cleared & gap) + costs.false_alarm * (called & ~gap) + costs.review * reviewed
    yield key(rule, "recall"), called & gap, gap
    yield key(rule, "fpr"), called & ~gap, ~gap
    yield key(rule, "review"), reviewed, 1
    yield key(rule, "cost"), cost, 1
    yield key(rule, "blame_right"), rightly, called
    yield key(rule, "innocent_blamed"), called - rightly, 1


def ceiling(metric: str, costs: Costs) -> float:
    """The most that one episode can add to a metric's numerator for each unit of its denominator."""
    return (max(costs.miss, costs.false_alarm, costs.review) or 1.0) if metric.endswith("/cost") else 1.0
