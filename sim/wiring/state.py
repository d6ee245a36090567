"""What a topology's wiring alone says about a state in which some components have failed."""

from collections.abc import Collection

import numpy as np

from logwitness.sim.wiring.failures import Wiring
from logwitness.stores.causes import Cause
from logwitness.stores.component import Component
from logwitness.stores.fault_tree import Event, Losing, Refusing, Unless


class State:
    def __init__(self, wiring: Wiring, refusing: Collection[Component], losing: Collection[Component] = ()) -> None:
        self.wiring, self.refusing, self.losing = wiring, refusing, losing
        self._known: dict[Event, bool] = {}

    @classmethod
    def during(cls, wiring: Wiring, causes: Collection[Cause]) -> "State":
        """Give the state in which these causes are active. One that takes only some records counts as taking all."""
        refusing = {part for cause in causes for part in cause.refusing}
        return cls(wiring, refusing, losing={part for cause in causes for part in cause.losing})

    def happens(self, event: Event) -> bool:
        if isinstance(event, Refusing):
            return event.component in self.refusing
        if isinstance(event, Losing):
            return event.component in self.losing
        if event not in self._known:
            if isinstance(event, Unless):
                self._known[event] = self.happens(event.event) and not self.happens(event.exception)
            else:
                self._known[event] = sum(map(self.happens, event.inputs)) >= event.count
        return self._known[event]

    def stalled_hops(self) -> set[str]:
        """Name the hops that are up, and of which some instance cannot pass its records on."""
        running = (hop for hop in self.wiring.hops if hop.component not in self.refusing)
        return {hop.component.name for hop in running if self.happens(hop.onward.refused)}

    def silent_shares(self) -> list[float]:
        """Give, for each role, the share of its replicas whose records get nowhere."""
        silent = [self.happens(event) for event in self.wiring.silent.values()]
        shares: list[float] = np.reshape(silent, (len(self.wiring.layout.roles), -1)).mean(axis=1).tolist()
        return shares

    def dark_share(self) -> float:
        """Give the share of episodes with a dark duty while the state lasts, if nothing is held over for later."""
        return self.wiring.workflow.dark_share(self.silent_shares())
