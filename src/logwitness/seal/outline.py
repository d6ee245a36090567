"""A turn's outline: the kinds of its records, with each name written once. It holds no arguments and no results."""

from collections import deque
from collections.abc import Collection
from contextlib import suppress
from string import ascii_letters
from typing import Any, Generic, TypeVar

import msgspec

from logwitness.base.record import TOOL, Record, body_of

T = TypeVar("T")

MAX_RECORDS = 2000
MAX_KIND_CHARACTERS = 2000
COPY_AFTER = 300
"""How many records later the copy of an outline is written."""
_UNKNOWN = "."


class Outline(msgspec.Struct, gc=False):
    kinds: list[str]
    order: str
    """A letter for each record up to the end that holds it: `a` for the first of the kinds, and a dot for none."""
    records: int
    """The length of `order`, which shows if that was cut."""
    began: float | None = None

    def __post_init__(self) -> None:
        if len(self.order) != self.records or self.order.strip(_UNKNOWN + ascii_letters[: len(self.kinds)]):
            raise ValueError("the outline is not whole")


def outline_of(labels: Collection[str]) -> dict[str, Any]:
    """Outline the records that have these labels. If there are too many kinds, calls come first."""
    letters: dict[str, str] = {}
    room = MAX_KIND_CHARACTERS
    for label in sorted(dict.fromkeys(labels), key=lambda label: not label.startswith(TOOL)):
        if 0 < len(label) <= room and len(letters) < len(ascii_letters):
            letters[label] = ascii_letters[len(letters)]
            room -= len(label)
    order = "".join([letters.get(label, _UNKNOWN) for label in labels])
    return {"kinds": list(letters), "order": order, "records": len(order)}


def outlined(end: Record) -> dict[int, str]:
    """Give the label of each record, by its number, that an end's outline names."""
    outline, seq = body_of(end).get("outline"), end.seq or 0
    if not outline:
        return {}
    kinds = dict(zip(ascii_letters, outline["kinds"], strict=False))
    first = seq - len(outline["order"])
    return {number: kinds.get(letter, "") for number, letter in enumerate(outline["order"], first) if number > 0}


class WaitingCopies(Generic[T]):
    """Copies that wait for a later record to carry them. Each turn has two ends, so at most `after` / 2 ever wait.

    Threads may share it without a lock. At worst a copy then goes a record early or late.
    """

    def __init__(self, after: int = COPY_AFTER) -> None:
        self._after, self._written = after, 0
        self._waiting: deque[tuple[int, T]] = deque()

    def add(self, copy: T) -> None:
        self._waiting.append((self._written + self._after, copy))

    def for_next_record(self) -> T | None:
        self._written += 1
        try:
            return self._waiting.popleft()[1] if self._waiting and self._waiting[0][0] <= self._written else None
        except IndexError:
            return None

    def take_all(self) -> list[T]:
        copies = []
        with suppress(IndexError):
            while True:
                copies.append(self._waiting.popleft()[1])
        return copies
