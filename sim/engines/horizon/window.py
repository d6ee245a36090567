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
from logwitness.base.streams import Floats, Stream
from logwitness.sim.engines.horizon.incidents import Incidents
from logwitness.sim.engines.horizon.steady import DrainCheck, Flaw, Middle, MiddleCheck
from logwitness.sim.execution.agent_source import AgentSource
from logwitness.sim.execution.cell import Cell, CellSpec
from logwitness.sim.results.metrics import Terms
from logwitness.sim.results.model import HopReadings
from logwitness.sim.results.requirements import WAITED
from logwitness.stores.down_intervals import NEVER_DOWN, DownIntervals
from logwitness.stores.ledger import EXPIRED, GAVE_UP, QUEUE_FULL, Reason

_JUST_AFTER_S = 1e-4  # What ends with the last fault has then ended.
_NOT_RIDDEN_OUT = (QUEUE_FULL, GAVE_UP, EXPIRED)


class Totals(NamedTuple):
    numerator: float
    denominator: float = 0.0


WindowSums = dict[str | Reason, Totals]
"""The weighted sums of each quantity, by its key, and the weighted number of records lost for each reason."""


class WindowResult(NamedTuple):
    sums: WindowSums
    flaws: set[Flaw]
    hops: list[HopReadings]


@dataclass(frozen=True, kw_only=True)
class Window:
    """A task for a worker. Episodes that start in stretch n count `weights[n]` times."""

    spec: CellSpec
    start_times: Floats
    """That of an episode which is left out is NaN."""
    intervals: dict[str, DownIntervals]
    edges: list[float]
    """Stretch n lies between edges n and n + 1."""
    weights: list[float]
    transit_s: float
    """As it ends, no hop may be further behind than this."""
    middles: list[Middle] = field(default_factory=list)
    guessed_s: float = 0.0
    """Time that was cut out while queues were backed up, and so rests on their being steady."""
    shortened: bool = False
    """Whether it rests on the hops losing nothing."""
    own_rules: Mapping[str, AnyRule] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return int(np.isfinite(self.start_times).sum())

    def run(self, folder: Path, on_progress: Callable[[int], None]) -> WindowResult:
        source = AgentSource(
            self.spec, self.own_rules, lambda done: on_progress(min(done, self.size)), self.start_times
        )
        cell = Cell(self.spec, source, folder, self.intervals)
        drain, middles = DrainCheck(self.transit_s), [MiddleCheck(middle) for middle in self.middles]
        cell.pipeline.watch(self.edges[-1] + _JUST_AFTER_S, drain.as_the_window_ends)
        for check in middles:
            cell.pipeline.watch(check.middle.start_s, check.as_it_starts)
            cell.pipeline.watch(check.middle.end_s + check.middle.settle_s - 1e-6, check.as_its_segment_ends)
        progress = source.play([cell])
        weights = np.array([0.0, *self.weights, 0.0])[np.searchsorted(self.edges, source.start_times, side="right")]

        def add_up(terms: Terms) -> WindowSums:
            return {key: Totals(*(np.multiply(weights, term).sum() for term in ratio)) for key, ratio in terms}

        sums = cell.finish(add_up).sums
        losses = cell.losses(lambda ids: weights[source.ids.episodes_of(ids)].sum())
        sums.update({reason: Totals(records) for reason, records in losses.items()})
        sums[WAITED.name] = Totals(0.0 if self.shortened else (weights * progress.waits_s).sum(), weights.sum())
        found = {
            Flaw.NOT_DRAINED: not drain.drained,
            Flaw.NOT_STEADY: not all(check.steady for check in middles),
            Flaw.NOT_RIDDEN_OUT: self.shortened and any(reason.cause in _NOT_RIDDEN_OUT for reason in losses),
        }
        return WindowResult(sums, {flaw for flaw, is_there in found.items() if is_there}, cell.dashboard.readings())


