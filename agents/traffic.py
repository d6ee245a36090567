"""Traffic that rises and falls.

Episodes are first spread evenly, in *even time*, and then moved: a stretch of even time always holds the same number of
them, and passes faster at the peak.
"""

from functools import cached_property
from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from logwitness.base.errors import Invalid
from logwitness.base.settings import Number, Seconds, Settings, between
from logwitness.base.streams import Floats

MAX_PARTS = 2016  # A week of five-minute parts.


class Traffic(Settings):
    every: Annotated[Seconds, between(1, 1e15)] = 86400.0
    """The length of the shape, which begins with the run and then repeats."""
    shape: Annotated[tuple[Number, ...], Field(min_length=1, max_length=MAX_PARTS)]
    """Relative rates over equal parts of that time. The mean rate stays as `interarrival` gives it."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not any(self.shape):
            raise Invalid("no episode would ever start", "Make at least one rate more than 0.", ("shape",))
        return self

    @cached_property
    def rates(self) -> tuple[float, ...]:
        """The rate in each part, as a multiple of the mean."""
        mean = float(np.mean(self.shape))
        return tuple(rate / mean for rate in self.shape)

    @property
    def part_s(self) -> float:
        return self.every / len(self.shape)

    @property
    def varies(self) -> bool:
        return len(set(self.shape)) > 1

    def even_s(self, real_s: ArrayLike) -> Floats:
        rounds, within_s = np.divmod(real_s, self.every)
        return np.asarray(rounds * self.every + np.interp(within_s, self._real_edges_s, self._even_edges_s))

    def real_s(self, even_s: ArrayLike) -> Floats:
        rounds, within_s = np.divmod(even_s, self.every)
        busy = np.flatnonzero(self.rates)
        part = busy[np.searchsorted(self._even_edges_s[busy], within_s, side="right") - 1]
        into_part_s = (within_s - self._even_edges_s[part]) / np.array(self.rates)[part]
        return np.asarray(rounds * self.every + self._real_edges_s[part] + into_part_s)

    @property
    def _real_edges_s(self) -> Floats:
        return np.arange(len(self.shape) + 1, dtype=np.float64) * self.part_s

    @property
    def _even_edges_s(self) -> Floats:
        return np.asarray(np.cumsum([0.0, *self.rates]) * self.part_s)
