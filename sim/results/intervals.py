"""95% intervals that stay honest when outages make neighbouring episodes alike.

Each seed's episodes are tallied in consecutive blocks. Blocks are merged until each is much longer than an outage,
and the scatter between them gives the number of independent trials that the run is worth. The interval is
Clopper-Pearson's for that number (Korn and Graubard's method), so it is never empty and never leaves 0 to 1.

Scatter cannot show what the run hardly saw. There the faults' own settings bound the error, and the estimate is
marked as weak.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from logwitness.agents.arrivals import Arrivals
from logwitness.base.estimate import Estimate, Z, share_interval, student_t
from logwitness.base.streams import Floats
from logwitness.sim.results.metrics import Terms
from logwitness.sim.wiring.late_records import erasure_left_to_timers
from logwitness.sim.wiring.queues import Queues
from logwitness.sim.wiring.stall import Stall
from logwitness.stores.causes import Cause
from logwitness.stores.faults.harm import Erases
from logwitness.stores.faults.timing import AT_SET_TIMES, DRAWN, FOR_GOOD, TIMED

BLOCKS = 32
FEW_EVENTS = 10
_OUTAGES_PER_BLOCK = 8
_FEW_UNITS = 4
_MANY_DRAWS = 200
UNSEEN_EVENTS = 3.7  # The most that a Poisson count of 0 allows at 95%.


BlockSums = dict[str, list[list[float]]]
"""For each key, the numerator and then the denominator in each block of episodes."""


def sum_by_block(terms: Terms, episodes: int) -> BlockSums:
    blocks = np.arange(episodes) * BLOCKS // episodes
    sizes = np.bincount(blocks, minlength=BLOCKS).astype(np.float64)

    def sums(term: ArrayLike) -> list[float]:
        by_block = np.bincount(blocks, term, BLOCKS).round(9) if np.ndim(term) else sizes * np.asarray(term)
        return list(by_block.tolist())

    return {key: [sums(ratio.numerator), sums(ratio.denominator)] for key, ratio in terms}


def _tail_s(cause: Cause, causes: Sequence[Cause], queues: Queues) -> float:
    """Say how many seconds of episodes one firing can affect, besides those during it."""
    fault = cause.fault
    # A fault that is always on can be set off by this one.
    reach_s = max(other.reach_s for other in causes if other is cause or other.fault.timing == "always")
    reach_s += cause.unflushed_s
    if not queues.loads or (fault.timing in FOR_GOOD and fault.harm.by_record):
        return reach_s
    # A fault that erases takes whatever another has made wait.
    stalling = causes if fault.harm.erases is not Erases.NOTHING else [cause]
    length_s = max(each.fault.down.mean_in_progress for each in stalling)
    recovery_s = float(Stall.during(queues, stalling).recovery_s(length_s))
    return max(reach_s, queues.pass_s + cause.unflushed_s + recovery_s + length_s - fault.down.mean_in_progress)


class Rhythm(NamedTuple):
    """Something that comes round at a steady pace: a recurring cause, a part of the traffic's shape, or an arrival."""

    span_s: float
    cycle_s: float
    fault: int | None = None
    is_drawn: bool = False
    """Whether each seed draws its time."""


def _unseen_meetings(rhythms: list[Rhythm], arrivals: Arrivals, seeds: int) -> float:
    """Bound the harm of meetings that few seeds can have drawn. Two rhythms that miss each other may always do so."""
    counts, gap_s = Counter(rhythms), arrivals.gap.mean
    if (traffic := arrivals.traffic) and traffic.varies:
        counts[Rhythm(traffic.every / len(traffic.shape), traffic.every)] = len(traffic.shape)
    elif arrivals.gap.shape == "fixed" and gap_s:
        counts[Rhythm(0.0, gap_s)] = 1
    unseen = 0.0
    for one, other in combinations(counts, 2):
        chance = (one.span_s + other.span_s) / min(one.cycle_s, other.cycle_s)
        if (one.is_drawn or other.is_drawn) and one.fault != other.fault and chance < min(1.0, FEW_EVENTS / seeds):
            harm = max(min(one.span_s, other.span_s) * arrivals.peak, gap_s) / max(one.cycle_s, other.cycle_s)
            unseen += counts[one] * counts[other] * min(chance, UNSEEN_EVENTS / seeds) * harm
    return unseen


