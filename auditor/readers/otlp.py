"""OpenTelemetry spans in JSON: OTLP by the letter and as it is really written, Tempo's exports and Jaeger's."""

import base64
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from logwitness.auditor.readers.protocol import Reader, hole, sealed
from logwitness.auditor.readers.reading import Reach, Reading
from logwitness.auditor.readers.values import (
    REDACTED,
    as_arguments,
    as_id,
    as_text,
    as_truth,
    first_of,
    items,
    mappings,
)
from logwitness.base.record import MESSAGE, RECEIPT, TOOL, Record
from logwitness.seal.kinds import DONE, SEAL, classify_span

_RESOURCES = ("resourceSpans", "resource_spans", "batches")
_OTHER_SIGNALS = ("resourceMetrics", "resourceLogs")  # A collector may write them into the same file.
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_ARGUMENTS = ("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "gen_ai.tool.args", "input.value")
_RESULTS = ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "gen_ai.output", "output.value")
_REPLIES = ("gen_ai.output.messages", "llm.output_messages.0.message.content", "gen_ai.completion.0.content")
_HEX = re.compile("(?:0x)?([0-9a-fA-F]+)")


class _Span(NamedTuple):
    trace: str
    id: str
    parent: str | None
    name: str
    start: float
    end: float
    failed: bool
    attributes: dict[str, Any]


class _RawSpan(NamedTuple):
    written: Any
    resource_attributes: dict[str, Any]


class SpanReader(Reader):
    damage_reach = Reach.ANYWHERE  # One line holds a whole batch, of many traces.
    quotable = True

    def recognises(self, value: Any, reading: Reading) -> bool:
        if not isinstance(value, dict):
            return False
        if any(isinstance(_unwrapped(value).get(key), list) for key in (*_RESOURCES, *_OTHER_SIGNALS)):
            return True
        return bool(_is_span(value) or _jaeger_traces(value))

    def read(self, value: Any, reading: Reading) -> Iterator[Record]:
        return _records(list(_raw_spans(value)), reading)

    def read_damaged(self, value: Any, reading: Reading, why: str) -> Iterator[Record]:
        return _records(list(_raw_spans(value))[:-1], reading)

    def finish(self, reading: Reading) -> None:
        placed, unattributed = reading.episode_by_trace, reading.unattributed
        lost = [trace for trace, rootless in reading.rootless.items() if rootless and trace not in placed]
        if placed and lost:
            unattributed.step = unattributed.step or f"trace {lost[0]} has lost the span that names its episode"


def _is_span(value: dict[str, Any]) -> bool:
    return ("spanId" in value and "startTimeUnixNano" in value) or ("spanID" in value and "operationName" in value)


def _jaeger_traces(value: dict[str, Any]) -> list[dict[str, Any]]:
    return [trace for trace in mappings(value.get("data", [value])) if "spans" in trace and "traceID" in trace]


def _unwrapped(value: dict[str, Any]) -> dict[str, Any]:
    """Tempo's and Jaeger's newer APIs put the request under one key."""
    return inner if isinstance(inner := value.get("trace") or value.get("result"), dict) else value


def _raw_spans(value: dict[str, Any]) -> Iterator[_RawSpan]:
    if _is_span(value):
        yield _RawSpan(value, {})
    for resource in mappings(first_of(_unwrapped(value), _RESOURCES)):
        shared = _attributes(first_of(resource, ["resource.attributes"]))
        for scope in mappings(first_of(resource, _SCOPES)):
            yield from (_RawSpan(span, shared) for span in items(scope.get("spans")))
    for trace in _jaeger_traces(value):
        yield from (_RawSpan(span, {}) for span in items(trace["spans"]))


def _records(spans: list[_RawSpan], reading: Reading) -> Iterator[Record]:
    for raw, shared in spans:
        try:
            span = _jaeger(raw) if "spanID" in raw else _otlp(raw)
            if not span.end:  # What protobuf writes for a time that was never set.
                raise ValueError(span.end)
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
            trace = first_of(raw, ("traceId", "traceID", "trace_id")) if isinstance(raw, dict) else None
            cause = "a span lacks its ids or its times"
            if isinstance(trace, str):
                yield hole(_hex(trace, 32), reading.note(cause), reading.source)
            else:
                reading.lose(cause, Reach.RECORD)
        else:
            yield _record(span._replace(attributes=shared | span.attributes) if shared else span, reading)


def _hex(text: str, digits: int) -> str:
    """Ids are hex in any case, perhaps without leading zeros, or base64."""
    if match := _HEX.fullmatch(text):
        return match[1].lower().zfill(digits)
    try:
        return base64.b64decode(text, altchars=b"-_", validate=True).hex() if text.endswith("=") else text
    except ValueError:
        return text


