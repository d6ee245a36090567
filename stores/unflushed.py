"""What a store has acknowledged and not yet made durable, and when it next flushes."""

import math
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile

import simpy

from logwitness.base.streams import Stream
from logwitness.stores.backends.protocol import CHUNK_BYTES


class FlushTimer:
    """Nobody knows where a real timer stands, so that is drawn.

    A store that has just come back first flushes a whole period later. After that its timer is drawn anew, so that it
    stays in step with no fault.
    """

    def __init__(self, every_s: float, seed: int, store: str) -> None:
        self.every_s, self._draws = every_s, Stream(seed, "flush", store)
        self._first_s = self._second_s = every_s * self._draws.one(0)
        self._back_s = 0.0

    def next_after(self, time_s: float) -> float:
        if time_s < self._first_s:
            return self._first_s
        return self._second_s + self.every_s * (math.floor((time_s - self._second_s) / self.every_s) + 1)

    def restart(self, back_s: float) -> None:
        """`back_s` is the time at which the store is up again."""
        self._back_s = max(self._back_s, back_s)
        self._first_s = self._back_s + self.every_s
        if self._first_s < math.inf:
            self._second_s = self._first_s + self.every_s * self._draws.one(1 + round(self._back_s * 1e6))


class Unflushed:
    """The bytes in a store's memory. It has the methods of a backend."""

    def __init__(self, env: simpy.Environment, timer: FlushTimer) -> None:
        self.env, self.timer = env, timer
        self.due_s = math.inf
        """The time at which what it holds is flushed."""
        self.modelled_bytes = 0
        self._file = SpooledTemporaryFile(CHUNK_BYTES)  # noqa: SIM115  A long period must not fill the real memory.

    def append(self, data: bytes) -> None:
        if self.due_s == math.inf:
            self.due_s = self.timer.next_after(self.env.now)
        self._file.write(data)

    def scan(self) -> Iterator[bytes]:
        self._file.seek(0)
        while chunk := self._file.read(CHUNK_BYTES):
            yield chunk

    def erase(self) -> None:
        self._file.seek(0)
        self._file.truncate()
        self.due_s, self.modelled_bytes = math.inf, 0

    def close(self) -> None:
        self._file.close()
