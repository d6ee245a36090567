"""A span as a platform exports it: Phoenix, Langfuse, LangSmith and the OpenAI Agents SDK.

Their own fields become attributes that the conventions know.
"""

from collections.abc import Iterator
from typing import Any

from logwitness.auditor.readers.spans.model import Span, hex_id
from logwitness.auditor.readers.spans.opentelemetry import events_of
from logwitness.auditor.readers.times import seconds
from logwitness.auditor.readers.values import as_arguments, as_id, as_list, as_truth, dig, first_of
from logwitness.seal.kinds import HAND_OFF_TARGET

_CHILDREN = ("child_run_ids", "direct_child_run_ids", "child_runs", "observations")
_OPENAI_KINDS = {"function": "TOOL", "agent": "AGENT", "generation": "LLM", "response": "LLM"}
_OPENAI_OTHERS = ("custom", "handoff", "guardrail", "mcp_tools", "speech", "speech_group", "transcription")


def from_phoenix(row: dict[str, Any]) -> Span:
    """Read a span of its API, or a row of its data frame, which has a column for each attribute."""
    attributes = row.get("attributes", {}) | {
        key.removeprefix("attributes."): value for key, value in row.items() if key.startswith("attributes.")
    }
    span = Span(
        hex_id(_id(dig(row, "context.trace_id")), 32),
        hex_id(_id(dig(row, "context.span_id")), 16),
        hex_id(row["parent_id"], 16) if row.get("parent_id") else None,
        str(row.get("name", "")),
        seconds(row.get("start_time")),
        seconds(row.get("end_time")),
        {"openinference.span.kind": row.get("span_kind")} | dict(_flattened(attributes)),
        events=events_of(row),
    )
    return span.with_status(row.get("status_code"))


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Phoenix nests the attributes whose names have dots, and a data frame has null where a span has none."""
    for key, value in fields.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            value = {str(index): item for index, item in enumerate(value)}
        if isinstance(value, dict) and key.rpartition(".")[2] not in ("value", "arguments"):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value


def from_langfuse(row: dict[str, Any]) -> Span:
    """Read an observation of its API, which writes `startTime`, or of its batch export, which writes `start_time`."""
    metadata = as_arguments(row.get("metadata")) or {}
    own = {
        "langfuse.observation.type": str(row["type"]).lower(),
        "langfuse.observation.input": row.get("input"),
        "langfuse.observation.output": row.get("output"),
        "langfuse.observation.level": row.get("level"),
        "langfuse.observation.status_message": first_of(row, ("statusMessage", "status_message")),
        "session.id": first_of(row, ("sessionId", "session_id")),
    }
    trace = _id(first_of(row, ("traceId", "trace_id")))
    parent = as_id(first_of(row, ("parentObservationId", "parent_observation_id")))
    return Span(
        hex_id(trace, 32),
        _id(row["id"]),
        None if parent == f"t-{trace}" else parent,
        str(row.get("name") or ""),
        start := seconds(first_of(row, ("startTime", "start_time"))),
        seconds(first_of(row, ("endTime", "end_time"))) or (start if row["type"] == "EVENT" else None),
        _with_metadata(own, metadata) | (as_arguments(metadata.get("attributes")) or {}),
        status_is_unread=row.get("level") not in ("DEFAULT", "DEBUG", "ERROR"),
    )


def from_langfuse_trace(row: dict[str, Any]) -> Span:
    """A list of traces gives only the ids of their observations."""
    if not isinstance(row["observations"], list):
        raise TypeError(row["observations"])
    own = {
        "langfuse.observation.type": "chain",
        "session.id": first_of(row, ("sessionId", "session_id")),
        "output.value": row.get("output"),
    }
    trace = hex_id(_id(row["id"]), 32)
    attributes = _with_metadata(own, as_arguments(row.get("metadata")) or {})
    return Span(trace, f"trace {trace}", None, str(row.get("name") or ""), None, None, attributes, children=_ids(row))


def from_langfuse_download(row: dict[str, Any]) -> Span:
    """The web page's download has the observations beside their trace."""
    return from_langfuse_trace(row["trace"] | {"observations": row["observations"]})


def from_langsmith(run: dict[str, Any]) -> Span:
    outputs = run.get("outputs")
    own = {
        "langsmith.span.kind": run["run_type"],
        "input.value": run.get("inputs"),
        "gen_ai.completion": outputs["output"] if isinstance(outputs, dict) and [*outputs] == ["output"] else outputs,
        "gen_ai.tool.call.id": dig(run, "extra.tool_call_id"),
        "gen_ai.conversation.id": dig(run, "extra.metadata.thread_id"),  # Its `session_id` is that of the project.
    }
    status = False if run.get("error") else as_truth(run.get("status"))
    return Span(
        hex_id(_id(run["trace_id"] if "trace_id" in run or run.get("parent_run_id") else run["id"]), 32),
        _id(run["id"]),
        as_id(run.get("parent_run_id")),
        str(run.get("name") or ""),
        seconds(run.get("start_time")),
        seconds(run.get("end_time")),
        _with_metadata(own, as_arguments(dig(run, "extra.metadata")) or {}),
        status=status,
        status_is_unread=status is None and run.get("status") is not None,
        children=_ids(run),
    )


def from_openai_agents(row: dict[str, Any]) -> Span:
    data = row["span_data"]
    kind = _OPENAI_KINDS.get(data["type"], "CHAIN" if data["type"] in _OPENAI_OTHERS else "of no known kind")
    own = {
        "openinference.span.kind": kind,
        "input.value": data.get("input"),
        "gen_ai.output.messages" if kind == "LLM" else "output.value": data.get("output"),
        "gen_ai.request.model": data.get("model"),
        HAND_OFF_TARGET: data.get("to_agent"),
    }
    return Span(
        _id(row["trace_id"]),
        _id(row["id"]),
        as_id(row.get("parent_id")),
        str(data.get("name") or ("" if kind in ("TOOL", "AGENT") else data["type"])),
        seconds(row.get("started_at")),
        seconds(row.get("ended_at")),
        _with_metadata(own, as_arguments(data.get("data")) or {}),
        status=False if row.get("error") else None,
        status_is_unread=kind == "TOOL" and data.get("input") is not None and data.get("output") is None,  # It waits.
    )


def from_openai_trace(row: dict[str, Any]) -> Span:
    own = {"openinference.span.kind": "CHAIN", "gen_ai.conversation.id": row.get("group_id")}
    attributes = _with_metadata(own, as_arguments(row.get("metadata")) or {})
    return Span(_id(row["id"]), _id(row["id"]), None, str(row["workflow_name"]), None, None, attributes)


def _with_metadata(own: dict[str, Any], metadata: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in own.items() if value is not None} | {"metadata": metadata}


def _id(value: object) -> str:
    if (name := as_id(value)) is None:
        raise ValueError(value)
    return name


def _ids(row: dict[str, Any]) -> list[str]:
    return [each for key in _CHILDREN for each in as_list(row.get(key)) if isinstance(each, str)]
