"""The one generic hop: a queue, a process that forms batches, and a process for each batch under way.

A hop loses records when its queue overflows, when they expire, when it gives up on a batch, when a crash takes its
memory or a wipe its disk, and when the run ends first. A batch that was given up is never queued again.
"""

import math
from collections import deque
from itertools import count
from typing import NamedTuple

import simpy

from logwitness.base.record import Record
from logwitness.stores.ledger import QUEUE_FULL
from logwitness.stores.parts import ACCEPTED, Answer, Checked, Reply, down_since_s, ids_of, size_of
from logwitness.stores.runtime.gauges import Gauges
from logwitness.stores.runtime.holdings import Holdings
from logwitness.stores.runtime.queue import Limits, Parcel, Ticket
from logwitness.stores.runtime.sending import Delivery, HopSite, Senders, Steps


class _Flush(NamedTuple):
    """The grace of a restart."""

    cause: str
    entered_s: float
    """It concerns the records that entered by this time."""


class RunningHop(Checked):
    def __init__(self, site: HopSite) -> None:
        self.site, self.env, self.name, self.hop = site, site.env, site.place, site.hop
        batch = site.hop.batch
        self.batch = Limits(batch.records, batch.bytes, 1 if batch.off else math.inf)
        self.acks_late = site.hop.ack == "delivered"
        self.gauges = Gauges()
        self.senders = Senders(site, self.gauges)
        self.holdings = Holdings(self.senders, self._room_was_freed)
        self.queue, self.deliveries = self.holdings.queue, self.holdings.deliveries
        self.blocked: deque[Parcel] = deque()
        self._full_batch = Limits(*map(min, self.batch, self.queue.limits))
        self._caught_up_s, self._full_since_s = 0.0, math.inf
        self._alarm: simpy.Event | None = None
        self._flush: _Flush | None = None
        self._waits_for_full_batch = self._empties_queue = False
        self._timer_draws = map(site.stream("timer").one, count())
        self._timer_ahead_s = 0.0
        """By how much the next tick comes early. It is only set between a start and the first wait for a batch."""
        self._start_timer()
        self.env.process(self._dispatch())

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

    def down_since_s(self, at_s: float) -> float:
        return min(self._full_since_s, down_since_s(self.site.to, at_s)) if self.acks_late else self._full_since_s

    # Taking records in

    def offer(self, batch: list[Record]) -> Answer:
        ticket = Ticket(self.env, len(batch)) if self.acks_late else None
        parcel = Parcel(batch, size_of(batch), self.env.now, ticket)
        if not (queued := self.queue.records):
            self._catch_up()
        if not self.blocked and (self.queue.room_for(parcel) == len(batch) or self._made_room_for(parcel)):
            self.queue.push(parcel)
            answer: Answer = ticket.event if ticket else ACCEPTED
        else:
            answer = self._overflow(parcel)
        if self.deliveries:
            self.holdings.note_backlog(added=self.queue.records - queued)
        self._admitted()
        return answer

    def _catch_up(self) -> None:
        self._caught_up_s = self.env.now
        self.holdings.forget_backlog()

    def _admitted(self) -> None:
        self.holdings.note_arrivals()
        self._wake()

    def _made_room_for(self, parcel: Parcel) -> bool:
        """A queue that can take no more does not wait for its batch to fill."""
        is_waiting = self.queue.records and self.hop.batch.delay and not self._batch_is_ready()
        if not is_waiting or len(self.deliveries) >= self.hop.senders or self.senders.halted_by():
            return False
        self._send_batch()
        return self.queue.room_for(parcel) == len(parcel.records)

    def _overflow(self, parcel: Parcel) -> Answer:
        policy = self.hop.queue.when_full
        if self.hop.queue.pushes_back:
            parcel.ticket = parcel.ticket or Ticket(self.env, len(parcel.records))
            if self.queue.depth:
                self._full_since_s = min(self._full_since_s, self.env.now)
        answer = parcel.ticket.event if parcel.ticket else ACCEPTED
        if policy == "block":
            self.holdings.drop(parcel.records, QUEUE_FULL)  # Only for now, to tell its sender why it waits.
            self.blocked.append(parcel)
            self._unblock()
            if self.hop.queue.block_for < math.inf:
                self.env.timeout(self.hop.queue.block_for).callbacks.append(lambda _: self._stop_blocking(parcel))
        elif policy == "drop_oldest":
            self.queue.push(parcel)
            self.holdings.lose(self.queue.evict(), QUEUE_FULL)
        elif policy == "refuse":
            self._refuse(parcel)
        else:
            if room := self.queue.room_for(parcel):
                self.queue.push(parcel.cut(room))
            self.holdings.lose([parcel], QUEUE_FULL)
        return answer

    def _refuse(self, parcel: Parcel) -> None:
        self.gauges.refused += len(parcel.records)
        self.holdings.lose([parcel], QUEUE_FULL)

    def _unblock(self) -> None:
        while self.blocked:
            # A hop that does not batch would send each piece of a write apart, so it waits until all of it fits.
            least = len(self.blocked[0].records) if self.hop.batch.off else 1
            room = self.queue.room_for(self.blocked[0])
            if room < least and self.queue.depth:
                break
            room = max(room, least)  # An empty queue takes that much, however large.
            admitted = self.blocked[0].cut(room)
            admitted.entered_s = self.env.now
            if not self.blocked[0].records:
                self.blocked.popleft()
            if admitted.ticket and not self.acks_late:
                admitted.ticket.settle(room)
                admitted.ticket = None
            self.queue.push(admitted)

    def _stop_blocking(self, parcel: Parcel) -> None:
        if self.blocked and self.blocked[0] is parcel:  # Waits end in the order in which they began.
            self._refuse(self.blocked.popleft())
            self._room_was_freed()

    def _room_was_freed(self) -> None:
        if self.blocked:
            self._unblock()
            self._admitted()
        if not self.blocked:
            self._full_since_s = math.inf

    # Sending them on

    def _batch_is_ready(self) -> bool:
        queue, wake_at = self.queue, self.hop.batch.wake_at
        if self.blocked or (self._flush and queue.parcels and queue.parcels[0].entered_s <= self._flush.entered_s):
            return True
        if wake_at is not None:
            return bool(queue.records) and (self._empties_queue or queue.filled >= wake_at)
        return queue.records >= self.batch.records or queue.size >= self.batch.size

    def _sleep(self, *, until_full: bool) -> simpy.Event:
        self._alarm, self._waits_for_full_batch = self.env.event(), until_full
        return self._alarm

    def _wake(self) -> None:
        if self._alarm is None:
            return
        if not self._waits_for_full_batch or self._timer_ahead_s or self._batch_is_ready():
            self._alarm.succeed()
            self._alarm = None

    def _start_timer(self) -> None:
        """Put the timer at a random point of its round, so that it is in step with no fault and no other hop."""
        if self.site.draws_timer:
            self._timer_ahead_s = self.hop.batch.delay * next(self._timer_draws)
            self._wake()

    def _dispatch(self) -> Steps:
        """Form a batch whenever a sender is free and a batch is full or due."""
        env, delay = self.env, self.hop.batch.delay
        while True:
            if len(self.deliveries) >= self.hop.senders:
                self.holdings.sender_freed = env.event()
                yield self.holdings.sender_freed
            idle_since, self._empties_queue = env.now, self._empties_queue and bool(self.queue.records)
            while not self.queue.records:
                yield self._sleep(until_full=False)
            if delay and not self._batch_is_ready():
                # The timer has been ticking since the sender fell idle; empty ticks are skipped, not simulated.
                due = env.timeout(delay - (env.now - idle_since + self._timer_ahead_s) % delay)
                self._timer_ahead_s = 0.0
                while not (due.processed or self._timer_ahead_s or self._batch_is_ready()):
                    yield due | self._sleep(until_full=True)
                self._alarm = None
                if self._timer_ahead_s:
                    continue  # It was restarted meanwhile.
            if self.site.halts:
                yield from self.senders.resume()
            if self.queue.records and len(self.deliveries) < self.hop.senders:
                self._send_batch()

    def _send_batch(self) -> None:
        delivery = self.holdings.begin_delivery(self.batch)
        self.env.process(self._deliver(delivery))
        if self._flush:
            self._forbid_retries(delivery, self._flush)
        self._empties_queue = self.hop.batch.wake_at is not None
        if self.batch.parcels > 1 and not self._batch_is_ready():
            self._catch_up()
        if not self.hop.queue.counts_in_flight:
            self._room_was_freed()

    def _deliver(self, delivery: Delivery) -> Steps:
        batch = delivery.unsent
        yield from self.senders.deliver(delivery)
        if delivery not in self.deliveries:
            return  # A crash or its age took it meanwhile.
        if taken_s := self.env.now - delivery.began_s:
            # What its size adds to a batch's time counts whole. The rest would be shared by all of a full batch.
            moving_s, filled = self.senders.moving_s(batch), self._full_batch.filled_by(delivery.parcels)
            self.gauges.least_sending_s += (moving_s + (taken_s - moving_s) * filled) / self.hop.senders
        if self.acks_late:
            retry_ids, rejected_ids = set(ids_of(delivery.unsent)), set(ids_of(delivery.rejected))
            for parcel in delivery.parcels:
                retry = [record for record in parcel.records if record.id in retry_ids]
                parcel.settle(Reply(retry, [record for record in parcel.records if record.id in rejected_ids]))
        self.holdings.end_delivery(delivery)

    # Stopping

    def forget(self, cause: str, *, disk_too: bool) -> None:
        """Lose the records in memory, and with `disk_too` a queue on disk as well."""
        self._stop(cause)
        if disk_too or self.hop.queue.storage == "memory":
            self.holdings.lose_older(math.inf, cause)

    def flush(self, cause: str, grace_s: float, takes_writes_s: float) -> None:
        """Send what it holds, and what it takes in for so much longer. What is in memory after the grace is lost."""
        self._stop(cause)
        if self.hop.queue.storage == "disk":
            return
        flush = self._flush = _Flush(cause, self.env.now + takes_writes_s)
        for delivery in list(self.deliveries):
            self._forbid_retries(delivery, flush)
            if delivery.stopped_by and delivery.failed:
                self.holdings.abandon(delivery, cause)
        self._wake()
        self.env.timeout(grace_s).callbacks.append(lambda _: self.holdings.lose_older(flush.entered_s, cause))

    def _stop(self, cause: str) -> None:
        """The writes that wait for room end with the process, and the next has a new timer and is not suspended."""
        self.senders.suspended_until_s = -math.inf
        if self.hop.queue.storage == "memory":  # Records on disk must not wait for longer than one delay.
            self._start_timer()
        blocked, self.blocked = list(self.blocked), deque()
        self.holdings.lose(blocked, cause)

    def _forbid_retries(self, delivery: Delivery, flush: _Flush) -> None:
        if not self.hop.retry.while_stopping and delivery.parcels[0].entered_s <= flush.entered_s:
            delivery.stopped_by = flush.cause
