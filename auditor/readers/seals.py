"""Seals, outlines and their copies, moved from where a log keeps them into records."""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec.structs import replace

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.protocol import hole
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.redaction import CUT, USUAL_REDACTION
from logwitness.base.record import END, EVENT, KINDS, Record, body_of
from logwitness.seal.chain import read_label, role_of
from logwitness.seal.kinds import COPY, KIND, OUTLINE, OUTLINE_ALONE, SEAL
from logwitness.seal.notes import Notes
from logwitness.seal.outline import Outline

T = TypeVar("T")

CARRIED, ALONE = "carried", "alone"
"""How a copy was written: as part of a later record, or on its own."""
CUT_OUTLINE = "an outline is cut short or altered"


class Stamp(msgspec.Struct, gc=False):
    by: str
    seq: Annotated[int, msgspec.Meta(gt=0, lt=2**53)]
    prev: list[Any]
    lag: int | None = None
    at: float | None = None
    links: list[str] | None = None
    notes: Notes | None = None


class _Copy(msgspec.Struct, gc=False):
    episode: str
    seal: Stamp
    outline: Outline


def read_whole(written: object, shape: type[T]) -> T | None:
    """Read a text of JSON, or the object that it stands for. Give None unless it is whole; a number may be a text."""
    try:
        if isinstance(written, str):
            return msgspec.json.decode(written, type=shape, strict=False)
        return None if isinstance(written, dict) and CUT in written else msgspec.convert(written, shape, strict=False)
    except (ValueError, RecursionError):
        return None


def sealed(record: Record, fields: Mapping[str, Any], stamp: Stamp | None, reading: Reading) -> Record:
    """Give a record the stamp that was read from its fields. If that was not whole, it is damage."""
    if stamp is None:
        record.body["broken_seal"] = reading.note("a seal is cut short or altered")
        return record
    outline = read_whole(fields[OUTLINE], Outline) if record.kind == END and OUTLINE in fields else None
    if outline is None and OUTLINE in fields:
        reading.note(CUT_OUTLINE)
    return _stamped(record, stamp, outline, reading)


def is_only_a_copy(fields: Mapping[str, Any]) -> bool:
    return SEAL not in fields and fields.get(KIND) == OUTLINE_ALONE


def copy_in(fields: Mapping[str, Any], episode: str, reading: Reading, *, of_spans: bool) -> Iterator[Record]:
    """Yield the end of a turn, if a line or a span of this episode holds a copy of one."""
    copy, is_alone = read_whole(fields.get(COPY), _Copy), is_only_a_copy(fields)
    if copy is None or (name := episode if is_alone else reading.episode_id(copy.episode)) is None:
        why = reading.note("the copy of an outline is cut short or altered")
        if is_alone:
            yield hole(episode, why, reading.source, remedy=remedies.CUT_SEAL)
        return
    body = {"copy": ALONE if is_alone else CARRIED}
    end = Record("", name, "", END, body=body, start=copy.outline.began if of_spans else None, source=reading.source)
    end = _stamped(end, copy.seal, copy.outline, reading)
    end.id = f"{end.id}/{body['copy']}"
    yield end


def _stamped(record: Record, stamp: Stamp, outline: Outline | None, reading: Reading) -> Record:
    record.id, record.writer, record.seq = f"{stamp.by}/{stamp.seq}", stamp.by, stamp.seq
    record.role = role_of(stamp.by) or record.role
    record.prev = tuple([_legible(label) if type(label) is str else "" for label in stamp.prev])
    record.lag = stamp.lag if stamp.lag and 0 < stamp.lag < stamp.seq else 0
    if stamp.at is not None and math.isfinite(stamp.at):
        record.time = stamp.at
    if stamp.links is not None:
        record.body["links"] = stamp.links
    if stamp.notes:
        record.body["notes"] = msgspec.to_builtins(stamp.notes)
        for conversation in stamp.notes.conversations:
            if conversation.key == reading.episode_key and (name := reading.episode_id(conversation.id)):
                reading.keys_found.add(conversation.key)
                reading.place_trace(str(record.episode), name, by_root=conversation.number > 0)
    if outline:
        record.body["outline"] = _plain(outline)
    return record


def with_checked_outline(record: Record) -> Record:
    """A flat record holds its outline in its body. One that is not whole is left out, as if it had been lost."""
    if "outline" not in body_of(record):
        return record
    body = dict(record.body)
    if outline := read_whole(body.pop("outline"), Outline):
        body["outline"] = _plain(outline)
    return replace(record, body=body)


def without_event_labels(record: Record) -> Record:
    """Have its seal and its outline name no kind where they say event, which the sealer may have said of a call."""
    record = replace(record, prev=tuple(map(_unless_an_event, record.prev)))
    if outline := body_of(record).get("outline"):
        record.body = record.body | {"outline": outline | {"kinds": list(map(_unless_an_event, outline["kinds"]))}}
    return record


def _unless_an_event(label: str) -> str:
    return "" if read_label(label)[0] == EVENT else label


def _plain(outline: Outline) -> dict[str, Any]:
    return {"kinds": list(map(_legible, outline.kinds)), "order": outline.order, "began": outline.began}


@lru_cache(maxsize=4096)
def _legible(label: str) -> str:
    """A label that was changed on its way says nothing of the record before it."""
    return label if read_label(label)[0] in KINDS and not USUAL_REDACTION.hides(label) else ""
