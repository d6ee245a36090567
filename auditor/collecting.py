"""The records of all an audit's files, read here or on several cores, and grouped by episode."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from logwitness.auditor.policy.for_readers import reading_for
from logwitness.auditor.policy.settings import Policy
from logwitness.auditor.readers.all_files import account_for_unread, still_to_read
from logwitness.auditor.readers.chats.message_lines import read_chats
from logwitness.auditor.readers.dispatch import FileReport, TraceFile
from logwitness.auditor.readers.files import episode_names, trace_files
from logwitness.auditor.readers.keys import names_a_tool
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.sources.parsing import JsonDocument
from logwitness.auditor.traces.grouping import Grouper, packed
from logwitness.auditor.traces.survey import Survey
from logwitness.base.record import Record

T = TypeVar("T")
OnProgress = Callable[[float, int], object]
"""It is called with the number of files done, which is weighted by their sizes, and the number of all files."""

SHARE_BYTES = 2**22
"""About how much a worker is given at a time. Less than two such shares are not worth starting one."""
_COST_OF_A_FILE_BYTES = 2**13
_BATCH_RECORDS = 2000
_DOCUMENTS_IN_A_FILE = 2**32
_IN_MEMORY = Path("in-memory")


class _File(NamedTuple):
    number: int
    path: Path
    episode_name: str
    size: int
    may_wait: bool = True


class Collected:
    def __init__(self, policy: Policy) -> None:
        self.policy, self.reading, self.grouper = policy, reading_for(policy), Grouper()
        self.survey = _survey_for(policy)
        self.is_worth_workers = False
        self._seal_records = Grouper()
        """The few records that can show a condition of the seals to be broken. They are checked before any judging."""

    def add_files(self, paths: list[Path], but: Iterable[Path], workers: int, on_progress: OnProgress | None) -> None:
        """Raise InputError if no reader can read a file that was named, or any file."""
        found = trace_files(paths, self.reading.is_no_trace, but)
        self.reading.files, self.reading.unread_files = found.to_read, found.passed_over
        names = zip(found.to_read, episode_names(found.to_read), strict=True)
        files = [
            _File(number, path, name, path.stat().st_size + _COST_OF_A_FILE_BYTES)
            for number, (path, name) in enumerate(names, start=1)
        ]
        reports = self._read(files, workers, on_progress)
        self._add_message_lines(reports)
        waiting = [files[place]._replace(may_wait=False) for place in still_to_read(reports)]
        for file, report in zip(waiting, self._read(waiting, workers, on_progress), strict=True):
            reports[file.number - 1] = report
        account_for_unread(reports, set(paths), self.reading)
        self._check_seals()

    def add_value(self, value: object) -> None:
        """Read plain data as if a file held it. A list of events is read as lines, so that their order counts."""
        lines = [value]
        if isinstance(value, list) and any(names_a_tool(item, self.reading) for item in value):
            lines = value
        self.reading.files = [_IN_MEMORY]
        file = TraceFile(_IN_MEMORY, -1, _IN_MEMORY.name, self.reading, may_wait=False)
        for records in file.read(JsonDocument(number, line) for number, line in enumerate(lines, start=1)):
            self._add(records)
        self._add_message_lines([file.report()])
        account_for_unread([file.report()], {_IN_MEMORY}, self.reading)
        self._check_seals()

    def _add(self, records: list[Record]) -> None:
        self.grouper.add(records)
        self.survey.add(records)
        self._seal_records.add(self.survey.seals.add(records))

    def _check_seals(self) -> None:
        episodes = self._seal_records.episodes(self.reading.episode_by_trace)
        self.survey.seals.settle(episodes, one_turn_each=self.policy.one_turn_each)

    def _add_message_lines(self, reports: list[FileReport]) -> None:
        self.reading.documents = (len(reports) + 1) * _DOCUMENTS_IN_A_FILE
        for records in read_chats([report.messages for report in reports], self.reading):
            self._add(records)

    def _read(self, files: list[_File], workers: int, on_progress: OnProgress | None) -> list[FileReport]:
        total = sum(file.size for file in files)

        def report(done: int) -> None:
            if on_progress:
                on_progress(len(files) * done / total, len(files))

        shares = list(in_shares(files, lambda file: file.size)) if workers > 1 else []
        if len(shares) < 2:
            return _read_files(files, self.reading, self._add, report)
        from logwitness.base.pool import Pool

        self.is_worth_workers = True
        tasks = [_ReadTask(number, self.policy, share) for number, share in enumerate(shares)]
        with tempfile.TemporaryDirectory(prefix="logwitness-") as folder, Pool(Path(folder), workers) as pool:
            return [each for found in pool.results_in_order(tasks, report) for each in self._take_in(found)]

    def _take_in(self, found: "_ShareRead") -> list[FileReport]:
        self.reading.take_in(found.reading)
        self.survey.take_in(found.survey)
        with found.records.open("rb") as file:
            while file.peek(1):
                self.grouper.add_packed(pickle.load(file))
                self._seal_records.add_packed(pickle.load(file))
        found.records.unlink()
        return found.reports


def _survey_for(policy: Policy) -> Survey:
    return Survey(seeks_hand_offs=any(match.handoff for match in policy.matches))


def in_shares(items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    share, size = list[T](), 0
    for item in items:
        share.append(item)
        if (size := size + size_of(item)) >= SHARE_BYTES:
            yield share
            share, size = [], 0
    if share:
        yield share


def _read_files(
    files: Sequence[_File], reading: Reading, add: Callable[[list[Record]], None], report: Callable[[int], None]
) -> list[FileReport]:
    reports, batch, done = list[FileReport](), list[Record](), 0

    def report_part(bytes_read: int) -> None:
        report(done + bytes_read)

    for number, path, name, size, may_wait in files:
        reading.documents = number * _DOCUMENTS_IN_A_FILE
        file = TraceFile(path, -number, name, reading, may_wait=may_wait)
        file.documents.on_progress = report_part
        for records in file.read():
            batch += records
            if len(batch) >= _BATCH_RECORDS:
                add(batch)
                batch = []
        reports.append(file.report())
        report(done := done + size)
    add(batch)
    return reports


class _ShareRead(NamedTuple):
    reports: list[FileReport]
    reading: Reading
    survey: Survey
    records: Path


@dataclass
class _ReadTask:
    number: int
    policy: Policy
    files: list[_File]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    def run(self, folder: Path, on_progress: Callable[[int], None]) -> _ShareRead:
        reading, survey, path = reading_for(self.policy), _survey_for(self.policy), folder / str(self.number)
        with path.open("wb") as file:

            def add(records: list[Record]) -> None:
                survey.add(records)
                pickle.dump(packed(records), file)
                pickle.dump(packed(survey.seals.add(records)), file)

            reports = _read_files(self.files, reading, add, on_progress)
        return _ShareRead(reports, reading.picklable(), survey, path)
