"""A store: the end of the way, where records become a backend's bytes."""

import io

from logwitness.base.jsonlines import Damage
from logwitness.base.record import Record, encode_records
from logwitness.stores.backends import Backend
from logwitness.stores.backends.scan import scan_records
from logwitness.stores.backends.verified import using_store
from logwitness.stores.ledger import Ledger
from logwitness.stores.parts import ACCEPTED, Answer, size_of
from logwitness.stores.unflushed import Unflushed

_BUFFER_BYTES = 2**18  # Spares the backend small writes. It is no part of the model: nothing is lost from it.


class RunningStore:
    def __init__(self, name: str, backend: Backend, ledger: Ledger) -> None:
        self.name, self.backend, self.ledger = name, backend, ledger
        self.metered = False
        self.used_bytes = 0
        """The modelled size of the contents. It is counted only if `metered` is set."""
        self.unflushed: Unflushed | None = None
        """It is set if a fault can take what the store has not flushed."""
        self._buffer = io.BytesIO()
        with using_store(self.name):
            backend.erase()

    def offer(self, batch: list[Record]) -> Answer:
        self._take(encode_records(batch), size_of(batch) if self.metered else 0)
        return ACCEPTED

    def tear(self, record: Record) -> None:
        """Leave the first half of a record's line, with no line end."""
        line = encode_records([record])
        self._take(line[: len(line) // 2].decode(errors="ignore").encode(), 0)

    def wipe(self, cause: str) -> None:
        """Lose everything that it holds."""
        self.flush()
        self._write_buffer()
        with using_store(self.name):
            self._drop_contents(self.backend, cause)
        self.used_bytes = 0

    def lose_unflushed(self, cause: str, ran_until_s: float) -> None:
        """Lose what it had not flushed by the time until which it ran."""
        assert self.unflushed
        if self.unflushed.due_s <= ran_until_s:
            self.flush()
        self.used_bytes -= self.unflushed.modelled_bytes
        self._drop_contents(self.unflushed, cause)

    def flush(self) -> None:
        """Make durable all that it has acknowledged."""
        if self.unflushed:
            for chunk in self.unflushed.scan():
                self._keep(chunk)
            self.unflushed.erase()

    def close(self) -> None:
        self.flush()
        self._write_buffer()
        if self.unflushed:
            self.unflushed.close()

    def _take(self, lines: bytes, modelled_bytes: int) -> None:
        self.used_bytes += modelled_bytes
        if not (unflushed := self.unflushed):
            self._keep(lines)
            return
        if unflushed.due_s <= unflushed.env.now:
            self.flush()
        unflushed.append(lines)
        unflushed.modelled_bytes += modelled_bytes

    def _keep(self, lines: bytes) -> None:
        self._buffer.write(lines)
        if self._buffer.tell() > _BUFFER_BYTES:
            self._write_buffer(whole_lines=True)

    def _write_buffer(self, *, whole_lines: bool = False) -> None:
        data = self._buffer.getvalue()
        end = (data.rfind(b"\n") + 1 if whole_lines else 0) or len(data)
        with using_store(self.name):
            self.backend.append(data[:end])
        self._buffer = io.BytesIO()
        self._buffer.write(data[end:])

    def _drop_contents(self, holder: Backend, cause: str) -> None:
        for records in scan_records(holder, self.name, Damage()):
            self.ledger.drop(records, self.name, cause)
        holder.erase()
