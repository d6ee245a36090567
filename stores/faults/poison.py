"""A poisoned record makes its target reject the whole batch, and no retry helps.

It loses the batch around the record. It does not lose other batches.
"""

from dataclasses import replace

from logwitness.base.record import Record
from logwitness.stores.faults.effect import Effect, Site, Split
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import REFUSES, Harm
from logwitness.stores.faults.timing import TIMED
from logwitness.stores.parts import Answer, Reply


class Poison(Fault):
    timings = ("per_record", "per_episode", *TIMED)
    counted_in = "write"

    def effect(self, site: Site) -> Effect:
        return _RejectBatch(site)

    @property
    def harm(self) -> Harm:
        return replace(REFUSES, by_record=False, rejects_batch=True)


class _RejectBatch(Effect):
    def split(self, batch: list[Record]) -> Split:
        if super().split(batch).affected:
            return Split(affected=batch, spared=[])
        return Split(affected=[], spared=batch)

    def affect(self, records: list[Record]) -> Answer:
        self.refuse(records)
        return Reply(retry=[], rejected=records)
