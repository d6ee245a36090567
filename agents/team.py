"""The story of an episode, as SimPy processes.

An episode arrives, and the first role takes its turn: it works, reports on its own duty and hands the episode on, to
one role or to several. A later role begins when all that hand it work have done so. It does the same, and also writes a
receipt on each of them. The last roles report back to the first, which writes the final receipts once they all have.
Logging takes no time unless a full queue pushes back. Where there is a dispatcher, a turn goes only to a replica that
is up.

Nothing is drawn here. Who skips, how long the work takes and what each record says are all in the episode's script.
"""

import math
from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import simpy
from structlog.typing import Processor

from logwitness.agents.log import record_logger
from logwitness.agents.role import Role
from logwitness.agents.script import Episode, Workload
from logwitness.base.record import Record
from logwitness.base.streams import Floats
from logwitness.seal.stamping import RecordSealer

Process = Generator[simpy.Event, Any, None]


class Outlet(Protocol):
    """Where the agents' records go."""

    @property
    def pending(self) -> list[Record]:
        """Logging appends here, and so never waits."""

    def send(self) -> simpy.Event | None:
        """Pass on what a role has just logged. If this returns an event, the role must wait for it."""

    def end(self, episode: int, time_s: float) -> None:
        """Hear that an episode is over, which is when its skippers erase what they can."""


class Assignment(NamedTuple):
    replica: int
    wait_s: float
    """The time until it is up."""


class Dispatcher(Protocol):
    def assign(self, role: str, replica: int, episode: int, now: float) -> Assignment:
        """Say who takes a turn for which this replica was drawn."""


class Team:
    def __init__(
        self, env: simpy.Environment, workload: Workload, outlet: Outlet, dispatcher: Dispatcher | None = None
    ) -> None:
        self.env, self.workload, self.outlet, self.dispatcher = env, workload, outlet, dispatcher
        self.timeout, self.start = env.timeout, env.process  # SimPy would bind these anew at each look-up.
        self.receipts = workload.agents.receipts
        # Agents that work in steps seal those, and not their fields.
        self.seals_fields = workload.agents.seals and not workload.agents.trajectory
        self.roles = self.make_roles([RecordSealer().stamp] if self.seals_fields else [])
        self.first_role = self.roles[0]
        self.finished = 0
        """How many episodes have been reported back."""
        self._handed_over = Counter[tuple[int, int]]()
        """For an episode and a role that waits for several others, how many of them are done."""
        self._waited_s = np.zeros(workload.episodes)
        self._waiting_since_s: dict[int, float] = {}
        self._roles_waiting = Counter[int]()

    def make_roles(self, processors: Sequence[Processor]) -> list[Role]:
        """Make the roles, with a structlog logger that has these processors."""
        log, workflow = record_logger(self.outlet.pending.append, processors), self.workload.workflow
        return [Role(self.env, workflow, index, log.write) for index in range(len(workflow.agents.roles))]

    def take_on_episodes(self, start_times: Iterable[float]) -> Process:
        """Start each episode on time, however many are still under way. One whose time is NaN is left out."""
        for start_s, episode in zip(start_times, self.workload.script(), strict=True):
            if math.isnan(start_s):
                continue
            yield self.timeout(max(0.0, start_s - self.env.now))
            self.start(self.take_turn(self.first_role, episode))

    def take_turn(self, role: Role, episode: Episode) -> Process:
        turn = episode.turns[role.index]
        if self.dispatcher:
            yield from self.find_replica(self.dispatcher, role, episode)
        if turn.chatter_sizes:
            role.write_chatter(episode)
            if back_pressure := self.outlet.send():
                yield from self.wait_for(back_pressure, episode)

        yield self.timeout(turn.work_s)

        self.report(role, episode)
        if back_pressure := self.outlet.send():
            yield from self.wait_for(back_pressure, episode)

        for index in role.hands_to:
            next_role = self.roles[index]
            if not next_role.joins or self.completes_the_work_for(next_role, episode):
                self.start(self.take_turn(next_role, episode))
        if role.hands_to or (self.first_role.joins and not self.completes_the_work_for(self.first_role, episode)):
            return
        if self.dispatcher:
            yield from self.find_replica(self.dispatcher, self.first_role, episode)
        self.report_back(episode)

    def completes_the_work_for(self, role: Role, episode: Episode) -> bool:
        """Hand work to a role that waits for several others, and say whether it now has it all."""
        key = (episode.number, role.index)
        self._handed_over[key] += 1
        if self._handed_over[key] < len(role.subjects):
            return False
        del self._handed_over[key]
        return True

    def find_replica(self, dispatcher: Dispatcher, role: Role, episode: Episode) -> Process:
        turn = episode.turns[role.index]
        turn.replica, wait_s = dispatcher.assign(role.name, turn.replica, episode.number, self.env.now)
        if wait_s:
            yield self.timeout(wait_s)

    def report(self, role: Role, episode: Episode) -> None:
        """A role reports on its own duty, and on the work that it was handed."""
        role.write_fields(episode)
        if self.receipts and role is not self.first_role:
            role.write_receipts(episode)

    def report_back(self, episode: Episode) -> None:
        """The first role reads the last ones' work the moment it is all back, and the episode is over."""
        if self.receipts:
            self.first_role.write_receipts(episode)
        if self.seals_fields:
            self.first_role.close_seal(episode)
        self.outlet.send()
        self.outlet.end(episode.number, self.env.now)
        self.finished += 1

    def wait_for(self, back_pressure: simpy.Event, episode: Episode) -> Process:
        """Time in which several roles of an episode wait side by side counts once."""
        number = episode.number
        self._waiting_since_s.setdefault(number, self.env.now)
        self._roles_waiting[number] += 1
        yield back_pressure
        self._roles_waiting[number] -= 1
        if not self._roles_waiting[number]:
            del self._roles_waiting[number]
            self._waited_s[number] += self.env.now - self._waiting_since_s.pop(number)

    def waits_s(self) -> Floats:
        """Give the time for which each episode has been held up by its logging, counting waits that still go on."""
        for episode, since_s in self._waiting_since_s.items():
            self._waited_s[episode] += self.env.now - since_s
            self._waiting_since_s[episode] = self.env.now
        return self._waited_s
