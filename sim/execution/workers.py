"""Running tasks: in this process, on this machine's cores, or on a Dask cluster. All give the same results."""

import pickle
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

from logwitness.base.pool import Pool, follow
from logwitness.base.task import R, Task
from logwitness.sim.execution.cluster import DaskCluster

OnProgress = Callable[[int, int], None]
"""It is called with the episodes done so far and the episodes in all, counting each topology's."""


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
        self._cluster: DaskCluster | None = None
        self._clean_ups = self.enter_context(ExitStack())
        self._pool = self.enter_context(Pool(folder, self.count))

    def __enter__(self) -> Self:
        if self.scheduler:
            with ExitStack() as stack:
                self._cluster = stack.enter_context(closing(DaskCluster(self.folder, self.scheduler)))
                self.count = self._cluster.wait_for_threads()
                self.push(stack.pop_all())
        return super().__enter__()

    def run(self, tasks: Sequence[Task[R]]) -> Iterator[tuple[int, R]]:
        """Yield each task's index and result once its files are in the folder, in any order."""
        largest_first = dict(sorted(enumerate(tasks), key=lambda numbered: -numbered[1].size))
        total = sum(task.size for task in tasks)

        def report(done: int) -> None:
            self._on_progress(done, total)

        if self._cluster:
            return follow(tasks, self._cluster.run(largest_first), report)
        if min(self.count, len(tasks)) > 1 and _can_be_pickled(tasks[0]):
            return follow(tasks, self._pool.run(largest_first), report)
        return self._run_here(tasks, report)

    def after_the_last(self, clean_up: Callable[[], object]) -> None:
        """Have it called when the context is left in any way, once the workers have been stopped."""
        self._clean_ups.callback(clean_up)

    def clear_folder(self) -> None:
        """Remove what tasks have left, so that later ones may use the same names."""
        for made in self.folder.iterdir():
            shutil.rmtree(made)

    def _run_here(self, tasks: Sequence[Task[R]], report: Callable[[int], None]) -> Iterator[tuple[int, R]]:
        done = 0

        def report_part(part: int) -> None:
            report(done + part)

        for index, task in enumerate(tasks):
            yield index, task.run(self.folder, report_part)
            done += task.size
