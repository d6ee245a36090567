"""The further shares that only runs with trajectories, and replays, have. They go into an outcome's `measures`.

Their keys are part of the stored results. They are spelled here and nowhere else.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from logwitness.agents.trajectory.story import CHECKPOINTS, Story
from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.overview import ALL_LABELS, Overview, determined, had_problem
from logwitness.sim.results.metrics import Ratio, Terms

PASSED = "trajectory.passed"
PASSED_DESPITE_PROBLEM = "trajectory.passed_despite_problem"
SHOWN_DESPITE_PASS = "trajectory.shown_despite_pass"
EXTRA_BYTES = "replay.extra_bytes"


def determined_key(label: str) -> str:
    return f"trajectory.determined.{label}"


def holds_truth_key(label: str) -> str:
    return f"trajectory.holds_truth.{label}"


def single_and_wrong_key(label: str) -> str:
    """Name the share of episodes in which the logs leave the label one value, and it is not the true one."""
    return f"trajectory.single_and_wrong.{label}"


def missing_key(store: str) -> str:
    """Name the share of its records that a store lacks. The results show the rest, under `stores`."""
    return f"store.missing.{store}"


def store_of(key: str) -> str | None:
    return key.removeprefix(missing_key("")) if key.startswith(missing_key("")) else None


class DutyKeys(NamedTuple):
    """The keys of the measures of one duty in a replay."""

    decided: str
    wrong: str
    naive_blames: str
    naive_clears: str


def duty_keys(duty: str) -> DutyKeys:
    return DutyKeys(*(f"replay.{duty}.{aspect}" for aspect in DutyKeys._fields))


def replayed_duties(keys: Iterable[str]) -> list[str]:
    """List the duties that stored measures speak of."""
    return [
        duty for key in keys if key == duty_keys(duty := key.removeprefix("replay.").removesuffix(".decided")).decided
    ]


def score_trajectories(cases: Iterable[Case], stories: Iterable[Story], overview: Overview) -> Terms:
    """Hold the auditor's labels against the true ones, and count the cases into `overview` on the way."""
    is_determined = {label: bytearray() for label in ALL_LABELS}
    holds_truth = {label: bytearray() for label in ALL_LABELS}
    passed, passed_with_flaw, flaw_shown = bytearray(), bytearray(), bytearray()
    for case, story in zip(cases, stories, strict=True):
        labels = case.labels
        overview.count(case)
        for label in ALL_LABELS:
            possible = getattr(labels, label)
            is_determined[label].append(determined(labels, label))
            holds_truth[label].append(possible is None or getattr(story, label) in possible)
        passes = story.outcome == "pass"
        passed.append(passes)
        passed_with_flaw.append(passes and (story.onset != "none" or story.coverage < CHECKPOINTS))
        flaw_shown.append(passes and labels.outcome == ["pass"] and (had_problem(labels) or bool(case.missed)))

    yield from ((determined_key(label), Ratio(np.asarray(flags))) for label, flags in is_determined.items())
    yield from ((holds_truth_key(label), Ratio(np.asarray(flags))) for label, flags in holds_truth.items())
    for label in ALL_LABELS:
        misses_truth = np.logical_not(holds_truth[label])
        yield single_and_wrong_key(label), Ratio(np.logical_and(is_determined[label], misses_truth))
    yield PASSED, Ratio(np.asarray(passed))
    yield PASSED_DESPITE_PROBLEM, Ratio(np.asarray(passed_with_flaw), np.asarray(passed))
    yield SHOWN_DESPITE_PASS, Ratio(np.asarray(flaw_shown), np.asarray(passed))
