"""When a cause takes a record, if the times of its firings are known."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from logwitness.base.streams import Floats
from logwitness.sim.wiring.bounds.context import Context
from logwitness.sim.wiring.bounds.crowding import Crowding
from logwitness.sim.wiring.bounds.diagram import Maybe, Node
from logwitness.sim.wiring.bounds.episodes import Write
from logwitness.sim.wiring.bounds.timed import HarmByLength, Timed
from logwitness.stores.causes import Cause
from logwitness.stores.down_intervals import DownIntervals


class Scheduled(Timed):
    """A cause whose firings are known, so that each episode can be held against them."""

    def __init__(self, context: Context, cause: Cause, crowding: Crowding, saved_s: float) -> None:
        super().__init__(context, cause, crowding, saved_s)
        self._hits: dict[Write, Maybe] = {}

    def hits(self, write: Write, column: int) -> Maybe:
        if write not in self._hits:
            earliest_s, latest_s = self._span_s(write)
            throughout = self._covers(earliest_s - self.saved_s, latest_s)
            self._hits[write] = self._between(throughout, self._touches(earliest_s, latest_s))
        return self._hits[write]

    def meets(self, from_s: float, until_s: Floats) -> Node:
        start_s = self.context.episodes.start_s
        return self.context.flagged(
            self._touches(start_s + from_s, start_s + until_s + self.cause.unflushed_s), self.owner
        )

    def begins(self, write: Write) -> Node:
        earliest_s, latest_s = self._span_s(write)
        flushed_s = latest_s + self.cause.unflushed_s
        return self.context.flagged(self._begins_in(earliest_s - self.harm.grace_s, flushed_s), self.owner)

    def erases_later(self, write: Write) -> Maybe:
        (earliest_s, latest_s), end_s = self._span_s(write), self.context.episodes.end_s
        after_s = (np.nextafter(each, np.inf) for each in (latest_s + self.waits_s, earliest_s))
        return self._between(*(self._begins_in(each, end_s) for each in after_s))

    @abstractmethod
    def _covers(self, from_s: Floats, until_s: Floats) -> ArrayLike:
        """Say of each episode whether one firing lasts from the one time to the other."""

    @abstractmethod
    def _touches(self, from_s: Floats, until_s: Floats) -> ArrayLike:
        """Say whether a firing, or the hops' recovery from it, may reach in between them."""

    @abstractmethod
    def _begins_in(self, from_s: Floats, until_s: Floats) -> ArrayLike: ...

    def _span_s(self, write: Write) -> tuple[Floats, Floats]:
        return self.context.episodes.earliest_s(write), self.context.episodes.latest_s(write) + self.transit_s

    def _between(self, surely: ArrayLike, possibly: ArrayLike) -> Maybe:
        node = self.context.flagged(possibly, self.owner)
        if np.array_equal(surely, possibly):
            return Maybe(node, node)
        return Maybe(self.diagram.all_of([node, self.context.flagged(surely)]), node)


class Scripted(Scheduled):
    def __init__(self, context: Context, cause: Cause, crowding: Crowding, saved_s: float) -> None:
        super().__init__(context, cause, crowding, saved_s)
        self.at_s, self._length_s = cause.at_s or 0.0, context.scripted_length_s(cause)

    def _covers(self, from_s: Floats, until_s: Floats) -> ArrayLike:
        return (from_s >= self.at_s) & (until_s < self.at_s + self._length_s)

    def _touches(self, from_s: Floats, until_s: Floats) -> ArrayLike:
        over_s, reach_s = self.at_s + self._length_s, self.harm.reach_s
        calm_s = np.maximum(over_s + self.stall.recovery_s(self._length_s), self.crowding.calm_at_s(self.cause))
        return (until_s >= self.at_s - reach_s) & (from_s < calm_s + reach_s)

    def _begins_in(self, from_s: Floats, until_s: Floats) -> ArrayLike:
        return (from_s <= self.at_s) & (self.at_s <= until_s)

    def _share_of_episodes(self, harm_s: HarmByLength) -> float:
        episodes, over_s = self.context.episodes, self.at_s + self._length_s
        share = np.mean((episodes.start_s >= self.at_s) & (episodes.start_s < over_s))
        setup, arrivals = self.context.setup, self.context.setup.arrivals
        during_s = float(share) * arrivals.duration_s(setup.episodes)
        most_s = arrivals.peak * float(harm_s(np.atleast_1d(self._length_s)).max())
        most_s += arrivals.duration_s(1) if most_s else 0.0  # A stretch may take in one more start.
        return most_s / during_s if during_s > most_s else float(most_s > 0)

    def _cut_off_s(self, whole_s: Floats) -> Floats:
        return np.where(self.at_s + whole_s > self.context.episodes.end_s.min(), whole_s, 0.0)


class Recurring(Scheduled):
    """Each seed's own firings are known."""

    def __init__(self, context: Context, cause: Cause, crowding: Crowding, saved_s: float) -> None:
        super().__init__(context, cause, crowding, saved_s)
        ends_s = context.episodes.by_seed(context.episodes.end_s)
        self._intervals = {seed: cause.draw_intervals(seed, float(end_s[0])) for seed, end_s in ends_s.items()}
        lengths_s = (float(np.max(ends - starts, initial=0.0)) for starts, ends in self._intervals.values())
        self._longest_s = np.array([max(*lengths_s, cause.fault.down.mean)])

    def _covers(self, from_s: Floats, until_s: Floats) -> ArrayLike:
        return self._of_last_firing(from_s, lambda firings: firings.ends) > until_s

    def _touches(self, from_s: Floats, until_s: Floats) -> ArrayLike:
        stalls = max(1, len(self.crowding.in_step(self.cause))) * self.crowding.prolongs
        lingers_s = stalls * float(self.stall.recovery_s(self._longest_s)[0]) + self.harm.reach_s
        return self._of_last_firing(until_s + self.harm.reach_s, lambda firings: firings.ends) + lingers_s > from_s

    def _begins_in(self, from_s: Floats, until_s: Floats) -> ArrayLike:
        return self._of_last_firing(until_s, lambda firings: firings.starts) >= from_s

    def _of_last_firing(self, by_s: Floats, edge: Callable[[DownIntervals], Floats]) -> Floats:
        """Give an edge of the last firing that begins by each episode's time, or minus infinity if none does."""
        edges_s = []
        for seed, times_s in self.context.episodes.by_seed(by_s).items():
            begun = np.searchsorted(self._intervals[seed].starts, times_s, side="right")
            edges_s.append(np.append(-np.inf, edge(self._intervals[seed]))[begun])
        return np.concatenate(edges_s)

    def _share_of_episodes(self, harm_s: HarmByLength) -> float:
        return float(harm_s(self._longest_s)[0] > 0)

    def _cut_off_s(self, whole_s: Floats) -> Floats:
        return np.where(whole_s > self.context.setup.drain, whole_s, 0.0)
