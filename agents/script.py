"""Everything that chance decides about each episode, drawn ahead in blocks.

Every draw is keyed by the episode, so it is the same whatever else is simulated.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np
from numpy.typing import NDArray

from logwitness.agents.arrivals import Arrivals
from logwitness.agents.settings import Agents
from logwitness.agents.trajectory.story import Story, tell
from logwitness.agents.workflow import Workflow
from logwitness.base.distributions import Distribution
from logwitness.base.roles import accuracies, skip_rates
from logwitness.base.streams import Floats, Ints, Stream

NOBODY = -1
_BLOCK_RECORDS = 50_000
_KEYS_PER_EPISODE = 2**14


class Turn(msgspec.Struct, gc=False):
    """What chance has decided about one role's part in an episode."""

    work_s: float
    replica: int
    fields_say_done: list[bool]
    field_sizes: list[int]
    receipt_says_done: bool
    receipt_size: int
    chatter_sizes: list[int]


class Episode(msgspec.Struct, gc=False):
    number: int
    turns: tuple[Turn, ...]
    """One for each role."""


@dataclass(frozen=True)
class Workload:
    agents: Agents
    episodes: int
    arrivals: Arrivals
    seed: int

    @cached_property
    def workflow(self) -> Workflow:
        return Workflow(self.agents)

    @property
    def record_count(self) -> int:
        """How many ids its records can have."""
        return self.episodes * self.workflow.ids.per_episode

    @property
    def busy_s(self) -> float:
        """The mean time over which its episodes start."""
        return self.arrivals.busy_s(self.episodes)

    def start_times(self) -> Floats:
        return self.arrivals.start_times(self.episodes, self.seed)

    def skippers(self, numbers: Ints) -> NDArray[np.int8]:
        """Give the truth: for each episode, the index of the role that skips its duty, or NOBODY."""
        rates = np.cumsum(skip_rates(self.agents.skip_rate, self.agents.roles))
        gap = Stream(self.seed, "skip").uniform(numbers) < rates[-1]
        who = np.searchsorted(rates, Stream(self.seed, "who skips").uniform(numbers) * rates[-1])
        return np.where(gap, who, NOBODY).astype(np.int8)

    def story(self, episode: int, skipper: int) -> Story:
        assert self.agents.trajectory is not None
        return tell(self.agents.trajectory, len(self.agents.roles), Stream(self.seed, "story"), episode, skipper)

    def script(self) -> Iterator[Episode]:
        block = max(1, _BLOCK_RECORDS // self.workflow.ids.per_episode)
        for first in range(0, self.episodes, block):
            numbers = np.arange(first, min(first + block, self.episodes))
            skippers = self.skippers(numbers)
            turns = [self._turns(role, numbers, skippers) for role in range(len(self.agents.roles))]
            yield from map(Episode, numbers.tolist(), zip(*turns, strict=True))

    def work_times(self, role: int, numbers: Ints) -> Floats:
        return self.agents.work_times[role].sample(self._draws("work", role, numbers)).ravel()

    def report_sizes(self, role: int, numbers: Ints) -> Ints:
        """Draw the sizes of a role's fields in these episodes, and in one more column that of its receipt."""
        return self._sizes(self.agents.size, "size", role, numbers, self.agents.fields + 1)

    def _draws(self, purpose: str, role: int, numbers: Ints, columns: int = 1) -> Floats:
        keys = numbers[:, None] * _KEYS_PER_EPISODE + np.arange(columns)
        return Stream(self.seed, purpose, self.agents.roles[role]).uniform(keys)

    def _sizes(self, size: Distribution, purpose: str, role: int, numbers: Ints, columns: int) -> Ints:
        return size.sample(self._draws(purpose, role, numbers, columns)).round().astype(np.int64)

    def _turns(self, role: int, numbers: Ints, skippers: NDArray[np.int8]) -> Iterator[Turn]:
        """Draw one role's turns in these episodes. The receipt has the column after those of the fields."""
        agents, fields = self.agents, self.agents.fields

        def sizes(size: Distribution, purpose: str, columns: range) -> list[list[int]]:
            if size.shape == "fixed":
                return [[round(size.mean)] * len(columns)] * len(numbers)
            drawn: list[list[int]] = self._sizes(size, purpose, role, numbers, columns.stop)[
                :, columns.start :
            ].tolist()
            return drawn

        subjects = [role] * fields + [self.workflow.receipt_subject(role)]
        really_done = skippers[:, None] != subjects
        is_right = self._draws("accuracy", role, numbers, fields + 1) < accuracies(agents.accuracy, agents.roles)[role]
        says_done = really_done == is_right
        chatter, replicas = agents.chatter.get(agents.roles[role]), agents.replica_counts[agents.roles[role]]
        return map(
            Turn,
            self.work_times(role, numbers).tolist(),
            (self._draws("replica", role, numbers) * replicas).astype(np.int64).ravel().tolist(),
            says_done[:, :fields].tolist(),
            sizes(agents.size, "size", range(fields)),
            says_done[:, fields].tolist(),
            [size for (size,) in sizes(agents.size, "size", range(fields, fields + 1))],
            sizes(chatter.size, "chatter", range(chatter.records)) if chatter else [[]] * len(numbers),
        )
