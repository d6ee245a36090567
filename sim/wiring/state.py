"""What a topology's wiring alone says about a state in which some components have failed."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from logwitness.sim.wiring.failures import Wiring
from logwitness.stores.causes import Cause
from logwitness.stores.component import Component
from logwitness.stores.fault_tree import Event, Losing, Refusing, Unless


class Failed(NamedTuple):
    refusing: Collection[Component]
    losing: Collection[Component]

    @classmethod
    def during(cls, causes: Collection[Cause]) -> "Failed":
        """A cause that takes only some records counts as taking all."""
        refusing = {part for cause in causes for part in cause.refusing}
        return cls(refusing, losing={part for cause in causes for part in cause.losing})


class States:
    """Many states, for which the fault trees are walked only once. In a set of states, bit n stands for state n."""

    def __init__(self, wiring: Wiring, failed: Sequence[Failed]) -> None:
        self.wiring, self.failed = wiring, failed
        self._refusing: dict[Component, int] = defaultdict(int)
        self._losing: dict[Component, int] = defaultdict(int)
        self._known: dict[Event, int] = {}
        for number, (refusing, losing) in enumerate(failed):
            for part in refusing:
                self._refusing[part] |= 1 << number
            for part in losing:
                self._losing[part] |= 1 << number

    def where(self, event: Event) -> int:
        """Give the set of states in which the event happens."""
        if isinstance(event, Refusing):
            return self._refusing[event.component]
        if isinstance(event, Losing):
            return self._losing[event.component]
        if event not in self._known:
            if isinstance(event, Unless):
                self._known[event] = self.where(event.event) & ~self.where(event.exception)
            else:
                self._known[event] = _in_at_least(event.count, [self.where(each) for each in event.inputs])
        return self._known[event]

    @cached_property
    def stalled(self) -> dict[str, int]:
        """For each hop, the states in which some instance of it is up, and cannot pass its records on."""
        stalled: dict[str, int] = defaultdict(int)
        for hop in self.wiring.hops:
            stalled[hop.component.name] |= self.where(hop.onward.refused) & ~self._refusing[hop.component]
        return stalled


def _in_at_least(count: int, sets: list[int]) -> int:
    every_state = -1
    reached = [every_state] + [0] * count  # At n, the states that are in at least n of the sets so far.
    for states in sets:
        for n in range(count, 0, -1):
            reached[n] |= reached[n - 1] & states
    return reached[count]


class State:
    """One of a list of states."""

    def __init__(self, states: States, number: int) -> None:
        self.wiring, self._states, self._bit = states.wiring, states, 1 << number
        self.refusing, self.losing = states.failed[number]

    @classmethod
    def of(cls, wiring: Wiring, failed: Failed) -> "State":
        return cls(States(wiring, [failed]), 0)

    @classmethod
    def during(cls, wiring: Wiring, causes: Collection[Cause]) -> "State":
        """Give the state in which these causes are active."""
        return cls.of(wiring, Failed.during(causes))

    def happens(self, event: Event) -> bool:
        return bool(self._states.where(event) & self._bit)

    def stalled_hops(self) -> set[str]:
        """Name the hops that are up, and of which some instance cannot pass its records on."""
        return {name for name, states in self._states.stalled.items() if states & self._bit}

    def silent_shares(self) -> list[float]:
        """Give, for each role, the share of its replicas whose records get nowhere."""
        silent = [self.happens(event) for event in self.wiring.silent.values()]
        shares: list[float] = np.reshape(silent, (len(self.wiring.layout.roles), -1)).mean(axis=1).tolist()
        return shares

    def dark_share(self) -> float:
        """Give the share of episodes with a dark duty while the state lasts, if nothing is held over for later."""
        return self.wiring.workflow.dark_share(self.silent_shares())
