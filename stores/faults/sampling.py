"""Sampling discards records in silence.

It loses the records that it hits. It does not lose the rest of their batch.
"""

from logwitness.stores.faults.effect import Discard, Effect, Site
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import DISCARDS, Harm
from logwitness.stores.faults.timing import DRAWN, TIMED


class Sampling(Fault):
    timings = (*DRAWN, *TIMED)

    def effect(self, site: Site) -> Effect:
        return Discard(site)

    @property
    def harm(self) -> Harm:
        return DISCARDS
