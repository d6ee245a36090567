"""Seals for structlog."""

import os
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from logwitness.base.record import END
from logwitness.seal.chain import END_RECORDS, label, new_writer
from logwitness.seal.handoff import emit, take_over
from logwitness.seal.kinds import COPY, KIND, OUTLINE, OUTLINE_ALONE, SEAL, classify_event, has_plain_names
from logwitness.seal.links import CHILD, FOLLOWS, Link
from logwitness.seal.notes import CROSSED, LATE
from logwitness.seal.outline import COPY_AFTER
from logwitness.seal.outliving import watch, watch_tasks
from logwitness.seal.turns import History, Turn

if TYPE_CHECKING:
    from structlog.typing import EventDict

_BOUND = "logwitness.turn"

Copy = dict[str, Any]


class _LogTurn(Turn):
    def __init__(self, log: Any, episode: object, role: str) -> None:
        # A program may hand each turn's logger to the next, which must not keep them all alive.
        outer = getattr(log, "_context", {}).get(_BOUND)
        self._outer: weakref.ref[_LogTurn] | None = outer and weakref.ref(outer)
        self.log, self.episode, self.role = log.bind(**{_BOUND: None}) if outer else log, str(episode), str(role)
        self.is_in_block, self._fork = True, ""
        self.was_found_by_context = False
        """Whether it has sealed an event of another logger than its own."""
        self._begin()

    def _begin(self, writer: str = "") -> None:
        super().__init__(writer or new_writer(self.role), threading.RLock(), time.time())
        self.pid = os.getpid()
        self.has_ended = self.is_late = False

    def bound(self) -> Any:
        return self.log.bind(**{_BOUND: self})

    def was_opened_in(self, other: "_LogTurn") -> bool:
        """Say whether it was given the logger of that turn, which then logs for this one while inside it."""
        outer = self._outer() if self._outer else None
        return outer is not None and (outer is other or outer.was_opened_in(other))

    def cross(self, inner: "_LogTurn") -> None:
        """It ends before a turn that began inside it, so the context has not always named the right one."""
        if self.was_found_by_context or inner.was_found_by_context:
            self.doubt(CROSSED)
            inner.doubt(CROSSED)

    def go_on_in_child(self, fork: str) -> None:
        self._fork = fork

    def in_this_process(self) -> "_LogTurn":
        """A forked child must not use its parent's numbers, so it goes on with a seal of its own."""
        if self.pid != os.getpid():
            parent, fork, self._fork = self.chain.writer, self._fork, ""
            self._begin(fork)
            self.begin_as_child(Link(CHILD, fork) if fork else Link(FOLLOWS, parent))
            if not fork:
                self.doubt(LATE)
            _process.inherited.append(self)
        return self

    def write_ends(self) -> None:
        with suppress(Exception):
            bound = self.bound()
            for _ in range(END_RECORDS):
                emit(bound, END)

    def leave_block(self, *, failed: bool) -> None:
        self.in_this_process()
        self.is_in_block = self.lasts_until_exit = False
        if failed:
            self.fail(self.taken)
        self.write_ends()

    def end_if_over(self) -> None:
        if self.pid == os.getpid() and not (self.is_in_block or self.goes_on or self.has_ended):
            self.write_ends()

    def reopen(self, history: History[Copy]) -> None:
        """A record comes that nothing had announced. Further ends say so first, in case it is lost."""
        self.has_ended, self.is_late, history.saw_late_work = False, True, True
        self.write_ends()

    def __repr__(self) -> str:
        return "<unsealed: add logwitness.seal.Sealer() to the processors>"


_current: ContextVar[_LogTurn | None] = ContextVar("logwitness.turn", default=None)


class _Process:
    """What all the sealers of a process have in common."""

    def __init__(self) -> None:
        self.sealers: weakref.WeakSet[Sealer] = weakref.WeakSet()
        self.inherited: list[_LogTurn] = []
        """The turns that a forked child has gone on with. They end when it exits."""

    def current_turn(self) -> Turn | None:
        current = _current.get()
        return current.in_this_process() if current and not current.has_ended else None

    def _has_logged(self) -> bool:
        """A child that logs nothing must not begin to at its exit: it may have inherited a lock that is held."""
        return any(sealer.has_sealed_here for sealer in self.sealers)

    def process_exits(self) -> None:
        while self.inherited:
            if (each := self.inherited.pop()).pid == os.getpid() and each.lasts_until_exit and self._has_logged():
                each.leave_block(failed=False)
        for sealer in list(self.sealers):
            sealer.flush()


_process = _Process()


