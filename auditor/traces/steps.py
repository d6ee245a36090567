"""An episode's steps, those that survived and those that are known to be lost, and what is known of their order."""

import math
import re
from typing import Any, NamedTuple

import msgspec

from logwitness.auditor.maybe import Maybe
from logwitness.auditor.readers.remedies import BLOCKED, REFUSED
from logwitness.base.record import EVENT, TOOL

_HAND_OFF = re.compile(r"hand.?(?:off|over)|transfer_(?:back_)?to|delegat", re.IGNORECASE)
_PREFIX_END = re.compile(r"__|[./:]")


class Place(NamedTuple):
    """Where and when a step of a session was. The fields are those of `Step`."""

    lane: str
    first: float = -math.inf
    last: float = math.inf
    start: float = -math.inf
    end: float = math.inf


class Step(msgspec.Struct, gc=False, eq=False):
    kind: str | None
    """It is None for a hole that could be anything, and any number of things."""
    name: str = ""
    role: str | None = None
    """It is None if it is not known."""
    ok: Maybe = None
    args: dict[str, Any] | None = None
    text: str | None = None
    attributes: dict[str, Any] | None = None
    only_returned: bool = False
    """Whether a success says only that the tool gave a result, as a shell also does when its command fails."""
    folder: str = ""
    """The folder that the agent was started in, if the log says."""
    left_out: frozenset[str] = frozenset()
    """Arguments that the call surely did not have."""
    may_be_blanked: bool = False
    """Whether its text is empty, and nothing suggests that it always was."""
    may_talk: bool = False
    """Whether it may hold messages that were not read as such."""
    is_unpacked: bool = False
    """Whether it runs a script, and the calls in that have steps of their own."""
    lost: str = ""
    """For a hole, how it is known. One with no name may have had any."""
    remedy: str = ""
    """What would mend the hole, if there is more to say than usual."""
    doubtful: bool = False
    """Whether the hole may have held no such step at all, or several."""
    intact: bool = False
    """Whether the hole is no sign of loss: the log is as it was written, and does not say."""

    lane: str | int | None = None
    """A seal or a thread, which have names, or else a source. Within one, `first` and `last` give the order."""
    first: float = -math.inf
    last: float = math.inf
    """Where in its lane it began and ended. For a hole, the earliest and the latest."""
    start: float = -math.inf
    end: float = math.inf
    """The same in seconds."""
    number: int | None = None
    """What the user calls it: its place in its chat, trajectory or seal, or else in time."""
    not_roles: frozenset[str] = frozenset()
    """The roles that cannot have written what a hole hides."""

    @property
    def is_recorded(self) -> bool:
        """A call that was refused may not have run, but its record is there."""
        return not self.lost or self.remedy in (REFUSED, BLOCKED)

    @property
    def title(self) -> str:
        if self.kind is None:
            return "anything"
        if self.kind == TOOL and not self.name:
            return "a call"
        return self.name if self.kind in (TOOL, EVENT) and self.name else f"{self.kind} {self.name}".strip()

    @property
    def in_words(self) -> str:
        return f"{self.title} at step {self.number}" if self.number else self.title


def may_hand_off(name: str) -> bool:
    """Say whether a tool or a span has a name that frameworks give to hand-offs."""
    return bool(_HAND_OFF.search(name))


def without_prefix(tool: str) -> str:
    """Give `bash` for `mcp__shell__bash` or `functions.bash`."""
    return _PREFIX_END.split(tool)[-1]


def before(one: Step, other: Step) -> Maybe:
    """Say whether `one` ended before `other` began. Give None if they overlap, or may."""
    same_lane = one.lane is not None and one.lane == other.lane
    if not (same_lane and isinstance(one.lane, str)):  # Within a seal or a thread, its order is surer than a clock.
        ahead, behind = one.end <= other.start, other.end <= one.start
        if ahead != behind:
            return ahead
        if not ahead and one is not other and math.isfinite(one.start + one.end + other.start + other.end):
            return None  # By the clock they overlap, whichever line comes first.
    if same_lane and (one.last < other.first or other.last < one.first):
        return one.last < other.first
    return False if one is other and one.kind is not None else None
