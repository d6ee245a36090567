"""What it takes for a simulated run to match a real one."""

from collections.abc import Iterator
from typing import NamedTuple

from shippers.cases import Case
from shippers.simulate import Sections, simulated_losses

MOST_GAP = 0.03
LEAST_OVERLAP = 0.85


class Comparison(NamedTuple):
    real: float
    """The share of the records that the real client lost."""
    simulated: float
    overlap: float
    """Jaccard's index of the two sets of lost ids. It is 1 if neither lost any."""

    @property
    def matches(self) -> bool:
        return abs(self.real - self.simulated) <= MOST_GAP and self.overlap >= LEAST_OVERLAP


def compare(case: Case, really_lost: set[int], altered: Sections | None = None) -> Iterator[Comparison]:
    """Yield a comparison for each seed."""
    records = len(case.times)
    for lost in simulated_losses(case, altered):
        either = really_lost | lost
        overlap = len(really_lost & lost) / len(either) if either else 1.0
        yield Comparison(len(really_lost) / records, len(lost) / records, overlap)
