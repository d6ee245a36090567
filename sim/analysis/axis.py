"""The range of one key that `solve` searches, as in `deadline=5m..2h`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

from logwitness.base.errors import Invalid, quote
from logwitness.base.units import (
    parse_bytes,
    parse_number,
    parse_seconds,
    round_seconds,
    write_number,
    write_percent,
    write_seconds,
)

_NEAR_ZERO = 1e-4  # As a share of the far end. A range that starts at 0 is searched in proportion down to here.


class Unit(NamedTuple):
    name: str
    parse: Callable[[object], float]
    write: Callable[[float], str]
    rounded: Callable[[float], float] = lambda amount: float(f"{amount:.3g}")


NUMBER = Unit("number", parse_number, write_number)
PERCENT = Unit("number", parse_number, write_percent)
SECONDS = Unit("seconds", parse_seconds, write_seconds, round_seconds)
BYTES = Unit("bytes", parse_bytes, lambda size: f"{write_number(size)}B")


@dataclass(frozen=True)
class Axis:
    """A range on a log scale: of the value or, for a share near 1 such as an availability, of its distance from 1."""

    low: float
    high: float
    unit: Unit
    whole: bool = False

    @classmethod
    def parse(cls, low: object, high: object) -> Self:
        for unit in (PERCENT if "%" in f"{low}{high}" else NUMBER, SECONDS, BYTES):
            try:
                ends = unit.parse(low), unit.parse(high)
            except Invalid:
                continue
            if ends[0] >= ends[1]:
                raise Invalid("the first end is not the lower one", "Write LOW..HIGH.")
            return cls(*ends, unit, whole=unit is BYTES)
        cause = f"{quote(low)} and {quote(high)} are not two numbers, two durations or two sizes"
        raise Invalid(cause, "Write it like 10..5000, 5m..2h, 1MB..1GB or 99%..99.999%.")

    def written(self, value: float) -> object:
        """Give a value as a scenario would have it."""
        if self.unit is NUMBER:
            return int(value) if value.is_integer() else value
        return self.unit.write(value)

    def grid(self, count: int) -> list[float]:
        low, high = self.position(self.low), self.position(self.high)
        inner = [self.value_at(low + (high - low) * step / (count - 1)) for step in range(1, count - 1)]
        return sorted({self.low, *inner, self.high})

    def position(self, value: float) -> float:
        """Place a value on the scale. It rises with the value, by about 0.01 for each percent."""
        return self._sign * math.log(self._distance(value) + self._offset)

    def value_at(self, position: float) -> float:
        """Give the round value that is nearest to a position, within the range."""
        for end in (self.low, self.high):
            if position == self.position(end):
                return end
        distance = self.unit.rounded(max(0.0, math.exp(self._sign * position) - self._offset))
        value = float(round(distance)) if self.whole else round(self._distance(distance), 14)
        return min(max(value, self.low), self.high)

    @property
    def _sign(self) -> int:
        return -1 if self.unit.name == NUMBER.name and 0.5 <= self.low < self.high <= 1 else 1

    def _distance(self, value: float) -> float:
        return value if self._sign > 0 else 1 - value

    @property
    def _offset(self) -> float:
        near, far = sorted(map(self._distance, (self.low, self.high)))
        return 0.0 if near else far * _NEAR_ZERO
