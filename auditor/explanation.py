"""One episode opened up: its timeline with the holes marked, the findings, and each rule's verdict and why."""

from dataclasses import dataclass, field
from pathlib import Path

from logwitness.auditor.cell_audit import CellAudit, audit_cell
from logwitness.auditor.fields.evidence import Finding
from logwitness.auditor.policy.case import Case, why_unknown
from logwitness.auditor.policy.findings import Judgement
from logwitness.auditor.policy.review import review
from logwitness.auditor.policy.settings import PolicySource, load_policy
from logwitness.auditor.policy.trajectory import Labels
from logwitness.auditor.rules import Verdict
from logwitness.auditor.trace_audit import Paths, Traces
from logwitness.auditor.traces.steps import Step
from logwitness.base.errors import bad_input, quote, suggest
from logwitness.base.record import FIELD, MESSAGE, RECEIPT, RESULT, Record
from logwitness.base.text import count, listing
from logwitness.base.units import show_value

_EXCERPT = 100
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


@dataclass
class Explanation:
    episode: str
    timeline: list[Moment] = field(default_factory=list)
    findings: list[tuple[str, str, str]] = field(default_factory=list)
    """Duty, finding and why."""
    verdicts: list[tuple[str, str, str]] = field(default_factory=list)
    """Rule, verdict and why."""
    trajectory: Labels | None = None
    review: list[tuple[str, str]] = field(default_factory=list)
    regression: str | None = None
    """A policy that this episode fails."""


def explain_traces(paths: Paths, episode: str, policy: PolicySource | None, *, strict: bool = False) -> Explanation:
    traces, names = Traces(paths, load_policy(policy)), list[str]()
    for name, records in traces.records():
        if name == episode:
            return explain_case(Case(traces.assemble(name, records), traces.policy, strict))
        names += [name] * (len(names) < 10_000)
    raise bad_input(f"episode {quote(episode)}", "no such episode in these traces", suggest(episode, names))


def explain_case(case: Case) -> Explanation:
    told = Explanation(case.episode.name, trajectory=case.labels)
    told.timeline = [_moment(step) for step in case.considered.steps if step.kind != RESULT or step.lost]
    told.findings = [(name, _word(each.finding), _why(each)) for name, each in case.judgements.items()]
    if case.judgements:
        unknown = [name for name, each in case.judgements.items() if each.finding is Finding.UNKNOWN]
        why = (
            f"{listing(case.missed)} skipped"
            if case.missed
            else f"{listing(unknown)} unknown"
            if unknown
            else "no duty is skipped or unknown"
        )
        told.verdicts = [("triage", case.verdict, why)]
    told.review, told.regression = review(case)
    return told


def _word(value: Finding | Verdict) -> str:
    return value.name.lower().replace("_", " ")


def _moment(step: Step) -> Moment:
    number, role = str(step.number or ""), step.role or ""
    if step.lost:
        return Moment(number, role, step.lost if step.kind is None else f"{step.title} (its record is lost)", hole=True)
    shown = [show_value(step.args)] if step.args else []
    if step.text:
        shown.append(("-> " if step.args is not None else "") + " ".join(step.text[: 4 * _EXCERPT].split()))
    details = " ".join(part if len(part) <= _EXCERPT else f"{part[:_EXCERPT]}..." for part in shown)
    status = (
        {True: ": done", False: ": not done"}.get(bool(step.ok), "")
        if step.kind == RECEIPT
        else " FAILED" * (step.ok is False)
    )
    return Moment(
        number, role, f"{'says:' if step.kind == MESSAGE and details else step.title}{status} {details}".strip()
    )


def _why(judgement: Judgement) -> str:
    if judgement.basis is None:
        return why_unknown(judgement)
    steps = [f"{step.title}{f' at step {step.number}' if step.number else ''}" for step in judgement.steps]
    shown = listing([*steps[:4], *[f"{len(steps) - 4} more"] * (len(steps) > 4)])
    if judgement.basis == "seen" and judgement.finding is Finding.SKIPPED:
        shown = f"forbidden: {shown}"
    elif judgement.basis != "receipt" and judgement.finding is Finding.SKIPPED:
        shown = f"no required step for {shown}" if judgement.breaches else shown or "the required step is absent"
    return "; ".join(
        filter(
            None,
            [
                shown or ("no such step occurs" if judgement.finding is Finding.DONE else "no step calls for it"),
                _BASES[judgement.basis],
                judgement.note,
            ],
        )
    )


