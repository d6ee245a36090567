"""The items of OpenAI's Responses API, other than its messages. The Agents SDK and Codex keep them too."""

import re
from typing import Any, NamedTuple

from logwitness.auditor.maybe import every
from logwitness.auditor.readers.chats.model import Piece, answered, call, exited, not_understood, result, stand_in
from logwitness.auditor.readers.mentions import calls_under
from logwitness.auditor.readers.redaction import Redaction
from logwitness.auditor.readers.success import succeeded
from logwitness.auditor.readers.values import as_result, as_text, dig, first_of, mappings
from logwitness.base.record import EVENT, HOLE


class _Call(NamedTuple):
    """Where a type of call keeps things."""

    tool: str = ""
    """It is empty if the item names its tool."""
    arguments: str = ""
    """The key of an object that holds them."""
    fields: tuple[str, ...] = ()
    """The keys that are arguments themselves."""
    outcome: str = ""
    """The key of its result, if the server runs it. Then no output item follows."""


_CALLS = {
    "function_call": _Call(arguments="arguments"),
    "custom_tool_call": _Call(fields=("input",)),
    "local_shell_call": _Call("local_shell", "action"),
    "shell_call": _Call("shell", "action"),
    "apply_patch_call": _Call("apply_patch", "operation"),
    "computer_call": _Call("computer", "action", ("actions",)),
    "tool_search_call": _Call("tool_search", "arguments"),
    "clock_call": _Call("clock"),
    "program": _Call("program", fields=("code",)),
    "mcp_call": _Call(arguments="arguments", outcome="output"),
    "web_search_call": _Call("web_search", "action", outcome="results"),
    "file_search_call": _Call("file_search", fields=("queries",), outcome="results"),
    "code_interpreter_call": _Call("code_interpreter", fields=("code",), outcome="outputs"),
    "image_generation_call": _Call("image_generation", fields=("revised_prompt",), outcome="output"),
}
_OUTPUTS = frozenset([*(f"{kind}_output" for kind, row in _CALLS.items() if not row.outcome), "tool_search_output"])
_NO_STEPS = frozenset(
    [
        *("reasoning", "reasoning_deadline", "current_time_reminder", "configuration_update", "compaction_trigger"),
        *("mcp_list_tools", "mcp_approval_response", "additional_tools"),
    ]
)
_STAND_INS = frozenset(["compaction", "item_reference"])
_APPROVAL = "mcp_approval_request"
_ITEM_TYPES = frozenset([*_CALLS, *_OUTPUTS, *_NO_STEPS, *_STAND_INS, _APPROVAL])

_STATUSES = {"completed": True, "failed": False}
_FAILURE = re.compile(
    r"An error occurred while running the tool|Tool execution was not approved\.\Z|Tool '\S+' (?:not found|timed out)"
)
"""An output has no flag, so the Agents SDK says these."""


def is_item(value: dict[str, Any]) -> bool:
    return isinstance(kind := value.get("type"), str) and kind in _ITEM_TYPES


def from_item(item: dict[str, Any], redaction: Redaction) -> list[Piece]:
    kind = item["type"]
    if kind in _CALLS:
        return [_call(item, _CALLS[kind], redaction)]
    if kind in _OUTPUTS:
        return [_output(item, redaction)]
    if kind in _STAND_INS:
        return [stand_in()]
    if kind == _APPROVAL:  # If it is granted, an `mcp_call` follows.
        request = call("assistant", item.get("name"), item.get("arguments"), None)
        body = {"mentions": [(request.name, None, request.body.get("args"))]}
        return [request if request.kind == HOLE else Piece("assistant", EVENT, kind, body)]
    return [not_understood("holds a call", item)] if calls_under(item, but=("tools",)) else []


def _call(item: dict[str, Any], row: _Call, redaction: Redaction) -> Piece:
    arguments = item.get(row.arguments) or {key: item[key] for key in row.fields if key in item} or None
    request = call("assistant", row.tool or item.get("name"), arguments, first_of(item, ("call_id", "id")))
    if not row.outcome:
        return request
    outcome = item.get(row.outcome) or item.get("error")
    text = None if outcome is None else as_result(outcome)
    ok = False if item.get("error") else _STATUSES.get(str(item.get("status")))
    if ok is not False and text is not None:
        ok = succeeded(item, text, redaction)  # That a call was completed does not say that its tool did well.
    return answered(request, text, ok)


def _output(item: dict[str, Any], redaction: Redaction) -> Piece:
    output, kind = item.get("output", first_of(item, ("result", "tools"))), item["type"]
    commands = mappings(output) if kind == "shell_call_output" else []
    if commands:
        text: str | None = as_text([each.get(stream) for each in commands for stream in ("stdout", "stderr")])
        ok = every(*map(_ended_well, commands))
    else:
        text = None if output is None else as_result(output)
        is_stated = kind == "apply_patch_call_output"
        ok = _STATUSES.get(str(item.get("status"))) if is_stated else succeeded(item, text, redaction)
    if text and not commands and _FAILURE.match(text):
        ok = False
    elif ok and item.get("status") in ("incomplete", "in_progress"):
        ok = None
    call_id = first_of(item, ("call_id", "id"))
    return exited(call_id, text, ok) if commands else result(None, call_id, text, ok)


def _ended_well(command: dict[str, Any]) -> bool | None:
    if dig(command, "outcome.type") == "timeout":
        return False
    return code == 0 if type(code := dig(command, "outcome.exit_code")) is int else None
