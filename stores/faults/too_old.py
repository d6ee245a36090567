"""An age limit rejects the records that arrive too long after they were written, and no retry helps.

It loses the old part of a backlog. It does not lose the younger records of the same batch.
"""

from dataclasses import replace

from logwitness.base.record import Record
from logwitness.base.settings import Seconds
from logwitness.stores.faults.effect import Effect, Refuse, Site
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import REFUSES, Harm
from logwitness.stores.faults.picks import Picks, Written

_ROUNDING_S = 1e-6  # That of a record's time.


class TooOld(Fault):
    max_age: Seconds
    """Records that are older than this when they arrive are rejected."""

    timings = ("always",)

    def effect(self, site: Site) -> Effect:
        def too_old(batch: list[Record]) -> list[bool]:
            oldest_s = site.env.now - self.max_age - _ROUNDING_S
            return [(record.time or 0.0) < oldest_s for record in batch]

        return Refuse(site, picks=too_old, for_good=True)

    def picks(self, written: Written) -> Picks:
        return Picks(surely=False, possibly=written.transit_s > self.max_age)

    @property
    def harm(self) -> Harm:
        return replace(REFUSES, selective=True, by_record=False, max_age_s=self.max_age)
