"""Trajectory labels, each as the set of values that the surviving records still allow.

A step shows a few signals, each true, false or untold. A small state machine reads them in order. Where a signal is
untold the machine takes both ways, and over a hole of unknown content it takes every way any number of times, so
the label of the intact log is always among the results.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from itertools import product
from typing import Any, Literal, NamedTuple, TypeVar

import msgspec

from logwitness.auditor.fields.evidence import Finding
from logwitness.auditor.maybe import Maybe, some
from logwitness.auditor.policy.findings import Judgement
from logwitness.auditor.policy.settings import Policy
from logwitness.auditor.readers.values import as_truth, dig
from logwitness.auditor.traces.episode import Episode
from logwitness.auditor.traces.steps import Step
from logwitness.base.record import TOOL

LABELS = {
    "outcome": ("pass", "partial", "fail"),
    "evolution": ("none", "contained", "spread", "hidden"),
    "recovery": ("none", "accidental", "explicit", "escalated"),
    "evidence": ("claims", "logs", "artifacts", "reproducible"),
}
MAX_LISTED = 1000
_CLAIMS, _LOGS, _ARTIFACTS, _REPRODUCIBLE = range(len(LABELS["evidence"]))

State = TypeVar("State")


class Labels(msgspec.Struct, frozen=True):
    """The values that each label may still have. It is None where they cannot be listed."""

    outcome: list[str]
    coverage: list[float] | None
    onset: list[int | str] | None
    evolution: list[str]
    recovery: list[str]
    evidence: list[str]


class Signals(NamedTuple):
    error: Maybe = False
    breach: Maybe = False
    """It broke a duty."""
    validator: Maybe = False
    repair: Maybe = False
    escalation: Maybe = False
    artifact: Maybe = False
    claim: Maybe = False
    tool: Maybe = False

    @property
    def problem(self) -> Maybe:
        return some(self.error, self.breach)


_PLAIN_CALL = Signals(tool=True)


class _SequenceItem(NamedTuple):
    """A step in the sequence that the state machines read."""

    step: Step
    signals: Signals
    repeats: bool
    """Whether it may come any number of times, as a hole of unknown content may."""


class Course(NamedTuple):
    status: Literal["clean", "open", "repaired", "explicit", "accidental", "escalated"] = "clean"
    spread: bool = False
    claimed: bool = False


def _course(state: Course, step: Signals) -> Course:
    status, spread, claimed = state
    if step.problem:
        # A validator that reports an open problem has not made a second one.
        spread |= status == "open" and bool(step.breach or not step.validator)
        return Course("open", spread)
    if status in ("open", "repaired") and step.escalation:
        status = "escalated"
    elif status in ("open", "repaired") and step.validator:
        status = "explicit" if status == "repaired" else "accidental"
    elif status == "open" and step.repair:
        status = "repaired"
    return Course(status, spread, claimed or (status != "clean" and bool(step.claim)))


def _recovery(state: Course, outcome: str, validates: bool) -> str:
    if state.status == "repaired":
        return "explicit" if outcome == "pass" or not validates else "none"
    if state.status in ("open", "accidental"):
        return "accidental" if outcome == "pass" else "none"
    return "none" if state.status == "clean" else state.status


def _evolution(state: Course, recovery: str) -> str:
    if state.status == "clean":
        return "none"
    return "hidden" if state.claimed and recovery == "none" else "spread" if state.spread else "contained"


def _evidence(level: int, step: Signals) -> int:
    """Move on the level of evidence. A new artifact is not reproducible until a validator has run on it."""
    if step.validator and level >= _ARTIFACTS:
        return _REPRODUCIBLE
    if step.artifact:
        return _ARTIFACTS
    return max(level, _LOGS) if step.tool else level


@cache
def _advance(
    machine: Callable[[Any, Signals], Any], states: frozenset[Any], step: Signals, repeats: bool
) -> frozenset[Any]:
    ways = [Signals(*way) for way in product(*([False, True] if signal is None else [signal] for signal in step))]
    following = frozenset(machine(state, way) for state in states for way in ways)
    if not repeats:
        return following
    return states if following <= states else _advance(machine, states | following, step, repeats)


def _run(machine: Callable[[State, Signals], State], start: State, sequence: list[_SequenceItem]) -> frozenset[State]:
    states = frozenset([start])
    for _, signals, repeats in sequence:
        states = _advance(machine, states, signals, repeats)
    return states


def signals_of(episode: Episode, policy: Policy, judgements: Mapping[str, Judgement]) -> dict[Step, Signals]:
    """Give the signals of each step that shows any. A breach of `since_last` is none: the step was fine when taken.

    Repairs, escalations and claims bear only on a problem, so they are not looked for where there surely was none.
    """
    shown: dict[Step, dict[str, Maybe]] = defaultdict(dict)

    def look_for(signal: str, steps: list[Step]) -> None:
        for match in getattr(policy.trajectory, signal):
            for step, answer in match.among(steps, episode.redaction):
                shown[step][signal] = shown[step].get(signal) or answer

    for name, judgement in judgements.items():
        if not policy.duties[name].since_last:
            for step, sure in judgement.breaches.items():
                shown[step]["breach"] = shown[step].get("breach") or sure
    look_for("error", episode.steps)
    if shown or any(step.lost for step in episode.steps):
        for signal in ("repair", "escalation", "claim"):
            look_for(signal, episode.steps)
    look_for("validator", episode.steps)
    look_for("artifact", episode.steps)
    says_what_repairs = bool(policy.trajectory.repair)
    signals = {}
    for step in episode.steps:
        if step.kind == TOOL and says_what_repairs and not step.doubtful and step not in shown:
            signals[step] = _PLAIN_CALL
        elif step.kind in (None, TOOL):
            if not says_what_repairs and step.ok is not False:
                shown[step]["repair"] = None  # The policy does not say, so any call may be one.
            signals[step] = Signals(**shown[step], tool=None if step.kind is None or step.doubtful else True)
        elif step in shown:
            signals[step] = Signals(**shown[step])
    return signals


def _one_lane(episode: Episode) -> bool:
    lanes = {step.lane for step in episode.steps if not step.doubtful}
    return len(lanes) == 1 and None not in lanes


def _sequence(episode: Episode, signals: dict[Step, Signals]) -> list[_SequenceItem]:
    """List the steps in order.

    A hole has a sure place only in a log that is one lane. Otherwise it is tried between all the steps.
    """
    if not any(step.lost for step in signals):
        return [_SequenceItem(step, own, step.kind is None) for step, own in signals.items()]
    one_lane = _one_lane(episode)
    unplaced = [step for step in signals if step.lost and (step.doubtful or not one_lane)]
    distinct = {signals[step]: step for step in unplaced}
    if len(distinct) > 1:
        merged = Signals(*(False if set(answers) == {False} else None for answers in zip(*distinct, strict=True)))
        distinct = {merged: unplaced[0]}
    anywhere = [_SequenceItem(step, own, repeats=True) for own, step in distinct.items()]
    sequence = list(anywhere)
    for step, own in signals.items():
        if not step.lost or (one_lane and not step.doubtful):
            sequence += [_SequenceItem(step, own, repeats=step.kind is None), *anywhere]
    return sequence


def _onsets(episode: Episode, sequence: list[_SequenceItem]) -> list[int | str] | None:
    one_seal = isinstance(episode.steps[0].lane, str) and _one_lane(episode)
    first_hole = next((index for index, step in enumerate(episode.steps) if step.lost and not step.doubtful), None)
    if first_hole is not None and not one_seal and any(signals.problem is not False for _, signals, _ in sequence):
        # Outside one seal, a hole moves the numbers of the steps after it by an unknown amount.
        ahead = set(episode.steps[:first_hole] if _one_lane(episode) else ())
        if not any(signals.problem and step in ahead for step, signals, _ in sequence):
            return None
    onsets: list[int] = []
    for step, signals, _ in sequence:
        if signals.problem is False:
            continue
        if step.number is not None:
            onsets.append(step.number)
        elif not step.doubtful and step.last - step.first < MAX_LISTED:
            onsets += range(max(1, int(step.first)), int(step.last) + 1)
        else:
            return None
        if signals.problem:
            return [*sorted(set(onsets))]
    return ["none", *sorted(set(onsets))]


def _outcomes(episode: Episode, policy: Policy) -> list[str]:
    """List the outcomes that the episode or its steps state, on the understanding that an episode has one outcome."""
    if policy.outcome is None:
        return list(LABELS["outcome"])
    key = policy.outcome.attribute
    values = [dig(episode.attributes, key), *(dig(step.attributes, key) for step in episode.steps if step.attributes)]
    stated = {_outcome(value) for value in values if value is not None}
    return [name for name in LABELS["outcome"] if name in stated] or list(LABELS["outcome"])


def _outcome(value: object) -> str | None:
    text = str(value).strip().lower()
    try:
        return "pass" if float(text) >= 1 else "partial" if float(text) > 0 else "fail"
    except ValueError:
        return {True: "pass", False: "fail", None: "partial" if text == "partial" else None}[as_truth(text)]


def _coverage(policy: Policy, judgements: Mapping[str, Judgement]) -> list[float] | None:
    """List the possible weights of the checkpoints that were not missed."""
    totals = {0.0}
    for name, judgement in judgements.items():
        credits = {0.0 if finding is Finding.SKIPPED else policy.duties[name].weight for finding in judgement.possible}
        totals = {round(total + credit, 9) for total in totals for credit in credits}
        if len(totals) > MAX_LISTED:
            return None
    return [int(total) if total.is_integer() else total for total in sorted(totals)]


def label(
    episode: Episode, policy: Policy, judgements: Mapping[str, Judgement], signals: dict[Step, Signals]
) -> Labels:
    sequence, outcomes = _sequence(episode, signals), _outcomes(episode, policy)
    validates = bool(policy.trajectory.validator)
    ends = [
        (state, _recovery(state, outcome, validates))
        for state in _run(_course, Course(), sequence)
        for outcome in outcomes
    ]
    evolutions, recoveries = {_evolution(*end) for end in ends}, {recovery for _, recovery in ends}
    return Labels(
        outcome=outcomes,
        coverage=_coverage(policy, judgements),
        onset=_onsets(episode, sequence) if episode.steps else ["none"],
        evolution=[name for name in LABELS["evolution"] if name in evolutions],
        recovery=[name for name in LABELS["recovery"] if name in recoveries],
        evidence=[LABELS["evidence"][level] for level in sorted(_run(_evidence, _CLAIMS, sequence))],
    )
