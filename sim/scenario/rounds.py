"""What repeats from a given moment, and so is the same in every seed: the traffic's shape, and faults with `at`."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

from logwitness.base.text import listing
from logwitness.sim.scenario.settings import Setup
from logwitness.stores.causes import Cause

_TICKS_PER_S = 1000
_MOST_TICKS = 10**21
_ROUNDING = 1e-9


class Rounds(NamedTuple):
    """A round is the time after which all of them stand to each other as they did."""

    what: str
    first_over_s: float
    whole: float
    """The share of a run's episodes that lie in whole rounds. Only those show what a longer run would lose."""

    @classmethod
    def of(cls, setup: Setup, causes: Sequence[Cause]) -> Self | None:
        anchored = [cause for cause in causes if cause.comes_and_goes and cause.at_s is not None]
        cycles_s = [(f"the {cause.fault.label}", cause.cycle_s) for cause in anchored]
        if setup.traffic and setup.traffic.varies:
            cycles_s.append(("the traffic's shape", setup.traffic.every))
        if not cycles_s or not (duration_s := setup.arrivals.duration_s(setup.episodes)):
            return None
        ticks = math.lcm(*{max(1, round(cycle_s * _TICKS_PER_S)) for _, cycle_s in cycles_s})
        round_s = min(ticks, _MOST_TICKS) / _TICKS_PER_S
        # Rounds count from the time at which a firing before the first would have been over.
        begin_s = max([0.0, *((each.at_s or 0.0) + each.fault.down.mean - each.cycle_s for each in anchored)])
        rounds = max(0, math.floor((duration_s - float(setup.arrivals.even_s(begin_s))) / round_s + _ROUNDING))
        what = listing(list(dict.fromkeys(name for name, _ in cycles_s)))
        return cls(what, begin_s + round_s, min(1.0, rounds * round_s / duration_s))
