"""A slow target gets each write late.

It loses nothing itself. Records are lost only if the delay overruns a queue, a timeout or the end of the run.
"""

from dataclasses import replace

import simpy

from logwitness.base.distributions import Distribution
from logwitness.base.record import Record
from logwitness.base.settings import Duration
from logwitness.base.streams import Stream
from logwitness.stores.faults.effect import Effect, Site
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import DELAYS, Harm
from logwitness.stores.faults.timing import TIMED, attempt_key
from logwitness.stores.ledger import UNDELIVERED
from logwitness.stores.parts import Answer, then


class Slow(Fault):
    delay: Duration
    """How late each write arrives."""

    timings = (*TIMED, "per_write", "always")
    counted_in = "write"

    def effect(self, site: Site) -> Effect:
        return _Delay(site, self.delay)

    @property
    def harm(self) -> Harm:
        return replace(DELAYS, delay=self.delay)


class _Delay(Effect):
    def __init__(self, site: Site, delay: Distribution) -> None:
        super().__init__(site)
        self.delay, self.stream = delay, Stream(site.seed, "delay", site.place)
        self.under_way: dict[simpy.Event, list[Record]] = {}

    def affect(self, records: list[Record]) -> Answer:
        env = self.site.env
        arrival = env.timeout(self.delay.one(self.stream.one(attempt_key(records, env.now))))
        self.under_way[arrival] = records
        self.drop(records)  # Only for now, so that a sender which is held up can say by what.
        return then(arrival, lambda _: self.site.target.offer(self.under_way.pop(arrival)))

    def close(self) -> None:
        for records in self.under_way.values():
            self.site.ledger.drop(records, self.site.place, UNDELIVERED)
