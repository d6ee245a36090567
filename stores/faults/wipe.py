"""A wipe is an outage that begins by erasing the target's memory and its disk.

It loses everything that the target holds. It does not lose what is written once it is over.
"""

from dataclasses import replace

from logwitness.stores.faults.effect import Effect, Refuse, Site
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import REFUSES, Erases, Harm


class Wipe(Fault):
    def effect(self, site: Site) -> Effect:
        return Refuse(site)

    @property
    def harm(self) -> Harm:
        return replace(REFUSES, erases=Erases.DISK, halts=True)
