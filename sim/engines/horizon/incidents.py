"""A timeline's segments grouped into incidents, each of which begins and ends with drained queues.

All of this is predicted from the settings. The windows check it, and where it was wrong it is made again with wider
margins.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logwitness.base.streams import Bools, Floats, Ints
from logwitness.sim.engines.horizon.condition import SLIGHT
from logwitness.sim.engines.horizon.timeline import Timeline
from logwitness.sim.wiring.stall import Stall

_MIDDLE_EPISODES = 50


@dataclass(frozen=True)
class Margins:
    recovery: float = 1.0
    """The factor on the times that queues take to pass records on and to drain."""
    settling: float = 1.0
    """The factor on the times that they take to become steady."""
    shortens: bool = True
    """Whether an incident is shortened if its queues are expected to ride all of it out."""

    @property
    def queues_as_predicted(self) -> bool:
        """Whether they drained and rode faults out as they were expected to. `check`'s range rests on that too."""
        return self.recovery == 1 and self.shortens


class Incidents:
    def __init__(self, timeline: Timeline, margins: Margins) -> None:
        self.timeline, self.margins, self.arrivals = timeline, margins, timeline.setup.arrivals
        self.transit_s = margins.recovery * timeline.queues.transit_s
        self.exposed_s = self.transit_s + timeline.queues.unflushed_s
        """The time from a record's writing until it is durable."""
        self.lead_s = timeline.setup.workflow.long_episode_s + self.exposed_s
        """The episodes that start this long before a fault may meet it."""

        # Segments queue for the hops' time as customers do for one server, so this is Lindley's recursion.
        self._holding_s = timeline.lengths * timeline.of_segments(lambda condition: condition.holds_records)
        self._stops_work = timeline.of_segments(lambda condition: condition.stops_work) > 0
        waiting_s = np.where(self._stops_work, timeline.lengths + self.lead_s, 0.0)  # Those turns all begin at its end.
        work_s = np.maximum(self._holding_s, waiting_s) + self._recovery_s(timeline.lengths)
        done_s = np.cumsum(work_s)
        self._drained_s = np.maximum(done_s + np.maximum.accumulate(timeline.starts - done_s + work_s), timeline.ends)
        drained_before_s = np.concatenate([[-np.inf], self._drained_s])[:-1]
        self._owed_s = np.maximum(drained_before_s - timeline.starts, 0.0)

        begins = timeline.starts - self.lead_s > drained_before_s + self.transit_s
        self.first: Ints = np.flatnonzero(begins)
        """The first segment of each incident."""
        self.last: Ints = np.append(self.first[1:], len(begins))[: len(self.first)] - 1
        self._of_segment = np.cumsum(begins) - 1
        self.starts_s: Floats = timeline.starts[self.first] - self.lead_s
        self.tails_s: Floats = self._drained_s[self.last] - timeline.ends[self.last] + self.transit_s
        self.spans_s: Floats = timeline.ends[self.last] + self.tails_s - self.starts_s
        """For each incident, the time over which the episodes that it may touch begin."""

    # How many episodes they have

    @cached_property
    def rates(self) -> Floats:
        """For each incident, the rate of episodes as a multiple of the mean."""
        if (traffic := self.arrivals.traffic) is None:
            return np.ones(len(self.first))
        starts_s, spans_s = self.starts_s % traffic.every, np.maximum(self.spans_s, 1e-3)
        return np.asarray((traffic.even_s(starts_s + spans_s) - traffic.even_s(starts_s)) / spans_s)

    @cached_property
    def untouched_s(self) -> float:
        """The seconds of an incident's episodes that are over before it begins, and can be left to healthy time."""
        workflow = self.timeline.setup.workflow
        if not self.timeline.quiet or workflow.agents.trajectory:
            return 0.0
        return max(0.0, workflow.long_episode_s - workflow.mean_episode_s) if workflow.work_varies else 0.0

    @cached_property
    def episodes_s(self) -> Floats:
        """For each incident, the time that its other episodes would take to start at the mean rate."""
        return np.asarray((self.spans_s - self.untouched_s) * self.rates)

    # What they are expected to do

    @cached_property
    def harms_s(self) -> Floats:
        """For each incident, roughly the seconds of episodes that it leaves unjudgeable."""
        return self._add_up(self._segment_harms_s) * self.rates

    @cached_property
    def silences_s(self) -> Floats:
        """The same for the episodes of which some turn is lost."""
        timeline = self.timeline
        silent = timeline.of_segments(lambda condition: condition.silent)
        return self._add_up(silent * (timeline.lengths + self.lead_s)) * self.rates

    @cached_property
    def kinds(self) -> Ints:
        """The condition of each incident's most harmful segment."""
        harms_s = self._segment_harms_s
        worst = np.flatnonzero(harms_s == self._largest(harms_s)[self._of_segment])
        firsts = worst[np.searchsorted(self._of_segment[worst], np.arange(len(self.first)))]
        return np.asarray(self.timeline.condition_of[firsts])

    @cached_property
    def ridden_out(self) -> Bools:
        """The incidents in which hops stall, and surely lose nothing by it. Their length then makes no difference."""
        timeline = self.timeline
        catches = timeline.of_segments(lambda condition: not condition.spares_what_passes or any(condition.stopped))
        takes = np.where(self._owed_s > 0, timeline.of_segments(lambda condition: bool(condition.takes)), 0.0)
        risks = self._add_up(catches + takes + self._by_stall(Stall.harm_s, self._held_s))
        stalls = self._add_up(timeline.lengths * timeline.of_segments(lambda condition: bool(condition.stall.stalled)))
        return np.asarray((stalls > 0) & (risks == 0) & timeline.queues.calm & self.margins.shortens)

    @property
    def likely_waits(self) -> Floats:
        """For each incident, the seconds of episodes that it holds up, times their mean wait."""
        return self._largest(self._by_stall(Stall.likely_waits, self._held_s))

    @property
    def most_waits(self) -> Floats:
        """The same if each of them waited for as long as any can."""
        return self._largest(self._by_stall(Stall.blocked_s, self._held_s)) ** 2

    # What is simulated of them

    @cached_property
    def settles_s(self) -> Floats:
        """For each segment, the time until its queues are steady."""
        timeline = self.timeline
        grace_s = max((cause.fault.harm.grace_s for cause in timeline.causes), default=0.0)
        calm_s = self.lead_s + self.transit_s + grace_s + timeline.queues.detects_s
        stalled_s = timeline.of_segments(lambda condition: condition.stall.settle_s)
        steady_s = self.margins.settling * (calm_s + stalled_s) + self._owed_s
        never = self._stops_work | ((self._holding_s > 0) & self._traffic_changes)
        return np.where(self.ridden_out[self._of_segment], calm_s, np.where(never, np.inf, steady_s))

    @property
    def _traffic_changes(self) -> Bools:
        part_s = traffic.part_s if (traffic := self.arrivals.traffic) else np.inf
        return np.asarray(self.timeline.starts // part_s != self.timeline.ends // part_s)

    @cached_property
    def middles_s(self) -> Floats:
        """For each segment, how much of its middle is simulated if the rest of that is cut out."""
        return np.maximum(self.settles_s / 2, self.arrivals.duration_s(_MIDDLE_EPISODES))

    @cached_property
    def kept_s(self) -> Floats:
        """For each segment, the time that is simulated."""
        return np.minimum(self.timeline.lengths, 2 * self.settles_s + self.middles_s)

    @cached_property
    def kept_tails_s(self) -> Floats:
        """An incident that was shortened has less of a backlog to drain."""
        shorter_s = self._add_up(self._recovery_s(self.kept_s)) + self.transit_s
        return np.where(self.ridden_out, np.minimum(shorter_s, self.tails_s), self.tails_s)

    @cached_property
    def kept_spans_s(self) -> Floats:
        cut_s = self._add_up(self.timeline.lengths - self.kept_s) + self.tails_s - self.kept_tails_s
        return np.asarray(np.maximum(self.spans_s - cut_s, 0.0))

    @cached_property
    def _stalled_s(self) -> Floats:
        at_most_s = self.timeline.of_segments(lambda each: each.stall.at_most_s if each.stall.stalled else 0.0)
        return np.minimum(self.timeline.lengths, at_most_s)

    @cached_property
    def _held_s(self) -> Floats:
        """For each segment, how long hops have been stalled by its end, since their queues were last drained."""
        total_s = np.cumsum(self._stalled_s)
        return np.asarray(total_s - np.maximum.accumulate(np.where(self._owed_s > 0, 0.0, total_s - self._stalled_s)))

    @cached_property
    def _segment_harms_s(self) -> Floats:
        timeline, before_s = self.timeline, np.maximum(self._held_s - self._stalled_s, 0.0)
        meeting_s = np.where(timeline.lengths > 0, timeline.lengths + timeline.setup.workflow.mean_episode_s, 0.0)
        at_once_s = timeline.of_segments(lambda condition: condition.dark_at_once) * meeting_s
        at_first = timeline.of_segments(lambda condition: max(condition.dark_at_first - condition.dark_at_once, 0.0))
        at_once_s += at_first * np.minimum(timeline.lengths, timeline.queues.detects_s) + self._begun_turns_s

        later = timeline.of_segments(lambda condition: max(condition.dark_in_the_end - condition.dark_at_once, SLIGHT))
        so_far_s = np.where(before_s > 0, self._by_stall(Stall.harm_s, before_s), 0.0)
        by_stalls_s = later * np.maximum(self._by_stall(Stall.harm_s, self._held_s) - so_far_s, 0.0)

        # A backlog is taken to drain evenly, from when it was last held until the queues are as they were.
        released_s = np.maximum.accumulate(np.where(self._holding_s > 0, timeline.ends, 0.0))
        draining_s = self._owed_s + timeline.starts - np.concatenate([[0.0], released_s])[:-1]
        backlog_s = before_s * self._owed_s / np.maximum(draining_s, 1e-9)
        taken_s = self._shares_taken(np.flatnonzero(backlog_s)) * backlog_s
        return np.asarray(
            at_once_s + by_stalls_s + taken_s + timeline.of_segments(lambda condition: condition.catches_s)
        )

    def _shares_taken(self, segments: Ints) -> Floats:
        """Say how much each of these segments takes of the backlog from the last stall before it."""
        timeline, shares = self.timeline, np.zeros(len(self.timeline.lengths))
        stalled, conditions = np.flatnonzero(self._stalled_s), timeline.conditions
        before = stalled[np.searchsorted(stalled, segments) - 1]
        pairs, pair_of = np.unique(timeline.condition_of[np.array([segments, before])], axis=1, return_inverse=True)
        of_pairs = [conditions[now].takes_backlog_of(conditions[earlier].stall) for now, earlier in pairs.T]
        shares[segments] = np.array(of_pairs)[pair_of.ravel()]
        return shares

    @property
    def _begun_turns_s(self) -> Floats:
        """For each segment, the seconds of episodes whose turns end on a replica that has stopped."""
        timeline, harms_s = self.timeline, np.zeros(len(self.timeline.lengths))
        stopped = np.array([condition.stopped for condition in timeline.conditions]).T
        for shares, work in zip(stopped, timeline.setup.agents.work_times, strict=False):
            if shares.any():
                harms_s += shares[timeline.condition_of] * (work.mean - work.excess(timeline.lengths))
        return harms_s

    def _recovery_s(self, lengths_s: Floats) -> Floats:
        return self.margins.recovery * self._by_stall(Stall.recovery_s, lengths_s)

    def _by_stall(self, function: Callable[[Stall, Floats], Floats], lengths_s: Floats) -> Floats:
        values = np.zeros(len(lengths_s))
        for stall, segments in self._segments_by_stall.items():
            values[segments] = function(stall, lengths_s[segments])
        return values

    @cached_property
    def _segments_by_stall(self) -> dict[Stall, Ints]:
        conditions = self.timeline.conditions
        stalls = list(dict.fromkeys(condition.stall for condition in conditions))
        numbers = self.timeline.of_segments(lambda condition: stalls.index(condition.stall))
        return {stall: np.flatnonzero(numbers == number) for number, stall in enumerate(stalls) if stall.stalled}

    def _largest(self, of_segments: Floats) -> Floats:
        return np.maximum.reduceat(of_segments, self.first) if len(of_segments) else of_segments

    def _add_up(self, of_segments: Floats) -> Floats:
        return np.asarray(np.bincount(self._of_segment, of_segments, len(self.first)), np.float64)
