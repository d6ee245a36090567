"""Hands each document of each file to the reader that recognises it."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from logwitness.auditor.readers import READERS
from logwitness.auditor.readers.documents import JsonDocument, read_documents, trace_files
from logwitness.auditor.readers.keys import names_a_tool
from logwitness.auditor.readers.message_lines import MessageLines, read_chats
from logwitness.auditor.readers.protocol import Reader, hole
from logwitness.auditor.readers.reading import Reach, Reading
from logwitness.base.errors import InputError, Problem
from logwitness.base.record import HOLE, Record

_STRAYS_KEPT = 10_000
_REMEDY = (
    "logwitness reads chat lists, OTLP, Tempo and Jaeger JSON, ATIF, and JSON Lines logs. For a log of your own, "
    "name its keys in the policy, as in `keys: {episode: run, tool: action}`."
)


def read_traces(paths: Iterable[Path], reading: Reading) -> Iterator[Iterable[Record]]:
    """Yield the records in batches. Raise InputError if no reader can read a file that was named, or any file."""
    named = list(paths)
    files = [_File(path, -number, reading) for number, path in enumerate(trace_files(named), start=1)]
    for file in files:
        yield from file.read()
    yield from read_chats([file.messages for file in files], reading)
    yield from _read_those_put_off(files)
    _account_for_unread(files, named, reading)
    for reader in READERS:
        reader.finish(reading)


def _read_those_put_off(files: list["_File"]) -> Iterator[Iterable[Record]]:
    """A file that another refers to is part of that one's episode, whichever of them came first."""
    wanted = {path for file in files for path in file.refers_to}
    taken_in: set[Path] = set()
    for file in sorted(files, key=lambda file: file.path.resolve() in wanted):
        if file.put_off and file.path.resolve() not in taken_in:
            yield from file.read()
        taken_in |= file.refers_to


def _account_for_unread(files: list["_File"], named: list[Path], reading: Reading) -> None:
    unread = [file for file in files if not file.recognised]
    refused = [file for file in unread if len(unread) == len(files) or (file.path in named and file.has_whole_strays)]
    if refused:
        raise InputError(*(Problem(str(file.path), file.complaint, _REMEDY) for file in refused))
    for file in unread:
        reading.damage.note(str(file.path), f"skipped: {file.complaint}", whole_file=True)
        if not file.has_whole_strays:
            reading.unread += 1
            reading.unattributed.bulk = reading.unattributed.bulk or f"{file.path.name}: {file.complaint}"


class _StrayLine(NamedTuple):
    """A line that no reader could read."""

    line: int
    cause: str


