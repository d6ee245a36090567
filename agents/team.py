"""The story of an episode, as SimPy processes.

An episode arrives, and the first role takes its turn: it works, reports on its own duty and hands the episode on. Each
later role does the same, and also writes a receipt on the role before it. The last reports back to the first, which
writes the final receipt. Logging takes no time unless a full queue pushes back. Where there is a dispatcher, a turn
goes only to a replica that is up.

Nothing is drawn here. Who skips, how long the work takes and what each record says are all in the episode's script.
"""

import math
from collections.abc import Generator, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import simpy
from structlog.typing import Processor

from logwitness.agents.log import role_logger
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
        self._waited_s = np.zeros(workload.episodes)
        self._waiting_since_s: dict[int, float] = {}

    def make_roles(self, processors: Sequence[Processor]) -> list[Role]:
        """Give each role a structlog logger of its own."""
        sink, workflow = self.outlet.pending.append, self.workload.workflow
        logs = [role_logger(name, sink, processors) for name in self.workload.agents.roles]
        return [Role(self.env, workflow, index, log.write) for index, log in enumerate(logs)]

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

        if role.hands_to is not None:
            self.start(self.take_turn(self.roles[role.hands_to], episode))
            return
        if self.dispatcher:
            yield from self.find_replica(self.dispatcher, self.first_role, episode)
        self.report_back(episode)

    def find_replica(self, dispatcher: Dispatcher, role: Role, episode: Episode) -> Process:
        turn = episode.turns[role.index]
        turn.replica, wait_s = dispatcher.assign(role.name, turn.replica, episode.number, self.env.now)
        if wait_s:
            yield self.timeout(wait_s)

    def report(self, role: Role, episode: Episode) -> None:
        """A role reports on its own duty, and on the work that it was handed."""
        role.write_fields(episode)
        if self.receipts and role is not self.first_role:
            role.write_receipt(episode)

    def report_back(self, episode: Episode) -> None:
        """The first role reads the last one's work the moment it comes back, and the episode is over."""
        if self.receipts:
            self.first_role.write_receipt(episode)
        if self.seals_fields:
            self.first_role.close_seal(episode)
        self.outlet.send()
        self.finished += 1

    def wait_for(self, back_pressure: simpy.Event, episode: Episode) -> Process:
        self._waiting_since_s[episode.number] = self.env.now
        yield back_pressure
        self._waited_s[episode.number] += self.env.now - self._waiting_since_s.pop(episode.number)

    def waits_s(self) -> Floats:
        """Give the time for which each episode has been held up by its logging, counting waits that still go on."""
        for episode, since_s in self._waiting_since_s.items():
            self._waited_s[episode] += self.env.now - since_s
            self._waiting_since_s[episode] = self.env.now
        return self._waited_s
