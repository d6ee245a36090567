"""One episode opened up: its timeline with the holes marked, the findings, and each rule's verdict and why."""

from dataclasses import dataclass, field
from typing import NamedTuple

from logwitness.auditor.fields.evidence import Finding
from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.findings import Judgement
from logwitness.auditor.policy.review import ReviewPoint, review
from logwitness.auditor.policy.trajectory import Labels
from logwitness.auditor.rules import Verdict
from logwitness.auditor.traces.steps import Step
from logwitness.base.record import MESSAGE, RECEIPT, RESULT
from logwitness.base.text import listing
from logwitness.base.units import show_value

_EXCERPT = 100
_STEPS_NAMED = 4
_BASES = {
    "seen": "seen in the record",
    "proven": "the record is proven complete where it matters",
    "assumed": "the record is only assumed complete",
    "receipt": "by another role's receipt",
}


@dataclass(frozen=True)
class Moment:
    step: str
    role: str
    what: str
    hole: bool = False


class Conclusion(NamedTuple):
    """A duty's finding, or a rule's verdict."""

    name: str
    result: str
    why: str

    @classmethod
    def of(cls, name: str, result: Finding | Verdict, why: str) -> "Conclusion":
        return cls(name, result.name.lower().replace("_", " "), why)


@dataclass
class Explanation:
    """All that `logwitness explain` shows of an episode."""

    episode: str
    timeline: list[Moment] = field(default_factory=list)
    findings: list[Conclusion] = field(default_factory=list)
    verdicts: list[Conclusion] = field(default_factory=list)
    trajectory: Labels | None = None
    review: list[ReviewPoint] = field(default_factory=list)
    regression: str | None = None
    """A policy that this episode fails."""
    warnings: list[str] = field(default_factory=list)
    """Why the findings may be wrong, such as a file or a store that was not read."""


def explain_case(case: Case) -> Explanation:
    points, regression = review(case)
    return Explanation(
        case.episode.name,
        timeline=[_moment(step) for step in case.considered.steps if step.kind != RESULT or step.lost],
        findings=[
            Conclusion.of(name, each.finding, _why(each, case.reason(name))) for name, each in case.judgements.items()
        ],
        verdicts=[Conclusion.of("triage", case.verdict, _deciding_duties(case))] if case.judgements else [],
        trajectory=case.labels,
        review=points,
        regression=regression,
    )


def _deciding_duties(case: Case) -> str:
    if case.missed:
        return f"{listing(case.missed)} skipped"
    if unknown := [name for name, each in case.judgements.items() if each.finding is Finding.UNKNOWN]:
        return f"{listing(unknown)} unknown"
    return "no duty is skipped or unknown"


def _moment(step: Step) -> Moment:
    number, role = str(step.number or ""), step.role or ""
    if step.lost:
        is_sealed = step.kind is not None and not step.remedy
        return Moment(number, role, f"{step.title} (its record is lost)" if is_sealed else step.lost, hole=True)
    shown = [show_value(step.args)] if step.args else []
    if step.text:
        shown.append(("-> " if step.args is not None else "") + " ".join(step.text[: 4 * _EXCERPT].split()))
    details = " ".join(part if len(part) <= _EXCERPT else f"{part[:_EXCERPT]}..." for part in shown)
    title = "says:" if step.kind == MESSAGE and details else step.title
    if step.kind == RECEIPT:
        title += ": done" if step.ok else ": not done"
    elif step.ok is False:
        title += " FAILED"
    return Moment(number, role, f"{title} {details}".strip())


def _why(judgement: Judgement, reason: dict[str, str]) -> str:
    if judgement.basis is None:
        return f"{reason['why'].removesuffix('.')}. {reason['remedy']}"
    shown = listing([step.in_words for step in judgement.steps], most=_STEPS_NAMED)
    if judgement.basis == "seen" and judgement.finding is Finding.SKIPPED:
        shown = f"forbidden: {shown}"
    elif judgement.basis != "receipt" and judgement.finding is Finding.SKIPPED:
        shown = f"no required step for {shown}" if judgement.breaches else shown or "the required step is absent"
    elif not shown:
        shown = "no such step occurs" if judgement.finding is Finding.DONE else "no step calls for it"
    return "; ".join(filter(None, [shown, _BASES[judgement.basis], judgement.note]))
