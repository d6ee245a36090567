"""A backend that leaves nothing on disk, so only the run that wrote it can audit it."""

from collections.abc import Iterator
from pathlib import Path


class MemoryBackend:
    uses_disk = False

    def __init__(self, stem: Path) -> None:
        self._chunks: list[bytes] = []

    def append(self, data: bytes) -> None:
        self._chunks.append(data)

    def scan(self) -> Iterator[bytes]:
        if not self._chunks:
            raise OSError("its contents were kept in memory only")
        yield from self._chunks

    def erase(self) -> None:
        self._chunks = [b""]
