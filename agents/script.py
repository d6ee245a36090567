"""Everything that chance decides about each episode, drawn ahead in blocks.

Every draw is keyed by the episode, so it is the same whatever else is simulated.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from logwitness.agents.settings import Agents
from logwitness.agents.trajectory.story import Story, tell
from logwitness.base.distributions import Distribution
from logwitness.base.roles import accuracies, skip_rates
from logwitness.base.streams import Floats, Ints, Stream
from logwitness.seal.chain import END_RECORDS

NOBODY = -1
_BLOCK_RECORDS = 50_000

Turn = tuple[float, int, list[bool], list[int], list[int]]
"""Seconds of work, the replica, what the fields and then the receipt say, their sizes, and the chatter's sizes."""
Episode = tuple[int, tuple[Turn, ...]]


@dataclass(frozen=True)
class Workload:
    agents: Agents
    episodes: int
    interarrival: Distribution
    seed: int

    @property
    def first_slots(self) -> list[int]:
        """Where each role's records begin among an episode's ids, and last how many ids an episode has.

        A role's ids go to its fields, its receipt and its chatter. The receipt keeps its slot when receipts are off,
        so that turning them on changes no other record. Steps and end records come after all the roles.
        """
        agents, slots = self.agents, [0]
        for role in agents.roles:
            chatter = agents.chatter[role].records if role in agents.chatter else 0
            slots.append(slots[-1] + agents.fields + 1 + chatter)
        steps = agents.trajectory.most_steps * len(agents.roles) + 1 if agents.trajectory else 0
        return [*slots, slots[-1] + steps + END_RECORDS * (agents.seals or bool(agents.trajectory))]

    def story(self, episode: int, skipper: int) -> Story:
        assert self.agents.trajectory is not None
        return tell(self.agents.trajectory, len(self.agents.roles), Stream(self.seed, "story"), episode, skipper)

    def _blocks(self) -> Iterator[Ints]:
        step = max(1, _BLOCK_RECORDS // self.first_slots[-1])
        for first in range(0, self.episodes, step):
            yield np.arange(first, min(first + step, self.episodes))

    def arrivals(self) -> Floats:
        """When each episode starts. The first starts at 0."""
        numbers = np.arange(self.episodes)
        if self.interarrival.shape == "fixed":
            return numbers.astype(np.float64) * self.interarrival.mean
        waits = self.interarrival.sample(Stream(self.seed, "arrival").uniform(numbers))
        return np.cumsum(waits * (numbers > 0))

    def skippers(self, numbers: Ints) -> NDArray[np.int8]:
        """The truth: for each episode the index of the role that skips its duty, or NOBODY."""
        rates = np.cumsum(skip_rates(self.agents.skip_rate, self.agents.roles))
        gap = Stream(self.seed, "skip").uniform(numbers) < rates[-1]
        who = np.searchsorted(rates, Stream(self.seed, "who skips").uniform(numbers) * rates[-1])
        return np.where(gap, who, NOBODY).astype(np.int8)

    def script(self) -> Iterator[Episode]:
        for numbers in self._blocks():
            skippers = self.skippers(numbers)
            turns = [self._turns(index, numbers, skippers) for index in range(len(self.agents.roles))]
            yield from zip(numbers.tolist(), zip(*turns, strict=True), strict=True)

    def _turns(self, index: int, numbers: Ints, skippers: NDArray[np.int8]) -> Iterator[Any]:
        agents, role = self.agents, self.agents.roles[index]

        def draws(name: str, each: int = 1) -> Floats:
            return Stream(self.seed, name, role).uniform(numbers[:, None] * 2**14 + np.arange(each))

        def sizes(size: Distribution, name: str, each: int) -> Any:
            if size.shape == "fixed":
                return [[round(size.mean)] * each] * len(numbers)
            return size.sample(draws(name, each)).round().astype(np.int64).tolist()

        subjects = [index] * agents.fields + [(index - 1) % len(agents.roles)]
        done = skippers[:, None] != subjects
        right = draws("accuracy", len(subjects)) < accuracies(agents.accuracy, agents.roles)[index]
        chatter = agents.chatter.get(role)
        return zip(
            agents.work.sample(draws("work")).ravel().tolist(),
            (draws("replica") * agents.replicas).astype(np.int64).ravel().tolist(),
            (done == right).tolist(),
            sizes(agents.size, "size", len(subjects)),
            sizes(chatter.size, "chatter", chatter.records) if chatter else [[]] * len(numbers),
            strict=True,
        )
