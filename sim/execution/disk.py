"""Whether a run fits on the disk, worked out before it starts."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from logwitness.base.errors import bad_input
from logwitness.sim.execution.cell import CellSpec
from logwitness.sim.execution.job import Job
from logwitness.stores.backends import BACKENDS
from logwitness.stores.backends.address import uses_disk

_RECORD_BYTES = 135
_SEAL_BYTES = 55
_OUTLINE_BYTES = 900
"""Those of an episode's two ends and their copy."""
_TRUTH_BYTES = 40


def bytes_needed(spec: CellSpec) -> int:
    """Estimate the size of a cell's folder, if nothing is lost and nothing is written twice."""
    agents, reached = spec.workload.agents, spec.layout.reached
    on_disk = {name for name, backend in spec.manifest.stores.items() if uses_disk(BACKENDS[backend])}
    episode_bytes = _TRUTH_BYTES
    for role in agents.roles:
        records = spec.workload.workflow.records(role)
        sealed = records.steps + (records.fields + records.receipts if agents.seals else 0)
        copies = len(reached[role] & on_disk)
        episode_bytes += copies * (records.total * _RECORD_BYTES + sealed * _SEAL_BYTES)
    if agents.trajectory and agents.trajectory.outlines:
        episode_bytes += len(reached[agents.roles[0]] & on_disk) * _OUTLINE_BYTES
    return episode_bytes * spec.workload.episodes


def require_room(jobs: Sequence[Job], folder: Path, at_once: int) -> None:
    """Refuse a run that would not fit. Jobs that keep nothing need room only while they run."""
    sizes = sorted((sum(bytes_needed(task.spec) for task in job.tasks) for job in jobs), reverse=True)
    keep = any(job.keep for job in jobs)
    needed, free = sum(sizes if keep else sizes[:at_once]), shutil.disk_usage(folder).free
    if needed > free:
        remedy = (
            "Use --no-stores to keep only the results"
            if keep
            else "Use fewer --workers, or fewer episodes and more seeds"
        )
        cause = f"the run needs about {needed / 1e6:,.0f} MB, and {free / 1e6:,.0f} MB are free"
        raise bad_input(folder.parent, cause, f"{remedy}, or give --out a folder on a larger disk.")
