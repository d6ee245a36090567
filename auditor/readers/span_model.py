"""One span, however it was written: OTLP by the letter and as it is really written, and Jaeger's."""

import base64
import re
from typing import Any, NamedTuple

from logwitness.auditor.readers.values import first_of, items, mappings

_HEX = re.compile("(?:0x)?([0-9a-fA-F]+)")
_STATUSES = dict.fromkeys(("1", "STATUS_CODE_OK", "OK"), True) | dict.fromkeys(
    ("2", "STATUS_CODE_ERROR", "ERROR"), False
)
_UNSET = ("None", "0", "STATUS_CODE_UNSET", "UNSET")
_NESTED_KEYS = frozenset(
    [
        *("attributes", "events", "links", "status", "resource", "scope", "instrumentationScope"),
        *("tags", "logs", "references", "process", "warnings"),
    ]
)


class SpanEvent(NamedTuple):
    name: str
    attributes: dict[str, Any]


class Span(NamedTuple):
    trace: str
    id: str
    parent: str | None
    name: str
    start: float
    end: float
    status: bool | None
    """Whether it says that it succeeded. Most spans say nothing."""
    status_is_unread: bool
    attributes: dict[str, Any]
    events: list[SpanEvent]
    lacks_attributes: bool
    """Whether some were dropped, or cannot be read."""


def read_span(raw: dict[str, Any]) -> Span:
    """Raise KeyError, TypeError, ValueError, AttributeError or OverflowError if it lacks its ids or its times."""
    span = _jaeger(raw) if "spanID" in raw else _otlp(raw)
    if not (span.end and span.trace.strip("0") and span.id.strip("0")):  # Protobuf writes zeros for what was not set.
        raise ValueError(span.id)
    # Without its attributes, any other list or object may be them under another name.
    if not span.attributes and any(
        isinstance(value, dict | list) and key not in _NESTED_KEYS for key, value in raw.items()
    ):
        return span._replace(lacks_attributes=True)
    return span


def hex_id(text: str, digits: int) -> str:
    """Ids are hex in any case, perhaps without leading zeros, or base64."""
    if match := _HEX.fullmatch(text):
        return match[1].lower().zfill(digits)
    try:
        return base64.b64decode(text, altchars=b"-_", validate=True).hex() if text.endswith("=") else text
    except ValueError:
        return text


def any_value(wrapped: Any) -> Any:
    if not isinstance(wrapped, dict) or not wrapped:
        return None if wrapped == {} else wrapped
    kind, value = next(iter(wrapped.items()))
    if kind in ("intValue", "int_value") and isinstance(value, str) and re.fullmatch(r"-?\d{1,19}", value):
        return int(value)
    if isinstance(value, dict):
        values = value.get("values")
        return read_attributes(values) if kind.startswith("kvlist") else [any_value(item) for item in items(values)]
    return value


def read_attributes(pairs: object) -> dict[str, Any]:
    if isinstance(pairs, dict):
        return pairs
    found = {}
    for pair in items(pairs):
        try:
            found[pair["key"]] = pair["value"]["stringValue"]  # Nearly all are.
        except (KeyError, TypeError):
            if isinstance(pair, dict) and isinstance(pair.get("key"), str):
                found[pair["key"]] = any_value(pair.get("value"))
    return found if all(isinstance(key, str) for key in found) else {str(key): found[key] for key in found}


def _lacks_some(written: object, read: dict[str, Any]) -> bool:
    if not isinstance(written, list):
        return written is not None and not isinstance(written, dict)
    return len(read) < len(written) and not all(isinstance(pair, dict) and pair.get("key") in read for pair in written)


def _status_code(status: object) -> str:
    if isinstance(status, dict) and status.keys() <= {"code", "status_code", "message", "description"}:
        status = status.get("code", status.get("status_code", 0))
    return str(status)


def _otlp(raw: dict[str, Any]) -> Span:
    parent, attributes = first_of(raw, ("parentSpanId", "parent_span_id")), read_attributes(raw.get("attributes"))
    start, end = (
        int(first_of(raw, (f"{edge}TimeUnixNano", f"{edge}_time_unix_nano"))) / 1e9 for edge in ("start", "end")
    )
    dropped = first_of(raw, ("droppedAttributesCount", "dropped_attributes_count")) not in (None, 0, "0")
    return Span(
        hex_id(first_of(raw, ("traceId", "trace_id")), 32),
        hex_id(first_of(raw, ("spanId", "span_id")), 16),
        hex_id(parent, 16) if parent else None,
        str(raw.get("name", "")),
        start,
        end and max(start, end),
        _STATUSES.get(status := _status_code(raw.get("status"))),
        status not in _STATUSES and status not in _UNSET,
        attributes,
        [
            SpanEvent(str(each.get("name")), read_attributes(each.get("attributes")))
            for each in mappings(raw.get("events"))
        ],
        dropped or _lacks_some(raw.get("attributes"), attributes),
    )


def _jaeger(raw: dict[str, Any]) -> Span:
    attributes = read_attributes(raw.get("tags"))
    references = mappings(raw.get("references"))
    parents = [ref["spanID"] for ref in references if ref.get("refType") == "CHILD_OF"]
    parents += [ref["spanID"] for ref in references if ref.get("traceID") == raw["traceID"]]  # FOLLOWS_FROM.
    parent, start = parents[0] if parents else raw.get("parentSpanID"), int(raw["startTime"])
    logs = [read_attributes(log.get("fields")) for log in mappings(raw.get("logs"))]
    return Span(
        hex_id(raw["traceID"], 32),
        hex_id(raw["spanID"], 16),
        hex_id(parent, 16) if parent else None,
        str(raw.get("operationName", "")),
        start / 1e6,
        (start + int(raw["duration"])) / 1e6,
        _STATUSES.get(str(attributes.get("otel.status_code"))),
        isinstance(raw.get("tags"), dict),
        attributes,
        [SpanEvent(str(fields.get("event")), fields) for fields in logs],
        bool(attributes.get("otel.dropped_attributes_count")) or _lacks_some(raw.get("tags"), attributes),
    )
