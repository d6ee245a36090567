"""How likely a firing is to meet another. Hops are credited with riding out only those that come alone."""

import math
from functools import cached_property

from logwitness.sim.wiring.bounds.context import Context
from logwitness.sim.wiring.stall import Stall
from logwitness.stores.causes import Cause

_MOST_DISTURBED = 0.9


class Crowding:
    def __init__(self, context: Context) -> None:
        self.context, self.queues = context, context.queues
        self._exposed_s = self.queues.pass_s + self.queues.unflushed_s
        self._random = [cause for cause in context.timed if cause.comes_and_goes]
        self._scripted = [cause for cause in context.timed if not cause.comes_and_goes]
        self._rate = math.fsum(1 / cause.cycle_s for cause in self._random)
        self._disturbed = math.fsum(
            self._span_s(cause, cause.fault.down.mean) / cause.cycle_s for cause in self._random
        )

    def chance(self, cause: Cause) -> float:
        """Bound the chance that another firing comes between the start of this one and the hops' recovery from it."""
        if cause.stream in self._calm_at_s or (self._scripted and cause.comes_and_goes) or self.in_step(cause):
            return 1.0
        return self._disturbed + self._rate * self._span_s(cause, cause.fault.down.mean_in_progress)

    def in_step(self, cause: Cause) -> list[Cause]:
        """List the recurring causes that may meet this one every time, which can include its own next firing."""
        anchored = [each for each in self._random if each.at_s is not None and each.index != cause.index]
        found = anchored if cause.at_s is not None else []
        if every_s := cause.fault.every:
            siblings, length_s = [each for each in self._random if each.index == cause.index], cause.fault.down.longest
            span_s = length_s + float(self.context.stall(cause).recovery_s(length_s)) + self.queues.transit_s
            span_s += self.queues.unflushed_s
            stagger_s = cause.fault.stagger or every_s
            if min(stagger_s, every_s - stagger_s * (len(siblings) - 1)) <= max(span_s, cause.fault.harm.grace_s):
                return [*found, *siblings]
        return found

    @property
    def prolongs(self) -> float:
        """What recoveries are multiplied by, because a retry may come just when something else has failed."""
        return 1 / (1 - min(self._disturbed, _MOST_DISTURBED))

    def has_others(self, cause: Cause) -> bool:
        """Say whether anything but this cause can make records wait."""
        stalls = (self.context.stall(other) for other in self.context.timed if other is not cause)
        halts = (other for other in self.context.timed if other is not cause and other.halted_hops)
        return not self.queues.calm or any(stall.stalled for stall in stalls) or any(halts)

    def calm_at_s(self, cause: Cause) -> float:
        """Give the time by which hops that a scripted cause holds up have got over those that come with it."""
        stall = self.context.stall(cause)
        holds_up = stall.stalled or stall.holds_turns or cause.halted_hops
        return self._calm_at_s.get(cause.stream, 0.0) if holds_up else 0.0

    def _span_s(self, cause: Cause, length_s: float) -> float:
        return length_s + float(self.context.stall(cause).recovery_s(length_s)) + self._exposed_s

    @cached_property
    def _calm_at_s(self) -> dict[str, float]:
        """For each scripted cause that meets another, the time at which the hops have recovered from them all."""
        found: dict[str, float] = {}
        together: list[Cause] = []
        began_s = over_s = calm_s = -math.inf
        for cause in sorted(self._scripted, key=lambda cause: cause.at_s or 0.0):
            at_s = cause.at_s or 0.0
            if at_s > calm_s + self._exposed_s:
                together, began_s = [], at_s
            together.append(cause)
            over_s = max(over_s, at_s + float(self.context.scripted_length_s(cause).max()))
            calm_s = over_s + float(Stall.during(self.queues, together).recovery_s(over_s - began_s))
            if len(together) > 1:
                found |= {each.stream: calm_s for each in together}
        return found
