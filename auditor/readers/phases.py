"""What a line that names a tool says of its call: that it starts, that it ends, or that the tool did not run."""

from functools import lru_cache
from typing import Any, NamedTuple

from logwitness.auditor.readers.name_parts import words

STARTS, ENDS, NOT_RUN = "starts", "ends", "not run"

_KEYS = ("event", "type", "event_type", "hook_event_name", "phase", "status")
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
