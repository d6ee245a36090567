"""Any JSON Lines log with one event to a line, read through a small mapping of keys. Also our own flat records."""

import hashlib
import math
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec

from logwitness.auditor.readers.protocol import Reading, as_arguments, as_id, as_text, first_of, hole, sealed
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
_OK = dict.fromkeys(("true", "1", "ok", "yes", "success", "succeeded", "pass", "passed"), True)
_OK |= dict.fromkeys(("false", "0", "no", "error", "failure", "fail", "failed"), False)
_LATEST_EPOCH_S = 1e11  # Larger numbers are in milli-, micro- or nanoseconds.
_encode = msgspec.json.Encoder(order="sorted").encode


def _get(event: dict[str, Any], what: str, reading: Reading) -> Any:
    if key := reading.keys.get(what) or (what == "episode" and reading.episode_key):
        return first_of(event, (key,))
    return first_of(event, USUAL_KEYS[what])


def episode_of(event: dict[str, Any], reading: Reading) -> str | None:
    return as_id(event.get("episode") if SEAL in event else _get(event, "episode", reading))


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
        yield hole(episode, damage, reading.source)
        return
    if ours := _our_record(value, episode, reading):
        yield ours
        return
    is_sealed = SEAL in value
    tool, text = (value.get(key) if is_sealed else _get(value, key, reading) for key in ("tool", "text"))
    kind, name = classify_event(value, tool, text)
    try:
        time = None if is_sealed else _seconds(_get(value, "time", reading))
    except (ValueError, OverflowError):
        why = reading.lose("the time is neither a number nor ISO 8601, such as 2026-01-31T09:00:00Z")
        yield hole(episode, why, reading.source)
        return
    if kind == EVENT and not name and _get(value, "args", reading) is not None:
        yield hole(episode, reading.lose("a line has arguments and names no tool"), reading.source)
        return

    shown = text if text is not None else _get(value, "result", reading)
    body = {
        "args": as_arguments(_get(value, "args", reading)),
        "text": None if shown is None else as_text(shown),
        "attributes": reading.kept(value),
    }
    ok = bool(value.get(DONE)) if kind == RECEIPT else _OK.get(str(_get(value, "ok", reading)).lower())
    # Without an id, equal lines are copies if they carry a time. Without that too, they may be repeated steps.
    number = as_id(_get(value, "id", reading)) or hashlib.blake2b(_encode(value), digest_size=10).hexdigest()
    record = Record(
        number if time is not None else f"{number}@{reading.line}",
        episode,
        as_id(value.get("role") if is_sealed else _get(value, "role", reading)) or "agent",
        kind,
        name,
        time=time,
        ok=False if ok is None and value.get("error") else ok,
        body=body,
        source=reading.source,
        position=reading.line,
    )
    yield sealed(record, value[SEAL]) if is_sealed else record
