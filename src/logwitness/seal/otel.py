"""Seals for OpenTelemetry, and a file to export them to. Needs the `otel` extra."""

import inspect
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from opentelemetry.context import Context
from opentelemetry.sdk.trace import ReadableSpan, Span, SpanProcessor
from opentelemetry.trace import get_current_span

from logwitness.seal.file_exporter import FileExporter
from logwitness.seal.outliving import watch, watch_tasks
from logwitness.seal.traces import OpenTraces, SealingOptions, SpanTurn

__all__ = ["FileExporter", "SealingProcessor"]

_QUIETLY = suppress(Exception)
_CONVERSATION_KEYS = ("gen_ai.conversation.id", "session.id")
_COPY_AFTER = 600  # The SDK sends up to 512 spans at once, and a copy must not go in the batch of its turn.


class SealingProcessor(SpanProcessor):
    """Stamps spans on their way to another processor: `SealingProcessor(BatchSpanProcessor(exporter), role=...)`.

    A turn is this provider's work on one trace. It ends, with two small end spans, when its last open span does, and
    again when the last asyncio task that it started is done.

    Args:
        inner: The processor that exports the spans.
        role: The agent that this provider traces. Leave it out if the provider serves several.
        max_open_spans: Past this, the oldest turn is forgotten. It then never ends, which the auditor sees as a hole.
        outlines: A processor that exports to another store. It gets the copy of each turn's outline at once, and is
            flushed and shut down with this one. Do not add it to the provider.
        copy_after: Without that, how many spans later the copy is written, as an attribute.
        conversation_key: The attribute that names a conversation of several traces, if it is neither
            `gen_ai.conversation.id` nor `session.id`.
    """

    def __init__(
        self,
        inner: SpanProcessor,
        *,
        role: str | None = None,
        max_open_spans: int = 100_000,
        outlines: SpanProcessor | None = None,
        copy_after: int = _COPY_AFTER,
        conversation_key: str | None = None,
    ) -> None:
        self._inner, self._outlines = inner, outlines
        keys = (conversation_key,) if conversation_key else _CONVERSATION_KEYS
        options = SealingOptions(role, max_open_spans, copy_after, keys, has_second_sink=outlines is not None)
        self._traces = OpenTraces(options, self._end_if_over, parent=None)
        self._is_forked = False
        watch(self)

    def __getattr__(self, name: str) -> Any:
        """Whatever else the wrapped processor has, this one has too."""
        if name == "_inner":
            raise AttributeError(name)
        return getattr(self._inner, name)

    def _own_traces(self) -> OpenTraces:
        """A forked child must not use its parent's numbers."""
        if self._traces.history.pid != os.getpid():
            self._traces, self._is_forked = OpenTraces(self._traces.options, self._end_if_over, self._traces), True
            watch(self)
        return self._traces

    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        with _QUIETLY, (traces := self._own_traces()).history.lock:
            traces.start(span)
            watch_tasks()
        self._inner.on_start(span, parent_context)

    def on_end(self, span: ReadableSpan) -> None:
        sealed = [span]
        with _QUIETLY, (traces := self._own_traces()).history.lock:
            sealed = traces.end(span)
        self._pass_on(sealed)

    def shutdown(self) -> None:
        try:
            self._write_the_rest()
            self._inner.shutdown()
        finally:
            if self._outlines is not None:
                self._outlines.shutdown()

    def force_flush(self, timeout_millis: int = 30_000) -> bool:
        flushed = self._inner.force_flush(timeout_millis)
        if self._outlines is not None and self._outlines.force_flush(timeout_millis) is False:
            return False
        return flushed

    def current_turn(self) -> SpanTurn | None:
        return self._own_traces().turns.get(get_current_span().get_span_context().trace_id)

    def process_exits(self) -> None:
        """The provider is shut down in the process that made it. A forked child may exit without."""
        if self._is_forked and self._write_the_rest():
            self.force_flush()

    def _end_if_over(self, turn: SpanTurn) -> None:
        with _QUIETLY:
            with (traces := self._own_traces()).history.lock:
                is_over = traces.turns.get(turn.trace) is turn and not (turn.open_spans or turn.goes_on)
                ends = traces.close(turn) if is_over else []
            self._pass_on(ends)

    def _write_the_rest(self) -> bool:
        """End the turns that a fork has left here, and write the copies that still wait. Say if there was any."""
        with (traces := self._own_traces()).history.lock:
            inherited = [turn for turn in traces.turns.values() if turn.lasts_until_exit and turn.anchor]
        for turn in inherited:
            turn.lasts_until_exit = False
            turn.end_if_over()
        copies = traces.history.copies.take_all()
        with _QUIETLY:
            self._pass_on([copy.alone() for copy in copies])
        return bool(inherited or copies)

    def _pass_on(self, spans: Sequence[ReadableSpan]) -> None:
        if self._outlines is not None and self._traces.for_second_sink:
            with self._traces.history.lock:
                copies, self._traces.for_second_sink = self._traces.for_second_sink, []
            for copy in copies:
                with _QUIETLY:
                    self._outlines.on_end(copy.alone())
        for span in spans:
            self._inner.on_end(span)


def _passed_on(hook: str) -> Callable[..., Any]:
    def call(self: SealingProcessor, *arguments: Any, **options: Any) -> Any:
        own = getattr(self._inner, hook, None)
        return own(*arguments, **options) if own else None

    return call


# The SDK adds hooks from time to time, such as `_on_ending`, and the base class's would do nothing.
for _hook, _ in inspect.getmembers(SpanProcessor, inspect.isfunction):
    if _hook not in vars(SealingProcessor) and not _hook.startswith("__"):
        setattr(SealingProcessor, _hook, _passed_on(_hook))
