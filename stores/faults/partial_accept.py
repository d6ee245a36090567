"""Partial acceptance: a store turns one record down, keeps the rest of its batch, and reports that all of it failed.

It loses the records that it hits. It does not lose the rest, but each retry stores those again.
"""

from dataclasses import replace

from logwitness.base.record import Record
from logwitness.stores.faults.effect import Effect, Site
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import REFUSES, Harm
from logwitness.stores.faults.picks import Picks, Written
from logwitness.stores.faults.timing import FOR_GOOD
from logwitness.stores.parts import ACCEPTED, Answer, Reply, then


class PartialAccept(Fault):
    timings = FOR_GOOD

    def effect(self, site: Site) -> Effect:
        return _AcceptInPart(site)

    def picks(self, written: Written) -> Picks:
        return Picks(surely=True, possibly=True)

    @property
    def harm(self) -> Harm:
        return replace(REFUSES, selective=True, by_record=False, retried_in_vain=True)

    @property
    def stores_only(self) -> bool:
        return True


class _AcceptInPart(Effect):
    def offer(self, batch: list[Record]) -> Answer:
        affected, spared = self.split(batch)
        if not affected:
            return self.site.target.offer(batch)
        # The bad records lead, so that a sender which gives up names them as the reason.
        self.site.ledger.unacknowledged(spared, self.site.place, self.site.kind)
        return then(super().offer(batch), lambda _: Reply(retry=affected + spared, rejected=[]))

    def affect(self, records: list[Record]) -> Answer:
        self.refuse(records)
        return ACCEPTED
