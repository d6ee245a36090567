"""A record that is still on its way when its episode ends escapes erasure. Batch timers can decide whether it is."""

import math
from itertools import combinations

import numpy as np

from logwitness.agents.workflow import turn_ends_s
from logwitness.base.roles import skip_rates
from logwitness.sim.wiring.queues import Queues

_TICKS_PER_S = 1_000_000


def erasure_left_to_timers(queues: Queues) -> float:
    """Bound the share of episodes in which erasure depends on where the batch timers happen to stand.

    Timers that are in step with evenly spaced episodes, or with each other, treat every episode of a seed alike. The
    finer their common beat, the more the episodes of one seed see of all that can happen.
    """
    setup = queues.setup
    delays_s = [delay_s for name, delay_s in queues.layout.drawn_timers_s.items() if name in queues.loads]
    if not (queues.layout.meets_erasure and delays_s and _can_go_either_way(queues)):
        return 0.0
    shares = [_common_beat_s(*pair) / max(pair) for pair in combinations(delays_s, 2)]
    if setup.arrivals.gap.shape == "fixed":
        gaps_s = {setup.arrivals.gap.mean / rate for rate in (setup.traffic.rates if setup.traffic else [1.0]) if rate}
        shares += [max(_common_beat_s(gap_s, delay_s) for gap_s in gaps_s) / delay_s for delay_s in delays_s]
    erasing = sum(skip_rates(setup.agents.skip_rate, setup.agents.roles)) * setup.agents.cover_up.erases
    return min(1.0, erasing) * min(1.0, sum(shares))


def _common_beat_s(*periods_s: float) -> float:
    return math.gcd(*(round(period_s * _TICKS_PER_S) for period_s in periods_s)) / _TICKS_PER_S


def _can_go_either_way(queues: Queues) -> bool:
    """A write at the very end of an episode never beats a timer, and one that is made early enough always does."""
    workflow = queues.setup.workflow
    ends_s = np.array(turn_ends_s(workflow.graph, [np.array(work.mean) for work in workflow.agents.work_times]))
    spares_s = ends_s.max() - ends_s
    return workflow.work_varies or bool(((spares_s > 0) & (spares_s < queues.transit_s)).any())
