"""Sampled windows weighted up to the long run (Hansen and Hurwitz's estimator), with an interval for all the sampling.

The margin has three independent parts in each stratum: which incidents the timeline drew, which of them were
simulated, and what happened in them. Three allowances are added whole: for a stratum in which nothing was seen, for
overlaps too rare to be drawn, and for the time cut out of long incidents.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from logwitness.base.estimate import Estimate, Z, share_interval, student_t
from logwitness.base.streams import Floats
from logwitness.sim.engines.horizon.plan import HEALTHY, Stratum
from logwitness.sim.engines.horizon.timeline import Timeline
from logwitness.sim.engines.horizon.window import Totals, WindowSums
from logwitness.sim.results.builder import Quantity
from logwitness.sim.results.intervals import UNSEEN_EVENTS
from logwitness.sim.results.metrics import LOST, UNJUDGEABLE
from logwitness.stores.ledger import Reason

CUT_ERROR = 0.05
"""The error that is allowed on the time cut out while queues are backed up. benchmarks/rare.py measures it."""
_FEW_WINDOWS = 4
_ROUNDING = 1e-9


@dataclass(frozen=True)
class StratumShare:
    """One stratum's share of a metric's total, and how far that could be off."""

    value: float
    margin: float
    below: float
    above: float

    @property
    def estimate(self) -> Estimate:
        return Estimate.of(
            self.value, max(0.0, self.value - self.margin - self.below), self.value + self.margin + self.above
        )


@dataclass
class Weighted:
    timeline: Timeline
    strata: Sequence[Stratum]
    sums: Sequence[Sequence[WindowSums]]
    """The sums of each window of each stratum."""
    unseen: float
    """The share of time in states too rare for the timeline."""
    quiet: bool
    """Whether nothing random acts on healthy time, so that a sample with no loss stands for all of it."""

    @property
    def keys(self) -> set[str | Reason]:
        return {key for windows in self.sums for window in windows for key in window}

    def _per_size(self, index: int, key: str | Reason) -> tuple[Floats, Floats]:
        """Give the numerators and the denominators of one stratum's windows, each for a unit of size."""
        sums = np.array([window.get(key, Totals(0.0)) for window in self.sums[index]])
        numerators, denominators = (sums / np.array(self.strata[index].sampled)[:, None]).T
        return numerators, denominators

    def totals(self, key: str | Reason) -> Totals:
        """Estimate the two sums over the whole timeline."""
        by_stratum = (
            np.column_stack(self._per_size(index, key)).mean(axis=0) * stratum.sizes.sum()
            for index, stratum in enumerate(self.strata)
        )
        return Totals(*sum(by_stratum, np.zeros(2)))

    def can_bound(self, quantity: Quantity) -> bool:
        """The allowances are shares of time, so they do not hold for a denominator that gathers in outages."""
        if quantity.steady_denominator:
            return True
        episodes = self.totals(UNJUDGEABLE.name).denominator
        return self.totals(quantity.key).denominator >= episodes * (1 - _ROUNDING)

    def shares(self, quantity: Quantity) -> list[StratumShare]:
        top, bottom = self.totals(quantity.key)
        if not bottom:
            return []
        shares = []
        for index, stratum in enumerate(self.strata):
            numerators, denominators = self._per_size(index, quantity.key)
            size, count = float(stratum.sizes.sum()), len(stratum.windows)
            errors = (numerators - top / bottom * denominators) / bottom
            value = size * float(numerators.mean()) / bottom
            of_sample = student_t(count - 1) * size * float(errors.std(ddof=1)) / math.sqrt(count)
            of_timeline = 0.0
            if stratum.kind != HEALTHY:
                of_timeline = Z * math.sqrt(float(stratum.sizes @ stratum.sizes) * float(np.mean(errors**2)))
            guessed = np.mean(np.divide([window.guessed_s for window in stratum.windows], stratum.sampled))
            of_cuts = CUT_ERROR * min(value, quantity.ceiling * size * float(guessed) / self.timeline.total_s)
            overlooked = quantity.ceiling * self._overlooked(index, quantity)
            shares.append(StratumShare(value, math.hypot(of_sample, of_timeline), of_cuts, of_cuts + overlooked))
        return shares

    def _windows_showing(self, index: int, key: str) -> int:
        return sum(window[key].numerator > 0 for window in self.sums[index])

    def _overlooked(self, index: int, quantity: Quantity) -> float:
        """Bound what a stratum could hide if the quantity was seen in few of its windows, or in none."""
        stratum, seen = self.strata[index], self._windows_showing(index, quantity.key)
        if stratum.harmful:
            harm, count = float(stratum.sizes.sum()) / self.timeline.total_s, len(stratum.windows)
            if seen >= min(_FEW_WINDOWS, count):
                return 0.0
            _, high = share_interval(seen / count, count)
            return harm * (high - seen / count)
        is_lossless = stratum.kind == HEALTHY and self.quiet and not self._windows_showing(index, LOST.name)
        if seen >= _FEW_WINDOWS or (is_lossless and quantity.zero_without_loss):
            return 0.0
        return stratum.span_s / self.timeline.total_s * UNSEEN_EVENTS / sum(window.size for window in stratum.windows)

    def estimate(self, quantity: Quantity) -> Estimate | None:
        if not (shares := self.shares(quantity)):
            return None
        value, margin = sum(share.value for share in shares), math.hypot(*(share.margin for share in shares))
        below = sum(share.below for share in shares)
        above = sum(share.above for share in shares) + quantity.ceiling * self.unseen
        return Estimate.of(value, max(0.0, value - margin - below), min(quantity.ceiling, value + margin + above))

    def horizons_over(self, quantity: Quantity, targets: Sequence[float]) -> list[Estimate]:
        """Estimate the share of horizons in which a quantity would reach each target.

        Each incident is taken to do the mean harm of its kind for its size, and then the least and the most that the
        kind's interval allows.
        """
        timeline, rates = self.timeline, []
        parts = [share.estimate for share in self.shares(quantity)]
        incident = np.searchsorted(timeline.first, np.arange(len(timeline.lengths)), side="right") - 1
        bounds = np.arange(timeline.horizons + 1) * timeline.horizon_s
        busy_s = np.where(np.arange(len(timeline.lengths)) < timeline.last[incident], timeline.lengths, 0.0)
        for end in ("value", "low", "high"):
            by_harm, by_length = np.zeros((2, len(timeline.first)))
            for stratum, part in zip(self.strata[:-1], parts, strict=False):
                per_size = by_harm if stratum.harmful else by_length
                per_size[stratum.incidents] = getattr(part, end) / stratum.sizes.sum()
            affected = (
                np.cumsum(by_harm[incident] * timeline.harmful_s + by_length[incident] * busy_s) * timeline.total_s
            )
            within = (
                np.diff(np.interp(bounds, timeline.edges, np.append(0.0, affected))) if len(affected) else np.zeros(1)
            )
            rates.append(within / timeline.horizon_s + getattr(parts[-1], end))
        count = timeline.horizons
        shares = [[float(np.mean(rate >= target)) for rate in rates] for target in targets]
        return [
            Estimate.of(value, share_interval(low, count)[0], share_interval(high, count)[1])
            for value, low, high in shares
        ]
