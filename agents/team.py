"""The roles as SimPy processes: each turn takes time, is logged, and hands the episode on."""

from collections.abc import Callable, Generator, Iterable
from typing import Any, Protocol

import simpy

from logwitness.agents.log import role_logger
from logwitness.agents.script import Episode, Turn, Workload
from logwitness.base.record import CHATTER, END, FIELD, RECEIPT, Record
from logwitness.seal.chain import END_RECORDS
from logwitness.seal.stamping import RecordSealer

Steps = Generator[simpy.Event, Any, None]


class Outlet(Protocol):
    """Where the agents' records go."""

    @property
    def pending(self) -> list[Record]:
        """Logging appends here, and so never waits."""

    def after_step(self) -> simpy.Event | None:
        """Called when a role has logged a step. An event is back-pressure: the role waits for it."""


class Team:
    def __init__(self, env: simpy.Environment, workload: Workload, outlet: Outlet) -> None:
        self.env, self.after_step = env, outlet.after_step
        self.roles, self.receipts = workload.agents.roles, workload.agents.receipts
        self.fields = workload.agents.fields
        *self.first_slots, self.width = workload.first_slots
        self.sealed = workload.agents.seals and not workload.agents.trajectory
        processors = [RecordSealer()] * self.sealed
        self.logs = [role_logger(role, outlet.pending.append, processors).write for role in self.roles]
        self.finished = 0
        self.waited_s = 0.0

    def take_on(self, arrivals: Iterable[float], script: Iterable[Episode]) -> Steps:
        """Start each episode on time, however many are still under way."""
        for arrival, (episode, turns) in zip(arrivals, script, strict=True):
            yield self.env.timeout(max(0.0, arrival - self.env.now))
            self.env.process(self.take_turn(0, episode, turns))

    def take_turn(self, role: int, episode: int, turns: tuple[Turn, ...]) -> Steps:
        env, turn = self.env, turns[role]
        if turn[4]:
            self.chat(role, episode, turn)
            if pressure := self.after_step():
                yield from self.wait(pressure)

        yield env.timeout(turn[0])
        self.report(role, episode, turn)
        if self.receipts and role > 0:
            self.vouch(role, episode, turn)
        if pressure := self.after_step():
            yield from self.wait(pressure)

        if role + 1 < len(turns):
            env.process(self.take_turn(role + 1, episode, turns))
        else:
            self.report_back(episode, turns[0])

    def report_back(self, episode: int, turn: Turn) -> None:
        """The first role reads the report the moment it comes back."""
        if self.receipts:
            self.vouch(0, episode, turn)
        if self.sealed:
            self.close_seal(self.logs[0], episode, turn)
        self.after_step()
        self.finished += 1

    def close_seal(self, log: Callable[..., None], episode: int, turn: Turn) -> None:
        for number in range((episode + 1) * self.width - END_RECORDS, (episode + 1) * self.width):
            log(id=number, episode=episode, kind=END, time=round(self.env.now, 6), replica=turn[1], size=turn[3][-1])

    def wait(self, pressure: simpy.Event) -> Steps:
        began = self.env.now
        yield pressure
        self.waited_s += self.env.now - began

    def report(self, role: int, episode: int, turn: Turn) -> None:
        """Write the fields on the role's own duty."""
        _, replica, says, sizes, _ = turn
        log, duty, now = self.logs[role], self.roles[role], round(self.env.now, 6)
        first = episode * self.width + self.first_slots[role]
        for slot in range(self.fields):
            log(
                id=first + slot,
                episode=episode,
                kind=FIELD,
                name=duty,
                time=now,
                ok=says[slot],
                slot=slot,
                replica=replica,
                size=sizes[slot],
            )

    def vouch(self, role: int, episode: int, turn: Turn) -> None:
        """Write the receipt on the duty of the role that handed the work over."""
        _, replica, says, sizes, _ = turn
        self.logs[role](
            id=episode * self.width + self.first_slots[role] + self.fields,
            episode=episode,
            kind=RECEIPT,
            name=self.roles[role - 1],
            time=round(self.env.now, 6),
            ok=says[-1],
            replica=replica,
            size=sizes[-1],
        )

    def chat(self, role: int, episode: int, turn: Turn) -> None:
        _, replica, _, _, sizes = turn
        log, now = self.logs[role], round(self.env.now, 6)
        for number, size in enumerate(sizes, start=episode * self.width + self.first_slots[role] + self.fields + 1):
            log(id=number, episode=episode, kind=CHATTER, time=now, replica=replica, size=size)
