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
"""By these the auditor tells a call too, and a seal does not."""

_OURS = (RECEIPT, HANDOFF, TAKEOVER, END)
_MODEL_CALLS = ("chat", "text_completion", "generate_content")


def _ours(fields: Mapping[str, Any]) -> tuple[str, str] | None:
    return (fields[KIND], str(fields.get(NAME, ""))) if fields.get(KIND) in _OURS else None


def classify_event(event: Mapping[str, Any], tool: object, text: object) -> tuple[str, str]:
    """Give an event's kind and name. `tool` and `text` are its values for those, wherever it keeps them."""
    if ours := _ours(event):
        return ours
    if tool is not None and (name := str(tool).strip()):
        return TOOL, name
    if text is not None:
        return MESSAGE, str(event.get("speaker") or "assistant")
    return EVENT, str(event.get("event", ""))


def classify_span(name: str, attributes: Mapping[str, Any]) -> tuple[str, str]:
    if ours := _ours(attributes):
        return ours
    operation, inferred = attributes.get("gen_ai.operation.name"), attributes.get("openinference.span.kind")
    if operation == "execute_tool" or (
        operation is None and ("gen_ai.tool.name" in attributes or name.startswith("execute_tool "))
    ):
        return TOOL, str(attributes.get("gen_ai.tool.name") or name.removeprefix("execute_tool "))
    if inferred == "TOOL":
        return TOOL, str(attributes.get("tool.name") or name)
    if operation in _MODEL_CALLS or inferred == "LLM":
        return MESSAGE, "assistant"
    return EVENT, name