def _unseen_ticks(cause: Cause, timers_s: dict[str, float], queues: Queues) -> float:
    """Bound the harm of a batch that meets a fault with a set time, if few seeds can have drawn its timer so."""
    setup, seeds = queues.setup, len(queues.setup.seeds)
    erases = cause.fault.harm.erases is not Erases.NOTHING
    erased = {part.name for part in cause.members if erases and part.sort == "hop"}
    holds_s = {name: load.hop.batch.delay + load.sending_s for name, load in queues.loads.items() if name in erased}
    missed_s = 0.0
    for name, delay_s in timers_s.items():
        # A batch also meets the fault if it went earlier, and another hop still holds it when that is erased.
        span_s = cause.fault.down.mean + max((each for other, each in holds_s.items() if other != name), default=0.0)
        chance = round(span_s / delay_s, 9) % 1  # That of one tick more than it surely meets.
        if chance < FEW_EVENTS / seeds:
            missed_s = max(missed_s, min(chance, UNSEEN_EVENTS / seeds) * delay_s)
    round_s = cause.cycle_s if cause.comes_and_goes else setup.busy_s
    return missed_s * setup.arrivals.peak / round_s if round_s else 0.0


def _overflow_left_to_timers(cause: Cause, queues: Queues) -> float:
    """Bound how much more a queue loses to a fault under the timers that fill it fastest than under the slowest."""
    setup, gaps_s, length_s = queues.setup, queues.layout.filled_by_timers_s, cause.fault.down.mean_in_progress
    round_s = cause.cycle_s if cause.comes_and_goes else setup.busy_s
    if not gaps_s or not round_s:
        return 0.0
    more_s = 0.0
    for name in sorted(gaps_s.keys() & Stall.during(queues, [cause]).grace_s.keys()):
        load = queues.loads[name]
        stalled_s = length_s + float(load.wait_after_s(length_s))
        soonest_s, latest_s = load.hop.queue.batches / load.writes.rate, load.hop.queue.batches * gaps_s[name]
        more_s += max(0.0, min(stalled_s, latest_s) - soonest_s)
    return more_s * setup.arrivals.peak / round_s


def _unseen_flushes(cause: Cause, queues: Queues) -> float:
    """Bound what a crash at a set time takes under a flush timer that no seed has drawn.

    That can be a whole backlog, if one came to the store shortly before.
    """
    setup = queues.setup
    round_s = min(cause.cycle_s, setup.busy_s) or math.inf
    draws = len(setup.seeds) * max(1.0, setup.busy_s / round_s)
    chance = 0.5 if cause.may_keep_step_with_flushes else 0.0
    chance = max(chance, min(1.0, UNSEEN_EVENTS / draws) if draws < _MANY_DRAWS else 0.0)
    exposed_s = cause.unflushed_s + queues.pass_s + setup.arrivals.gap.mean
    if queues.loads or queues.holding_turns:
        earlier = [each for each in queues.causes if each is not cause or cause.comes_and_goes]
        held_s = sum({(each.index, each.at_s): each.fault.down.mean_in_progress for each in earlier}.values())
        exposed_s += held_s + float(Stall.during(queues, earlier).recovery_s(held_s))
    if (cause.at_s or 0.0) > setup.busy_s + exposed_s:
        return 0.0
    return chance * min(1.0, exposed_s * setup.arrivals.peak / round_s if setup.busy_s else 1.0)


