"""Seals for structlog. All state lives in the open turns, so nothing grows with the life of the program."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from logwitness.base.record import END
from logwitness.seal.chain import END_RECORDS, Chain, new_writer
from logwitness.seal.handoff import emit, take_over
from logwitness.seal.kinds import SEAL, TICKET, classify_event

if TYPE_CHECKING:
    from structlog.typing import EventDict

_BOUND = "logwitness.turn"


class _Turn:
    def __init__(self, episode: object, role: str) -> None:
        self.episode, self.role = str(episode), str(role)
        self._begin()

    def _begin(self) -> None:
        self.pid, self.lock, self.chain = os.getpid(), threading.RLock(), Chain(new_writer(self.role))

    def stamp(self, event: "EventDict") -> None:
        if self.pid != os.getpid():
            self._begin()  # A forked child must not use its parent's numbers.
        kind, name = classify_event(event, event.get("tool"), event.get("text"))
        with self.lock:
            event[SEAL] = self.chain.stamp(kind, name, event.get(TICKET)) | {"at": time.time()}
        event["episode"], event["role"] = self.episode, self.role

    def __repr__(self) -> str:
        return "<unsealed: add logwitness.seal.Sealer() to the processors>"


_current: ContextVar[_Turn | None] = ContextVar("logwitness.turn", default=None)


class Sealer:
    """A structlog processor that stamps the events logged during a `turn`. Put it last before the renderer.

    Args:
        tool_key: Besides `tool`, the key under which your events name the tool that was called.
    """

    def __init__(self, tool_key: str = "tool_name") -> None:
        self._tool_key = tool_key

    def __call__(self, _logger: object, _method: str, event: "EventDict") -> "EventDict":
        with suppress(Exception):
            if current := event.pop(_BOUND, None) or _current.get():
                if "tool" not in event and self._tool_key in event:
                    event["tool"] = event[self._tool_key]
                current.stamp(event)
        return event


@contextmanager
def turn(log: Any, *, episode: object, role: str, ticket: str | None = None) -> Iterator[Any]:
    """Seal one role's work on one episode. Its end records are written on leaving, also by an exception.

    Events of any logger are sealed inside the block and in the asyncio tasks it starts. Give other threads the
    logger that this yields. `ticket` is what `hand_off` returned to the role before.
    """
    current = _Turn(episode, role)
    bound = log.bind(**{_BOUND: current})
    token = _current.set(current)
    try:
        if ticket is not None:
            take_over(bound, ticket)
        yield bound
    finally:
        with suppress(ValueError):  # Left in another context than it was entered in, as a generator can be.
            _current.reset(token)
        for _ in range(END_RECORDS):
            emit(bound, END)
