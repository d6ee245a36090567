"""What a line that names a tool says of its call: that or when it starts or ends, or that the tool did not run."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

from logwitness.auditor.readers.name_parts import words
from logwitness.auditor.readers.times import seconds

STARTS, ENDS, NOT_RUN = "starts", "ends", "not run"

_KEYS = (
    *("event", "type", "event_type", "hook_event_name", "phase", "status"),
    *("msg", "message", "state", "stage", "kind", "action"),
)
_START_KEYS = frozenset(["start_time", "started_at", "start_at", "start_ts", "startTime", "startedAt"])
STARTS_AND_ENDS = _START_KEYS | {
    *("end_time", "ended_at", "end_at", "end_ts", "finished_at", "completed_at"),
    *("endTime", "endedAt", "finishedAt", "completedAt"),
}
_FILLERS = frozenset(["on", "tool", "tools", "function", "mcp", "call", "use", "execution", "invocation", "step"])
_FAILURES = frozenset(["error", "failed", "failure"])
_WORDS = {
    STARTS: {"start", "started", "starting", "begin", "pre", "before", "queued", "pending", "running", "progress"},
    ENDS: {
        *("end", "ended", "finish", "finished", "complete", "completed", "done", "post", "after"),
        *("result", "response", "output", "return", "returned", "success", "succeeded"),
        *_FAILURES,
    },
    NOT_RUN: {"register", "registered", "loaded", "available", "offered", "defined", "skipped", "planned", "proposed"},
}


class Phase(NamedTuple):
    meaning: str = ""
    """It is empty if the line does not say."""
    label: str = ""
    """The line's own word for it, such as `tool_start`."""

    @property
    def failed(self) -> bool:
        return self.meaning == ENDS and not _FAILURES.isdisjoint(words(self.label))


def phase_of(event: dict[str, Any]) -> Phase:
    for label in map(event.get, _KEYS):
        if isinstance(label, str) and (meaning := _meaning(label)):
            return Phase(meaning, label)
    return Phase()


@lru_cache(maxsize=4096)
def _meaning(label: str) -> str:
    """Only a label that says nothing else counts. "Config loaded" is what a tool did."""
    own = words(label) - _FILLERS
    return next((meaning for meaning, usual in _WORDS.items() if own and own <= usual), "")


def stated_times(event: dict[str, Any], time: float | None) -> tuple[float, float] | None:
    """Give the earliest and the latest time at which the call may have been under way.

    These keys can only make a call longer. So if they are about something else, no finding becomes definite.
    """
    times = [each for key in STARTS_AND_ENDS & event.keys() if (each := _stated(key, event[key])) is not None]
    if time is not None and any(each != time for each in times):
        # Another line with the same time then overlaps it, whichever of them came first.
        times += [math.nextafter(time, -math.inf), math.nextafter(time, math.inf)]
    return (min(times), max(times)) if times else None


def _stated(key: str, value: object) -> float | None:
    """A time that cannot be read may be any. A call with an empty end has not ended."""
    try:
        time = seconds(value)
    except (ValueError, OverflowError):
        return -math.inf if key in _START_KEYS else math.inf
    return math.inf if time is None and key not in _START_KEYS else time
