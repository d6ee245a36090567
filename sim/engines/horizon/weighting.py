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
from logwitness.sim.results.intervals import UNSEEN_EVENTS
from logwitness.sim.results.metrics import EVIDENCE_METRICS

CUT_ERROR = 0.05
"""Allowed on the time cut out while queues are backed up. benchmarks/rare.py measures the actual error."""
_FEW_WINDOWS = 4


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
    sums: Sequence[Sequence[dict[str, Floats]]]
    """For each stratum and window, each metric's numerator and denominator."""
    unseen: float
    """The share of time in states too rare for the timeline."""
    quiet: bool
    """Whether nothing random acts on healthy time, so that a sample with no loss stands for all of it."""

    def _ratios(self, index: int, metric: str) -> Floats:
        """For each window, the metric's two sums for a unit of size."""
        sums = np.array([window.get(metric, (0.0, 0.0)) for window in self.sums[index]])
        return np.asarray(sums / np.array(self.strata[index].sampled)[:, None])

    def totals(self, metric: str) -> Floats:
        return np.asarray(sum(self._ratios(n, metric).mean(axis=0) * s.sizes.sum() for n, s in enumerate(self.strata)))

    def parts(self, metric: str, ceiling: float = 1.0) -> list[StratumShare]:
        top, bottom = self.totals(metric)
        if not bottom:
            return []
        parts = []
        for index, stratum in enumerate(self.strata):
            ratios, size, count = self._ratios(index, metric), float(stratum.sizes.sum()), len(stratum.windows)
            errors = (ratios[:, 0] - top / bottom * ratios[:, 1]) / bottom
            value = size * float(ratios[:, 0].mean()) / bottom
            of_sample = student_t(count - 1) * size * float(errors.std(ddof=1)) / math.sqrt(count)
            of_timeline = 0.0
            if stratum.kind != HEALTHY:
                of_timeline = Z * math.sqrt(float(stratum.sizes @ stratum.sizes) * float(np.mean(errors**2)))
            guessed = np.mean([w.guessed_s / x for w, x in zip(stratum.windows, stratum.sampled, strict=True)])
            of_cuts = CUT_ERROR * min(value, ceiling * size * float(guessed) / self.timeline.total_s)
            parts.append(
                StratumShare(
                    value,
                    math.hypot(of_sample, of_timeline),
                    of_cuts,
                    of_cuts + ceiling * self._overlooked(index, metric),
                )
            )
        return parts

    def _overlooked(self, index: int, metric: str) -> float:
        """What a stratum could hide if the metric was seen in few of its windows, or in none."""
        stratum, seen = self.strata[index], int((self._ratios(index, metric)[:, 0] > 0).sum())
        share = stratum.span_s / self.timeline.total_s
        if stratum.harmful:
            harm, count = float(stratum.sizes.sum()) / self.timeline.total_s, len(stratum.windows)
            return (
                harm * (share_interval(seen / count, count)[1] - seen / count)
                if seen < min(_FEW_WINDOWS, count)
                else 0.0
            )
        lossless = not self._ratios(index, "lost")[:, 0].any()
        if seen >= _FEW_WINDOWS or (self.quiet and lossless and metric in EVIDENCE_METRICS and stratum.kind == HEALTHY):
            return 0.0
        return share * UNSEEN_EVENTS / sum(window.size for window in stratum.windows)

    def estimate(self, metric: str, ceiling: float = 1.0) -> Estimate | None:
        if not (parts := self.parts(metric, ceiling)):
            return None
        value, margin = sum(part.value for part in parts), math.hypot(*(part.margin for part in parts))
        below, above = sum(part.below for part in parts), sum(part.above for part in parts) + ceiling * self.unseen
        return Estimate.of(value, max(0.0, value - margin - below), min(ceiling, value + margin + above))

    def horizons_over(self, targets: Sequence[float]) -> list[Estimate]:
        """The share of horizons whose unjudgeable rate would reach each target.

        Each incident is taken to do the mean harm of its kind for its size, and then the least and the most that the
        kind's interval allows.
        """
        timeline, rates = self.timeline, []
        parts = [part.estimate for part in self.parts("unjudgeable")]
        incident = np.searchsorted(timeline.first, np.arange(len(timeline.lengths)), side="right") - 1
        bounds = np.arange(timeline.horizons + 1) * timeline.horizon_s
        busy_s = timeline.lengths * (np.arange(len(timeline.lengths)) < timeline.last[incident])
        for end in ("value", "low", "high"):
            by_harm, by_length = np.zeros((2, len(timeline.first)))
            for stratum, part in zip(self.strata[:-1], parts, strict=False):
                (by_harm if stratum.harmful else by_length)[stratum.incidents] = (
                    getattr(part, end) / stratum.sizes.sum()
                )
            spoilt = np.cumsum(by_harm[incident] * timeline.harmful_s + by_length[incident] * busy_s) * timeline.total_s
            within = np.diff(np.interp(bounds, timeline.edges, np.append(0.0, spoilt))) if len(spoilt) else np.zeros(1)
            rates.append(within / timeline.horizon_s + getattr(parts[-1], end))
        count = timeline.horizons
        shares = [[float(np.mean(rate >= target)) for rate in rates] for target in targets]
        return [
            Estimate.of(value, share_interval(low, count)[0], share_interval(high, count)[1])
            for value, low, high in shares
        ]
