"""When a cause surely, and when it possibly, takes a record. This is the part for causes that are drawn."""

from abc import ABC, abstractmethod

from logwitness.sim.wiring.bounds.context import Context, WrittenRecord
from logwitness.sim.wiring.bounds.diagram import NO, Maybe, Node
from logwitness.sim.wiring.bounds.episodes import Write
from logwitness.stores.causes import Cause


class Exposure(ABC):
    """It must be asked about writes in order of time."""

    def __init__(self, context: Context, cause: Cause) -> None:
        self.context, self.cause, self.diagram = context, cause, context.diagram
        self.harm, self.owner = cause.fault.harm, cause.stream
        self.hops_before = context.hops_before(cause)
        self._takes: dict[tuple[Write, int], Maybe] = {}

    def takes(self, write: Write, column: int) -> Maybe:
        if (write, column) not in self._takes:
            picks = self.cause.fault.picks(WrittenRecord(self.context, self.cause, write, column))
            surely = self.context.flagged(picks.surely)
            if self.harm.selective and self.context.agents_may_wait:
                surely = NO
            picked = Maybe(surely, self.diagram.any_of([surely, self.context.flagged(picks.possibly)]))
            self._takes[write, column] = self.diagram.both(self.hits(write, column), picked)
        return self._takes[write, column]

    @abstractmethod
    def hits(self, write: Write, column: int) -> Maybe:
        """Say when its timing hits the record."""

    @abstractmethod
    def begins(self, write: Write) -> Node:
        """Say when it possibly begins while the write is on its way, or before its store has flushed it."""

    @abstractmethod
    def erases_later(self, write: Write) -> Maybe:
        """Say when it begins after the write has been stored, and before the run ends."""

    def _draw(self, chance: float) -> Node:
        return self.diagram.draw(chance, self.owner)


class DrawnExposure(Exposure):
    """A cause that is drawn for each episode, record, write or turn, or that is always active."""

    def __init__(self, context: Context, cause: Cause) -> None:
        super().__init__(context, cause)
        self._draws: dict[object, Node] = {}

    def hits(self, write: Write, column: int) -> Maybe:
        timing, context = self.cause.fault.timing, self.context
        if timing == "per_turn":
            return Maybe(NO, self._once("turns", self._near_a_firing))
        if self.harm.reach_s and timing != "always":
            return Maybe(NO, self._once("reach", 1.0))
        if timing == "per_write" and self.hops_before:
            # The episode's writes may share a batch, and each may be cut in two.
            return Maybe(NO, self._once("batches", self._any_of(2 * len(context.episodes.writes))))
        own = self._own(write, column)
        if timing == "per_write":
            other_splitters = context.splits_writes - (1 if self.harm.selective else 0)
            may_differ = len(self.cause.members) > 1 and other_splitters > 0
            return Maybe(NO if may_differ else own, own)
        return self._with_its_batch(write, own) if self.harm.rejects_batch else Maybe(own, own)

    def begins(self, write: Write) -> Node:
        return self.hits(write, 0).possibly

    def erases_later(self, write: Write) -> Maybe:
        return Maybe(NO, self._once("later turns", 1.0))

    def _own(self, write: Write, column: int) -> Node:
        key = {"per_record": (write, column), "per_write": write}.get(self.cause.fault.timing)
        return self._once(key, self.cause.share)

    def _with_its_batch(self, write: Write, own: Node) -> Maybe:
        context = self.context
        in_write = self.diagram.any_of(self._own(write, column) for column in write.duties)
        if self.hops_before:
            largest = max(batch.records for batch in context.largest_batches(self.cause))
            others = self._once("batches", self._any_of(2 * len(context.episodes.writes) * largest))
            return Maybe(own, self.diagram.any_of([in_write, others]))
        turn = context.setup.workflow.records(context.setup.agents.roles[write.role])
        unseen = turn.total - len(write.duties) if self.cause.fault.timing == "per_record" else 0
        others = self._once(("others", write), self._any_of(unseen))
        is_intact = not context.loses_at_source and context.splits_writes <= 1
        return Maybe(in_write if is_intact else own, self.diagram.any_of([in_write, others]))

    @property
    def _near_a_firing(self) -> float:
        """Bound the chance that a fault timed by turns is active, or being got over, while a write is on its way."""
        context, down_s = self.context, self.cause.fault.down.longest
        if context.timed or context.stall(self.cause).may_jam or context.topology.can_block:
            return 1.0
        turns = len(context.setup.agents.roles) + 1
        near_s = context.queues.transit_s + down_s + float(context.stall(self.cause).recovery_s(down_s))
        near_s += self.cause.unflushed_s
        per_write = 1 + context.setup.arrivals.peak_rate * turns * near_s
        return min(1.0, self.cause.share * turns * (per_write + (turns - 1 if near_s else 0)))

    def _any_of(self, draws: float) -> float:
        return float(1 - (1 - self.cause.share) ** draws)

    def _once(self, key: object, chance: float) -> Node:
        if key not in self._draws:
            self._draws[key] = self._draw(chance)
        return self._draws[key]