class _File:
    def __init__(self, path: Path, source: int, reading: Reading) -> None:
        self.path, self.source, self.reading = path, source, reading
        self.messages = MessageLines(path)
        self.put_off = False
        """Whether it waits until it is known which files are parts of others."""
        self.refers_to: set[Path] = set()
        self.has_whole_strays = False
        """Whether it holds sound JSON that no reader knows, so that it may be no trace at all."""
        self._strays: list[_StrayLine] = []
        self._readers = sorted(READERS, key=lambda reader: reader.last_resort)
        self._latest_reader: Reader | None = None
        self._readers_used: set[Reader] = set()
        self._guessed_damage = ""
        """The first torn line that a reader of last resort took for its own, although it may be of another format."""

    @property
    def recognised(self) -> bool:
        return bool(self._latest_reader or self.put_off or self.messages.by_episode)

    @property
    def complaint(self) -> str:
        return f"line {self._strays[0].line}: {self._strays[0].cause}" if self._strays else "the file is empty"

    def read(self) -> Iterator[Iterable[Record]]:
        self.reading.begin_file(self.path, self.source)
        for index, document in enumerate(read_documents(self.path)):
            self.reading.line = document.line
            if index == 0 and not self.put_off and self._puts_off(document):
                return
            yield from self._read(document)
        if self.recognised:
            self._account_for_strays()

    def _puts_off(self, first: JsonDocument) -> bool:
        for reader in self._readers:
            if not first.damage and (files := reader.referred_files(first.value, self.reading)) is not None:
                self.put_off, self.refers_to = True, files
        return self.put_off

    def _read(self, document: JsonDocument) -> Iterator[Iterable[Record]]:
        reader = self._reader_that_insists(document.value)
        if not reader and self.messages.take(document, self.reading):
            return
        if reader := reader or self._reader_that_recognises(document.value):
            self._latest_reader = reader
            self._readers_used.add(reader)
            yield self._records(reader, document)
        elif items := _wrapped_items(document.value):
            for item in items[:-1]:
                yield from self._read(document._replace(value=item, damage=""))
            yield from self._read(document._replace(value=items[-1]))
        elif not document.salvaged:
            self._note_stray(document)

    def _reader_that_insists(self, value: Any) -> Reader | None:
        for reader in self._readers if isinstance(value, dict | list) else ():
            if reader.insists(value, self.reading):
                return reader
        return None

    def _reader_that_recognises(self, value: Any) -> Reader | None:
        for reader in self._readers if isinstance(value, dict | list) else ():
            if reader.recognises(value, self.reading):
                amid_another_format = self.recognised and reader is not self._latest_reader
                return None if reader.last_resort and amid_another_format else reader
        return None

    def _records(self, reader: Reader, document: JsonDocument) -> list[Record]:
        """Read a value, and see to it that any damage casts doubt, whether or not the reader does."""
        reading, why = self.reading, ""
        reading.not_understood = ""
        if document.damage:
            why = reading.note(document.damage)
            self._doubt_beyond(reader, document, why)
        records = list(_as_far_as_it_goes(reader, document.value, reading, why))
        damage_without_a_hole = why if why and not any(record.kind == HOLE for record in records) else ""

        if reader.damage_reach is Reach.EPISODE:
            if reading.not_understood and not records:
                reading.unread += 1
            return _with_holes(records, damage_without_a_hole or reading.not_understood)
        if damage_without_a_hole and reader.damage_reach is Reach.RECORD:
            reading.unattributed.add(damage_without_a_hole, Reach.RECORD)
        for record in records:
            record.source = self.source  # Only what has a file as its source can be touched by unattributed damage.
        return records

    def _doubt_beyond(self, reader: Reader, document: JsonDocument, why: str) -> None:
        """Doubt the episodes that the lost rest of a damaged value may have belonged to."""
        unattributed = self.reading.unattributed
        if document.more_lost and reader.damage_reach is not Reach.EPISODE:
            unattributed.add(why, Reach.ANYWHERE)
        if reader.damage_reach is Reach.ANYWHERE:
            unattributed.bulk = unattributed.bulk or why
        if reader.last_resort:
            self._guessed_damage = self._guessed_damage or why

    def _note_stray(self, document: JsonDocument) -> None:
        value, unattributed = document.value, self.reading.unattributed
        keys = f" (its keys: {', '.join(list(value)[:8])})" if isinstance(value, dict) and value else ""
        cause = document.damage or f"no episode in a known format{keys}"
        if names_a_tool(value, self.reading) and not document.damage:
            unattributed.step = unattributed.step or f"{self.path.name}:{document.line}: a tool call names no episode"
        self.has_whole_strays |= not document.damage
        self.messages.damage = self.messages.damage or cause
        if len(self._strays) < _STRAYS_KEPT:
            self._strays.append(_StrayLine(document.line, cause))
        elif self.recognised:
            self.reading.note(cause)  # The strays that were kept already cast all the doubt.

    def _account_for_strays(self) -> None:
        """Take each stray line to have been of whichever of the file's formats makes it worst."""
        reaches = {reader.damage_reach for reader in self._readers_used} or {Reach.EPISODE}
        furthest = max(reaches)
        for stray in self._strays:
            self.reading.line = stray.line
            self.reading.lose(stray.cause, furthest)
        if reaches != {Reach.RECORD}:
            self.reading.unread += len(self._strays)
        for reader in self._readers_used:
            if self._guessed_damage and not reader.last_resort:
                self.reading.unattributed.add(self._guessed_damage, reader.damage_reach)


def _as_far_as_it_goes(reader: Reader, value: Any, reading: Reading, damage: str) -> Iterator[Record]:
    """Yield a value's records. If it has a shape that the reader did not expect, the rest of it is lost."""
    try:
        yield from reader.read_damaged(value, reading, damage) if damage else reader.read(value, reading)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        reading.lose(f"not as its format should be ({error!r})")


def _with_holes(records: list[Record], why: str) -> list[Record]:
    """Add a hole to each episode of these records, if there is a reason to."""
    if not why:
        return records
    sources = {record.episode: record.source for record in reversed(records)}
    return [*records, *(hole(str(episode), why, source) for episode, source in sources.items())]


def _wrapped_items(value: Any) -> list[Any]:
    """Give the items of a list, or of the one list that a wrapper such as {"runs": [...]} holds."""
    if isinstance(value, dict):
        lists = [item for item in value.values() if isinstance(item, list) and item and isinstance(item[0], dict)]
        return lists[0] if len(lists) == 1 else []
    return value if isinstance(value, list) else []
