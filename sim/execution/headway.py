"""How far the cells of a job have got."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from logwitness.sim.execution.cell import Cell


class Headway:
    """A cell is as far as its agents, unless retries take most of its time. From then on it is as far as its clock."""

    def __init__(self, cells: Sequence[Cell], episodes: int, on_progress: Callable[[int], None]) -> None:
        """`on_progress` hears how many episodes are done, counting each cell's."""
        self._cells, self._episodes, self._on_progress = len(cells), episodes, on_progress
        self._written = 0
        self._by_clock: dict[int, int] = {}
        for number, cell in enumerate(cells):
            cell.pipeline.on_many_retries = partial(self._on_many_retries, number)

    def written(self, episodes: int) -> None:
        self._written = episodes
        self._report()

    def _on_many_retries(self, cell: int, share_of_period: float) -> None:
        self._by_clock[cell] = math.ceil(min(share_of_period, 1.0) * self._episodes)
        self._report()

    def _report(self) -> None:
        self._on_progress(self._written * (self._cells - len(self._by_clock)) + sum(self._by_clock.values()))
