"""Spans in any envelope, and the log records that come with them."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.protocol import Reader, hole
from logwitness.auditor.readers.reading import Reach, Reading
from logwitness.auditor.readers.seals import copy_in, is_only_a_copy
from logwitness.auditor.readers.spans.batches import is_batch, log_records, says_it_is_partial, spans_in_batch
from logwitness.auditor.readers.spans.content import arguments_of, reply_of, result_of, with_events
from logwitness.auditor.readers.spans.layout import layout_of
from logwitness.auditor.readers.spans.model import (
    UNREADABLE,
    SpanEvent,
    WrittenSpan,
    any_value,
    hex_id,
    read_attributes,
)
from logwitness.auditor.readers.spans.records import record_of
from logwitness.auditor.readers.spans.rows import TRACE_KEYS, row_of, spans_in_row
from logwitness.auditor.readers.spans.typed import Request, decode_request
from logwitness.auditor.readers.spans.unread import Quotations, calls_in_event
from logwitness.auditor.readers.values import first_of
from logwitness.base.record import META, Record
from logwitness.seal.kinds import COPY

_HEX_ID = re.compile(r"[0-9a-f-]+")  # In a span that cannot be read, any other id may be part of the damage.


class SpanReader(Reader):
    damage_reach = Reach.ANYWHERE  # One line may hold a whole batch, of many traces.
    quotable = True

    def __init__(self) -> None:
        self._quotations = Quotations()

    def recognises(self, value: Any, reading: Reading) -> bool:
        return isinstance(value, dict) and (is_batch(value) or row_of(value, reading) is not None)

    def decode(self, line: bytes) -> Request | None:
        try:
            return decode_request(line)
        except (ValueError, RecursionError):
            return None

    def reads_in_pieces(self, value: Any) -> bool:
        return is_batch(value)

    def read(self, value: Any, reading: Reading) -> Iterator[Record]:
        if isinstance(value, Request):
            reading.note_format("OTLP")
            yield from self._records(value.spans(), reading)
            return
        records = list(self._records(_spans(value, reading), reading))
        yield from records
        if row_of(value, reading):
            return
        yield from _logs(value, reading)
        if partial := says_it_is_partial(value):
            why = reading.note(f"the export is partial: {partial}")
            for trace in dict.fromkeys(str(record.episode) for record in records):
                yield hole(trace, why, reading.source, remedy=remedies.PARTIAL)

    def read_damaged(self, value: Any, reading: Reading, why: str) -> Iterator[Record]:
        quiet = Reading(keys=reading.keys, formats=reading.formats, path=reading.path)  # The damage is told already.
        reading.unattributed.add(why, Reach.ANYWHERE)
        return self._records(_spans(value, quiet)[:-1], reading)

    def _records(self, spans: Iterable[WrittenSpan], reading: Reading) -> Iterator[Record]:
        hides = reading.redaction.hides
        for fields, read, written_trace, shared in spans:
            try:
                span = read(fields)
                if hides(span.trace) or hides(span.id):
                    raise ValueError(span.id)
            except UNREADABLE:
                cause = "a span lacks its ids or its times"
                if (trace := _trace(written_trace, reading)) and _HEX_ID.fullmatch(trace):
                    yield hole(trace, reading.note(cause), reading.source, remedy=remedies.DAMAGED)
                else:
                    reading.lose(cause, Reach.RECORD)
                continue
            holds_only_a_copy = is_only_a_copy(span.attributes)
            if not holds_only_a_copy:
                yield record_of(span, shared, self._quotations, reading)
            if holds_only_a_copy or COPY in span.attributes:
                yield from copy_in(span.attributes, span.trace, reading, of_spans=True)


def _spans(value: dict[str, Any], reading: Reading) -> list[WrittenSpan]:
    row = row_of(value, reading)
    return list(spans_in_row(value, row, reading) if row else spans_in_batch(value, reading))


def _trace(written: object, reading: Reading) -> str | None:
    trace = hex_id(written, 32) if isinstance(written, str) and not reading.redaction.hides(written) else ""
    return trace if trace.strip("0 ") else None


def _logs(value: dict[str, Any], reading: Reading) -> Iterator[Record]:
    """A log record is no step. It may hold the content of a span, or be all that shows of a call."""
    for index, log in enumerate(log_records(value, reading)):
        attributes, content = read_attributes(log.get("attributes")), any_value(log.get("body"))
        name = str(first_of(log, ("eventName", "event_name")) or attributes.get("event.name", ""))
        body: dict[str, Any] = {}
        if not reading.is_no_call(name) and (calls := calls_in_event(name, attributes, content)):
            body |= {"mentions": calls, "what": f"the log record at {reading.place}"}
        if trace := _trace(first_of(log, TRACE_KEYS), reading):
            event = SpanEvent(name, attributes | (content if isinstance(content, dict) else {}))
            if body := body | _content_of_a_span(first_of(log, ("spanId", "span_id")), event, reading):
                number = f"log {reading.source} {reading.line} {index}"
                yield Record(number, trace, "", META, body=body, source=reading.source)
        elif body:
            why = reading.note("a log record speaks of a call, and names no trace")
            reading.unattributed.step = reading.unattributed.step or why


def _content_of_a_span(span: object, event: SpanEvent, reading: Reading) -> dict[str, Any]:
    """Give what a log record adds to its span's body: if that is a call, and if it is a model's."""
    attributes = with_events(event.attributes, [event])
    layout, call, reply = layout_of(attributes), dict[str, Any](), dict[str, Any]()
    if (written := layout.arguments.value(attributes)) is not None:
        call["args"] = arguments_of(written, attributes, reading.argument_heads)
    if (written := layout.result.value(attributes)) is not None:
        call["text"] = result_of(written).text
    if (written := layout.reply.value(attributes)) is not None:
        reply = reply_of(written)
    has_content = isinstance(span, str) and (call or reply)
    return {"of_span": hex_id(str(span), 16), "as_call": call, "as_reply": reply} if has_content else {}
