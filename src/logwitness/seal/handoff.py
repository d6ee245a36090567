"""What one agent records when it passes work to another. Each helper takes a structlog logger or an OTel tracer."""

import os
import threading
from contextlib import suppress
from typing import Any

from logwitness.base.record import HANDOFF, RECEIPT, TAKEOVER
from logwitness.seal.kinds import ATTEMPT, DONE, KIND, NAME, TICKET
from logwitness.seal.links import NO_TICKET, new_ticket
from logwitness.seal.memory import Counts, as_count
from logwitness.seal.outliving import current_turns

_attempts = Counts()
"""How often this process has taken each ticket over."""
_locks: dict[int, threading.Lock] = {}
"""One for each process, since a forked child may inherit a lock that is held."""


def emit(log: Any, kind: str, fields: dict[str, Any] | None = None) -> None:
    """A record that cannot be written becomes a hole in the audit, never an error in the host."""
    fields = {KIND: kind, **(fields or {})}
    with suppress(Exception):
        if hasattr(type(log), "start_span"):
            log.start_span(kind, attributes=fields).end()
        else:
            log.info(kind, **fields)


def hand_off(log: Any, to: str) -> str:
    """Name the role that is expected to write next. Send the ticket along with the work."""
    attempt = 1
    with suppress(Exception):
        attempt = max((turn.attempt for turn in current_turns()), default=1)
    ticket = new_ticket(to, attempt)
    emit(log, HANDOFF, {NAME: to, TICKET: ticket})
    return ticket


def take_over(log: Any, ticket: str | None, *, attempt: int | str | None = None) -> None:
    """Answer a hand-off, before any work on it. If either side's log is lost whole, the other's then shows the hole.

    Args:
        log: A structlog logger or an OpenTelemetry tracer.
        ticket: What `hand_off` returned. It is None for an episode's first turn, if that may be tried again.
        attempt: Which attempt at this work it is, counted from 1, such as a queue's count of deliveries. Pass it if
            an earlier one may have run in another process. Those in this process are counted without it.
    """
    if ticket is None and attempt is not None:
        emit(log, TAKEOVER, {TICKET: NO_TICKET, ATTEMPT: as_count(attempt)})
        return
    with _locks.setdefault(os.getpid(), threading.Lock()):
        number = _attempts.next(hash(str(ticket)), attempt)
    emit(log, TAKEOVER, {TICKET: ticket, ATTEMPT: number} if number > 1 else {TICKET: ticket})


def receipt(log: Any, duty: str, *, done: bool | str) -> None:
    """Report on a duty of the role that handed you the work. `duty` is its name in the policy.

    A text such as a model's "no" is true to Python, so it is logged as it is, for the auditor to read or to doubt.
    """
    emit(log, RECEIPT, {NAME: duty, DONE: done if isinstance(done, str) and done else bool(done)})
