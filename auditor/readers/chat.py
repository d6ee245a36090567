"""Chat lists, as OpenAI, Ollama, tau-bench and Anthropic write them."""

from collections.abc import Iterator
from typing import Any

from logwitness.auditor.readers.protocol import (
    Reading,
    as_arguments,
    as_id,
    as_text,
    dig,
    failed,
    first_of,
    hole,
    items,
    mappings,
)
from logwitness.base.record import MESSAGE, META, RESULT, TOOL, Record

_LISTS = ("messages", "traj", "history")
_IDS = ("episode", "episode_id", "id", "conversation_id", "session_id", "run_id", "trace_id")
_SPEAKERS = ("system", "developer", "user", "assistant", "tool", "function")
_ANSWERS = "info"  # tau-bench keeps the right answers here, and an auditor must not see the truth.


def is_message(value: object) -> bool:
    return isinstance(value, dict) and value.get("role") in _SPEAKERS and ("content" in value or "tool_calls" in value)


def _messages(value: Any) -> list[Any] | None:
    if isinstance(value, list):
        return value if any(map(is_message, value[:5])) else None
    lists = [found for key in _LISTS if isinstance(found := value.get(key), list)]
    return next((found for found in lists if any(map(is_message, found))), [] if [] in lists else None)


def recognises(value: Any, reading: Reading) -> bool:
    return _messages(value) is not None


def named_episode(value: dict[str, Any], reading: Reading) -> str | None:
    if reading.episode_key and (named := as_id(dig(value, reading.episode_key))):
        reading.keys_found.add(reading.episode_key)
        return named
    if task := as_id(value.get("task_id")):
        return f"{task}-{trial}" if (trial := as_id(value.get("trial"))) else task
    return as_id(first_of(value, _IDS))


def read(value: Any, reading: Reading, damage: str) -> list[Record]:
    messages = _messages(value) or []
    outer = {key: item for key, item in value.items() if key != _ANSWERS} if isinstance(value, dict) else {}
    episode, source = named_episode(outer, reading) or reading.name_from_file(), reading.new_document()
    records = [Record(META, episode, "", META, body={"attributes": reading.kept(outer)}, source=source)]
    for position, message in enumerate(messages[:-1] if damage else messages, start=1):
        try:
            records += list(_records(message, episode, source, position))
        except (KeyError, TypeError, AttributeError):
            why = reading.lose(f"message {position} of {episode} lacks its role or a tool's name")
            records.append(hole(episode, why, source, position))
    if damage or not messages:
        records.append(hole(episode, damage or "the list of messages is empty", source, len(messages)))
    return records


def _records(message: dict[str, Any], episode: str, source: int, position: int) -> Iterator[Record]:
    speaker, content = message["role"].lower(), message.get("content")

    def record(index: object, role: str, kind: str, name: str, body: dict[str, Any], ok: bool | None = None) -> Record:
        return Record(
            f"{position}.{index}", episode, role, kind, name, ok=ok, body=body, source=source, position=position
        )

    def result(index: object, name: object, call: object, text: str, is_error: object) -> Record:
        ok = not (is_error or failed(text))
        return record(index, "tool", RESULT, str(name or ""), {"text": text, "call": as_id(call)}, ok)

    if speaker in ("tool", "function"):
        name = message.get("name") or message.get("tool_name")
        yield result(0, name, message.get("tool_call_id"), as_text(content), message.get("is_error"))
        return

    role, blocks = str(message.get("name") or speaker), mappings(content)
    calls = [*items(message.get("tool_calls")), *(block for block in blocks if block.get("type") == "tool_use")]
    if legacy := message.get("function_call"):
        calls.append(legacy)
    results = [block for block in blocks if block.get("type") == "tool_result"]
    for index, block in enumerate(results):
        yield result(f"r{index}", None, block.get("tool_use_id"), as_text(block.get("content")), block.get("is_error"))
    text = as_text([block for block in blocks if block not in results] if results else content)
    if text or not (calls or results):
        yield record(0, role, MESSAGE, speaker, {"text": text})
    for index, call in enumerate(calls, start=1):
        function = call.get("function") or call
        arguments = as_arguments(function.get("arguments", function.get("input")))
        if not (tool := function["name"].strip()):
            raise KeyError("name")
        yield record(index, role, TOOL, tool, {"args": arguments, "call": as_id(call.get("id"))})
