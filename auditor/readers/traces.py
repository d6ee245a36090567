"""Hands each document of each file to the reader that recognises it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from logwitness.auditor.readers import atif, chat, events, otlp
from logwitness.auditor.readers.documents import Document, read_documents, trace_files
from logwitness.auditor.readers.protocol import Reader, Reading, hole
from logwitness.base.errors import InputError, Problem
from logwitness.base.record import Record

READERS: tuple[Reader, ...] = (otlp, atif, chat, events)
_REMEDY = (
    "logwitness reads chat lists, OTLP, Tempo and Jaeger JSON, ATIF, and JSON Lines logs. For a log of your own, "
    "name its keys in the policy, as in `keys: {episode: run, tool: action}`."
)


def read_traces(paths: Iterable[Path], reading: Reading) -> Iterator[Iterable[Record]]:
    """Raises InputError if a file that was named, or all of them, can be read by no reader."""
    named = list(paths)
    files = [_File(path, -number, reading) for number, path in enumerate(trace_files(named), start=1)]
    for file in files:
        yield from file.read()

    # An ATIF file that another refers to is part of that one's episode, whichever of them came first.
    referred: set[Path] = set()
    for file in sorted(
        files, key=lambda file: any(file.path.resolve() in other.refers for other in files if other.refers)
    ):
        if file.put_off and file.path.resolve() not in referred:
            yield from file.read()
        referred |= file.refers

    unread = [file for file in files if not file.recognised]
    if refused := [file for file in unread if len(unread) == len(files) or (file.path in named and file.whole)]:
        raise InputError(*(Problem(str(file.path), file.complaint, _REMEDY) for file in refused))
    for file in unread:
        reading.damage.note(str(file.path), f"skipped: {file.complaint}", whole_file=True)
        if not file.whole:
            reading.adrift = reading.adrift or f"{file.path.name}: {file.complaint}"


class _File:
    def __init__(self, path: Path, source: int, reading: Reading) -> None:
        self.path, self.source, self.reading = path, source, reading
        self.recognised = self.whole = 0
        self.complaint = "the file is empty"
        self.put_off = False
        self.refers: set[Path] = set()
        self._strays: list[tuple[int, str]] = []
        self._in_lines = False
        """Whether its episodes are spread over several documents."""
        self._messages: dict[str | None, list[Any]] = defaultdict(list)

    def read(self) -> Iterator[Iterable[Record]]:
        reading = self.reading
        reading.path, reading.source, reading.nameless = self.path, self.source, 0
        for index, document in enumerate(read_documents(self.path)):
            reading.line = document.line
            if index == 0 and not self.put_off and not document.damage and atif.recognises(document.value, reading):
                self.put_off, self.recognised, self.refers = True, 1, atif.referred_files(document.value, self.path)
                return
            yield from self._read(document.value, document)
        for episode, messages in self._messages.items():
            records = chat.read({"episode": episode, "messages": messages}, reading, "")
            yield [*records, *(hole(str(records[0].episode), why, records[0].source) for _, why in self._strays[:1])]
        for reading.line, cause in self._strays if self.recognised else ():
            reading.lose(cause, anywhere=self._in_lines)

    def _read(self, value: Any, document: Document) -> Iterator[Iterable[Record]]:
        reading = self.reading
        if chat.is_message(value) and not document.damage:  # A chat with one message to a line.
            if self._messages or not document.salvaged:
                self._messages[events.episode_of(value, reading)].append(value)
                self.recognised += 1
            return
        readers = (reader for reader in READERS if reader.recognises(value, reading))
        reader = next(readers, None) if isinstance(value, dict | list) else None
        if reader is events and document.salvaged and not self._in_lines and self.recognised:
            return  # A piece of a chat's or a trajectory's insides that happens to have an id.
        if reader is events and (self._messages or (self.recognised and not self._in_lines)):
            reader = None
        if reader:
            self.recognised += 1
            self._in_lines |= reader in (otlp, events)
            damage = document.damage and reading.lose(document.damage, anywhere=document.more_lost and self._in_lines)
            yield reader.read(value, reading, damage)
        elif parts := _parts(value):
            for index, part in enumerate(parts, start=1):
                yield from self._read(part, document if index == len(parts) else document._replace(damage=""))
        elif not document.salvaged:
            self._stray(value, document)

    def _stray(self, value: Any, document: Document) -> None:
        keys = f" (its keys: {', '.join(list(value)[:8])})" if isinstance(value, dict) and value else ""
        cause = document.damage or f"no episode in a known format{keys}"
        if not self._strays:
            self.complaint = f"line {document.line}: {cause}"
        self.whole += not document.damage
        if len(self._strays) < 10_000:
            self._strays.append((document.line, cause))


def _parts(value: Any) -> list[Any]:
    """The items of a list, or of the one list that a wrapper such as {"runs": [...]} holds."""
    if isinstance(value, dict):
        lists = [item for item in value.values() if isinstance(item, list) and item and isinstance(item[0], dict)]
        return lists[0] if len(lists) == 1 else []
    return value if isinstance(value, list) else []
