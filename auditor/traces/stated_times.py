"""Lines that say when their call began and ended. That can make an order unknown, and never makes one known."""

import math
from bisect import bisect_left
from collections import defaultdict
from itertools import accumulate
from typing import NamedTuple

from logwitness.auditor.traces.holes import Found
from logwitness.auditor.traces.steps import Step
from logwitness.base.record import body_of


class _Call(NamedTuple):
    start: float
    end: float
    step: Step


def stretch_to_stated_times(found: list[Found]) -> None:
    """Let each such call last, in its file or seal, until the last line whose call began before it ended."""
    by_lane: dict[object, list[_Call]] = defaultdict(list)
    for record, step in found:
        if record and (lasted := body_of(record).get("lasted")):
            by_lane[step.lane].append(_Call(lasted[0], lasted[1], step))
    for calls in by_lane.values():
        calls.sort(key=lambda call: call.start)
        furthest = list(accumulate((call.step.last for call in calls), max))
        for start, end, step in calls:
            if begun := bisect_left(calls, end, key=lambda call: call.start):
                step.last = max(step.last, furthest[begun - 1])
            if start == -math.inf:
                step.first = start
            if end == math.inf:
                step.last = end
