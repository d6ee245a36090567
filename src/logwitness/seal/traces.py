"""The turns of one tracer provider in one process. A turn is its work on one trace."""

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
from opentelemetry.sdk.trace import ReadableSpan, Span

from logwitness.base.record import END, HANDOFF, RECEIPT, TAKEOVER
from logwitness.seal.chain import END_RECORDS, MAX_NAME, label, new_writer
from logwitness.seal.kinds import COPY, OUTLINE, OUTLINE_ALONE, SEAL, TRACE_NUMBER, classify_span, is_plainly_of
from logwitness.seal.links import CHILD, FOLLOWS, MAX_LINKS, Link
from logwitness.seal.memory import Counts, Recent, as_count
from logwitness.seal.notes import LIMITS, SAMPLER
from logwitness.seal.provider import UNKNOWN_PROVIDER, Provider, keeps_its_kind
from logwitness.seal.spans import Anchor, Stamped, as_text, attributes_of
from logwitness.seal.turns import History, Turn

_NS = 1e9


class SealingOptions(NamedTuple):
    role: str | None
    max_open_spans: int
    copy_after: int
    conversation_keys: Sequence[str]
    has_second_sink: bool


class SpanCopy(NamedTuple):
    text: str
    anchor: Anchor

    def alone(self) -> ReadableSpan:
        return self.anchor.span(OUTLINE_ALONE, {COPY: self.text})


class _OpenSpan(msgspec.Struct, gc=False):
    ended_before: int
    """How many spans of the turn had ended when it started."""
    parent: int | None


class _Attempts(NamedTuple):
    links: list[str]
    handled: int
    """The id of the exception in whose handler they run, if any."""


class SpanTurn(Turn):
    def __init__(self, owner: "OpenTraces", trace: int, writer: str) -> None:
        super().__init__(writer, owner.history.lock, math.inf)
        self.owner, self.trace = owner, trace
        self.provider = UNKNOWN_PROVIDER
        self.open_spans: dict[int, _OpenSpan] = {}
        self.anchor: Anchor | None = None
        self.has_root = False
        self.needs_a_link = False
        """Whether it goes on from a span of another turn, and nothing ties it to that one yet."""
        self.trace_numbers: dict[tuple[str, str], int] = {}
        """Its number in each conversation that its spans name, by the key and the id."""
        self.conversations: dict[str, str] = {}
        """For each key, the id that the outermost span gave."""
        self._attempts_in: dict[int, _Attempts] = {}

    def begin_attempt(self, take_over: ReadableSpan) -> None:
        """Tie an attempt to the span that holds its take-over, and to that span's ancestors up to another attempt's."""
        self.needs_a_link = False
        span = take_over.parent.span_id if take_over.parent else None
        while span in self.open_spans and len(self.links) <= MAX_LINKS:
            self._attempts_in.setdefault(span, _Attempts([], id(sys.exception()))).links.append(self.taken[-1])
            if (span := self.open_spans[span].parent or 0) in self._attempts_in:
                break

    def note_outcome(self, span_id: int, span: ReadableSpan) -> None:
        """The SDK sets no status for a cancellation, but the span then ends while that is being raised."""
        if attempts := self._attempts_in.pop(span_id, None):
            is_raising = sys.exception() is not None and id(sys.exception()) != attempts.handled
            if is_raising or not span.status.is_ok:
                self.fail(attempts.links)

    def end_if_over(self) -> None:
        self.owner.on_over(self)

    def go_on_in_child(self, fork: str) -> None:
        self.owner.forks = {self.trace: fork}


