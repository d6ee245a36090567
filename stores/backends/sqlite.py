"""One SQLite file with a row for each line, so that `SELECT line ->> 'role' FROM log` works."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from logwitness.stores.backends.protocol import read_chunks

_ROWS_PER_CHUNK = 2000


class SqliteBackend:
    def __init__(self, stem: Path) -> None:
        self._path = stem.with_name(f"{stem.name}.sqlite")

    @contextmanager
    def _open(self, mode: str) -> Iterator[sqlite3.Connection]:
        try:
            uri = f"{self._path.absolute().as_uri()}?mode={mode}"
            with closing(sqlite3.connect(uri, uri=True)) as database, database:
                yield database
        except sqlite3.Error as error:
            raise OSError(str(error)) from error

    def append(self, data: bytes) -> None:
        with self._open("rwc") as database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS log (line TEXT NOT NULL)")
            database.executemany("INSERT INTO log VALUES (CAST(? AS TEXT))", zip(data.splitlines(keepends=True)))

    def scan(self) -> Iterator[bytes]:
        try:
            with self._open("ro") as database:
                rows = database.execute("SELECT CAST(line AS BLOB) FROM log WHERE line IS NOT NULL ORDER BY rowid")
                while chunk := rows.fetchmany(_ROWS_PER_CHUNK):
                    yield b"".join([line for (line,) in chunk])
        except OSError:
            # SQLite gives up at the first bad page, but the lines in the other pages are still there as text.
            yield from read_chunks(self._path)
            raise

    def erase(self) -> None:
        self._path.unlink(missing_ok=True)
        self.append(b"")
