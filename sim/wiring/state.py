"""What a topology's wiring alone says about a state in which some components have failed."""

import math
from collections import Counter
from collections.abc import Collection

from logwitness.sim.wiring.bounds.diagram import Diagram, TooLargeError
from logwitness.sim.wiring.failures import Wiring
from logwitness.stores.causes import Cause
from logwitness.stores.component import Component, Writer
from logwitness.stores.fault_tree import Event, Losing, Refusing, Unless


class State:
    def __init__(
        self,
        wiring: Wiring,
        refusing: Collection[Component],
        losing: Collection[Component] = (),
        idle: Collection[Writer] = (),
    ) -> None:
        """`idle` replicas take no turns, so nothing of theirs is lost."""
        self.wiring, self.refusing, self.losing, self.idle = wiring, refusing, losing, idle
        self._known: dict[Event, bool] = {}

    @classmethod
    def during(cls, wiring: Wiring, causes: Collection[Cause], idle: Collection[Writer] = ()) -> "State":
        """Give the state in which these causes are active. One that takes only some records counts as taking all."""
        refusing = {part for cause in causes for part in cause.refusing}
        return cls(wiring, refusing, {part for cause in causes for part in cause.losing}, idle)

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
        working = {writer: event for writer, event in self.wiring.silent.items() if writer not in self.idle}
        silent = Counter(writer.role for writer, event in working.items() if self.happens(event))
        replicas = Counter(writer.role for writer in working)
        return [silent[role] / max(replicas[role], 1) for role in self.wiring.layout.roles]

    def dark_share(self) -> float:
        """Give the share of episodes with a dark duty while the state lasts, if nothing is held over for later."""
        shares, diagram = self.silent_shares(), Diagram()
        sources = [self.wiring.workflow.sources(duty) for duty in range(len(shares))]
        silent = [diagram.draw(share) for share in shares]
        try:
            dark = diagram.any_of(diagram.all_of(silent[role] for role in roles) for roles in sources)
        except TooLargeError:  # Duties that share witnesses go dark together, so this errs on the high side.
            return 1 - math.prod(1 - math.prod(shares[role] for role in roles) for roles in sources)
        return round(float(diagram.chance(dark)), 12)
