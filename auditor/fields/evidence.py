"""Surviving fields and receipts, counted by episode and duty."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from logwitness.base.record import FIELD, RECEIPT, Record
from logwitness.base.streams import Bools

Small = NDArray[np.int8]


class Finding(IntEnum):
    """What the surviving records show of one duty in one episode."""

    DONE = 0
    SKIPPED = 1
    UNKNOWN = 2
    NOT_APPLICABLE = 3


@dataclass(frozen=True)
class Evidence:
    """Arrays with a row for each episode and a column for each duty, in the order of the chain."""

    duties: tuple[str, ...]
    fields: int
    """How many fields each duty should have."""
    done: Small
    """The number of surviving fields that say done."""
    not_done: Small
    """The number of surviving fields that say not done."""
    receipt: Small
    """What the next role's receipt says: 1 done, -1 not done, 0 if there is none."""

    def __len__(self) -> int:
        return len(self.done)

    def row(self, episode: int) -> "Evidence":
        one = slice(episode, episode + 1)
        return Evidence(self.duties, self.fields, self.done[one], self.not_done[one], self.receipt[one])

    @cached_property
    def dark(self) -> Bools:
        """The duties of which no field and no receipt survived."""
        return np.asarray((self.done + self.not_done == 0) & (self.receipt == 0))

    @cached_property
    def findings(self) -> Small:
        """What most of the surviving accounts say. An even split is not enough to find a skip."""
        skipped = self.not_done - self.done > self.receipt
        return np.select([self.dark, skipped], [Finding.UNKNOWN, Finding.SKIPPED], Finding.DONE).astype(np.int8)


class Counter:
    """Fills a fixed slot for each record, so that copies and order make no difference."""

    def __init__(self, episodes: int, duties: Sequence[str], fields: int) -> None:
        self.episodes, self.duties, self.fields = episodes, tuple(duties), fields
        self._slots = np.zeros((2, episodes, len(duties), fields + 1), np.bool_)
        self._offsets = {duty: index * (fields + 1) for index, duty in enumerate(duties)}
        self.strays = 0
        """Fields and receipts that fit no slot: of another run, or corrupt."""

    def add(self, records: list[Record]) -> None:
        episodes, fields, offsets = self.episodes, self.fields, self._offsets
        width, half = self._slots[0, 0].size, self._slots[0].size
        filled = []
        for record in records:
            if record.kind == FIELD:
                slot = record.slot if record.slot < fields else -1
            elif record.kind == RECEIPT:
                slot = fields
            else:
                continue
            episode, offset, ok = record.episode, offsets.get(record.name), record.ok
            if type(episode) is int and 0 <= episode < episodes and slot >= 0 and offset is not None and ok is not None:
                filled.append(episode * width + offset + slot + (half if ok else 0))
            else:
                self.strays += 1
        self._slots.reshape(-1)[filled] = True

    def evidence(self) -> Evidence:
        """Count what the slots hold. Copies that contradict each other cancel out."""
        says = self._slots[1].astype(np.int8) - self._slots[0]
        fields = says[:, :, :-1]
        done, not_done = (np.einsum("edf->ed", (fields == vote).view(np.int8)) for vote in (1, -1))
        return Evidence(self.duties, self.fields, done, not_done, says[:, :, -1].copy())
