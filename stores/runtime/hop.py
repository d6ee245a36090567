"""The one generic hop: a queue, a process that forms batches, and a process for each batch under way.

A hop loses records when its queue overflows, when it gives up on a batch, when a crash takes its memory or a wipe
its disk, and when the run ends first. A batch that was given up is never queued again.
"""

import math
from collections import deque
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any

import simpy

from logwitness.base.record import Record
from logwitness.base.streams import Stream
from logwitness.stores import hop as settings
from logwitness.stores.faults.timing import attempt_key
from logwitness.stores.ledger import GAVE_UP, QUEUE_FULL, Ledger
from logwitness.stores.parts import ACCEPTED, Answer, Part, Reply, ids_of, size_of, within
from logwitness.stores.runtime.queue import Limits, Parcel, ParcelQueue, Ticket
from logwitness.stores.runtime.triggers import During

Steps = Generator[simpy.Event, Any, Any]


@dataclass(eq=False)
class Delivery:
    parcels: list[Parcel]
    unsent: list[Record]
    began_s: float


class RunningHop:
    def __init__(
        self,
        env: simpy.Environment,
        name: str,
        hop: settings.Hop,
        to: Part,
        ledger: Ledger,
        seed: int,
        halts: Sequence[During],
        on_retry: Callable[[], None],
    ) -> None:
        self.env, self.name, self.hop, self.to, self.ledger, self.halts = env, name, hop, to, ledger, halts
        self.on_retry = on_retry
        self.jitter, self.latency = Stream(seed, "jitter", name), Stream(seed, "latency", name)
        self.queue = ParcelQueue(Limits(hop.queue.records, hop.queue.bytes, hop.queue.batches))
        self.batch = Limits(hop.batch.records, hop.batch.bytes, 1 if hop.batch.off else math.inf)
        self.acks_late = hop.ack == "delivered"
        self.blocked: deque[Parcel] = deque()
        self.deliveries: dict[Delivery, None] = {}
        self.overflowed_s = -math.inf
        """When it last lost a record for want of room."""
        self.least_sending_s = 0.0
        """How long each sender would have been busy so far, if every batch had been full."""
        self._full_batch = Limits(*map(min, self.batch, self.queue.limits))
        self._caught_up_s = 0.0
        self._alarm: simpy.Event | None = None
        self._waits_for_full_batch = False
        self._sender_freed = env.event()
        env.process(self._dispatch())

    # How it stands

    @property
    def behind_s(self) -> float:
        """The time since it was last up to date, with no more than one batch forming and none older under way."""
        since_s = [delivery.began_s for delivery in self.deliveries]
        if self.queue.records:
            since_s.append(self._caught_up_s)
        return self.env.now - min(since_s, default=self.env.now)

    def held(self) -> list[Record]:
        """List the records that it is sending, that are queued, and that wait for room."""
        waiting = [record for parcel in (*self.queue.parcels, *self.blocked) for record in parcel.records]
        return [record for delivery in self.deliveries for record in delivery.unsent] + waiting

    # Taking records in

    def offer(self, batch: list[Record]) -> Answer:
        ticket = Ticket(self.env, len(batch)) if self.acks_late else None
        parcel = Parcel(batch, size_of(batch), ticket)
        if not self.queue.records:
            self._caught_up_s = self.env.now
        if not self.blocked and self.queue.room_for(parcel) == len(batch):
            self.queue.push(parcel)
            answer: Answer = ticket.event if ticket else ACCEPTED
        else:
            answer = self._overflow(parcel)
        if self._alarm is not None and (not self._waits_for_full_batch or self._batch_is_full()):
            self._alarm.succeed()
            self._alarm = None
        return answer

    def _overflow(self, parcel: Parcel) -> Answer:
        policy = self.hop.queue.when_full
        if self.hop.queue.pushes_back and not parcel.ticket:
            parcel.ticket = Ticket(self.env, len(parcel.records))
        answer = parcel.ticket.event if parcel.ticket else ACCEPTED
        if policy == "block":
            self.blocked.append(parcel)
            self._unblock()
            if self.hop.queue.block_for < math.inf:
                self.env.timeout(self.hop.queue.block_for).callbacks.append(lambda _: self._stop_blocking(parcel))
        elif policy == "drop_oldest":
            self.queue.push(parcel)
            self._lose(self.queue.evict(), QUEUE_FULL)
        else:
            if policy == "drop_newest" and (room := self.queue.room_for(parcel)):
                self.queue.push(parcel.cut(room))
            self._lose([parcel], QUEUE_FULL)
        return answer

    def _unblock(self) -> None:
        while self.blocked:
            # A hop that does not batch would send each piece of a write apart, so it waits until all of it fits.
            least = len(self.blocked[0].records) if self.hop.batch.off else 1
            room = self.queue.room_for(self.blocked[0])
            if room < least and self.queue.records:
                break
            room = max(room, least)  # An empty queue takes that much, however large.
            admitted = self.blocked[0].cut(room)
            if not self.blocked[0].records:
                self.blocked.popleft()
            if admitted.ticket and not self.acks_late:
                admitted.ticket.settle(room)
                admitted.ticket = None
            self.queue.push(admitted)

    def _stop_blocking(self, parcel: Parcel) -> None:
        if self.blocked and self.blocked[0] is parcel:  # Waits end in the order in which they began.
            self.blocked.popleft()
            self._lose([parcel], QUEUE_FULL)
            self._unblock()

    # Sending them on

    def _batch_is_full(self) -> bool:
        return self.queue.records >= self.batch.records or self.queue.size >= self.batch.size or bool(self.blocked)

    def _sleep(self, *, until_full: bool) -> simpy.Event:
        self._alarm, self._waits_for_full_batch = self.env.event(), until_full
        return self._alarm

    def _dispatch(self) -> Steps:
        """Form a batch whenever a sender is free and a batch is full or due."""
        env, delay = self.env, self.hop.batch.delay
        while True:
            if len(self.deliveries) >= self.hop.senders:
                self._sender_freed = env.event()
                yield self._sender_freed
            idle_since = env.now
            while not self.queue.records:
                yield self._sleep(until_full=False)
            if delay and not self._batch_is_full():
                # The timer has been ticking since the sender fell idle; empty ticks are skipped, not simulated.
                due = env.timeout(delay - (env.now - idle_since) % delay)
                while not due.processed and not self._batch_is_full():
                    yield due | self._sleep(until_full=True)
                self._alarm = None
            yield from self._resume()
            if parcels := self.queue.take(self.batch):
                delivery = Delivery(parcels, [record for parcel in parcels for record in parcel.records], env.now)
                self.deliveries[delivery] = None
                env.process(self._deliver(delivery))
                if self.batch.parcels > 1 and not self._batch_is_full():
                    self._caught_up_s = env.now
                self._unblock()

    def _resume(self) -> Steps:
        """Wait until the hop itself is up."""
        while self.halts and (until := max(halt.over_at(self.env.now) for halt in self.halts)) > self.env.now:
            yield self.env.timeout(until - self.env.now)

    def _deliver(self, delivery: Delivery) -> Steps:
        env, retry = self.env, self.hop.retry
        deadline, waits = env.now + retry.deadline, retry.waits()
        batch, rejected = delivery.unsent, list[Record]()
        while True:
            reply = yield from self._attempt(delivery)
            if delivery not in self.deliveries:
                return  # A crash took it meanwhile.
            delivery.unsent = reply.retry
            rejected += reply.rejected
            if not reply.retry or (wait := next(waits, None)) is None:
                break
            if retry.jitter:
                wait *= 1 + retry.jitter * (2 * self.jitter.one(attempt_key(reply.retry, env.now)) - 1)
            if env.now + wait > deadline:
                break
            self.on_retry()
            yield env.timeout(wait)
        if retry.attempts > 1:  # With no retries, the reason for the one refusal says more.
            self.ledger.drop(delivery.unsent, self.name, GAVE_UP)
        self._count_sending(delivery, batch)
        self._finish(delivery, Reply(delivery.unsent, rejected))

    def _attempt(self, delivery: Delivery) -> Steps:
        env, hop, batch = self.env, self.hop, delivery.unsent
        transit_s = hop.latency.mean
        if hop.latency.shape != "fixed":
            transit_s = hop.latency.one(self.latency.one(attempt_key(batch, env.now)))
        transit_s += self._moving_s(batch)
        if transit_s:
            yield env.timeout(transit_s)
        if self.halts:
            yield from self._resume()
        if delivery not in self.deliveries:
            return None
        answer = within(hop.timeout, self.to.offer(batch), batch)
        return answer if isinstance(answer, Reply) else (yield answer)

    def _moving_s(self, batch: list[Record]) -> float:
        throughput = self.hop.throughput
        size = size_of(batch) if throughput.bytes < math.inf else 0
        return len(batch) / throughput.records + size / throughput.bytes

    def _count_sending(self, delivery: Delivery, batch: list[Record]) -> None:
        """What its size adds to a batch's time counts whole. The rest would be shared by all of a full batch."""
        if taken_s := self.env.now - delivery.began_s:
            moving_s, filled = self._moving_s(batch), self._full_batch.filled_by(delivery.parcels)
            self.least_sending_s += (moving_s + (taken_s - moving_s) * filled) / self.hop.senders

    def _finish(self, delivery: Delivery, failed: Reply) -> None:
        del self.deliveries[delivery]
        if self.acks_late:
            retry_ids, rejected_ids = set(ids_of(failed.retry)), set(ids_of(failed.rejected))
            for parcel in delivery.parcels:
                if parcel.ticket:
                    retry = [record for record in parcel.records if record.id in retry_ids]
                    rejected = [record for record in parcel.records if record.id in rejected_ids]
                    parcel.ticket.settle(len(parcel.records), Reply(retry, rejected))
        if not self._sender_freed.triggered:
            self._sender_freed.succeed()

    # Losing them

    def _lose(self, parcels: Sequence[Parcel], cause: str) -> None:
        """Drop records. A writer that is still waiting for its answer learns of it."""
        self.ledger.drop([record for parcel in parcels for record in parcel.records], self.name, cause)
        if cause == QUEUE_FULL and parcels:
            self.overflowed_s = self.env.now
        for parcel in parcels:
            if parcel.ticket:
                parcel.ticket.settle(len(parcel.records), Reply(parcel.records, []))

    def forget(self, cause: str, *, disk_too: bool) -> None:
        """Lose the records in memory, and with `disk_too` a queue on disk as well."""
        blocked, self.blocked = list(self.blocked), deque()
        self._lose(blocked, cause)
        if self.hop.queue.storage == "disk" and not disk_too:
            return
        self._lose(self.queue.take(Limits(math.inf, math.inf)), cause)
        for delivery in list(self.deliveries):
            self.ledger.drop(delivery.unsent, self.name, cause)
            self._finish(delivery, Reply([record for parcel in delivery.parcels for record in parcel.records], []))
