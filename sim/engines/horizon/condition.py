"""What the wiring expects while one set of causes is active. It steers the sampling, and is no part of a result."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from logwitness.sim.wiring.failures import Wiring
from logwitness.sim.wiring.stall import Failing, Stall, refused_hops
from logwitness.sim.wiring.state import State
from logwitness.stores.causes import Cause, moves_turns
from logwitness.stores.routes.route import destinations

SLIGHT = 0.01
"""The weight of harm that is possible, and not expected."""


@dataclass(frozen=True)
class Condition:
    active: tuple[int, ...]
    """The causes, by their positions in the timeline."""
    kind: str
    """Those of them that do the harm, in words."""
    dark_at_first: float
    """The share of episodes with a dark duty, whatever the queues hold, until routes avoid what is down."""
    dark_at_once: float
    """The same from then on."""
    dark_in_the_end: float
    """The same once the queues can hold no more."""
    silent: float
    """The share of turns of which nothing is stored, whatever the queues hold."""
    stopped: tuple[float, ...]
    """For each role, the share of its replicas that take no new turns. Only the turns that they had begun go dark."""
    stall: Stall
    holds_records: bool
    """Whether some hop is stalled or halted, so that no backlog drains."""
    takes: dict[str, float]
    """For each hop that can have a backlog, roughly the share of it that is erased, or discarded as it is sent."""
    catches_s: float
    """Roughly the seconds of episodes whose records it takes in that way when there is no backlog."""
    spares_what_passes: bool
    """Whether it surely takes nothing in that way."""

    def takes_backlog_of(self, stall: Stall) -> float:
        return max((self.takes.get(name, 0.0) for name in stall.holding), default=0.0)

    @property
    def stops_work(self) -> bool:
        return 1.0 in self.stopped


class ConditionMaker:
    def __init__(self, wiring: Wiring, causes: Sequence[Cause]) -> None:
        self.wiring, self.causes, self.queues = wiring, causes, wiring.queues
        routes = wiring.layout.topology.routes.values()
        self._entries = {name for route in routes for name in destinations(route)}
        self._settled = Wiring(self.queues, settled=True) if self.queues.detects_s else wiring
        self._stalls: dict[tuple[frozenset[str], Failing, float], Stall] = {}
        worst = Stall(self.queues, refused_hops(self.queues, causes), Failing.of(causes), math.inf)
        slow = {name for name, load in self.queues.loads.items() if load.worst_utilisation}
        self._can_back_up = {*worst.grace_s, *slow}

    def of(self, active: Sequence[int]) -> Condition:
        causes = [self.causes[index] for index in active]
        stall = self._stall(causes)
        lossy = [cause for cause in causes if stall.stalled or cause.fault.harm.drops]
        moving, layout = moves_turns(self.wiring.layout, causes), self.wiring.layout
        stopped = {writer for cause in moving for writer in cause.stopped_writers}
        direct = [cause for cause in lossy if not (stall.stalled and self._can_wait(cause))]
        at_first, at_once = (State.during(wiring, direct, stopped) for wiring in (self.wiring, self._settled))
        dark = State.during(self.wiring, lossy, stopped).dark_share()
        by_role = Counter(writer.role for writer in stopped)
        catching = [cause for cause in causes if self._takes(cause, self._unflushed(cause, stall))]
        unflushed_s = max((cause.unflushed_s for cause in causes), default=0.0)
        return Condition(
            active=tuple(active),
            kind=" + ".join(sorted({cause.family for cause in moving or self._culprits(lossy, dark) or causes})),
            dark_at_first=min(dark, at_first.dark_share()),
            dark_at_once=min(dark, at_once.dark_share()),
            dark_in_the_end=dark,
            silent=float(np.mean(at_first.silent_shares())),
            stopped=tuple(by_role[role] / replicas for role, replicas in layout.replicas.items()),
            stall=stall,
            holds_records=bool(stall.stalled) or any(cause.halted_hops for cause in causes),
            takes={
                name: share
                for name in self._can_back_up
                if (share := max((self._takes(cause, [name]) for cause in causes), default=0.0))
            },
            catches_s=max([unflushed_s * max(dark, SLIGHT) / 2, *map(self._catches_s, catching)]),
            spares_what_passes=not (catching or unflushed_s),
        )

    def _dark(self, causes: list[Cause]) -> float:
        return State.during(self.wiring, causes).dark_share() if causes else 0.0

    def _culprits(self, causes: list[Cause], dark: float) -> list[Cause]:
        """Leave out each cause without which as many episodes would be dark."""
        if not dark:
            return [cause for cause in causes if self._takes(cause, self._can_back_up)]
        for cause in causes:
            if self._dark(without := [each for each in causes if each is not cause]) >= dark:
                causes = without
        return causes

    def _stall(self, causes: list[Cause]) -> Stall:
        refused, failing = refused_hops(self.queues, causes), Failing.of(causes)
        until_s = {name: self.queues.routes_around_s(name, causes) for name in refused}
        delayed = refused_hops(self.queues, [cause for cause in causes if cause.fault.harm.delay])
        stuck = refused & State.during(self.wiring, causes).stalled_hops() | delayed
        lasting = {name for name in stuck if until_s[name] == math.inf}
        brief = {name for name in refused if until_s[name] < math.inf}
        at_first = self._stall_of(brief, failing, max((until_s[name] for name in brief), default=math.inf))
        if not lasting:
            return at_first
        is_harmless = bool(brief) and not at_first.harm_s(at_first.at_most_s)
        return self._stall_of(lasting if is_harmless else lasting | brief, failing, math.inf)

    def _stall_of(self, stalled: set[str], failing: Failing, at_most_s: float) -> Stall:
        key = (frozenset(stalled), failing, at_most_s)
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
        caught_s = [
            self._takes(cause, [name]) * loads[name].stay_s * (1 if name in in_use else SLIGHT) for name in hops
        ]
        return max(caught_s, default=self._takes(cause, ()) * self.queues.transit_s)

    def _unflushed(self, cause: Cause, stall: Stall) -> set[str]:
        return {name for name in self.queues.loads if not stall.flushes(name, cause.fault.harm.grace_s)}

    def _takes(self, cause: Cause, hops: Collection[str]) -> float:
        """Give roughly the share that it takes of the records which wait in these hops."""
        harm, instances = cause.fault.harm, self.queues.instances
        if harm.discards or harm.rejects_batch:
            return float(bool(self.queues.before({part.name for part in cause.members})))
        erased = [
            part
            for part in cause.members
            if part.sort == "hop" and part.name in hops and self.queues.loads[part.name].hop.queue.is_emptied_by(harm)
        ]
        shares = (
            1 / self.wiring.layout.replicas[part.role] if part.role else 1 / instances[part.name] for part in erased
        )
        return max(shares, default=0.0)
