"""When a record surely, and when it possibly, reaches no store: the fault trees again, with hops' limits in them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from logwitness.sim.wiring.bounds.context import Context
from logwitness.sim.wiring.bounds.crowding import Crowding
from logwitness.sim.wiring.bounds.diagram import NEVER, NO, UNKNOWN, YES, Maybe, Node
from logwitness.sim.wiring.bounds.episodes import Write
from logwitness.sim.wiring.bounds.exposure import DrawnExposure, Exposure
from logwitness.sim.wiring.bounds.in_step import InStep
from logwitness.sim.wiring.bounds.saving import Savings
from logwitness.sim.wiring.bounds.scheduled import Recurring, Scripted
from logwitness.sim.wiring.bounds.skippers import Skippers
from logwitness.sim.wiring.bounds.timed import Random, Timed
from logwitness.stores.causes import Cause
from logwitness.stores.component import Component, Writer
from logwitness.stores.fault_tree import Event, Failures, Gate, Unless, any_of
from logwitness.stores.routes.route import Group, Route

_MANY_ROUNDS = 50


class Fate(NamedTuple):
    """What becomes of one record at a store, a hop or a route. The parts are those of `Failures`."""

    lost: Maybe
    refused: Maybe
    silent: Maybe
    blocked: Maybe = NEVER


class Paths:
    def __init__(self, context: Context, causes: Sequence[Cause], skippers: Skippers) -> None:
        self.context, self.skippers = context, skippers
        self.exposures_at: dict[Component, list[Exposure]] = defaultdict(list)
        self.timed: list[Timed] = []
        self._moving: list[Timed] = []
        crowding, savings = Crowding(context), Savings(context)
        timed = {cause.stream for cause in context.timed}
        for cause in causes:
            exposure: Exposure = DrawnExposure(context, cause)
            members = cause.members
            if cause.stream in timed:
                exposure = _exposure_type(cause, context)(context, cause, crowding, savings.from_cause_s(cause))
                self.timed.append(exposure)
                if cause in context.moving:  # Any episode that meets it may be dark, so only its reach back is left.
                    self._moving.append(exposure)
                    members = cause.erased_stores
            for part in sorted(members, key=repr):
                self.exposures_at[part].append(exposure)
        self._records: dict[tuple[Writer, Write, int], Maybe] = {}

    def lost(self, writer: Writer, write: Write, column: int) -> Maybe:
        if not self.context.splits_writes:  # The records of a write fare alike, but for being erased duty by duty.
            erased = self.context.queues.layout.meets_erasure
            column = min(each for each, duty in write.duties.items() if not erased or duty == write.duties[column])
        if (writer, write, column) not in self._records:
            self._records[writer, write, column] = _Path(self, writer, write, column).lost()
        return self._records[writer, write, column]

    def held_up(self) -> Node:
        """Say when agents that were made to wait may meet trouble that their own times would have spared them."""
        blocking = [each for each in self.timed if each.stall.blocks_agents]
        writes = self.context.episodes.writes
        return self.context.diagram.any_of(each.outlasts(write).spills for each in blocking for write in writes)

    def moved(self) -> Node:
        """Say when an episode's turns, or the load beside them, may have gone to other replicas or have waited."""
        context = self.context
        until_s, waited_s = context.episodes.last_write_s + context.queues.transit_s, context.queues.pass_s
        near = (each.meets(-waited_s if each.stall.holds_turns else 0.0, until_s) for each in self._moving)
        return context.diagram.any_of(near)


def _exposure_type(cause: Cause, context: Context) -> type[Timed]:
    if cause.fault.every:
        return InStep if context.setup.horizon or _drawn_time_matters(cause, context) else Recurring
    return Random if cause.comes_and_goes else Scripted


def _drawn_time_matters(cause: Cause, context: Context) -> bool:
    """Say whether other seeds, which would have it recur at other times, may lose a very different share."""
    setup = context.setup
    has_company = any(each.index != cause.index and each.fault.timing != "random" for each in context.timed)
    is_patchy = setup.busy_s < _MANY_ROUNDS * cause.cycle_s or cause.fault.down.mean < setup.arrivals.gap.mean
    return cause.at_s is None and (has_company or is_patchy or setup.traffic is not None)


