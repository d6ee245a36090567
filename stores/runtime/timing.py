"""When a cause is active, and so which records of a write it strikes."""

import math
from bisect import bisect_right
from typing import Protocol

import numpy as np

from logwitness.base.record import Record
from logwitness.base.streams import Floats, Stream
from logwitness.stores.causes import Cause
from logwitness.stores.parts import episodes_of, ids_of

DownIntervals = tuple[Floats, Floats]
"""When each spell of a cause starts and when it ends, in order. A spell includes its start and not its end."""


def draw_intervals(cause: Cause, seed: int, until_s: float) -> DownIntervals:
    """The spells that start by `until_s`. Drawing further leaves the earlier ones as they are."""
    fault, stream = cause.fault, Stream(seed, "spells", cause.stream)
    if fault.at is not None:
        starts = np.array([fault.at] if fault.at <= until_s else [])
        return starts, starts + fault.down.sample(stream.uniform([0]))
    if not cause.up.mean:
        return np.array([0.0]), np.array([math.inf])

    # Start in steady state: part of the way through a spell, which is a down one for the cause's share of time.
    begins_down = stream.one(0) < cause.share
    first, second = (fault.down, cause.up) if begins_down else (cause.up, fault.down)
    pairs = int(1.05 * until_s / cause.cycle_s) + 16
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
    return starts[starts <= until_s], ends[starts <= until_s]


class Trigger(Protocol):
    def strikes(self, batch: list[Record], now: float) -> bool | list[bool]:
        """For the whole batch, or for each of its records."""


class During:
    def __init__(self, spells: DownIntervals) -> None:
        self.starts: list[float] = spells[0].tolist()
        self.ends: list[float] = spells[1].tolist()

    def over_at(self, now: float) -> float:
        """When the spell under way ends; `now` if there is none."""
        latest = bisect_right(self.starts, now)
        return max(now, self.ends[latest - 1]) if latest else now

    def strikes(self, batch: list[Record], now: float) -> bool:
        return self.over_at(now) > now


class Drawn:
    def __init__(self, cause: Cause, seed: int) -> None:
        self.stream, self.share, self.timing = Stream(seed, "draws", cause.stream), cause.share, cause.fault.timing

    def strikes(self, batch: list[Record], now: float) -> bool | list[bool]:
        if self.timing == "always":
            return True
        if self.timing == "per_write":
            return self.stream.one(attempt_key(batch, now)) < self.share
        return self.stream.below(self.share, (episodes_of if self.timing == "per_episode" else ids_of)(batch))


def attempt_key(batch: list[Record], now: float) -> int:
    """Names one attempt to write a batch, without counting the attempts before it."""
    return int(batch[0].id) * 0xD1342543DE82EF95 + round(now * 1e6)
