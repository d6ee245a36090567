"""Work that may outlive the turn in which it starts: asyncio tasks, and forked children. Each is tied to that turn."""

import atexit
import os
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Protocol

from logwitness.seal.turns import Turn


class Watcher(Protocol):
    def current_turn(self) -> Turn | None:
        """Give the turn that the calling code is part of, if it has not ended."""

    def process_exits(self) -> None:
        """Write whatever still waits."""


_watchers: "weakref.WeakKeyDictionary[Watcher, None]" = weakref.WeakKeyDictionary()
_forking = threading.local()
_hooked_in: int | None = None
"""The process whose exit is being waited for."""


def watch(watcher: Watcher) -> None:
    """Ask it for its turn at each new task and each fork, and tell it of the exit. A forked child must call again."""
    global _hooked_in
    _watchers[watcher] = None
    if _hooked_in == os.getpid():
        return
    if _hooked_in is None:
        atexit.register(_at_exit)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=_before_fork, after_in_child=_in_child)
    if util := sys.modules.get("multiprocessing.util"):
        util.Finalize(None, _at_exit, exitpriority=100)  # A child of multiprocessing never runs `atexit`.
    _hooked_in = os.getpid()


def watch_tasks() -> None:
    """Have the running loop tell of each new task. A loop that has a task factory already is left as it is."""
    asyncio = sys.modules.get("asyncio")
    if asyncio and (loop := asyncio._get_running_loop()) and loop.get_task_factory() is None:
        loop.set_task_factory(_new_task)


def _all_watchers() -> list[Watcher]:
    return [watcher for reference in _watchers.keyrefs() if (watcher := reference())]


def current_turns() -> Iterator[Turn]:
    return filter(None, dict.fromkeys(watcher.current_turn() for watcher in _all_watchers()))


def _new_task(loop: Any, coroutine: Any, **options: Any) -> Any:
    task = sys.modules["asyncio"].Task(coroutine, loop=loop, **options)
    with suppress(Exception):
        for turn in current_turns():
            turn.adopt(task)
    return task


def _before_fork() -> None:
    _forking.turns = []
    with suppress(Exception):
        _forking.turns = [(weakref.ref(turn), turn.announce_fork()) for turn in current_turns()]


def _in_child() -> None:
    for reference, fork in getattr(_forking, "turns", ()):
        if turn := reference():
            turn.go_on_in_child(fork)


def _at_exit() -> None:
    for watcher in _all_watchers():
        with suppress(Exception):
            watcher.process_exits()
