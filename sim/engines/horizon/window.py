"""A short run of the real agents, hops and auditor, around one incident or in healthy time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import numpy as np

from logwitness.auditor.rules import AnyRule
from logwitness.base.streams import Floats
from logwitness.sim.engines.horizon.timeline import Timeline
from logwitness.sim.execution.cell import Cell, CellSpec
from logwitness.sim.execution.job import period_of, play
from logwitness.sim.execution.truth import count_losses
from logwitness.stores.runtime.timing import DownIntervals

_MIDDLE_EPISODES = 50
LOSS = "loss\0"
"""Starts the name of a metric that counts the records lost at one place for one cause."""


@dataclass(frozen=True)
class Window:
    """Plain data. Episodes that start in stretch n, from `edges[n]` to `edges[n + 1]`, count `weights[n]` times."""

    spec: CellSpec
    spells: dict[str, DownIntervals]
    edges: list[float]
    weights: list[float]
    guessed_s: float = 0.0
    """Time that was cut out while queues were backed up, and so rests on their having settled."""
    own_rules: Mapping[str, AnyRule] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return self.spec.workload.episodes

    def run(self, folder: Path, on_progress: Callable[[int], None]) -> dict[str, Floats]:
        """Each metric's weighted numerator and denominator."""
        workload = self.spec.workload
        arrivals = workload.arrivals()
        period = period_of(self.spec, arrivals)
        cell = Cell(self.spec, Path(), period, workload.skippers(np.arange(len(arrivals))), self.spells)
        play([cell], arrivals, on_progress)
        weights = np.array([0.0, *self.weights, 0.0])[np.searchsorted(self.edges, arrivals, side="right")]
        terms = cell.score(cell.audit(), self.own_rules)
        sums = {name: np.array([np.multiply(weights, term).sum() for term in fraction]) for name, *fraction in terms}
        for loss in count_losses(cell.ledger, self.spec.layout, lambda ids: weights[ids // cell.first_slots[-1]].sum()):
            sums[f"{LOSS}{loss.place}\0{loss.cause}"] = np.array([loss.records, 0.0])
        return sums


def _window(spec: CellSpec, seed: int, timeline: Timeline, edges: list[float], weights: list[float]) -> Window:
    workload, manifest = spec.workload, spec.manifest
    expected = (edges[-1] + timeline.lead_s) / workload.interarrival.mean
    spread = (
        0.0
        if workload.interarrival.shape == "fixed"
        else 6 * (expected * workload.interarrival.mean_in_progress / workload.interarrival.mean) ** 0.5
    )
    episodes = int(expected + spread) + 2
    manifest = msgspec.structs.replace(
        manifest,
        roster=msgspec.structs.replace(manifest.roster, count=episodes),
        stores=dict.fromkeys(manifest.stores, "memory"),
    )
    drain_s = max(spec.drain_s, edges[-1])
    spec = replace(spec, manifest=manifest, workload=replace(workload, episodes=episodes, seed=seed), drain_s=drain_s)
    return Window(spec, {cause.stream: (np.zeros(0), np.zeros(0)) for cause in timeline.causes}, edges, weights)


def _warm_up_s(spec: CellSpec, timeline: Timeline, phase: float) -> float:
    """Of random length, so that the window has no fixed phase against arrivals or batch timers."""
    gap = spec.workload.interarrival
    cycle_s = max([gap.mean, *(load.hop.batch.delay for load in timeline.queues.loads.values())])
    return timeline.lead_s + phase * cycle_s + (0 if gap.shape == "fixed" else 2 * gap.mean_in_progress)


def healthy_window(spec: CellSpec, timeline: Timeline, length_s: float, seed: int, phase: float) -> Window:
    start_s = _warm_up_s(spec, timeline, phase)
    return _window(spec, seed, timeline, [start_s, start_s + length_s], [1.0])


def incident_window(
    spec: CellSpec, timeline: Timeline, incident: int, seed: int, phase: float, *, cut: bool = True
) -> Window:
    """A long segment is simulated until its queues settle, for a sample of its middle, and again as it ends."""
    start_s = _warm_up_s(spec, timeline, phase)
    edges, weights, guessed_s = [start_s, start_s + timeline.lead_s], [1.0], 0.0
    spans: dict[int, list[list[float]]] = {}
    active: tuple[int, ...] = ()
    for segment in range(timeline.first[incident], timeline.last[incident]):
        condition, length_s = timeline.conditions[timeline.condition_of[segment]], float(timeline.lengths[segment])
        settle_s = max(condition.settle_s, timeline.tail_s if segment > timeline.first[incident] else 0.0)
        middle_s = max(condition.settle_s / 2, _MIDDLE_EPISODES * spec.workload.interarrival.mean)
        pieces, skipped_s = [(length_s, 1.0)], length_s - 2 * settle_s - middle_s
        if cut and skipped_s > 0:
            pieces = [(settle_s, 1.0), (middle_s, 1 + skipped_s / middle_s), (settle_s, 1.0)]
            guessed_s += skipped_s * condition.queues_up
        began_s = edges[-1]
        for piece_s, weight in pieces:
            edges.append(edges[-1] + piece_s)
            weights.append(weight)
        for cause in condition.active:
            if cause not in active:
                spans.setdefault(cause, []).append([began_s, began_s])
            spans[cause][-1][1] = edges[-1]
        active = condition.active
    window = _window(spec, seed, timeline, [*edges, edges[-1] + timeline.tail_s], [*weights, 1.0])
    drawn = {timeline.causes[cause].stream: (np.array(own)[:, 0], np.array(own)[:, 1]) for cause, own in spans.items()}
    return replace(window, spells=window.spells | drawn, guessed_s=guessed_s)
