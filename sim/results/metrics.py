"""Findings and verdicts scored against the truth. Simulation, closed form and replay all come through here.

Every metric is a ratio of two sums over episodes. This module gives each episode's two terms; the caller adds them
up by block, by probability or by sampling weight.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from logwitness.agents.trajectory.story import CHECKPOINTS, Story
from logwitness.auditor.fields.beliefs import Costs
from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.overview import ALL_LABELS, Overview, determined, had_problem
from logwitness.auditor.rules import Verdict, Verdicts
from logwitness.base.streams import Bools

Terms = Iterator[tuple[str, ArrayLike, ArrayLike]]
"""A metric's name, numerator and denominator."""

EVIDENCE_METRICS = ("unjudgeable", "blackout", "lost")
MEASURES = ("trajectory.", "replay.")
"""How the names begin of metrics that only some runs have."""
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


def score_trajectories(cases: Iterable[Case], stories: Iterable[Story], overview: Overview) -> Terms:
    """Also counts the cases into `overview`."""
    flags = bytearray()
    for case, story in zip(cases, stories, strict=True):
        labels = case.labels
        overview.count(case)
        flags += bytes(determined(labels, name) for name in ALL_LABELS)
        flags += bytes(
            (values := getattr(labels, name)) is None or getattr(story, name) in values for name in ALL_LABELS
        )
        passed, flawed = story.outcome == "pass", story.onset != "none" or story.coverage < CHECKPOINTS
        shown = labels.outcome == ["pass"] and (had_problem(labels) or bool(case.missed))
        flags += bytes([passed, passed and flawed, passed and shown])
    *columns, passes, flawed_passes, shown_flawed = (
        np.frombuffer(flags, np.bool_).reshape(-1, 2 * len(ALL_LABELS) + 3).T
    )
    names = [f"{aspect}.{name}" for aspect in ("determined", "holds_truth") for name in ALL_LABELS]
    yield from ((f"trajectory.{name}", column, 1) for name, column in zip(names, columns, strict=True))
    yield "trajectory.passed", passes, 1
    yield "trajectory.passed_despite_problem", flawed_passes, passes
    yield "trajectory.shown_despite_pass", shown_flawed, passes


def ceiling(metric: str, costs: Costs) -> float:
    """The most that one episode can add to a metric's numerator for each unit of its denominator."""
    return (max(costs.miss, costs.false_alarm, costs.review) or 1.0) if metric.endswith("/cost") else 1.0
