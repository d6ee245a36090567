"""The structlog logger through which the agents write."""

from collections.abc import Callable, Sequence
from typing import Any

import structlog
from structlog.typing import EventDict, Processor

from logwitness.base.record import Record


class RecordLogger(structlog.BoundLoggerBase):
    """A bound logger with one level, whose events are records."""

    def write(self, event: dict[str, Any]) -> None:
        """Log one event. The caller may change the dict and write it again, at half the cost of keyword arguments."""
        (record,), _ = self._process_event("info", None, event)
        self._logger(record)


def _to_record(_logger: object, _method: str, event: EventDict) -> Any:
    return (Record(**event),), {}


def role_logger(role: str, sink: Callable[[Record], None], processors: Sequence[Processor] = ()) -> RecordLogger:
    """Make a role's logger. It wraps instead of configuring, so a host's own structlog set-up is left alone."""
    log: RecordLogger = structlog.wrap_logger(
        sink, processors=[*processors, _to_record], wrapper_class=RecordLogger, context_class=dict
    ).bind(role=role)
    return log
