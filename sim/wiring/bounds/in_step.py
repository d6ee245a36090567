"""When a cause that recurs takes a record, on average over its times. It may be in step with others."""

from functools import cached_property

import numpy as np

from logwitness.base.streams import Floats
from logwitness.sim.wiring.bounds.diagram import NO, Maybe, Node
from logwitness.sim.wiring.bounds.episodes import Write
from logwitness.sim.wiring.bounds.timed import Random
from logwitness.stores.causes import Cause


class InStep(Random):
    """Causes that are in step share one event, which happens whenever any of them is near."""

    @cached_property
    def _in_step(self) -> list[Cause]:
        cause = self.cause
        return [
            each
            for each in self.context.timed
            if each.index == cause.index or (each.at_s is not None and cause.at_s is not None)
        ]

    @cached_property
    def _is_alone(self) -> bool:
        return len(self._in_step) == 1 and (self.cause.at_s is None or self.context.setup.traffic is None)

    @cached_property
    def _over_the_episode(self) -> Maybe:
        if self._is_alone:
            return super()._over_the_episode
        return Maybe(NO, self.meets(0.0, self.context.episodes.last_write_s + self.context.queues.transit_s))

    def begins(self, write: Write) -> Node:
        return super().begins(write) if self._is_alone else self._over_the_episode.possibly

    def erases_later(self, write: Write) -> Maybe:
        return super().erases_later(write) if self._is_alone else Maybe(NO, self._may_fire)

    def meets(self, from_s: float, until_s: Floats) -> Node:
        if self._is_alone:
            return super().meets(from_s, until_s)
        context, key = self.context, (self._in_step[0].stream, from_s)
        if key not in context.shared_events:
            chance = sum(self._span_s(each, until_s - from_s) / each.cycle_s for each in self._in_step)
            peak = 1.0 if self.cause.at_s is None else context.setup.arrivals.peak
            context.shared_events[key] = self.diagram.draw(chance * peak)
        return self.diagram.all_of([context.shared_events[key], self._may_fire])

    @cached_property
    def _may_fire(self) -> Node:
        return self._draw(1.0)

    def _span_s(self, cause: Cause, window_s: Floats) -> Floats:
        down_s = cause.fault.down.mean
        recovery_s = self.context.stall(cause).recovery_s(down_s) * self.crowding.prolongs
        around_s = cause.fault.harm.grace_s + 2 * cause.reach_s + cause.unflushed_s
        return np.asarray(window_s + down_s + recovery_s + around_s)
