"""A cell's `truth/` folder: who skipped, the fate of every lost record, and when faults were active."""

from collections.abc import Iterable, Iterator
from itertools import compress, repeat
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from logwitness.agents.script import Workload
from logwitness.base.errors import bad_input
from logwitness.base.record import encode_records
from logwitness.base.streams import Bools, Ints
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


class TrueEpisode(msgspec.Struct, gc=False, omit_defaults=True):
    episode: int
    skipped: str | None
    """The role that skipped, or the first of them."""
    skippers: tuple[str, ...] | None = None
    """All of them. It is written where several can skip."""
    lied: tuple[str, ...] | None = None
    erased: tuple[str, ...] | None = None
    """Those that lied, and those that erased what they could. Each is written where that can happen."""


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


def write_truth(cell: Cell, skipped: Bools, faults: Iterable[FaultInterval]) -> None:
    workload = cell.spec.workload
    files = {
        EPISODES: _episode_lines(workload, skipped),
        LEDGER: _ledger_lines(workload, cell.ledger.losses()),
        DUPLICATES: _ledger_lines(workload, cell.ledger.duplicates()),
        FAULTS: (encode_records([each]) for each in faults),
    }
    if workload.agents.trajectory:
        files[TRAJECTORIES] = _trajectory_lines(workload, skipped)
    (cell.folder / EPISODES).parent.mkdir()
    for path, lines in files.items():
        with (cell.folder / path).open("wb") as file:
            file.writelines(lines)


def _episode_lines(workload: Workload, skipped: Bools) -> Iterator[bytes]:
    agents, or_nobody = workload.agents, [*workload.agents.roles, None]

    def names(flags: Bools, is_written: object) -> Iterable[tuple[str, ...] | None]:
        return (tuple(compress(agents.roles, row)) for row in flags.tolist()) if is_written else repeat(None)

    for first in range(0, len(skipped), _LINES_AT_ONCE):
        block = skipped[first : first + _LINES_AT_ONCE]
        numbers = np.arange(first, first + len(block))
        episodes = map(
            TrueEpisode,
            numbers.tolist(),
            [or_nobody[role] for role in np.where(block.any(axis=1), block.argmax(axis=1), -1).tolist()],
            names(block, agents.skips == "independent"),
            names(workload.lied(numbers, block), agents.cover_up.lies),
            names(workload.erased(numbers, block), agents.cover_up.erases),
        )
        yield encode_records(list(episodes))


def _ledger_lines(workload: Workload, blocks: Iterable[tuple[Reason, Ints]]) -> Iterator[bytes]:
    for (place, cause, behind), ids in blocks:
        because = str(behind) if behind else None
        records = zip(ids.tolist(), workload.workflow.ids.episodes_of(ids).tolist(), strict=True)
        yield encode_records([LedgerEntry(number, episode, place, cause, because) for number, episode in records])


def fault_intervals(pipeline: Pipeline) -> Iterator[FaultInterval]:
    for trigger in pipeline.timed:
        starts, ends = np.minimum([trigger.starts, trigger.ends], pipeline.period.end_s).round(6).tolist()
        yield from (FaultInterval(trigger.cause.label, *times) for times in zip(starts, ends, strict=True))


def _trajectory_lines(workload: Workload, skipped: Bools) -> Iterator[bytes]:
    for episode, row in enumerate(skipped):
        labels = {"episode": episode, **vars(workload.story(episode, row))}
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


def read_first_skips(cell: Path) -> TrueEpisode:
    """Give the first episode, which has the same lists as the others. `read_skips` refuses a file that has none."""
    return next(_read_lines(cell / EPISODES, TrueEpisode), TrueEpisode(0, None))


def read_skips(cell: Path, episodes: int) -> Iterator[TrueEpisode]:
    """Give who skipped in each episode, once the whole file is known to be sound."""
    if (found := sum(1 for _ in _read_lines(cell / EPISODES, TrueEpisode))) != episodes:
        raise bad_input(cell / EPISODES, f"has {found:,} episodes, not {episodes:,}", MAKE_AGAIN)
    return _read_lines(cell / EPISODES, TrueEpisode)
