"""A job: the agents run once, for one workload and seed, and their records stream to every cell of the job."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np
import simpy

from logwitness.agents.team import Team
from logwitness.agents.trajectory.team import StepwiseTeam
from logwitness.auditor.fields.manifest import MANIFEST
from logwitness.auditor.rules import AnyRule
from logwitness.base.jsonfile import to_json
from logwitness.base.record import Record
from logwitness.base.streams import Floats
from logwitness.sim.execution.cell import Cell, CellSpec
from logwitness.sim.execution.truth import SCORE, Score, count_losses, file_sizes, write_truth
from logwitness.sim.execution.tuning import cost_by_threshold
from logwitness.sim.results.intervals import sum_by_block
from logwitness.stores.parts import ids_of
from logwitness.stores.runtime.pipeline import Clock, Period

_CHUNK_RECORDS = 4096


@dataclass(frozen=True)
class CellTask:
    """A cell to be made."""

    name: str
    spec: CellSpec
    fingerprint: str


@dataclass(frozen=True)
class Job:
    """Plain data. The cells share a workload, and one that can block the agents is alone."""

    orders: Sequence[CellTask]
    own_rules: Mapping[str, AnyRule] = field(default_factory=dict)
    keep: bool = True
    """Whether store contents and truth are kept beside the score."""
    tuning: bool = False
    """Only each threshold's cost is wanted, and nothing is left on disk."""

    @property
    def size(self) -> int:
        return len(self.orders) * self.orders[0].spec.workload.episodes

    def run(self, folder: Path, on_progress: Callable[[int], None]) -> dict[str, Score]:
        """Make each cell in a folder of its name under `folder`."""
        spec = self.orders[0].spec
        arrivals = spec.workload.arrivals()
        skippers, period = spec.workload.skippers(np.arange(len(arrivals))), period_of(spec, arrivals)
        for order in self.orders:
            (folder / order.name / "stores").mkdir(parents=True)
        cells = [Cell(order.spec, folder / order.name, period, skippers) for order in self.orders]
        team = play(cells, arrivals, lambda finished: on_progress(finished * len(self.orders)))
        return {order.name: _finish(cells.pop(0), order, self, team) for order in self.orders}


class Broadcast:
    """Hands the agents' records to the cells: in chunks, or step by step to a cell that can push back."""

    def __init__(self, cells: Sequence[Cell], on_chunk: Callable[[], None]) -> None:
        self.cells, self.on_chunk = cells, on_chunk
        self.pending: list[Record] = []
        self.chunk = 1 if cells[0].spec.layout.topology.can_block else _CHUNK_RECORDS

    def after_step(self) -> simpy.Event | None:
        return self.flush() if len(self.pending) >= self.chunk else None

    def flush(self) -> simpy.Event | None:
        records, pressure = self.pending.copy(), None
        self.pending.clear()
        ids = np.array(ids_of(records), np.int64)
        for cell in self.cells:
            pressure = cell.write(records, ids)
        self.on_chunk()
        return pressure


def period_of(spec: CellSpec, arrivals: Floats) -> Period:
    agents, last_s = spec.workload.agents, float(arrivals[-1])
    end_s = last_s + spec.drain_s
    return Period(min(end_s, last_s + agents.work.mean * len(agents.roles)), end_s, end_s + spec.audit_after_s)


def play(cells: Sequence[Cell], arrivals: Floats, on_finished: Callable[[int], None] | None = None) -> Team:
    """Run the agents to the end of the period. `on_finished` hears how many episodes are done so far."""
    first = cells[0]
    clock = first.pipeline.clock if first.spec.layout.topology.can_block else Clock()
    outlet = Broadcast(cells, lambda: on_finished(team.finished) if on_finished else None)
    team = (StepwiseTeam if first.spec.workload.agents.trajectory else Team)(clock, first.spec.workload, outlet)
    clock.process(team.take_on(map(float, arrivals), first.spec.workload.script()))
    clock.advance(first.pipeline.period.end_s + 1e-6)  # Sums of waits can pass the last arrival by a rounding error.
    outlet.flush()
    return team


def _finish(cell: Cell, order: CellTask, job: Job, team: Team) -> Score:
    episodes, audit = len(cell.skippers), cell.audit()
    sums = sum_by_block(cell.score(audit, job.own_rules), episodes)
    score = Score(
        fingerprint=order.fingerprint,
        sums=sums,
        written=round(sum(sums["lost"][1])),
        losses=count_losses(cell.ledger, cell.spec.layout),
        fired=cell.pipeline.fired(episodes),
        learned=audit.fits,
        trajectory=cell.overview,
        unfinished=episodes - team.finished,
        agents_waited_s=round(team.waited_s, 6),
    )
    if job.tuning:
        score.tuning = cost_by_threshold(audit.evidence, audit.manifest.beliefs, cell.skipped.any(axis=1)).tolist()
        shutil.rmtree(cell.folder)
        return score
    (cell.folder / SCORE).parent.mkdir()
    if job.keep:
        write_truth(cell)
        (cell.folder / MANIFEST).write_bytes(to_json(audit.manifest))
        score.files = file_sizes(cell.folder)
    else:
        shutil.rmtree(cell.folder / "stores")
    (cell.folder / SCORE).write_bytes(msgspec.json.encode(score) + b"\n")
    return score
