"""Real traces laid out as a workload: each record in an envelope that gives it a role, a time and a size."""

from bisect import bisect_right
from dataclasses import dataclass, field

import msgspec
import numpy as np
from msgspec.structs import replace

from logwitness.auditor.policy.match import glob_test
from logwitness.auditor.readers.protocol import hole
from logwitness.auditor.traces.episode import agents_of, assemble, in_order
from logwitness.base.record import END, HOLE, META, RESULT, TOOL, Record
from logwitness.base.streams import Ints, Stream
from logwitness.seal.chain import END_RECORDS, TEAM, Chain, label
from logwitness.sim.scenario.settings import Setup


@dataclass
class Recorded:
    names: list[str] = field(default_factory=list)
    envelopes: list[Record] = field(default_factory=list)
    """Numbered from 0. Their times count from the start of their episode."""
    contents: list[Record] = field(default_factory=list)
    """What each envelope stands for."""
    notes: list[list[Record]] = field(default_factory=list)
    """For each episode, what the reader knew besides its records."""
    keys: list[int] = field(default_factory=list)
    plain_bytes: list[int] = field(default_factory=list)
    seal_bytes: list[int] = field(default_factory=list)

    @property
    def draw_keys(self) -> Ints:
        """Unlike the ids, the same with and without seals, so that both lose the same records at the source."""
        return np.array(self.keys)

    @property
    def longest_s(self) -> float:
        return max(envelope.time or 0.0 for envelope in self.envelopes)

    def timed(self, setup: Setup, seed: int) -> tuple[list[Record], float]:
        """The envelopes in the order in which they are written, and when the last episode starts."""
        arrivals = setup.workload(seed).arrivals().tolist()
        replicas = (
            (Stream(seed, "replica").uniform(np.arange(len(arrivals))) * setup.agents.replicas).astype(int).tolist()
        )
        records = [
            replace(
                each,
                time=round(arrivals[int(each.episode)] + (each.time or 0.0), 6),
                replica=replicas[int(each.episode)],
            )
            for each in self.envelopes
        ]
        return sorted(records, key=lambda record: record.time or 0.0), arrivals[-1]


def lay_out(episodes: list[tuple[str, list[Record]]], setup: Setup, *, sealed: bool) -> Recorded:
    workload = Recorded()
    for number, (name, records) in enumerate(episodes):
        ordered = in_order(records)
        agents = agents_of(ordered)[0]
        steps = [
            replace(record, seq=None, writer=None, prev=(), lag=0)
            for record in ordered
            if record.kind not in (META, HOLE, END)
        ]
        contents, notes = steps, [record for record in ordered if record.kind in (META, HOLE)]
        if sealed and any(record.writer for record in ordered):
            contents = [record for record in ordered if record.kind not in (META, HOLE)]
        elif sealed:  # A seal put on afterwards must not hide what the trace had already lost.
            contents = _seal(steps)
            notes = [note for note in notes if note.kind == META]
            notes += [hole(name, step.lost, source=1) for step in assemble(name, records).holes]
        roles = _roles(contents, [agents.get(content.id) or content.role for content in contents], setup)
        began_s = min((step.time for step in steps if step.time is not None), default=0.0)
        offset_s = 0.0
        for index, content in enumerate(contents):
            if content.kind != END or content.time is not None:
                offset_s = index * setup.replay.step if content.time is None else content.time - began_s
            workload.envelopes.append(
                Record(len(workload.contents), number, roles[index], "trace", time=offset_s, size=_size(content))
            )
            workload.contents.append(content)
            workload.keys.append(number * 2**24 + index)
        workload.names.append(name)
        workload.notes.append(notes)
        workload.plain_bytes.append(sum(map(_size, steps)))
        workload.seal_bytes.append(sum(map(_size, contents)) - workload.plain_bytes[-1])
    return workload


def _size(record: Record) -> int:
    """As a line of JSON, without what only the reader added."""
    return len(msgspec.json.encode(replace(record, source=0, position=0))) + 1


def _roles(steps: list[Record], agents: list[str], setup: Setup) -> list[str]:
    """By the scenario's mapping, else by the agent's name, else the second role for tools and the first for talk."""
    known, roles = setup.agents.roles, list[str]()
    for step, agent in zip(steps, agents, strict=True):
        is_tool = step.kind in (TOOL, RESULT)
        names = [step.name] * is_tool + [agent]
        mapped = (role for name in names for role, globs in setup.replay.roles.items() if glob_test(globs)(name))
        if roles and ((step.kind == RESULT and not step.name) or (step.kind == END and not agent)):
            roles.append(roles[-1])
        else:
            roles.append(next(mapped, agent if agent in known else known[is_tool]))
    return roles


def _seal(steps: list[Record]) -> list[Record]:
    """One seal for the episode, as if it had travelled with the work."""
    chain, sealed, ends = Chain(TEAM), list[Record](), [step.time or 0.0 for step in steps]
    for index, step in enumerate(steps):
        lag = 0
        if step.start is not None:
            lag = max(0, index - bisect_right(ends, step.start))
        elif index and step.kind == steps[index - 1].kind == TOOL and step.position == steps[index - 1].position:
            lag = sealed[-1].lag + 1  # Calls in one message run side by side.
        seq, prev = chain.advance(label(step.kind, step.name, lag))
        sealed.append(replace(step, writer=TEAM, seq=seq, prev=prev, lag=lag))
    if any(step.lag and step.start is None for step in sealed):
        sealed = [replace(step, start=0.0) for step in sealed]  # Tells a reader that this log's steps can overlap.
    for _ in range(END_RECORDS if steps else 0):
        seq, prev = chain.advance(END)
        last = sealed[-1]
        sealed.append(
            Record(
                f"end{seq}", last.episode, "", END, time=last.time, start=last.start, writer=TEAM, seq=seq, prev=prev
            )
        )
    return sealed
