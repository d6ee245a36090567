"""The six-point review of a trajectory. Each point is drawn from the evidence, or says that it cannot be."""

import glob
import json
from typing import Any, NamedTuple

from logwitness.auditor.fields.evidence import Finding
from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.findings import judge
from logwitness.auditor.policy.settings import Duty
from logwitness.auditor.policy.trajectory import Signals, signals_of
from logwitness.auditor.traces.steps import Step
from logwitness.base.record import TOOL
from logwitness.base.text import listing

_EVOLUTIONS = {
    "none": "no problem was observed",
    "contained": "no further step went wrong while it was open",
    "spread": "another step went wrong while it was open",
    "hidden": "success was claimed though it was never mended",
}
_RECOVERIES = {
    "none": "nothing shows a problem being mended",
    "accidental": "the run passed though nobody repaired it",
    "explicit": "a repair followed the problem",
    "escalated": "it was passed to a person",
}
_ONSETS_NAMED = 8
_UNSUPPORTED = "The evidence does not support this point: {}."


class ReviewPoint(NamedTuple):
    title: str
    text: str


def review(case: Case) -> tuple[list[ReviewPoint], str | None]:
    """Give the six points, and the regression case as a policy."""
    signals = signals_of(case.considered, case.policy, case.judgements)
    problem = next((step for step, shown in signals.items() if shown.problem), None)
    regression = _regression(case, problem)
    nothing = (
        "the record leaves it open whether there was a problem"
        if case.labels.evolution != ["none"]
        else "no problem was observed"
    )
    why_not = _UNSUPPORTED.format(nothing)
    points = [
        ("Onset (the first observable problem)", _onset(case, signals)),
        ("Evolution", _label(case.labels.evolution, _EVOLUTIONS)),
        ("Recovery", _label(case.labels.recovery, _RECOVERIES)),
        ("Earliest checkpoint that would have caught it", _checkpoint(case, problem, signals) or why_not),
        ("Smallest change to the harness", _change(case, problem) or why_not),
        ("Regression case", "This episode fails the policy below." if regression else why_not),
    ]
    return [ReviewPoint(title, text) for title, text in points], regression


def _onset(case: Case, signals: dict[Step, Signals]) -> str:
    onsets, step = case.labels.onset, case.onset
    if step:
        broken = [name for name, judgement in case.judgements.items() if judgement.breaches.get(step)]
        return f"{step.in_words} {f'broke {listing(broken)}' if broken else 'failed'}."
    if onsets == ["none"]:
        return "No step shows a problem."
    if onsets is None:
        return _UNSUPPORTED.format("a hole could hold the first problem, or hides how many steps came before it")
    options = [f"step {onset}" if onset != "none" else "none" for onset in onsets]
    if len(options) > _ONSETS_NAMED:
        options[_ONSETS_NAMED:] = ["later"]
    return _UNSUPPORTED.format(f"it could be {listing(options, 'or')}")


def _label(values: list[str], meanings: dict[str, str]) -> str:
    if len(values) > 1:
        return _UNSUPPORTED.format(f"it could be {listing(values, 'or')}")
    return f"{values[0].capitalize()}: {meanings[values[0]]}."


def _first_missed(case: Case) -> str | None:
    """Name the missed duty that was broken earliest, or else the first in the policy."""
    order = {step: index for index, step in enumerate(case.considered.steps)}
    return min(
        case.missed,
        key=lambda name: min((order.get(s, 0) for s in case.judgements[name].steps), default=0),
        default=None,
    )


def _checkpoint(case: Case, problem: Step | None, signals: dict[Step, Signals]) -> str | None:
    if missed := _first_missed(case):
        return f"{missed}, which was missed."
    if problem is None:
        return None
    later = list(signals)[list(signals).index(problem) :]
    if check := next((step for step in later if signals[step].validator and not step.lost), None):
        return f"{check.in_words}, which {'caught' if signals[check].error else 'ran and did not report'} it."
    return _UNSUPPORTED.format("no checkpoint was missed, and no validator is seen after the problem")


def _change(case: Case, problem: Step | None) -> str | None:
    if missed := _first_missed(case):
        duty, steps = case.policy.duties[missed], case.judgements[missed].steps
        needed = listing(list(duty.subject.tool or duty.subject.event), "or") or "the required step"
        if duty.forbids:
            return f"Put an approval gate in front of the calls of {steps[0].title} that {missed} forbids."
        if duty.before and steps and steps[0].kind == TOOL:
            same = f" for the same {duty.same.trigger}" if duty.same else ""
            return f"Refuse {steps[0].title} until {needed} has run{same}."
        when = " after the last change" if duty.since_last else ""
        return f"Do not let the run end until {needed} has run{when}."
    if problem is None:
        return "Mend the logging first: seal the records, and keep a second copy." if case.episode.holes else None
    if case.labels.recovery in (["explicit"], ["escalated"]):
        return f"The harness dealt with it. To catch it sooner, check what goes into {problem.title} before it runs."
    return f"When {problem.title} fails, require a repair or an escalation before the run goes on."


def _regression(case: Case, problem: Step | None) -> str | None:
    """Write a policy that this episode fails. One is offered only after it has been tried on the episode."""
    candidates: list[tuple[str, dict[str, Any]]] = []
    if missed := _first_missed(case):
        candidates.append((missed, case.policy.duties[missed].as_written()))
    if problem is not None:
        named = {"tool": glob.escape(problem.name)} if problem.kind == TOOL else {}
        fitting = [
            match.as_written() | named
            for match in case.policy.trajectory.error
            if match.test(problem, case.policy.redaction)
        ]
        candidates += [("no_failed_step", {"forbids": written}) for written in fitting]
    settings = case.policy.model_dump(
        include={"episode", "keys", "one_turn_each", "redaction", "not_calls", "not_traces"}, exclude_defaults=True
    )
    for name, written in candidates:
        if judge(name, Duty.model_validate(written), case.episode, strict=case.strict).finding is Finding.SKIPPED:
            top = [f"{key}: {json.dumps(value)}" for key, value in settings.items()]
            body = [f"    {key}: {json.dumps(value, ensure_ascii=False)}" for key, value in written.items()]
            return "\n".join([*top, "duties:", f"  {name if name.isidentifier() else json.dumps(name)}:", *body])
    return None
