"""What kind of record a log event or a span is. Sealers and readers share this, so that they cannot disagree."""

from collections.abc import Mapping
from typing import Any

from logwitness.base.record import END, EVENT, HANDOFF, MESSAGE, RECEIPT, TAKEOVER, TOOL

SEAL = "logwitness.seal"
OUTLINE = "logwitness.outline"
COPY = "logwitness.copy"
"""It holds the last end of an earlier turn, with its outline."""
KIND = "logwitness.kind"
NAME = "logwitness.name"
DONE = "logwitness.done"
TICKET = "logwitness.ticket"
ATTEMPT = "logwitness.attempt"
TRACE_NUMBER = "logwitness.trace_number"

OUTLINE_ALONE = "outline"
"""The kind of a line or a span that is written only to hold a copy."""

KIND_KEYS = ("gen_ai.operation.name", "openinference.span.kind")
TOOL_NAME_KEYS = ("gen_ai.tool.name", "tool.name")
OTHER_KIND_KEYS = frozenset(
    ["mcp.method.name", "traceloop.span.kind", "langfuse.observation.type", "langsmith.span.kind", "ai.operationId"]
)
"""Further attributes that mark a call. The auditor reads them, and a sealer does not."""
HAND_OFF_TARGET = "gen_ai.handoff.to_agent"
"""The attribute under which a span, and its record, keep the agent that it hands over to."""

_OURS = (RECEIPT, HANDOFF, TAKEOVER, END)
_NAME_KEYS = ("tool", "speaker", NAME)
_MODEL_CALLS = ("chat", "text_completion", "generate_content")


def _name_as_text(name: object) -> str:
    """Give a name as JSON has it, which for an enum of texts is its value."""
    return str.__str__(name) if isinstance(name, str) else str(name)


def has_plain_names(event: Mapping[str, Any]) -> bool:
    """A name that is an object may hold anything, such as a call's arguments, and may be rendered in any way."""
    return type(event.get("tool")) is str or all(isinstance(event.get(key), str | int | None) for key in _NAME_KEYS)


def classify_event(event: Mapping[str, Any], tool: object, text: object) -> tuple[str, str]:
    """Give an event's kind and name. `tool` and `text` are its values for those, wherever it keeps them."""
    if KIND in event and event[KIND] in _OURS:
        return event[KIND], _name_as_text(event.get(NAME, ""))
    if tool is not None and (name := (tool if type(tool) is str else _name_as_text(tool)).strip()):
        return TOOL, name
    if text is not None:
        return MESSAGE, _name_as_text(event.get("speaker") or "assistant")
    return EVENT, str(event.get("event", ""))


def classify_span(name: str, attributes: Mapping[str, Any]) -> tuple[str, str]:
    if KIND in attributes and attributes[KIND] in _OURS:
        return attributes[KIND], _name_as_text(attributes.get(NAME, ""))
    operation, inferred = attributes.get("gen_ai.operation.name"), attributes.get("openinference.span.kind")
    if operation == "execute_tool" or (
        operation is None and ("gen_ai.tool.name" in attributes or name.startswith("execute_tool "))
    ):
        return TOOL, _name_as_text(attributes.get("gen_ai.tool.name") or name.removeprefix("execute_tool "))
    if inferred == "TOOL":
        return TOOL, _name_as_text(attributes.get("tool.name") or name)
    if operation in _MODEL_CALLS or inferred == "LLM":
        return MESSAGE, "assistant"
    return EVENT, name


def is_plainly_of(kind: str, name: str, attributes: Mapping[str, Any]) -> bool:
    """Say whether the auditor will surely take a span for the same kind, and the same tool, as the sealer has."""
    if kind == EVENT:
        may_hand_off = name.startswith("handoff to ") or HAND_OFF_TARGET in attributes
        return not may_hand_off and OTHER_KIND_KEYS.isdisjoint(attributes)
    return isinstance(attributes.get("gen_ai.tool.name") or attributes.get("tool.name", ""), str)
