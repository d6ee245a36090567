"""A run's folder. Cells appear in it whole or not at all, and `results.json` only once all of them are there."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from logwitness.auditor.cell_audit import CellAudit, audit_cell
from logwitness.auditor.fields.manifest import MANIFEST, RUN_MARKER
from logwitness.base.errors import InputError, bad_input
from logwitness.base.jsonfile import FORMAT, read_json, to_json
from logwitness.base.output import HIDDEN, REPORT_MARK, Output
from logwitness.sim.execution.cell_files import changed_files, put_cell, remove_cell, set_cell_aside
from logwitness.sim.execution.job import CellTask
from logwitness.sim.execution.outside import OutsideStore, StoreList, are_unchanged
from logwitness.sim.execution.score import SCORE, Score, read_score
from logwitness.sim.results.metrics import UNJUDGEABLE
from logwitness.sim.results.model import Results, read_results
from logwitness.sim.results.sensitivity import Sensitivity
from logwitness.sim.scenario.load import Scenario

RESULTS = "results.json"
SENSITIVITY = "sensitivity.json"
REPORT = "report.html"
CHARTS = "charts"
_IN_EMPTY_FOLDERS = {".DS_Store", ".gitkeep", ".gitignore"}
_TOKEN = f"{HIDDEN}.token"
_JSON_MARK = rb'{\s*"format": \d+,'
_SVG_MARK = rb'<svg [^>]*class="marks"'
_PNG_MARK = rb"\x89PNG"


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
        self.path, self.cells, self.staging = path, path / "cells", path / f"{HIDDEN}-unfinished"
        self.output = Output(path)
        self.store_list = StoreList(path / f"{HIDDEN}.stores")
        self._outside: Collection[OutsideStore] = ()

    @contextmanager
    def locked(self) -> Iterator["RunFolder"]:
        """Take the folder for one run. An earlier run in it stays whole until `begin`."""
        self._claim()
        with self.output.locked():
            self.presume_files_without_digests()
            self.output.require_replaceable(self.path / RUN_MARKER, self.path / RESULTS)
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

    def presume_files_without_digests(self) -> None:
        """If the run came without digests, take the files that look like its results and its report for ours."""
        presume_ours = self.output.presume_ours
        if presume_ours(self.path / RUN_MARKER, _JSON_MARK) | presume_ours(self.path / RESULTS, _JSON_MARK):
            presume_ours(self.path / REPORT, REPORT_MARK)
            for chart in (self.path / CHARTS).glob("*.svg"):
                if chart.with_suffix(".png").exists() and presume_ours(chart, _SVG_MARK):
                    presume_ours(chart.with_suffix(".png"), _PNG_MARK)

    def begin(self, scenario: Scenario, outside: Collection[OutsideStore] = ()) -> None:
        """From here until `finish` the folder does not look finished. `outside` has the run's stores on servers."""
        self.store_list.write([*self.store_list.read(), *outside])
        self._outside = outside
        self._remove_cells_without_digests()
        # The report and its charts would show the run that is being replaced.
        for path in (self.path / RESULTS, self.path / SENSITIVITY, self.path / REPORT, *(self.path / CHARTS).glob("*")):
            self.output.remove(path)
        document = scenario.document
        run = RunFile(text=document.text, overrides=scenario.overrides, scenario=document.data)
        self.output.write(self.path / RUN_MARKER, to_json(run))
        self.cells.mkdir(exist_ok=True)

    def _remove_cells_without_digests(self) -> None:
        """None of them can be reused, and only the earlier results tell them from a user's copies."""
        if self.path / RESULTS in self.output.digests:
            return
        with suppress(InputError):  # No run has finished here.
            for cell in self._cells_of(self.read()[1]):
                if cell / SCORE not in self.output.digests:
                    set_cell_aside(self.output, cell)

    def _claim(self) -> None:
        remedy = "Give --out a new or empty folder."
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            names = {entry.name for entry in self.path.iterdir() if not entry.name.startswith(HIDDEN)}
        except OSError as error:
            raise bad_input(self.path, f"cannot be used as a folder: {error.strerror}", remedy) from None
        if RUN_MARKER in names:
            read_json(self.path / RUN_MARKER, RunFile, remedy)
        elif names - _IN_EMPTY_FOLDERS:
            raise bad_input(self.path, "holds files and is not a logwitness run, so it is left alone", remedy)

    def resume(self, task: CellTask, *, with_stores: bool) -> Score | None:
        """Give the score of this very cell, if an earlier run finished it and it is unchanged since."""
        cell = self.cells / task.name
        try:
            score = read_score(cell)
        except InputError:
            return None
        if score.fingerprint != task.fingerprint or not self.output.digests.is_unchanged(cell / SCORE):
            return None
        # Its stores may never have been kept, or a file may since have been deleted, edited or damaged.
        if with_stores and (not score.files or changed_files(self.output, cell)):
            return None
        if with_stores and not are_unchanged(task.spec.manifest, score.outside or {}):
            return None
        return score

    def adopt(self, name: str) -> None:
        """Move a finished cell into place."""
        put_cell(self.output, self.staging / name, self.cells / name)

    def finish(self, results: Results) -> None:
        """Remove the cells and stores that an earlier scenario left, and write the results."""
        ever_made = {folder for path in self.output.digests.paths() for folder in path.parents}
        for cell in (ever_made & set(self.cells.iterdir())) - set(self._cells_of(results)):
            remove_cell(self.output, cell)
        if self.store_list.path.exists():
            self.store_list.keep_only(self._outside, self.run_id())
        self.output.write(self.path / RESULTS, results.to_json().encode())

    def read_marker(self) -> RunFile:
        return read_json(self.path / RUN_MARKER, RunFile, "Name a folder made with `logwitness run --out`.")

    def read(self) -> tuple[RunFile, Results]:
        run = self.read_marker()
        if not (self.path / RESULTS).exists():
            raise bad_input(self.path, "the run did not finish", "Repeat its command; finished cells are kept.")
        return run, read_results(self.path / RESULTS, "Delete it and repeat the run; finished cells are kept.")

    def read_sensitivity(self) -> Sensitivity | None:
        """Give the analysis that was kept for this run. One that was edited may be of another run."""
        path = self.path / SENSITIVITY
        return read_json(path, Sensitivity, "Delete it.") if self.output.digests.is_unchanged(path) else None

    def audit_as_scored(self, cell: Path) -> CellAudit:
        """Audit a cell, but refuse one that has changed since it was scored, or whose stores were in memory."""

        def refusal(why: str) -> InputError:
            cause = f"its files and stores no longer hold what the run scored ({why})"
            return bad_input(cell, cause, "Repeat the run's command, with backends that keep their contents.")

        if changed := changed_files(self.output, cell):
            raise refusal(f"{changed[0].relative_to(cell).as_posix()} is changed or missing")
        audit, score = audit_cell(cell), read_score(cell)
        if not are_unchanged(audit.manifest, score.outside or {}):
            raise refusal("a store on a server is changed or missing")
        unjudgeable, _ = score.sums[UNJUDGEABLE.name]
        if audit.unreadable or audit.evidence.dark.any(axis=1).sum() != sum(unjudgeable):
            raise refusal("; ".join(audit.damage.examples[:2]) or "edited")
        return audit

    def _cells_of(self, results: Results) -> list[Path]:
        return [self.cells / Path(name).name for outcome in results.outcomes for name in outcome.cells]

    def kept_cells(self, results: Results) -> list[Path]:
        """Give the folder of every cell, if the run kept their store contents."""
        cells = self._cells_of(results)
        if not cells or not all((cell / MANIFEST).exists() for cell in cells):
            raise bad_input(self.path, "this run does not hold all its episodes", "Run it again, keeping the stores.")
        return cells
