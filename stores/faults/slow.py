"""A slow target gets each write late.

It loses nothing itself. Records are lost only if the delay overruns a queue, a timeout or the end of the run.
"""

from dataclasses import replace

from logwitness.base.settings import Duration
from logwitness.base.streams import Stream
from logwitness.stores.faults.effect import Delay, Effect, Site
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import DELAYS, Harm
from logwitness.stores.faults.timing import TIMED, attempt_key


class Slow(Fault):
    delay: Duration
    """How late each write arrives."""

    timings = (*TIMED, "per_write", "always")
    counted_in = "write"

    def effect(self, site: Site) -> Effect:
        stream = Stream(site.seed, "delay", site.place)
        return Delay(site, lambda records: self.delay.one(stream.one(attempt_key(records, site.env.now))))

    @property
    def harm(self) -> Harm:
        return replace(DELAYS, delay=self.delay)
