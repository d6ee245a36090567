"""The structlog logger through which the agents write."""

from collections.abc import Callable, Sequence
from typing import Any

import structlog
from structlog.typing import EventDict, Processor

from logwitness.base.record import Record


class RecordLogger(structlog.BoundLoggerBase):
    """A bound logger with one level, whose events are records."""

    def write(self, event: dict[str, Any]) -> None:
        """Takes a dict, which the caller may change and write again: half the cost of keyword arguments."""
        (record,), _ = self._process_event("info", None, event)
        self._logger(record)


def _to_record(_logger: object, _method: str, event: EventDict) -> Any:
    return (Record(**event),), {}


def role_logger(role: str, sink: Callable[[Record], None], processors: Sequence[Processor] = ()) -> RecordLogger:
    """Wraps instead of configuring, so a host program's own structlog set-up is neither read nor changed."""
    log: RecordLogger = structlog.wrap_logger(
        sink, processors=[*processors, _to_record], wrapper_class=RecordLogger, context_class=dict
    ).bind(role=role)
    return log
