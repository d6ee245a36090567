"""Which incidents to simulate: strata of like ones, each sampled with probability in proportion to size."""

from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from logwitness.base.streams import Floats, Ints, Stream
from logwitness.sim.engines.horizon.window import Window, Windows

FEWEST_WINDOWS = 3
_MOST_WINDOWS = 200
_MOST_KINDS = 12
_HEALTHY_WINDOWS = 16
_SMALLEST_COST = 10  # What setting a window up is worth, in episodes.
_FOR_A_MINOR_PART = 0.15  # The share of a budget that may be spent on having its fewest windows.
_FOR_ONE_INCIDENT = 0.5


class Outlook(Enum):
    """What the wiring expects of some time. The values name it in results."""

    HARMFUL = "other outages"
    PARTIAL = "outages that leave another account of each duty"
    COVERED = "outages that the wiring covers"
    HEALTHY = "no outage"


_BUDGET_SHARES = {Outlook.PARTIAL: 0.1, Outlook.COVERED: 0.05, Outlook.HEALTHY: 0.2}


@dataclass
class Stratum:
    outlook: Outlook
    incidents: Ints
    """They are in order of size."""
    sizes: Floats
    """The size of each of its incidents. Healthy time has just one, which is its length."""
    span_s: float
    """The time that its episodes would take to start at the mean rate."""
    expects_no_loss: bool = False
    """Whether nothing random acts on it, and its hops surely have room and patience for all that happens in it."""
    windows: list[Window] = field(default_factory=list)
    """There are none if its incidents are too long for the budget."""
    chosen: list[int] = field(default_factory=list)
    """The incident of each window."""
    sampled: list[float] = field(default_factory=list)
    """The size of what each window stands for."""

    @property
    def size(self) -> float:
        return float(self.sizes.sum())


