"""The structlog logger through which the agents write."""

from collections.abc import Callable, Sequence
from typing import Any

import structlog
from structlog.typing import EventDict, Processor

from logwitness.base.record import Record


class RecordLogger(structlog.BoundLoggerBase):
    """A logger with one level, whose events are records."""

    def write(self, event: dict[str, Any]) -> None:
        """Log one event. The caller may change the dict and write it again, at half the cost of keyword arguments."""
        (record,), _ = self._process_event("info", None, event)
        self._logger(record)


def _to_record(_logger: object, _method: str, event: EventDict) -> Any:
    return (Record(**event),), {}


def record_logger(sink: Callable[[Record], None], processors: Sequence[Processor]) -> RecordLogger:
    """Make a logger that leaves a host's own structlog set-up alone.

    Nothing is bound to it, not even the role: merging a context into each event makes a whole run 5% slower.
    """
    return RecordLogger(sink, [*processors, _to_record], context={})
