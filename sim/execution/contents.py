"""How complete each store is, counted as the stores are read back one after another."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from logwitness.base.record import Record
from logwitness.base.streams import Bools, Ints
from logwitness.sim.results.measures import missing_key
from logwitness.sim.results.metrics import Ratio, Terms
from logwitness.stores.layout import Layout
from logwitness.stores.ledger import Ledger


class ReadBack:
    def __init__(
        self, ledger: Ledger, layout: Layout, writers: NDArray[np.uint8], sum_by_episode: Callable[[Bools], Ints]
    ) -> None:
        """`writers` has the role of each record's id. The function adds up a flag for each id, by episode."""
        self.ledger, self.layout, self.writers, self.sum_by_episode = ledger, layout, writers, sum_by_episode
        self._held = np.zeros(len(writers), np.bool_)
        self._missing: dict[str, Ratio] = {}

    def on_records(self, records: list[Record]) -> None:
        self._held[self.ledger.read_back(records)] = True

    def on_store_read(self, store: str) -> None:
        if store != self.layout.topology.outlines:
            self._count_missing(store)
        self._held[:] = False

    def _count_missing(self, store: str) -> None:
        reaches = np.array([store in reached for reached in self.layout.reached.values()])
        meant = self.ledger.was_written if reaches.all() else self.ledger.was_written & reaches[self.writers]
        counts = (self.sum_by_episode(flags) for flags in (meant & ~self._held, meant))
        self._missing[store] = Ratio(*(each.astype(np.min_scalar_type(each.max())) for each in counts))

    def terms(self) -> Terms:
        return ((missing_key(store), ratio) for store, ratio in self._missing.items())
