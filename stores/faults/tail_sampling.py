"""A tail sampler holds an episode's records for a time after the first, and then keeps or discards them together.

Records that come later are held and decided anew. So it loses whole episodes, and also parts of those that last longer
than it waits. It acknowledges at once, so it also loses what it holds in a crash, and what its target refuses.
"""

from dataclasses import replace

from logwitness.base.record import Record
from logwitness.base.settings import Probability, Seconds
from logwitness.base.streams import Stream
from logwitness.stores.faults.effect import Effect, Site
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import DISCARDS, Harm
from logwitness.stores.ledger import UNDELIVERED
from logwitness.stores.parts import ACCEPTED, Answer


class TailSampling(Fault):
    wait: Seconds
    """The time from an episode's first record until it is decided."""
    keep: Probability
    """The chance that each decision is to keep."""

    timings = ("always",)

    def effect(self, site: Site) -> Effect:
        return _DecideLater(site, self)

    @property
    def harm(self) -> Harm:
        return replace(DISCARDS, selective=True, by_record=False, reach_s=self.wait, holds_s=self.wait)


class _DecideLater(Effect):
    def __init__(self, site: Site, fault: TailSampling) -> None:
        super().__init__(site)
        self.wait_s, self.keep = fault.wait, fault.keep
        self.draws = Stream(site.seed, fault.kind, site.place)
        self.undecided: dict[object, list[Record]] = {}

    def offer(self, batch: list[Record]) -> Answer:
        return self.affect(batch)

    def affect(self, records: list[Record]) -> Answer:
        for record in records:
            if record.episode not in self.undecided:
                self._begin(record)
            self.undecided[record.episode].append(record)
        return ACCEPTED

    def _begin(self, first: Record) -> None:
        held = self.undecided[first.episode] = []

        def decide(_: object) -> None:
            if self.undecided.get(first.episode) is not held:
                return  # A crash took them.
            del self.undecided[first.episode]
            if self.draws.one(int(first.id)) < self.keep:
                self.site.target.offer(held)
            else:
                self.fired += len(held)
                self.drop(held)

        self.site.env.timeout(self.wait_s).callbacks.append(decide)

    def forget(self, cause: str) -> None:
        self.site.ledger.drop([each for held in self.undecided.values() for each in held], self.site.place, cause)
        self.undecided.clear()

    def close(self) -> None:
        self.forget(UNDELIVERED)
