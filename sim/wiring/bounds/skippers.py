"""What skippers do to the records: keep their own back, and erase those about their duty."""

from functools import cached_property

import numpy as np

from logwitness.base.roles import skip_rates
from logwitness.sim.wiring.bounds.context import AT_SOURCE, ERASURE, Context
from logwitness.sim.wiring.bounds.diagram import NEVER, NO, Maybe, Node
from logwitness.sim.wiring.bounds.episodes import Write


class Skippers:
    def __init__(self, context: Context) -> None:
        self.context, self.diagram, self.agents = context, context.diagram, context.setup.agents
        self._erasable = [context.topology.erasable_by(role) for role in self.agents.roles]
        self._skips: dict[int, Node] = {}
        self._erases: dict[int, Node] = {}

    def withholds(self, role: int) -> Node:
        """Make the event that one more of a role's records is kept back."""
        if not self.agents.withhold:
            return NO
        return self.diagram.all_of([self._skip_of(role), self.diagram.draw(self.agents.withhold, AT_SOURCE)])

    def erases(self, duty: int, store: str, write: Write) -> Maybe:
        """Say when a record about a duty is erased from a store, if it gets there."""
        if not self.agents.cover_up.erases or store not in self._erasable[duty]:
            return NEVER
        if duty not in self._erases:
            skips = self._skip_of(duty)
            self._erases[duty] = self.diagram.all_of([skips, self.diagram.draw(self.agents.cover_up.erases, ERASURE)])
        return Maybe(self._erases[duty] if self._is_surely_there(write) else NO, self._erases[duty])

    def _is_surely_there(self, write: Write) -> bool:
        """Say whether every episode ends, and the write has by then arrived wherever it ever will."""
        context, queues = self.context, self.context.queues
        may_be_cut_off = np.max(context.episodes.last_write_s) >= context.setup.drain
        if context.moving or context.agents_may_wait or may_be_cut_off:
            return False
        reached = queues.layout.reached[self.agents.roles[write.role]]
        if reached.isdisjoint(queues.loads) and not queues.delayed_s:
            return True
        spare_s = context.episodes.writes[-1].after_s - write.after_s - write.slack_s  # The episode ends no sooner.
        return queues.calm and not queues.causes and bool(np.min(spare_s) >= queues.transit_s)

    def _skip_of(self, role: int) -> Node:
        if role not in self._skips:
            is_independent = self.agents.skips == "independent"
            self._skips[role] = self.diagram.draw(self._rates[role]) if is_independent else self._only_skipper[role]
        return self._skips[role]

    @cached_property
    def _rates(self) -> tuple[float, ...]:
        return skip_rates(self.agents.skip_rate, self.agents.roles)

    @cached_property
    def _only_skipper(self) -> list[Node]:
        return self.diagram.one_of(self._rates)
