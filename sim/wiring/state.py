"""What a topology's wiring alone says about a state in which some components are down."""

import math
from collections.abc import Collection
from functools import reduce

import numpy as np

from logwitness.sim.wiring.queues import Queues
from logwitness.stores.layout import Component
from logwitness.stores.routes.route import Route

Writer = tuple[str, int]


class State:
    def __init__(self, queues: Queues, down: Collection[Component]) -> None:
        self.queues, self.layout, self.down = queues, queues.layout, down

    def reaches(self, route: Route, writer: Writer, needs_quorum: bool = False) -> bool:
        """Whether records keep getting to some store."""
        if not isinstance(route, str):
            reached = sum(self.reaches(member, writer, needs_quorum) for member in route.members)
            return reached >= (route.need if needs_quorum else 1)
        hop = self.layout.topology.hops.get(route)
        if self.layout.instance(route, *writer) in self.down:
            return False
        return hop is None or self.reaches(hop.to, writer, self.queues.backs_up(route))

    def acknowledges(self, route: Route, writer: Writer) -> bool:
        """Whether writes keep being acknowledged once the queues on the way are full."""
        if not isinstance(route, str):
            answers = [self.acknowledges(member, writer) for member in route.members]
            hops = self.layout.topology.hops
            blocking = [isinstance(m, str) and m in hops and hops[m].queue.when_full == "block" for m in route.members]
            held_up = route.kind == "mirror" and any(b and not a for a, b in zip(answers, blocking, strict=True))
            return sum(answers) >= route.need and not held_up
        hop = self.layout.topology.hops.get(route)
        if self.layout.instance(route, *writer) in self.down:
            return False
        pushes_back = hop is not None and (hop.queue.when_full in ("block", "refuse") or hop.ack == "delivered")
        return hop is None or not pushes_back or self.acknowledges(hop.to, writer)

    def stalled_hops(self) -> set[str]:
        """Hops that are up, and some instance of which cannot pass its records on."""
        topology = self.layout.topology
        return {
            name
            for writer in self.layout.writers
            for name in topology.reached_by(writer[0]) & topology.hops.keys()
            if self.layout.instance(name, *writer) not in self.down
            and not self.acknowledges(topology.hops[name].to, writer)
        }

    def silent_shares(self) -> list[float]:
        """For each role, the share of its replicas whose records get nowhere."""
        layout = self.layout
        silent = [
            Component("agent", role, None, replica) in self.down
            or not self.reaches(layout.topology.routes[role], (role, replica))
            for role, replica in layout.writers
        ]
        shares: list[float] = np.reshape(silent, (len(layout.roles), -1)).mean(axis=1).tolist()
        return shares

    def dark_share(self, receipts: bool) -> float:
        """The share of episodes with a dark duty while the state lasts, if nothing is held over for later."""
        silent = self.silent_shares()
        if not receipts:
            return 1 - math.prod(1 - share for share in silent)
        # A duty is dark if its role and the next are both silent. Round the ring, count the ways in which none is.
        steps = [np.array([[1 - share, share], [1 - share, 0.0]]) for share in silent]
        return round(1 - float(np.trace(reduce(np.matmul, steps))), 12)
