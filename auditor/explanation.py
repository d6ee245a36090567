"""One episode opened up: the findings, each rule's verdict and why, a review, and the timeline with its holes."""

from dataclasses import dataclass, field
from typing import NamedTuple

from logwitness.auditor.fields.evidence import Finding
from logwitness.auditor.policy.breach import Breach, breaches_of
from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.review import ReviewPoint, review
from logwitness.auditor.policy.trajectory import Labels
from logwitness.auditor.policy.wording import action_at
from logwitness.auditor.rules import Verdict
from logwitness.auditor.timeline import Moment, deciding_steps, timeline_of
from logwitness.auditor.traces.steps import Step
from logwitness.base.text import count, listing

_STEPS_NAMED = 3
_BASES = {
    "seen": "seen in the record",
    "proven": "the record is proven complete where it matters",
    "assumed": "the record is only assumed complete",
    "receipt": "by another role's receipt",
}


class Conclusion(NamedTuple):
    """A duty's finding, or a rule's verdict."""

    name: str
    result: str
    why: str

    @classmethod
    def of(cls, name: str, result: Finding | Verdict, why: str) -> "Conclusion":
        return cls(name, result.name.lower().replace("_", " "), why)


@dataclass(frozen=True)
class Onset:
    """Where a skipped duty was broken."""

    duty: str
    step: int | None
    """It is None if no step marks it, or if that step has no number."""
    may_be_earlier: bool
    """Whether a hole, or a step that cannot be read, may have broken the duty before."""


@dataclass
class Explanation:
    """All that `logwitness explain` shows of an episode."""

    episode: str
    timeline: list[Moment] = field(default_factory=list)
    """Every step, folded or not."""
    findings: list[Conclusion] = field(default_factory=list)
    verdicts: list[Conclusion] = field(default_factory=list)
    trajectory: Labels | None = None
    """The labels of the whole episode. Their `onset` is its first problem of any kind, however harmless."""
    review: list[ReviewPoint] = field(default_factory=list)
    regression: str | None = None
    """A policy that this episode fails."""
    warnings: list[str] = field(default_factory=list)
    """Why the findings may be wrong, such as a file or a store that was not read."""
    onsets: list[Onset] = field(default_factory=list)
    """One for each skipped duty, the earliest first. The review follows that one."""


def explain_case(case: Case) -> Explanation:
    breaches = breaches_of(case)
    reviewed, deciding = review(case, breaches), {name: deciding_steps(case, name) for name in case.judgements}
    why = {each.name: _why_skipped(each) for each in breaches}
    why |= {name: _why_unknown(case, name, deciding[name]) for name in case.unknown}
    return Explanation(
        case.episode.name,
        timeline=timeline_of(case, deciding, breaches, reviewed.onset),
        findings=[
            Conclusion.of(name, each.finding, why.get(name) or _why_kept(case, name, deciding[name]))
            for name, each in case.judgements.items()
        ],
        verdicts=[Conclusion.of("triage", case.verdict, _deciding_duties(case))] if case.judgements else [],
        trajectory=case.labels,
        review=reviewed.points,
        regression=reviewed.regression,
        onsets=[
            Onset(each.name, each.onset.number if each.onset else None, each.earlier_doubt is not None)
            for each in breaches
        ],
    )


def _deciding_duties(case: Case) -> str:
    if case.missed:
        return f"{listing(case.missed)} skipped"
    return f"{listing(case.unknown)} unknown" if case.unknown else "no duty is skipped or unknown"


def _named(case: Case, name: str, steps: list[Step]) -> str:
    """Name a few steps, or the first of many."""
    few = steps if len(steps) <= _STEPS_NAMED else steps[:1]
    named = [action_at(step, case.policy.duties[name], case.episode.redaction) for step in few]
    return listing(named if few is steps else [*named, count(len(steps) - 1, "more step")])


def _with_basis(case: Case, name: str, shown: str) -> str:
    judgement = case.judgements[name]
    basis = _BASES[judgement.basis or "assumed"]
    if judgement.basis == "seen" and judgement.steps and all(step.lost for step in judgement.steps):
        basis = "its own record is lost, but what survived shows it"
    return "; ".join(filter(None, [shown, basis, judgement.note]))


def _why_skipped(breach: Breach) -> str:
    case, duty, judgement = breach.case, breach.duty, breach.case.judgements[breach.name]
    steps = _named(case, breach.name, judgement.steps)
    if judgement.basis == "receipt":
        shown = steps
    elif duty.forbids:
        shown = f"forbidden: {steps}"
    elif duty.trigger:
        shown = f"{breach.needed} did not {'precede' if duty.before else 'follow'} {steps}"
    else:
        shown = f"{breach.needed} does not occur"
    return _with_basis(case, breach.name, shown)


def _why_kept(case: Case, name: str, steps: list[Step]) -> str:
    nothing = "no such step occurs" if case.judgements[name].finding is Finding.DONE else "no step calls for it"
    return _with_basis(case, name, _named(case, name, steps) or nothing)


def _why_unknown(case: Case, name: str, steps: list[Step]) -> str:
    reason = case.reason(name)
    return f"{reason['why'].removesuffix('.')}{_place_of_holes(case, steps)}. {reason['remedy']}"


def _place_of_holes(case: Case, steps: list[Step]) -> str:
    """Say where the first hole lies that leaves a duty unknown, if it has a place."""
    holes = {step for step in steps if step.lost}
    number = None
    for step in case.considered.steps:
        if step in holes:
            if step.lane is None or step.doubtful or not (step.number or number):
                break
            place = f"at step {step.number}" if step.number else f"after step {number}"
            return f"; the hole is {place}" if len(holes) == 1 else f"; the first of {len(holes):,} holes is {place}"
        number = step.number or number
    return ""
