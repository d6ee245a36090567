"""Envelopes in which each span is an object of its own, told by its keys."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.spans import opentelemetry, platforms
from logwitness.auditor.readers.spans.model import Span, WrittenSpan
from logwitness.auditor.readers.values import as_list, first_of

TRACE_KEYS = ("traceId", "traceID", "trace_id", "context.trace_id")
_INNER_ROWS = ("child_runs", "observations")


class RowFormat(NamedTuple):
    format: str
    keys: set[str]
    """It has all of these."""
    read: Callable[[dict[str, Any]], Span]
    may_be_mapped: bool = True
    """Whether a policy's `keys` could read it as a log of events, in which case they do."""


_ROWS = (
    RowFormat("OTLP", {"spanId", "startTimeUnixNano"}, opentelemetry.from_otlp, may_be_mapped=False),
    RowFormat("OTLP", {"span_id", "start_time_unix_nano"}, opentelemetry.from_otlp),
    RowFormat("Jaeger", {"spanID", "operationName"}, opentelemetry.from_jaeger, may_be_mapped=False),
    RowFormat("Zipkin", {"traceId", "id", "localEndpoint"}, opentelemetry.from_zipkin),
    RowFormat("Zipkin", {"traceId", "id", "timestamp", "duration", "tags"}, opentelemetry.from_zipkin),
    RowFormat("Phoenix", {"context", "span_kind"}, platforms.from_phoenix),
    RowFormat("Phoenix", {"context.trace_id", "context.span_id"}, platforms.from_phoenix),
    RowFormat("OpenTelemetry console", {"context", "kind", "start_time", "end_time"}, opentelemetry.from_console),
    RowFormat("Langfuse", {"traceId", "id", "type", "startTime"}, platforms.from_langfuse),
    RowFormat("Langfuse", {"trace_id", "id", "type", "start_time", "parent_observation_id"}, platforms.from_langfuse),
    RowFormat("Langfuse", {"id", "timestamp", "observations", "projectId"}, platforms.from_langfuse_trace),
    RowFormat("Langfuse", {"id", "timestamp", "observations", "htmlPath"}, platforms.from_langfuse_trace),
    RowFormat("Langfuse", {"id", "timestamp", "observations", "html_path"}, platforms.from_langfuse_trace),
    RowFormat("Langfuse", {"trace", "observations"}, platforms.from_langfuse_download),
    RowFormat("LangSmith", {"id", "run_type"}, platforms.from_langsmith),
    RowFormat("OpenAI Agents SDK", {"trace_id", "id", "span_data"}, platforms.from_openai_agents),
    RowFormat("OpenAI Agents SDK", {"object", "id", "workflow_name"}, platforms.from_openai_trace),
)
_TELLING_KEYS = frozenset(key for row in _ROWS for key in row.keys) - {"id", "type", "timestamp", "trace_id"}


def row_of(value: dict[str, Any], reading: Reading) -> RowFormat | None:
    if _TELLING_KEYS.isdisjoint(value):
        return None
    keys = value.keys()
    return next((row for row in _ROWS if keys >= row.keys and not (reading.keys and row.may_be_mapped)), None)


def spans_in_row(value: dict[str, Any], row: RowFormat, reading: Reading) -> Iterator[WrittenSpan]:
    """Yield the span, and those that are written inside it."""
    reading.note_format(row.format)
    yield WrittenSpan(value, row.read, first_of(value, TRACE_KEYS), {})
    for inner in as_list(first_of(value, _INNER_ROWS)):
        if isinstance(inner, dict) and (inner_row := row_of(inner, reading)):
            yield from spans_in_row(inner, inner_row, reading)
        elif not isinstance(inner, str):  # An id is one of the span's `children`.
            reading.lose("a span holds another that is not understood")
