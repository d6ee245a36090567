"""What a backend must do."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

CHUNK_BYTES = 2**18
_READ_BYTES = 2**16  # The records of one chunk then fit in a processor's cache.


class Backend(Protocol):
    """A sequence of bytes that can only grow or be erased whole. It holds nothing open between calls."""

    def append(self, data: bytes) -> None:
        """Add bytes, which need not end at a line end. Appending none still creates the store."""

    def scan(self) -> Iterator[bytes]:
        """Yield what is held, in chunks of any size, changing nothing.

        A missing or corrupt store raises OSError, after yielding whatever can still be read.
        """

    def erase(self) -> None:
        """Leave the store empty."""


BackendFactory = Callable[..., Backend]
"""It is called with a path inside the cell, to which the backend adds its own suffix. It must not touch the disk.

A backend that keeps its bytes elsewhere has a `from_address` method instead; see `address.py`.
"""


def read_chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(_READ_BYTES):
            yield chunk
