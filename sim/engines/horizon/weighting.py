"""Sampled windows weighted up to the long run (Hansen and Hurwitz's estimator), with an interval for all the sampling.

The margin has three independent parts in each stratum: which incidents the timeline drew, which of them were
simulated, and what happened in them. Allowances are added whole: for the time cut out of long incidents, for a stratum
in which little was seen, for incidents too long to simulate, and for overlaps too rare to be drawn.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from logwitness.base.estimate import Estimate, Z, share_interval, student_t
from logwitness.base.streams import Floats
from logwitness.sim.engines.horizon.plan import Outlook, Plan, Stratum
from logwitness.sim.engines.horizon.window import Totals, WindowSums
from logwitness.sim.results.builder import Quantity
from logwitness.sim.results.intervals import UNSEEN_EVENTS
from logwitness.sim.results.metrics import LOST, UNJUDGEABLE
from logwitness.sim.wiring.late_records import erasure_left_to_timers
from logwitness.stores.ledger import Reason

CUT_ERROR = 0.05
"""The error that is allowed on the time cut out while queues are backed up. benchmarks/rare.py measures it."""
_FEW_WINDOWS = 4
_ROUNDING = 1e-9


@dataclass(frozen=True)
class StratumShare:
    """One stratum's share of a metric's total, and how far that could be off."""

    value: float
    margin: float = 0.0
    either_way: float = 0.0
    unseen: float = 0.0
    """What it may hold besides, of which the windows show nothing."""

    @property
    def estimate(self) -> Estimate:
        error = self.margin + self.either_way
        return Estimate.of(self.value, max(0.0, self.value - error), self.value + error + self.unseen)


class Weighted:
    def __init__(self, plan: Plan, sums: Sequence[Sequence[WindowSums]], undrawn: float) -> None:
        """`sums` goes by stratum and window. `undrawn` is the share of time in states too rare to have been drawn."""
        self.plan, self.strata, self.sums, self.undrawn = plan, plan.strata, sums, undrawn
        self.timeline = plan.incidents.timeline

    @property
    def keys(self) -> set[str | Reason]:
        return {key for windows in self.sums for window in windows for key in window}

    def per_size(self, index: int, key: str | Reason) -> tuple[Floats, Floats]:
        """Give the numerators and the denominators of one stratum's windows, each for a unit of size."""
        sums = np.array([window.get(key, Totals(0.0)) for window in self.sums[index]]).reshape(-1, 2)
        numerators, denominators = (sums / np.array(self.strata[index].sampled)[:, None]).T
        return numerators, denominators

    def stratum_totals(self, index: int, key: str | Reason) -> Totals:
        """Incidents that were not simulated are taken to be like the others with their outlook, for their size."""
        stratum = self.strata[index]
        if stratum.windows:
            return Totals(*(np.column_stack(self.per_size(index, key)).mean(axis=0) * stratum.size))
        alike = [n for n, each in enumerate(self.strata) if each.windows and each.outlook is stratum.outlook]
        size = sum(self.strata[n].size for n in alike)
        return Totals(*sum((np.multiply(self.stratum_totals(n, key), stratum.size / size) for n in alike), np.zeros(2)))

    def totals(self, key: str | Reason) -> Totals:
        """Estimate the two sums over the whole timeline."""
        return Totals(*np.sum([self.stratum_totals(index, key) for index in range(len(self.strata))], axis=0))

    def can_bound(self, quantity: Quantity) -> bool:
        """The allowances are shares of time, so they do not hold for a denominator that gathers in outages."""
        if quantity.steady_denominator:
            return True
        episodes = self.totals(UNJUDGEABLE.name).denominator
        return self.totals(quantity.key).denominator >= episodes * (1 - _ROUNDING)

    def shares(self, quantity: Quantity) -> list[StratumShare]:
        top, bottom = self.totals(quantity.key)
        return [self._share(index, quantity, top, bottom) for index in range(len(self.strata))] if bottom else []

    def _share(self, index: int, quantity: Quantity, top: float, bottom: float) -> StratumShare:
        stratum, total_s = self.strata[index], self.timeline.total_s
        value, count = self.stratum_totals(index, quantity.key).numerator / bottom, len(stratum.windows)
        if not count:
            if self._loses_nothing(stratum) and quantity.zero_without_loss:
                return StratumShare(value)
            return StratumShare(value, either_way=value, unseen=quantity.ceiling * stratum.span_s / total_s)
        numerators, denominators = self.per_size(index, quantity.key)
        errors = (numerators - top / bottom * denominators) / bottom
        of_sample = student_t(count - 1) * stratum.size * float(errors.std(ddof=1)) / math.sqrt(count)
        of_timeline = 0.0
        if stratum.outlook is not Outlook.HEALTHY:
            of_timeline = Z * math.sqrt(self._variance_of_size(stratum) * float(np.mean(errors**2)))
        guessed = float(np.mean(np.divide([window.guessed_s for window in stratum.windows], stratum.sampled)))
        of_cuts = CUT_ERROR * min(value, quantity.ceiling * stratum.size * guessed / total_s)
        overlooked = quantity.ceiling * self._overlooked(index, quantity)
        return StratumShare(value, math.hypot(of_sample, of_timeline), of_cuts, overlooked)

    def _variance_of_size(self, stratum: Stratum) -> float:
        """Incidents come one by one, or in runs while recurring faults keep their times."""
        one_by_one, phase_s = float(stratum.sizes @ stratum.sizes), self.timeline.phase_lasts_s
        if phase_s == math.inf:
            return one_by_one
        phases = np.maximum(self.plan.incidents.starts_s[stratum.incidents] // phase_s, 0).astype(np.int64)
        sizes = np.bincount(phases, stratum.sizes, math.ceil(self.timeline.total_s / phase_s))
        return max(one_by_one, float(sizes.var()) * len(sizes))

    def _windows_showing(self, index: int, key: str) -> int:
        return sum(window[key].numerator > 0 for window in self.sums[index])

    def _loses_nothing(self, stratum: Stratum) -> bool:
        """Say whether no loss is expected of it, and the sampled strata that are like it bear this out."""
        alike = [n for n, each in enumerate(self.strata) if each.outlook is stratum.outlook and each.expects_no_loss]
        sampled = [n for n in alike if self.strata[n].windows]
        return (
            stratum.expects_no_loss and bool(sampled) and not any(self._windows_showing(n, LOST.name) for n in sampled)
        )

    def _overlooked(self, index: int, quantity: Quantity) -> float:
        """Bound what a stratum could hide if the quantity was seen in few of its windows, or in none."""
        stratum, seen = self.strata[index], self._windows_showing(index, quantity.key)
        count, total_s = len(stratum.windows), self.timeline.total_s
        if seen >= min(_FEW_WINDOWS, count):
            return 0.0
        if stratum.outlook is Outlook.HARMFUL:
            return stratum.size / total_s * (share_interval(seen / count, count)[1] - seen / count)
        if self._loses_nothing(stratum) and quantity.zero_without_loss:
            return 0.0
        by_episode = UNSEEN_EVENTS / sum(window.size for window in stratum.windows)
        by_window = erasure_left_to_timers(self.timeline.queues) * min(1.0, UNSEEN_EVENTS / count)
        return stratum.span_s / total_s * (by_episode + by_window)

    def seen(self, quantity: Quantity) -> Estimate | None:
        """Estimate a quantity with no allowance for what the windows do not show."""
        if not (shares := self.shares(quantity)):
            return None
        value = sum(share.value for share in shares)
        error = math.hypot(*(share.margin for share in shares)) + sum(share.either_way for share in shares)
        return Estimate.of(value, max(0.0, value - error), value + error)

    def estimate(self, quantity: Quantity, at_most: float = math.inf) -> Estimate | None:
        """`at_most` is a bound from elsewhere. It limits what is allowed for the unseen, and never what was seen."""
        if (seen := self.seen(quantity)) is None:
            return None
        unseen = sum(share.unseen for share in self.shares(quantity)) + quantity.ceiling * self.undrawn
        high = max(seen.high, min(seen.high + unseen, at_most))
        return Estimate.of(seen.value, seen.low, min(quantity.ceiling, high))
