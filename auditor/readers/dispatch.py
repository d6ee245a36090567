"""Hands each document of each file to the reader that recognises it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from logwitness.auditor.readers import atif, chat, events, otlp
from logwitness.auditor.readers.documents import JsonDocument, read_documents, trace_files
from logwitness.auditor.readers.protocol import Reader, Reading, hole
from logwitness.base.errors import InputError, Problem
from logwitness.base.record import Record

READERS: tuple[Reader, ...] = (otlp, atif, chat, events)
_STRAYS_KEPT = 10_000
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
    yield from _loose_messages(files, reading)

    # An ATIF file that another refers to is part of that one's episode, whichever of them came first.
    wanted, referred = set[Path]().union(*(file.refers for file in files)), set[Path]()
    for file in sorted(files, key=lambda file: file.path.resolve() in wanted):
        if file.put_off and file.path.resolve() not in referred:
            yield from file.read()
        referred |= file.refers

    unread = [file for file in files if not file.recognised]
    if refused := [file for file in unread if len(unread) == len(files) or (file.path in named and file.whole)]:
        raise InputError(*(Problem(str(file.path), file.complaint, _REMEDY) for file in refused))
    for file in unread:
        reading.damage.note(str(file.path), f"skipped: {file.complaint}", whole_file=True)
        if not file.whole:
            reading.unread += 1
            reading.unattributed.bulk = reading.unattributed.bulk or f"{file.path.name}: {file.complaint}"
    if reading.episode_by_trace and (
        lost := [
            trace for trace, rootless in reading.rootless.items() if rootless and trace not in reading.episode_by_trace
        ]
    ):
        reading.unattributed.step = (
            reading.unattributed.step or f"trace {lost[0]} has lost the span that names its episode"
        )


def _loose_messages(files: list["_File"], reading: Reading) -> Iterator[Iterable[Record]]:
    """Chats with one message to a line. One that names its episode may go on in another file."""
    chats: dict[str, tuple[list[Any], list[str]]] = {}
    for file in files:
        reading.path, reading.nameless = file.path, 0
        for episode, messages in file.messages.items():
            earlier, damage = chats.setdefault(episode or str(file.path), ([], []))
            overlap = earlier[: len(messages)] == messages[: len(earlier)]  # A copy, perhaps a longer one.
            earlier[:] = earlier + messages[len(earlier) * overlap :]
            damage += [cause for _, cause in file.strays[:1]]
    for name, (messages, damage) in chats.items():
        with suppress(ValueError, OverflowError, TypeError):  # Without a time on each, the order is that of the lines.
            messages[:] = sorted(messages, key=lambda message: cast(float, events.time_of(message, reading)))
        named = any(name in file.messages for file in files)
        reading.path, reading.nameless = Path(name), 0
        records = chat.read({"episode": name if named else None, "messages": messages}, reading, "")
        yield [*records, *(hole(str(records[0].episode), why, records[0].source) for why in damage[:1])]


class _File:
    def __init__(self, path: Path, source: int, reading: Reading) -> None:
        self.path, self.source, self.reading = path, source, reading
        self.recognised = self.whole = 0
        self.complaint = "the file is empty"
        self.put_off = False
        self.refers: set[Path] = set()
        self.strays: list[tuple[int, str]] = []
        self._reader: Reader | None = None
        self.messages: dict[str | None, list[Any]] = defaultdict(list)

    def read(self) -> Iterator[Iterable[Record]]:
        reading = self.reading
        reading.path, reading.source, reading.nameless, reading.file_key = self.path, self.source, 0, None
        reading.this_second = (None, Counter())
        for index, document in enumerate(read_documents(self.path)):
            reading.line = document.line
            if index == 0 and not self.put_off and not document.damage and atif.recognises(document.value, reading):
                self.put_off, self.recognised, self.refers = True, 1, atif.referred_files(document.value, self.path)
                return
            yield from self._read(document.value, document)
        for reading.line, cause in self.strays if self.recognised else ():
            why = reading.lose(cause, anywhere=self._reader in (otlp, events))
            reading.unread += self._reader is not events
            if self._reader is otlp:
                reading.unattributed.bulk = reading.unattributed.bulk or why

    def _choose(self, value: Any) -> Reader | None:
        if events.is_surely_one(value, self.reading):
            return events
        readers = (reader for reader in READERS if reader.recognises(value, self.reading))
        reader = next(readers, None) if isinstance(value, dict | list) else None
        # Among chats or spans, something that merely has an episode's id is a piece of one of them.
        return None if reader is events and self.recognised and self._reader is not events else reader

    def _read(self, value: Any, document: JsonDocument) -> Iterator[Iterable[Record]]:
        reading = self.reading
        if chat.is_message(value) and not document.damage and not events.is_surely_one(value, reading):
            if self.messages or not document.salvaged:
                self.messages[events.episode_of(value, reading)].append(value)
                self.recognised += 1
        elif reader := self._choose(value):
            self.recognised += 1
            self._reader = reader
            spread = document.more_lost and reader in (otlp, events)
            damage = document.damage and reading.lose(document.damage, anywhere=spread)
            if spread:
                reading.unattributed.bulk = reading.unattributed.bulk or damage
            yield reader.read(value, reading, damage)
        elif parts := _parts(value):
            for index, part in enumerate(parts, start=1):
                yield from self._read(part, document if index == len(parts) else document._replace(damage=""))
        elif not document.salvaged:
            self._stray(value, document)

    def _stray(self, value: Any, document: JsonDocument) -> None:
        keys = f" (its keys: {', '.join(list(value)[:8])})" if isinstance(value, dict) and value else ""
        cause = document.damage or f"no episode in a known format{keys}"
        if not self.strays:
            self.complaint = f"line {document.line}: {cause}"
        if events.names_a_tool(value, self.reading) and not document.damage:
            unattributed = self.reading.unattributed
            unattributed.step = unattributed.step or f"{self.path.name}:{document.line}: a tool call names no episode"
        self.whole += not document.damage
        if len(self.strays) < _STRAYS_KEPT:
            self.strays.append((document.line, cause))
        elif self.recognised:
            self.reading.lose(cause)


def _parts(value: Any) -> list[Any]:
    """The items of a list, or of the one list that a wrapper such as {"runs": [...]} holds."""
    if isinstance(value, dict):
        lists = [item for item in value.values() if isinstance(item, list) and item and isinstance(item[0], dict)]
        return lists[0] if len(lists) == 1 else []
    return value if isinstance(value, list) else []
