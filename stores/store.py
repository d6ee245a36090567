"""A store: the end of the way, where records become a backend's bytes."""

from collections.abc import Iterator
from contextlib import contextmanager

from logwitness.base.errors import describe, outside_error
from logwitness.base.jsonlines import Damage
from logwitness.base.record import Record, encode_records
from logwitness.stores.backends import Backend
from logwitness.stores.backends.scan import scan_records
from logwitness.stores.ledger import Ledger
from logwitness.stores.parts import ACCEPTED, Reply, size_of

_BUFFER_BYTES = 2**18  # Spares the backend small writes. It is no part of the model: nothing is lost from it.


class RunningStore:
    def __init__(self, name: str, backend: Backend, ledger: Ledger) -> None:
        self.name, self.backend, self.ledger = name, backend, ledger
        self.metered = False
        self.used_bytes = 0
        """The modelled size of the contents. It is counted only if `metered` is set."""
        self._buffer = bytearray()
        with self._using_backend():
            backend.erase()

    def offer(self, batch: list[Record]) -> Reply:
        self._buffer += encode_records(batch)
        if self.metered:
            self.used_bytes += size_of(batch)
        if len(self._buffer) > _BUFFER_BYTES:
            self.flush()
        return ACCEPTED

    def tear(self, record: Record) -> None:
        """Leave the first half of a record's line, with no line end."""
        line = encode_records([record])
        self._buffer += line[: len(line) // 2].decode(errors="ignore").encode()

    def forget(self, cause: str, *, disk_too: bool) -> None:
        """Lose what is in memory, which is nothing, since a store acknowledges only what is on its disk."""
        if not disk_too:
            return
        self.flush()
        with self._using_backend():
            for records in scan_records(self.backend, self.name, Damage()):
                self.ledger.drop(records, self.name, cause)
            self.backend.erase()
        self.used_bytes = 0

    def flush(self) -> None:
        with self._using_backend():
            self.backend.append(bytes(self._buffer))
        self._buffer.clear()

    def close(self) -> None:
        self.flush()

    @contextmanager
    def _using_backend(self) -> Iterator[None]:
        """A real failure of the backend is no part of the model, so it ends the run."""
        try:
            yield
        except Exception as error:
            remedy = "Check that it is up, and has free space. Then repeat the command."
            raise outside_error(f"the store {self.name}", describe(error), remedy) from error
