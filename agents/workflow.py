"""Who hands work to whom, who can witness each duty, and which records a turn writes.

Roles form a chain, and the last reports back to the first. A role and its duty go by the same index.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from logwitness.agents.settings import Agents
from logwitness.base.distributions import Distribution
from logwitness.base.roles import receipt_subjects, witnesses
from logwitness.base.streams import Ints
from logwitness.seal.chain import END_RECORDS

_CHECKPOINT_STEPS = 3  # About how many a role logs besides its working steps.
_SLOWEST_IN_MEANS = 20
_SLOWER_THAN_USUAL = 1.5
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
    receipt: int
    """It keeps its id when receipts are off, so that turning them on changes no other record."""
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


@dataclass(frozen=True)
class Workflow:
    agents: Agents

    # Who hands work to whom

    def next_role(self, role: int) -> int | None:
        """Give the role that this one hands its work to, or None if it reports back to the first."""
        return role + 1 if role + 1 < len(self.agents.roles) else None

    @property
    def mean_episode_s(self) -> float:
        return math.fsum(work.mean for work in self.agents.work_times)

    @property
    def long_episode_s(self) -> float:
        """A time that only the share `LONG_EPISODES` of episodes exceed, even when their work is sent back."""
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

    def witness(self, duty: int) -> int:
        """Give the role that writes the receipt on a duty, if receipts are on."""
        return witnesses(len(self.agents.roles))[duty]

    def receipt_subject(self, role: int) -> int:
        """Give the duty that a role's receipt is about."""
        return receipt_subjects(len(self.agents.roles))[role]

    def sources(self, duty: int) -> list[int]:
        """List the roles whose records speak of a duty. It is dark when none of theirs survive."""
        return [duty, self.witness(duty)] if self.agents.receipts else [duty]

    def dark_share(self, silent_shares: Sequence[float]) -> float:
        """Give the share of episodes with a dark duty, if each role's turn leaves no record with the given chance."""
        if not self.agents.receipts:
            return 1 - math.prod(1 - share for share in silent_shares)
        # A duty is dark if its role and the next are both silent. Round the ring, count the ways in which none is.
        steps = [np.array([[1 - share, share], [1 - share, 0.0]]) for share in silent_shares]
        return round(1 - float(np.trace(reduce(np.matmul, steps))), 12)

    # Which records a turn writes

    def records(self, role: str) -> TurnRecords:
        agents, chatter = self.agents, self.agents.chatter.get(role)
        steps = agents.trajectory.steps + _CHECKPOINT_STEPS if agents.trajectory else 0
        return TurnRecords(
            fields=agents.fields,
            receipts=int(agents.receipts),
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
        for role in agents.roles:
            roles.append(RoleIds(next_id, next_id + agents.fields, next_id + agents.fields + 1))
            next_id = roles[-1].first_chatter + self.records(role).chatter
        steps = agents.trajectory.most_steps * len(agents.roles) + 1 if agents.trajectory else 0
        ends = END_RECORDS if agents.seals or agents.trajectory else 0
        return RecordIds(tuple(roles), first_step=next_id, per_episode=next_id + steps + ends)