class Plan:
    def __init__(self, windows: Windows, budget: int, seed: int) -> None:
        """Share out a budget of episodes. What the wiring expects to do no harm gets enough to check that."""
        self.windows, self.incidents, self.seed = windows, windows.incidents, seed
        incidents, rate = self.incidents, windows.arrivals.mean_rate
        segments = incidents.last - incidents.first + 1
        simulated_s = np.maximum(incidents.kept_spans_s - incidents.untouched_s, 0.0) + windows.overhead_s
        self.costs: Floats = simulated_s * incidents.rates * rate + segments + _SMALLEST_COST
        """The episodes that it takes to simulate each incident."""
        # The span counts a little, since a prediction can be too low, and healthy time may lose records too.
        is_harmful, is_partial = incidents.harms_s > 0, incidents.silences_s > 0
        expected_s = np.select(
            [is_harmful, is_partial], [incidents.harms_s, incidents.silences_s], incidents.episodes_s
        )
        self.sizes: Floats = expected_s + incidents.episodes_s * (0.001 if incidents.timeline.quiet else 0.02) + 1e-9
        names = [condition.kind for condition in incidents.timeline.conditions]
        self.kind_names, kind_of_condition = np.unique(np.array(names, str), return_inverse=True)
        self.kinds: Ints = kind_of_condition[incidents.kinds]

        self.strata: list[Stratum] = []
        is_covered = ~is_partial & ~is_harmful
        self._lossless = is_covered & incidents.ridden_out & incidents.timeline.quiet
        minor = [(Outlook.PARTIAL, is_partial & ~is_harmful), (Outlook.COVERED, is_covered & ~self._lossless)]
        for outlook, members in [*minor, (Outlook.COVERED, self._lossless)]:
            self._add(outlook, np.flatnonzero(members), _BUDGET_SHARES[outlook] * budget, _FOR_A_MINOR_PART * budget)
        healthy_share = _BUDGET_SHARES[Outlook.HEALTHY] * (1 if incidents.timeline.quiet else 2)
        self._add_healthy(healthy_share * budget if is_harmful.any() else budget - self.episodes)
        self._add_harmful(np.flatnonzero(is_harmful), max(budget - self.episodes, budget / 2))

    @property
    def episodes(self) -> int:
        return sum(window.size for stratum in self.strata for window in stratum.windows)

    def mean_cost(self, members: Ints) -> float:
        return float(np.average(self.costs[members], weights=self.sizes[members]))

    def _add_harmful(self, members: Ints, allowance: float) -> None:
        """Give a stratum of its own to each large kind that the allowance has enough windows for."""
        if not len(members):
            return
        kinds, count = self.kinds[members], len(self.kind_names)
        sizes = np.bincount(kinds, self.sizes[members], count)
        costs = np.bincount(kinds, self.sizes[members] * self.costs[members], count) / np.maximum(sizes, 1e-300)
        allowances = allowance * sizes * np.sqrt(costs) / (sizes @ np.sqrt(costs))  # Neyman's allocation.
        largest = np.argsort(-sizes, kind="stable")[:_MOST_KINDS]
        apart = [kind for kind in largest if allowances[kind] > (FEWEST_WINDOWS + 1) * costs[kind]]
        before = self.episodes
        others = members[~np.isin(kinds, apart)]
        self._add(Outlook.HARMFUL, others, allowance - allowances[apart].sum(), _FOR_A_MINOR_PART * allowance)
        left = max(allowance - (self.episodes - before), (1 - _FOR_A_MINOR_PART) * allowances[apart].sum())
        for kind in apart:
            share = allowances[kind] / allowances[apart].sum()
            self._add(Outlook.HARMFUL, members[kinds == kind], left * share, _FOR_ONE_INCIDENT * allowance)

    def _add(self, outlook: Outlook, members: Ints, allowance: float, at_most: float) -> None:
        """Sample as many of these incidents as the allowance has room for, and leave the costliest out if need be."""
        if not len(members):
            return
        allowance = max(allowance, min(FEWEST_WINDOWS * self.mean_cost(members) * 1.001, at_most))
        by_cost = members[np.argsort(self.costs[members], kind="stable")]
        costs, sizes = self.costs[by_cost], self.sizes[by_cost]
        mean_costs = np.cumsum(costs * sizes) / np.cumsum(sizes)
        fitting = int(np.sum((FEWEST_WINDOWS * mean_costs <= allowance) & (costs <= max(allowance, at_most))))
        if fitting < len(members):
            self.strata.append(self._stratum(outlook, by_cost[fitting:]))
        if fitting:
            count = min(int(allowance / mean_costs[fitting - 1]), _MOST_WINDOWS)
            self._sample(self._stratum(outlook, by_cost[:fitting]), max(count, FEWEST_WINDOWS))

    def _stratum(self, outlook: Outlook, members: Ints) -> Stratum:
        members = members[np.argsort(self.sizes[members], kind="stable")]
        span_s = float(self.incidents.episodes_s[members].sum())
        return Stratum(outlook, members, self.sizes[members], span_s, bool(self._lossless[members].all()))

    def _sample(self, stratum: Stratum, count: int) -> None:
        """Draw one incident from each of `count` equal parts of the total size, so that all sizes are met."""
        draws, cumulative = Stream(self.seed, "sample", len(self.strata)), np.cumsum(stratum.sizes)
        for n in range(count):
            chosen = int(np.searchsorted(cumulative, (n + draws.one(3 * n)) / count * cumulative[-1]))
            seed, phase = int(draws.one(3 * n + 1) * 2**50), draws.one(3 * n + 2)
            stratum.chosen.append(int(stratum.incidents[chosen]))
            stratum.windows.append(self.windows.around(stratum.chosen[-1], seed, phase))
            stratum.sampled.append(float(stratum.sizes[chosen]))
        self.strata.append(stratum)

    def _add_healthy(self, allowance: float) -> None:
        windows, draws = self.windows, Stream(self.seed, Outlook.HEALTHY.value)
        healthy_s = max(0.0, self.incidents.timeline.total_s - float(self.incidents.episodes_s.sum()))
        stratum = Stratum(
            Outlook.HEALTHY, np.zeros(0, np.int64), np.array([healthy_s]), healthy_s, self.incidents.timeline.quiet
        )
        allowance_s, one_s = allowance / windows.arrivals.mean_rate, windows.arrivals.duration_s(1)
        count = int(np.clip(allowance_s / (2 * windows.overhead_s), FEWEST_WINDOWS, _HEALTHY_WINDOWS))
        length_s = max(allowance_s / count - windows.overhead_s, allowance_s / count / 2, one_s)
        for n in range(count):
            seed, phase = int(draws.one(2 * n) * 2**50), draws.one(2 * n + 1)
            stratum.windows.append(windows.healthy(length_s, seed, phase, into_shape=(n + phase) / count))
            stratum.sampled.append(length_s)
        self.strata.append(stratum)
