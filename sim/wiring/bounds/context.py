"""What the bounds on all of a topology's causes have in common."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from logwitness.base.streams import Floats, Stream
from logwitness.seal.chain import END_RECORDS
from logwitness.sim.wiring.bounds.diagram import Diagram, Node
from logwitness.sim.wiring.bounds.episodes import ChosenEpisodes, Write
from logwitness.sim.wiring.flow import Flow
from logwitness.sim.wiring.queues import Queues
from logwitness.sim.wiring.stall import Stall
from logwitness.stores.causes import Cause, moves_turns
from logwitness.stores.faults.timing import TIMED
from logwitness.stores.runtime.queue import Limits

AT_SOURCE = "the source"
"""The owner of the draws that belong to no fault."""
ERASURE = "a skipper that erases"
"""The owner of the draws that decide whether one does, and its name among the weak points."""


class Context:
    def __init__(self, queues: Queues) -> None:
        self.queues, self.setup, self.topology = queues, queues.setup, queues.layout.topology
        self.diagram, self.episodes = Diagram(), ChosenEpisodes(queues.setup)
        self.timed = [cause for cause in queues.causes if cause.fault.timing in TIMED]
        self.moving = moves_turns(queues.layout, self.timed)
        self.singles_out = False
        """Whether some event happens in certain episodes and not in others, so that a sample of them can miss it."""
        self.mean_harms_s: dict[object, float] = {}
        """What has been worked out for one cause, and holds for the many that differ only in their instances."""
        self.shared_events: dict[object, Node] = {}
        self._stalls: dict[object, Stall] = {}

    def flagged(self, flags: ArrayLike, owner: object = None) -> Node:
        """Make the event that happens in just those episodes which are flagged."""
        self.singles_out |= np.ndim(flags) > 0
        return self.diagram.draw(flags, owner)

    def stall(self, cause: Cause) -> Stall:
        refusing = frozenset((part.sort, part.name, part.sender) for part in cause.refusing)
        key = (refusing, cause.index, cause.stream in self.queues.holding_turns)
        if key not in self._stalls:
            self._stalls[key] = Stall.during(self.queues, [cause])
        return self._stalls[key]

    def scripted_length_s(self, cause: Cause) -> Floats:
        """Give how long a scripted cause lasts in each episode's seed."""
        at_s = cause.at_s or 0.0
        return self.episodes.of_each(lambda workload: cause.draw_intervals(workload.seed, at_s).ends[0] - at_s)

    def hops_before(self, cause: Cause) -> set[str]:
        return self.queues.before({part.name for part in cause.members if part.sort != "agent"})

    def largest_batches(self, cause: Cause) -> list[Limits]:
        """For each hop in front of a cause, give the most that one of its batches can hold.

        Batches fill up to their limits after a stall, and otherwise hold what comes while they form.
        """
        largest, largest_record = [], self.largest_record
        for load in (self.queues.loads[name] for name in self.hops_before(cause)):
            gathered = math.inf if self.timed or not load.calm else load.records.most(load.early_s + load.stay_s)
            records = min(gathered, load.records.lump if load.hop.batch.off else load.hop.batch.records)
            largest.append(Limits(records, min(records * largest_record, max(load.hop.batch.bytes, largest_record))))
        return largest

    @cached_property
    def largest_record(self) -> float:
        return max(1.0, *(size.longest for size in self.setup.workflow.sizes))

    def roles_meeting(self, cause: Cause) -> list[int]:
        """List the roles whose records can come to a member of the cause."""
        return [
            index
            for index, (role, reached) in enumerate(self.queues.layout.reached.items())
            if any(
                part.name == role if part.sort == "agent" else part.name in reached and part.role in (None, role)
                for part in cause.members
            )
        ]

    @cached_property
    def agents_may_wait(self) -> bool:
        """Whether a hop can hold the agents up, so that they write later than their work times say."""
        stalls = (self.stall(cause) for cause in self.timed)
        return self.topology.can_block and (not self.queues.calm or any(stall.blocks_agents for stall in stalls))

    @cached_property
    def may_jam(self) -> list[str]:
        """The hops that may never get over some fault."""
        return sorted({name for cause in self.timed for name in self.stall(cause).may_jam})

    @property
    def loses_at_source(self) -> bool:
        return bool(self.setup.record_loss or self.setup.agents.withhold)

    @cached_property
    def splits_writes(self) -> int:
        """The number of causes that can treat the records of one write differently, or pass them on later."""
        return sum(cause.fault.timing == "per_record" or cause.fault.harm.selective for cause in self.queues.causes)


