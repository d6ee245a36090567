"""A short run of the real agents, hops and auditor, around one incident or in healthy time."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from logwitness.auditor.fields.manifest import Roster
from logwitness.auditor.rules import AnyRule
from logwitness.sim.engines.horizon.timeline import Timeline
from logwitness.sim.execution.agent_source import AgentSource
from logwitness.sim.execution.cell import Cell, CellSpec
from logwitness.sim.results.metrics import Terms
from logwitness.stores.causes import NEVER_DOWN, DownIntervals
from logwitness.stores.ledger import Reason

_MIDDLE_EPISODES = 50


class Totals(NamedTuple):
    numerator: float
    denominator: float = 0.0


WindowSums = dict[str | Reason, Totals]
"""The weighted sums of each quantity, by its key, and the weighted number of records lost for each reason."""


@dataclass(frozen=True)
class Window:
    """A task for a worker. Episodes that start in stretch n count `weights[n]` times."""

    spec: CellSpec
    intervals: dict[str, DownIntervals]
    edges: list[float]
    """Stretch n lies between edges n and n + 1."""
    weights: list[float]
    guessed_s: float = 0.0
    """Time that was cut out while queues were backed up, and so rests on their having settled."""
    own_rules: Mapping[str, AnyRule] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return self.spec.workload.episodes

    def run(self, folder: Path, on_progress: Callable[[int], None]) -> WindowSums:
        source = AgentSource(self.spec, self.own_rules, on_progress)
        cell = Cell(self.spec, source, folder, self.intervals)
        source.play([cell])
        weights = np.array([0.0, *self.weights, 0.0])[np.searchsorted(self.edges, source.start_times, side="right")]

        def add_up(terms: Terms) -> WindowSums:
            return {key: Totals(*(np.multiply(weights, term).sum() for term in ratio)) for key, ratio in terms}

        sums = cell.finish(add_up).sums
        for reason, records in cell.losses(lambda ids: weights[source.ids.episodes_of(ids)].sum()).items():
            sums[reason] = Totals(records)
        return sums


def _window(spec: CellSpec, seed: int, timeline: Timeline, edges: list[float], weights: list[float]) -> Window:
    episodes = spec.workload.arrivals.episodes_to_cover(edges[-1] + timeline.lead_s)
    spec = replace(
        spec,
        manifest=msgspec.structs.replace(spec.manifest, roster=Roster(episodes)),
        workload=replace(spec.workload, episodes=episodes, seed=seed),
        drain_s=max(spec.drain_s, edges[-1]),
    )
    return Window(spec.in_memory(), {cause.stream: NEVER_DOWN for cause in timeline.causes}, edges, weights)


def _warm_up_s(spec: CellSpec, timeline: Timeline, phase: float) -> float:
    """Give a time of random length, so that the window has no fixed phase against arrivals or batch timers."""
    arrivals = spec.workload.arrivals
    cycle_s = max([arrivals.duration_s(1), *(load.hop.batch.delay for load in timeline.queues.loads.values())])
    return timeline.lead_s + phase * cycle_s + arrivals.settling_s


def healthy_window(spec: CellSpec, timeline: Timeline, length_s: float, seed: int, phase: float) -> Window:
    start_s = _warm_up_s(spec, timeline, phase)
    return _window(spec, seed, timeline, [start_s, start_s + length_s], [1.0])


def incident_window(
    spec: CellSpec, timeline: Timeline, incident: int, seed: int, phase: float, *, cut: bool = True
) -> Window:
    """A long segment is simulated until its queues settle, for a sample of its middle, and again as it ends."""
    start_s = _warm_up_s(spec, timeline, phase)
    edges, weights, guessed_s = [start_s, start_s + timeline.lead_s], [1.0], 0.0
    starts: dict[int, list[float]] = defaultdict(list)
    ends: dict[int, list[float]] = defaultdict(list)
    active: tuple[int, ...] = ()
    for segment in range(timeline.first[incident], timeline.last[incident]):
        condition, length_s = timeline.conditions[timeline.condition_of[segment]], float(timeline.lengths[segment])
        settle_s = max(condition.settle_s, timeline.tail_s if segment > timeline.first[incident] else 0.0)
        middle_s = max(condition.settle_s / 2, spec.workload.arrivals.duration_s(_MIDDLE_EPISODES))
        pieces, skipped_s = [(length_s, 1.0)], length_s - 2 * settle_s - middle_s
        if cut and skipped_s > 0:
            pieces = [(settle_s, 1.0), (middle_s, 1 + skipped_s / middle_s), (settle_s, 1.0)]
            if condition.queues_up:
                guessed_s += skipped_s
        began_s = edges[-1]
        for piece_s, weight in pieces:
            edges.append(edges[-1] + piece_s)
            weights.append(weight)
        for cause in condition.active:
            if cause in active:
                ends[cause][-1] = edges[-1]
            else:
                starts[cause].append(began_s)
                ends[cause].append(edges[-1])
        active = condition.active
    window = _window(spec, seed, timeline, [*edges, edges[-1] + timeline.tail_s], [*weights, 1.0])
    drawn = {
        timeline.causes[cause].stream: DownIntervals(np.array(starts[cause]), np.array(ends[cause])) for cause in starts
    }
    return replace(window, intervals=window.intervals | drawn, guessed_s=guessed_s)
