"""When a cause that is active for intervals of time surely, and when it possibly, takes a record."""

import math
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from logwitness.base.streams import Floats
from logwitness.sim.wiring.bounds.context import Context
from logwitness.sim.wiring.bounds.crowding import Crowding
from logwitness.sim.wiring.bounds.diagram import NO, Maybe, Node
from logwitness.sim.wiring.bounds.episodes import Write, first_after_s, keep_their_order, last_after_s
from logwitness.sim.wiring.bounds.exposure import Exposure
from logwitness.stores.causes import Cause

HarmByLength = Callable[[Floats], Floats]
"""It gives the seconds of episodes that a firing of each length can cost."""


class Outlasting(NamedTuple):
    """The events that a firing is more than the hops which it stalls can make up for."""

    spills: Node
    """A queue overflows, or something else happens while records wait. That can take any of the hop's records."""
    at_all: Node
    """That, or a batch is given up."""


class Timed(Exposure):
    def __init__(self, context: Context, cause: Cause, crowding: Crowding, saved_s: float) -> None:
        """`saved_s` is the most that hops can save from one firing."""
        super().__init__(context, cause)
        self.stall, self.crowding = context.stall(cause), crowding
        at_a_hop = any(part.sort == "hop" for part in cause.members)
        self.transit_s = context.queues.transit_s if at_a_hop or self.hops_before else context.queues.delayed_s
        self.waits_s = saved_s if crowding.has_others(cause) else 0.0
        """The most that hops can save if it does not stall them itself."""
        if context.agents_may_wait:
            self.waits_s = math.inf
        self.saved_s = max(self.waits_s, saved_s if self.stall.stalled else 0.0)

    @abstractmethod
    def meets(self, from_s: float, until_s: Floats) -> Node:
        """Say when it is possibly active, or being got over, between these two times after the episode's start."""

    @abstractmethod
    def _share_of_episodes(self, harm_s: HarmByLength) -> float:
        """Give the share of the episodes that it possibly hits which come to this harm."""

    def outlasts(self, write: Write) -> Outlasting:
        near = self.hits(write, 0).possibly
        return Outlasting(*(self.diagram.all_of([near, node]) for node in self._outlasting))

    @cached_property
    def _outlasting(self) -> Outlasting:
        spills = self._share_of_episodes(self._spill_s) + self.crowding.chance(self.cause)
        gives_up = 1.0 if self.harm.rejects_batch else self._share_of_episodes(self.stall.give_up_s)
        at_all = min(1.0, spills + gives_up)
        node = self.diagram.draw(at_all)
        return Outlasting(self.diagram.all_of([node, self.diagram.draw(spills / at_all)]) if at_all else NO, node)

    def _spill_s(self, length_s: Floats) -> Floats:
        """Records that still wait when the run ends are lost too."""
        setup = self.context.setup
        whole_s = length_s + self.stall.recovery_s(length_s) + self.context.queues.pass_s
        return self.stall.overflow_s(length_s) + (0.0 if setup.horizon else self._cut_off_s(whole_s))

    @abstractmethod
    def _cut_off_s(self, whole_s: Floats) -> Floats:
        """Give the harm that the end of the run does, if records are held for this long from a firing's start."""


