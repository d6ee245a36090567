"""Running jobs: in this process, or on all cores."""

import os
import pickle
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from logwitness.sim.job import Job, run_job
from logwitness.sim.truth import Score

OnProgress = Callable[[int, int], None]
"""Hears the episodes done so far and the episodes in all, counting each cell's."""


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _size(job: Job) -> int:
    return len(job.orders) * job.orders[0].spec.workload.episodes


def _portable(job: Job) -> bool:
    try:
        pickle.dumps(job.own_rules)
    except (pickle.PicklingError, AttributeError, TypeError):
        return False
    return True


def run_jobs(jobs: Sequence[Job], folder: Path, workers: int, on_progress: OnProgress) -> Iterator[dict[str, Score]]:
    """Yield each job's scores once its cells are in `folder`, in any order."""
    total, done = sum(map(_size, jobs)), 0
    if min(workers, len(jobs)) <= 1 or not _portable(jobs[0]):
        for job in jobs:
            yield run_job(job, folder, lambda n, job=job, done=done: on_progress(done + n * len(job.orders), total))  # type: ignore[misc]
            done += _size(job)
        return
    pool = ProcessPoolExecutor(
        min(workers, len(jobs)), initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_DFL)
    )
    try:
        futures = {pool.submit(run_job, job, folder): job for job in jobs}
        for future in as_completed(futures):
            yield future.result()
            done += _size(futures[future])
            on_progress(done, total)
    finally:
        pool.shutdown(cancel_futures=True)
