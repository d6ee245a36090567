"""A server that has had SIGSTOP, and the writes that wait for it. They block, so another thread sends them."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import simpy

from logwitness.base.record import Record, encode_records
from logwitness.sim.engines.drill.acts import Act
from logwitness.sim.engines.drill.plan import StoreFiring
from logwitness.sim.engines.drill.server import Server


class WaitingWrite(NamedTuple):
    batch: list[Record]
    answer: simpy.Event
    sent: Future[bool]

    @property
    def was_taken(self) -> bool:
        return not (self.sent.cancelled() or self.sent.exception()) and self.sent.result()


class Freeze:
    def __init__(self, server: Server, planned: StoreFiring) -> None:
        self.server, self.planned = server, planned
        self.writes: list[WaitingWrite] = []
        self._sender, self._is_over = ThreadPoolExecutor(1), False
        server.freeze()

    def flush(self) -> None:
        """Have it flush as soon as it can, before it takes any write."""
        self._sender.submit(self.server.flush)

    def write(self, batch: list[Record], answer: simpy.Event) -> None:
        self.writes.append(WaitingWrite(batch, answer, self._sender.submit(self._send, batch)))

    def thaw(self) -> None:
        self._is_over = True
        self.server.thaw()
        self._sender.shutdown()

    def kill(self) -> None:
        self._is_over = True
        self.server.kill()
        self._sender.shutdown(cancel_futures=True)

    def _send(self, batch: list[Record]) -> bool:
        """In a hang, a write first waits for any answer, and is given up if the hang is over by then."""
        if self.planned.act is Act.HANG:
            if not self._is_over:
                self.server.count()
            if self._is_over:
                return False
        self.server.backend.append(encode_records(batch))
        return True
