"""What waits in a hop, and the promise to answer whoever wrote it."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import simpy

from logwitness.base.record import Record
from logwitness.stores.parts import ACCEPTED, Reply, size_of


class Ticket:
    """A late answer to one write, given when the last of its records is settled."""

    def __init__(self, env: simpy.Environment, records: int) -> None:
        self.event, self.open, self.reply = env.event(), records, Reply([], [])

    def settle(self, records: int, reply: Reply = ACCEPTED) -> None:
        self.reply.retry.extend(reply.retry)
        self.reply.rejected.extend(reply.rejected)
        self.open -= records
        if not self.open:
            self.event.succeed(self.reply)


@dataclass(slots=True, eq=False)
class Parcel:
    """One write, or a piece of it."""

    records: list[Record]
    size: int
    entered_s: float
    ticket: Ticket | None = None

    def settle(self, reply: Reply) -> None:
        """Answer its writer, if that is still waiting."""
        if self.ticket:
            self.ticket.settle(len(self.records), reply)

    def cut(self, count: int) -> "Parcel":
        """Take the first `count` records off into a parcel of their own."""
        head = self.records[:count]
        piece = Parcel(head, size_of(head), self.entered_s, self.ticket)
        self.records, self.size = self.records[count:], self.size - piece.size
        return piece

    def fitting(self, records: float, size: float) -> int:
        """Say how many records from the front fit in this much room."""
        if self.size <= size and len(self.records) <= records:
            return len(self.records)
        count = 0
        for record in self.records:
            size -= record.size
            if size < 0 or count + 1 > records:
                break
            count += 1
        return count


class Limits(NamedTuple):
    records: float
    size: float
    parcels: float = math.inf

    def filled_by(self, parcels: Sequence[Parcel]) -> float:
        """Give the share that these parcels take of whichever limit they come nearest to."""
        records, size = sum(len(each.records) for each in parcels), sum(each.size for each in parcels)
        return min(1.0, max(records / self.records, size / self.size, len(parcels) / self.parcels))


class ParcelQueue:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.parcels: deque[Parcel] = deque()
        self.records = self.size = 0
        self.free = limits
        """The limits, less the room that is reserved for parcels which have left."""
        self.reserved_records = 0

    @property
    def depth(self) -> int:
        """The number of records that count toward its limits."""
        return self.records + self.reserved_records

    @property
    def filled(self) -> float:
        """The share that its parcels take of whichever limit they come nearest to."""
        records, size, parcels = self.limits
        return max(self.records / records, self.size / size, len(self.parcels) / parcels)

    def reserve(self, parcels: Sequence[Parcel]) -> None:
        """Keep the room of parcels that were taken, until they are released."""
        self._change_reserve(parcels, 1)

    def release(self, parcels: Sequence[Parcel]) -> None:
        self._change_reserve(parcels, -1)

    def _change_reserve(self, parcels: Sequence[Parcel], sign: int) -> None:
        records, size, count = self.free
        for parcel in parcels:
            records, size, count = records - sign * len(parcel.records), size - sign * parcel.size, count - sign
            self.reserved_records += sign * len(parcel.records)
        self.free = Limits(records, size, count)

    def push(self, parcel: Parcel) -> None:
        self.parcels.append(parcel)
        self.records += len(parcel.records)
        self.size += parcel.size

    def pop(self, count: int | None = None) -> Parcel:
        """Remove the oldest parcel, or its first `count` records."""
        whole = count is None or count >= len(self.parcels[0].records)
        parcel = self.parcels.popleft() if whole else self.parcels[0].cut(count or 0)
        self.records -= len(parcel.records)
        self.size -= parcel.size
        return parcel

    def room_for(self, parcel: Parcel) -> int:
        """Say how many of a parcel's records would fit."""
        records, size, parcels = self.free
        return parcel.fitting(records - self.records, size - self.size) if len(self.parcels) < parcels else 0

    def evict(self) -> list[Parcel]:
        """Remove the oldest records until the queue is within its limits."""
        records, size, parcels = self.free
        evicted = []
        while len(self.parcels) > max(parcels, 0):
            evicted.append(self.pop())
        while self.parcels and (self.records > records or self.size > size):
            evicted.append(self.pop(int(max(1, self.records - records))))
        return evicted

    def take_older(self, entered_s: float) -> list[Parcel]:
        """Remove the parcels that entered at or before this time."""
        taken = []
        while self.parcels and self.parcels[0].entered_s <= entered_s:
            taken.append(self.pop())
        return taken

    def take(self, limits: Limits) -> list[Parcel]:
        """Remove the oldest records that fit in a batch, and at least one, however large."""
        records, size, parcels = limits
        taken: list[Parcel] = []
        while self.parcels and len(taken) < parcels:
            count = self.parcels[0].fitting(records, size)
            if not count and taken:
                break
            taken.append(self.pop(count or 1))
            records, size = records - len(taken[-1].records), size - taken[-1].size
        return taken
