"""Chat lists, as OpenAI, Ollama, tau-bench and Anthropic write them."""

from typing import Any, NamedTuple

from logwitness.auditor.readers.protocol import Reader, hole
from logwitness.auditor.readers.reading import Reach, Reading
from logwitness.auditor.readers.values import as_arguments, as_id, as_text, dig, failed, first_of, mappings
from logwitness.base.record import MESSAGE, META, RESULT, TOOL, Record

_LISTS = ("messages", "traj", "history")
_IDS = ("episode", "episode_id", "id", "conversation_id", "session_id", "run_id", "trace_id")
_SPEAKERS = ("system", "developer", "user", "assistant", "tool", "function")
_ANSWERS = "info"  # tau-bench keeps the right answers here, and an auditor must not see the truth.


class _Piece(NamedTuple):
    """One of the things that a message holds: its text, a call or a result."""

    role: str
    kind: str
    name: str
    body: dict[str, Any]
    ok: bool | None = None


class ChatReader(Reader):
    damage_reach = Reach.EPISODE
    quotable = True

    def recognises(self, value: Any, reading: Reading) -> bool:
        return _messages(value) is not None

    def read(self, value: Any, reading: Reading) -> list[Record]:
        return _records(value, reading, damage="")

    def read_damaged(self, value: Any, reading: Reading, why: str) -> list[Record]:
        return _records(value, reading, damage=why)


def is_message(value: object) -> bool:
    return isinstance(value, dict) and value.get("role") in _SPEAKERS and ("content" in value or "tool_calls" in value)


def _messages(value: Any) -> list[Any] | None:
    if isinstance(value, list):
        return value if any(map(is_message, value[:5])) else None
    lists = [found for key in _LISTS if isinstance(found := value.get(key), list)]
    return next((found for found in lists if any(map(is_message, found))), [] if [] in lists else None)


def _named_episode(value: dict[str, Any], reading: Reading) -> str | None:
    if reading.episode_key and (named := as_id(dig(value, reading.episode_key))):
        reading.keys_found.add(reading.episode_key)
        return named
    if task := as_id(value.get("task_id")):
        return f"{task}-{trial}" if (trial := as_id(value.get("trial"))) else task
    return as_id(first_of(value, _IDS))


def _records(value: Any, reading: Reading, damage: str) -> list[Record]:
    messages = _messages(value) or []
    outer = {key: item for key, item in value.items() if key != _ANSWERS} if isinstance(value, dict) else {}
    episode, source = _named_episode(outer, reading) or reading.name_from_file(), reading.new_document()
    records = [Record(META, episode, "", META, body={"attributes": reading.kept(outer)}, source=source)]
    for position, message in enumerate(messages[:-1] if damage else messages, start=1):
        try:
            for index, (role, kind, name, body, ok) in enumerate(_pieces(message)):
                number = f"{position}.{index:03}"
                records.append(
                    Record(number, episode, role, kind, name, None, ok, body=body, source=source, position=position)
                )
        except (KeyError, TypeError, AttributeError):
            why = reading.note(f"message {position} of {episode} lacks its role or a tool's name")
            records.append(hole(episode, why, source, position))
    if damage or not messages:
        records.append(hole(episode, damage or "the list of messages is empty", source, len(messages)))
    return records


def _pieces(message: dict[str, Any]) -> list[_Piece]:
    """List a message's result, or else what the message says and then the calls that it makes."""
    speaker, content = message["role"].lower(), message.get("content")
    if speaker in ("tool", "function"):
        name = message.get("name") or message.get("tool_name")
        return [_result(name, message.get("tool_call_id"), as_text(content), message.get("is_error"))]

    role, calls = str(message.get("name") or speaker), message.get("tool_calls") or []
    if legacy := message.get("function_call"):
        calls = [*calls, legacy]
    parts: list[_Piece] = []
    if isinstance(content, list):
        blocks = mappings(content)
        calls = [*calls, *(block for block in blocks if block.get("type") == "tool_use")]
        results = [block for block in blocks if block.get("type") == "tool_result"]
        parts += [_result(None, r.get("tool_use_id"), as_text(r.get("content")), r.get("is_error")) for r in results]
        content = [block for block in content if block not in results]
    if (text := as_text(content)) or not (calls or parts):
        parts.append(_Piece(role, MESSAGE, speaker, {"text": text}))
    for call in calls:
        function = call.get("function") or call
        if not (tool := function["name"].strip()):
            raise KeyError("name")
        arguments = as_arguments(function.get("arguments", function.get("input")))
        parts.append(_Piece(role, TOOL, tool, {"args": arguments, "call": as_id(call.get("id"))}))
    return parts


def _result(name: object, call: object, text: str, is_error: object) -> _Piece:
    ok = not (is_error or failed(text))
    return _Piece("tool", RESULT, str(name or ""), {"text": text, "call": as_id(call)}, ok)
