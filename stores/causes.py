"""Faults expanded to independent causes, each of which affects a set of components together.

`joint` becomes one more failure domain: with downtime q, a cause common to all targets is active for joint·q, and
each target's own cause for (q − joint·q) / (1 − joint·q), which leaves every target down for q in all.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from logwitness.base.distributions import Distribution
from logwitness.base.streams import Floats, Stream
from logwitness.stores.component import Component, Sort, Writer
from logwitness.stores.down_intervals import DownIntervals, alternating, within_run
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import Erases
from logwitness.stores.faults.timing import AT_SET_TIMES, DRAWN, STOPPING, TIMED
from logwitness.stores.layout import Layout
from logwitness.stores.topology import DrawNames

_AT_ONCE = " at once"
_PERIODS_TO_DRIFT = 20


@dataclass(frozen=True)
class Cause:
    fault: Fault
    index: int
    """The fault's position in the topology."""
    target: str
    members: frozenset[Component]
    share: float
    """The share of draws or of time for which it is active. It is 1 if the fault is scripted or always on."""
    cycle_s: float
    """The mean time from one onset to the next, if the timing is random or recurring."""
    stream: str
    """The name of its draws. It says what the cause is, not where it is written, so no other fault moves them."""
    at_s: float | None = None
    """When it begins, if it is scripted, or first begins, if it recurs from a given time."""
    late_s: float = 0.0
    """How long after the fault's first target it begins."""
    phase_stream: tuple[object, ...] = ()
    """The name of the draws of a recurring fault's time, which its targets share."""
    erased_s: tuple[tuple[Component, float], ...] = ()
    """For each store from which it takes acknowledged records, how far back from its start those can lie."""

    @property
    def up(self) -> Distribution:
        shape = self.fault.mtbf or Distribution("fixed" if self.fault.every else "exponential", 0.0)
        return shape.with_mean(max(0.0, self.cycle_s - self.fault.down.mean))

    @property
    def label(self) -> str:
        return self.target if self.fault.sides else f"{self.fault.kind} of {self.target}"

    @property
    def family(self) -> str:
        """Its label with no instances or replicas named, which causes that differ only in those have in common."""
        if self.fault.sides:
            return self.label
        names = dict.fromkeys(name.split("/")[0] for name in self.target.removesuffix(_AT_ONCE).split(", "))
        return f"{self.fault.kind} of {', '.join(names)}{_AT_ONCE if self.target.endswith(_AT_ONCE) else ''}"

    @cached_property
    def refusing(self) -> frozenset[Component]:
        """The members whose senders may see a write fail. One that is only late can still make it time out."""
        harm = self.fault.harm
        return self.members if harm.refuses or harm.delay else frozenset()

    @cached_property
    def losing(self) -> frozenset[Component]:
        """The members that lose writes which they have acknowledged, so that no sender can make up for it."""
        return self.members if self.fault.harm.discards else self.erased_stores | self.unflushed_stores

    @cached_property
    def halted_hops(self) -> frozenset[Component]:
        return frozenset(part for part in self.members if part.sort == "hop" and self.fault.harm.halts)

    @cached_property
    def stopped_writers(self) -> frozenset[Writer]:
        """The replicas that it takes down for a time. In a cluster they take no new turns meanwhile."""
        stops = self.fault.harm.halts and self.fault.timing in TIMED and self.fault.down.mean
        return frozenset(
            Writer(part.name, part.replica or 0) for part in self.members if stops and part.sort == "agent"
        )

    @cached_property
    def erased_stores(self) -> frozenset[Component]:
        """The stores that it empties."""
        return frozenset(store for store, back_s in self.erased_s if back_s == math.inf)

    @cached_property
    def unflushed_stores(self) -> frozenset[Component]:
        """The stores from which it takes only what came since their last flush."""
        return frozenset(store for store, back_s in self.erased_s if back_s < math.inf)

    @cached_property
    def unflushed_s(self) -> float:
        """How long before a firing those can have last flushed."""
        return max((back_s for _, back_s in self.erased_s if back_s < math.inf), default=0.0)

    @property
    def may_keep_step_with_flushes(self) -> bool:
        """Whether it recurs so soon that a real flush timer, which restarts with its store, may be in step with it."""
        return bool(self.fault.every) and self.cycle_s < _PERIODS_TO_DRIFT * self.unflushed_s

    @property
    def reaches_back(self) -> bool:
        """Whether one firing takes records from all the time before it. A hop holds only those on their way."""
        return bool(self.erased_stores)

    @property
    def reach_s(self) -> float:
        """How far from the time of a firing the records that it takes can lie, leaving queues aside."""
        return math.inf if self.reaches_back else self.fault.harm.reach_s

    @property
    def comes_and_goes(self) -> bool:
        return self.cycle_s < math.inf

    def draw_intervals(self, seed: int, until_s: float, phase_lasts_s: float = math.inf) -> DownIntervals:
        """Draw the intervals that start by `until_s`. Drawing further leaves the earlier ones as they are.

        A recurring fault with no `at` draws its phase anew after each `phase_lasts_s`.
        """
        fault, stream = self.fault, Stream(seed, "spells", self.stream)  # Another name would move every draw.
        if fault.every or self.at_s is not None:
            starts = self._recurrences(seed, until_s, phase_lasts_s) if fault.every else np.array([self.at_s])
            ends = starts + fault.down.sample(stream.uniform(np.arange(len(starts))))
            return within_run(starts, ends, until_s)
        return alternating(self.up, fault.down, self.share, self.cycle_s, stream, until_s)

    def _recurrences(self, seed: int, until_s: float, phase_lasts_s: float) -> Floats:
        every_s = self.cycle_s
        if self.at_s is not None:
            return self.at_s + every_s * np.arange(max(0.0, (until_s - self.at_s) // every_s + 1))
        # The targets of one fault share a phase. It starts in steady state, so the round before the run counts too.
        phases = Stream(seed, "phase", *self.phase_stream)
        rounds = np.arange(-2, until_s // every_s + 1)
        periods = np.maximum(rounds, 0) // max(1.0, math.ceil(min(phase_lasts_s / every_s, 2.0**62)))
        return np.asarray((rounds + phases.uniform(periods)) * every_s + self.late_s % every_s)


class _Target(NamedTuple):
    label: str
    members: frozenset[Component]


class _Rate(NamedTuple):
    share: float
    cycle_s: float = math.inf


def expand(layout: Layout) -> list[Cause]:
    """List every cause that can ever be active."""
    causes = []
    twins: Counter[str] = Counter()
    for index, fault in enumerate(layout.topology.faults):
        parts = list(_independent_parts(fault, _targets(fault, layout)))
        for first_s, number in product(fault.at or [None], range(len(parts))):
            (target, members), (share, cycle_s) = parts[number]
            late_s = number * (fault.stagger or 0.0)
            at_s = None if first_s is None else first_s + late_s
            can_fire = cycle_s < math.inf if fault.timing in ("random", "recurring") else share > 0
            if members and can_fire:
                name = repr((fault.kind, fault.timing, target, share, cycle_s, fault.down, at_s))
                twins[name] += 1
                own = DrawNames(f"{name}#{twins[name]}", (fault.label, cycle_s, fault.down))
                stream, phase = layout.written.borrowed_draws.get(own.stream, own)
                causes.append(Cause(fault, index, target, members, share, cycle_s, stream, at_s, late_s, phase))
    return _with_what_they_erase(causes, layout)


def _with_what_they_erase(causes: list[Cause], layout: Layout) -> list[Cause]:
    frozen_s: dict[Component, float] = defaultdict(float)  # A flush that is due waits for that long.
    for cause in causes:
        if cause.fault.harm.freezes:
            for part in cause.members:
                frozen_s[part] += cause.fault.down.longest

    def erased_s(cause: Cause) -> Iterator[tuple[Component, float]]:
        for part in sorted(part for part in cause.members if part.sort == "store"):
            if back_s := layout.topology.stores[part.name].erased_s(cause.fault.harm):
                yield part, back_s + frozen_s[part]

    return [replace(cause, erased_s=erased) if (erased := tuple(erased_s(cause))) else cause for cause in causes]


def idle_faults(layout: Layout) -> list[Fault]:
    """Pick the faults whose targets hold nothing that a record can come to."""

    def is_used(part: Component) -> bool:
        return part.sort == "link" or part in layout.writers_through

    faults = layout.topology.faults
    return [each for each in faults if not any(is_used(part) for _, parts in _targets(each, layout) for part in parts)]


def moves_turns(layout: Layout, causes: Iterable[Cause]) -> list[Cause]:
    """Pick the causes during which turns go to other replicas, or wait."""
    return [cause for cause in causes if cause.stopped_writers] if layout.topology.cluster else []


def _targets(fault: Fault, layout: Layout) -> list[_Target]:
    if fault.sides:
        return [_Target(fault.label, frozenset(layout.links_between(fault.sides)))]
    named: dict[tuple[str, str], list[Component]] = defaultdict(list)  # The stages of a hop are one target.
    selectors: dict[Sort, tuple[str, ...]] = {"store": fault.stores, "hop": fault.hops, "agent": fault.agents}
    for sort, names in selectors.items():
        for name in names:
            for part in layout.select(name, sort):
                named[sort, part.label].append(part)
    domains = dict.fromkeys(name for selector in fault.domains for name in layout.domains_named(selector))
    stops = fault.timing in STOPPING and (fault.harm.halts or fault.harm.erases is not Erases.NOTHING)

    def target(label: str, members: list[Component]) -> _Target:
        if fault.harm.halts:
            members = [*members, *(hop for part in members for hop in layout.hosted_by(part))]
        members = [part for part in members if stops or not layout.is_inner(part)]
        return _Target(label, frozenset(part for part in members if part.sort == "store" or not fault.stores_only))

    return [
        *(target(label, members) for (_, label), members in named.items()),
        *(target(name, layout.domains[name]) for name in domains),
    ]


def _rate_of_one_target(fault: Fault) -> _Rate:
    if fault.timing in (*DRAWN, "per_turn"):
        return _Rate(getattr(fault, fault.timing))
    down_s = fault.down.mean
    if fault.every:
        return _Rate(down_s / fault.every, fault.every)
    if fault.mtbf is not None:
        return _Rate(down_s / (fault.mtbf.mean + down_s), fault.mtbf.mean + down_s)
    if fault.availability is not None:
        share = 1 - fault.availability
        return _Rate(share, down_s / share if share else math.inf)
    return _Rate(1.0)


def _independent_parts(fault: Fault, targets: list[_Target]) -> Iterator[tuple[_Target, _Rate]]:
    """Yield the cause that all targets have in common, if there is one, and then each target's own."""
    share, cycle_s = _rate_of_one_target(fault)
    joint = fault.joint if len(targets) > 1 else 0.0
    if fault.timing in (*AT_SET_TIMES, "always"):
        joint = 0.0 if fault.stagger else 1.0
    if joint:
        everything = frozenset(part for target in targets for part in target.members)
        names = ", ".join(sorted(target.label for target in targets))
        label = names + _AT_ONCE if len(targets) > 1 else names
        yield _Target(label, everything), _Rate(joint * share, cycle_s / joint)
    if joint < 1:
        thinning = (1 - joint) / (1 - joint * share)
        for target in targets:
            yield target, _Rate(share * thinning, cycle_s / thinning)
