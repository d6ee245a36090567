"""Episodes judged one after another, here or in shares on several cores."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from logwitness.auditor.assembler import Assembler
from logwitness.auditor.collecting import in_shares
from logwitness.auditor.policy.boundaries import Boundaries
from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.for_readers import reading_for
from logwitness.auditor.policy.shell import ShellDoubts
from logwitness.auditor.tally import Listener, Tally
from logwitness.auditor.traces.episode import Episode
from logwitness.auditor.traces.grouping import Grouper, unpacked
from logwitness.auditor.traces.seals import is_a_copy
from logwitness.base.record import Record

OnRow = Callable[[dict[str, Any]], object]

_COMMON = "common"
"""The file in which the workers find what the assembler was made from."""


@dataclass
class Judged:
    """All that is kept of the episodes that were judged."""

    tally: Tally
    boundaries: Boundaries = field(default_factory=Boundaries)
    shell: ShellDoubts = field(default_factory=ShellDoubts)
    names: list[str] = field(default_factory=list)
    """The episodes' ids, which are kept only if there is a roster to hold them against."""
    shared_ids: int = 0
    set_up_only: int = 0
    before_the_log: int = 0
    """The number of episodes that were left out, since only a later record's copy of an outline tells of them."""
    only_outlined: int = 0

    def take_in(self, later: "Judged") -> None:
        self.tally.take_in(later.tally)
        self.boundaries.take_in(later.boundaries)
        self.shell.take_in(later.shell)
        self.names += later.names
        self.shared_ids += later.shared_ids
        self.set_up_only += later.set_up_only
        self.before_the_log += later.before_the_log
        self.only_outlined += later.only_outlined


class Judging:
    def __init__(
        self,
        assembler: Assembler,
        strict: bool,
        on_row: OnRow | None,
        listeners: Sequence[Listener] = (),
        *,
        keeps_names: bool,
    ) -> None:
        self.assembler, self.strict, self.on_row, self.keeps_names = assembler, strict, on_row, keeps_names
        self.found = Judged(Tally(assembler.policy, listeners))

    def add_all(self, groups: Iterable[tuple[str, list[Record]]], report: Callable[[int], None]) -> None:
        found = self.found
        for done, (name, records) in enumerate(groups, start=1):
            episodes = self.assembler.separated(name, records)
            if not episodes and self.assembler.survey.seals.leaves_out(name, records):
                found.before_the_log += 1
            elif not episodes:
                found.set_up_only += 1
            elif all(map(is_a_copy, records)):
                found.only_outlined += 1
            for own_name, own_records in episodes:
                if own_name != name:
                    found.shared_ids += 1
                if self.keeps_names:
                    found.names.append(own_name)
                self.add(self.assembler.assemble(own_name, own_records), own_records)
            report(done)

    def add(self, episode: Episode, records: list[Record]) -> None:
        case = Case(episode, self.assembler.policy, self.strict)
        self.found.tally.add(case)
        self.found.shell.add(case)
        self.found.boundaries.add(case, records)
        if self.on_row:
            self.on_row(case.row())


def judge_in_pool(judging: Judging, grouper: Grouper, workers: int, report: Callable[[int], None]) -> None:
    from logwitness.base.pool import Pool

    assembler = judging.assembler
    with tempfile.TemporaryDirectory(prefix="logwitness-") as name, Pool(folder := Path(name), workers) as pool:
        (folder / _COMMON).write_bytes(
            pickle.dumps((assembler.policy, assembler.reading.picklable(), assembler.survey))
        )
        tasks = []
        episodes = grouper.packed_episodes(assembler.reading.episode_by_trace)
        for number, share in enumerate(in_shares(episodes, lambda episode: sum(map(len, episode.batches)))):
            (folder / str(number)).write_bytes(pickle.dumps(share))
            tasks.append(_JudgeTask(number, len(share), judging.strict, bool(judging.on_row), judging.keeps_names))
        for found, rows in pool.results_in_order(tasks, report):
            judging.found.take_in(found)
            for row in rows:
                assert judging.on_row
                judging.on_row(row)


@dataclass
class _JudgeTask:
    number: int
    size: int
    strict: bool
    wants_rows: bool
    keeps_names: bool

    def run(self, folder: Path, on_progress: Callable[[int], None]) -> tuple[Judged, list[dict[str, Any]]]:
        rows: list[dict[str, Any]] = []
        on_row = rows.append if self.wants_rows else None
        judging = Judging(_assembler_in(folder), self.strict, on_row, keeps_names=self.keeps_names)
        path = folder / str(self.number)
        judging.add_all(map(unpacked, pickle.loads(path.read_bytes())), on_progress)
        path.unlink()
        return judging.found, rows


@lru_cache(maxsize=1)
def _assembler_in(folder: Path) -> Assembler:
    policy, found, survey = pickle.loads((folder / _COMMON).read_bytes())
    reading = reading_for(policy)
    reading.take_in(found)
    reading.files = found.files
    return Assembler(policy, reading, survey)
