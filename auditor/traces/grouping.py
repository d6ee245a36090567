"""Records grouped by episode, in a temporary database that spills to disk."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, nullcontext
from typing import NamedTuple

import msgspec

from logwitness.base.errors import outside_error
from logwitness.base.record import Record

_BUFFERED_RECORDS = 20_000
_CACHE_KIB = 64_000
_decode = msgspec.json.Decoder(list[Record]).decode


class PackedEpisode(NamedTuple):
    name: str
    batches: list[bytes]


def unpacked(episode: PackedEpisode) -> tuple[str, list[Record]]:
    return episode.name, [record for batch in episode.batches for record in _decode(batch)]


def packed(records: Iterable[Record]) -> dict[str, bytes]:
    by_episode: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        by_episode[str(record.episode)].append(record)
    return {episode: msgspec.json.encode(batch) for episode, batch in by_episode.items()}


class Grouper:
    """Memory holds a buffer of records and each episode's id. Episodes come back in the order they were first seen."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._buffer: dict[str, list[Record]] = defaultdict(list)
        self._buffered = 0
        self._database: sqlite3.Connection | None = None

    def __len__(self) -> int:
        return len(self._numbers) + len(self._buffer.keys() - self._numbers.keys())

    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            self._buffer[str(record.episode)].append(record)
            self._buffered += 1
        if self._buffered >= _BUFFERED_RECORDS:
            self._spill()

    def add_packed(self, batches: dict[str, bytes]) -> None:
        """Add records that another process has `packed`."""
        self._spill()
        self._store(batches)

    def _spill(self) -> None:
        self._store({episode: msgspec.json.encode(batch) for episode, batch in self._buffer.items()})
        self._buffer.clear()
        self._buffered = 0

    def _store(self, batches: dict[str, bytes]) -> None:
        rows = ((self._numbers.setdefault(episode, len(self._numbers)), batch) for episode, batch in batches.items())
        try:
            self._database = self._database or _new_database()
            self._database.executemany("INSERT INTO batch VALUES (?, ?)", rows)
        except sqlite3.OperationalError as error:
            remedy = "Free some space there, or set TMPDIR to another folder."
            raise outside_error("the temporary folder", f"cannot hold the records: {error}", remedy) from error

    def episodes(self, episode_by_trace: Mapping[str, str]) -> Iterator[tuple[str, list[Record]]]:
        """Yield each episode's records. `episode_by_trace` joins several of the records' episodes into one."""
        return self._fetch(self._members(episode_by_trace).items())

    def packed_episodes(self, episode_by_trace: Mapping[str, str]) -> Iterator[PackedEpisode]:
        """Like `episodes`, but leave the records encoded, for another process."""
        self._spill()
        with self._closing():
            for name, episodes in self._members(episode_by_trace).items():
                yield PackedEpisode(name, [batch for episode in episodes for batch in self._stored(episode)])

    def in_order(self, episodes: Iterable[str]) -> Iterator[tuple[str, list[Record]]]:
        """Yield these episodes, even if they have no records."""
        return self._fetch((episode, [episode]) for episode in episodes)

    def _members(self, episode_by_trace: Mapping[str, str]) -> dict[str, list[str]]:
        members: dict[str, list[str]] = defaultdict(list)
        for episode in dict.fromkeys([*self._numbers, *self._buffer]):
            members[episode_by_trace.get(episode, episode)].append(episode)
        return members

    def _fetch(self, groups: Iterable[tuple[str, list[str]]]) -> Iterator[tuple[str, list[Record]]]:
        with self._closing():
            for name, episodes in groups:
                records: list[Record] = []
                for episode in episodes:
                    for batch in self._stored(episode):
                        records += _decode(batch)
                    records += self._buffer.pop(episode, [])
                yield name, records

    def _stored(self, episode: str) -> list[bytes]:
        if self._database is None or episode not in self._numbers:
            return []
        rows = self._database.execute("SELECT records FROM batch WHERE episode = ?", (self._numbers[episode],))
        return [batch for (batch,) in rows]

    def _closing(self) -> AbstractContextManager[object]:
        return closing(self._database) if self._database else nullcontext()


def _new_database() -> sqlite3.Connection:
    database = sqlite3.connect("")
    database.executescript(
        "PRAGMA page_size = 32768;"  # It comes first, since the cache is sized in pages.
        f"PRAGMA cache_size = -{_CACHE_KIB}; PRAGMA journal_mode = OFF;"
        "CREATE TABLE batch (episode INTEGER, records BLOB); CREATE INDEX by_episode ON batch (episode)"
    )
    return database
