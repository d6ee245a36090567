"""A span as OpenTelemetry's exporters write it: OTLP, Jaeger, Zipkin and the console exporter."""

from typing import Any

from logwitness.auditor.readers.redaction import CUT
from logwitness.auditor.readers.spans.model import Span, SpanEvent, hex_id, lacks_some, read_attributes
from logwitness.auditor.readers.times import seconds
from logwitness.auditor.readers.values import as_arguments, mappings

_NESTED_KEYS = frozenset(
    [
        *("attributes", "events", "links", "status", "resource", "scope", "instrumentationScope", "context"),
        *("tags", "logs", "references", "process", "warnings", "annotations", "localEndpoint", "remoteEndpoint"),
    ]
)
_ZIPKIN_LIMIT = 128  # Python's exporter cuts each value here, and leaves no mark.


def from_otlp(raw: dict[str, Any]) -> Span:
    """Protobuf's JSON names a field in either of two ways."""
    get = raw.get
    parent, written = get("parentSpanId") or get("parent_span_id"), get("attributes")
    start = int(raw["startTimeUnixNano" if "startTimeUnixNano" in raw else "start_time_unix_nano"]) / 1e9
    end = int(get("endTimeUnixNano") or raw["end_time_unix_nano"]) / 1e9
    dropped = (get("droppedAttributesCount") or get("dropped_attributes_count")) not in (None, 0, "0")
    span = Span(
        hex_id(get("traceId") or raw["trace_id"], 32),
        hex_id(get("spanId") or raw["span_id"], 16),
        hex_id(parent, 16) if parent else None,
        str(get("name", "")),
        start,
        end and max(start, end),
        attributes := read_attributes(written),
        events=events_of(raw),
        lacks_attributes=dropped or lacks_some(written, attributes),
    )
    return _checked(span.with_status(get("status")), raw)


def from_console(raw: dict[str, Any]) -> Span:
    span = Span(
        f"{int(raw['context']['trace_id'], 16):032x}",
        hex_id(raw["context"]["span_id"], 16),
        hex_id(raw["parent_id"], 16) if raw.get("parent_id") else None,
        str(raw.get("name", "")),
        seconds(raw["start_time"]),
        seconds(raw["end_time"]),
        attributes := read_attributes(raw.get("attributes")),
        events=events_of(raw),
        lacks_attributes=lacks_some(raw.get("attributes"), attributes),
    )
    return _checked(span.with_status(raw.get("status")), raw)


def events_of(raw: dict[str, Any]) -> list[SpanEvent]:
    events = mappings(raw["events"]) if raw.get("events") else ()
    return [SpanEvent(str(each.get("name")), read_attributes(each.get("attributes"))) for each in events]


def from_jaeger(raw: dict[str, Any]) -> Span:
    references = mappings(raw.get("references"))
    parents = [ref["spanID"] for ref in references if ref.get("refType") == "CHILD_OF"]
    parents += [ref["spanID"] for ref in references if ref.get("traceID") == raw["traceID"]]  # FOLLOWS_FROM.
    parent, start = parents[0] if parents else raw.get("parentSpanID"), int(raw["startTime"])
    logs = [read_attributes(log.get("fields")) for log in mappings(raw.get("logs"))]
    span = Span(
        hex_id(raw["traceID"], 32),
        hex_id(raw["spanID"], 16),
        hex_id(parent, 16) if parent else None,
        str(raw.get("operationName", "")),
        start / 1e6,
        (start + int(raw["duration"])) / 1e6,
        read_attributes(raw.get("tags")),
        events=[SpanEvent(str(fields.get("event")), fields) for fields in logs],
    )
    _read_tags(span, raw).status_is_unread |= isinstance(raw.get("tags"), dict)
    return _checked(span, raw)


def from_zipkin(raw: dict[str, Any]) -> Span:
    start = int(raw["timestamp"])
    span = Span(
        hex_id(raw["traceId"], 32),
        hex_id(raw["id"], 16),
        hex_id(raw["parentId"], 16) if raw.get("parentId") else None,
        str(raw.get("name", "")),
        start / 1e6,
        (start + int(raw.get("duration", 0))) / 1e6,
        _marked_if_cut(read_attributes(raw.get("tags"))),
        events=[_annotation(str(each.get("value"))) for each in mappings(raw.get("annotations"))],
    )
    if _read_tags(span, raw).attributes.get("error") not in (None, "false"):  # It holds the message, or nothing.
        span.status = False
    return _checked(span, raw)


def _annotation(text: str) -> SpanEvent:
    """An event is written as {"name": {attributes}}, with or without the outer braces."""
    for name, attributes in (as_arguments(text if text.startswith("{") else f"{{{text}}}") or {}).items():
        if isinstance(attributes, dict):
            return SpanEvent(name, _marked_if_cut(attributes))
    return SpanEvent(text, {})


def _marked_if_cut(attributes: dict[str, Any]) -> dict[str, Any]:
    """JSON shows by itself whether it is whole."""
    return {
        key: value + CUT if isinstance(value, str) and len(value) == _ZIPKIN_LIMIT and value[0] not in "[{" else value
        for key, value in attributes.items()
    }


def _read_tags(span: Span, raw: dict[str, Any]) -> Span:
    """Jaeger and Zipkin keep among the attributes what they have no field for."""
    dropped = span.attributes.get("otel.dropped_attributes_count") not in (None, 0, "0")
    span.lacks_attributes = dropped or lacks_some(raw.get("tags"), span.attributes)
    return span.with_status(span.attributes.get("otel.status_code"))


def _checked(span: Span, raw: dict[str, Any]) -> Span:
    if not span.attributes:  # Any other list or object may be them under another name.
        span.lacks_attributes |= any(isinstance(raw[key], dict | list) for key in raw.keys() - _NESTED_KEYS)
    return span.checked()
