"""Any JSON Lines log with one event to a line, read through a small mapping of keys. Also our own flat records."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec

from logwitness.auditor.readers.protocol import Reading, as_arguments, as_id, as_text, as_truth, first_of, hole, sealed
from logwitness.base.errors import Invalid
from logwitness.base.record import EVENT, RECEIPT, Record
from logwitness.seal.kinds import DONE, SEAL, classify_event

USUAL_KEYS = {
    "episode": ("episode", "episode_id", "conversation_id", "session_id", "run_id", "trace_id", "task_id"),
    "role": ("role", "agent", "agent_name"),
    "tool": ("tool", "tool_name"),
    "time": ("time", "timestamp", "ts", "@timestamp"),
    "args": ("args", "arguments"),
    "ok": ("ok", "success", "status"),
    "text": ("text",),
    "result": ("result", "output"),
    "id": ("event_id",),
}
_OUR_FIELDS = frozenset(Record.__struct_fields__)
_LATEST_EPOCH_S = 1e11  # Larger numbers are in milli-, micro- or nanoseconds.
_encode = msgspec.json.Encoder(order="sorted").encode


def _get(event: dict[str, Any], what: str, reading: Reading) -> Any:
    if key := reading.keys.get(what) or (what == "episode" and reading.episode_key):
        if (found := first_of(event, (key,))) is not None:
            reading.keys_found.add(key)
        return found
    if what == "episode":  # Of a session and a run, say, only one is the episode throughout a file.
        reading.file_key = reading.file_key or next(
            (key for key in USUAL_KEYS[what] if event.get(key) is not None), None
        )
        return event.get(reading.file_key or "")
    return first_of(event, USUAL_KEYS[what])


def episode_of(event: dict[str, Any], reading: Reading) -> str | None:
    return as_id(event.get("episode") if SEAL in event else _get(event, "episode", reading))


def time_of(event: dict[str, Any], reading: Reading) -> float | None:
    """Raises ValueError or OverflowError."""
    return _seconds(_get(event, "time", reading))


def names_a_tool(value: Any, reading: Reading) -> bool:
    return isinstance(value, dict) and value.get("role") != "tool" and isinstance(_get(value, "tool", reading), str)


def is_surely_one(value: Any, reading: Reading) -> bool:
    """An event may quote a chat, or look like one of its messages."""
    marked = isinstance(value, dict) and (SEAL in value or "event" in value or names_a_tool(value, reading))
    return marked and recognises(value, reading)


def recognises(value: Any, reading: Reading) -> bool:
    return isinstance(value, dict) and episode_of(value, reading) is not None


def _seconds(value: object) -> float | None:
    """A number since the epoch, or ISO 8601, taken as UTC if it names no zone. Raises ValueError."""
    if value is None:
        return None
    try:
        seconds = float(str(value))
    except ValueError:
        moment = datetime.fromisoformat(str(value).strip().removesuffix(" UTC"))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if not math.isfinite(seconds):
        raise ValueError(value)
    while seconds > _LATEST_EPOCH_S:
        seconds /= 1000
    return seconds


def _our_record(event: dict[str, Any], episode: str, reading: Reading) -> Record | None:
    if "kind" not in event or "id" not in event or not event.keys() <= _OUR_FIELDS or reading.keys:
        return None
    try:
        record = msgspec.convert(event, Record)
    except msgspec.ValidationError:
        return None
    record.episode, record.source = episode, reading.source
    return record


def read(value: Any, reading: Reading, damage: str) -> Iterator[Record]:
    episode = episode_of(value, reading) or ""
    if damage:
        last = list(value.values())[-1]
        if not isinstance(last, str) and as_id(last) == episode:  # The cut may have taken some of its digits.
            reading.unattributed.line = reading.unattributed.line or damage
        else:
            yield hole(episode, damage, reading.source)
    elif ours := _our_record(value, episode, reading):
        yield ours
    else:
        try:
            yield _record(value, episode, reading)
        except Invalid as error:
            yield hole(episode, reading.lose(error.cause), reading.source)


def _record(event: dict[str, Any], episode: str, reading: Reading) -> Record:
    is_sealed = SEAL in event
    tool, text, args = (_get(event, key, reading) for key in ("tool", "text", "args"))
    kind, name = classify_event(event, event.get("tool") if tool is None and is_sealed else tool, text)
    try:
        time = None if is_sealed else time_of(event, reading)
    except (ValueError, OverflowError):
        raise Invalid("the time is neither a number nor ISO 8601, such as 2026-01-31T09:00:00Z", "") from None
    if kind == EVENT and args is not None and (not name or "tool" in name.lower()):
        raise Invalid("a line has arguments and names no tool", "")

    shown = text if text is not None else _get(event, "result", reading)
    ok = as_truth(event.get(DONE) if kind == RECEIPT else _get(event, "ok", reading))
    if type(event.get("status")) is int and not {"ok", "success"} & event.keys() and "ok" not in reading.keys:
        ok = None  # 0 is success to a shell and failure to others.
    role = as_id(_get(event, "role", reading)) or ""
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
    if _get(event, "id", reading) is not None:
        return digest  # Not the id itself, which two writers may each count from 1.
    if time is None:
        return f"{digest}@{reading.line}"
    if reading.this_second[0] != time or not time.is_integer():
        reading.this_second = (time, Counter())
    reading.this_second[1][digest] += 1
    return f"{digest}#{reading.this_second[1][digest]}"
