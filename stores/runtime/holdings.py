"""The records that a hop holds, queued or under way, and the ways in which it loses them."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile

import simpy

from logwitness.base.record import Record
from logwitness.stores.ledger import EXPIRED, QUEUE_FULL, Reason
from logwitness.stores.parts import Reply
from logwitness.stores.runtime.queue import Limits, Parcel, ParcelQueue
from logwitness.stores.runtime.sending import Delivery, Senders


class Holdings:
    def __init__(self, senders: Senders, on_room_freed: Callable[[], None]) -> None:
        self.senders, self.on_room_freed = senders, on_room_freed
        self.site, self.env, self.gauges, self.settings = senders.site, senders.env, senders.gauges, senders.hop.queue
        self.queue = ParcelQueue(Limits(self.settings.records, self.settings.bytes, self.settings.batches))
        self.deliveries: dict[Delivery, None] = {}
        """They are in order of age, and all older than what is queued."""
        self.sender_freed = self.env.event()
        self._queued_by = Counter[Reason]()
        """How many records each hold-up has added to the queue since the hop was last up to date."""
        self._backlog_from: Reason | None = None
        self._next_expiry_s = math.inf
        senders.on_arrival = self.watch_ages

    def note_arrivals(self) -> None:
        self.gauges.note_depth(self.queue.depth)
        self.watch_ages()

    def begin_delivery(self, batch: Limits) -> Delivery:
        parcels = self.queue.take(batch)
        delivery = Delivery(parcels, [record for parcel in parcels for record in parcel.records], self.env.now)
        self.deliveries[delivery] = None
        if self.settings.counts_in_flight:
            self.queue.reserve(parcels)
        return delivery

    def end_delivery(self, delivery: Delivery) -> None:
        del self.deliveries[delivery]
        if not self.sender_freed.triggered:
            self.sender_freed.succeed()
        self._let_go(delivery.parcels)

    def _let_go(self, sent: Sequence[Parcel]) -> None:
        if sent:
            self.gauges.note_age(self.env.now - sent[0].entered_s)
        if self.settings.counts_in_flight:
            self.queue.release(sent)
            self.on_room_freed()

    def note_backlog(self, added: int) -> None:
        """Put a backlog down to the hold-up that added most to it, unless most of it is the hop's own slowness."""
        if added > 0 and (reason := self._held_up_by()):
            self._queued_by[reason] += added
        if self._queued_by:
            [(largest, _)] = self._queued_by.most_common(1)
            self._backlog_from = largest if self._queued_by.total() >= self.queue.records / 2 else None

    def forget_backlog(self) -> None:
        self._queued_by.clear()
        self._backlog_from = None

    def _held_up_by(self) -> Reason | None:
        return next(filter(None, map(self.senders.held_up_by, self.deliveries)), None)

    def drop(self, records: list[Record], cause: str) -> None:
        """Tell the ledger, with what has kept records here besides the cause that now takes them."""
        if (halt := self.senders.halted_by()) and halt.cause.fault.kind != cause:
            because: Reason | None = Reason(self.site.place, halt.cause.fault.kind)
        else:
            because = self._held_up_by() or self._backlog_from
        self.site.ledger.drop(records, self.site.place, cause, because)

    def lose(self, parcels: Sequence[Parcel], cause: str) -> None:
        """Lose parcels that are not under way."""
        if parcels:
            self.gauges.note_age(self.env.now - parcels[0].entered_s)
            self._lose([record for parcel in parcels for record in parcel.records], parcels, cause)

    def lose_older(self, entered_s: float, cause: str) -> None:
        """Lose the records that entered at or before this time, whether they are queued or under way."""
        self.lose(self.queue.take_older(entered_s), cause)
        for delivery in list(takewhile(lambda each: each.parcels[0].entered_s <= entered_s, self.deliveries)):
            if not (cause == EXPIRED and delivery.on_the_wire):
                self.abandon(delivery, cause, entered_s)
        self.on_room_freed()

    def abandon(self, delivery: Delivery, cause: str, entered_s: float = math.inf) -> None:
        older = [parcel for parcel in delivery.parcels if parcel.entered_s <= entered_s]
        self._lose(delivery.unsent_of(older), older, cause)
        delivery.keep_only(delivery.parcels[len(older) :])
        if not delivery.parcels:
            self.end_delivery(delivery)
        self._let_go(older)

    def _lose(self, records: list[Record], parcels: Sequence[Parcel], cause: str) -> None:
        """A writer that is still waiting for its answer learns of it."""
        self.drop(records, cause)
        if cause in (QUEUE_FULL, EXPIRED):
            self.gauges.overflowed_s = self.env.now
        for parcel in parcels:
            parcel.settle(Reply(parcel.records, []))

    def watch_ages(self) -> None:
        """Have a timer ring when the oldest record expires. An attempt that is on the wire is not called back."""
        if self.settings.max_age == math.inf:
            return
        parcels = next((each.parcels for each in self.deliveries if not each.on_the_wire), self.queue.parcels)
        oldest_s = parcels[0].entered_s if parcels else math.inf
        if (due_s := oldest_s + self.settings.max_age) >= self._next_expiry_s:
            return

        def ring(_: simpy.Event) -> None:
            if self._next_expiry_s == due_s:
                self._next_expiry_s = math.inf
                self.lose_older(oldest_s, EXPIRED)
                self.watch_ages()

        self._next_expiry_s = due_s
        self.env.timeout(max(0.0, due_s - self.env.now)).callbacks.append(ring)
