"""A long stretch of drawn faults, cut into segments in each of which the same causes are active."""

import math
from collections.abc import Callable

import numpy as np

from logwitness.base.streams import Floats, Ints, Stream
from logwitness.sim.engines.horizon.condition import Condition, ConditionMaker
from logwitness.sim.scenario.settings import Setup
from logwitness.sim.wiring.failures import Wiring
from logwitness.sim.wiring.queues import Queues

FIRINGS = 1_000_000
_MOST_HORIZONS = 1_000_000
_FEWEST_PHASES = 1000
_LONGEST_S = 1e13  # A float still tells milliseconds apart.


class Timeline:
    def __init__(self, setup: Setup, topology: str, seed: int, firings: int = FIRINGS) -> None:
        self.setup, self.wiring = setup, Wiring(Queues(setup, topology))
        self.layout, self.queues = self.wiring.layout, self.wiring.queues
        self.causes = [cause for cause in self.queues.causes if cause.comes_and_goes]
        horizon_s, rate = setup.horizon or setup.busy_s, math.fsum(1 / cause.cycle_s for cause in self.causes)
        wanted_s = min(firings / rate if rate else horizon_s, _LONGEST_S)
        self.horizons = int(min(max(1, wanted_s // horizon_s), max(_MOST_HORIZONS, firings)))
        self.total_s = max(wanted_s, horizon_s)
        self.horizon_s = horizon_s
        self.phase_lasts_s = self._phase_lasts_s()
        """For how long a recurring fault keeps the time that it has drawn. Incidents within that are alike."""
        self.intervals = [cause.draw_intervals(seed, self.total_s, self.phase_lasts_s) for cause in self.causes]

        # Each cause has a random key. The running sum of the keys of active causes names the state.
        keys = (Stream(seed, "keys").uniform(np.arange(len(self.causes))) * 2**52).astype(np.int64)
        times = np.concatenate([[], *(np.minimum(edge, self.total_s) for each in self.intervals for edge in each)])
        changes = [
            np.full(len(starts), sign * key)
            for (starts, _), key in zip(self.intervals, keys, strict=True)
            for sign in (1, -1)
        ]
        order = np.argsort(times, kind="stable")
        edges = times[order]
        states = np.cumsum(np.concatenate([np.zeros(0, np.int64), *changes])[order])[:-1]
        faulty = np.flatnonzero(states)

        self.starts: Floats = edges[faulty]
        """The time at which each segment starts. Healthy time lies between segments."""
        self.ends: Floats = edges[faulty + 1]
        self.lengths: Floats = self.ends - self.starts
        _, examples, self.condition_of = np.unique(states[faulty], return_index=True, return_inverse=True)
        conditions = ConditionMaker(self.wiring, self.causes)
        self.conditions = [conditions.of(active) for active in self._active_after(faulty[examples], order)]

    @property
    def quiet(self) -> bool:
        """Whether nothing can be lost or held up in healthy time."""
        without_faults = self.setup.record_loss or self.setup.agents.withhold or self.layout.meets_erasure
        return self.queues.calm and not without_faults and len(self.causes) == len(self.queues.causes)

    def of_segments(self, value: Callable[[Condition], float]) -> Floats:
        return np.array([value(condition) for condition in self.conditions], np.float64)[self.condition_of]

    def _phase_lasts_s(self) -> float:
        """The time of day of a recurring fault matters only beside traffic with a shape, or another such fault."""
        recurring = {cause.index: cause for cause in self.causes if cause.fault.every}
        drawn_s = [cause.cycle_s for cause in recurring.values() if cause.at_s is None]
        if not drawn_s or (len(recurring) == 1 and self.setup.traffic is None):
            return math.inf
        return max(min(self.horizon_s, self.total_s / _FEWEST_PHASES), *drawn_s)

    def _active_after(self, edges: Ints, order: Ints) -> list[list[int]]:
        """List the causes that are active after each of these edges. Edges can share a time, so their order decides."""
        positions = np.empty_like(order)
        positions[order] = np.arange(len(order))
        of_each = np.split(
            positions, np.cumsum([len(edge) for each in self.intervals for edge in each], dtype=np.int64)
        )
        passed = np.array([np.searchsorted(each, edges, side="right") for each in of_each[:-1]])
        passed = passed.reshape(len(self.causes), 2, len(edges))  # By cause, its starts and its ends.
        return [np.flatnonzero(flags).tolist() for flags in (passed[:, 0] > passed[:, 1]).T]