@dataclass(frozen=True)
class Dependence:
    """How a topology's faults tie the episodes of a run together."""

    memory_s: float = 0.0
    """How long a random fault makes episodes alike: the mean length of an outage in progress."""
    unseen: float = 0.0
    """The share of episodes that faults which seldom fired could affect unnoticed."""
    scripted: bool = False
    phased: bool = False
    """Whether each seed draws the time of a fault that recurs, or of a batch timer that decides what is lost."""

    @classmethod
    def of(cls, queues: Queues, fired: Sequence[int]) -> "Dependence":
        """Work it out from the causes, and from how often each fault fired over all the seeds."""
        causes, busy_s, seeds = queues.causes, queues.setup.busy_s, len(queues.setup.seeds)
        memory_s, unseen, total_s, peak = 0.0, 0.0, busy_s * seeds, queues.setup.arrivals.peak
        rhythms = []
        for cause in causes:
            tail_s, timing = min(_tail_s(cause, causes, queues), busy_s), cause.fault.timing
            if timing == "recurring":
                rhythms.append(Rhythm(cause.fault.down.mean + tail_s, cause.cycle_s, cause.index, cause.at_s is None))
            if cause.comes_and_goes:
                after_s = queues.setup.drain if cause.reaches_back else 0.0  # It does harm until the run ends.
                length_s = cause.fault.down.mean_in_progress + tail_s
                at_most = cause.share + (tail_s + after_s) / cause.cycle_s
                events = min(fired[cause.index], seeds * (busy_s + after_s) / cause.cycle_s)
            elif timing in (*DRAWN, "per_turn") and (length_s := tail_s + cause.fault.down.mean_in_progress):
                at_most, events = 1.0, fired[cause.index]
            else:
                continue
            memory_s = max(memory_s, length_s)
            if events < FEW_EVENTS:
                unseen += min(at_most, UNSEEN_EVENTS * length_s * peak / total_s) if total_s else at_most
        unseen += _unseen_meetings(rhythms, queues.setup.arrivals, seeds)
        timers_s = {name: delay_s for name, delay_s in queues.layout.drawn_timers_s.items() if name in queues.loads}
        at_set_times = {(each.index, each.at_s): each for each in causes if each.fault.timing in AT_SET_TIMES}
        unseen += sum(_unseen_ticks(cause, timers_s, queues) for cause in at_set_times.values())
        of_unflushed = [each for each in causes if each.unflushed_s and each.fault.timing in AT_SET_TIMES]
        unseen += max((_unseen_flushes(cause, queues) for cause in of_unflushed), default=0.0)
        scripted = any(cause.fault.timing == "scripted" for cause in causes)
        by_timers = erasure_left_to_timers(queues)
        unseen += by_timers * min(1.0, UNSEEN_EVENTS / seeds)
        timed = {(each.index, each.at_s): each for each in causes if each.fault.timing in TIMED}
        by_overflow = sum(_overflow_left_to_timers(cause, queues) for cause in timed.values())
        gaps_s = {name: gap_s for name, gap_s in queues.layout.filled_by_timers_s.items() if name in queues.loads}
        if any(queues.loads[name].keeps_up_only_with(gap_s) for name, gap_s in gaps_s.items()):
            by_overflow = 1.0
        if seeds < _MANY_DRAWS:
            unseen += by_overflow * min(1.0, UNSEEN_EVENTS / seeds)
        phased = bool(by_timers or by_overflow) or any(not queues.loads[name].calm for name in gaps_s)
        phased |= any(rhythm.is_drawn or timers_s for rhythm in rhythms)
        return cls(memory_s, min(unseen, 1.0), scripted, phased)

    def blocks_per_seed(self, busy_s: float, seeds: int) -> int:
        if self.phased:
            return 1  # Every round of a seed repeats its first.
        if self.scripted and seeds >= _FEW_UNITS:
            return 1  # A scripted fault is the same in every seed, so it is no part of the sampling error.
        fitting = busy_s / (_OUTAGES_PER_BLOCK * self.memory_s) if self.memory_s else BLOCKS
        return int(2 ** math.floor(math.log2(min(max(fitting, 1), BLOCKS))))


class SampleEstimate(NamedTuple):
    estimate: Estimate | None
    weak: bool
    """The run saw too few faults for its own scatter to be trusted."""