class _Path:
    """The way of one record of one writer."""

    def __init__(self, paths: Paths, writer: Writer, write: Write, column: int) -> None:
        self.paths, self.writer, self.write, self.column = paths, writer, write, column
        self.diagram, self.layout = paths.context.diagram, paths.context.queues.layout
        self._fates: dict[str, Fate] = {}
        self._met: list[Exposure] = []
        """The causes at the parts that have been worked out, which include all behind the one that is in hand."""

    def lost(self) -> Maybe:
        onward = self._of_route(self.layout.topology.routes[self.writer.role], self.writer.component)
        return self.diagram.either(onward.lost, self._of_part(self.writer.component).lost)

    def _of_route(self, route: Route, sender: Component) -> Fate:
        if not isinstance(route, str):
            return self._of_group(route, sender)
        part = self.layout.instance(route, self.writer)
        if route not in self._fates:
            self._fates[route] = self._of_hop(part) if part.sort == "hop" else self._of_part(part)
        if (link := part.link_from(sender)) not in self.paths.exposures_at:
            return self._fates[route]
        onward, cut, either = self._fates[route], self._of_part(link), self.diagram.either
        return Fate(
            lost=either(cut.lost, onward.lost),
            refused=either(cut.refused, onward.refused),
            silent=self._unless(onward.silent, cut.refused),
            blocked=either(cut.blocked, onward.blocked),
        )

    def _of_group(self, group: Group, sender: Component) -> Fate:
        """Have the route build its trees on stand-ins for its members' failures, and then put those in."""
        known: dict[Event, Maybe] = {}
        members = []
        for member in group.members:
            stand_ins = Failures(*(any_of([]) for _ in Failures._fields))
            known.update(zip(stand_ins, self._of_route(member, sender), strict=True))
            members.append(stand_ins)

        def value(event: Event) -> Maybe:
            if event not in known:
                if isinstance(event, Unless):
                    known[event] = self._unless(value(event.event), value(event.exception))
                else:
                    assert isinstance(event, Gate)
                    known[event] = self.diagram.at_least(event.count, [value(each) for each in event.inputs])
            return known[event]

        best, worst = (map(value, trees) for trees in (group.sure_failures(members), group.failures(members)))
        return Fate(*(Maybe(low.surely, high.possibly) for low, high in zip(best, worst, strict=True)))

    def _of_part(self, part: Component) -> Fate:
        """Say what the faults at one component do, and what a skipper does there."""
        either = self.diagram.either
        refusals, drops, discards, erasures, delays = [], [], [], [], []
        for exposure in self.paths.exposures_at[part]:
            self._met.append(exposure)
            harm, taken = exposure.harm, exposure.takes(self.write, self.column)
            if harm.refuses:
                refusals.append(Maybe(taken.surely, YES) if harm.retried_in_vain else taken)
            if harm.drops:
                drops.append(taken)
            if harm.discards:
                discards.append(taken)
            if harm.delay:
                delays.append(Maybe(NO, taken.possibly))
            if part in exposure.cause.erased_stores:
                erasures.append(exposure.erases_later(self.write))
            if part in exposure.cause.unflushed_stores:
                erasures.append(Maybe(NO, exposure.begins(self.write)))
        if part.sort == "store":
            erasures.append(self.paths.skippers.erases(self.write.duties[self.column], part.name, self.write))
        late = either(*delays)
        refused = either(self._unless(either(*refusals), Maybe(NO, either(*discards).possibly)), late)
        hidden = either(*discards, *erasures)
        return Fate(either(*drops, hidden), refused, self._unless(hidden, refused), late)

    def _of_hop(self, part: Component) -> Fate:
        diagram, hop = self.diagram, self.layout.topology.hops[part.name]
        onward, own = self._of_route(hop.to, part), self._of_part(part)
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
        late = [self._of_route(name, part).blocked.possibly for name in hop.destinations]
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
        drawn = [each for each in self._met if isinstance(each, DrawnExposure) and each.harm.refuses]
        return [
            *(each.takes(self.write, self.column).possibly for each in drawn),
            *(each.outlasts(self.write).at_all for each in stalling),
        ]

    def _caught(self, part: Component) -> Iterator[Node]:
        """Yield the events that the hop fails while the record passes through, and erases it or keeps it too long."""
        queue = self.layout.topology.hops[part.name].queue
        for each in self.paths.exposures_at[part]:
            if not isinstance(each, Timed):
                if each.cause.fault.timing == "per_turn":
                    yield each.begins(self.write)
            elif each.harm.halts and not each.harm.refuses:  # It goes on taking records in.
                yield each.hits(self.write, 0).possibly
            elif queue.is_emptied_by(each.harm) and not each.stall.flushes(part.name, each.harm.grace_s):
                yield each.begins(self.write)
            elif each.harm.halts:
                yield self.diagram.all_of([each.begins(self.write), each.outlasts(self.write).spills])

    def _unless(self, event: Maybe, exception: Maybe) -> Maybe:
        unless = self.diagram.unless
        return Maybe(unless(event.surely, exception.possibly), unless(event.possibly, exception.surely))
