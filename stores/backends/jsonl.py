"""The default backend: one JSON Lines file."""

from collections.abc import Iterator
from pathlib import Path

from logwitness.stores.backends.protocol import read_chunks


class JsonLinesBackend:
    def __init__(self, stem: Path) -> None:
        self._path = stem.with_name(f"{stem.name}.jsonl")

    def append(self, data: bytes) -> None:
        with self._path.open("ab") as file:
            file.write(data)

    def scan(self) -> Iterator[bytes]:
        return read_chunks(self._path)

    def erase(self) -> None:
        self._path.write_bytes(b"")
