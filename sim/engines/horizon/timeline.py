"""A long stretch of drawn faults, cut into segments of constant state and grouped into incidents."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logwitness.base.streams import Floats, Ints, Stream
from logwitness.sim.scenario.settings import Setup
from logwitness.sim.wiring.queues import Queues
from logwitness.sim.wiring.state import State
from logwitness.sim.wiring.weak_points import silences
from logwitness.stores.causes import Cause, expand
from logwitness.stores.runtime.timing import draw_intervals

SPELLS = 1_000_000
_MOST_HORIZONS = 1_000_000
_LONGEST_S = 1e13  # A float still tells milliseconds apart.


@dataclass(frozen=True)
class Condition:
    """What it means for one set of causes to be active."""

    active: tuple[int, ...]
    harm: float
    """Roughly the share of episodes touched, from the wiring. It steers the sampling, and is no part of a result."""
    kind: str
    settle_s: float
    queues_up: bool


class Timeline:
    def __init__(self, setup: Setup, topology: str, seed: int, spells: int = SPELLS) -> None:
        self.layout, self.queues, self.receipts = setup.layout(topology), Queues(setup, topology), setup.agents.receipts
        self.causes = [cause for cause in expand(self.layout) if cause.fault.timing == "random"]
        horizon_s, rate = setup.horizon or setup.busy_s, math.fsum(1 / cause.cycle_s for cause in self.causes)
        wanted_s = min(spells / rate if rate else horizon_s, _LONGEST_S)
        self.horizons = int(min(max(1, wanted_s // horizon_s), max(_MOST_HORIZONS, spells)))
        self.total_s = max(wanted_s, horizon_s)
        self.horizon_s = horizon_s
        self.spells = [draw_intervals(cause, seed, self.total_s) for cause in self.causes]

        # Each cause has a random key. The running sum of the keys of active causes names the state.
        keys = (Stream(seed, "keys").uniform(np.arange(len(self.causes))) * 2**52).astype(np.int64)
        times = np.concatenate([[], *(np.minimum(edge, self.total_s) for each in self.spells for edge in each)])
        changes = [
            np.full(len(starts), sign * key)
            for (starts, _), key in zip(self.spells, keys, strict=True)
            for sign in (1, -1)
        ]
        order = np.argsort(times, kind="stable")
        self.edges: Floats = times[order]
        """Segment n lies between edges n and n + 1."""
        states = np.cumsum(np.concatenate([np.zeros(0, np.int64), *changes])[order])[:-1]
        _, examples, self.condition_of = np.unique(states, return_index=True, return_inverse=True)
        self.conditions = [self._condition(int(example), order) for example in examples]

        self.lengths: Floats = np.diff(self.edges)
        self.lead_s, self.tail_s = self.queues.pass_s, self.queues.recover_s
        apart = np.flatnonzero((states == 0) & (self.lengths > self.lead_s + self.tail_s))
        self.first: Ints = np.concatenate([[0], apart + 1]) if len(states) else np.zeros(0, np.int64)
        """The first segment of each incident."""
        self.last: Ints = np.concatenate([apart, [len(states)]]) if len(states) else np.zeros(0, np.int64)
        """The segment after its last."""

    def _condition(self, segment: int, order: Ints) -> Condition:
        """A cause is active if it has had an odd number of edges, which holds for spells of no length too."""
        active, first = [], 0
        for index, (starts, ends) in enumerate(self.spells):
            time_s = self.edges[segment]
            begun = int(np.searchsorted(starts, time_s, side="right"))
            if begun and (ends[begun - 1] > time_s or order[segment] == first + begun - 1):
                active.append(index)
            first += 2 * len(starts)
        causes = [self.causes[index] for index in active]
        harm = self._harm(causes)
        culprits = list(causes)
        for cause in causes if harm else ():
            if self._harm(without := [each for each in culprits if each is not cause]) >= harm:
                culprits = without
        stalled = State(self.queues, {part for cause in causes for part in cause.members}).stalled_hops()
        kind = " + ".join(sorted(cause.label for cause in culprits))
        return Condition(tuple(active), harm, kind, self.queues.settle_s(stalled), bool(stalled))

    def _harm(self, causes: list[Cause]) -> float:
        """The share of writers silenced. A fault whose reach the wiring cannot tell counts as silencing its members."""
        state = State(self.queues, {part for cause in causes for part in cause.members})
        silent = float(np.mean(state.silent_shares())) or 0.01 * bool(
            state.stalled_hops() and not all(map(silences, causes))
        )
        return max(state.dark_share(self.receipts), 0.01 * silent) if causes else 0.0

    @cached_property
    def harmful_s(self) -> Floats:
        """For each segment, its length as weighted by its harm. One of no length still catches what is in flight."""
        harm = np.array([condition.harm for condition in self.conditions])[self.condition_of]
        return np.asarray(harm * (self.lengths + self.lead_s + 1e-3))

    @cached_property
    def spans_s(self) -> Floats:
        """For each incident, the time over which the episodes that it may touch begin."""
        return np.asarray(self.edges[self.last] - self.edges[self.first] + self.lead_s + self.tail_s)

    def by_incident(self, values: Floats) -> Floats:
        """Sums of something that is 0 on the healthy segments between incidents."""
        return np.add.reduceat(values, self.first) if len(self.first) else np.zeros(0)

    def typical_conditions(self) -> Ints:
        """For each incident, that of its most harmful segment; if none harms, of the one with most causes active."""
        if not len(self.first):
            return np.zeros(0, np.int64)
        overlap = np.array([len(condition.active) for condition in self.conditions])[self.condition_of]
        score = np.where(self.harmful_s > 0, self.harmful_s, -1 / (1 + overlap))
        incident = np.searchsorted(self.first, np.arange(len(score)), side="right") - 1
        best = np.flatnonzero(score == np.maximum.reduceat(score, self.first)[incident])
        return np.asarray(self.condition_of[best[np.searchsorted(incident[best], np.arange(len(self.first)))]])
