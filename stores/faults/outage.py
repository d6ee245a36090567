"""An outage refuses writes, and a hop that is out sends nothing.

It loses what nobody retries in time. It does not lose what the target already holds.
"""

from dataclasses import replace

from logwitness.stores.faults.effect import Effect, Refuse, Site
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import REFUSES, Harm
from logwitness.stores.faults.timing import DRAWN, TIMED


class Outage(Fault):
    timings = (*DRAWN, *TIMED)
    plural = "outages"

    def effect(self, site: Site) -> Effect:
        return Refuse(site)

    @property
    def harm(self) -> Harm:
        return replace(REFUSES, halts=True)
