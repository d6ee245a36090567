"""Retention removes a store's old records before the audit.

It loses the records that are too old when the stores are read. It does not lose younger ones. The time of the audit
is known beforehand, so those records are simply never stored.
"""

from dataclasses import replace

from logwitness.base.settings import Seconds
from logwitness.stores.faults.effect import Discard, Effect, Site
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import DISCARDS, Harm
from logwitness.stores.faults.picks import Picks, Written


class Retention(Fault):
    keep: Seconds
    """Records older than this at the audit are gone."""

    timings = ("always",)

    def effect(self, site: Site) -> Effect:
        oldest_s = site.audit_at_s - self.keep
        return Discard(site, picks=lambda batch: [(record.time or 0.0) < oldest_s for record in batch])

    def picks(self, written: Written) -> Picks:
        return Picks(surely=written.youngest_s > self.keep, possibly=written.oldest_s > self.keep)

    @property
    def harm(self) -> Harm:
        return replace(DISCARDS, selective=True, cumulative=True)

    @property
    def stores_only(self) -> bool:
        return True
