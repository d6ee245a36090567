"""A torn write stores half a batch and half a line, and refuses the rest.

It loses the second half of the batch, unless that is retried. It does not lose the first half, nor the next record,
although that one's line is fused to the torn one.
"""

from dataclasses import replace

from logwitness.base.record import Record
from logwitness.stores.faults.effect import Effect, Site, Split
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import REFUSES, Harm
from logwitness.stores.faults.timing import TIMED
from logwitness.stores.parts import Answer, Reply


class TornWrite(Fault):
    timings = (*TIMED, "per_write")

    def effect(self, site: Site) -> Effect:
        return _Tear(site)

    @property
    def harm(self) -> Harm:
        return replace(REFUSES, selective=True, by_record=False)

    @property
    def stores_only(self) -> bool:
        return True


class _Tear(Effect):
    def split(self, batch: list[Record]) -> Split:
        if not super().split(batch).affected:
            return Split(affected=[], spared=batch)
        middle = len(batch) // 2
        return Split(affected=batch[middle:], spared=batch[:middle])

    def affect(self, records: list[Record]) -> Answer:
        assert self.site.store is not None
        self.site.store.tear(records[0])
        self.drop(records)
        return Reply(retry=records, rejected=[])
