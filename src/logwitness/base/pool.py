"""Worker processes on this machine.

Each has a pipe of its own and shares no lock, so any of them can be killed at any moment. The standard library's pools
cannot promise that: they hang if a worker dies while it sends a result, or if Ctrl-C comes while they shut down.
"""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, Self

from logwitness.base.errors import describe, outside_error
from logwitness.base.task import Finished, R, Task, Update, Working

_BETWEEN_UPDATES_S = 0.25


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def follow(
    tasks: Sequence[Task[R]], updates: Iterator[Update[R]], on_progress: Callable[[int], None]
) -> Iterator[tuple[int, R]]:
    """Yield each task's number and result as it finishes. `on_progress` hears how much of all the work is done."""
    done, parts = 0, [0] * len(tasks)
    for update in updates:
        if isinstance(update, Finished):
            yield update.task, update.result
            part = tasks[update.task].size
        else:
            part = update.done
        done += part - parts[update.task]
        parts[update.task] = part
        on_progress(done)


class Pool:
    """A context that starts workers as they are needed, and kills them as it ends."""

    def __init__(self, folder: Path, most_workers: int) -> None:
        self.folder, self.most_workers = folder, most_workers
        self._workers: dict[Connection, BaseProcess] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with _interrupts_held():
            for worker in self._workers.values():
                worker.kill()
            for pipe, worker in self._workers.items():
                worker.join()
                pipe.close()

    def run(self, tasks: Mapping[int, Task[R]]) -> Iterator[Update[R]]:
        """Start the numbered tasks in the order given. The first error of any of them is raised here."""
        while len(self._workers) < min(self.most_workers, len(tasks)):
            self._start_worker()
        waiting, idle = deque(tasks.items()), list(self._workers)
        while waiting or len(idle) < len(self._workers):
            with _noticing_deaths():
                while waiting and idle:
                    idle.pop().send(waiting.popleft())
                ready = wait(self._workers)
                messages = {pipe: pipe.recv() for pipe in self._workers if pipe in ready}
            for pipe, message in messages.items():
                if isinstance(message, BaseException):
                    raise message
                if isinstance(message, Finished):
                    idle.append(pipe)
                yield message

    def results_in_order(self, tasks: Sequence[Task[R]], on_progress: Callable[[int], None]) -> Iterator[R]:
        """Yield the results in the order of the tasks, so that nothing depends on which worker was quicker."""
        finished: dict[int, R] = {}
        next_task = 0
        for number, result in follow(tasks, self.run(dict(enumerate(tasks))), on_progress):
            finished[number] = result
            while next_task in finished:
                yield finished.pop(next_task)
                next_task += 1

    def _start_worker(self) -> None:
        ours, theirs = multiprocessing.Pipe()
        # A fork server would save nothing, and Python 3.15 cannot start one if TMPDIR has 76 to 79 characters.
        forks = multiprocessing.get_start_method() == "fork"
        context = multiprocessing.get_context("fork") if forks else multiprocessing.get_context("spawn")
        worker = context.Process(target=_work, args=(theirs, self.folder), daemon=True)
        if sys.platform != "win32" and not forks:
            resource_tracker.ensure_running()  # Otherwise `start` would do it, and that lets Ctrl-C in again.
        with theirs, _interrupts_held():
            worker.start()
            self._workers[ours] = worker


@contextmanager
def _noticing_deaths() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        remedy = "Repeat the command, with fewer --workers if memory is short."
        raise outside_error("a worker process", "it crashed or was killed", remedy) from None


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Put off Ctrl-C until the block ends. A process that is started in it never hears one, even as it starts up."""
    if sys.platform == "win32":
        yield
        return
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


# In a worker


def _work(pipe: Connection, folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides.
    multiprocessing.current_process().daemon = False  # A user's rule may start processes of its own.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):  # The parent has gone.
        while True:
            message: object
            try:
                message = _run_next_task(pipe, folder)
            except BaseException as error:
                message = _sendable(error)
            print(end="", flush=True)  # Whatever a user's rule printed would be lost when the worker is killed.
            pipe.send(message)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_next_task(pipe: Connection, folder: Path) -> Finished[Any]:
    number, task = pipe.recv()
    due = time.monotonic() + _BETWEEN_UPDATES_S

    def report(done: int) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            due = now + _BETWEEN_UPDATES_S
            pipe.send(Working(number, done))

    return Finished(number, task.run(folder, report))


def _sendable(error: BaseException) -> BaseException:
    """Copy an error, with its traceback as a note. One that cannot be rebuilt in the parent is put into words."""
    try:
        copy: BaseException = pickle.loads(pickle.dumps(error))
    except Exception:
        copy = RuntimeError(describe(error))
    copy.add_note("In a worker process:\n" + "".join(traceback.format_exception(error)))
    return copy
