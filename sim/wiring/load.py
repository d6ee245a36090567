"""What reaches one hop, and the limits that its settings put on how long it can keep records."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from logwitness.base.streams import Floats
from logwitness.sim.wiring.flow import DEVIATIONS, Flow
from logwitness.stores.hop import LONGEST_WAIT_S, Hop

_WAITS_COUNTED = 10_000
_MOST_BUSY = 0.95
_SPARE = 1.25
_NEXT_TO_NOTHING = 0.015


class RetryTimes(NamedTuple):
    shortest_s: float
    """The least time for which a batch is retried before it is given up."""
    longest_s: float
    longest_wait_s: float


@dataclass(frozen=True)
class Load:
    """What reaches the busiest instance of a hop."""

    hop: Hop
    records: Flow
    size: Flow
    writes: Flow
    early_s: float
    """How long the hops in front gather records, so that they arrive together."""
    answer_s: float = 0.0
    """How long its route may take to answer while no timed fault is active."""
    refused_at_random: bool = False
    """Whether any attempt may be refused even then."""
    answered_late: bool = False
    """Whether its route can keep a sender waiting, in which case giving batches up may not free one in time."""
    may_hang: bool = False
    """Whether an attempt can take all of its timeout."""
    throttled_s: float = 0.0
    """The longest time for which it can be asked to stay away."""

    # While no timed fault is active

    @property
    def batch_records(self) -> float:
        """The number of records in a full batch."""
        batch, rate = self.hop.batch, self.records.rate
        return rate / self.writes.rate if batch.off else min(batch.records, batch.bytes * rate / self.size.rate)

    @property
    def forming_s(self) -> float:
        """The mean time until a batch is full or due."""
        batch = self.hop.batch
        return min(batch.delay, self.batch_records / self.records.rate if batch.wake_at is None else math.inf)

    @property
    def sent_per_s(self) -> float:
        """The batches that it sends in a second."""
        delay, writes = self.hop.batch.delay, self.writes.rate
        return max(min(writes, 1 / delay) if delay else writes, self.records.rate / max(self.batch_records, 1))

    @property
    def moving(self) -> float:
        """How many senders its throughput alone keeps busy."""
        return self.records.rate / self.hop.throughput.records + self.size.rate / self.hop.throughput.bytes

    def _busy_share(self, batch_s: float) -> float:
        return (batch_s * self.records.rate / max(self.batch_records, 1) + self.moving) / self.hop.senders

    @property
    def utilisation(self) -> float:
        return self._busy_share(self.hop.latency.mean)

    def keeps_up_only_with(self, gap_s: float) -> bool:
        """Say whether it may fall behind with its writes as they may come, and need not with one in each such gap."""
        batch_s = self.hop.latency.mean + self.answer_s
        return self._busy_share(batch_s) >= _MOST_BUSY and (batch_s / gap_s + self.moving) / self.hop.senders < 1

    @property
    def _extra_s(self) -> float:
        """The most time that late answers and chance refusals add to a batch."""
        return self.answer_s + (self.retries.longest_s if self.refused_at_random else 0.0)

    @cached_property
    def worst_utilisation(self) -> float:
        """Its utilisation if every batch took that extra time, up to a point past which nothing can be said."""
        if self._extra_s == math.inf:
            return _MOST_BUSY
        return min(self._busy_share(self.hop.latency.mean + self._extra_s), _MOST_BUSY)

    @cached_property
    def sending_s(self) -> float:
        """How long one attempt takes to get a large batch to the next part."""
        hop = self.hop
        gathered = self.records.most(self.early_s + hop.batch.delay + hop.latency.longest)
        batch = gathered if hop.batch.off else min(gathered, max(self.batch_records, 1))
        return hop.latency.longest + self.moving * batch / self.records.rate

    def _stay_s(self, busy: float, extra_s: float) -> float:
        flow, latency = self.records, self.hop.latency
        spread = flow.spread + latency.spread
        together_s = self.early_s + (0.0 if self.hop.batch.wake_at is None else self.hop.batch.delay)
        backlog = flow.most(together_s) + flow.lump * spread * DEVIATIONS**2 * busy / (4 * (1 - busy))
        return self.hop.batch.delay + busy * backlog / flow.rate + 2 * (self.sending_s + extra_s)

    @cached_property
    def stay_s(self) -> float:
        """How long a record may stay. That is a bound only if the hop is `calm`, and otherwise a first guess."""
        if self.worst_utilisation < _MOST_BUSY:
            return self._stay_s(self.worst_utilisation, self._extra_s)
        return self._stay_s(min(self.utilisation, _MOST_BUSY), self.answer_s + self.hop.retry.first)

    @cached_property
    def room_s(self) -> float:
        """For how long it can surely take records in while it sends none."""
        queue = self.hop.queue
        limits = ((self.records, queue.records), (self.size, queue.bytes), (self.writes, queue.batches))
        return min(flow.least_time_s(limit) for flow, limit in limits) - self.early_s - self.stay_s

    @property
    def calm(self) -> bool:
        """Whether it surely keeps up, has room, and is answered in time."""
        in_time = self.answer_s * len(self.hop.destinations) < self.hop.timeout  # A failover shares the time out.
        expires = self.stay_s >= self.hop.queue.max_age
        suspended = self.refused_at_random and self.suspend_s > 0
        return self.worst_utilisation < _MOST_BUSY and self.room_s > 0 and in_time and not expires and not suspended

    # While its batches are refused

    @cached_property
    def retries(self) -> RetryTimes:
        retry, least_s, most_s, longest_wait_s = self.hop.retry, 0.0, 0.0, 0.0
        shortest_s = 0.0 if self._gives_up_when_throttled else None
        attempt_s = self.sending_s + self.answer_s + (self.hop.timeout if self.may_hang else 0.0)
        for attempt, wait_s in enumerate(islice(retry.waits(), _WAITS_COUNTED), start=1):
            low_s, high_s = retry.jittered(wait_s, 0), self._longest_s(wait_s)
            if shortest_s is None and most_s + high_s + attempt * attempt_s > retry.deadline:
                shortest_s = max(least_s, min(retry.deadline - self._longest_s(retry.cap), retry.least_total_s))
            if least_s + low_s > retry.deadline:
                break
            least_s, most_s, longest_wait_s = least_s + low_s, most_s + high_s, high_s
        else:
            if retry.attempts > _WAITS_COUNTED:
                least_s, most_s = min(least_s, retry.deadline), math.inf
        return RetryTimes(least_s if shortest_s is None else shortest_s, min(most_s, retry.deadline), longest_wait_s)

    def _longest_s(self, wait_s: float) -> float:
        retry = self.hop.retry
        return max(retry.jittered(wait_s, 1), self.throttled_s if retry.when_throttled == "wait" else 0.0)

    @property
    def _gives_up_when_throttled(self) -> bool:
        return bool(self.throttled_s) and self.hop.retry.when_throttled == "give_up"

    @property
    def gives_up(self) -> bool:
        retry = self.hop.retry
        return min(retry.attempts, retry.deadline) < math.inf or self._gives_up_when_throttled

    @property
    def suspend_s(self) -> float:
        """For how long it may go on giving batches up once they would be taken again."""
        return self.hop.retry.suspend if self.gives_up else 0.0

    @property
    def patience_s(self) -> float:
        """For how long it surely goes on retrying a batch."""
        return min(self.retries.shortest_s if self.gives_up else math.inf, self.hop.queue.max_age)

    def wait_after_s(self, refused_s: ArrayLike) -> Floats:
        """Say how long it may sleep on after refusals that lasted this long."""
        retry = self.hop.retry
        growth = 1.0 if isinstance(retry.growth, str) else retry.growth - 1
        least_share = 1 - retry.jitter if retry.jitter_from is None else 0.0
        wait_s = retry.first + growth * np.asarray(refused_s) / max(least_share, 0.01)
        return np.asarray(
            np.minimum(np.maximum(wait_s * (1 + retry.jitter), self.throttled_s), self.retries.longest_wait_s)
        )

    @property
    def backs_up(self) -> bool:
        """Whether its queue grows for as long as that lasts. Not if it gives batches up faster than they form."""
        taken = self.hop.senders * self.batch_records
        return not self.gives_up or self.records.rate * self.retries.longest_s > taken / 2

    @property
    def may_fill(self) -> bool:
        return self.backs_up or self.answered_late

    @property
    def fill_s(self) -> float:
        """The mean time until its queue is full, or its records begin to expire."""
        queue = self.hop.queue
        limits_s = (queue.records / self.records.rate, queue.bytes / self.size.rate, queue.batches / self.writes.rate)
        return min(*limits_s, queue.max_age)

    @property
    def holds_s(self) -> float:
        """The most seconds of its traffic that it comes to hold."""
        if not self.may_fill:
            return self.stay_s + 2 * self.retries.longest_s
        if self.hop.queue.when_full == "block":
            return self.stay_s + self.fill_s + self.hop.queue.block_for
        sending_s = math.inf if self.answered_late else self.retries.longest_s
        batch_s = min(self.batch_records / self.records.rate, self.fill_s)
        held_s = self.stay_s + self.fill_s + min(self.hop.senders * batch_s, sending_s + batch_s)
        return min(held_s, self.stay_s + self.hop.queue.max_age)

    @property
    def can_overflow(self) -> bool:
        return self.room_s < math.inf and (self.may_fill or self.room_s < 2 * self.retries.longest_s)

    @property
    def settle_s(self) -> float:
        """The time until it has forgotten when the refusals began, with some to spare."""
        hop, retries = self.hop, self.retries
        turn_s = retries.longest_s + self.sending_s + self.answer_s + hop.batch.delay + self.suspend_s
        filling_s = _SPARE * self.holds_s
        if not self.gives_up:
            holds_ever_more = hop.senders == hop.queue.max_age == math.inf
            keeps_growing = holds_ever_more or retries.longest_wait_s >= LONGEST_WAIT_S
            return math.inf if keeps_growing else filling_s + _SPARE * 3 * retries.longest_wait_s
        if not self.backs_up:
            return _SPARE * 2 * turn_s
        # What it takes in as it gives batches up must work its way through the queue, unless that is next to nothing.
        taken_in = hop.senders * self.batch_records / (self.records.rate * turn_s)
        if taken_in < _NEXT_TO_NOTHING:
            return filling_s + _SPARE * turn_s
        return filling_s / (1 - min(taken_in, _MOST_BUSY)) + filling_s / taken_in + _SPARE * 2 * turn_s
