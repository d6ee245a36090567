"""Hops as they are written, taken apart into stages that each have one queue and one route.

A pool has stages for each instance. Batching in front of the queue is a stage of its own, and `each` makes one for
every member. The run and every analysis work on stages, and so need not know of these forms.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from logwitness.stores.hop import Batch, Hop, Queue
from logwitness.stores.routes.balance import Balance
from logwitness.stores.routes.route import Route, destinations


class Stage(NamedTuple):
    name: str
    hop: Hop
    """Its own settings. Its route names stages."""
    of: str
    """The hop as it is written."""
    member: int | None
    """Its place in a pool."""
    is_inner: bool
    """Whether it is only written to by another stage of its hop."""
    is_repeat: bool = False
    """Whether it is offered the very writes that an earlier stage of its hop is, so that they are counted there."""


class Stages:
    def __init__(self, hops: Mapping[str, Hop]) -> None:
        self.hops = hops

    def __iter__(self) -> Iterator[Stage]:
        for name, hop in self.hops.items():
            for member, instance in self._instances(name).items():
                in_front = hop.batches_before_queue
                if in_front:
                    batcher = _batcher(hop, self._queues_entry(instance, hop))
                    yield Stage(instance, batcher, name, member, is_inner=False)
                for number, (queue, to) in enumerate(self._queues(instance, hop).items()):
                    own = {"to": self.route(to), "replicas": None, "batch": Batch() if in_front else hop.batch}
                    yield Stage(queue, _changed(hop, own), name, member, is_inner=in_front, is_repeat=number > 0)

    def route(self, route: Route) -> Route:
        """Give the same route, leading to stages."""
        if isinstance(route, str):
            entries = self._entries(route)
            return entries[0] if len(entries) == 1 else Balance(entries)
        members: list[Route] = []
        for member in route.members:
            spreads = route.spreads_over_pools and isinstance(member, str)
            members += self._entries(str(member)) if spreads else [self.route(member)]
        return replace(route, members=tuple(members))

    def _instances(self, name: str) -> dict[int | None, str]:
        count = self.hops[name].replicas
        return {member: f"{name}/{member}" for member in range(count)} if count else {None: name}

    def _entries(self, name: str) -> tuple[Route, ...]:
        """Give what a write to each instance meets first."""
        if (hop := self.hops.get(name)) is None:
            return (name,)
        instances = self._instances(name).values()
        return tuple(each if hop.batches_before_queue else self._queues_entry(each, hop) for each in instances)

    def _queues(self, instance: str, hop: Hop) -> dict[str, Route]:
        """Name the stages that have an instance's queues, with the route of each as it is written."""
        if isinstance(hop.to, str) or not hop.to.splits_queue:
            return {f"the queue of {instance}" if hop.batches_before_queue else instance: hop.to}
        names = [", ".join(destinations(member)) for member in hop.to.members]
        return {
            f"queue {number} of {instance} ({name})": member
            for number, (name, member) in enumerate(zip(names, hop.to.members, strict=True), start=1)
        }

    def _queues_entry(self, instance: str, hop: Hop) -> Route:
        names = tuple(self._queues(instance, hop))
        return names[0] if isinstance(hop.to, str) or not hop.to.splits_queue else replace(hop.to, members=names)


def _batcher(hop: Hop, to: Route) -> Hop:
    """It holds batches in memory as they form. Only a queue that blocks reaches the senders through it."""
    queue = Queue()
    if hop.queue.when_full == "block":
        room = {"records": hop.batch.records, "bytes": hop.batch.bytes}
        queue = queue.model_copy(update={"when_full": "block", "block_for": hop.queue.block_for, **room})
    batch = hop.batch.model_copy(update={"before_queue": False})
    senders = math.inf if hop.ack == "delivered" and hop.queue.when_full != "block" else 1
    return Hop.model_construct(to=to, per=hop.per, queue=queue, batch=batch, ack=hop.ack, senders=senders)


def _changed(hop: Hop, settings: Mapping[str, object]) -> Hop:
    """Make the hop anew, since `model_copy` would keep its cached `destinations`."""
    return Hop.model_construct(None, **{key: getattr(hop, key) for key in Hop.model_fields} | dict(settings))