class Windows:
    """Makes the windows of one topology."""

    def __init__(self, spec: CellSpec, incidents: Incidents, own_rules: Mapping[str, AnyRule]) -> None:
        self.spec, self.incidents, self.timeline, self.own_rules = spec, incidents, incidents.timeline, own_rules
        self.arrivals, loads = spec.workload.arrivals, self.timeline.queues.loads.values()
        self._cycle_s = max([self.arrivals.duration_s(1), *(load.hop.batch.delay for load in loads)])
        # Episodes that are not counted load the queues before and after, unless the load makes no difference.
        self._padding_s = 0.0 if self.timeline.quiet or not loads else incidents.lead_s

    @property
    def overhead_s(self) -> float:
        """The mean time in a window whose episodes are not counted."""
        return 2 * self._padding_s + self._cycle_s / 2 + self.arrivals.settling_s

    def healthy(self, length_s: float, seed: int, phase: float, into_shape: float) -> Window:
        """It has as many episodes as start in `length_s` at the mean rate.

        `into_shape` says where it begins in the traffic's shape, as the share of a round's episodes that come first.
        """
        start_s = self._warm_up_s(phase)
        even_s = into_shape * (self.arrivals.traffic.every if self.arrivals.traffic else 0)
        from_s, until_s = self.arrivals.real_s([even_s, even_s + length_s]).tolist()
        return self._window(seed, [start_s, start_s + until_s - from_s], [1.0], from_s)

    def around(self, incident: int, seed: int, phase: float, *, cut: bool = True) -> Window:
        """A long segment is simulated until its queues settle, for a sample of its middle, and again as it ends."""
        incidents, timeline = self.incidents, self.timeline
        edges = [start_s := self._warm_up_s(phase), start_s + incidents.lead_s]
        weights, middles, guessed_s = [1.0], [], 0.0
        down: dict[int, list[list[float]]] = defaultdict(list)

        def add(length_s: float, stands_for_s: float) -> None:
            edges.append(edges[-1] + length_s)
            weights.append(stands_for_s / length_s if length_s else 1.0)

        first, shortened = incidents.first[incident], bool(cut and incidents.ridden_out[incident])
        for segment in range(first, incidents.last[incident] + 1):
            gap_s = timeline.starts[segment] - timeline.ends[segment - 1] if segment > first else 0.0
            add(gap_s, gap_s)
            condition, began_s = timeline.conditions[timeline.condition_of[segment]], edges[-1]
            length_s, skipped_s = timeline.lengths[segment], timeline.lengths[segment] - incidents.kept_s[segment]
            if cut and skipped_s > 0:
                settle_s, middle_s = incidents.settles_s[segment], incidents.middles_s[segment]
                add(settle_s, settle_s)
                add(middle_s, middle_s + skipped_s)
                middles.append(
                    Middle(edges[-2], edges[-1], settle_s, self._records_in(middle_s * incidents.rates[incident]))
                )
                add(settle_s, settle_s)
                guessed_s += skipped_s if condition.stall.stalled else 0.0
            else:
                add(length_s, length_s)
            for cause in condition.active:
                if not (down[cause] and down[cause][-1][1] == began_s):
                    down[cause].append([began_s, began_s])
                down[cause][-1][1] = edges[-1]
        add((incidents.kept_tails_s if cut else incidents.tails_s)[incident], incidents.tails_s[incident])

        window = self._without_untouched(self._window(seed, edges, weights, incidents.starts_s[incident]))
        drawn = {timeline.causes[cause].stream: DownIntervals(*np.array(times).T) for cause, times in down.items()}
        window = replace(window, intervals=window.intervals | drawn, shortened=shortened)
        return window if shortened else replace(window, middles=middles, guessed_s=guessed_s)

    def _records_in(self, length_s: float) -> float:
        workflow = self.spec.workload.workflow
        return length_s * self.arrivals.mean_rate * sum(workflow.records(role).total for role in workflow.agents.roles)

    def _warm_up_s(self, phase: float) -> float:
        """Give a time of random length, so that the window has no fixed phase against arrivals or batch timers."""
        return self._padding_s + phase * self._cycle_s + self.arrivals.settling_s

    def _without_untouched(self, window: Window) -> Window:
        """Leave out the episodes whose records are all stored before the first fault begins, but for the last one."""
        if not self.incidents.untouched_s:
            return window
        workload, numbers = window.spec.workload, np.arange(len(window.start_times))
        untouched = window.start_times + workload.lengths_s(numbers) + self.incidents.exposed_s < window.edges[1]
        return replace(window, start_times=np.where(untouched & (numbers < numbers[-1]), np.nan, window.start_times))

    def _start_times(self, seed: int, edges: Floats, weights: Floats, real_start_s: float) -> Floats:
        """Draw the starts before the last edge. Each stretch has the traffic of the time that it stands for."""
        arrivals, traffic = self.arrivals, self.arrivals.traffic
        if traffic is None:
            starts_s = arrivals.start_times(arrivals.episodes_to_cover(edges[-1]), seed)
            return starts_s[: max(1, int(np.searchsorted(starts_s, edges[-1])))]
        real_edges_s = real_start_s % traffic.every + np.cumsum([0.0, *np.diff(edges) * weights])
        real_even_s = traffic.even_s(real_edges_s)
        even_edges_s = np.cumsum([0.0, *np.diff(real_even_s) / weights])
        even_s = arrivals.even_start_times(arrivals.episodes_to_cover(even_edges_s[-1]), seed)
        even_s += Stream(seed, "phase").one(0) * arrivals.gap.mean
        even_s = even_s[even_s < even_edges_s[-1]]
        real_s = traffic.real_s(np.interp(even_s, even_edges_s, real_even_s))
        return np.interp(real_s, real_edges_s, edges) if len(real_s) else edges[-1:]

    def _window(self, seed: int, edges: list[float], weights: list[float], real_start_s: float) -> Window:
        """`real_start_s` is the time on the timeline of the first edge."""
        until_s = edges[-1] + self._padding_s
        padded = (np.array([0.0, *edges, until_s]), np.array([1.0, *weights, 1.0]))
        start_times = self._start_times(seed, *padded, real_start_s - edges[0])
        episodes = len(start_times)
        spec = replace(
            self.spec,
            manifest=msgspec.structs.replace(self.spec.manifest, roster=Roster(episodes)),
            workload=replace(self.spec.workload, episodes=episodes, seed=seed),
            drain_s=self.spec.drain_s + until_s + self.incidents.lead_s,
        )
        return Window(
            spec=spec.with_backend("memory"),
            start_times=start_times,
            intervals={cause.stream: NEVER_DOWN for cause in self.timeline.causes},
            edges=edges,
            weights=weights,
            transit_s=self.incidents.transit_s,
            own_rules=self.own_rules,
        )
