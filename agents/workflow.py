"""Who hands work to whom, who can witness each duty, and which records a turn writes.

A role begins when all that hand it work are done, so roles with no path between them work side by side. A role and its
duty go by the same index.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from typing import NamedTuple

import numpy as np

from logwitness.agents.settings import Agents
from logwitness.base.distributions import Distribution
from logwitness.base.role_graph import Receipt, RoleGraph, covered_receipts
from logwitness.base.streams import Floats, Ints, Stream
from logwitness.seal.chain import END_RECORDS

_CHECKPOINT_STEPS = 3  # About how many a role logs besides its working steps.
_SLOWEST_IN_MEANS = 20
_SLOWER_THAN_USUAL = 1.5
_SAMPLED_EPISODES = 20_000
LONG_EPISODES = 0.005


class TurnRecords(NamedTuple):
    """How many records of each sort a role writes in an episode."""

    fields: int
    receipts: int
    chatter: int
    steps: int
    """This one is only about right, since it varies with the episode's story."""
    writes: int
    """The separate moments at which they are written: the chatter, each step, and the report."""

    @property
    def total(self) -> int:
        return self.fields + self.receipts + self.chatter + self.steps


class RoleIds(NamedTuple):
    """Where a role's records lie among the ids of an episode."""

    first_field: int
    first_receipt: int
    """They keep their ids when receipts are off, so that turning them on changes no other record."""
    first_chatter: int


@dataclass(frozen=True)
class RecordIds:
    """Every record that an episode could write has an id set aside for it, so no id depends on the order of events."""

    roles: tuple[RoleIds, ...]
    first_step: int
    per_episode: int

    @property
    def first_end(self) -> int:
        return self.per_episode - END_RECORDS

    def episodes_of(self, ids: Ints) -> Ints:
        return ids // self.per_episode

    def writers_of(self, ids: Ints) -> Ints:
        """Give the role that writes each field, receipt or chatter record. For any other, it is past the last role."""
        firsts = [*(role.first_field for role in self.roles), self.first_step]
        return np.asarray(np.searchsorted(firsts, ids % self.per_episode, side="right") - 1)


class Lengths(NamedTuple):
    """How long episodes take."""

    mean_s: float
    long_s: float


def turn_ends_s(graph: RoleGraph, work_s: Sequence[Floats]) -> list[Floats]:
    """Give the time from an episode's start to the end of each role's turn, from what each turn takes."""
    ends_s = list(work_s)
    for role in graph.order[1:]:
        ends_s[role] = reduce(np.maximum, (ends_s[each] for each in graph.handed_by(role))) + work_s[role]
    return ends_s


def episode_length_s(graph: RoleGraph, work_s: Sequence[Floats]) -> Floats:
    return reduce(np.maximum, turn_ends_s(graph, work_s))


@lru_cache(maxsize=64)
def _sampled_lengths(graph: RoleGraph, work_times: tuple[Distribution, ...]) -> Lengths:
    """The slowest of several paths has no closed form. The mean is all the work, less the part done side by side."""
    numbers = np.arange(_SAMPLED_EPISODES)
    work_s = [work.sample(Stream(0, "length", role).uniform(numbers)) for role, work in enumerate(work_times)]
    lengths_s = episode_length_s(graph, work_s)
    side_by_side_s = float(np.mean(np.sum(work_s, axis=0) - lengths_s))
    mean_s = math.fsum(work.mean for work in work_times) - side_by_side_s
    return Lengths(round(mean_s, 9), round(float(np.quantile(lengths_s, 1 - LONG_EPISODES / 2)), 9))


@dataclass(frozen=True)
class Workflow:
    agents: Agents

    # Who hands work to whom

    @cached_property
    def graph(self) -> RoleGraph:
        return self.agents.graph

    @property
    def _lengths(self) -> Lengths:
        return _sampled_lengths(self.graph, tuple(self.agents.work_times))

    @property
    def mean_episode_s(self) -> float:
        if not self.graph.is_chain:
            return self._lengths.mean_s
        return math.fsum(work.mean for work in self.agents.work_times)

    @property
    def long_episode_s(self) -> float:
        """A time that only the share `LONG_EPISODES` of episodes exceed, even when their work is sent back."""
        if not self.graph.is_chain:
            return max(self._lengths.mean_s, self._lengths.long_s)
        agents, turns = self.agents, self.agents.work_times
        if agents.trajectory:
            turns += [max(turns, key=lambda work: work.mean_in_progress)] * (2 * agents.trajectory.reworks)
        varying = [work for work in turns if work.shape != "fixed"]
        usual_s = math.fsum(work.mean * (_SLOWER_THAN_USUAL if work in varying else 1) for work in turns)
        slowest_s = (
            work.exceeded_by(LONG_EPISODES / len(varying)) - _SLOWER_THAN_USUAL * work.mean for work in varying
        )
        return usual_s + max(slowest_s, default=0.0)

    @property
    def longest_episode_s(self) -> float:
        """A time that next to no episode exceeds, if no work is sent back."""
        return self.mean_episode_s * (_SLOWEST_IN_MEANS if self.work_varies else 1)

    @property
    def work_varies(self) -> bool:
        return any(work.shape != "fixed" for work in self.agents.work_times)

    # Who can witness each duty

    def witnesses(self, duty: int) -> tuple[int, ...]:
        """Give the roles that write a receipt on a duty."""
        return self.graph.witnesses(duty) if self.agents.receipts else ()

    def sources(self, duty: int) -> list[int]:
        """List the roles whose records speak of a duty. It is dark when none of theirs survive."""
        return [duty, *self.witnesses(duty)]

    @cached_property
    def covered(self) -> tuple[Receipt, ...]:
        """The receipts that always say done."""
        return covered_receipts(self.agents.roles, self.graph, self.agents.covers_for)

    # Which records a turn writes

    def records(self, role: str) -> TurnRecords:
        agents, chatter = self.agents, self.agents.chatter.get(role)
        steps = agents.trajectory.steps + _CHECKPOINT_STEPS if agents.trajectory else 0
        return TurnRecords(
            fields=agents.fields,
            receipts=len(self.graph.subjects(agents.roles.index(role))) if agents.receipts else 0,
            chatter=chatter.records if chatter else 0,
            steps=steps,
            writes=steps + (2 if chatter else 1),
        )

    def mean_bytes(self, role: str) -> float:
        """Give the modelled size of all that a role writes in an episode."""
        records, chatter = self.records(role), self.agents.chatter.get(role)
        chatter_bytes = chatter.records * chatter.size.mean if chatter else 0.0
        return (records.total - records.chatter) * self.agents.size.mean + chatter_bytes

    @property
    def sizes(self) -> list[Distribution]:
        """The sizes that its records are drawn from."""
        return [self.agents.size, *(chatter.size for chatter in self.agents.chatter.values())]

    @property
    def size_spread(self) -> float:
        return max(size.spread for size in self.sizes)

    @cached_property
    def ids(self) -> RecordIds:
        agents, roles, next_id = self.agents, [], 0
        for index, role in enumerate(agents.roles):
            first_receipt = next_id + agents.fields
            roles.append(RoleIds(next_id, first_receipt, first_receipt + len(self.graph.subjects(index))))
            next_id = roles[-1].first_chatter + self.records(role).chatter
        steps = agents.trajectory.most_steps * len(agents.roles) + 1 if agents.trajectory else 0
        ends = END_RECORDS if agents.seals or agents.trajectory else 0
        return RecordIds(tuple(roles), first_step=next_id, per_episode=next_id + steps + ends)
