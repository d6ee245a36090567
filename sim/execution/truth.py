"""A cell's `truth/` folder: who skipped, the fate of every lost record, and when faults were active."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from logwitness.agents.script import NOBODY, Workload
from logwitness.base.errors import bad_input
from logwitness.base.record import encode_records
from logwitness.base.streams import Ints
from logwitness.sim.execution.cell import Cell
from logwitness.sim.execution.score import MAKE_AGAIN
from logwitness.stores.ledger import Reason
from logwitness.stores.runtime.pipeline import Pipeline

EPISODES = Path("truth", "episodes.jsonl")
LEDGER = Path("truth", "ledger.jsonl")
DUPLICATES = Path("truth", "duplicates.jsonl")
TRAJECTORIES = Path("truth", "trajectories.jsonl")
FAULTS = Path("truth", "faults.jsonl")
_LINES_AT_ONCE = 50_000

T = TypeVar("T")


class TrueEpisode(msgspec.Struct, gc=False):
    episode: int
    skipped: str | None


class LedgerEntry(msgspec.Struct, gc=False, omit_defaults=True):
    id: int
    episode: int
    place: str
    cause: str
    because: str | None = None
    """The first cause down the line, if there is one."""


class FaultInterval(msgspec.Struct):
    fault: str
    start: float
    end: float


def write_truth(cell: Cell, skippers: NDArray[np.int8]) -> None:
    workload = cell.spec.workload
    files = {
        EPISODES: _episode_lines(workload, skippers),
        LEDGER: _ledger_lines(workload, cell.ledger.losses()),
        DUPLICATES: _ledger_lines(workload, cell.ledger.duplicates()),
        FAULTS: _fault_lines(cell.pipeline),
    }
    if workload.agents.trajectory:
        files[TRAJECTORIES] = _trajectory_lines(workload, skippers)
    for path, lines in files.items():
        with (cell.folder / path).open("wb") as file:
            file.writelines(lines)


def _episode_lines(workload: Workload, skippers: NDArray[np.int8]) -> Iterator[bytes]:
    names = {NOBODY: None, **dict(enumerate(workload.agents.roles))}
    for first in range(0, len(skippers), _LINES_AT_ONCE):
        block = enumerate(skippers[first : first + _LINES_AT_ONCE].tolist(), start=first)
        yield encode_records([TrueEpisode(episode, names[skipper]) for episode, skipper in block])


def _ledger_lines(workload: Workload, blocks: Iterable[tuple[Reason, Ints]]) -> Iterator[bytes]:
    for (place, cause, behind), ids in blocks:
        because = str(behind) if behind else None
        records = zip(ids.tolist(), workload.workflow.ids.episodes_of(ids).tolist(), strict=True)
        yield encode_records([LedgerEntry(number, episode, place, cause, because) for number, episode in records])


def _fault_lines(pipeline: Pipeline) -> Iterator[bytes]:
    for trigger in pipeline.timed:
        starts, ends = np.minimum([trigger.starts, trigger.ends], pipeline.period.end_s).round(6).tolist()
        yield encode_records([FaultInterval(trigger.cause.label, *times) for times in zip(starts, ends, strict=True)])


def _trajectory_lines(workload: Workload, skippers: NDArray[np.int8]) -> Iterator[bytes]:
    for episode, skipper in enumerate(map(int, skippers)):
        labels = {"episode": episode, **vars(workload.story(episode, skipper))}
        del labels["legs"]
        yield encode_records([labels])


def _read_lines(path: Path, model: type[T]) -> Iterator[T]:
    decode = msgspec.json.Decoder(model).decode
    try:
        with path.open("rb") as file:
            yield from (decode(line) for line in file if line.strip())
    except (OSError, msgspec.DecodeError) as error:
        raise bad_input(path, f"cannot be read: {getattr(error, 'strerror', error)}", MAKE_AGAIN) from None


def read_fault_intervals(cell: Path) -> list[FaultInterval]:
    return list(_read_lines(cell / FAULTS, FaultInterval))


def read_skips(cell: Path, episodes: int) -> list[str | None]:
    """Give the role that skipped in each episode."""
    skips = [row.skipped and sys.intern(row.skipped) for row in _read_lines(cell / EPISODES, TrueEpisode)]
    if len(skips) != episodes:
        raise bad_input(cell / EPISODES, f"has {len(skips):,} episodes, not {episodes:,}", MAKE_AGAIN)
    return skips
