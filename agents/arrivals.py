"""When episodes start. Whatever needs a rate or a length of time for a number of episodes asks here."""

from dataclasses import dataclass

import numpy as np

from logwitness.base.distributions import Distribution
from logwitness.base.streams import Floats, Stream

_SHORTEST_GAP_S = 1e-9
_SPARE_DEVIATIONS = 6


@dataclass(frozen=True)
class Arrivals:
    gap: Distribution
    """The time from the start of one episode to the start of the next."""

    def start_times(self, episodes: int, seed: int) -> Floats:
        """Draw when each episode starts. The first starts at 0."""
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
    def peak_rate(self) -> float:
        """The rate at the busiest time, which is what a queue must keep up with. Traffic here is even."""
        return self.mean_rate

    def duration_s(self, episodes: int) -> float:
        """Give the mean time over which this many episodes start."""
        return episodes * self.gap.mean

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
