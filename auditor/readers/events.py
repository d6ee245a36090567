"""Any JSON Lines log with one event to a line, read through a small mapping of keys. Also our own flat records."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from logwitness.auditor.readers.keys import episode_of, look_up, names_a_tool, time_of
from logwitness.auditor.readers.protocol import Reader, hole, sealed
from logwitness.auditor.readers.reading import Reach, Reading
from logwitness.auditor.readers.values import as_arguments, as_id, as_text, as_truth
from logwitness.base.errors import Invalid
from logwitness.base.record import EVENT, RECEIPT, Record
from logwitness.seal.kinds import DONE, SEAL, classify_event

_OUR_FIELDS = frozenset(Record.__struct_fields__)
_encode = msgspec.json.Encoder(order="sorted").encode


class EventReader(Reader):
    damage_reach = Reach.RECORD
    last_resort = True  # Among chats or spans, something that merely has an episode's id is a piece of one of them.

    def recognises(self, value: Any, reading: Reading) -> bool:
        return isinstance(value, dict) and episode_of(value, reading) is not None

    def insists(self, value: Any, reading: Reading) -> bool:
        """An event may quote a chat, or look like one of its messages."""
        marked = isinstance(value, dict) and (SEAL in value or "event" in value or names_a_tool(value, reading))
        return marked and self.recognises(value, reading)

    def read(self, value: Any, reading: Reading) -> Iterator[Record]:
        episode = episode_of(value, reading) or ""
        try:
            yield _our_record(value, episode, reading) or _record(value, episode, reading)
        except Invalid as error:
            yield hole(episode, reading.note(error.cause), reading.source)

    def read_damaged(self, value: Any, reading: Reading, why: str) -> Iterator[Record]:
        episode, last = episode_of(value, reading) or "", list(value.values())[-1]
        lost_digits = not isinstance(last, str) and as_id(last) == episode
        ran_into_the_next_record = episode.endswith("{")
        if lost_digits or ran_into_the_next_record:
            reading.unattributed.add(why, Reach.RECORD)
        else:
            yield hole(episode, why, reading.source)


def _our_record(event: dict[str, Any], episode: str, reading: Reading) -> Record | None:
    if "kind" not in event or "id" not in event or not event.keys() <= _OUR_FIELDS or reading.keys:
        return None
    try:
        record = msgspec.convert(event, Record)
    except msgspec.ValidationError:
        return None
    record.episode, record.source = episode, reading.source
    return record


def _record(event: dict[str, Any], episode: str, reading: Reading) -> Record:
    is_sealed = SEAL in event
    tool, text, args = (look_up(event, key, reading) for key in ("tool", "text", "args"))
    kind, name = classify_event(event, event.get("tool") if tool is None and is_sealed else tool, text)
    try:
        time = None if is_sealed else time_of(event, reading)
    except (ValueError, OverflowError):
        raise Invalid("the time is neither a number nor ISO 8601, such as 2026-01-31T09:00:00Z", "") from None
    if kind == EVENT and args is not None and (not name or "tool" in name.lower()):
        raise Invalid("a line has arguments and names no tool", "")

    shown = text if text is not None else look_up(event, "result", reading)
    ok = as_truth(event.get(DONE) if kind == RECEIPT else look_up(event, "ok", reading))
    if type(event.get("status")) is int and not {"ok", "success"} & event.keys() and "ok" not in reading.keys:
        ok = None  # 0 is success to a shell and failure to others.
    role = as_id(look_up(event, "role", reading)) or ""
    record = Record(
        _identity(event, time, reading),
        episode,
        role,
        kind,
        name,
        time=time,
        ok=False if ok is None and event.get("error") else ok,
        body={
            "args": as_arguments(args),
            "text": None if shown is None else as_text(shown),
            "attributes": reading.kept(event),
        },
        source=reading.source,
        position=reading.line,
    )
    if is_sealed and sealed(record, event[SEAL]).prev and reading.keys.keys() & {"tool", "text"}:
        # The sealer did not know the policy's keys, so what it took for a plain event may be a call or a message.
        record.prev = tuple("" if label == EVENT else label for label in record.prev)
    return record


def _identity(event: dict[str, Any], time: float | None, reading: Reading) -> str:
    """Equal lines at different places are copies only if they have an id, or a time that they do not share in a row."""
    digest = hashlib.blake2b(_encode(event), digest_size=10).hexdigest()
    if look_up(event, "id", reading) is not None:
        return digest  # Not the id itself, which two writers may each count from 1.
    if time is None:
        return f"{digest}@{reading.line}"
    if reading.latest_time != time or not time.is_integer():
        reading.latest_time, reading.seen_at_latest_time = time, Counter()
    reading.seen_at_latest_time[digest] += 1
    return f"{digest}#{reading.seen_at_latest_time[digest]}"
