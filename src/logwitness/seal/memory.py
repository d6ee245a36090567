"""What a process remembers of turns that are over. It is bounded: the oldest is forgotten first."""

from collections import OrderedDict
from collections.abc import Hashable
from contextlib import suppress
from typing import Generic, TypeVar

T = TypeVar("T")

REMEMBERED = 10_000


class Recent(Generic[T]):
    """A mapping that keeps only its latest entries. It is not thread-safe, so its owner holds a lock."""

    def __init__(self) -> None:
        self._values: OrderedDict[Hashable, T] = OrderedDict()

    def get(self, key: Hashable) -> T | None:
        return self._values.get(key)

    def set(self, key: Hashable, value: T) -> None:
        self._values[key] = value
        self._values.move_to_end(key)
        if len(self._values) > REMEMBERED:
            self._values.popitem(last=False)


class Counts(Recent[int]):
    def next(self, key: Hashable, at_least: object = None) -> int:
        """Count one more. The caller may know of others, which this process did not see."""
        number = max((self.get(key) or 0) + 1, as_count(at_least))
        self.set(key, number)
        return number


def as_count(value: object) -> int:
    """Queues give their counts as numbers or as texts. Anything else is 0."""
    with suppress(ValueError):
        return min(max(int(str(value)), 0), 10**9)
    return 0
