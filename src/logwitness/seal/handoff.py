"""What one agent records when it passes work to another. Each helper takes a structlog logger or an OTel tracer."""

import secrets
from contextlib import suppress
from typing import Any

from logwitness.base.record import HANDOFF, RECEIPT, TAKEOVER
from logwitness.seal.kinds import DONE, KIND, NAME, TICKET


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
    ticket = f"{to}:{secrets.token_hex(4)}"
    emit(log, HANDOFF, {NAME: to, TICKET: ticket})
    return ticket


def take_over(log: Any, ticket: str) -> None:
    """Answer a hand-off, before any work on it. If either side's log is lost whole, the other's then shows the hole."""
    emit(log, TAKEOVER, {TICKET: ticket})


def receipt(log: Any, duty: str, *, done: bool) -> None:
    """Report on a duty of the role that handed you the work. `duty` is its name in the policy."""
    emit(log, RECEIPT, {NAME: duty, DONE: bool(done)})
