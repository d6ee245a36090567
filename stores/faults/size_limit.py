"""A size limit discards large records in silence, or rejects large batches, and no retry helps.

A limit on records does not lose the rest of their batch. A limit on batches loses all of each that is over it.
"""

import math
from dataclasses import replace
from typing import Self

from pydantic import model_validator

from logwitness.base.errors import Invalid
from logwitness.base.record import Record
from logwitness.base.settings import Bytes, Settings
from logwitness.stores.faults.effect import Discard, Effect, Refuse, Site
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import DISCARDS, REFUSES, Harm
from logwitness.stores.faults.picks import Picks, Written
from logwitness.stores.faults.timing import TIMED
from logwitness.stores.limits import BytesLimit, CountLimit
from logwitness.stores.parts import size_of


class BatchLimit(Settings):
    records: CountLimit = math.inf
    bytes: BytesLimit = math.inf

    def rejects(self, batch: list[Record]) -> list[bool]:
        return [len(batch) > self.records or size_of(batch) > self.bytes] * len(batch)


class SizeLimit(Fault):
    max_size: Bytes | None = None
    """Larger records are discarded."""
    max_batch: BatchLimit | None = None
    """In place of `max_size`: larger batches, in `records` or `bytes`, are rejected whole."""

    timings = (*TIMED, "always")

    def effect(self, site: Site) -> Effect:
        if self.max_batch:
            return Refuse(site, picks=self.max_batch.rejects, for_good=True)
        max_size = self.max_size or 0.0
        return Discard(site, picks=lambda batch: [record.size > max_size for record in batch])

    def picks(self, written: Written) -> Picks:
        if limit := self.max_batch:
            may_exceed = written.most_batch_records > limit.records or written.most_batch_bytes > limit.bytes
            return Picks(surely=written.size > limit.bytes, possibly=may_exceed)
        too_large = written.size > (self.max_size or 0.0)
        return Picks(too_large, too_large)

    @property
    def harm(self) -> Harm:
        if self.max_batch:
            return replace(REFUSES, selective=True, by_record=False, rejects_batch=True, by_batch_size=True)
        return replace(DISCARDS, selective=True)

    @model_validator(mode="after")
    def _needs_one_limit(self) -> Self:
        if (self.max_size is None) == (self.max_batch is None):
            remedy = "Write `max_size: 256KB` or `max_batch: {records: 500}`. For both, write two faults."
            raise Invalid(f"`{self.kind}` needs one of `max_size` and `max_batch`", remedy)
        return self
