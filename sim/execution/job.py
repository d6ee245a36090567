"""A job: the agents run once, for one workload and seed, and their records stream to every cell of the job."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from logwitness.auditor.fields.manifest import MANIFEST
from logwitness.auditor.rules import AnyRule
from logwitness.base.passwords import remember
from logwitness.base.streams import Bools
from logwitness.sim.execution.agent_source import AgentSource
from logwitness.sim.execution.cell import Cell, CellSpec, Progress
from logwitness.sim.execution.score import SCORE, Score, file_sizes
from logwitness.sim.execution.truth import FaultInterval, fault_intervals, write_truth
from logwitness.sim.execution.tuning import cost_by_threshold


@dataclass(frozen=True)
class CellTask:
    """A cell to be made."""

    name: str
    spec: CellSpec
    fingerprint: str


@dataclass(frozen=True)
class Job:
    """A job is plain data. Its cells share a workload, and one that acts on the agents is alone."""

    tasks: Sequence[CellTask]
    own_rules: Mapping[str, AnyRule] = field(default_factory=dict)
    keep: bool = True
    """Whether store contents and truth are kept beside the score."""
    tuning: bool = False
    """Whether only each threshold's cost is wanted, so that nothing is left on disk."""
    passwords: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The URLs that its stores' options hold masked."""

    @property
    def size(self) -> int:
        return len(self.tasks) * self.tasks[0].spec.workload.episodes

    def run(self, folder: Path, on_progress: Callable[[int], None]) -> dict[str, Score]:
        """Make each cell in a folder of its name under `folder`."""
        remember(self.passwords)
        source = AgentSource(self.tasks[0].spec, self.own_rules, on_progress)
        for task in self.tasks:
            (folder / task.name / "stores").mkdir(parents=True)
        cells = [Cell(task.spec, source, folder / task.name) for task in self.tasks]
        progress = source.play(cells)
        # Each cell is let go of as it is finished, so that its memory is free for the next one's audit.
        return {task.name: self._finish(cells.pop(0), task, source, progress) for task in self.tasks}

    def _finish(self, cell: Cell, task: CellTask, source: AgentSource, progress: Progress) -> Score:
        score, episodes = cell.score(progress, task.fingerprint)
        if self.tuning:
            score.tuning = cost_by_threshold(episodes.evidence, cell.spec.manifest.beliefs, episodes.gap).tolist()
            shutil.rmtree(cell.folder)
            return score
        if self.keep:
            save_cell(cell, score, source.skipped, fault_intervals(cell.pipeline))
        else:
            shutil.rmtree(cell.folder / "stores")
            _write_score(cell.folder, score)
        return score


def save_cell(cell: Cell, score: Score, skipped: Bools, faults: Iterable[FaultInterval]) -> None:
    """Put the truth, the manifest and the score beside a cell's stores."""
    write_truth(cell, skipped, faults)
    (cell.folder / MANIFEST).write_bytes(cell.spec.manifest.to_json())
    score.files = file_sizes(cell.folder)
    _write_score(cell.folder, score)


def _write_score(cell: Path, score: Score) -> None:
    (cell / SCORE).parent.mkdir(exist_ok=True)
    (cell / SCORE).write_bytes(msgspec.json.encode(score) + b"\n")
