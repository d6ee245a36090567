"""The checks that a window makes on its own hops: that they have drained, and that a middle was steady."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from logwitness.stores.parts import ids_of
from logwitness.stores.runtime.hop import RunningHop

MOST_UNDECIDED = 0.025
"""The share of a middle's records that may still wait in hops when its segment ends."""


class Flaw(Enum):
    """What a window found to be wrong with the prediction that it rests on."""

    NOT_DRAINED = auto()
    NOT_STEADY = auto()
    NOT_RIDDEN_OUT = auto()


class _Pace(Enum):
    KEEPING_UP = auto()
    OVERFLOWING = auto()
    FALLING_BEHIND = auto()


class _HopState(NamedTuple):
    pace: _Pace
    held: list[int]


@dataclass(frozen=True)
class Middle:
    """A stretch that stands for time which was cut out."""

    start_s: float
    end_s: float
    settle_s: float
    """The time that is simulated of its segment before it, and again after it."""
    records: float
    """How many are written in it."""


class MiddleCheck:
    """A middle is steady if each hop keeps up, overflows or stands still all through it."""

    def __init__(self, middle: Middle) -> None:
        self.middle, self.steady = middle, True
        self._at_start: list[_HopState] = []

    def as_it_starts(self, hops: Sequence[RunningHop]) -> None:
        self._at_start = [self._look(hop) for hop in hops]

    def as_its_segment_ends(self, hops: Sequence[RunningHop]) -> None:
        middle = self.middle
        unchanged = all(
            before.held == now.held or before.pace is now.pace is not _Pace.FALLING_BEHIND
            for before, now in zip(self._at_start, map(self._look, hops), strict=True)
        )
        waiting = {each.id for hop in hops for each in hop.held() if middle.start_s <= (each.time or 0) < middle.end_s}
        self.steady = unchanged and len(waiting) <= MOST_UNDECIDED * middle.records

    def _look(self, hop: RunningHop) -> _HopState:
        lately_s, held = self.middle.settle_s / 2, ids_of(hop.held())
        if hop.behind_s <= lately_s:
            return _HopState(_Pace.KEEPING_UP, held)
        if hop.env.now - hop.gauges.overflowed_s <= lately_s:
            return _HopState(_Pace.OVERFLOWING, held)
        return _HopState(_Pace.FALLING_BEHIND, held)


class DrainCheck:
    def __init__(self, transit_s: float) -> None:
        self.transit_s, self.drained = transit_s, True

    def as_the_window_ends(self, hops: Sequence[RunningHop]) -> None:
        self.drained = all(hop.behind_s <= self.transit_s + 1e-6 for hop in hops)
