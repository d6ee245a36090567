"""One role's work on one episode as it is being sealed, and what a sealer keeps from one turn to the next."""

import os
import secrets
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from logwitness.base.record import HANDOFF, RECEIPT, TAKEOVER
from logwitness.seal.chain import OutlinedChain
from logwitness.seal.kinds import ATTEMPT, TICKET
from logwitness.seal.links import FORKED, HANDED, MAX_LINKS, TAKEN, TOO_MANY, Link
from logwitness.seal.memory import as_count
from logwitness.seal.notes import LATE
from logwitness.seal.outline import WaitingCopies

if TYPE_CHECKING:
    from asyncio import Task

T = TypeVar("T")

_MAX_COPIED_LINK_CHARACTERS = 2000
_LISTS_OF_LINKS = ("failed", "own_retries")
_POOLS = ("multiprocessing.pool", "concurrent.futures.process")


class History(Generic[T]):
    """What one sealer knows of its earlier turns in this process. Its owner holds `lock`."""

    def __init__(self, copy_after: int) -> None:
        self.pid, self.lock = os.getpid(), threading.RLock()
        self.copies: WaitingCopies[T] = WaitingCopies(copy_after)
        self.saw_late_work = False
        self.retries: dict[str, Any] = {}

    def count_retry(self) -> int:
        so_far = self.retries or {"sealer": secrets.token_hex(4), "since": time.time(), "count": 0}
        count: int = so_far["count"] + 1
        self.retries = so_far | {"count": count}
        return count


class End(NamedTuple):
    seal: dict[str, Any]
    outline: dict[str, Any]

    def copy(self, episode: str, at: float) -> dict[str, Any]:
        """Give it in the form that another record carries, which is bounded more tightly."""
        seal: dict[str, Any] = self.seal | {"at": at}
        if sum(map(len, seal.get("links", ()))) > _MAX_COPIED_LINK_CHARACTERS:
            seal["links"] = [TOO_MANY]  # That is a hole, so the notes that list some of them have nothing to add.
            seal["notes"] = {key: note for key, note in seal.get("notes", {}).items() if key not in _LISTS_OF_LINKS}
        return {"episode": episode, "seal": seal, "outline": self.outline}


class Turn(ABC):
    """The seal of one role's work on one episode. Its owner holds `lock` to stamp a record or to end it."""

    def __init__(self, writer: str, lock: threading.RLock, began: float) -> None:
        self.chain, self.lock, self.began = OutlinedChain(writer), lock, began
        self.links: list[str] = []
        self.notes: dict[str, Any] = {}
        """What each of its records says from now on."""
        self.end_notes: dict[str, Any] = {}
        self.tasks: set[Task[Any]] = set()
        self.lasts_until_exit = False
        self.attempt = 1
        self.taken: list[str] = []
        """The links of its take-overs."""
        self._forks = 0
        self._own_retries: list[int] = []

    @abstractmethod
    def end_if_over(self) -> None:
        """Hear that some work which outlived the turn is done, and write the last ends if that was all."""

    @abstractmethod
    def go_on_in_child(self, fork: str) -> None:
        """Hear, in a forked child, the name by which the parent's end will list it."""

    @property
    def goes_on(self) -> bool:
        return self.lasts_until_exit or (bool(self.tasks) and not all(task.done() for task in tuple(self.tasks)))

    def adopt(self, task: "Task[Any]") -> None:
        self.tasks.add(task)
        task.add_done_callback(self._release)

    def _release(self, task: "Task[Any]") -> None:
        self.tasks.discard(task)
        self.end_if_over()

    def announce_fork(self) -> str:
        with self.lock:
            self._forks += 1
            fork = f"{self.chain.writer}.{self._forks}"
            self.tie(Link(FORKED, fork))
            return fork

    def begin_as_child(self, link: Link) -> None:
        self.tie(link)
        self.lasts_until_exit = True
        multiprocessing = sys.modules.get("multiprocessing")
        target = getattr(multiprocessing and multiprocessing.current_process(), "_target", None)
        if getattr(target, "__module__", "") in _POOLS:
            self.notes["pooled"] = True

    def tie(self, link: Link) -> None:
        """Add a link that no record of the turn shows."""
        self.notes["tied"] = True
        self._list(link)

    def _list(self, link: Link) -> None:
        if len(self.links) <= MAX_LINKS:
            self.links.append(str(link) if len(self.links) < MAX_LINKS else TOO_MANY)

    def doubt(self, why: str) -> None:
        if why not in (doubts := self.notes.get("doubts", [])):
            self.notes["doubts"] = [*doubts, why]

    def stamp(self, history: History[Any], kind: str, label: str, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Give the seal of any record but an end."""
        seq, prev = self.chain.advance(label)
        seal: dict[str, Any] = {"by": self.chain.writer, "seq": seq, "prev": list(prev)}
        if kind in (HANDOFF, TAKEOVER, RECEIPT):
            return self._with_links(seal, history, kind, fields)
        return self._with_notes(seal, history, {}) if self.notes or history.saw_late_work else seal

    def _with_links(
        self, seal: dict[str, Any], history: History[Any], kind: str, fields: Mapping[str, Any]
    ) -> dict[str, Any]:
        if kind == HANDOFF:
            self._list(Link(HANDED, str(fields.get(TICKET))))
            return self._with_notes(seal, history, {})
        if kind == TAKEOVER:
            self._list(link := Link(TAKEN, str(fields.get(TICKET)), as_count(fields.get(ATTEMPT)) or 1))
            if len(self.links) <= MAX_LINKS:
                self._note_attempt(link, history)
        if self.taken:  # A turn that is killed has no end to say so.
            seal["links"] = self.taken[-1:]
        return self._with_notes(seal, history, self._on_retries(history))

    def _note_attempt(self, link: Link, history: History[Any]) -> None:
        self.taken.append(str(link))
        self.attempt = max(self.attempt, link.attempt)
        if link.attempt > 1:
            with history.lock:
                self._own_retries.append(history.count_retry())

    def fail(self, links: list[str]) -> None:
        if links:
            self.end_notes["failed"] = list(dict.fromkeys([*self.end_notes.get("failed", ()), *links]))

    def end(self, history: History[Any], *, more: bool) -> End:
        seq, prev, outline = self.chain.end()
        seal: dict[str, Any] = {"by": self.chain.writer, "seq": seq, "prev": list(prev)}
        if self.links:
            seal["links"] = list(self.links)
        notes = self.end_notes | self._on_retries(history)
        if more:
            notes["more"] = True
        return End(self._with_notes(seal, history, notes), outline | {"began": self.began})

    def _on_retries(self, history: History[Any]) -> dict[str, Any]:
        return {"retries": history.retries, "own_retries": list(self._own_retries)} if history.retries else {}

    def _with_notes(self, seal: dict[str, Any], history: History[Any], further: dict[str, Any]) -> dict[str, Any]:
        if history.saw_late_work:
            self.doubt(LATE)
        if self.notes or further:
            seal["notes"] = self.notes | further
        return seal
