"""What a fault does in a run. An effect is a part that stands in front of its target."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal, NamedTuple

import simpy

from logwitness.base.record import Record
from logwitness.stores.faults.timing import FOR_GOOD, Timing, Trigger
from logwitness.stores.ledger import Ledger
from logwitness.stores.parts import ACCEPTED, Answer, Checked, Part, Reply, both, down_since_s
from logwitness.stores.store import RunningStore

FiringUnit = Literal["time", "episode", "write", "record"]
"""What a fault's firings are counted in."""

Picker = Callable[[list[Record]], list[bool]]
"""A picker is given the records that a fault's timing hits, and says of each whether the fault takes it."""


@dataclass(frozen=True, kw_only=True)
class Site:
    """One fault at one of its targets: all that an effect may use."""

    kind: str
    timing: Timing
    unit: FiringUnit
    triggers: Sequence[Trigger]
    target: Part
    """Where a write goes next."""
    place: str
    """The target's name in the ledger."""
    store: RunningStore | None
    """The target itself, if it is a store."""
    in_agent: bool = False
    """Whether the target is a replica, or a hop that lives in one."""
    env: simpy.Environment
    ledger: Ledger
    seed: int
    audit_at_s: float


class Split(NamedTuple):
    affected: list[Record]
    spared: list[Record]


def _partition(batch: list[Record], hits: list[bool]) -> Split:
    return Split(list(compress(batch, hits)), [record for record, hit in zip(batch, hits, strict=True) if not hit])


class Effect(Checked, ABC):
    """Passes on the records that the fault spares, and leaves the others to `affect`."""

    def __init__(self, site: Site, picks: Picker | None = None) -> None:
        self.site, self.picks = site, picks
        self.fired = 0
        """How often it fired, if that is counted in writes or records."""
        self.refused = 0
        """How many times it turned a record away."""

    def down_since_s(self, at_s: float) -> float:
        return down_since_s(self.site.target, at_s)

    def active_since_s(self, at_s: float) -> float:
        return min(trigger.active_since_s(at_s) for trigger in self.site.triggers)

    def split(self, batch: list[Record]) -> Split:
        """Divide a batch into the records that the fault affects now and those that it spares."""
        affected: list[Record] = []
        spared = batch
        for trigger in self.site.triggers:
            hits = trigger.hits(spared, self.site.env.now)
            if hits is True:
                affected, spared = batch, []
                break
            if hits:
                more, spared = _partition(spared, hits)
                affected = affected + more
        if affected and self.picks:
            picked = {record.id for record in compress(affected, self.picks(affected))}
            return _partition(batch, [record.id in picked for record in batch])
        return Split(affected, spared)

    def offer(self, batch: list[Record]) -> Answer:
        affected, spared = self.split(batch)
        if not affected:
            return self.site.target.offer(batch)
        if self.site.unit == "write":
            self.fired += 1
        elif self.site.unit == "record":
            self.fired += len(affected)
        if not spared:
            return self.affect(affected)
        return both(self.site.target.offer(spared), self.affect(affected))

    @abstractmethod
    def affect(self, records: list[Record]) -> Answer:
        """Do the harm, and answer the sender. A record that is not passed on must be given to `drop`."""

    def drop(self, records: list[Record]) -> None:
        self.site.ledger.drop(records, self.site.place, self.site.kind)

    def refuse(self, records: list[Record]) -> None:
        """Drop records of which the sender will hear that they were not taken."""
        self.refused += len(records)
        self.drop(records)

    def forget(self, cause: str) -> None:
        """Drop whatever it holds in its target's memory."""

    def close(self) -> None:
        """Drop whatever is still held when the run ends."""


class Refuse(Effect):
    """Turns records away. The sender may retry them, unless the same draw would only hit them again."""

    def __init__(self, site: Site, picks: Picker | None = None, *, for_good: bool = False, after_s: float = 0) -> None:
        super().__init__(site, picks)
        self.for_good, self.after_s = for_good or site.timing in FOR_GOOD, after_s

    def down_since_s(self, at_s: float) -> float:
        return min(math.inf if self.picks else self.active_since_s(at_s), super().down_since_s(at_s))

    def affect(self, records: list[Record]) -> Answer:
        self.refuse(records)
        if self.for_good:
            return Reply(retry=[], rejected=records)
        return Reply(retry=records, rejected=[], after_s=self.after_s)


class Discard(Effect):
    """Loses records, and tells the sender that all went well."""

    def affect(self, records: list[Record]) -> Answer:
        self.drop(records)
        return ACCEPTED
