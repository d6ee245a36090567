"""A size limit discards large records in silence.

It loses the records over the limit. It does not lose the rest of their batch.
"""

from dataclasses import replace

from logwitness.base.settings import Bytes
from logwitness.stores.faults.effect import Discard, Effect, Site
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import DISCARDS, Harm
from logwitness.stores.faults.picks import Picks, Written
from logwitness.stores.faults.timing import TIMED


class SizeLimit(Fault):
    max_size: Bytes
    """Larger records are discarded."""

    timings = (*TIMED, "always")

    def effect(self, site: Site) -> Effect:
        return Discard(site, picks=lambda batch: [record.size > self.max_size for record in batch])

    def picks(self, written: Written) -> Picks:
        too_large = written.size > self.max_size
        return Picks(too_large, too_large)

    @property
    def harm(self) -> Harm:
        return replace(DISCARDS, selective=True)
