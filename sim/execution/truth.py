"""A cell's `truth/` folder: who skipped, the fate of every lost record, when faults were active, and the score."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from logwitness.auditor.policy.overview import Overview
from logwitness.auditor.rules import Fit
from logwitness.base.errors import bad_input
from logwitness.base.jsonfile import FORMAT, read_json
from logwitness.base.streams import Ints
from logwitness.sim.execution.cell import Cell
from logwitness.sim.results.model import Loss
from logwitness.stores.layout import Layout
from logwitness.stores.ledger import Ledger

SCORE = Path("truth", "score.json")
EPISODES = Path("truth", "episodes.jsonl")
LEDGER = Path("truth", "ledger.jsonl")
DUPLICATES = Path("truth", "duplicates.jsonl")
TRAJECTORIES = Path("truth", "trajectories.jsonl")
FAULTS = Path("truth", "faults.jsonl")
_LINES_AT_ONCE = 50_000
_REPEAT = "Repeat the run's command, which makes this cell again."

T = TypeVar("T")


class Score(msgspec.Struct, kw_only=True):
    """All that the comparison needs of a cell."""

    format: int = FORMAT
    fingerprint: str
    """Of the cell's settings and of the code that ran it."""
    sums: dict[str, list[list[float]]]
    """For each metric, its numerator and its denominator in each block of episodes."""
    written: int
    losses: list[Loss]
    fired: list[int]
    learned: dict[str, Fit] = {}
    trajectory: Overview | None = None
    unfinished: int = 0
    agents_waited_s: float = 0.0
    files: dict[str, int] = {}
    """The size of each other file of the cell."""
    tuning: list[float] = []
    """The cost of the `probability` rule at each threshold tried."""


class TrueEpisode(msgspec.Struct):
    episode: int
    skipped: str | None


class FaultInterval(msgspec.Struct):
    fault: str
    start: float
    end: float


def count_losses(ledger: Ledger, layout: Layout, weigh: Callable[[Ints], int] = len) -> list[Loss]:
    """By place and cause, with a hop's instances and a role's replicas taken together."""
    names = {part.label: part.name for part in layout.components}
    totals: Counter[tuple[str, str]] = Counter()
    for (place, cause), ids in ledger.losses():
        totals[names.get(place, place), cause] += weigh(ids)
    return [Loss(place, cause, records) for (place, cause), records in sorted(totals.items())]


def write_truth(cell: Cell) -> None:
    roles, width = (*cell.spec.manifest.duties, None), cell.first_slots[-1]
    with (cell.folder / EPISODES).open("wb") as file:
        endings = [b',"skipped":%b}\n' % msgspec.json.encode(role) for role in roles]
        for first in range(0, len(cell.skippers), _LINES_AT_ONCE):
            block = enumerate(cell.skippers[first : first + _LINES_AT_ONCE].tolist(), start=first)
            file.write(b"".join([b'{"episode":%d%b' % (episode, endings[skipper]) for episode, skipper in block]))
    for path, entries in ((LEDGER, cell.ledger.losses()), (DUPLICATES, cell.ledger.duplicates())):
        with (cell.folder / path).open("wb") as file:
            for reason, ids in entries:
                ending = msgspec.json.encode(reason._asdict())[1:]
                file.write(b"".join([b'{"id":%d,"episode":%d,%b\n' % (n, n // width, ending) for n in ids.tolist()]))
    if cell.spec.workload.agents.trajectory:
        with (cell.folder / TRAJECTORIES).open("wb") as file:
            for episode, skipper in enumerate(map(int, cell.skippers)):
                labels = {"episode": episode, **vars(cell.spec.workload.story(episode, skipper))}
                del labels["legs"]
                file.write(msgspec.json.encode(labels) + b"\n")
    with (cell.folder / FAULTS).open("wb") as file:
        pipeline = cell.pipeline
        for cause, _ in pipeline.triggers:
            starts, ends = np.minimum(pipeline.spells.get(cause.stream, ([], [])), pipeline.period.end_s).round(6)
            spells = zip(starts.tolist(), ends.tolist(), strict=True)
            rows = [FaultInterval(cause.label, start, end) for start, end in spells]
            file.write(msgspec.json.Encoder().encode_lines(rows))


def file_sizes(cell: Path) -> dict[str, int]:
    files = sorted(path for path in cell.rglob("*") if path.is_file() and path != cell / SCORE)
    return {path.relative_to(cell).as_posix(): path.stat().st_size for path in files}


def read_score(cell: Path) -> Score:
    return read_json(cell / SCORE, Score, _REPEAT)


def _read_lines(path: Path, model: type[T]) -> Iterator[T]:
    decode = msgspec.json.Decoder(model).decode
    try:
        with path.open("rb") as file:
            yield from (decode(line) for line in file if line.strip())
    except (OSError, msgspec.DecodeError) as error:
        raise bad_input(path, f"cannot be read: {getattr(error, 'strerror', error)}", _REPEAT) from None


def read_fault_intervals(cell: Path) -> list[FaultInterval]:
    return list(_read_lines(cell / FAULTS, FaultInterval))


def read_skips(cell: Path, episodes: int) -> list[str | None]:
    """The role that skipped in each episode."""
    skips = [row.skipped and sys.intern(row.skipped) for row in _read_lines(cell / EPISODES, TrueEpisode)]
    if len(skips) != episodes:
        raise bad_input(cell / EPISODES, f"has {len(skips):,} episodes, not {episodes:,}", _REPEAT)
    return skips
