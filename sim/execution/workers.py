"""Running tasks: in this process, on this machine's cores, or on a Dask cluster. All give the same results."""

import io
import multiprocessing
import os
import pickle
import signal
import threading
import zipfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol, Self, TypeVar

from logwitness import __version__
from logwitness.base.errors import bad_input

R_co = TypeVar("R_co", covariant=True)
R = TypeVar("R")

OnProgress = Callable[[int, int], None]
"""It is called with the episodes done so far and the episodes in all, counting each topology's."""

_POLL_S = 0.25
_CONNECT_S = 10
_progress: Any = None  # In a worker process: a counter that it shares with its parent.


class Task(Protocol[R_co]):
    """A piece of work that is plain data, and whose result is too."""

    @property
    def size(self) -> int:
        """How many episodes it has."""

    def run(self, folder: Path, on_progress: Callable[[int], None]) -> R_co:
        """Do the work, with any files under `folder`. `on_progress` hears how much of `size` is done."""


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker(progress: Any) -> None:
    global _progress
    _progress = progress
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides.

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _run_in_pool(task: Task[R], folder: Path) -> tuple[R, bytes]:
    reported = 0

    def report(done: int) -> None:
        nonlocal reported
        if _progress.value < 0:
            raise InterruptedError
        with _progress.get_lock():
            _progress.value += done - reported
        reported = done

    result = task.run(folder, report)
    report(task.size)
    return result, b""


def _run_on_dask(task: Task[R], version: str) -> tuple[R, bytes]:
    """The worker shares no disk with the client, so the task's files go back with its result."""
    if version != __version__:
        raise bad_input(
            "--scheduler", f"a worker has logwitness {__version__}, not {version}", "Install the same everywhere."
        )
    with TemporaryDirectory(prefix="logwitness-") as folder:
        result, packed = task.run(Path(folder), lambda _: None), io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for path in Path(folder).rglob("*"):
                archive.write(path, path.relative_to(folder))
        return result, packed.getvalue()


def _can_be_pickled(task: object) -> bool:
    """A rule written as a lambda or inside a function cannot be sent to another process."""
    try:
        pickle.dumps(task)
    except (pickle.PicklingError, AttributeError, TypeError):
        return False
    return True


class Workers(ExitStack):
    """A context in which tasks can be run."""

    def __init__(
        self, folder: Path, count: int = 1, scheduler: str | None = None, on_progress: OnProgress | None = None
    ) -> None:
        super().__init__()
        self.folder, self.count, self.scheduler = folder, max(1, count), scheduler
        self._on_progress = on_progress or (lambda done, total: None)
        self._executor: Executor | None = None
        self._counter: Any = None

    def __enter__(self) -> Self:
        if self.scheduler:
            self._executor = self._connect(self.scheduler)
        return super().__enter__()

    def _connect(self, address: str) -> Executor:
        try:
            from distributed import Client
        except ImportError:
            raise bad_input(
                "--scheduler", "Dask is not installed", "Install logwitness with its `cluster` extra."
            ) from None
        connect: Callable[..., Any] = Client
        try:
            client = self.enter_context(connect(address, timeout=_CONNECT_S, set_as_default=False))
            client.wait_for_workers(1, timeout=6 * _CONNECT_S)
        except (OSError, ValueError) as error:
            remedy = "Give the address of a Dask scheduler that has workers, such as tcp://host:8786."
            raise bad_input(f"--scheduler {address}", str(error), remedy) from None
        self.count = sum(client.nthreads().values())
        executor: Executor = client.get_executor(pure=False)
        return executor

    def _pool(self) -> Executor:
        self._counter = multiprocessing.Value("q", 0)
        pool = ProcessPoolExecutor(self.count, initializer=_start_worker, initargs=(self._counter,))
        self.callback(pool.shutdown, cancel_futures=True)
        self.callback(setattr, self._counter, "value", -(2**62))  # Tasks still running see this and stop.
        return pool

    def run(self, tasks: Sequence[Task[R]]) -> Iterator[tuple[int, R]]:
        """Yield each task's index and result once its files are in the folder, in any order."""
        if self.scheduler or (min(self.count, len(tasks)) > 1 and _can_be_pickled(tasks[0])):
            return self._run_on_executor(tasks)
        return self._run_here(tasks)

    def _run_here(self, tasks: Sequence[Task[R]]) -> Iterator[tuple[int, R]]:
        total, done = sum(task.size for task in tasks), 0

        def report(part: int) -> None:
            self._on_progress(done + part, total)

        for index, task in enumerate(tasks):
            yield index, task.run(self.folder, report)
            done += task.size

    def _run_on_executor(self, tasks: Sequence[Task[R]]) -> Iterator[tuple[int, R]]:
        executor = self._executor = self._executor or self._pool()
        total, done, before = sum(task.size for task in tasks), 0, self._counter.value if self._counter else 0
        pending: dict[Future[tuple[R, bytes]], int] = {}
        for index in sorted(range(len(tasks)), key=lambda index: -tasks[index].size):
            task = tasks[index]
            if self.scheduler:
                pending[executor.submit(_run_on_dask, task, __version__)] = index
            else:
                pending[executor.submit(_run_in_pool, task, self.folder)] = index
        while pending:
            for future in wait(pending, _POLL_S, FIRST_COMPLETED).done:
                try:
                    result, packed = future.result()
                except BrokenExecutor:
                    raise OSError(
                        "a worker process was killed, perhaps for want of memory; try fewer --workers"
                    ) from None
                if packed:
                    zipfile.ZipFile(io.BytesIO(packed)).extractall(self.folder)
                done += tasks[pending[future]].size
                yield pending.pop(future), result
            self._on_progress(self._counter.value - before if self._counter else done, total)
