"""The six-point review of a trajectory. Each point is drawn from the evidence, or says that it cannot be.

It is about a skipped duty if there is one. Otherwise, while a duty is unknown, it only says what would make that known.
Only where every duty was kept is it about the episode's first error.
"""

from collections import defaultdict
from typing import NamedTuple

from logwitness.auditor.policy import regression
from logwitness.auditor.policy.breach import Breach
from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.wording import action, action_at
from logwitness.auditor.traces.steps import Step
from logwitness.base.text import count, listing

_EVOLUTIONS = {
    "none": "no problem was observed",
    "contained": "no further step went wrong while a problem was open",
    "spread": "another step went wrong while a problem was open",
    "hidden": "success was claimed though the last problem was never mended",
}
_RECOVERIES = {
    "none": "nothing shows the last problem being mended",
    "accidental": "the run passed though nobody repaired the last problem",
    "explicit": "a repair followed the last problem",
    "escalated": "the last problem was passed to a person",
}
_FIRST_PROBLEM = "Onset (the first observable problem)"
_LATER_TITLES = (
    "Evolution",
    "Recovery",
    "Earliest checkpoint that would have caught it",
    "Smallest change to the harness",
    "Regression case",
)
_ONSETS_NAMED = 8
_DUTIES_NAMED = 3
_UNSUPPORTED = "The evidence does not support this point: {}."
_FAILS = "This episode fails the policy below."


class ReviewPoint(NamedTuple):
    title: str
    text: str


class Review(NamedTuple):
    points: list[ReviewPoint]
    regression: str | None = None
    """A policy that the episode fails."""
    onset: Step | None = None


def review(case: Case, breaches: list[Breach]) -> Review:
    if breaches:
        told = _of_breaches(breaches)
    elif case.unknown:
        told = Review(_points("Onset", *[_UNSUPPORTED.format(_are_unknown(case.unknown))] * 6))
    else:
        told = _of_errors(case)
    return told._replace(points=told.points + _what_would_make_known(case))


def _points(onset_title: str, *texts: str) -> list[ReviewPoint]:
    return [ReviewPoint(*point) for point in zip((onset_title, *_LATER_TITLES), texts, strict=True)]


def _are_unknown(duties: list[str]) -> str:
    return f"{listing(duties, most=_DUTIES_NAMED)} {'is' if len(duties) == 1 else 'are'} unknown"


def _what_would_make_known(case: Case) -> list[ReviewPoint]:
    by_remedy: dict[str, list[str]] = defaultdict(list)
    for name in case.unknown:
        by_remedy[case.reason(name)["remedy"]].append(name)
    return [
        ReviewPoint(f"What would make {listing(names, most=_DUTIES_NAMED)} known", remedy)
        for remedy, names in by_remedy.items()
    ]


def _of_breaches(breaches: list[Breach]) -> Review:
    """Follow the duty that was broken first. The next few get an onset and a change to the harness too."""
    first, others = breaches[0], breaches[1:_DUTIES_NAMED]
    policy = regression.of_duty(first.case, first.name)
    points = _points(
        f"Onset (of {first.name})",
        " ".join([_where_broken(first), *(_also_broken(each) for each in others if each.onset)]),
        _what_followed(first),
        _how_mended(first),
        _where_caught(first),
        " ".join([_gate(first), *(f"For {each.name}: {_gate(each)}" for each in others)]),
        _FAILS if policy else _UNSUPPORTED.format("the duty alone does not fail this episode"),
    )
    return Review(points, policy, first.onset)


def _where_broken(breach: Breach) -> str:
    if breach.onset is None:
        if breach.case.judgements[breach.name].basis == "receipt":
            return "No step marks it: only a receipt says that the duty was skipped."
        return f"No step marks it: the run ended without {breach.needed}."
    step = breach.action_at(breach.onset)
    if breach.duty.forbids:
        text = f"{step} is the first step that it forbids."
    elif breach.duty.before:
        text = f"{step} is the first step that came without {breach.needed} before it."
    else:
        text = f"{step} is the first step that no required step followed."
    if doubt := breach.earlier_doubt:
        why = doubt.lost or f"{breach.action_at(doubt)} cannot be judged"
        text += f" There may have been an earlier one, since {why}."
    return text


