"""A restart is a crash with a warning: the target stops taking work, and flushes for at most its grace.

It loses what a hop still holds in memory after that, all that a store holds if it never flushes, and what nobody
retries while it is down. It does not lose what is flushed in time. A replica still logs during the grace, as its turns
finish.
"""

from dataclasses import replace

from logwitness.base.record import Record
from logwitness.base.settings import Seconds
from logwitness.stores.faults.effect import Effect, Refuse, Site
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import REFUSES, Erases, Harm
from logwitness.stores.faults.picks import Picks, Written
from logwitness.stores.faults.timing import STOPPING


class Restart(Fault):
    grace: Seconds = 30.0
    """How long the target may flush. It runs from the same moment as `lasts`."""

    timings = STOPPING
    plural = "restarts"

    def effect(self, site: Site) -> Effect:
        def past_the_grace(batch: list[Record]) -> list[bool]:
            return [site.env.now >= refusal.active_since_s(site.env.now) + self.grace] * len(batch)

        refusal = Refuse(site, picks=past_the_grace if site.in_agent else None)
        return refusal

    def picks(self, written: Written) -> Picks:
        return Picks(surely=not (self.agents or self.hops or self.domains), possibly=True)

    @property
    def harm(self) -> Harm:
        return replace(REFUSES, erases=Erases.MEMORY, halts=True, grace_s=self.grace, by_record=False)
