"""Episodes of a cell opened up, from its counted fields and any steps."""

from collections.abc import Iterator
from typing import NamedTuple

from logwitness.auditor.cell_audit import CellAudit
from logwitness.auditor.explanation import Conclusion, Explanation, Moment, explain_case
from logwitness.auditor.fields.evidence import Evidence, Finding
from logwitness.auditor.fields.manifest import Manifest
from logwitness.auditor.fields.stores import blind_spot
from logwitness.auditor.policy.review import ReviewPoint
from logwitness.auditor.rules import Verdict
from logwitness.auditor.rules.protocol import chances_in_words
from logwitness.base.record import FIELD, RECEIPT, Record
from logwitness.base.roles import receipt_subjects
from logwitness.base.text import count

_NO_STEPS = ReviewPoint("Trajectory", "This run logs no steps, so nothing supports a review; set agents.trajectory.")


def explain_episodes(audit: CellAudit, episodes: list[int]) -> list[Explanation]:
    records: dict[object, list[Record]] = {episode: [] for episode in episodes}
    for batch in audit.records():
        for record in batch:
            if record.episode in records:
                records[record.episode].append(record)
    return [_explain(audit, episode, records[episode]) for episode in episodes]


def _explain(audit: CellAudit, episode: int, records: list[Record]) -> Explanation:
    manifest, case = audit.manifest, audit.case(str(episode), records)
    if manifest.policy:
        told = explain_case(case)
    else:
        told = Explanation(str(episode), _field_timeline(manifest, records), review=[_NO_STEPS])
        if any(record.writer for record in records):
            holes = "; ".join(hole.lost for hole in case.episode.holes)
            told.review.append(ReviewPoint("Seal", holes or "It proves the log complete."))
    told.findings[:0] = _findings(manifest, audit.evidence.row(episode))
    told.verdicts = [_verdict(audit, rule, episode) for rule in audit.verdicts]
    told.warnings = [blind_spot(*each).warning for each in audit.unreadable.items()]
    return told


def _findings(manifest: Manifest, evidence: Evidence) -> Iterator[Conclusion]:
    for index, duty in enumerate(evidence.duties):
        done, not_done, receipt = (int(each[0, index]) for each in (evidence.done, evidence.not_done, evidence.receipt))
        lost = manifest.fields - done - not_done
        why = f"of {count(manifest.fields, 'field')}: {done} done, {not_done} not done, {lost} lost"
        if receipt:
            why += f"; the receipt says {'done' if receipt > 0 else 'not done'}"
        elif manifest.receipts:
            why += "; no receipt survived"
        yield Conclusion.of(duty, Finding(evidence.findings[0, index]), why)


def _verdict(audit: CellAudit, rule: str, episode: int) -> Conclusion:
    call = audit.verdicts[rule].row(episode)
    note = audit.fits[rule].note if rule in audit.fits else ""
    why = (call.explain or chances_in_words)(call, audit.evidence.row(episode))
    return Conclusion.of(rule, Verdict(call.verdict[0]), "; ".join(filter(None, [note, why])))


class _Expected(NamedTuple):
    writer: str
    kind: str
    duty: str
    slot: int = 0

    @property
    def title(self) -> str:
        return f"field {self.slot + 1}" if self.kind == FIELD else f"receipt on {self.duty}"


def _expected_records(manifest: Manifest) -> Iterator[_Expected]:
    """Yield every record of an episode, in the order in which it is written."""
    roles = manifest.duties
    subjects = [roles[subject] for subject in receipt_subjects(len(roles))]
    for role, subject in zip(roles, subjects, strict=True):
        yield from (_Expected(role, FIELD, role, slot) for slot in range(manifest.fields))
        if manifest.receipts and role != roles[0]:
            yield _Expected(role, RECEIPT, subject)
    if manifest.receipts:  # The first role writes its receipt when the work is reported back to it.
        yield _Expected(roles[0], RECEIPT, subjects[0])


def _field_timeline(manifest: Manifest, records: list[Record]) -> list[Moment]:
    found = {(record.kind, record.name, record.slot): record for record in records}
    timeline = []
    for expected in _expected_records(manifest):
        if record := found.get((expected.kind, expected.duty, expected.slot)):
            what = f"{expected.title}: {'done' if record.ok else 'not done'}"
            timeline.append(Moment(f"{record.time or 0:g}s", expected.writer, what))
        else:
            timeline.append(Moment("", expected.writer, f"{expected.title} is lost", hole=True))
    return timeline