class Sealer:
    """A structlog processor that stamps the events logged during a `turn`. Put it last before the renderer.

    Args:
        tool_key: Besides `tool`, the key under which your events name the tool that was called.
        outlines: A logger that writes to another store. It gets the copy of each turn's outline at once.
        copy_after: Without that, how many events later the copy is written, as part of an event.
    """

    def __init__(self, tool_key: str = "tool_name", *, outlines: Any = None, copy_after: int = COPY_AFTER) -> None:
        self._tool_key, self._outlines, self._copy_after = tool_key, outlines, copy_after
        self._history: History[Copy] | None = None
        self._latest_log: Any = None

    def __getstate__(self) -> dict[str, Any]:
        """A logger that is sent to another process takes its processors along, and none of this one's turns."""
        return vars(self) | {"_history": None, "_latest_log": None}

    def __call__(self, _logger: object, _method: str, event: "EventDict") -> "EventDict":
        try:
            bound, current = event.pop(_BOUND, None), _current.get()
            if bound and (event.get(KIND) == END or not (current and current.was_opened_in(bound))):
                current = bound
            elif current:
                current.was_found_by_context = True
            if current and event.get(KIND) != OUTLINE_ALONE:
                self._seal(current, event)
        except Exception:  # The event goes out as it is. `suppress` would cost a tenth of the whole call.
            pass
        return event

    def flush(self) -> None:
        """Write the copies that still wait. This is done at exit; call it if you close the log before then."""
        for copy in self._own_history().copies.take_all():
            _write_alone(self._latest_log, copy)

    @property
    def has_sealed_here(self) -> bool:
        return self._history is not None and self._history.pid == os.getpid()

    def _own_history(self) -> History[Copy]:
        if self._history is None or self._history.pid != os.getpid():
            self._history = History(self._copy_after)
            _process.sealers.add(self)
            watch(_process)
        return self._history

    def _seal(self, current: _LogTurn, event: "EventDict") -> None:
        history = self._history
        if history is None or not history.pid == current.pid == os.getpid():
            history, current = self._own_history(), current.in_this_process()
        other_name = event.get(self._tool_key)
        is_ambiguous = other_name is not None and event.setdefault("tool", other_name) != other_name
        kind, name = classify_event(event, event.get("tool"), event.get("text"))
        if kind == END:
            self._end(current, history, event)
        else:
            if current.has_ended:
                current.reopen(history)
            own_label = label(kind, name) if has_plain_names(event) and not is_ambiguous else ""
            with current.lock:
                event[SEAL] = seal = current.stamp(history, kind, own_label, event)
                seal["at"] = time.time()
        if "episode" in event or "role" in event:
            _keep_own_values(event, {"episode": current.episode, "role": current.role})
        event["episode"], event["role"] = current.episode, current.role
        if copy := history.copies.for_next_record():
            event[COPY] = copy

    def _end(self, current: _LogTurn, history: History[Copy], event: "EventDict") -> None:
        with current.lock:
            more, now = current.is_late or current.goes_on, time.time()
            end = current.end(history, more=more)
            current.has_ended, is_copied = not more, current.chain.has_both_ends
        event[SEAL], event[OUTLINE] = end.seal | {"at": now}, end.outline
        if is_copied and self._outlines is not None:
            _write_alone(self._outlines, end.copy(current.episode, now))
        elif is_copied:
            self._latest_log = current.log
            history.copies.add(end.copy(current.episode, now))


def _keep_own_values(event: "EventDict", of_the_turn: dict[str, str]) -> None:
    for key, value in of_the_turn.items():
        if key in event and str(event[key]) != value:
            event[f"logwitness.own_{key}"] = event[key]


def _write_alone(log: Any, copy: Copy) -> None:
    emit(log, OUTLINE_ALONE, {"episode": copy["episode"], COPY: copy})


@contextmanager
def turn(
    log: Any, *, episode: object, role: str, ticket: str | None = None, attempt: int | str | None = None
) -> Iterator[Any]:
    """Seal one role's work on one episode. Its end records are written on leaving, also by an exception.

    Events of any logger are sealed inside the block, and in the asyncio tasks and forked children that it starts,
    even if they outlive it. Give other threads the logger that this yields, and wait for them before you leave.
    `ticket` and `attempt` are those of `take_over`.
    """
    current = _LogTurn(log, episode, role)
    bound, failed = current.bound(), True
    _process.current_turn()  # In a forked child, this has the turn that it inherited ended at the exit.
    token = _current.set(current)
    try:
        watch(_process)
        watch_tasks()
        if ticket is not None or attempt is not None:
            take_over(bound, ticket, attempt=attempt)
        yield bound
        failed = False
    finally:
        inner = _current.get()
        with suppress(ValueError):  # Left in another context than it was entered in, as a generator can be.
            _current.reset(token)
            if inner and inner is not current and inner.is_in_block:
                current.cross(inner)
        current.leave_block(failed=failed)
