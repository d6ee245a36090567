"""A cell's score: all that the results need of it, kept so that a later run can reuse the cell."""

from pathlib import Path

import msgspec

from logwitness.auditor.policy.overview import Overview
from logwitness.auditor.rules import Fit
from logwitness.base.jsonfile import FORMAT, read_json
from logwitness.sim.results.intervals import BlockSums
from logwitness.sim.results.model import Backlog, HopReadings, Loss

SCORE = Path("truth", "score.json")
MAKE_AGAIN = "Repeat the run's command, which makes this cell again."


class Score(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    fingerprint: str
    """A digest of the cell's settings and of the code that ran it."""
    sums: BlockSums
    written: int
    losses: list[Loss]
    fired: list[int]
    hops: list[HopReadings] = []
    learned: dict[str, Fit] = {}
    trajectory: Overview | None = None
    unfinished: int = 0
    agents_waited_s: float = 0.0
    backlogs: list[Backlog] = []
    """The backlogs that were not shrinking as the last episode started."""
    files: dict[str, int] = {}
    """The size of each other file of the cell."""
    outside: dict[str, str] | msgspec.UnsetType = msgspec.UNSET
    """The SHA-256 of each store that is kept outside the cell."""
    tuning: list[float] = []
    """The cost of the `probability` rule at each threshold that was tried."""


def file_sizes(cell: Path) -> dict[str, int]:
    files = sorted(path for path in cell.rglob("*") if path.is_file() and path != cell / SCORE)
    return {path.relative_to(cell).as_posix(): path.stat().st_size for path in files}


def read_score(cell: Path) -> Score:
    return read_json(cell / SCORE, Score, MAKE_AGAIN)
