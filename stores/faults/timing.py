"""The ways in which a fault can be timed."""

from typing import Literal, NamedTuple, Protocol

from logwitness.base.record import Record

Timing = Literal["per_episode", "per_record", "per_write", "random", "scripted", "always"]

DRAWN: tuple[Timing, ...] = ("per_episode", "per_record", "per_write")
"""These are drawn anew for each episode, record or write."""
TIMED: tuple[Timing, ...] = ("random", "scripted")
"""These are active for intervals of time."""
FOR_GOOD: tuple[Timing, ...] = ("per_episode", "per_record")
"""A record that one of these hits is hit again on every retry."""


class Spelling(NamedTuple):
    keys: tuple[str, ...]
    example: str


SPELLINGS: dict[Timing, Spelling] = {
    "per_episode": Spelling(("per_episode",), "`per_episode: 0.1`"),
    "per_record": Spelling(("per_record",), "`per_record: 0.1`"),
    "per_write": Spelling(("per_write",), "`per_write: 0.1`"),
    "random": Spelling(("mtbf", "availability", "mttr"), "`mtbf: 9m, mttr: 1m`"),
    "scripted": Spelling(("at", "lasts"), "`at: 100s, lasts: 30s`"),
    "always": Spelling((), "no timing, for always"),
}


class Trigger(Protocol):
    """One cause of a fault, in a run."""

    def hits(self, batch: list[Record], now: float) -> bool | list[bool]:
        """Say whether it is active, for the whole batch or for each of its records."""


def attempt_key(batch: list[Record], now: float) -> int:
    """Give the key of the draws for one attempt to write a batch. It does not depend on earlier attempts."""
    return int(batch[0].id) * 0xD1342543DE82EF95 + round(now * 1e6)
