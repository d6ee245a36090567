"""Any JSON Lines log with one event to a line, read through a small mapping of keys. Also our own flat records."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from logwitness.auditor.maybe import agreed
from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.calls_in_text import COMMANDS_IN_TEXT, has_call_markup
from logwitness.auditor.readers.completeness import calls_itself_partial, chain_link, tells_of_loss
from logwitness.auditor.readers.keys import USUAL_KEYS, episode_of, look_up, names_a_tool, time_of, tools_beside
from logwitness.auditor.readers.mentions import Mention, as_call, calls_under
from logwitness.auditor.readers.phases import NOT_RUN, STARTS_AND_ENDS, Phase, phase_of, stated_times
from logwitness.auditor.readers.protocol import Reader, hole
from logwitness.auditor.readers.reading import Reach, Reading
from logwitness.auditor.readers.seals import (
    CUT_OUTLINE,
    Stamp,
    copy_in,
    is_only_a_copy,
    read_whole,
    sealed,
    with_checked_outline,
    without_event_labels,
)
from logwitness.auditor.readers.success import is_exit_code, stated_by_flag, stated_within
from logwitness.auditor.readers.times import seconds
from logwitness.auditor.readers.values import as_arguments, as_id, as_result, as_text, as_truth, first_of, is_blank
from logwitness.base.errors import Invalid, quote
from logwitness.base.record import EVENT, KINDS, MESSAGE, RECEIPT, TOOL, Record, body_of
from logwitness.seal.kinds import COPY, DONE, SEAL, classify_event

_OUR_FIELDS = frozenset(Record.__struct_fields__)
_CALL_IDS = ("tool_call_id", "tool_use_id", "call_id", "toolCallId", "toolUseId", "callId")
_NOT_TOOL_NAMES = frozenset([*USUAL_KEYS["episode"], *USUAL_KEYS["role"], *USUAL_KEYS["ok"], "level", "logger", "text"])
_TALK = frozenset(["content", "prompt", "completion", "response", "reply", "answer", "messages"])
_encode = msgspec.json.Encoder(order="sorted").encode


class EventReader(Reader):
    name = "JSON Lines events"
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
        if COPY in value or is_only_a_copy(value):
            yield from (_by_own_keys(end, reading) for end in copy_in(value, episode, reading, of_spans=False))
            if is_only_a_copy(value):
                return
            value = {key: item for key, item in value.items() if key != COPY}
        try:
            yield _our_record(value, episode, reading) or _record(value, episode, reading)
        except Invalid as error:
            yield hole(episode, reading.note(error.cause), reading.source, remedy=error.remedy)

    def read_damaged(self, value: Any, reading: Reading, why: str) -> Iterator[Record]:
        episode, last = episode_of(value, reading) or "", list(value.values())[-1]
        lost_digits = not isinstance(last, str) and as_id(last) == episode
        ran_into_the_next_record = episode.endswith("{")
        if lost_digits or ran_into_the_next_record:
            reading.unattributed.add(why, Reach.RECORD)
        else:
            yield hole(episode, why, reading.source, remedy=remedies.DAMAGED)


def _our_record(event: dict[str, Any], episode: str, reading: Reading) -> Record | None:
    if "kind" not in event or "id" not in event or not event.keys() <= _OUR_FIELDS or reading.keys:
        return None
    try:
        record = msgspec.convert(event, Record)
    except msgspec.ValidationError:
        return None
    if record.kind not in KINDS:
        return None
    record.episode, record.source = episode, reading.source
    if body := body_of(record):
        text, attributes = body.get("text"), body.get("attributes")
        record.body = {key: as_id(body[key]) for key in ("call", "span") if key in body} | {
            "links": body.get("links"),
            "args": as_arguments(body.get("args")),
            "text": None if text is None else as_result(text),
            "attributes": attributes if isinstance(attributes, dict) else None,
        }
        if "outline" in body:
            record.body["outline"] = body["outline"]
    checked = with_checked_outline(record)
    if "outline" in body and "outline" not in checked.body:
        reading.note(CUT_OUTLINE)
    return checked


def _record(event: dict[str, Any], episode: str, reading: Reading) -> Record:
    is_sealed = SEAL in event
    tool, text, args = (look_up(event, key, reading) for key in ("tool", "text", "args"))
    kind, name = classify_event(event, event.get("tool") if tool is None and is_sealed else tool, text)
    try:
        time = None if is_sealed else time_of(event, reading)
        printed_at = seconds(reading.printed_at or None) if time is None and not is_sealed else None
    except (ValueError, OverflowError):
        remedy = "Write times such as 2026-01-31T09:00:00Z, or name another key with `keys: {time: ...}`."
        raise Invalid("the time is neither a number nor ISO 8601", remedy) from None
    if kind == TOOL and isinstance(tool, dict | list | bool):
        raise Invalid("a tool's name is not a text", "Give the path to the name, as in `keys: {tool: tool.name}`.")

    if kind == EVENT and not is_sealed and tells_of_loss(name):
        raise Invalid(f"the log says {quote(name)}", remedies.LOST)

    shown = text if text is not None else look_up(event, "result", reading)
    if shown is None and "" in map(event.get, USUAL_KEYS["result"]):
        shown = ""
    body: dict[str, Any] = {
        "args": as_arguments(args),
        "text": None if shown is None else as_text(shown) if kind == MESSAGE else as_result(shown),
        "attributes": reading.kept(event),
    }
    if link := chain_link(event):
        body["link"] = link
    if call_id := as_id(first_of(event, _CALL_IDS)):
        body["call_id"] = call_id
    phase = phase_of(event) if kind == TOOL or (kind == EVENT and call_id) else Phase()
    if phase.meaning:
        body["phase"] = phase.meaning
    if kind == TOOL:
        _note_details_of_call(event, phase, body, reading)
        if not STARTS_AND_ENDS.isdisjoint(event) and (lasted := stated_times(event, time)):
            body["lasted"] = lasted
        if reading.keys and (others := tools_beside(event, reading)):
            body["mentions"] = [Mention(name) for name in others]
    elif kind in (EVENT, MESSAGE) and not reading.is_no_call(str(event.get("event", ""))):
        _note_unread_calls(event, kind, body, reading)
    ok = as_truth(event.get(DONE)) if kind == RECEIPT else _succeeded(event, phase, body["text"], reading)
    role = as_id(look_up(event, "role", reading)) or ""
    if role in ("assistant", "tool") and "role" not in reading.keys:  # That is a chat's speaker, and no agent's name.
        role = as_id(first_of(event, USUAL_KEYS["role"][1:])) or role
    record = Record(
        _identity(event, time, reading),
        episode,
        role,
        kind,
        name,
        time=time if printed_at is None else printed_at,
        ok=ok,
        body=body,
        source=reading.source,
        position=reading.line,
    )
    if not is_sealed:
        return record
    if reading.episode_key and (named := reading.episode_id(look_up(event, "episode", reading))):
        reading.place_trace(episode, named)
    return _by_own_keys(sealed(record, event, read_whole(event[SEAL], Stamp), reading), reading)


def _by_own_keys(record: Record, reading: Reading) -> Record:
    """The sealer did not know the policy's keys, so what it took for a plain event may be a call or a message."""
    return without_event_labels(record) if reading.keys.keys() & {"tool", "text"} else record