class OpenTraces:
    """The turns that have not ended. Its owner holds `history.lock`, and exports the spans that methods return."""

    def __init__(
        self, options: SealingOptions, on_over: Callable[[SpanTurn], None], parent: "OpenTraces | None"
    ) -> None:
        """`parent` is what a forked child has inherited."""
        self.options, self.on_over = options, on_over
        self.history: History[SpanCopy] = History(options.copy_after)
        self.turns: dict[int, SpanTurn] = {}
        self.forks: dict[int, str] = {}
        """In a child that has just been forked, the name of the fork, by the trace in which it was."""
        self.for_second_sink: list[SpanCopy] = []
        self._open_spans = 0
        self._last_writers: Recent[str] = parent._last_writers if parent else Recent()
        self._traces_so_far: Counts = parent._traces_so_far if parent else Counts()
        for trace, fork in parent.forks.items() if parent else ():
            self.turns[trace] = child = SpanTurn(self, trace, fork)
            child.begin_as_child(Link(CHILD, fork))

    def start(self, span: Span) -> None:
        context = span.get_span_context()
        current = self.turns.get(context.trace_id)
        if current is None:
            # Two sealers on one provider name a turn alike, so that their spans are copies of one another.
            writer = new_writer(self.options.role, f"{context.span_id % 2**32:08x}")
            current = self.turns[context.trace_id] = SpanTurn(self, context.trace_id, writer)
            current.has_root = span.parent is None
            current.needs_a_link = not current.has_root or bool(self._last_writers.get(context.trace_id))
        if not current.open_spans:
            _note_provider(current, span)
        current.open_spans[context.span_id] = _OpenSpan(current.chain.seq, span.parent.span_id if span.parent else None)
        self._open_spans += 1
        while max(self._open_spans, len(self.turns)) > self.options.max_open_spans:
            self._open_spans -= len(self.turns.pop(next(iter(self.turns))).open_spans)

    def end(self, span: ReadableSpan) -> list[ReadableSpan]:
        context = span.get_span_context()
        assert context is not None
        current = self.turns.get(context.trace_id)
        if current and context.span_id in current.open_spans:
            lag = current.chain.seq - current.open_spans.pop(context.span_id).ended_before
            current.note_outcome(context.span_id, span)
            self._open_spans -= 1
        else:  # Its turn was forgotten, so it gets a seal that never ends.
            current, lag = SpanTurn(self, context.trace_id, new_writer(self.options.role)), 0
            current.needs_a_link = True

        attributes, dropped = attributes_of(span), span.dropped_attributes
        attributes[SEAL] = as_text(self._stamp(current, span, attributes, lag, has_lost_some=dropped > 0))
        is_exported = context.trace_flags.sampled
        if is_exported or not (current.anchor and current.anchor.parent.trace_flags.sampled):
            time_ns = max(span.end_time or 0, current.anchor.time_ns if current.anchor else 0)
            current.anchor = Anchor(context, span.resource, span.instrumentation_scope, time_ns)
        sealed: list[ReadableSpan] = [Stamped(span, self._carrying(attributes) if is_exported else attributes, dropped)]
        if current.open_spans or self.turns.get(context.trace_id) is not current:
            return sealed
        return sealed + self.close(current)

    def close(self, current: SpanTurn) -> list[ReadableSpan]:
        """Give the ends of a turn that has no open span. If work of it goes on, it stays, to be closed again."""
        if not (more := current.goes_on):
            del self.turns[current.trace]
        if (anchor := current.anchor) is None:
            return []
        if current.needs_a_link:
            earlier, current.needs_a_link = self._last_writers.get(current.trace), False
            current.tie(Link(FOLLOWS, earlier or ""))
            self.history.saw_late_work |= bool(earlier)
        self._last_writers.set(current.trace, current.chain.writer)

        if current.conversations:
            current.end_notes["conversations"] = [
                {"key": key, "id": name, "number": current.trace_numbers[key, name]}
                for key, name in current.conversations.items()
            ]
        ends = [current.end(self.history, more=more) for _ in range(END_RECORDS)]
        written = [{SEAL: as_text(end.seal), OUTLINE: as_text(end.outline)} for end in ends]
        if not anchor.parent.trace_flags.sampled:
            return [anchor.span(END, attributes) for attributes in written]
        spans = [anchor.span(END, self._carrying(attributes)) for attributes in written]
        copy = SpanCopy(as_text(ends[-1].copy(f"{current.trace:032x}", anchor.time_ns / _NS)), anchor)
        if self.options.has_second_sink:
            self.for_second_sink.append(copy)
        else:
            self.history.copies.add(copy)
        return spans

    def _stamp(
        self, current: SpanTurn, span: ReadableSpan, attributes: dict[str, Any], lag: int, *, has_lost_some: bool
    ) -> dict[str, Any]:
        kind, name = classify_span(span_name := span.name, attributes)
        is_cut = current.provider.has_cut(attributes)
        if (is_cut or has_lost_some) and span_name in (HANDOFF, TAKEOVER, RECEIPT):
            current.doubt(LIMITS)
        is_hidden = is_cut or (has_lost_some and not keeps_its_kind(kind, attributes))
        if current.needs_a_link and kind != TAKEOVER:
            current.notes["tied"] = True
        for key in self.options.conversation_keys:
            if key in attributes:
                self._note_conversation(current, key, attributes)
        current.began = min(current.began, (span.start_time or 0) / _NS)
        own_label = label(kind, name, lag) if not is_hidden and is_plainly_of(kind, span_name, attributes) else ""
        seal = current.stamp(self.history, kind, own_label, attributes)
        if kind == TAKEOVER:
            current.begin_attempt(span)
        if lag:
            seal["lag"] = lag
        return seal

    def _note_conversation(self, current: SpanTurn, key: str, attributes: Mapping[str, Any]) -> None:
        """Only the turn that began a trace counts it, and only if no trace can pass it by."""
        name = str(attributes[key])
        if len(name) > MAX_NAME or not name.isprintable() or len(current.trace_numbers) >= MAX_LINKS:
            return
        number = as_count(attributes[TRACE_NUMBER]) if TRACE_NUMBER in attributes else 0
        if (key, name) not in current.trace_numbers and current.has_root and current.provider.keeps_all_traces:
            number = self._traces_so_far.next((key, name), number)
        current.trace_numbers[key, name] = max(number, current.trace_numbers.get((key, name), 0))
        current.conversations[key] = name

    def _carrying(self, attributes: dict[str, Any]) -> dict[str, Any]:
        if copy := self.history.copies.for_next_record():
            attributes[COPY] = copy.text
        return attributes


def _note_provider(current: SpanTurn, span: Span) -> None:
    current.provider = provider = Provider.of(span)
    if not provider.keeps_traces_whole:
        current.doubt(SAMPLER)
    if provider.lengths:
        current.notes["limits"] = provider.lengths
