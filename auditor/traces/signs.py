"""Signs that an episode has lost something, which do not say where in it."""

from collections.abc import Iterator
from typing import Any

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.reading import UnattributedDamage
from logwitness.auditor.traces.steps import Step
from logwitness.base.errors import quote
from logwitness.base.record import MESSAGE, Record, body_of


def missing_parents(episode: str, orphans: list[Record], unsealed: list[Record]) -> list[Step]:
    of_spans = [f"the parent of {record.name or record.kind} is missing" for record in orphans if not record.writer]
    return [Step(None, lost=why) for why in dict.fromkeys([*of_spans, *_broken_chain(episode, unsealed)])]


def clashing_ids(records: list[Record]) -> list[Step]:
    return [Step(None, lost=why) for why in dict.fromkeys(_unlike_copies(records))]


def broken_seals(records: list[Record]) -> list[Step]:
    reasons = [body["broken_seal"] for body in map(body_of, records) if "broken_seal" in body]
    return [Step(None, lost=why, remedy=remedies.CUT_SEAL) for why in reasons[:1]]


def damage_elsewhere(records: list[Record], unsealed: list[Record], damage: UnattributedDamage) -> list[Step]:
    """Damage that names no episode touches each one that is spread over lines. A seal rules out a lost line."""
    if not (damage.line or damage.bulk or damage.step):
        return []
    reasons = []
    if any(record.source <= 0 for record in unsealed):
        reasons.append(damage.line or damage.bulk)
    if any(record.source <= 0 for record in records):
        reasons.append(damage.step)
    return [Step(None, lost=why, remedy=remedies.ELSEWHERE) for why in dict.fromkeys(reasons) if why]


def _broken_chain(episode: str, records: list[Record]) -> list[str]:
    """Tell of a line whose parent is missing. Only where some parent is found do these ids refer to lines at all."""
    links = [link for record in records if (link := body_of(record).get("link"))]
    known = {own for own, _ in links}
    if not any(parent in known for _, parent in links):
        return []
    missing = [parent for _, parent in links if parent not in (None, episode) and parent not in known]
    return [f"the parent {quote(parent)} of a line is missing" for parent in missing[:1]]


def _unlike_copies(records: list[Record]) -> Iterator[str]:
    """Of records that share an id, one is kept. If they differ, the other may have been another step."""
    first: dict[Any, Record] = {}
    for record in records:
        kept = first.setdefault(record.id, record)
        if kept is not record and _what_a_copy_shares(kept) != _what_a_copy_shares(record):
            yield f"two different records have the id {record.id}"


def _what_a_copy_shares(record: Record) -> tuple[str, str, Any]:
    """The user's message is not the user's any more where a sub-agent's thread repeats it."""
    body = body_of(record)
    return record.kind, "" if record.kind == MESSAGE and "thread" in body else record.name, body.get("args")
