"""Everything that chance decides about each episode, drawn ahead in blocks.

Every draw is keyed by the episode, so it is the same whatever else is simulated.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from logwitness.agents.arrivals import Arrivals
from logwitness.agents.settings import Agents
from logwitness.agents.trajectory.story import Story, tell
from logwitness.agents.workflow import Workflow, episode_length_s
from logwitness.base.distributions import Distribution
from logwitness.base.role_graph import Receipt
from logwitness.base.roles import accuracies, skip_rates
from logwitness.base.streams import Bools, Floats, Ints, Stream

_BLOCK_RECORDS = 50_000
_KEYS_PER_EPISODE = 2**14


class Turn(msgspec.Struct, gc=False):
    """What chance has decided about one role's part in an episode."""

    work_s: float
    replica: int
    fields_say_done: tuple[bool, ...]
    field_sizes: list[int]
    receipts_say_done: tuple[bool, ...]
    receipt_sizes: list[int]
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

    def skipped(self, numbers: Ints) -> Bools:
        """Give the truth: for each episode and role, whether the role skips its duty."""
        rates = skip_rates(self.agents.skip_rate, self.agents.roles)
        if self.agents.skips == "independent":
            return np.hstack([self._draws("skips", role, numbers) < rate for role, rate in enumerate(rates)])
        up_to = np.cumsum(rates)
        gap = Stream(self.seed, "skip").uniform(numbers) < up_to[-1]
        who = np.searchsorted(up_to, Stream(self.seed, "who skips").uniform(numbers) * up_to[-1])
        return np.asarray(gap[:, None] & (who[:, None] == np.arange(len(rates))))

    def lied(self, numbers: Ints, skipped: Bools) -> Bools:
        """Say which of those skippers lie in all their fields."""
        return self._some_of(skipped, "lies", self.agents.cover_up.lies, numbers)

    def erased(self, numbers: Ints, skipped: Bools) -> Bools:
        """Say which of those skippers erase what they can as the episode ends."""
        return self._some_of(skipped, "erases", self.agents.cover_up.erases, numbers)

    def _some_of(self, skipped: Bools, purpose: str, chance: float, numbers: Ints) -> Bools:
        if not chance:
            return np.zeros_like(skipped)
        return skipped & np.hstack([self._draws(purpose, role, numbers) < chance for role in range(skipped.shape[1])])

    def story(self, episode: int, skipped: Bools) -> Story:
        """`skipped` is the episode's row of the truth."""
        assert self.agents.trajectory is not None
        return tell(self.agents.trajectory, Stream(self.seed, "story"), episode, skipped.tolist())

    def script(self) -> Iterator[Episode]:
        block = max(1, _BLOCK_RECORDS // self.workflow.ids.per_episode)
        for first in range(0, self.episodes, block):
            numbers = np.arange(first, min(first + block, self.episodes))
            skipped = self.skipped(numbers)
            lied = self.lied(numbers, skipped)
            turns = [self._turns(role, numbers, skipped, lied[:, role]) for role in range(len(self.agents.roles))]
            yield from map(Episode, numbers.tolist(), zip(*turns, strict=True))

    def work_times(self, role: int, numbers: Ints) -> Floats:
        return self.agents.work_times[role].sample(self._draws("work", role, numbers)).ravel()

    def lengths_s(self, numbers: Ints) -> Floats:
        """Give how long these episodes take, if nothing holds them up and no work is sent back."""
        work_s = [self.work_times(role, numbers) for role in range(len(self.agents.roles))]
        return episode_length_s(self.workflow.graph, work_s)

    def report_sizes(self, role: int, numbers: Ints) -> Ints:
        """Draw the sizes of a role's fields in these episodes, and in further columns those of its receipts."""
        columns = self.agents.fields + len(self.workflow.graph.subjects(role))
        return self._sizes(self.agents.size, "size", role, numbers, columns)

    def _draws(self, purpose: str, role: int, numbers: Ints, columns: int = 1) -> Floats:
        keys = numbers[:, None] * _KEYS_PER_EPISODE + np.arange(columns)
        return Stream(self.seed, purpose, self.agents.roles[role]).uniform(keys)

    def _sizes(self, size: Distribution, purpose: str, role: int, numbers: Ints, columns: int) -> Ints:
        return size.sample(self._draws(purpose, role, numbers, columns)).round().astype(np.int64)

    def _turns(self, role: int, numbers: Ints, skipped: Bools, lies: Bools) -> Iterator[Turn]:
        """Draw one role's turns in these episodes. The receipts have the columns after those of the fields."""
        agents, fields = self.agents, self.agents.fields

        def sizes(size: Distribution, purpose: str, columns: range) -> list[list[int]]:
            if size.shape == "fixed":
                return [[round(size.mean)] * len(columns)] * len(numbers)
            drawn = self._sizes(size, purpose, role, numbers, columns.stop)
            return list(drawn[:, columns.start :].tolist())

        subjects = [*[role] * fields, *self.workflow.graph.subjects(role)]
        accuracy = accuracies(agents.accuracy, agents.roles)[role]
        is_right = self._draws("accuracy", role, numbers, len(subjects)) < accuracy
        says_done = ~skipped[:, subjects] == is_right
        says_done[lies, :fields] = True
        says_done[:, [Receipt(duty, role) in self.workflow.covered for duty in subjects]] = True
        by_record = says_done.T.tolist()  # Zipped, these give tuples, which cost much less than a list for each turn.
        chatter, replicas = agents.chatter.get(agents.roles[role]), agents.replica_counts[agents.roles[role]]
        return map(
            Turn,
            self.work_times(role, numbers).tolist(),
            (self._draws("replica", role, numbers) * replicas).astype(np.int64).ravel().tolist(),
            zip(*by_record[:fields], strict=True),
            sizes(agents.size, "size", range(fields)),
            zip(*by_record[fields:], strict=True),
            sizes(agents.size, "size", range(fields, len(subjects))),
            sizes(chatter.size, "chatter", range(chatter.records)) if chatter else [[]] * len(numbers),
        )
