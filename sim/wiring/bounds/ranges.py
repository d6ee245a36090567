"""The range of a topology's unjudgeable share.

Its low end counts the episodes in which a duty is surely dark, and its high end those in which one possibly is.
"""

import math
from collections.abc import Collection, Sequence
from functools import cached_property

import msgspec
import numpy as np

from logwitness.sim.wiring.bounds.context import AT_SOURCE, ERASURE, Context
from logwitness.sim.wiring.bounds.diagram import NEVER, UNKNOWN, Maybe, Node, TooLargeError
from logwitness.sim.wiring.bounds.episodes import Write
from logwitness.sim.wiring.bounds.paths import Paths
from logwitness.sim.wiring.bounds.skippers import Skippers
from logwitness.sim.wiring.queues import Queues
from logwitness.stores.causes import Cause

_WIDEST_FOR_AN_ESTIMATE = 1.5  # The high end over the low end.
_DEVIATIONS = 4
_UNSEEN = 7  # So many episodes of a sample hardly ever all escape something.
_NEXT_TO_NOTHING = 1e-30


class Range(msgspec.Struct, frozen=True):
    """The expected share lies between the two ends. A run's own figure scatters around that."""

    low: float
    high: float

    @property
    def estimate(self) -> float | None:
        """Its middle, if it is narrow enough for that to be more than a guess."""
        return _rounded((self.low + self.high) / 2) if self.high <= _WIDEST_FOR_AN_ESTIMATE * self.low else None

    @property
    def figure(self) -> float:
        """One number to rank it by, which errs on the high side."""
        return self.high if self.estimate is None else self.estimate


ANYTHING = Range(0.0, 1.0)


class Bounds:
    def __init__(self, queues: Queues, causes: Sequence[Cause] | None = None) -> None:
        """If `causes` are given, no other ever fires."""
        self.queues, self.setup, self.causes = queues, queues.setup, queues.causes if causes is None else causes
        self.context = Context(queues)
        self.diagram, self.episodes = self.context.diagram, self.context.episodes
        self._skippers = Skippers(self.context)
        self._too_late: dict[Write, Maybe] = {}
        self._chosen: dict[int, list[Node]] = {}

    def range(self, causes: Collection[Cause] | None = None, *, erasure: bool = False) -> Range:
        """Bound the unjudgeable share, or what it would be with only these causes, and perhaps with erasure."""
        if self._dark is None:
            return ANYTHING
        owners = None if causes is None else {cause.stream for cause in causes}
        if erasure and owners is not None:
            owners.add(ERASURE)
        surely, possibly = (self.diagram.chance(node, owners) for node in self._dark)
        low, high = float(np.mean(surely)) - self._margin(surely), float(np.mean(possibly)) + self._margin(possibly)
        if not self.queues.calm or self.context.may_jam:
            high = 1.0
        return Range(_rounded(low if low > _NEXT_TO_NOTHING else 0.0), _rounded(min(max(high, low), 1.0)))

    @property
    def too_large(self) -> bool:
        return self._dark is None

    def _margin(self, chances: np.ndarray) -> float:
        """Allow for the episodes being a sample. They are spread evenly, so the error shows between neighbours."""
        if self.episodes.are_all:
            return 0.0
        error = math.sqrt(float(np.mean(np.diff(chances) ** 2)) / 2 / chances.size) if chances.size > 1 else 0.0
        return _DEVIATIONS * error + (_UNSEEN / self.episodes.count if self.context.singles_out else 0.0)

    @cached_property
    def _dark(self) -> Maybe | None:
        try:
            return self._some_duty_is_dark()
        except (TooLargeError, RecursionError):
            return None

    def _some_duty_is_dark(self) -> Maybe:
        paths, diagram, layout = Paths(self.context, self.causes, self._skippers), self.diagram, self.queues.layout
        if not all(each.group.is_stated for each in layout.topology.groups()):
            return UNKNOWN
        by_duty: dict[int, list[Maybe]] = {}
        for write in self.episodes.writes:
            writers = [writer for writer in layout.writers if writer.role == layout.roles[write.role]]
            lost = {column: [paths.lost(writer, write, column) for writer in writers] for column in write.duties}
            for duty in dict.fromkeys(write.duties.values()):
                records = [self._with_loss_at_source(write, lost[n]) for n, of in write.duties.items() if of == duty]
                by_replica = [diagram.both(*of_replica) for of_replica in zip(*records, strict=True)]
                by_duty.setdefault(duty, []).append(self._of_the_chosen_replica(write.role, by_replica))
        dark = diagram.either(*(diagram.both(*accounts) for accounts in by_duty.values()))
        moved = paths.moved()
        return Maybe(diagram.unless(dark.surely, moved), diagram.any_of([dark.possibly, paths.held_up(), moved]))

    def _with_loss_at_source(self, write: Write, by_replica: list[Maybe]) -> list[Maybe]:
        diagram, setup = self.diagram, self.setup
        gone = diagram.any_of([diagram.draw(setup.record_loss, AT_SOURCE), self._skippers.withholds(write.role)])
        return [diagram.either(Maybe(gone, gone), self._after_the_end(write), each) for each in by_replica]

    def _after_the_end(self, write: Write) -> Maybe:
        episodes, transit_s = self.episodes, self.queues.transit_s
        if self.setup.horizon or np.max(write.after_s + write.slack_s) + transit_s <= self.setup.drain:
            return NEVER
        if write not in self._too_late:
            surely = self.context.flagged(episodes.earliest_s(write) > episodes.end_s + 1e-6, AT_SOURCE)
            possibly = self.context.flagged(episodes.latest_s(write) + transit_s > episodes.end_s, AT_SOURCE)
            self._too_late[write] = Maybe(surely, possibly)
        return self._too_late[write]

    def _of_the_chosen_replica(self, role: int, by_replica: list[Maybe]) -> Maybe:
        if len(set(by_replica)) == 1:
            return by_replica[0]
        if role not in self._chosen:
            self._chosen[role] = self.diagram.one_of([1 / len(by_replica)] * len(by_replica))
        chosen = [Maybe(node, node) for node in self._chosen[role]]
        return self.diagram.either(*map(self.diagram.both, chosen, by_replica))


def _rounded(share: float) -> float:
    return float(f"{share:.6g}")
