"""Whether a run fits on the disk, worked out before it starts."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from logwitness.base.errors import bad_input
from logwitness.sim.execution.cell import CellSpec
from logwitness.sim.execution.job import Job

_RECORD_BYTES = 135
_SEAL_BYTES = 55
_TRUTH_BYTES = 40


def bytes_needed(spec: CellSpec) -> int:
    """If nothing is lost and nothing is written twice."""
    agents, topology = spec.workload.agents, spec.layout.topology
    steps = agents.trajectory.steps + 2 if agents.trajectory else 0
    episode = _TRUTH_BYTES
    for role in agents.roles:
        copies = sum(
            topology.stores[name].backend != "memory" for name in topology.reached_by(role) & topology.stores.keys()
        )
        chatter = agents.chatter[role].records if role in agents.chatter else 0
        own = agents.fields + agents.receipts
        episode += copies * ((own + chatter + steps) * _RECORD_BYTES + (steps + own * agents.seals) * _SEAL_BYTES)
    return episode * spec.workload.episodes


def require_room(jobs: Sequence[Job], folder: Path, at_once: int) -> None:
    """Jobs that keep nothing need room only while they run."""
    sizes = sorted((sum(bytes_needed(order.spec) for order in job.orders) for job in jobs), reverse=True)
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
