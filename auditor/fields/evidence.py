"""Surviving fields and receipts, counted by episode and duty."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from logwitness.base.record import FIELD, RECEIPT, Record
from logwitness.base.role_graph import Receipt, RoleGraph, chain_of
from logwitness.base.streams import Bools

Small = NDArray[np.int8]


class Finding(IntEnum):
    """What the surviving records show of one duty in one episode."""

    DONE = 0
    SKIPPED = 1
    UNKNOWN = 2
    NOT_APPLICABLE = 3


class Receipts(NamedTuple):
    """Each witness's word, with a row for each episode and a column for each receipt that an episode can have."""

    graph: RoleGraph
    said: Small
    """It is 1 for done, -1 for not done, and 0 where none survived."""

    @property
    def duties(self) -> list[int]:
        """The duty that each column is about. A duty's columns lie side by side."""
        return [each.duty for each in self.graph.receipts]

    @property
    def witnesses(self) -> list[int]:
        """The role that writes each column."""
        return [each.witness for each in self.graph.receipts]

    def sum_by_duty(self, values: NDArray[Any]) -> NDArray[Any]:
        """Add up an array that has a column for each receipt, into one that has a column for each duty."""
        firsts = np.unique(self.duties, return_index=True)[1]
        return values if len(firsts) == values.shape[1] else np.add.reduceat(values, firsts, 1, values.dtype)


@dataclass(frozen=True)
class Evidence:
    """Arrays with a row for each episode and a column for each duty, in the order of the roles."""

    duties: tuple[str, ...]
    fields: int
    """How many fields each duty should have."""
    done: Small
    """The number of surviving fields that say done."""
    not_done: Small
    """The number of surviving fields that say not done."""
    receipt: Small
    """What most of the surviving receipts say: 1 done, -1 not done, and 0 if there is none or they are evenly split."""
    receipts_in_graph: Receipts | None = None
    """It is given unless the roles form a chain, where `receipt` says it all. Read `receipts`, which serves both."""

    @classmethod
    def of(cls, duties: tuple[str, ...], fields: int, done: Small, not_done: Small, receipts: Receipts) -> "Evidence":
        most_say = np.sign(receipts.sum_by_duty(receipts.said))
        return cls(duties, fields, done, not_done, most_say, None if receipts.graph.is_chain else receipts)

    def __len__(self) -> int:
        return len(self.done)

    @property
    def receipts(self) -> Receipts:
        return self.receipts_in_graph or Receipts(chain_of(len(self.duties)), self.receipt)

    def row(self, episode: int) -> "Evidence":
        one, (graph, said) = slice(episode, episode + 1), self.receipts
        return Evidence.of(self.duties, self.fields, self.done[one], self.not_done[one], Receipts(graph, said[one]))

    def without_praise(self, covered: Collection[Receipt]) -> "Evidence":
        """Leave these receipts out where they say done, as they would whatever had happened."""
        if not covered:
            return self
        graph, said = self.receipts
        is_covered = np.array([each in covered for each in graph.receipts])
        kept = Receipts(graph, np.where(is_covered, np.minimum(said, 0), said))
        return Evidence.of(self.duties, self.fields, self.done, self.not_done, kept)

    @cached_property
    def dark(self) -> Bools:
        """The duties of which no field and no receipt survived."""
        receipts = self.receipts
        return np.asarray((self.done + self.not_done == 0) & (receipts.sum_by_duty(np.abs(receipts.said)) == 0))

    @cached_property
    def findings(self) -> Small:
        """What most of the surviving accounts say. An even split is not enough to find a skip."""
        skipped = self.not_done - self.done > self.receipts.sum_by_duty(self.receipts.said)
        return np.select([self.dark, skipped], [Finding.UNKNOWN, Finding.SKIPPED], Finding.DONE).astype(np.int8)


class SlotCounter:
    """Fills a fixed slot for each record, so that copies and order make no difference."""

    def __init__(self, episodes: int, duties: Sequence[str], fields: int, graph: RoleGraph) -> None:
        self.episodes, self.duties, self.fields, self.graph = episodes, tuple(duties), fields, graph
        self._first_receipt = len(duties) * fields
        self._width = self._first_receipt + len(graph.receipts)
        self._done, self._not_done = bytearray(episodes * self._width), bytearray(episodes * self._width)
        """For each episode and slot, whether a record has said so."""
        self._first_fields = {duty: index * fields for index, duty in enumerate(duties)}
        self._receipts = {
            (duties[duty], duties[witness]): slot
            for slot, (duty, witness) in enumerate(graph.receipts, start=self._first_receipt)
        }
        self.strays = 0
        """Fields and receipts that fit no slot: of another run, or corrupt."""

    def add(self, records: list[Record]) -> None:
        episodes, fields, first_fields, receipts = self.episodes, self.fields, self._first_fields, self._receipts
        width, done, not_done = self._width, self._done, self._not_done
        for record in records:
            if record.kind == FIELD:
                first = first_fields.get(record.name)
                slot = first + record.slot if first is not None and 0 <= record.slot < fields else None
            elif record.kind == RECEIPT:
                slot = receipts.get((record.name, record.role))
            else:
                continue
            episode, ok = record.episode, record.ok
            if type(episode) is int and 0 <= episode < episodes and slot is not None and ok is not None:
                (done if ok else not_done)[episode * width + slot] = 1
            else:
                self.strays += 1

    def evidence(self) -> Evidence:
        """Count what the slots hold. Copies that contradict each other cancel out."""
        says = np.frombuffer(self._done, np.int8) - np.frombuffer(self._not_done, np.int8)
        says = says.reshape(self.episodes, self._width)
        fields = says[:, : self._first_receipt].reshape(self.episodes, len(self.duties), self.fields)
        done, not_done = (np.einsum("edf->ed", (fields == vote).view(np.int8)) for vote in (1, -1))
        receipts = Receipts(self.graph, says[:, self._first_receipt :].copy())
        return Evidence.of(self.duties, self.fields, done, not_done, receipts)