@dataclass(frozen=True)
class Sample:
    """One metric of one topology: numerator and denominator, by seed and block."""

    sums: Floats
    dependence: Dependence
    episodes: int
    busy_s: float
    ceiling: float = 1.0

    @property
    def value(self) -> float | None:
        top, bottom = self.sums.sum(axis=(1, 2))
        return float(top / bottom) if bottom else None

    @property
    def seeds(self) -> int:
        return int(self.sums.shape[1])

    @property
    def blocks_per_seed(self) -> int:
        return self.dependence.blocks_per_seed(self.busy_s, self.seeds)

    def residuals(self, blocks_per_seed: int) -> Floats:
        """Give each merged block's contribution to the error of the ratio."""
        top, bottom = self.sums.reshape(2, self.seeds * blocks_per_seed, -1).sum(axis=2)
        return np.asarray((top - top.sum() / bottom.sum() * bottom) / bottom.sum())

    def estimate(self) -> SampleEstimate:
        if (value := self.value) is None:
            return SampleEstimate(None, weak=False)
        share, dependence = min(value / self.ceiling, 1.0), self.dependence
        residuals = self.residuals(self.blocks_per_seed) / self.ceiling
        units, counted = len(residuals), float(self.sums[1].sum())

        trials = min(counted, self.episodes)
        variance = float(residuals @ residuals) * units / max(units - 1, 1)
        if variance > 1e-24 and units > 1:
            # A cost is no yes-or-no outcome, and can vary less than one; a share cannot be surer than its count.
            most = counted if self.ceiling == 1 else math.inf
            trials = min(most, share * (1 - share) / variance * (Z / student_t(units - 1)) ** 2)

        weak = bool(dependence.unseen)
        seen_low, seen_high = share_interval(share, trials)
        if dependence.memory_s and (units < _FEW_UNITS or min(share, 1 - share) * trials < FEW_EVENTS):
            trials = min(trials, max(1.0, self.seeds * max(1.0, self.busy_s / dependence.memory_s)))
            weak = True
        low, high = share_interval(share, trials)
        low, high = min(low, max(0.0, seen_low - dependence.unseen)), max(high, min(1.0, seen_high + dependence.unseen))
        return SampleEstimate(Estimate.of(value, low * self.ceiling, high * self.ceiling), weak)


def mean_wait(waits_s: Sequence[float], dependence: Dependence, longest_s: float) -> Estimate:
    """Estimate how long an episode waits, from the mean on each seed. No wait can be longer than `longest_s`."""
    value, seeds = float(np.mean(waits_s)), len(waits_s)
    if seeds == 1:
        return Estimate.of(value, 0.0, longest_s)
    margin = student_t(seeds - 1) * float(np.std(waits_s, ddof=1)) / math.sqrt(seeds)
    margin += dependence.unseen * dependence.memory_s
    return Estimate.of(value, max(0.0, value - margin), min(longest_s, value + margin))


def difference(sample: Sample, baseline: Sample) -> Estimate | None:
    """Estimate the paired difference, from the two intervals and the correlation of the runs' blocks (MOVER)."""
    (mine, mine_weak), (base, base_weak) = sample.estimate(), baseline.estimate()
    if mine is None or base is None:
        return None
    blocks = min(sample.blocks_per_seed, baseline.blocks_per_seed)
    ours, theirs = sample.residuals(blocks), baseline.residuals(blocks)
    scale = math.sqrt(float(ours @ ours) * float(theirs @ theirs))
    trusted = scale > 1e-24 and len(ours) > _FEW_UNITS and not (mine_weak or base_weak)
    return subtract(mine, base, float(ours @ theirs) / scale if trusted else 0.0)


def subtract(mine: Estimate, base: Estimate, correlation: float = 0.0) -> Estimate:
    def margin(one: float, other: float) -> float:
        return math.sqrt(max(0.0, one**2 + other**2 - 2 * correlation * one * other))

    value = mine.value - base.value
    return Estimate.of(
        value,
        value - margin(mine.value - mine.low, base.high - base.value),
        value + margin(mine.high - mine.value, base.value - base.low),
    )
