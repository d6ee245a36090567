"""Episodes of a cell opened up, from its counted fields and any steps."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from logwitness.auditor.cell_audit import CellAudit
from logwitness.auditor.explanation import Conclusion, Explanation, explain_case
from logwitness.auditor.fields.evidence import Evidence, Finding
from logwitness.auditor.fields.manifest import Manifest
from logwitness.auditor.fields.stores import blind_spot
from logwitness.auditor.policy.review import ReviewPoint
from logwitness.auditor.rules import Verdict
from logwitness.auditor.rules.protocol import chances_in_words
from logwitness.auditor.timeline import Moment
from logwitness.base.record import FIELD, RECEIPT, Record
from logwitness.base.text import count, listing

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
    graph, said = evidence.receipts
    for index, duty in enumerate(evidence.duties):
        done, not_done = int(evidence.done[0, index]), int(evidence.not_done[0, index])
        words = {
            evidence.duties[receipt.witness]: int(word)
            for receipt, word in zip(graph.receipts, said[0], strict=True)
            if receipt.duty == index
        }
        lost = manifest.fields - done - not_done
        why = [f"of {count(manifest.fields, 'field')}: {done} done, {not_done} not done, {lost} lost"]
        if manifest.receipts:
            why += _receipts_in_words(words)
        why += _conflicts(duty, done - not_done, words)
        yield Conclusion.of(duty, Finding(evidence.findings[0, index]), "; ".join(why))


def _says(word: int) -> str:
    return "done" if word > 0 else "not done"


def _receipts_in_words(words: dict[str, int]) -> Iterator[str]:
    """`words` has what each of a duty's witnesses says: 1, -1, or 0 if that is lost."""
    if not any(words.values()):
        yield "no receipt survived"
        return
    for witness, word in words.items():
        receipt = "the receipt" if len(words) == 1 else f"{witness}'s receipt"
        yield f"{receipt} says {_says(word)}" if word else f"{receipt} is lost"


def _conflicts(duty: str, own_word: int, words: dict[str, int]) -> Iterator[str]:
    """A role's own word is what most of its surviving fields say."""
    if against := [witness for witness, word in words.items() if word * own_word < 0]:
        verb = "says" if len(against) == 1 else "say"
        yield f"CONFLICT: {duty} says {_says(own_word)}, and {listing(against)} {verb} {_says(-own_word)}"
    elif {1, -1} <= {*words.values()}:
        yield "CONFLICT: its witnesses disagree"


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


def _expected_writes(manifest: Manifest) -> Iterator[list[_Expected]]:
    """Yield the records of each turn, after those of the turns that it waits for, and then the last receipts."""
    roles, graph = manifest.duties, manifest.graph

    def receipts(role: int, duties: tuple[int, ...]) -> list[_Expected]:
        return [_Expected(roles[role], RECEIPT, roles[duty]) for duty in duties if manifest.receipts]

    for role in graph.order:
        fields = [_Expected(roles[role], FIELD, roles[role], slot) for slot in range(manifest.fields)]
        yield fields + receipts(role, graph.handed_by(role))
    yield receipts(0, graph.subjects(0))


def _field_timeline(manifest: Manifest, records: list[Record]) -> list[Moment]:
    """Turns are told in order of time. One that left no record comes straight after those that it waited for."""
    found = {_Expected(record.role, record.kind, record.name, record.slot): record for record in records}
    graph, writes, times_s = manifest.graph, list(_expected_writes(manifest)), dict[int, float]()
    for role, write in zip(graph.order, writes, strict=False):
        own_s = (found[each].time or 0.0 for each in write if each in found)
        times_s[role] = max([0.0, *own_s, *(times_s[each] for each in graph.handed_by(role))])
    in_order = sorted(zip([*times_s.values(), math.inf], writes, strict=True), key=lambda pair: pair[0])
    return [_moment(expected, found.get(expected)) for _, write in in_order for expected in write]


def _moment(expected: _Expected, record: Record | None) -> Moment:
    if record is None:
        return Moment("", expected.writer, f"{expected.title} is lost", hole=True)
    return Moment(f"{record.time or 0:g}s", expected.writer, f"{expected.title}: {'done' if record.ok else 'not done'}")
