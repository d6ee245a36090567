"""A rate of records, bytes or writes, and how far chance can take a stretch of time from it."""

import math
from dataclasses import dataclass
from typing import TypeVar

from logwitness.base.streams import Floats

DEVIATIONS = 5

Times = TypeVar("Times", float, Floats)


@dataclass(frozen=True)
class Flow:
    """Records, bytes or writes, which come in lumps."""

    rate: float
    """How many come in a second."""
    lump: float
    spread: float
    """The variance of the number of lumps over its mean. It is 0 for even traffic and 1 for Poisson's."""

    def most(self, seconds: Times) -> Times:
        """Give an amount that next to no stretch of this length exceeds."""
        return self.rate * seconds + self._scatter(seconds)

    def least(self, seconds: Times) -> Times:
        return self.rate * seconds - self._scatter(seconds)

    def _scatter(self, seconds: Times) -> Times:
        lumps = self.rate * seconds / self.lump
        deviation: Times = (self.spread * lumps) ** 0.5
        return self.lump * (1 + DEVIATIONS * (deviation + self.spread))

    def least_time_s(self, amount: float) -> float:
        """Give the time that this amount takes to come, at the very least. It is the inverse of `most`."""
        lumps, noise = amount / self.lump - 1 - DEVIATIONS * self.spread, DEVIATIONS * math.sqrt(self.spread)
        return ((math.sqrt(noise**2 + 4 * lumps) - noise) / 2) ** 2 * self.lump / self.rate if lumps > 0 else 0.0