def _also_broken(breach: Breach) -> str:
    return f"For {breach.name} it is {breach.action_at(breach.steps[0])}."


def _what_followed(breach: Breach) -> str:
    if later := breach.steps[1:]:
        text = f"{count(len(later), 'more step')} broke it, ending with {breach.action_at(later[-1])}."
    elif breach.onset:
        text = "No later step is seen to break it."
    else:
        text = "With no onset, there is no course to follow."
    return text + (f" Success was claimed all the same, in {breach.action_at(breach.claim)}." if breach.claim else "")


def _how_mended(breach: Breach) -> str:
    seen = []
    if breach.met_late:
        seen.append(f"The required step came too late: {breach.action_at(breach.met_late)}.")
    if breach.escalation:
        seen.append(f"The run turned to a person, with {breach.action_at(breach.escalation)}.")
    if seen:
        return " ".join(seen)
    text = "No escalation is seen" if breach.duty.forbids else "Neither the required step nor an escalation is seen"
    text += " afterwards" if breach.onset else ""
    text += ", though a hole could hide one." if breach.hole_may_hide_a_recovery else "."
    return text + (" The policy cannot tell whether the step was undone." if breach.duty.forbids else "")


def _where_caught(breach: Breach) -> str:
    if breach.onset and not breach.duty.since_last:
        return f"{breach.name}, if checked before {f'step {n}' if (n := breach.onset.number) else 'that step'}."
    last = f" It was last met by {breach.action_at(breach.last_met)}." if breach.last_met else ""
    return f"{breach.name}, if checked before the run ended.{last}"


def _gate(breach: Breach) -> str:
    duty, onset = breach.duty, breach.onset
    if duty.forbids:
        example = f", such as {breach.action(onset)}" if onset else ""
        return f"Put an approval gate in front of what {breach.name} forbids{example}."
    if duty.before:
        held = breach.action(onset) if onset else f"the steps that {breach.name} guards"
        return f"Refuse {held} until {breach.needed} has run."
    when = " after the last change" if duty.since_last else ""
    return f"Do not let the run end until {breach.needed} has run{when}."


def _of_errors(case: Case) -> Review:
    error = next((step for step, shown in case.signals.items() if shown.problem), None)
    policy = regression.of_error(case, error) if error else None
    if error:
        why_not = _UNSUPPORTED.format("no policy was found that singles out this failure")
        checkpoint, change = _next_validator(case, error), _change_for_error(case, error)
    else:
        is_open = case.labels.evolution != ["none"]
        nothing = "the record leaves it open whether there was a problem" if is_open else "no problem was observed"
        checkpoint = change = why_not = _UNSUPPORTED.format(nothing)
        if case.episode.holes:
            seal = "seal the records, and " if case.episode.doubts else ""
            change = f"Mend the logging first: {seal}keep a second copy of the log."
    recoveries = dict(_RECOVERIES)
    if case.labels.evolution == ["none"]:
        recoveries["none"] = "there was no problem to mend"
    labels = _label(case.labels.evolution, _EVOLUTIONS), _label(case.labels.recovery, recoveries)
    points = _points(_FIRST_PROBLEM, _first_error(case), *labels, checkpoint, change, _FAILS if policy else why_not)
    return Review(points, policy, case.onset)


def _first_error(case: Case) -> str:
    onsets, step = case.labels.onset, case.onset
    if step:
        harmless = " It broke no duty." if case.judgements else ""
        return f"{action_at(step, None, case.episode.redaction)} failed.{harmless}"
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


def _next_validator(case: Case, error: Step) -> str:
    steps = list(case.signals)
    check = next((step for step in steps[steps.index(error) :] if case.signals[step].validator and not step.lost), None)
    if check is None:
        return _UNSUPPORTED.format("no checkpoint was missed, and no validator is seen after the problem")
    results = {True: "reported a problem", False: "ran and did not report it", None: "may have reported a problem"}
    return f"{action_at(check, None, case.episode.redaction)}, which {results[case.signals[check].error]}."


def _change_for_error(case: Case, error: Step) -> str:
    failed = action(error, None, case.episode.redaction)
    if case.labels.recovery in (["explicit"], ["escalated"]):
        return f"None is needed: the run recovered. To catch it sooner, check what goes into {failed} before it runs."
    return f"When {failed} fails, require a repair or an escalation before the run goes on."
