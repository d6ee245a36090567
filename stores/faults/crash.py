"""A crash is an outage that begins by erasing the target's memory.

It loses what a hop holds in memory, and what a store has not flushed. It does not lose what is on a disk.
"""

from dataclasses import replace

from logwitness.stores.faults.effect import Effect, Refuse, Site
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import REFUSES, Erases, Harm
from logwitness.stores.faults.timing import STOPPING


class Crash(Fault):
    timings = STOPPING

    def effect(self, site: Site) -> Effect:
        return Refuse(site)

    @property
    def harm(self) -> Harm:
        return replace(REFUSES, erases=Erases.MEMORY, halts=True)