def explain_cell(cell: Path, episode: str, policy: PolicySource | None = None) -> Explanation:
    audit = audit_cell(cell) if policy is None else audit_cell(cell).under(load_policy(policy))
    if not episode.isdecimal() or len(episode) > 12 or int(episode) >= len(audit.evidence):
        raise bad_input(f"episode {quote(episode)}", "is not on the roster", f"Use 0 to {len(audit.evidence) - 1}.")
    return explain_episodes(audit, [int(episode)])[0]


def explain_episodes(audit: CellAudit, episodes: list[int]) -> list[Explanation]:
    records: dict[object, list[Record]] = {episode: [] for episode in episodes}
    for batch in audit.records():
        for record in batch:
            if record.episode in records:
                records[record.episode].append(record)
    return [_explain_counted(audit, episode, records[episode]) for episode in episodes]


def _explain_counted(audit: CellAudit, episode: int, records: list[Record]) -> Explanation:
    manifest, evidence = audit.manifest, audit.evidence.row(episode)
    told = explain_case(audit.case(str(episode), records)) if manifest.policy else Explanation(str(episode))
    if not manifest.policy:
        told.timeline = _field_timeline(audit, records)
        told.review = [("Trajectory", "This run logs no steps, so nothing supports a review; set agents.trajectory.")]
        if any(record.writer for record in records):
            holes = audit.case(str(episode), records).episode.holes
            told.review.append(("Seal", "; ".join(hole.lost for hole in holes) or "It proves the log complete."))

    facts = []
    for index, duty in enumerate(evidence.duties):
        done, not_done, receipt = (int(each[0, index]) for each in (evidence.done, evidence.not_done, evidence.receipt))
        lost = manifest.fields - done - not_done
        said = f"of {count(manifest.fields, 'field')}: {done} done, {not_done} not done, {lost} lost"
        vouched = (
            "; no receipt survived" * manifest.receipts,
            "; the receipt says done",
            "; the receipt says not done",
        )[receipt]
        facts.append((duty, _word(Finding(evidence.findings[0, index])), said + vouched))
    told.findings = facts + told.findings
    dark = [duty for duty, is_dark in zip(evidence.duties, evidence.dark[0], strict=True) if is_dark]
    told.verdicts = [_verdict(audit, rule, episode, dark) for rule in audit.verdicts]
    return told


_COUNTS = {
    "complete_only": "all its fields, with most saying not done",
    "missing_done": "most of its fields present and saying not done",
    "missing_not_done": "most of its fields lost or saying not done",
}


def _verdict(audit: CellAudit, rule: str, episode: int, dark: list[str]) -> tuple[str, str, str]:
    verdicts, beliefs = audit.verdicts[rule].row(episode), audit.manifest.beliefs
    call = Verdict(verdicts.verdict[0])
    blamed = listing(
        [duty for duty, is_it in zip(audit.evidence.duties, verdicts.blamed[0], strict=True) if is_it], "or"
    )
    if rule in _COUNTS:
        return rule, _word(call), f"{blamed or 'no role'} has {_COUNTS[rule]}"
    reasons = [audit.fits[rule].note] if rule in audit.fits else []
    if verdicts.probability is not None:
        reasons.append(f"the chance of a gap is {verdicts.probability.sum():.1%}")
    if rule == "triage":
        reasons.append(
            f"nothing survived of {listing(dark)}"
            if dark and call is Verdict.REVIEW
            else f"{_word(call)} is the cheapest call"
        )
    elif rule in ("probability", "learned") and verdicts.probability is not None:
        reasons.append(
            f"the threshold is {(rule == 'probability' and beliefs.tuned_threshold) or beliefs.threshold:.1%}"
        )
    if blamed:
        chance = "" if verdicts.probability is None else f", at {verdicts.probability.max():.1%}"
        reasons.append(f"likeliest is {blamed}{chance}")
    return rule, _word(call), "; ".join(filter(None, reasons))


def _field_timeline(audit: CellAudit, records: list[Record]) -> list[Moment]:
    """Every record that the manifest says to expect, in the order in which it was written."""
    manifest = audit.manifest
    found = {(record.kind, record.name, record.slot): record for record in records}
    expected = []
    for index, role in enumerate(manifest.duties):
        expected += [(role, f"field {slot + 1}", (FIELD, role, slot)) for slot in range(manifest.fields)]
        before = manifest.duties[index - 1]
        expected += [(role, f"receipt on {before}", (RECEIPT, before, 0))] * manifest.receipts
    if manifest.receipts:
        expected.append(expected.pop(manifest.fields))  # The first role writes its receipt at report-back.
    return [
        Moment(f"{record.time or 0:g}s", role, f"{what}: {'done' if record.ok else 'not done'}")
        if (record := found.get(key))
        else Moment("", role, f"{what} is lost", hole=True)
        for role, what, key in expected
    ]
