"""How long, or how large, something is: fixed, exponential or lognormal."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from logwitness.base.streams import Floats

Shape = Literal["fixed", "exponential", "lognormal"]
SHAPES = get_args(Shape)

_HARDLY_EVER = 1e-6
_BINS = 4000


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

    @property
    def spread(self) -> float:
        """The variance over the square of the mean."""
        return self.mean_in_progress / self.mean - 1 if self.mean else 0.0

    def exceeded_by(self, share: float) -> float:
        """Give the value that this share of the draws exceed."""
        return self.one(share if self.shape == "exponential" else 1 - share)

    @property
    def longest(self) -> float:
        """A value that hardly any draw exceeds."""
        return self.exceeded_by(_HARDLY_EVER)

    def exceeds(self, value: ArrayLike) -> Floats:
        """Give the chance that a draw is above each value."""
        value = np.maximum(value, 0.0)
        if not self.spread:
            return np.asarray(self.mean > value, np.float64)
        if self.shape == "exponential":
            return np.asarray(np.exp(-value / self.mean))
        from scipy.special import ndtr

        with np.errstate(divide="ignore"):
            return np.asarray(ndtr(np.log(self.mean / value) / self.sigma - self.sigma / 2))

    def excess(self, value: ArrayLike) -> Floats:
        """Give the mean of what is left of a draw beyond each value, which is E[max(X - value, 0)]."""
        value = np.clip(value, 0.0, np.finfo(np.float64).max)
        if self.shape != "lognormal" or not self.spread:
            return np.asarray((self.mean if self.spread else self.mean - value) * self.exceeds(value))
        in_progress = self.with_mean(self.mean_in_progress)
        return np.asarray(np.maximum(self.mean * in_progress.exceeds(value) - value * self.exceeds(value), 0.0))

    def mean_of_rising(self, function: Callable[[Floats], Floats]) -> float:
        """Give the mean of a function that never falls, erring on the high side by less than 1% of the value drawn."""
        if not self.spread:
            return float(function(np.array([self.mean]))[0])
        values = np.geomspace(self.mean * _HARDLY_EVER, self.with_mean(self.mean_in_progress).exceeded_by(1e-15), _BINS)
        return float(-np.diff(self.exceeds(values), prepend=1.0) @ function(values))

    def remainder(self, length_draw: float, position_draw: float) -> float:
        """Draw what is left of the interval that a random instant falls in."""
        if self.shape == "exponential":
            return -self.mean * math.log(length_draw)
        return self.with_mean(self.mean_in_progress).one(length_draw) * position_draw
