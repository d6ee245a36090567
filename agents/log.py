"""The structlog logger through which the agents write."""

from collections.abc import Callable, Sequence
from typing import Any

import structlog
from structlog.typing import EventDict, Processor

from logwitness.base.record import Record


class RecordLogger(structlog.BoundLoggerBase):
    """A logger with one level, whose events are records."""

    def write(self, record: Record) -> None:
        """Log a record. The processors find it under the key `event`, and may still change it."""
        (record,), _ = self._process_event("info", record, {})  # type: ignore[arg-type]  # Any object can be an event.
        self._logger(record)


def _record_alone(_logger: object, _method: str, event: EventDict) -> Any:
    return (event["event"],), {}


def record_logger(sink: Callable[[Record], None], processors: Sequence[Processor]) -> RecordLogger:
    """Make a logger that leaves a host's own structlog set-up alone."""
    return RecordLogger(sink, [*processors, _record_alone], context={})
