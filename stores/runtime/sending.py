"""A hop's senders: each batch is attempted and retried until it is taken or given up."""

import math
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any

import simpy

from logwitness.base.record import Record
from logwitness.base.streams import Stream
from logwitness.stores.faults.timing import attempt_key
from logwitness.stores.hop import Hop
from logwitness.stores.ledger import GAVE_UP, Ledger, Reason
from logwitness.stores.parts import Part, Reply, size_of, within
from logwitness.stores.runtime.gauges import Gauges
from logwitness.stores.runtime.queue import Parcel
from logwitness.stores.runtime.triggers import During

Steps = Generator[simpy.Event, Any, Any]


@dataclass(frozen=True, kw_only=True)
class HopSite:
    """One instance of a hop, and all that it may use."""

    env: simpy.Environment
    hop: Hop
    place: str
    """Its name in the ledger."""
    stage: str
    to: Part
    halts: Sequence[During]
    """The causes during which it sends nothing."""
    draws_timer: bool
    ledger: Ledger
    seed: int
    on_retry: Callable[[], None]

    def stream(self, purpose: str) -> Stream:
        name = (self.place,) if self.place.startswith(self.stage) else (self.place, self.stage)
        return Stream(self.seed, purpose, *name)


@dataclass(eq=False)
class Delivery:
    """One batch under way. It is over once it has no parcels left."""

    parcels: list[Parcel]
    unsent: list[Record]
    began_s: float
    rejected: list[Record] = field(default_factory=list)
    on_the_wire: bool = False
    """Whether an attempt is spending its latency and throughput."""
    awaits_answer: bool = False
    failed: bool = False
    """Whether an attempt has failed."""
    refused_by: Reason | None = None
    stopped_by: str = ""
    """The kind of fault that allows it no more retries, if there is one."""

    def unsent_of(self, parcels: list[Parcel]) -> list[Record]:
        ids = {record.id for parcel in parcels for record in parcel.records}
        return [record for record in self.unsent if record.id in ids]

    def keep_only(self, parcels: list[Parcel]) -> None:
        self.parcels, self.unsent = parcels, self.unsent_of(parcels)


class Senders:
    def __init__(self, site: HopSite, gauges: Gauges) -> None:
        self.site, self.env, self.hop, self.ledger, self.gauges = site, site.env, site.hop, site.ledger, gauges
        self.jitter, self.latency = site.stream("jitter"), site.stream("latency")
        self.on_arrival: Callable[[], None] = lambda: None
        """It hears when an attempt is no longer on the wire."""
        self.suspended_until_s = -math.inf
        self._suspended_by: Reason | None = None

    def halted_by(self) -> During | None:
        """Give the cause that keeps the hop from sending, if there is one."""
        now = self.env.now
        return next((halt for halt in self.site.halts if halt.halts_until(now) > now), None)

    def resume(self) -> Steps:
        """Wait until the hop itself is up."""
        while halt := self.halted_by():
            yield self.env.timeout(halt.halts_until(self.env.now) - self.env.now)

    def held_up_by(self, delivery: Delivery) -> Reason | None:
        """Say what has kept a batch from getting through."""
        if delivery.awaits_answer and delivery.unsent:
            return self.ledger.reason_for(delivery.unsent[0], self.site.place) or delivery.refused_by
        return delivery.refused_by

    def deliver(self, delivery: Delivery) -> Steps:
        env, retry = self.env, self.hop.retry
        if env.now < self.suspended_until_s:
            self.ledger.drop(delivery.unsent, self.site.place, GAVE_UP, self._suspended_by)
            return
        deadline, waits = env.now + retry.deadline, retry.waits()
        while (reply := (yield from self._attempt(delivery))) and reply.retry and delivery.unsent:
            delivery.failed, delivery.refused_by = True, self.ledger.reason_for(delivery.unsent[0], self.site.place)
            wait_s = self._wait_s(next(waits, None), reply)
            if delivery.stopped_by:
                self.ledger.drop(delivery.unsent, self.site.place, delivery.stopped_by, delivery.refused_by)
                return
            if wait_s is None or env.now + wait_s > deadline:
                if retry.attempts > 1:  # With no retries, the reason for the one refusal says more.
                    self.ledger.drop(delivery.unsent, self.site.place, GAVE_UP, delivery.refused_by)
                self.suspended_until_s, self._suspended_by = env.now + retry.suspend, delivery.refused_by
                return
            self.site.on_retry()
            yield env.timeout(wait_s)

    def moving_s(self, batch: list[Record]) -> float:
        throughput = self.hop.throughput
        size = size_of(batch) if throughput.bytes < math.inf else 0
        return len(batch) / throughput.records + size / throughput.bytes

    def _wait_s(self, wait_s: float | None, reply: Reply) -> float | None:
        """Give the time until the next attempt, or None if there is to be none."""
        retry = self.hop.retry
        if wait_s is None or (reply.after_s and retry.when_throttled == "give_up"):
            return None
        if retry.jitter or retry.jitter_from is not None:
            wait_s = retry.jittered(wait_s, self.jitter.one(attempt_key(reply.retry, self.env.now)))
        return max(wait_s, reply.after_s) if retry.when_throttled == "wait" else wait_s

    def _attempt(self, delivery: Delivery) -> Steps:
        """Give the reply, or None if the hop lost the whole batch meanwhile."""
        env, hop = self.env, self.hop
        if not delivery.unsent:
            return None
        transit_s = hop.latency.mean
        if hop.latency.shape != "fixed":
            transit_s = hop.latency.one(self.latency.one(attempt_key(delivery.unsent, env.now)))
        transit_s += self.moving_s(delivery.unsent)
        if transit_s:
            delivery.on_the_wire = True
            yield env.timeout(transit_s)
            delivery.on_the_wire = False
            self.on_arrival()
        if self.site.halts:
            yield from self.resume()
        if not (batch := delivery.unsent):
            return None
        if delivery.failed:
            self.gauges.retried += len(batch)
        self.ledger.follow(batch[0])
        reply = within(hop.timeout, self.site.to.offer(batch), batch)
        if not isinstance(reply, Reply):
            delivery.awaits_answer = True
            reply = yield reply
            delivery.awaits_answer = False
        lost_some, delivery.unsent = delivery.unsent is not batch, reply.retry
        if lost_some:
            delivery.keep_only(delivery.parcels)
        delivery.rejected += reply.rejected
        return reply
