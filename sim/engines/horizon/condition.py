"""What the wiring expects while one set of causes is active. It steers the sampling, and is no part of a result."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from logwitness.sim.wiring.failures import Wiring
from logwitness.sim.wiring.stall import Failing, Stall
from logwitness.sim.wiring.state import State
from logwitness.stores.causes import Cause
from logwitness.stores.faults.harm import Erases
from logwitness.stores.routes.route import destinations

SLIGHT = 0.01
"""The weight of harm that is possible, and not expected."""


@dataclass(frozen=True)
class Condition:
    active: tuple[int, ...]
    """The causes, by their positions in the timeline."""
    kind: str
    """Those of them that do the harm, in words."""
    dark_at_once: float
    """The share of episodes with a dark duty, whatever the queues hold."""
    dark_in_the_end: float
    """The same once the queues can hold no more."""
    silent: float
    """The share of turns of which nothing is stored, whatever the queues hold."""
    stall: Stall
    holds_records: bool
    """Whether some hop is stalled or halted, so that no backlog drains."""
    takes_backlog: float
    """Roughly the share of the waiting records that it erases, or discards as they are sent."""
    catches_s: float
    """Roughly the seconds of episodes whose records it takes in that way when there is no backlog."""


class Conditions:
    def __init__(self, wiring: Wiring, causes: Sequence[Cause]) -> None:
        self.wiring, self.causes, self.queues = wiring, causes, wiring.queues
        routes = wiring.layout.topology.routes.values()
        self._entries = {name for route in routes for name in destinations(route)}
        self._stalls: dict[tuple[frozenset[str], Failing], Stall] = {}

    def of(self, active: Sequence[int]) -> Condition:
        causes = [self.causes[index] for index in active]
        stall = self._stall(causes)
        lossy = [cause for cause in causes if stall.stalled or cause.fault.harm.drops]
        at_once = State.during(self.wiring, [cause for cause in lossy if not (stall.stalled and self._can_wait(cause))])
        dark = self._dark(lossy)
        return Condition(
            active=tuple(active),
            kind=" + ".join(sorted({cause.family for cause in self._culprits(lossy, dark) or causes})),
            dark_at_once=min(dark, at_once.dark_share()),
            dark_in_the_end=dark,
            silent=float(np.mean(at_once.silent_shares())),
            stall=stall,
            holds_records=bool(stall.stalled) or any(cause.halted_hops for cause in causes),
            takes_backlog=max(map(self._takes_backlog, causes), default=0.0),
            catches_s=max(map(self._catches_s, causes), default=0.0),
        )

    def _dark(self, causes: list[Cause]) -> float:
        return State.during(self.wiring, causes).dark_share() if causes else 0.0

    def _culprits(self, causes: list[Cause], dark: float) -> list[Cause]:
        """Leave out each cause without which as many episodes would be dark."""
        if not dark:
            return [cause for cause in causes if self._takes_backlog(cause)]
        for cause in causes:
            if self._dark(without := [each for each in causes if each is not cause]) >= dark:
                causes = without
        return causes

    def _stall(self, causes: list[Cause]) -> Stall:
        def senders(to: list[Cause]) -> set[str]:
            return self.queues.senders_to({part.name for each in to for part in each.refusing if part.sort != "agent"})

        refused = senders(causes) & State.during(self.wiring, causes).stalled_hops()
        stalled = frozenset(refused | senders([cause for cause in causes if cause.fault.harm.delay]))
        key = (stalled, Failing.of(causes))
        if key not in self._stalls:
            self._stalls[key] = Stall(self.queues, *key)
        return self._stalls[key]

    def _can_wait(self, cause: Cause) -> bool:
        """Say whether all that the cause turns away can wait in a hop."""
        met_by_agents = any(part.sort == "agent" or part.name in self._entries for part in cause.members)
        is_final = cause.fault.harm.discards or cause.fault.harm.rejects_batch
        return not cause.fault.harm.drops or not (met_by_agents or is_final)

    def _catches_s(self, cause: Cause) -> float:
        loads, topology = self.queues.loads, self.wiring.layout.topology
        hops = {part.name for part in cause.members if part.sort == "hop" and part.name in loads}
        in_use = {name for name in hops if any(topology.copies(role, [name]) for role in topology.routes)}
        stays_s = [loads[name].stay_s * (1 if name in in_use else SLIGHT) for name in hops]
        return self._takes_backlog(cause) * max(stays_s, default=self.queues.transit_s)

    def _takes_backlog(self, cause: Cause) -> float:
        harm, hops = cause.fault.harm, self.wiring.layout.topology.hops
        if harm.discards or harm.rejects_batch:
            return float(bool(self.queues.before({part.name for part in cause.members})))
        erased = [
            part
            for part in cause.members
            if part.sort == "hop" and harm.erases is not Erases.NOTHING
            if harm.erases is Erases.DISK or hops[part.name].queue.storage == "memory"
        ]
        return max(
            (1 / self.wiring.layout.replicas if part.replica is not None else 1.0 for part in erased), default=0.0
        )
