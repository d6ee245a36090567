"""What a fault does to the writes that it strikes. Each effect is a part that stands in front of its target.

kind        mechanism  lost                                   not lost
outage      refuse     what nobody retries in time            what the target already holds
crash       refuse     that, and a hop's memory               a store's contents, a queue on disk
wipe        refuse     that, and all the target holds         later writes
disk_full   refuse     what nobody retries until there's room what the target already holds
poison      reject     the whole batch around the record      other batches
size_limit  discard    records over the size, silently        the rest of their batch
sampling    discard    the records drawn, silently            the rest of their batch
retention   discard    records too old at the audit           younger ones
stuck       latch      all from one error to the next restart what came before
slow        delay      nothing, unless a queue or timeout is overrun
lost_ack    unack      nothing: a retry makes duplicates
torn_write  tear       the second half of the batch unless retried; the next line is fused to the torn one
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import simpy

from logwitness.base.record import Record
from logwitness.base.streams import Stream
from logwitness.stores.faults.fault import Fault
from logwitness.stores.ledger import Ledger
from logwitness.stores.parts import ACCEPTED, Answer, Part, Reply, both, then
from logwitness.stores.runtime.timing import Trigger, attempt_key
from logwitness.stores.store import Store

Halves = tuple[list[Record], list[Record]]


@dataclass
class Site:
    """Where an effect stands."""

    env: simpy.Environment
    ledger: Ledger
    place: str
    seed: int
    audit_at_s: float
    store: Store | None


def _partition(batch: list[Record], hits: list[bool]) -> Halves:
    return list(compress(batch, hits)), [record for record, hit in zip(batch, hits, strict=True) if not hit]


class Effect:
    """Passes on the records that the fault spares, and leaves the others to `strike`."""

    def __init__(self, fault: Fault, triggers: Sequence[Trigger], inner: Part, site: Site) -> None:
        self.fault, self.triggers, self.inner, self.site = fault, triggers, inner, site
        self.only = _condition(fault, site)
        self.fired = 0
        """In the fault's unit, where that is writes or records."""
        self._unit = fault.unit

    def split(self, batch: list[Record]) -> Halves:
        struck: list[Record] = []
        spared = batch
        for trigger in self.triggers:
            hits = trigger.strikes(spared, self.site.env.now)
            if hits is True:
                struck, spared = batch, []
                break
            if hits:
                more, spared = _partition(spared, hits)
                struck = struck + more
        if struck and self.only:
            return _partition(batch, self.only(batch))  # Faults with a condition strike whole batches or none.
        return struck, spared

    def offer(self, batch: list[Record]) -> Answer:
        struck, spared = self.split(batch)
        if not struck:
            return self.inner.offer(batch)
        self.fired += {"write": 1, "record": len(struck)}.get(self._unit, 0)
        return both(self.inner.offer(spared), self.strike(struck)) if spared else self.strike(struck)

    def strike(self, records: list[Record]) -> Answer:
        raise NotImplementedError

    def drop(self, records: list[Record]) -> None:
        self.site.ledger.drop(records, self.site.place, self.fault.kind)

    def close(self) -> None:
        """The run has ended."""


class Refuse(Effect):
    def strike(self, records: list[Record]) -> Answer:
        self.drop(records)
        for_good = self.fault.timing in ("per_episode", "per_record")
        return Reply([], records) if for_good else Reply(records, [])


class RejectBatch(Effect):
    def split(self, batch: list[Record]) -> Halves:
        return (batch, []) if super().split(batch)[0] else ([], batch)

    def strike(self, records: list[Record]) -> Answer:
        self.drop(records)
        return Reply([], records)


class Discard(Effect):
    def strike(self, records: list[Record]) -> Answer:
        self.drop(records)
        return ACCEPTED


class Latch(Discard):
    """Once struck, or with no timing once its target refuses a write, it stays struck until the next restart."""

    restart_at_s = -math.inf

    def split(self, batch: list[Record]) -> Halves:
        if self.fault.timing != "always" and super().split(batch)[0]:
            self._jam()
        return (batch, []) if self.site.env.now < self.restart_at_s else ([], batch)

    def offer(self, batch: list[Record]) -> Answer:
        return then(super().offer(batch), self._watch)

    def _watch(self, reply: Reply) -> Reply:
        if self.fault.timing == "always" and reply != ACCEPTED:
            self._jam()
        return reply

    def _jam(self) -> None:
        self.fired += self.site.env.now >= self.restart_at_s
        period_s = self.fault.restart_every or math.inf
        self.restart_at_s = (self.site.env.now // period_s + 1) * period_s


class Delay(Effect):
    def __init__(self, fault: Fault, triggers: Sequence[Trigger], inner: Part, site: Site) -> None:
        super().__init__(fault, triggers, inner, site)
        self.stream = Stream(site.seed, "delay", site.place)
        self.held: dict[simpy.Event, list[Record]] = {}

    def strike(self, records: list[Record]) -> Answer:
        env, delay = self.site.env, self.fault.delay
        assert delay is not None
        arrival = env.timeout(delay.one(self.stream.one(attempt_key(records, env.now))))
        self.held[arrival] = records
        return then(arrival, lambda _: self.inner.offer(self.held.pop(arrival)))

    def close(self) -> None:
        for records in self.held.values():
            self.site.ledger.drop(records, self.site.place, "undelivered")


class LoseAck(Effect):
    def strike(self, records: list[Record]) -> Answer:
        self.site.ledger.unacknowledged(records, self.site.place, self.fault.kind)
        return then(self.inner.offer(records), lambda _: Reply(records, []))


class Tear(Effect):
    def split(self, batch: list[Record]) -> Halves:
        middle = len(batch) // 2
        return (batch[middle:], batch[:middle]) if super().split(batch)[0] else ([], batch)

    def strike(self, records: list[Record]) -> Answer:
        assert self.site.store is not None
        self.site.store.tear(records[0])
        self.drop(records)
        return Reply(records, [])


def _condition(fault: Fault, site: Site) -> Callable[[list[Record]], list[bool]] | None:
    """For faults that pick their records by size or age."""
    max_size, keep, capacity, store = fault.max_size, fault.keep, fault.capacity, site.store
    if max_size is not None:
        return lambda batch: [record.size > max_size for record in batch]
    if keep is not None:
        return lambda batch: [(record.time or 0.0) < site.audit_at_s - keep for record in batch]
    if capacity is not None and store is not None:
        store.metered = True
        return lambda batch: (store.used_bytes + np.cumsum([record.size for record in batch]) > capacity).tolist()
    return None


EFFECTS: dict[str, type[Effect]] = {
    "stuck": Latch,
    "slow": Delay,
    "outage": Refuse,
    "crash": Refuse,
    "wipe": Refuse,
    "poison": RejectBatch,
    "size_limit": Discard,
    "sampling": Discard,
    "disk_full": Refuse,
    "lost_ack": LoseAck,
    "torn_write": Tear,
    "retention": Discard,
}