class Random(Timed):
    def __init__(self, context: Context, cause: Cause, crowding: Crowding, saved_s: float) -> None:
        super().__init__(context, cause, crowding, saved_s)
        self.up, self.down = cause.up, cause.fault.down
        roles = context.roles_meeting(cause)
        self._writes = [write for write in context.episodes.writes if write.role in roles] or context.episodes.writes
        self._window_s = last_after_s(self._writes) - first_after_s(self._writes) + self.transit_s
        self._states: dict[Write, Node] = {}

    def hits(self, write: Write, column: int) -> Maybe:
        if not self._is_markov:
            return self._over_the_episode
        return Maybe(node := self._state_at(write), node)

    @cached_property
    def _is_markov(self) -> bool:
        """Whether its state at one write says all about that at the next, so that nothing need be bounded."""
        memoryless = not self.cause.fault.every and all(
            each.shape == "exponential" and each.mean for each in (self.up, self.down)
        )
        on_time = not (self.transit_s or self.hops_before or self.saved_s or np.any(self._writes[-1].slack_s))
        is_local = not (self.harm.reach_s or self.cause.unflushed_s)
        return memoryless and on_time and is_local and keep_their_order(self._writes)

    def _state_at(self, write: Write) -> Node:
        if write not in self._states:
            share, before = self.cause.share, next(reversed(self._states), None)
            if before is None:
                self._states[write] = self._draw(share)
            else:
                changed = -np.expm1(-np.abs(write.after_s - before.after_s) * (1 / self.up.mean + 1 / self.down.mean))
                stays, falls = (self.diagram.draw(p, self.owner) for p in (1 - changed * (1 - share), changed * share))
                self._states[write] = self.diagram.choose(self._states[before], stays, falls)
        return self._states[write]

    @cached_property
    def _near(self) -> Floats:
        """The chance that it is active, or that hops are recovering from it, at some time in the episode."""
        return self._chance_within(self._window_s)

    def meets(self, from_s: float, until_s: Floats) -> Node:
        return self.diagram.draw(self._chance_within(until_s - from_s), self.owner)

    def _chance_within(self, window_s: Floats) -> Floats:
        untouched = self.up.excess(window_s + 2 * self.harm.reach_s + self.cause.unflushed_s) / self.cause.cycle_s
        recovering = self.stall.recovery_s(self.down.mean) / self.cause.cycle_s * self.crowding.prolongs
        return np.minimum(1 - untouched + recovering, 1.0)

    @cached_property
    def _throughout(self) -> Floats:
        """The chance that it is active all through the episode, and has outlasted what hops can save."""
        chance = self.down.excess(self._window_s + self.saved_s) / self.cause.cycle_s
        if self.saved_s and not self.context.setup.horizon:  # Queues begin empty, even if a firing is under way.
            return chance * self.context.episodes.share_after(self.saved_s)
        return chance

    @cached_property
    def _over_the_episode(self) -> Maybe:
        near = self.diagram.draw(self._near, self.owner)
        return Maybe(self._part_of(near, self._near, self._throughout), near)

    def _part_of(self, whole: Node, of_whole: Floats, of_part: Floats) -> Node:
        """Make an event that happens only within another, given the chances of both."""
        shape = np.broadcast(of_part, of_whole).shape
        share = np.divide(of_part, of_whole, out=np.zeros(shape), where=of_whole > 0)
        return self.diagram.all_of([whole, self.diagram.draw(share)])

    def begins(self, write: Write) -> Node:
        return self._begins

    @cached_property
    def _begins(self) -> Node:
        surely, possibly = self._over_the_episode
        at_the_edge = self.diagram.unless(possibly, surely)
        exposed_s = self._window_s + self.harm.grace_s + self.cause.unflushed_s
        return self._part_of(at_the_edge, self._near - self._throughout, exposed_s / self.cause.cycle_s)

    def erases_later(self, write: Write) -> Maybe:
        return self._erases_later

    @cached_property
    def _erases_later(self) -> Maybe:
        """A write that was stored was made while it was up, so what counts is how long that goes on."""
        episodes, up = self.context.episodes, self.up
        if not up.mean:
            return Maybe(NO, self._draw(1.0))
        longest_s = episodes.end_s - reduce(np.minimum, map(episodes.earliest_s, self._writes))
        possibly = 1 - up.excess(longest_s) / up.mean
        if self.hops_before:  # It may have been retried until the moment at which the target came back.
            possibly = np.maximum(possibly, 1 - up.exceeds(longest_s))
        surely = 1 - up.excess(longest_s - self._window_s - self.waits_s) / up.mean
        node = self.diagram.draw(possibly, self.owner)
        return Maybe(self._part_of(node, possibly, surely), node)

    def _share_of_episodes(self, harm_s: HarmByLength) -> float:
        means_s, alike = self.context.mean_harms_s, (self.stall, self.down, harm_s.__name__)
        if alike not in means_s:
            means_s[alike] = self.down.mean_of_rising(harm_s)
        near = float(np.mean(self._near))
        harmed = means_s[alike] / self.cause.cycle_s * self.context.setup.arrivals.peak
        return harmed / near if near > harmed else float(harmed > 0)

    def _cut_off_s(self, whole_s: Floats) -> Floats:
        """Only the firings that begin near the end are cut off."""
        setup = self.context.setup
        past_s = np.maximum(whole_s - setup.drain, 0.0)
        return past_s * (np.minimum(past_s / setup.busy_s, 1.0) if setup.busy_s else 1.0)
