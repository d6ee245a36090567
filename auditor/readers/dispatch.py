"""Hands each document of one file to the reader that recognises it."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from logwitness.auditor.readers import READERS, remedies
from logwitness.auditor.readers.chats.message_lines import MessageLines
from logwitness.auditor.readers.documents import Documents
from logwitness.auditor.readers.file_damage import FileDamage, StrayLine, keys_of
from logwitness.auditor.readers.plugins import CustomReaders
from logwitness.auditor.readers.protocol import Reader, hole
from logwitness.auditor.readers.reading import Reach, Reading, UnattributedDamage
from logwitness.auditor.readers.sources.parsing import JsonDocument
from logwitness.auditor.readers.wrappers import chat_under_another_key, flaw_of, wrapped_items
from logwitness.base.record import EVENT, HOLE, Record, body_of

_Read = Callable[[JsonDocument], Iterator[list[Record]]]


class FileReport(NamedTuple):
    """What the reading of a file leaves to be settled once all have been read."""

    path: Path
    messages: MessageLines
    understood: bool
    complaint: str
    has_whole_strays: bool
    """Whether it holds sound JSON that no reader knows, so that it may be no trace at all."""
    refers_to: set[Path] | None
    """For a file that waits until it is known which files are parts of others, those that it would take in."""


class TraceFile:
    def __init__(self, path: Path, source: int, name: str, reading: Reading, *, may_wait: bool) -> None:
        self.path, self.source, self.name, self.reading = path, source, name, reading
        self.documents = Documents(path, self._must_be_whole)
        self.messages = MessageLines(path, name)
        self._may_wait = may_wait
        self._refers_to: set[Path] | None = None
        self._damage = FileDamage(reading)
        self._readers = [make() for make in sorted(READERS, key=lambda reader: reader.last_resort)]
        self._insisting = [reader for reader in self._readers if not reader.quotable]
        self._custom, self._has_custom_format = CustomReaders(), False
        self._latest_reader: Reader | None = None
        self._readers_used: dict[Reader, None] = {}
        self._has_a_step = False
        self._first_unread_call: StrayLine | None = None
        """The first line that holds a call and yet gave no step."""

    @property
    def recognised(self) -> bool:
        return bool(self._latest_reader or self._refers_to is not None or self.messages.by_episode)

    def report(self) -> FileReport:
        """A file is not of a format merely because its lines have an episode's id, while their calls go unread."""
        only_by_guess = not self.messages.by_episode and all(reader.last_resort for reader in self._readers_used)
        first = self._first_unread_call or next(iter(self._damage.strays), None)
        return FileReport(
            self.path,
            self.messages,
            understood=self.recognised and not (only_by_guess and self._first_unread_call and not self._has_a_step),
            complaint=f"line {first.line}: {first.cause}" if first else "the file is empty",
            has_whole_strays=self._damage.has_whole_strays or self._first_unread_call is not None,
            refers_to=self._refers_to,
        )

    def read(self, documents: Iterable[JsonDocument] | None = None) -> Iterator[list[Record]]:
        """Yield the records of each document. Those of the file are read, unless others are given in their place."""
        reading = self.reading
        reading.begin_file(self.path, self.source, self.name)
        elsewhere, reading.unattributed = reading.unattributed, UnattributedDamage()
        yield from self._read_each(self.documents if documents is None else documents)
        yield (held_back := self._finish())
        own, reading.unattributed = reading.unattributed, elsewhere
        stays = not self.messages.by_episode and all(reader.damage_stays_in_file for reader in self._readers_used)
        if stays and held_back and (why := own.line or own.bulk or own.step):
            episodes = dict.fromkeys(str(record.episode) for record in held_back)
            yield [hole(episode, why, self.source, remedy=remedies.DAMAGED) for episode in episodes]
        else:
            elsewhere.take_in(own)

    def _read_each(self, documents: Iterable[JsonDocument]) -> Iterator[list[Record]]:
        for index, document in enumerate(documents):
            self.reading.line, self.reading.printed_at = document.line, document.printed_at
            if index == 0 and self._may_wait and self._waits(document):
                return
            if document.more_lost:
                self._damage.note_part_unread(document.damage)
            if document.is_typed and self._latest_reader:
                yield self._records(self._latest_reader, document)
            elif document.is_prose:
                self._check_prose(document)
            else:
                yield from self._read_any(document)

    def _finish(self) -> list[Record]:
        records, reading = list[Record](), self.reading
        for reader in self._readers_used:
            records += self._with_their_source(reader, list(reader.finish(reading)))
            if reader.name:
                reading.note_format(reader.name)
        if self.recognised:
            self._damage.settle(list(self._readers_used), has_custom_format=self._has_custom_format)
            if self.documents.wrapper:
                reading.wrappers[self.path] = self.documents.wrapper
        return records

    def _waits(self, first: JsonDocument) -> bool:
        for reader in self._readers:
            if not first.damage and (files := reader.referred_files(first.value, self.reading)) is not None:
                self._refers_to = files
        return self._refers_to is not None

    def _must_be_whole(self, piece: Any) -> bool:
        if self._custom.recognising(piece) or chat_under_another_key(piece):
            return True
        probe = replace(self.reading, keys_found=set())  # Asking leaves marks on a reading.
        reader = next((each for each in self._readers if each.recognises(piece, probe)), None)
        return reader is not None and not reader.reads_in_pieces(piece)

    def _check_prose(self, document: JsonDocument) -> None:
        """A container prints more than its log. That is no damage, unless it speaks of a duty's tool."""
        if tool := next(filter(self.reading.is_tool_of_a_duty, re.findall(r"[\w-]+", document.value)), None):
            self._note_stray(JsonDocument(document.line, None, f"a line of plain text speaks of {tool}"))

    def _read_any(self, document: JsonDocument) -> Iterator[list[Record]]:
        if (name := self._custom.recognising(document.value)) is None:
            yield from self._read(document, self._read_any)
            return
        self.reading.note_format(name)
        self._has_custom_format = True
        for each in self._custom.converted(name, document):
            if each.damage:
                self._note_stray(each)
            else:
                yield from self._read(each, self._read_converted)

    def _read_converted(self, document: JsonDocument) -> Iterator[list[Record]]:
        return self._read(document, self._read_converted)

    def _read(self, document: JsonDocument, read_item: _Read) -> Iterator[list[Record]]:
        reader = self._reader_that_insists(document.value)
        if not reader and self.messages.take(document, self.reading):
            return
        if reader := reader or self._reader_that_recognises(document.value):
            self._use(reader)
            records = self._records(reader, document)
            yield self._checked_guess(records, document) if reader.last_resort else records
        elif chat := chat_under_another_key(document.value):
            yield from read_item(document._replace(value=chat))
        elif items := wrapped_items(document.value):
            if isinstance(document.value, dict) and (cause := flaw_of(document.value, items)):
                self.reading.lose(cause)
                self.messages.damage = self.messages.damage or self.reading.not_understood
                self._damage.note_part_unread(cause)
            for item in items[:-1]:
                yield from read_item(document._replace(value=item, damage=""))
            yield from read_item(document._replace(value=items[-1]))
        elif not document.salvaged:
            self._note_stray(document)

    def _use(self, reader: Reader) -> None:
        self._latest_reader, self._readers_used[reader] = reader, None
        if not self._custom:  # One of those would have the first say on each line.
            self.documents.decode = reader.decode

    def _note_stray(self, document: JsonDocument) -> None:
        why = self._damage.note_stray(document, format_is_known=self.recognised)
        self.messages.damage = self.messages.damage or why

    def _checked_guess(self, records: list[Record], document: JsonDocument) -> list[Record]:
        """Note how much a reader of last resort made of a line. An id alone among damage is a piece of something."""
        if any(record.kind != EVENT or record.name or record.writer for record in records):
            self._has_a_step = True
            return records
        if not self._first_unread_call and any({"unread", "mentions"} & body_of(each).keys() for each in records):
            self._first_unread_call = StrayLine(document.line, f"a call in no known format{keys_of(document.value)}")
        return [] if document.salvaged else records

    def _reader_that_insists(self, value: Any) -> Reader | None:
        for reader in self._insisting if isinstance(value, dict | list) else ():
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
            self._damage.doubt_beyond(reader, document, why)
        records = list(_records_until_error(reader, document.value, reading, why))
        damage_without_a_hole = why if why and not any(record.kind == HOLE for record in records) else ""

        if reader.damage_reach is Reach.EPISODE:
            if reading.not_understood and not records:
                reading.unread += 1
            return _with_holes(records, damage_without_a_hole or reading.not_understood)
        if damage_without_a_hole and reader.damage_reach is Reach.RECORD:
            reading.unattributed.add(damage_without_a_hole, Reach.RECORD)
        return self._with_their_source(reader, records)

    def _with_their_source(self, reader: Reader, records: list[Record]) -> list[Record]:
        for record in records if reader.damage_reach is not Reach.EPISODE else ():
            record.source = self.source  # Only what has a file as its source can be touched by unattributed damage.
        return records


def _records_until_error(reader: Reader, value: Any, reading: Reading, damage: str) -> Iterator[Record]:
    """Yield a value's records. If it has a shape that the reader did not expect, the rest of it is lost."""
    try:
        yield from reader.read_damaged(value, reading, damage) if damage else reader.read(value, reading)
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        reading.lose(f"not as its format should be ({error!r})")


def _with_holes(records: list[Record], why: str) -> list[Record]:
    """Add a hole to each episode of these records, if there is a reason to."""
    if not why:
        return records
    sources = {record.episode: record.source for record in reversed(records)}
    return [
        *records,
        *(hole(str(episode), why, source, remedy=remedies.DAMAGED) for episode, source in sources.items()),
    ]
