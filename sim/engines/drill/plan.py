"""What one cell of a drill will do, and how long that takes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logwitness.sim.engines.drill.acts import MAX_SERVERS, Act, act_for
from logwitness.sim.execution.job import CellTask
from logwitness.sim.scenario.settings import Setup
from logwitness.stores.causes import Cause, expand
from logwitness.stores.layout import Layout

_SET_UP_S = 2.0
_WRITE_S = 0.0003  # For each copy of a record.
_RETURN_S = 0.5


@dataclass(frozen=True)
class StoreFiring:
    """One firing of a cause at one store: as it is planned, or as it turned out."""

    cause: Cause
    store: str
    act: Act
    start_s: float
    end_s: float


@dataclass(frozen=True)
class CellPlan:
    task: CellTask
    setup: Setup
    assumed: Layout
    """The layout that the prediction goes by."""

    @property
    def servers(self) -> int:
        return len(self.task.spec.manifest.stores)

    @cached_property
    def traffic_s(self) -> float:
        """The time by which the last record has come to its store, unless a fault or a backlog holds it up."""
        workload, hops = self.task.spec.workload, self.task.spec.layout.topology.hops.values()
        ends_s = workload.start_times() + workload.lengths_s(np.arange(workload.episodes))
        return min(float(ends_s.max()) + sum(hop.batch.delay + hop.latency.mean for hop in hops), self._end_s)

    @cached_property
    def _end_s(self) -> float:
        return float(self.task.spec.workload.start_times()[-1]) + self.task.spec.drain_s

    @cached_property
    def firings(self) -> list[StoreFiring]:
        """Faults that come and go stop with the traffic. Scripted ones are all acted out."""
        return list(self._firings())

    def _firings(self) -> Iterator[StoreFiring]:
        for cause in expand(self.task.spec.layout):
            act, until_s = act_for(cause.fault), self.traffic_s if cause.comes_and_goes else self._end_s
            assert act
            starts, ends = cause.draw_intervals(self.task.spec.workload.seed, until_s)
            for start_s, end_s in zip(starts.tolist(), ends.tolist(), strict=True):
                yield from (StoreFiring(cause, part.name, act, start_s, end_s) for part in sorted(cause.members))

    @property
    def work_s(self) -> float:
        """Roughly the time for which its writes keep the drill busy."""
        return self.task.spec.workload.record_count * self.task.spec.layout.topology.most_copies * _WRITE_S

    @property
    def expected_s(self) -> float:
        return _SET_UP_S + max(self.traffic_s + _RETURN_S, _RETURN_S * len(self.firings))


def in_rounds(plans: Iterable[CellPlan]) -> list[list[CellPlan]]:
    """Group the cells that are played at the same time."""
    rounds: list[list[CellPlan]] = [[]]
    for plan in plans:
        if sum(each.servers for each in rounds[-1]) + plan.servers > MAX_SERVERS:
            rounds.append([])
        rounds[-1].append(plan)
    return rounds
