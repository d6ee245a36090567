"""In a cluster, a replica that is down takes no new turns. If all of a role's are down, the turn waits."""

from collections import defaultdict
from collections.abc import Sequence

from logwitness.agents.team import Assignment
from logwitness.base.streams import Stream
from logwitness.stores.component import Writer
from logwitness.stores.layout import Layout
from logwitness.stores.runtime.triggers import During

_ROUNDING_S = 1e-6  # A record's time is rounded, and must not fall back into the outage.


class ClusterDispatcher:
    def __init__(self, layout: Layout, timed: Sequence[During], seed: int) -> None:
        self.replicas, self.draws = layout.replicas, {role: Stream(seed, "stand-in", role) for role in layout.roles}
        self.outages: dict[tuple[str, int], list[During]] = defaultdict(list)
        for trigger in timed:
            for writer in trigger.cause.stopped_writers:
                self.outages[writer].append(trigger)

    def assign(self, role: str, replica: int, episode: int, now: float) -> Assignment:
        if self._up_at_s(Writer(role, replica), now) == now:
            return Assignment(replica, 0.0)
        up_at_s = [self._up_at_s(Writer(role, each), now) for each in range(self.replicas[role])]
        first_s = min(up_at_s)
        soonest = [each for each, at_s in enumerate(up_at_s) if at_s == first_s]
        chosen = soonest[int(self.draws[role].one(episode) * len(soonest))]
        return Assignment(chosen, first_s - now + _ROUNDING_S if first_s > now else 0.0)

    def _up_at_s(self, writer: Writer, now: float) -> float:
        while (over_s := max((each.over_at(now) for each in self.outages[writer]), default=now)) > now:
            now = over_s
        return now
