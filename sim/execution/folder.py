"""A run's folder. Cells appear in it whole or not at all, and `results.json` only once all of them are there."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from logwitness.auditor.cell_audit import CellAudit
from logwitness.auditor.fields.manifest import MANIFEST, RUN_MARKER
from logwitness.base.errors import InputError, bad_input
from logwitness.base.jsonfile import FORMAT, read_json, to_json, write_whole
from logwitness.sim.execution.job import CellTask
from logwitness.sim.execution.score import Score, file_sizes, read_score
from logwitness.sim.results.metrics import UNJUDGEABLE
from logwitness.sim.results.model import Results, read_results
from logwitness.sim.scenario.load import Scenario

RESULTS = "results.json"
_LOCK = ".logwitness.lock"
_TOKEN = ".logwitness.token"
REPORT = "report.html"
CHARTS = "charts"


def new_run_id() -> str:
    return secrets.token_hex(8)


class RunFile(msgspec.Struct, kw_only=True):
    """Marks a folder as a run of ours, and holds what is needed to repeat it."""

    format: int = FORMAT
    text: str
    """The scenario as it was written."""
    overrides: dict[str, Any]
    scenario: dict[str, Any]
    """The same as data, with the overrides in place."""


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.cells, self.staging = path, path / "cells", path / ".logwitness-unfinished"

    @contextmanager
    def locked(self) -> Iterator["RunFolder"]:
        """Take the folder for one run. An earlier run in it stays whole until `begin`."""
        from filelock import FileLock, Timeout

        self._claim()
        try:
            lock = FileLock(self.path / _LOCK, blocking=False).acquire()
        except Timeout:
            raise bad_input(self.path, "another run is writing here", "Wait for it, or use another --out.") from None
        with lock:
            shutil.rmtree(self.staging, ignore_errors=True)
            self.staging.mkdir()
            try:
                yield self
            finally:
                shutil.rmtree(self.staging, ignore_errors=True)

    def run_id(self) -> str:
        """Give an id that stays the same while this very folder is run again in the same place.

        A copy of the folder gets another, and so does a new folder in its place, so neither can overwrite its stores.
        """
        token = self.path / _TOKEN
        if not token.exists():
            token.write_text(new_run_id())
        return hashlib.sha256(token.read_bytes() + os.fsencode(self.path.resolve())).hexdigest()[:16]

    def begin(self, scenario: Scenario) -> None:
        """From here until `finish` the folder does not look finished."""
        for name in (RESULTS, REPORT):
            (self.path / name).unlink(missing_ok=True)
        for chart in (self.path / CHARTS).glob("*.svg"):  # They would show the run that is being replaced.
            if chart.with_suffix(".png").exists() and b'class="marks"' in chart.read_bytes()[:300]:
                chart.with_suffix(".png").unlink()
                chart.unlink()
        document = scenario.document
        run = RunFile(text=document.text, overrides=scenario.overrides, scenario=document.data)
        write_whole(self.path / RUN_MARKER, to_json(run))
        self.cells.mkdir(exist_ok=True)

    def _claim(self) -> None:
        remedy = "Give --out a new or empty folder."
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            names = {entry.name for entry in self.path.iterdir()} - {
                _LOCK,
                _TOKEN,
                self.staging.name,
                f".{RUN_MARKER}.partial",
                ".DS_Store",
            }
        except OSError as error:
            raise bad_input(self.path, f"cannot be used as a folder: {error.strerror}", remedy) from None
        if RUN_MARKER in names:
            read_json(self.path / RUN_MARKER, RunFile, remedy)
        elif names:
            raise bad_input(self.path, "holds files and is not a logwitness run, so it is left alone", remedy)

    def resume(self, task: CellTask, *, with_stores: bool) -> Score | None:
        """Give the score of this very cell, if an earlier run finished it."""
        try:
            score = read_score(self.cells / task.name)
        except InputError:
            return None
        if score.fingerprint != task.fingerprint:
            return None
        # Its stores may never have been kept, or somebody may since have deleted or edited a file.
        if with_stores and (not score.files or score.files != file_sizes(self.cells / task.name)):
            return None
        return score

    def adopt(self, name: str) -> None:
        """Move a finished cell into place."""
        self._discard(name)
        (self.staging / name).rename(self.cells / name)

    def _discard(self, name: str) -> None:
        if (self.cells / name).exists():
            shutil.rmtree((self.cells / name).rename(self.staging / f"{name}.old"))

    def finish(self, results: Results) -> None:
        """Remove the cells that an earlier scenario left, and write the results."""
        cells = {name for outcome in results.outcomes for name in outcome.cells}
        for path in self.cells.iterdir():
            if path.name not in cells and any((path / part).exists() for part in (MANIFEST, "truth")):
                self._discard(path.name)
        write_whole(self.path / RESULTS, results.to_json().encode())

    def read(self) -> tuple[RunFile, Results]:
        run = read_json(self.path / RUN_MARKER, RunFile, "Name a folder made with `logwitness run --out`.")
        if not (self.path / RESULTS).exists():
            raise bad_input(self.path, "the run did not finish", "Repeat its command; finished cells are kept.")
        return run, read_results(self.path / RESULTS, "Repeat the run's command; finished cells are kept.")

    def is_as_scored(self, cell: Path, audit: CellAudit) -> bool:
        """Say whether the stores hold what was scored. They do not if they were in memory, or have been changed."""
        unjudgeable, _ = read_score(cell).sums[UNJUDGEABLE.name]
        return bool(audit.evidence.dark.any(axis=1).sum() == sum(unjudgeable))

    def kept_cells(self, results: Results) -> list[Path]:
        """Give the folder of every cell, if the run kept their store contents."""
        cells = [self.cells / Path(name).name for outcome in results.outcomes for name in outcome.cells]
        if not cells or not all((cell / MANIFEST).exists() for cell in cells):
            raise bad_input(self.path, "this run does not hold all its episodes", "Run it again, keeping the stores.")
        return cells
