"""When each cause is active in a run, and so which records of a write it hits."""

import math
from bisect import bisect_right
from collections.abc import Callable

import numpy as np

from logwitness.base.record import Record
from logwitness.base.streams import Stream
from logwitness.stores.causes import Cause
from logwitness.stores.down_intervals import NEVER_DOWN, DownIntervals
from logwitness.stores.faults.timing import attempt_key
from logwitness.stores.parts import episodes_of, ids_of


class During:
    """A cause that is active for intervals of time."""

    def __init__(self, cause: Cause, intervals: DownIntervals) -> None:
        self.cause = cause
        self.starts: list[float] = intervals.starts.tolist()
        self.ends: list[float] = intervals.ends.tolist()
        self.grace_s = cause.fault.harm.grace_s

    def over_at(self, now: float) -> float:
        """Say when the interval under way ends, or give `now` if there is none."""
        begun = bisect_right(self.starts, now)
        return max(now, self.ends[begun - 1]) if begun else now

    def hits(self, batch: list[Record], now: float) -> bool:
        return self.over_at(now) > now

    def active_since_s(self, now: float) -> float:
        begun = bisect_right(self.starts, now)
        return self.starts[begun - 1] if begun and self.ends[begun - 1] > now else math.inf

    def halts_until(self, now: float) -> float:
        """Say when a hop that it halts may send again, which is `now` during the grace."""
        over_s = self.over_at(now)
        return over_s if over_s > now and now >= self.active_since_s(now) + self.grace_s else now


class AfterTurns(During):
    """A cause whose intervals begin as turns end, and so become known only in the run."""

    def __init__(self, cause: Cause, seed: int) -> None:
        super().__init__(cause, NEVER_DOWN)
        self.draws, self.lengths = Stream(seed, "draws", cause.stream), Stream(seed, "spells", cause.stream)
        self.on_onset: list[Callable[[], None]] = []

    def fires_after(self, last: Record) -> bool:
        return self.draws.one(int(last.id)) < self.cause.share

    def begin(self, last: Record, now: float) -> None:
        """`last` is the turn's last record."""
        if self.over_at(now) > now:
            return
        self.starts.append(now)
        self.ends.append(now + self.cause.fault.down.one(self.lengths.one(int(last.id))))
        for listener in self.on_onset:
            listener()


class Drawn:
    """A cause that is drawn for each episode, record or write, or that is always active."""

    def __init__(self, cause: Cause, seed: int) -> None:
        self.cause, self.timing = cause, cause.fault.timing
        self.stream = Stream(seed, "draws", cause.stream)

    def hits(self, batch: list[Record], now: float) -> bool | list[bool]:
        if self.timing == "always":
            return True
        if self.timing == "per_write":
            return self.stream.one(attempt_key(batch, now)) < self.cause.share
        keys = episodes_of(batch) if self.timing == "per_episode" else ids_of(batch)
        return self.stream.below(self.cause.share, keys)

    def over_at(self, now: float) -> float:
        return math.inf if self.timing == "always" else now

    def active_since_s(self, now: float) -> float:
        return 0.0 if self.cause.share == 1 else math.inf

    def episodes_hit(self, episodes: int) -> int:
        return int((self.stream.uniform(np.arange(episodes)) < self.cause.share).sum())
