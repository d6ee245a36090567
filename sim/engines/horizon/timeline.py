"""A long stretch of drawn faults, cut into segments of constant state and grouped into incidents."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logwitness.base.streams import Floats, Ints, Stream
from logwitness.sim.scenario.settings import Setup
from logwitness.sim.wiring.failures import Wiring
from logwitness.sim.wiring.state import State
from logwitness.sim.wiring.weak_points import takes_everything
from logwitness.stores.causes import Cause, expand

FIRINGS = 1_000_000
_MOST_HORIZONS = 1_000_000
_SLIGHT = 0.01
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
    def __init__(self, setup: Setup, topology: str, seed: int, firings: int = FIRINGS) -> None:
        self.wiring = Wiring(setup, topology)
        self.layout, self.queues = self.wiring.layout, self.wiring.queues
        self.causes = [cause for cause in expand(self.layout) if cause.fault.timing == "random"]
        horizon_s, rate = setup.horizon or setup.busy_s, math.fsum(1 / cause.cycle_s for cause in self.causes)
        wanted_s = min(firings / rate if rate else horizon_s, _LONGEST_S)
        self.horizons = int(min(max(1, wanted_s // horizon_s), max(_MOST_HORIZONS, firings)))
        self.total_s = max(wanted_s, horizon_s)
        self.horizon_s = horizon_s
        self.intervals = [cause.draw_intervals(seed, self.total_s) for cause in self.causes]

        # Each cause has a random key. The running sum of the keys of active causes names the state.
        keys = (Stream(seed, "keys").uniform(np.arange(len(self.causes))) * 2**52).astype(np.int64)
        times = np.concatenate([[], *(np.minimum(edge, self.total_s) for each in self.intervals for edge in each)])
        changes = [
            np.full(len(starts), sign * key)
            for (starts, _), key in zip(self.intervals, keys, strict=True)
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
        """Say what holds during a segment. A cause that has just begun is active, even if it has no length."""
        active, first = [], 0
        for index, (starts, ends) in enumerate(self.intervals):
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
        stalled = State.during(self.wiring, causes).stalled_hops()
        kind = " + ".join(sorted(cause.label for cause in culprits))
        return Condition(tuple(active), harm, kind, self.queues.settle_s(stalled), bool(stalled))

    def _harm(self, causes: list[Cause]) -> float:
        """Guess the share of episodes that these causes touch. It is a little above 0 wherever records may be lost."""
        if not causes:
            return 0.0
        state = State.during(self.wiring, causes)
        silent_share = float(np.mean(state.silent_shares()))
        if not silent_share and state.stalled_hops() and not all(map(takes_everything, causes)):
            silent_share = _SLIGHT
        return max(state.dark_share(), _SLIGHT * silent_share)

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
        """Add up, for each incident, something that is 0 on the healthy segments between incidents."""
        return np.add.reduceat(values, self.first) if len(self.first) else np.zeros(0)

    def typical_conditions(self) -> Ints:
        """Give each incident's condition: that of its most harmful segment, or else of the one with most causes."""
        if not len(self.first):
            return np.zeros(0, np.int64)
        overlap = np.array([len(condition.active) for condition in self.conditions])[self.condition_of]
        score = np.where(self.harmful_s > 0, self.harmful_s, -1 / (1 + overlap))
        incident = np.searchsorted(self.first, np.arange(len(score)), side="right") - 1
        best = np.flatnonzero(score == np.maximum.reduceat(score, self.first)[incident])
        return np.asarray(self.condition_of[best[np.searchsorted(incident[best], np.arange(len(self.first)))]])
