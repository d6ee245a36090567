"""A call's arguments and result, and a model's reply, taken out of what instrumentation wraps them in."""

import ast
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from logwitness.auditor.readers.redaction import BY_POSITION, CUT
from logwitness.auditor.readers.spans.conventions import EVENTS
from logwitness.auditor.readers.spans.model import SpanEvent
from logwitness.auditor.readers.values import as_arguments, as_result, as_text, as_truth, embedded_json, first_of

_LONGEST_LITERAL = 100_000
_MCP_FAILURE = re.compile(r'(?:.{0,60}"text": ?"|")?Error executing tool ')
"""An MCP client's span has only this text, and not the flag that says the call failed."""
_AROUND_A_MESSAGE = ("output", "data", "kwargs")
_AROUND_A_REPLY = ("text", "content", "parts", "message", "kwargs", "generations", "choices")


class _Wrapper(NamedTuple):
    holder: str
    """The key of the arguments."""
    always: frozenset[str]
    sometimes: frozenset[str] = frozenset()
    """The other keys that it has."""


_WRAPPERS = (
    _Wrapper("kwargs", frozenset(["args"]), frozenset(["sanitize_inputs_outputs"])),  # Any decorated function.
    _Wrapper("inputs", frozenset(["input_str"]), frozenset(["tags", "metadata", "kwargs"])),  # LangChain's callback.
    _Wrapper("arguments", frozenset(["tool_name"])),  # An MCP request, by OpenLLMetry.
)


def with_events(attributes: dict[str, Any], events: Iterable[SpanEvent]) -> dict[str, Any]:
    """Add the attributes that events stand for."""
    told = {
        attribute: value
        for name, fields in events
        for key, value in fields.items()
        if (attribute := EVENTS.get((name, key)))
    }
    return told | attributes if told else attributes


def arguments_of(written: object, attributes: Mapping[str, Any], kept: frozenset[str]) -> dict[str, Any] | None:
    """Give the tool's own arguments. A key of the wrapper stays beside them if it is among those `kept`."""
    fields = _python_literal(written) or as_arguments(written)
    if not fields:
        return fields
    for holder, always, sometimes in _WRAPPERS:
        if not (always <= fields.keys() <= always | sometimes | {holder}) or len(fields) < 2:
            continue
        outer, inner = {key: fields[key] for key in kept.intersection(fields)}, fields.get(holder)
        if not isinstance(inner, dict):
            return None if "input_str" in fields and not outer else fields  # That holds an argument with no name.
        if positional := fields.get("args"):  # What cannot be named is as good as cut off.
            inner = _by_name(positional, inner, attributes) or inner | {CUT: BY_POSITION}
        return outer | inner
    return fields


def _by_name(positional: object, named: dict[str, Any], attributes: Mapping[str, Any]) -> dict[str, Any]:
    """An argument that was passed by position can be named only if the tool has no other."""
    schema = as_arguments(attributes.get("tool.parameters")) or {}
    names = list(as_arguments(schema.get("properties")) or schema)
    if isinstance(positional, list) and len(positional) == len(names) == 1 and not named and CUT not in names:
        return {} if isinstance(positional[0], dict) else {names[0]: positional[0]}
    return {}


def _python_literal(written: object) -> dict[str, Any] | None:
    """LangChain's callbacks give the arguments as Python prints them."""
    if not isinstance(written, str) or not written.startswith("{'") or len(written) > _LONGEST_LITERAL:
        return None
    try:
        return as_arguments(json.dumps(ast.literal_eval(written)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


class Result(NamedTuple):
    text: str
    ok: bool | None = None


def result_of(written: object) -> Result:
    """LangChain gives the whole message that carries the result, with a status. MCP's blocks may come as Python."""
    if isinstance(written, str) and written.startswith("{'type': 'text'") and (block := _python_literal(written)):
        written = block
    is_wrapped = isinstance(written, str) and ('"tool_call_id"' in written or written.startswith('{"output":'))
    message = embedded_json(str(written)) if is_wrapped else written
    if isinstance(message, dict) and message.keys() == {"output", "kwargs"}:
        written = message["output"]
    while isinstance(message, dict) and CUT not in message:
        if message.get("type") == "tool" and {"content", "tool_call_id"} <= message.keys():
            return Result(as_result(message["content"]), as_truth(message.get("status")))
        message = first_of(message, _AROUND_A_MESSAGE)
    text = as_result(written)
    return Result(text, False if _MCP_FAILURE.match(text) else None)


def reply_of(written: object) -> dict[str, Any]:
    """Give the `text` of a model's reply for a record's body, with `cut` if it may be incomplete."""
    if isinstance(written, str) and written.startswith(("[{", '{"role"')):
        parsed = as_arguments(f'{{"all":{written}}}') or {}
        if parsed.keys() != {"all"}:
            return {"text": written, "cut": True}
        written = parsed["all"]
    return {} if (text := _said(written)) is None else {"text": text}


def _said(value: object) -> str | None:
    """Give None for an object in which no text is found, unless it is a part of another kind, such as a call."""
    if isinstance(value, list):
        parts = [_said(each) for each in value]
        return None if None in parts else "\n".join(filter(None, parts))
    if not isinstance(value, dict):
        return as_text(value)
    if (inner := first_of(value, _AROUND_A_REPLY)) is not None:
        return _said(inner)
    is_a_known_part = not value.keys().isdisjoint(("type", "role", "toolUse", "reasoningContent"))
    return as_text(value.get("refusal")) if is_a_known_part else None
