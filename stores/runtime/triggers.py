"""When each cause is active in a run, and so which records of a write it hits."""

from bisect import bisect_right

import numpy as np

from logwitness.base.record import Record
from logwitness.base.streams import Stream
from logwitness.stores.causes import Cause, DownIntervals
from logwitness.stores.faults.timing import attempt_key
from logwitness.stores.parts import episodes_of, ids_of


class During:
    """A cause that is active for intervals of time."""

    def __init__(self, cause: Cause, intervals: DownIntervals) -> None:
        self.cause, self.intervals = cause, intervals
        self.starts: list[float] = intervals.starts.tolist()
        self.ends: list[float] = intervals.ends.tolist()

    def over_at(self, now: float) -> float:
        """Say when the interval under way ends, or give `now` if there is none."""
        begun = bisect_right(self.starts, now)
        return max(now, self.ends[begun - 1]) if begun else now

    def hits(self, batch: list[Record], now: float) -> bool:
        return self.over_at(now) > now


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

    def episodes_hit(self, episodes: int) -> int:
        return int((self.stream.uniform(np.arange(episodes)) < self.cause.share).sum())
