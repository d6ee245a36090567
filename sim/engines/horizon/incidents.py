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
        self.lead_s = timeline.setup.workflow.long_episode_s + self.transit_s
        """The episodes that start this long before a fault may meet it."""

        # Segments queue for the hops' time as customers do for one server, so this is Lindley's recursion.
        self._holding_s = timeline.lengths * timeline.of_segments(lambda condition: condition.holds_records)
        work_s = self._holding_s + self._recovery_s(timeline.lengths)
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

    # What they are expected to do

    @cached_property
    def harms_s(self) -> Floats:
        """For each incident, roughly the seconds of episodes that it leaves unjudgeable."""
        return self._add_up(self._segment_harms_s)

    @cached_property
    def silences_s(self) -> Floats:
        """The same for the episodes of which some turn is lost."""
        timeline = self.timeline
        return self._add_up(timeline.of_segments(lambda condition: condition.silent) * (timeline.lengths + self.lead_s))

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
        takes = timeline.of_segments(lambda condition: condition.takes_backlog)
        risks = self._add_up(takes + self._by_stall(Stall.harm_s, self._held_s))
        return np.asarray(
            (self._add_up(self._stalled_s) > 0) & (risks == 0) & timeline.queues.calm & self.margins.shortens
        )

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
        calm_s, timeline = self.lead_s + self.transit_s, self.timeline
        stalled_s = timeline.of_segments(lambda condition: condition.stall.settle_s)
        steady_s = self.margins.settling * (calm_s + stalled_s) + self._owed_s
        return np.where(self.ridden_out[self._of_segment], calm_s, steady_s)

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
        return self.timeline.lengths * self.timeline.of_segments(lambda condition: bool(condition.stall.stalled))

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

        later = timeline.of_segments(lambda condition: max(condition.dark_in_the_end - condition.dark_at_once, SLIGHT))
        so_far_s = np.where(before_s > 0, self._by_stall(Stall.harm_s, before_s), 0.0)
        by_stalls_s = later * np.maximum(self._by_stall(Stall.harm_s, self._held_s) - so_far_s, 0.0)

        # A backlog is taken to drain evenly, from when it was last held until the queues are as they were.
        released_s = np.maximum.accumulate(np.where(self._holding_s > 0, timeline.ends, 0.0))
        draining_s = self._owed_s + timeline.starts - np.concatenate([[0.0], released_s])[:-1]
        backlog_s = before_s * self._owed_s / np.maximum(draining_s, 1e-9)
        taken_s = timeline.of_segments(lambda condition: condition.takes_backlog) * backlog_s
        return np.asarray(
            at_once_s + by_stalls_s + taken_s + timeline.of_segments(lambda condition: condition.catches_s)
        )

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