@dataclass(frozen=True)
class WrittenRecord:
    """One record of each episode, as a selective cause meets it."""

    context: Context
    cause: Cause
    write: Write
    column: int

    @property
    def size(self) -> Floats:
        return self.context.episodes.size(self.write, self.column)

    @property
    def youngest_s(self) -> Floats:
        return self._audit_at_s - self.context.episodes.latest_s(self.write)

    @property
    def oldest_s(self) -> Floats:
        return self._audit_at_s - self.context.episodes.earliest_s(self.write)

    @property
    def least_stored(self) -> Floats:
        context = self.context
        is_thinned = context.loses_at_source or context.queues.layout.meets_erasure
        if len(context.queues.causes) > 1 or is_thinned or not self._is_counted:
            return np.zeros(())
        finished_s = context.episodes.earliest_s(self.write) - context.setup.workflow.long_episode_s
        even_s = context.setup.arrivals.even_s(np.maximum(finished_s, 0.0))
        return min(self._inflows, key=lambda flow: flow.rate).least(even_s)

    @property
    def most_stored(self) -> Floats:
        if not self._is_counted:
            return np.asarray(math.inf)
        arrived_s = self.context.episodes.latest_s(self.write) + self.context.queues.transit_s
        return np.asarray(
            max(self._inflows, key=lambda flow: flow.rate).most(self.context.setup.arrivals.even_s(arrived_s))
        )

    @property
    def transit_s(self) -> float:
        return self.context.queues.transit_s

    @property
    def most_batch_records(self) -> float:
        return max(batch.records for batch in self._largest_batches)

    @property
    def most_batch_bytes(self) -> float:
        return max(batch.size for batch in self._largest_batches)

    def episode_draw(self, name: str) -> Floats:
        episodes = self.context.episodes
        return episodes.of_each(lambda workload: Stream(workload.seed, name).uniform(episodes.numbers))

    @property
    def _largest_batches(self) -> list[Limits]:
        context, workflow = self.context, self.context.setup.workflow
        turns = [workflow.records(role).total + END_RECORDS for role in workflow.agents.roles]
        is_regrouped = any(cause.fault.harm.holds_s for cause in context.queues.causes)
        records = workflow.ids.per_episode if is_regrouped else max(turns)
        return [Limits(records, records * context.largest_record), *context.largest_batches(self.cause)]

    @property
    def _audit_at_s(self) -> Floats:
        return self.context.episodes.end_s + self.context.setup.audit.after

    @property
    def _is_counted(self) -> bool:
        """Whether the bytes that come to its members are known. Retries, failovers and stories make them vary."""
        context = self.context
        fails_over = any(each.group.healthy_shares != each.group.load_shares for each in context.topology.groups())
        return not (fails_over or context.moving or context.hops_before(self.cause) or context.setup.agents.trajectory)

    @property
    def _inflows(self) -> list[Flow]:
        setup, topology = self.context.setup, self.context.topology
        sizes = (
            sum(topology.copies(role, [part.name]) * setup.workflow.mean_bytes(role) for role in topology.routes)
            for part in self.cause.members
        )
        spread = setup.arrivals.gap.spread + setup.workflow.size_spread
        return [Flow(setup.arrivals.mean_rate * size, size, spread) for size in sizes if size] or [Flow(0.0, 1.0, 0.0)]
