"""Maximum likelihood and profile-likelihood intervals, for a model whose parameters are all chances.

The chances lie in one flat array. They fall into groups of alternatives, and each group adds up to 1.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from logwitness.auditor.rules.descent import descend
from logwitness.base.estimate import Z
from logwitness.base.streams import Floats, Ints

_FLOOR = 1e-9  # This much of a count keeps every logarithm finite.
_NUDGE = 0.05  # A climb starts with at least this much of each count, since a chance of 0 would never move.
_STIFFNESS = 4  # A pull is this many times as strong as the data would be if nothing were hidden.
_CLOSE = 0.25  # The end of an interval is interpolated from a point within this many standard errors of it.
_MAX_TRIES = 14


class Point(NamedTuple):
    """A choice of chances, and how well it explains the data."""

    chances: Floats
    log_likelihood: float
    counts: Floats
    """How often each alternative is expected to have happened, given the data."""

    def below(self, other: "Point") -> float:
        """Say how much worse this point explains the data than another does, in standard errors."""
        return math.sqrt(2 * max(other.log_likelihood - self.log_likelihood, 0))


class Pull(NamedTuple):
    """A quadratic penalty that holds a weighted sum of the chances near a target angle."""

    weights: Floats
    target: float
    stiffness: float

    def penalty(self, chances: Floats) -> tuple[float, Floats]:
        """Give the penalty and its gradient."""
        angle = _angle(self.weights, chances)
        force = self.stiffness * (angle - self.target)
        return force * (angle - self.target) / 2, force / math.sin(2 * angle) * self.weights


def _angle(weights: Floats, chances: Floats) -> float:
    """Put a weighted sum on the arcsine scale, where its standard error is the same near 0 and 1 as in between."""
    return math.asin(math.sqrt(min(max(float(weights @ chances), 1e-15), 1 - 1e-15)))


@dataclass(frozen=True)
class Likelihood:
    evaluate: Callable[[Floats], Point]
    groups: Ints
    """The group that each chance belongs to."""
    zeros: Ints
    """The indices of the chances that are held at 0. Each is one of a pair, so the other is held at 1."""

    def totals(self, values: Floats) -> Floats:
        """Give, for each chance, the sum of the values in its group."""
        return np.asarray(np.bincount(self.groups, values)[self.groups])

    def settle(self, guess: Floats) -> Point:
        """Take one step of expectation-maximisation, which makes a rough guess agree with the data."""
        counts = np.maximum(self.evaluate(guess).counts, _NUDGE)
        return self.evaluate(counts / self.totals(counts))

    def climb(self, start: Point, pull: Pull | None = None) -> Point:
        """Find the peak above `start`.

        The search moves the square roots of the counts. They need no bounds, and the peak is about equally curved
        in all of them.
        """

        def cost(roots: Floats) -> tuple[float, Floats]:
            sizes = roots**2 + _FLOOR
            totals = self.totals(sizes)
            point = self.evaluate(sizes / totals)
            penalty, penalty_slopes = pull.penalty(point.chances) if pull else (0.0, 0.0)
            slopes = penalty_slopes - point.counts / point.chances
            return penalty - point.log_likelihood, 2 * roots * (slopes - self.totals(slopes * point.chances)) / totals

        roots = np.sqrt(np.maximum(start.chances * self.totals(start.counts), _NUDGE))
        roots[self.zeros] = 0
        sizes = descend(cost, roots, curvature=4) ** 2 + _FLOOR
        return self.evaluate(sizes / self.totals(sizes))


@dataclass(frozen=True)
class Profile:
    """The points around a peak that the data do not rule out at 95%."""

    likelihood: Likelihood
    peak: Point

    def interval(self, weights: Floats) -> tuple[float, float]:
        """Give the range of a weighted sum of chances, itself a share, when all else is free to make up for it."""
        if np.isin(self.likelihood.groups[weights > 0], self.likelihood.groups[self.likelihood.zeros]).all():
            held = float(weights @ self.peak.chances)
            return held, held
        return math.sin(self._end(weights, 0)) ** 2, math.sin(self._end(weights, math.pi / 2)) ** 2

    def _standard_error(self, weights: Floats, point: Point) -> float:
        """Give the standard error that the sum's angle would have if nothing were hidden. The real one is larger."""
        members = np.maximum(self.likelihood.totals(np.sign(weights)), 1)
        return math.sqrt((weights**2 / members) @ (1 / (self.likelihood.totals(point.counts) + 1))) / 2

    def _end(self, weights: Floats, edge: float) -> float:
        """Pull the sum's angle towards an edge until the data object, and give the angle at which they do.

        The pull grows until it is too long, and is then narrowed down. If that does not settle, the wider end is given.
        """
        inside, origin = self.peak, _angle(weights, self.peak.chances)
        room, side = abs(edge - origin), math.copysign(1, edge - origin)
        step = 1.5 * Z * self._standard_error(weights, inside)
        too_short, too_long = 0.0, math.inf
        for _ in range(_MAX_TRIES):
            step = min(step, room)
            pull = Pull(weights, origin + side * step, _STIFFNESS / self._standard_error(weights, inside) ** 2)
            point = self.likelihood.climb(inside, pull)
            distance = point.below(self.peak)
            stretch = Z / max(distance, 1e-9)
            if abs(distance - Z) < _CLOSE:
                return origin + side * min(abs(_angle(weights, point.chances) - origin) * stretch, room)
            if distance < Z:
                inside, too_short = point, step
            else:
                too_long = step
            if too_short == room:
                break
            step *= min(stretch, 4)
            if too_long < math.inf:
                margin = (too_long - too_short) / 4
                step = min(max(step, too_short + margin), too_long - margin / 2)
        return origin + side * min(too_long, room)
