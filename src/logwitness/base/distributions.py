"""How long, or how large, something is: fixed, exponential or lognormal."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from logwitness.base.streams import Floats

Shape = Literal["fixed", "exponential", "lognormal"]


@dataclass(frozen=True)
class Distribution:
    shape: Shape
    mean: float
    sigma: float = 0.0

    def sample(self, uniform: Floats) -> Floats:
        if self.shape == "fixed":
            return np.full(np.shape(uniform), self.mean)
        if self.shape == "exponential":
            return -self.mean * np.log(uniform)
        from scipy.special import ndtri

        return np.asarray(self.mean * np.exp(self.sigma * ndtri(uniform) - self.sigma**2 / 2))

    def one(self, uniform: float) -> float:
        return float(self.sample(np.array([uniform]))[0])

    def with_mean(self, mean: float) -> "Distribution":
        return replace(self, mean=mean)

    @property
    def mean_in_progress(self) -> float:
        """The mean length of the interval that a random instant falls in, which is E[X²] / E[X]."""
        return self.mean * (2.0 if self.shape == "exponential" else math.exp(self.sigma**2))

    def remainder(self, length_draw: float, position_draw: float) -> float:
        """Draw what is left of the interval that a random instant falls in."""
        if self.shape == "exponential":
            return -self.mean * math.log(length_draw)
        return self.with_mean(self.mean_in_progress).one(length_draw) * position_draw