def _succeeded(event: dict[str, Any], phase: Phase, result: str | None, reading: Reading) -> bool | None:
    stated = look_up(event, "ok", reading)
    if "ok" in reading.keys:
        ok = as_truth(stated)
        if type(stated) is int and is_exit_code(reading.keys["ok"]):
            return stated == 0
    elif (ok := stated_by_flag(event)) is None and type(event.get("status")) is not int:
        ok = as_truth(stated)  # A status of 0 is success to a shell and failure to others.
    if ok is None and event.get("error"):
        return False
    if ok is None and phase.failed:
        ok = False
    return agreed(ok, stated_within(result))


def _note_details_of_call(event: dict[str, Any], phase: Phase, body: dict[str, Any], reading: Reading) -> None:
    if phase.meaning == NOT_RUN and reading.is_no_call(phase.label):
        body["no_call"] = phase.label
    elif phase.meaning == NOT_RUN:
        body["doubt"] = (f"line {reading.line} says {quote(phase.label)}, and may be no call", remedies.NOT_RUN)
    if calls_itself_partial(event):  # It does not say which value was cut, so any may be.
        body["cut"] = True


def _note_unread_calls(event: dict[str, Any], kind: str, body: dict[str, Any], reading: Reading) -> None:
    """Note whatever suggests that a line which names no tool is a call all the same, or holds some."""
    if own := as_call(event) or _call_by_other_signs(event, kind, reading):
        body["unread"] = own._replace(name="") if own.name == event.get("action") else own  # It may be a mere verb.
    if inner := calls_under(event):
        body["mentions"] = inner
    if kind == EVENT and not _TALK.isdisjoint(event):
        body["talk"] = True
    if kind == MESSAGE and event.get("speaker") not in ("user", "system") and has_call_markup(body["text"]):
        body["commands"] = COMMANDS_IN_TEXT


def _call_by_other_signs(event: dict[str, Any], kind: str, reading: Reading) -> Mention | None:
    tool_keys = [reading.keys["tool"]] if "tool" in reading.keys else USUAL_KEYS["tool"]
    has_arguments = look_up(event, "args", reading) is not None or isinstance(event.get("command"), str)
    has_a_name = kind == MESSAGE or not is_blank(event.get("event"))
    has_a_blank_tool = any(key in event for key in tool_keys)
    if (has_a_blank_tool and (has_arguments or not has_a_name)) or (has_arguments and not has_a_name):
        return Mention()
    if has_arguments and "tool" in str(event.get("event", "")).lower():
        return Mention()
    for key, value in event.items():
        if isinstance(value, str) and key not in _NOT_TOOL_NAMES and reading.is_tool_of_a_duty(value):
            return Mention(value, as_id(first_of(event, _CALL_IDS)))
    return None


def is_known_by_its_line(record: Record) -> bool:
    """Say whether an event had no id and no time, so that only its place tells it from a repeat."""
    return record.time is None and str(record.id).endswith(f"@{record.position}")


def _identity(event: dict[str, Any], time: float | None, reading: Reading) -> str:
    """Equal lines at different places are copies only if they have an id, or a time that they do not share in a row."""
    digest = hashlib.blake2b(_encode(event), digest_size=10).hexdigest()
    if look_up(event, "id", reading) is not None:
        return digest  # Not the id itself, which two writers may each count from 1.
    if time is None:
        return f"{digest}{reading.printed_at}@{reading.line}"
    if reading.latest_time != time or not time.is_integer():
        reading.latest_time, reading.seen_at_latest_time = time, Counter()
    reading.seen_at_latest_time[digest] += 1
    return f"{digest}#{reading.seen_at_latest_time[digest]}"
