"""The ways in which a fault can be timed."""

from typing import Literal, NamedTuple, Protocol

from logwitness.base.record import Record

Timing = Literal["per_episode", "per_record", "per_write", "per_turn", "random", "scripted", "recurring", "always"]

DRAWN: tuple[Timing, ...] = ("per_episode", "per_record", "per_write")
"""These are drawn anew for each episode, record or write."""
AT_SET_TIMES: tuple[Timing, ...] = ("scripted", "recurring")
"""These keep to the clock."""
TIMED: tuple[Timing, ...] = ("random", *AT_SET_TIMES)
"""These are active for intervals of time, which are known before the run."""
STOPPING: tuple[Timing, ...] = (*TIMED, "per_turn")
"""These have a moment at which they begin, so they can erase or halt."""
FOR_GOOD: tuple[Timing, ...] = ("per_episode", "per_record")
"""A record that one of these hits is hit again on every retry."""


class Spelling(NamedTuple):
    keys: tuple[str, ...]
    """Any of these chooses the timing."""
    example: str
    also: tuple[str, ...] = ()
    """The further keys that it takes."""


SPELLINGS: dict[Timing, Spelling] = {
    "per_episode": Spelling(("per_episode",), "`per_episode: 0.1`"),
    "per_record": Spelling(("per_record",), "`per_record: 0.1`"),
    "per_write": Spelling(("per_write",), "`per_write: 0.1`"),
    "per_turn": Spelling(("per_turn",), "`per_turn: 0.1`", ("lasts",)),
    "random": Spelling(("mtbf", "availability", "mttr"), "`mtbf: 9m, mttr: 1m`"),
    "recurring": Spelling(("every",), "`every: 1d, lasts: 30s`", ("at", "lasts", "stagger")),
    "scripted": Spelling(("at", "lasts"), "`at: 100s, lasts: 30s`", ("stagger",)),
    "always": Spelling((), "no timing, for always"),
}


class Trigger(Protocol):
    """One cause of a fault, in a run."""

    def hits(self, batch: list[Record], now: float) -> bool | list[bool]:
        """Say whether it is active, for the whole batch or for each of its records."""

    def over_at(self, now: float) -> float:
        """Say when the interval under way ends, or give `now` if there is none."""

    def active_since_s(self, now: float) -> float:
        """Give the time since which it has hit every write, or infinity if it does not now."""


def attempt_key(batch: list[Record], now: float) -> int:
    """Give the key of the draws for one attempt to write a batch. It does not depend on earlier attempts."""
    return int(batch[0].id) * 0xD1342543DE82EF95 + round(now * 1e6)