def _value(wrapped: Any) -> Any:
    if not isinstance(wrapped, dict) or not wrapped:
        return None if wrapped == {} else wrapped
    kind, value = next(iter(wrapped.items()))
    if kind in ("intValue", "int_value") and isinstance(value, str) and re.fullmatch(r"-?\d{1,19}", value):
        return int(value)
    if isinstance(value, dict):
        values = value.get("values")
        return _attributes(values) if kind.startswith("kvlist") else [_value(item) for item in items(values)]
    return value


def _attributes(pairs: object) -> dict[str, Any]:
    if isinstance(pairs, dict):
        return pairs
    found = {}
    for pair in items(pairs):
        try:
            found[pair["key"]] = pair["value"]["stringValue"]  # Nearly all are.
        except (KeyError, TypeError):
            if isinstance(pair, dict):
                found[str(pair.get("key"))] = _value(pair.get("value"))
    return found


def _otlp(raw: dict[str, Any]) -> _Span:
    parent, attributes = first_of(raw, ("parentSpanId", "parent_span_id")), _attributes(raw.get("attributes"))
    start, end = (
        int(first_of(raw, (f"{edge}TimeUnixNano", f"{edge}_time_unix_nano"))) / 1e9 for edge in ("start", "end")
    )
    return _Span(
        _hex(first_of(raw, ("traceId", "trace_id")), 32),
        _hex(first_of(raw, ("spanId", "span_id")), 16),
        _hex(parent, 16) if parent else None,
        str(raw.get("name", "")),
        start,
        max(start, end),
        first_of(raw, ["status.code"]) in (2, "2", "STATUS_CODE_ERROR", "ERROR")
        or any(event.get("name") == "exception" for event in mappings(raw.get("events"))),
        attributes,
    )


def _jaeger(raw: dict[str, Any]) -> _Span:
    attributes = _attributes(raw.get("tags"))
    parents = [ref["spanID"] for ref in mappings(raw.get("references")) if ref.get("refType") == "CHILD_OF"]
    parent, start = parents[0] if parents else raw.get("parentSpanID"), int(raw["startTime"])
    return _Span(
        _hex(raw["traceID"], 32),
        _hex(raw["spanID"], 16),
        _hex(parent, 16) if parent else None,
        str(raw.get("operationName", "")),
        start / 1e6,
        (start + int(raw["duration"])) / 1e6,
        attributes.get("error") in (True, "true") or attributes.get("otel.status_code") == "ERROR",
        attributes,
    )


def _agent(span: _Span) -> str:
    """Give the agent that a span names. Other spans get theirs from an ancestor, once the episode is together."""
    attributes = span.attributes
    if named := first_of(attributes, ("gen_ai.agent.name", "agent.name")):
        return str(named)
    if (
        attributes.get("openinference.span.kind") == "AGENT"
        or attributes.get("gen_ai.operation.name") == "invoke_agent"
    ):
        return span.name.removeprefix("invoke_agent ")
    return ""


def _shown(attributes: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return None if (value := first_of(attributes, keys)) == REDACTED else value


def _record(span: _Span, reading: Reading) -> Record:
    attributes = span.attributes
    kind, name = classify_span(span.name, attributes)
    ok = not (span.failed or "error.type" in attributes or "exception.type" in attributes)
    body: dict[str, Any] = {"attributes": reading.kept(attributes), "span": span.id}
    if kind == TOOL:
        body["args"] = as_arguments(_shown(attributes, _ARGUMENTS))
    if kind in (TOOL, MESSAGE) and (text := _shown(attributes, _RESULTS if kind == TOOL else _REPLIES)) is not None:
        parsed = as_arguments(f'{{"all":{text}}}') if kind == MESSAGE and str(text).startswith("[{") else None
        body["text"] = as_text(parsed["all"] if parsed else text)
    if reading.episode_key and (episode := as_id(attributes.get(reading.episode_key))):
        reading.keys_found.add(reading.episode_key)
        reading.episode_by_trace[span.trace] = min(episode, reading.episode_by_trace.get(span.trace, episode))
    record = Record(
        f"{span.trace}/{span.id}",
        span.trace,
        _agent(span),
        kind,
        name,
        time=span.end,
        ok=as_truth(attributes.get(DONE)) if kind == RECEIPT else ok,
        parent=span.parent if span.parent and span.parent.strip("0") else None,
        body=body,
        start=span.start,
        source=reading.source,
    )
    if reading.episode_key and (kind == TOOL or record.parent is None):
        reading.rootless[span.trace] = reading.rootless.get(span.trace, True) and record.parent is not None
    return sealed(record, attributes[SEAL]) if SEAL in attributes else record
