"""When a record surely, and when it possibly, reaches no store: the fault trees again, with hops' limits in them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from logwitness.sim.wiring.bounds.context import Context
from logwitness.sim.wiring.bounds.crowding import Crowding
from logwitness.sim.wiring.bounds.diagram import NEVER, NO, UNKNOWN, Maybe, Node
from logwitness.sim.wiring.bounds.episodes import Write
from logwitness.sim.wiring.bounds.exposure import Drawn, Exposure
from logwitness.sim.wiring.bounds.saving import Savings
from logwitness.sim.wiring.bounds.timed import Random, Scripted, Timed
from logwitness.stores.causes import Cause
from logwitness.stores.component import Component, Writer
from logwitness.stores.fault_tree import Event, Failures, Gate, Unless, any_of
from logwitness.stores.faults.harm import Erases
from logwitness.stores.routes.route import Group, Route


class Fate(NamedTuple):
    """What becomes of one record at a store, a hop or a route. The parts are those of `Failures`."""

    lost: Maybe
    refused: Maybe
    silent: Maybe
    blocked: Maybe = NEVER


class Paths:
    def __init__(self, context: Context, causes: Sequence[Cause]) -> None:
        self.context = context
        self.exposures_at: dict[Component, list[Exposure]] = defaultdict(list)
        self.timed: list[Timed] = []
        crowding, savings = Crowding(context), Savings(context)
        timed = {cause.stream for cause in context.timed}
        for cause in causes:
            exposure: Exposure = Drawn(context, cause)
            if cause.stream in timed:
                kind = Random if cause.fault.at is None else Scripted
                self.timed.append(exposure := kind(context, cause, crowding, savings.from_cause_s(cause)))
            for part in sorted(cause.members, key=repr):
                self.exposures_at[part].append(exposure)
        self._records: dict[tuple[Writer, Write, int], Maybe] = {}

    def lost(self, writer: Writer, write: Write, column: int) -> Maybe:
        if not self.context.splits_writes:
            column = 0  # All the records of a write fare alike.
        if (writer, write, column) not in self._records:
            self._records[writer, write, column] = _Path(self, writer, write, column).lost()
        return self._records[writer, write, column]

    def held_up(self) -> Node:
        """Say when agents that were made to wait may meet trouble that their own times would have spared them."""
        blocking = [each for each in self.timed if each.stall.blocks_agents]
        writes = self.context.episodes.writes
        return self.context.diagram.any_of(each.outlasts(write).spills for each in blocking for write in writes)


class _Path:
    """The way of one record of one writer."""

    def __init__(self, paths: Paths, writer: Writer, write: Write, column: int) -> None:
        self.paths, self.writer, self.write, self.column = paths, writer, write, column
        self.diagram, self.layout = paths.context.diagram, paths.context.queues.layout
        self._fates: dict[str, Fate] = {}
        self._met: list[Exposure] = []
        """The causes at the parts that have been worked out, which include all behind the one that is in hand."""

    def lost(self) -> Maybe:
        onward = self._of_route(self.layout.topology.routes[self.writer.role])
        return self.diagram.either(onward.lost, self._of_part(self.writer.component).lost)

    def _of_route(self, route: Route) -> Fate:
        if not isinstance(route, str):
            return self._of_group(route)
        if route not in self._fates:
            part = self.layout.instance(route, self.writer)
            self._fates[route] = self._of_hop(part) if part.sort == "hop" else self._of_part(part)
        return self._fates[route]

    def _of_group(self, group: Group) -> Fate:
        """Have the route build its trees on stand-ins for its members' failures, and then put those in."""
        known: dict[Event, Maybe] = {}
        members = []
        for member in group.members:
            stand_ins = Failures(*(any_of([]) for _ in Failures._fields))
            known.update(zip(stand_ins, self._of_route(member), strict=True))
            members.append(stand_ins)

        def value(event: Event) -> Maybe:
            if event not in known:
                if isinstance(event, Unless):
                    known[event] = self._unless(value(event.event), value(event.exception))
                else:
                    assert isinstance(event, Gate)
                    known[event] = self.diagram.at_least(event.count, [value(each) for each in event.inputs])
            return known[event]

        return Fate(*map(value, group.failures(members)))

    def _of_part(self, part: Component) -> Fate:
        """Say what the faults at one component do."""
        either, refusals, drops, discards, erasures, delays = self.diagram.either, [], [], [], [], []
        for exposure in self.paths.exposures_at[part]:
            self._met.append(exposure)
            harm, taken = exposure.harm, exposure.takes(self.write, self.column)
            if harm.refuses:
                refusals.append(taken)
            if harm.drops:
                drops.append(taken)
            if harm.discards:
                discards.append(taken)
            if harm.delay:
                delays.append(Maybe(NO, taken.possibly))
            if part in exposure.cause.erased_stores:
                erasures.append(exposure.erases_later(self.write))
        late = either(*delays)
        refused = either(self._unless(either(*refusals), Maybe(NO, either(*discards).possibly)), late)
        hidden = either(*discards, *erasures)
        return Fate(either(*drops, hidden), refused, self._unless(hidden, refused), late)

    def _of_hop(self, part: Component) -> Fate:
        diagram, hop = self.diagram, self.layout.topology.hops[part.name]
        onward, own = self._of_route(hop.to), self._of_part(part)
        if not self.paths.context.queues.loads[part.name].calm or part.name in self.paths.context.may_jam:
            answers = UNKNOWN if hop.passes_refusals_on else NEVER
            refused, lost = diagram.either(own.refused, answers), diagram.either(own.lost, onward.lost, UNKNOWN)
            return Fate(lost, refused, self._unless(lost, refused), diagram.either(own.blocked, answers))
        stalling, stalled = self._stalls(part, onward)
        spilled = diagram.all_of([stalled, diagram.any_of(each.outlasts(self.write).spills for each in stalling)])
        not_retried = diagram.any_of(self._not_retried(stalling))
        dropped = diagram.any_of([spilled, diagram.all_of([onward.lost.possibly, not_retried]), *self._caught(part)])
        lost_inside = Maybe(onward.lost.surely, diagram.any_of([onward.silent.possibly, dropped]))

        if hop.ack == "delivered":
            told = Maybe(diagram.unless(onward.refused.surely, own.silent.possibly), diagram.any_of([stalled, dropped]))
            waits, hidden = stalled, onward.silent
        else:
            told = Maybe(NO, self._full(part, stalling, stalled, spilled) if hop.queue.pushes_back else NO)
            waits, hidden = told.possibly if hop.queue.when_full == "block" else NO, lost_inside
        refused, lost = diagram.either(own.refused, told), diagram.either(own.lost, lost_inside)
        silent = self._unless(Maybe(lost.surely, diagram.either(own.silent, hidden).possibly), refused)
        return Fate(lost, refused, silent, diagram.either(own.blocked, Maybe(NO, waits)))

    def _stalls(self, part: Component, onward: Fate) -> tuple[list[Timed], Node]:
        """Give the timed causes that can keep records waiting in a hop, and the event that one does."""
        hop, met = self.layout.topology.hops[part.name], [each for each in self._met if isinstance(each, Timed)]
        swamping = [each for each in self.paths.timed if part.name in each.stall.swamped]
        refusing = [each for each in met if part.name in each.stall.grace_s]
        late = [self._fates[name].blocked.possibly for name in hop.destinations]
        near = [each.hits(self.write, 0).possibly for each in swamping]
        return [*swamping, *refusing], self.diagram.any_of([onward.refused.possibly, *late, *near])

    def _full(self, part: Component, stalling: list[Timed], stalled: Node, spilled: Node) -> Node:
        """Say when a hop's queue is possibly full. It may be wherever a firing has outlasted all that hops can save."""
        load = self.paths.context.queues.loads[part.name]
        if load.hop.queue.blocks_for_good:  # That is no harm in itself.
            return stalled
        outlasted = self.diagram.any_of(each.hits(self.write, 0).surely for each in stalling if load.can_overflow)
        return self.diagram.any_of([spilled, self.diagram.all_of([stalled, outlasted])])

    def _not_retried(self, stalling: list[Timed]) -> list[Node]:
        """Give the events that a refusal is for good, or outlasts the retries."""
        drawn = [each for each in self._met if isinstance(each, Drawn) and each.harm.refuses]
        return [
            *(each.takes(self.write, self.column).possibly for each in drawn),
            *(each.outlasts(self.write).at_all for each in stalling),
        ]

    def _caught(self, part: Component) -> Iterator[Node]:
        """Yield the events that the hop fails while the record passes through, and erases it or keeps it too long."""
        on_disk = self.layout.topology.hops[part.name].queue.storage == "disk"
        erasing = (Erases.DISK,) if on_disk else (Erases.DISK, Erases.MEMORY)
        for each in self.paths.exposures_at[part]:
            if not isinstance(each, Timed):
                continue
            if each.harm.halts and not each.harm.refuses:  # It goes on taking records in.
                yield each.hits(self.write, 0).possibly
            elif each.harm.erases in erasing:
                yield each.begins(self.write)
            elif each.harm.halts:
                yield self.diagram.all_of([each.begins(self.write), each.outlasts(self.write).spills])

    def _unless(self, event: Maybe, exception: Maybe) -> Maybe:
        unless = self.diagram.unless
        return Maybe(unless(event.surely, exception.possibly), unless(event.possibly, exception.surely))
