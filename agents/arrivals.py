"""When episodes start. Whatever needs a rate or a length of time for a number of episodes asks here."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from logwitness.agents.traffic import Traffic
from logwitness.base.distributions import Distribution
from logwitness.base.streams import Floats, Stream

_SHORTEST_GAP_S = 1e-9
_SPARE_DEVIATIONS = 6


@dataclass(frozen=True)
class Arrivals:
    gap: Distribution
    """The time from the start of one episode to the start of the next."""
    traffic: Traffic | None = None

    def start_times(self, episodes: int, seed: int) -> Floats:
        """Draw when each episode starts. The first starts as soon as there is traffic."""
        return self.real_s(self.even_start_times(episodes, seed))

    def even_s(self, real_s: ArrayLike) -> Floats:
        """Give the time that traffic at the mean rate would take for the episodes that start by each real time."""
        return self.traffic.even_s(real_s) if self.traffic else np.asarray(real_s, np.float64)

    def real_s(self, even_s: ArrayLike) -> Floats:
        return self.traffic.real_s(even_s) if self.traffic else np.asarray(even_s, np.float64)

    def even_start_times(self, episodes: int, seed: int) -> Floats:
        numbers = np.arange(episodes)
        if self.gap.shape == "fixed":
            return numbers.astype(np.float64) * self.gap.mean
        gaps = self.gap.sample(Stream(seed, "arrival").uniform(numbers))
        gaps[0] = 0.0
        return np.cumsum(gaps)

    @property
    def all_at_once(self) -> bool:
        return not self.gap.mean

    @property
    def mean_rate(self) -> float:
        """The number of episodes that start in a second, in the long run."""
        return 1 / max(self.gap.mean, _SHORTEST_GAP_S)

    @property
    def peak(self) -> float:
        """The rate at the busiest time, as a multiple of the mean."""
        return max(self.traffic.rates) if self.traffic else 1.0

    @property
    def trough(self) -> float:
        return min(self.traffic.rates) if self.traffic else 1.0

    @property
    def peak_rate(self) -> float:
        """The rate that a queue must keep up with."""
        return self.mean_rate * self.peak

    def duration_s(self, episodes: int) -> float:
        """Give the mean time over which this many episodes start at the mean rate."""
        return episodes * self.gap.mean

    def busy_s(self, episodes: int) -> float:
        """Give the mean time over which a run's first episodes start."""
        if self.traffic is None:
            return self.duration_s(episodes)
        return float(self.real_s(self.duration_s(episodes - 1))) + self.duration_s(1) / self.peak

    def episodes_to_cover(self, duration_s: float) -> int:
        """Give a number of episodes that is all but sure to go on starting for this long."""
        expected, spread = duration_s / self.gap.mean, 0.0
        if self.gap.shape != "fixed":
            spread = _SPARE_DEVIATIONS * (expected * self.gap.mean_in_progress / self.gap.mean) ** 0.5
        return int(expected + spread) + 2

    @property
    def settling_s(self) -> float:
        """How long it takes until the start times no longer show that the first was at 0."""
        return 0.0 if self.gap.shape == "fixed" else 2 * self.gap.mean_in_progress
