"""Faults expanded to independent causes, each of which affects a set of components together.

`joint` becomes one more failure domain: with downtime q, a cause common to all targets is active for joint·q, and
each target's own cause for (q − joint·q) / (1 − joint·q), which leaves every target down for q in all.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from logwitness.base.distributions import Distribution
from logwitness.base.streams import Floats, Stream
from logwitness.stores.component import Component
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import Erases
from logwitness.stores.faults.timing import DRAWN
from logwitness.stores.layout import Layout

_AT_ONCE = " at once"


class DownIntervals(NamedTuple):
    """The times for which a cause is active, in order. An interval includes its start and not its end."""

    starts: Floats
    ends: Floats


NEVER_DOWN = DownIntervals(np.zeros(0), np.zeros(0))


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
    """The mean time from one onset to the next, if the timing is random."""
    stream: str
    """The name of its draws. It says what the cause is, not where it is written, so no other fault moves them."""

    @property
    def up(self) -> Distribution:
        shape = self.fault.mtbf or Distribution("exponential", 0.0)
        return shape.with_mean(max(0.0, self.cycle_s - self.fault.down.mean))

    @property
    def label(self) -> str:
        return f"{self.fault.kind} of {self.target}"

    @property
    def family(self) -> str:
        """Its label with no instances or replicas named, which causes that differ only in those have in common."""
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
        return self.members if self.fault.harm.discards else self.erased_stores

    @cached_property
    def halted_hops(self) -> frozenset[Component]:
        return frozenset(part for part in self.members if part.sort == "hop" and self.fault.harm.halts)

    @property
    def erased_stores(self) -> frozenset[Component]:
        erases_disk = self.fault.harm.erases is Erases.DISK
        return frozenset(part for part in self.members if erases_disk and part.sort == "store")

    @property
    def reaches_back(self) -> bool:
        """Whether one firing takes records from all the time before it. A hop holds only those on their way."""
        return bool(self.erased_stores)

    @property
    def reach_s(self) -> float:
        """How far from the time of a firing the records that it takes can lie, leaving queues aside."""
        return math.inf if self.reaches_back else self.fault.harm.reach_s

    def draw_intervals(self, seed: int, until_s: float) -> DownIntervals:
        """Draw the intervals that start by `until_s`. Drawing further leaves the earlier ones as they are."""
        fault, stream = self.fault, Stream(seed, "spells", self.stream)  # Another name would move every draw.
        if fault.at is not None:
            starts = np.array([fault.at] if fault.at <= until_s else [])
            return DownIntervals(starts, starts + fault.down.sample(stream.uniform([0])))
        if not self.up.mean:
            return DownIntervals(np.array([0.0]), np.array([math.inf]))

        # Start in steady state: part of the way through an interval, which is a down one for the cause's share of time.
        begins_down = stream.one(0) < self.share
        first, second = (fault.down, self.up) if begins_down else (self.up, fault.down)
        pairs = int(1.05 * until_s / self.cycle_s) + 16
        while True:
            draws = stream.uniform(np.arange(2, 2 + 2 * pairs))
            lengths = np.column_stack([first.sample(draws[0::2]), second.sample(draws[1::2])]).ravel()
            lengths[0] = first.remainder(draws[0], stream.one(1))
            edges = np.concatenate([[0.0], np.cumsum(lengths)])
            if edges[-2] > until_s:
                break
            pairs *= 2
        edges = edges[:-1] if begins_down else edges[1:]
        starts, ends = edges[0::2], edges[1::2]
        return DownIntervals(starts[starts <= until_s], ends[starts <= until_s])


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
        for (target, members), (share, cycle_s) in _independent_parts(fault, _targets(fault, layout)):
            can_fire = cycle_s < math.inf if fault.timing == "random" else share > 0
            if members and can_fire:
                name = repr((fault.kind, fault.timing, target, share, cycle_s, fault.down, fault.at))
                twins[name] += 1
                causes.append(Cause(fault, index, target, members, share, cycle_s, f"{name}#{twins[name]}"))
    return causes


def _targets(fault: Fault, layout: Layout) -> list[_Target]:
    named = [
        *(part for name in fault.stores for part in layout.select(name, "store")),
        *(part for name in fault.hops for part in layout.select(name, "hop")),
        *(part for name in fault.agents for part in layout.select(name, "agent")),
    ]

    def target(label: str, members: list[Component]) -> _Target:
        if fault.harm.halts:
            members = [*members, *(hop for part in members for hop in layout.hosted_by(part))]
        return _Target(label, frozenset(part for part in members if part.sort == "store" or not fault.stores_only))

    return [
        *(target(part.label, [part]) for part in dict.fromkeys(named)),
        *(target(name, layout.domain(name)) for name in dict.fromkeys(fault.domains)),
    ]


def _rate_of_one_target(fault: Fault) -> _Rate:
    if fault.timing in DRAWN:
        return _Rate(getattr(fault, fault.timing))
    down_s = fault.down.mean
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
    if fault.timing in ("scripted", "always"):
        joint = 1.0
    if joint:
        everything = frozenset(part for target in targets for part in target.members)
        names = ", ".join(sorted(target.label for target in targets))
        label = names + _AT_ONCE if len(targets) > 1 else names
        yield _Target(label, everything), _Rate(joint * share, cycle_s / joint)
    if joint < 1:
        thinning = (1 - joint) / (1 - joint * share)
        for target in targets:
            yield target, _Rate(share * thinning, cycle_s / thinning)
