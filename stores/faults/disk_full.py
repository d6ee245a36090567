"""A full disk refuses writes: for a time, or once a store has reached its capacity.

It loses what nobody retries until there is room. It does not lose what the target already holds.
"""

import math
from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import model_validator

from logwitness.base.errors import Invalid
from logwitness.base.record import Record
from logwitness.base.settings import Bytes
from logwitness.stores.faults.effect import Effect, Refuse, Site
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import REFUSES, Harm
from logwitness.stores.faults.picks import Picks, Written
from logwitness.stores.faults.timing import TIMED
from logwitness.stores.store import RunningStore


class DiskFull(Fault):
    capacity: Bytes | None = None
    """The store refuses what would take it past this size."""

    timings = (*TIMED, "always")

    def effect(self, site: Site) -> Effect:
        if site.store is None or self.capacity is None:
            return Refuse(site)
        return _FillUp(site, site.store, self.capacity)

    def picks(self, written: Written) -> Picks:
        if self.capacity is None:
            return super().picks(written)
        return Picks(surely=written.least_stored > self.capacity, possibly=written.most_stored > self.capacity)

    @property
    def harm(self) -> Harm:
        fills_up = self.capacity is not None
        return replace(REFUSES, selective=fills_up, by_record=False, cumulative=fills_up)

    @property
    def stores_only(self) -> bool:
        return self.capacity is not None

    @model_validator(mode="after")
    def _needs_a_capacity_or_a_timing(self) -> Self:
        if self.capacity is None and self.timing == "always":
            raise Invalid(f"`{self.kind}` needs `capacity`", "Add `capacity:`.")
        return self


class _FillUp(Refuse):
    def __init__(self, site: Site, store: RunningStore, capacity: float) -> None:
        super().__init__(site, picks=self._past_capacity)
        self.store, self.capacity, self.full_since_s = store, capacity, math.inf
        store.metered = True

    def _past_capacity(self, batch: list[Record]) -> list[bool]:
        used_bytes = self.store.used_bytes + np.cumsum([record.size for record in batch])
        too_much: list[bool] = (used_bytes > self.capacity).tolist()
        self.full_since_s = min(self.full_since_s, self.site.env.now) if too_much[-1] else math.inf
        return too_much

    def down_since_s(self, at_s: float) -> float:
        full_since_s = max(self.full_since_s, self.active_since_s(at_s)) if self.store.used_bytes else math.inf
        return min(full_since_s, super().down_since_s(at_s))
