"""The times for which a cause is active."""

import math
from typing import NamedTuple

import numpy as np

from logwitness.base.distributions import Distribution
from logwitness.base.streams import Floats, Stream


class DownIntervals(NamedTuple):
    """They are in order. An interval includes its start and not its end."""

    starts: Floats
    ends: Floats


NEVER_DOWN = DownIntervals(np.zeros(0), np.zeros(0))


def within_run(starts: Floats, ends: Floats, until_s: float) -> DownIntervals:
    """Keep what lies after 0 of the intervals that start by `until_s`, and join those that overlap."""
    kept = (starts <= until_s) & ((ends > 0) | (starts >= 0))
    starts, reached = np.maximum(starts[kept], 0.0), np.maximum.accumulate(ends[kept])
    firsts = np.flatnonzero(starts >= np.concatenate([[-np.inf], reached])[:-1])
    lasts = np.append(firsts[1:], len(starts))[: len(firsts)] - 1
    return DownIntervals(starts[firsts], reached[lasts])


def alternating(
    up: Distribution, down: Distribution, down_share: float, cycle_s: float, stream: Stream, until_s: float
) -> DownIntervals:
    """Draw times up and down in turn."""
    if not up.mean:
        return DownIntervals(np.array([0.0]), np.array([math.inf]))

    # Start in steady state: part of the way through an interval, which is a down one for the cause's share of time.
    begins_down = stream.one(0) < down_share
    first, second = (down, up) if begins_down else (up, down)
    pairs = int(1.05 * until_s / cycle_s) + 16
    while True:
        draws = stream.uniform(np.arange(2, 2 + 2 * pairs))
        lengths = np.column_stack([first.sample(draws[0::2]), second.sample(draws[1::2])]).ravel()
        lengths[0] = first.remainder(draws[0], stream.one(1))
        edges = np.concatenate([[0.0], np.cumsum(lengths)])
        if edges[-2] > until_s:
            break
        pairs *= 2
    edges = edges[:-1] if begins_down else edges[1:]
    starts, ends = edges[0::2], edges[1::2]
    return DownIntervals(starts[starts <= until_s], ends[starts <= until_s])
