"""A lost acknowledgement lets the write through, and tells the sender that it failed.

It loses nothing itself. A retry stores the records twice.
"""

from dataclasses import replace

from logwitness.base.record import Record
from logwitness.stores.faults.effect import Effect, Site
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import REFUSES, Harm
from logwitness.stores.faults.timing import TIMED
from logwitness.stores.parts import Answer, Reply, then


class LostAck(Fault):
    timings = (*TIMED, "per_write")

    def effect(self, site: Site) -> Effect:
        return _LoseAck(site)

    @property
    def harm(self) -> Harm:
        return replace(REFUSES, selective=True, by_record=False, stores_anyway=True)


class _LoseAck(Effect):
    def affect(self, records: list[Record]) -> Answer:
        site = self.site
        site.ledger.unacknowledged(records, site.place, site.kind)
        return then(site.target.offer(records), lambda _: Reply(retry=records, rejected=[]))
