"""What a run is too short for: faults that outlast its traffic, and faults whose harm depends on its length."""

import math
from collections.abc import Iterator
from functools import cached_property

from logwitness.base.text import listing
from logwitness.base.units import show_percent, show_seconds
from logwitness.sim.scenario.rounds import Rounds
from logwitness.sim.scenario.settings import Setup
from logwitness.stores.causes import Cause, expand
from logwitness.stores.component import Component
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import UNSTATED

_NEARLY_ALL = 0.9


class RunLength:
    def __init__(self, setup: Setup, topology: str) -> None:
        self.setup, self.name, self.topology = setup, topology, setup.topologies[topology]
        self.causes = [] if setup.horizon else expand(setup.layout(topology))
        self.rounds = None if setup.horizon else Rounds.of(setup, self.causes)
        self._lingering = [each for each in self.causes if each.fault.timing == "always" and each.reach_s]

    @cached_property
    def cut_short(self) -> dict[Fault, float]:
        """The scripted faults that would affect more episodes if more came, and when the harm of each is over."""
        over_s: dict[Fault, float] = {}
        for cause in self.causes:
            if (at_s := cause.at_s) is None or cause.comes_and_goes:
                continue
            if cause.reaches_back:  # It does all its harm at once, even after the last episode has started.
                end_s = at_s if self._never_begins(at_s) else 0.0
            else:
                end_s = at_s + cause.fault.down.mean + self._reach_s(cause)
            if end_s > self.setup.busy_s:
                over_s[cause.fault] = max(end_s, over_s.get(cause.fault, 0.0))
        return over_s

    def under_fault(self) -> float:
        """Give the share of the episodes that start after each fault that is cut short begins, and in whole rounds."""
        begun_s = max((self._last_onset_s(fault) for fault in self.cut_short), default=0.0)
        begun = float(begun_s == 0) if begun_s >= self.setup.busy_s else 1 - begun_s / self.setup.busy_s
        return round(min(begun, self.rounds.whole if self.rounds else 1.0), 6)

    def aftermaths_s(self) -> dict[str, float]:
        """For each fault that is not scripted, how long the harm of one firing can go on after it."""
        unscripted = [each for each in self.causes if each.fault.timing != "scripted"]
        return {
            each.fault.label: after_s
            for each in unscripted
            if 0 < (after_s := each.reach_s + self._keeps_senders_away_s(each)) < math.inf
            if each.fault.timing != "always" or any(self._sets_off(other, each) for other in unscripted)
        }

    def warnings(self) -> Iterator[str]:
        for fault, over_s in self.cut_short.items():
            if self._never_begins(self._last_onset_s(fault)):
                last = " for the last time" if fault.stagger or len(fault.at or ()) > 1 else ""
                yield f"In {self.name}, the run is over before the {fault.label} begins{last}."
            else:
                until = f"until {show_seconds(over_s)}" if over_s < math.inf else "for good"
                yield (
                    f"In {self.name}, the {listing(self._with_what_it_sets_off(fault))} can do harm {until}, which is "
                    "after the last episode starts. The results hold only part of that harm."
                )
        if self.rounds and 0 < self.rounds.whole < _NEARLY_ALL:
            yield (
                f"In {self.name}, only {show_percent(self.rounds.whole)}% of the episodes lie in whole rounds of "
                f"{self.rounds.what}, so the shares of a longer run may differ. Run more episodes."
            )
        if labels := list(dict.fromkeys(each.fault.label for each in self.causes if _builds_up(each))):
            yield (
                f"In {self.name}, the {listing(labels)} can take more the longer a run lasts, so the results hold for "
                f"{show_seconds(self.setup.busy_s)} of traffic and not for more."
            )

    def _last_onset_s(self, fault: Fault) -> float:
        return max(cause.at_s or 0.0 for cause in self.causes if cause.fault is fault)

    def _never_begins(self, at_s: float) -> bool:
        return at_s > self.setup.busy_s + self.setup.drain

    def _with_what_it_sets_off(self, fault: Fault) -> list[str]:
        own = [cause for cause in self.causes if cause.fault is fault]
        set_off = [each.fault.label for each in self._lingering if any(self._sets_off(cause, each) for cause in own)]
        return list(dict.fromkeys([fault.label, *set_off]))

    def _reach_s(self, cause: Cause) -> float:
        set_off_s = [each.reach_s for each in self._lingering if self._sets_off(cause, each)]
        return max([cause.reach_s, *set_off_s]) + self._keeps_senders_away_s(cause)

    def _keeps_senders_away_s(self, cause: Cause) -> float:
        """Say for how long after it a hop may still be told to wait, or be suspended."""
        refusing = {part.hop or part.name for part in cause.refusing}
        for name in reversed(self.topology.hop_chain()):
            hop = self.topology.hops[name]
            if hop.passes_refusals_on and not refusing.isdisjoint(hop.destinations):
                refusing.add(name)
        retries = [hop.retry for hop in self.topology.hops.values() if not refusing.isdisjoint(hop.destinations)]
        return max((retry.suspend + cause.fault.harm.retry_after_s for retry in retries), default=0.0)

    def _sets_off(self, cause: Cause, lingering: Cause) -> bool:
        """A fault with no timing, such as a writer that gets stuck, is set off when its target refuses a write."""
        if cause.fault is lingering.fault:
            return False
        return any(part in cause.refusing or self._passes_refusals_on(part) for part in lingering.members)

    def _passes_refusals_on(self, part: Component) -> bool:
        return self.topology.hops[part.family].passes_refusals_on if part.sort == "hop" else part.sort == "agent"


def _builds_up(cause: Cause) -> bool:
    harm = cause.fault.harm
    return (harm.cumulative and harm is not UNSTATED) or (cause.reaches_back and cause.fault.timing != "scripted")
