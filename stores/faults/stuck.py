"""A stuck writer discards everything in silence, from one error until the next restart.

The error is a firing of the fault or, if the fault has no timing, any write that the target refuses. It loses all
that comes until the restart. It does not lose what came before the error.
"""

import math
from dataclasses import replace
from typing import Annotated

from logwitness.base.record import Record
from logwitness.base.settings import Seconds, between
from logwitness.stores.faults.effect import Discard, Effect, Site, Split
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import DISCARDS, Harm
from logwitness.stores.faults.timing import TIMED
from logwitness.stores.parts import ACCEPTED, Answer, Reply, then


class Stuck(Fault):
    restart_every: Annotated[Seconds, between(0.001, 1e15)]
    """The time between the restarts that clear it."""

    timings = (*TIMED, "per_write", "always")
    counted_in = "time"

    def effect(self, site: Site) -> Effect:
        return _StayStuck(site, self.restart_every)

    @property
    def harm(self) -> Harm:
        return replace(DISCARDS, selective=True, by_record=False, reach_s=self.restart_every)


class _StayStuck(Discard):
    def __init__(self, site: Site, restart_every_s: float) -> None:
        super().__init__(site)
        self.restart_every_s, self.restart_at_s = restart_every_s, -math.inf
        self.set_off_by_refusals = site.timing == "always"

    @property
    def is_stuck(self) -> bool:
        return self.site.env.now < self.restart_at_s

    def split(self, batch: list[Record]) -> Split:
        if not self.set_off_by_refusals and super().split(batch).affected:
            self._get_stuck()
        return Split(affected=batch, spared=[]) if self.is_stuck else Split(affected=[], spared=batch)

    def offer(self, batch: list[Record]) -> Answer:
        return then(super().offer(batch), self._watch)

    def _watch(self, reply: Reply) -> Reply:
        if self.set_off_by_refusals and reply != ACCEPTED:
            self._get_stuck()
        return reply

    def _get_stuck(self) -> None:
        if not self.is_stuck:
            self.fired += 1
        self.restart_at_s = (self.site.env.now // self.restart_every_s + 1) * self.restart_every_s
