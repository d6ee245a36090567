"""What it can cost at most when some hops cannot pass their records on for a time.

Lengths and harms are both in seconds: a harm of 60 is as many episodes as start in a minute.
"""

import math
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from logwitness.base.streams import Floats
from logwitness.sim.wiring.load import Load
from logwitness.sim.wiring.queues import Queues
from logwitness.stores.causes import Cause


class Failing(NamedTuple):
    """What becomes of the writes that a stalled hop sees fail."""

    stores_some: bool
    """Some go through all the same, so that retries make copies."""
    drops_some: bool
    """Some do not, so that giving them up loses them."""
    halted: frozenset[str]
    """The hops that are down themselves, and keep what they hold."""

    @classmethod
    def of(cls, causes: Collection[Cause]) -> "Failing":
        harms = [cause.fault.harm for cause in causes]
        halted = frozenset(part.name for cause in causes for part in cause.halted_hops)
        return cls(any(harm.selective and harm.refuses for harm in harms), any(harm.drops for harm in harms), halted)


class Stall:
    def __init__(
        self, queues: Queues, stalled: Collection[str], failing: Failing, at_most_s: float, *, holds_turns: bool = False
    ) -> None:
        """After `at_most_s` the hops send their records elsewhere, however long the fault lasts.

        With `holds_turns`, turns may wait for a replica meanwhile, and then be taken all at once.
        """
        self.holds_turns = holds_turns
        self.queues, self.failing, self.at_most_s, loads = queues, failing, at_most_s, queues.loads
        self.stalled = {name for name in stalled if name in loads}
        self.grace_s = dict.fromkeys(sorted(self.stalled), 0.0)
        """For each hop that stalls, how long those behind it spare it."""
        for name, load in reversed(loads.items()):
            if name in self.grace_s and (spared_s := _spares_senders_s(load)) < math.inf:
                for sender in sorted(queues.senders_to([name])):
                    self.grace_s[sender] = min(self.grace_s.get(sender, math.inf), self.grace_s[name] + spared_s)

        self.blocks_agents = any(name in self.grace_s and loads[name].can_overflow for name in _blocking(queues))
        self.flooded = set(loads) if self.blocks_agents or holds_turns else queues.behind(self.grace_s)
        """The hops that get the backlog all at once when the stall ends."""
        self._backed_up = {*self.grace_s, *self.flooded}
        self._sent_copies = queues.behind([name for name in self._backed_up if self._makes_copies(name)])
        workflow = queues.setup.workflow
        self._episode_s = workflow.long_episode_s if workflow.agents.trajectory else workflow.mean_episode_s
        self._edge_s = self._episode_s + queues.transit_s
        """A stretch of lost records also touches the episodes that started this long before it."""

    @classmethod
    def during(cls, queues: Queues, causes: Collection[Cause]) -> "Stall":
        """Take every hop to stall that writes to something which these causes make refuse."""
        stalled = refused_hops(queues, causes)
        at_most_s = max((queues.routes_around_s(name, causes) for name in stalled), default=math.inf)
        holds_turns = any(cause.stream in queues.holding_turns for cause in causes)
        return cls(queues, stalled, Failing.of(causes), math.inf if holds_turns else at_most_s, holds_turns=holds_turns)

    def flushes(self, name: str, grace_s: float) -> bool:
        """Say whether a hop with no backlog surely sends all that it holds within a restart's grace."""
        load = self.queues.loads[name]
        return load.calm and not load.refused_at_random and name not in self.grace_s and 2 * load.stay_s < grace_s

    @cached_property
    def swamped(self) -> set[str]:
        """The flooded hops that may overflow or fall behind."""
        loads = self.queues.loads
        return {name for name in self.flooded if loads[name].worst_utilisation or self._flood_room_s(name) < math.inf}

    @property
    def holding(self) -> list[str]:
        """The hops in which its backlog waits."""
        return [*self.grace_s, *(name for name in self.flooded if self.queues.loads[name].worst_utilisation)]

    @cached_property
    def may_jam(self) -> list[str]:
        """The hops that may never get over it: from copies that they are too slow for, or a batch that cannot fit."""
        loads = self.queues.loads
        swamped = {name for name in self._sent_copies if loads[name].worst_utilisation}
        return sorted(swamped | {name for name in self.flooded if self._refuses_a_full_batch(name)})

    def recovery_s(self, length_s: ArrayLike) -> Floats:
        """Give the time from the end of a stall of this length until every queue is as it was.

        It is concave, so the recovery from several stalls is no longer than the sum of theirs.
        """
        length_s = self._stalled_for_s(length_s)
        total_s = length_s + self.queues.delayed_s
        for name, load in reversed(self.queues.loads.items()):
            if name in self.grace_s:
                total_s = total_s + load.wait_after_s(total_s) + load.sending_s + load.suspend_s
            if (busy := load.worst_utilisation) and (name in self.grace_s or name in self.flooded):
                backlog_s = self._backlog_before_s[name] + (load.holds_s if name in self.grace_s else 0.0)
                total_s = total_s + np.minimum(total_s, backlog_s) * busy / (1 - busy)
        return np.asarray(total_s - length_s if self.grace_s or self.holds_turns else 0 * length_s)

    def harm_s(self, length_s: ArrayLike) -> Floats:
        whole_s = np.asarray(length_s) + self.recovery_s(length_s) + self._edge_s
        return np.asarray(np.minimum(self.overflow_s(length_s) + self.give_up_s(length_s), whole_s))

    def blocked_s(self, length_s: ArrayLike) -> Floats:
        """Give the longest time for which the agents can be held up."""
        whole_s = self._stalled_for_s(length_s) + self.recovery_s(length_s)
        return np.asarray(np.maximum(whole_s - self._spares_agents_s, 0.0))

    def likely_waits(self, length_s: ArrayLike) -> Floats:
        """The first episode to be blocked waits until the stall is over, and later ones less and less."""
        past_s = np.maximum(self._stalled_for_s(length_s) - self._spares_agents_s, 0.0)
        return np.asarray(self.blocked_s(length_s) * past_s / 2)

    def _stalled_for_s(self, length_s: ArrayLike) -> Floats:
        return np.asarray(np.minimum(length_s, self.at_most_s), np.float64)

    @property
    def _spares_agents_s(self) -> float:
        blocking = [name for name in _blocking(self.queues) if name in self.grace_s]
        return min((self.grace_s[name] + self.queues.loads[name].room_s for name in blocking), default=math.inf)

    @cached_property
    def settle_s(self) -> float:
        """The time until its hops lose records at a steady rate, which is infinite if they never do."""
        if self.may_jam:
            return math.inf
        if self.at_most_s < math.inf:
            return self.at_most_s + float(self.recovery_s(self.at_most_s))
        return sum(self.queues.loads[name].settle_s for name in self.grace_s)

    def overflow_s(self, length_s: ArrayLike) -> Floats:
        """Give the harm that full queues, limits on age and suspended hops can do."""
        by_age_s = [
            self._too_old_s(self._stalled_for_s(length_s) + self.recovery_s(length_s), self._backed_up),
            self._too_old_s(np.asarray(length_s) + self.recovery_s(length_s), self.failing.halted),
        ]
        return np.asarray(self._full_queues_s(length_s) + np.maximum(*by_age_s) + self._suspended_s(length_s))

    def _suspended_s(self, length_s: ArrayLike) -> Floats:
        """A hop that is suspended loses everything until it has recovered, even if the failed write was stored."""
        loads = [self.queues.loads[name] for name in self.grace_s]
        patience_s = min((load.retries.shortest_s for load in loads if load.suspend_s), default=math.inf)
        whole_s = self._stalled_for_s(length_s) + self.recovery_s(length_s)
        return np.where(whole_s > patience_s, whole_s + self._edge_s, 0.0)

    def _age_limit_s(self, hops: Collection[str]) -> float:
        queues = self.queues
        in_queues_s = [queues.loads[name].hop.queue.max_age for name in hops if name in queues.loads]
        return (
            min([*in_queues_s, *(cause.fault.harm.max_age_s for cause in queues.causes)]) if in_queues_s else math.inf
        )

    def _too_old_s(self, held_s: Floats, hops: Collection[str]) -> Floats:
        past_s = held_s + self.queues.transit_s - self._age_limit_s(hops)
        return np.where(past_s > 0, past_s + self._edge_s, 0.0)

    def _full_queues_s(self, length_s: ArrayLike) -> Floats:
        length_s = self._stalled_for_s(length_s)
        whole_s, harm_s = length_s + self.recovery_s(length_s), np.zeros_like(length_s)
        if self.may_jam:
            return np.asarray(whole_s + self._edge_s)
        for name, load in self.queues.loads.items():
            if load.hop.queue.blocks_for_good:
                continue
            if name in self.grace_s and load.can_overflow:
                stuck_s = self._stalled_s(name, length_s, whole_s)
                past_s = np.where(stuck_s > 0, stuck_s + load.wait_after_s(stuck_s), 0.0) - max(load.room_s, 0.0)
                harm_s += np.where(past_s > 0, past_s / (1 - load.worst_utilisation) + self._edge_s, 0.0)
            if name in self.flooded:
                harm_s += np.where(whole_s > self._flood_room_s(name), whole_s + self._edge_s, 0.0)
        return np.asarray(np.minimum(harm_s, whole_s + self._edge_s))

    def give_up_s(self, length_s: ArrayLike) -> Floats:
        """Give the harm that comes from giving batches up."""
        length_s = self._stalled_for_s(length_s)
        whole_s, harm_s = length_s + self.recovery_s(length_s), np.zeros_like(length_s)
        for name, load in self.queues.loads.items():
            if name in self.grace_s and load.gives_up and self.failing.drops_some:
                stuck_s, patience_s = self._stalled_s(name, length_s, whole_s), load.retries.shortest_s
                most_s = stuck_s - patience_s + self._edge_s
                if patience_s and (round_s := self._one_round_s(name)) < math.inf:
                    most_s = np.minimum(most_s, stuck_s // patience_s * round_s)
                harm_s += np.where(stuck_s > patience_s, most_s, 0.0)
        return np.asarray(np.minimum(harm_s, whole_s + self._edge_s))

    def _makes_copies(self, name: str) -> bool:
        """Say whether a hop may send again what has already been taken."""
        load = self.queues.loads[name]
        times_out = load.answered_late and load.hop.timeout < math.inf
        in_part = name in self.grace_s and (self.failing.stores_some or load.hop.fans_out)
        return bool(load.retries.longest_s) and (times_out or in_part)

    def _refuses_a_full_batch(self, name: str) -> bool:
        loads = self.queues.loads
        load, queue = loads[name], loads[name].hop.queue
        senders = [
            each for each in self.queues.before([name]) if each in self._backed_up and not loads[each].hop.batch.off
        ]
        largest = max((min(loads[each].batch_records, loads[each].hop.queue.records) for each in senders), default=0.0)
        mean_size = load.size.rate / load.records.rate
        largest_size = largest * mean_size * (1 + self.queues.setup.workflow.size_spread)
        return queue.when_full == "refuse" and (largest > queue.records or largest_size > queue.bytes)

    def _stalled_s(self, name: str, length_s: Floats, whole_s: Floats) -> Floats:
        """Say for how long one hop is refused. One that is pushed back must wait for those behind it to recover."""
        if name in self.stalled and self.queues.behind([name]).isdisjoint(self.grace_s):
            return length_s + self.queues.delayed_s
        return np.maximum(whole_s - self.grace_s[name], 0.0)

    def _flood_room_s(self, name: str) -> float:
        """Give the longest stall whose backlog a flooded hop can take."""
        room_s = self.queues.loads[name].room_s
        if name in self._sent_copies and room_s < math.inf:
            return 0.0
        return room_s if self._backlog_before_s[name] > room_s else math.inf

    @cached_property
    def _backlog_before_s(self) -> dict[str, float]:
        """For each hop, the most seconds of traffic that can pile up in front of it. Agents write to them all."""
        loads, backlogs_s = self.queues.loads, {}
        if self.holds_turns:
            return dict.fromkeys(loads, math.inf)
        for name in loads:
            before = loads if self.blocks_agents else self.queues.before([name])
            backlogs_s[name] = sum(loads[each].holds_s for each in self.grace_s if each in before)
        return backlogs_s

    def _one_round_s(self, name: str) -> float:
        """Give the harm of each of a hop's senders giving up one batch."""
        load, roles = self.queues.loads[name], len(self.queues.layout.roles)
        span_s = load.early_s + (load.records.lump if load.hop.batch.off else load.batch_records) / load.records.rate
        gets_whole_episodes = load.hop.per == "shared" and not self.queues.shares_vary
        return load.hop.senders * (span_s + self._episode_s) * (1 if gets_whole_episodes else roles)


def refused_hops(queues: Queues, causes: Collection[Cause]) -> set[str]:
    """Name the hops that write to something which these causes make refuse."""
    refusing = [part for cause in causes for part in cause.refusing if part.sort != "agent"]
    cut_off = {part.sender.name for part in refusing if part.sender and part.sender.sort == "hop"}
    return cut_off | queues.senders_to({part.name for part in refusing if part.sender is None})


def _spares_senders_s(load: Load) -> float:
    """Say for how long a stalled hop goes on acknowledging writes."""
    if load.hop.ack == "delivered":
        return 0.0
    return max(load.room_s, 0.0) if load.can_overflow and load.hop.queue.pushes_back else math.inf


def _blocking(queues: Queues) -> list[str]:
    topology = queues.layout.topology
    return [name for role in topology.routes for name in topology.blocking_hops(role)]
