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
Write = Callable[[dict[str, Any]], None]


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
        self.timeout, self.start = env.timeout, env.process  # SimPy makes these anew at each look-up.
        self.roles, self.receipts = workload.agents.roles, workload.agents.receipts
        self.fields = workload.agents.fields
        *self.first_slots, self.width = workload.first_slots
        self.sealed = workload.agents.seals and not workload.agents.trajectory
        processors = [RecordSealer().stamp] * self.sealed
        self.logs = [role_logger(role, outlet.pending.append, processors).write for role in self.roles]
        self.finished = 0
        self.waited_s = 0.0

    def take_on(self, arrivals: Iterable[float], script: Iterable[Episode]) -> Steps:
        """Start each episode on time, however many are still under way."""
        for arrival, (episode, turns) in zip(arrivals, script, strict=True):
            yield self.timeout(max(0.0, arrival - self.env.now))
            self.start(self.take_turn(0, episode, turns))

    def take_turn(self, role: int, episode: int, turns: tuple[Turn, ...]) -> Steps:
        turn = turns[role]
        if turn[4]:
            self.chat(role, episode, turn)
            if pressure := self.after_step():
                yield from self.wait(pressure)

        yield self.timeout(turn[0])
        self.report(role, episode, turn)
        if self.receipts and role > 0:
            self.vouch(role, episode, turn)
        if pressure := self.after_step():
            yield from self.wait(pressure)

        if role + 1 < len(turns):
            self.start(self.take_turn(role + 1, episode, turns))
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

    def close_seal(self, log: Write, episode: int, turn: Turn) -> None:
        first = (episode + 1) * self.width - END_RECORDS
        event = self.event(first, episode, turn, END, "", turn[3][-1])
        for event["id"] in range(first, first + END_RECORDS):
            log(event)

    def event(self, number: int, episode: int, turn: Turn, kind: str, name: str, size: int) -> dict[str, Any]:
        now = round(self.env.now, 6)
        return {
            "id": number,
            "episode": episode,
            "kind": kind,
            "name": name,
            "time": now,
            "replica": turn[1],
            "size": size,
        }

    def wait(self, pressure: simpy.Event) -> Steps:
        began = self.env.now
        yield pressure
        self.waited_s += self.env.now - began

    def report(self, role: int, episode: int, turn: Turn) -> None:
        """Write the fields on the role's own duty."""
        _, _, says, sizes, _ = turn
        log, first = self.logs[role], episode * self.width + self.first_slots[role]
        event = self.event(first, episode, turn, FIELD, self.roles[role], 0)
        for slot in range(self.fields):
            event["id"], event["ok"], event["slot"], event["size"] = first + slot, says[slot], slot, sizes[slot]
            log(event)

    def vouch(self, role: int, episode: int, turn: Turn) -> None:
        """Write the receipt on the duty of the role that handed the work over."""
        _, _, says, sizes, _ = turn
        number = episode * self.width + self.first_slots[role] + self.fields
        event = self.event(number, episode, turn, RECEIPT, self.roles[role - 1], sizes[-1])
        event["ok"] = says[-1]
        self.logs[role](event)

    def chat(self, role: int, episode: int, turn: Turn) -> None:
        first = episode * self.width + self.first_slots[role] + self.fields + 1
        event = self.event(first, episode, turn, CHATTER, "", 0)
        for event["id"], event["size"] in enumerate(turn[4], start=first):
            self.logs[role](event)
