"""The episodes over which the bounds are averaged, and the writes in them that speak of a duty.

They are the run's own episodes, with the start times, work times and sizes that its seeds draw. A figure that is the
same for them all is a single number.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from logwitness.agents.script import Workload
from logwitness.agents.workflow import turn_ends_s
from logwitness.base.streams import Floats, Ints
from logwitness.sim.scenario.settings import Setup

MOST_EPISODES = 20_000
_MOST_STARTS = 5_000_000  # Drawn in all, unless one seed has more.
_DIGITS = 6  # Those of a record's time.


@dataclass(frozen=True, eq=False)
class Write:
    """Records that one role writes at one moment of each episode."""

    role: int
    duties: dict[int, int]
    """The duty that each record speaks of, by its column among the role's fields and receipts."""
    after_s: Floats
    """The time from the episode's start."""
    slack_s: Floats
    """How much later than that it may be, because work was sent back."""


class ChosenEpisodes:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        episodes = MOST_EPISODES if setup.horizon else setup.episodes
        seeds = setup.seeds[: 1 if setup.horizon else max(1, min(_MOST_STARTS // episodes, MOST_EPISODES))]
        each = min(episodes, MOST_EPISODES // len(seeds))
        self._workloads = [Workload(setup.agents, episodes, setup.arrivals, seed) for seed in seeds]
        self.numbers: Ints = (2 * np.arange(each) + 1) * episodes // (2 * each)
        self.count = each * len(seeds)
        self.are_all = not setup.horizon and self.count == setup.episodes * len(setup.seeds)
        """Whether they are all of the run's episodes. If not, they are spread evenly over it."""

    def of_each(self, find: Callable[[Workload], ArrayLike]) -> Floats:
        """Gather something that is drawn for each seed, or for each of its chosen episodes."""
        values = np.concatenate([np.broadcast_to(find(each), self.numbers.shape) for each in self._workloads])
        return np.asarray(values[0] if (values == values[0]).all() else values, np.float64)

    def by_seed(self, values: ArrayLike) -> dict[int, Floats]:
        """Split a figure of each episode."""
        rows = np.broadcast_to(values, self.count).reshape(len(self._workloads), -1)
        return {workload.seed: row for workload, row in zip(self._workloads, rows, strict=True)}

    @cached_property
    def _starts_and_last(self) -> dict[int, tuple[Floats, float]]:
        times = ((workload.seed, workload.start_times()) for workload in self._workloads)
        return {seed: (starts[self.numbers], starts[-1]) for seed, starts in times}

    @cached_property
    def start_s(self) -> Floats:
        return self.of_each(lambda workload: self._starts_and_last[workload.seed][0])

    @cached_property
    def end_s(self) -> Floats:
        """The time at which the episode's run ends."""
        if self.setup.horizon:
            return np.asarray(math.inf)
        return self.of_each(lambda workload: self._starts_and_last[workload.seed][1] + self.setup.drain)

    def share_after(self, time_s: float) -> float:
        return float(np.mean(self.start_s >= time_s))

    def earliest_s(self, write: Write) -> Floats:
        return np.round(self.start_s + write.after_s, _DIGITS)

    def latest_s(self, write: Write) -> Floats:
        return np.round(self.start_s + write.after_s + write.slack_s, _DIGITS)

    def size(self, write: Write, column: int) -> Floats:
        return self.of_each(lambda workload: workload.report_sizes(write.role, self.numbers)[:, column])

    def _work_s(self, role: int) -> Floats:
        return self.of_each(lambda workload: workload.work_times(role, self.numbers))

    @cached_property
    def writes(self) -> list[Write]:
        """Each role's report, in order of their mean times, and then the first role's receipts."""
        agents, graph, no_time = self.setup.agents, self.setup.workflow.graph, np.zeros(())

        def receipts(duties: tuple[int, ...]) -> dict[int, int]:
            return dict(enumerate(duties, start=agents.fields)) if agents.receipts else {}

        work_s = [self._work_s(role) for role in range(len(agents.roles))]
        ends_s, fields = turn_ends_s(graph, work_s), range(agents.fields)
        writes = [
            Write(role, dict.fromkeys(fields, role) | receipts(graph.handed_by(role)), ends_s[role], no_time)
            for role in sorted(graph.order, key=lambda role: float(np.mean(ends_s[role])))
        ]
        if agents.receipts:
            reworks_s = 2 * agents.trajectory.reworks * reduce(np.maximum, work_s) if agents.trajectory else no_time
            writes.append(Write(0, receipts(graph.subjects(0)), reduce(np.maximum, ends_s), reworks_s))
        return writes

    @cached_property
    def last_write_s(self) -> Floats:
        """The time from the episode's start by which they have all been made."""
        return last_after_s(self.writes)


def first_after_s(writes: Sequence[Write]) -> Floats:
    return reduce(np.minimum, (write.after_s for write in writes))


def last_after_s(writes: Sequence[Write]) -> Floats:
    return reduce(np.maximum, (write.after_s + write.slack_s for write in writes))


def keep_their_order(writes: Sequence[Write]) -> bool:
    """Say whether they come in this order in every episode. Those of roles that work side by side may not."""
    return all(np.all(earlier.after_s <= later.after_s) for earlier, later in pairwise(writes))
