"""Real traces laid out as a workload: each record in an envelope that gives it a role, a time and a size."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import msgspec
import numpy as np
from msgspec.structs import replace

from logwitness.auditor.policy.patterns import glob_test
from logwitness.auditor.readers.protocol import hole
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.traces.agents import ancestry
from logwitness.auditor.traces.episode import assemble, in_order
from logwitness.auditor.traces.related_spans import completed, without_copies
from logwitness.base.record import END, HOLE, META, RESULT, TOOL, Id, Record, is_last_end
from logwitness.base.streams import Floats, Stream
from logwitness.sim.engines.replay.added_seal import with_a_seal
from logwitness.sim.scenario.settings import Setup


@dataclass
class Recorded:
    names: list[str] = field(default_factory=list)
    envelopes: list[Record] = field(default_factory=list)
    """They are numbered from 0. Their times count from the start of their episode."""
    contents: list[Record] = field(default_factory=list)
    """What each envelope stands for."""
    notes: list[list[Record]] = field(default_factory=list)
    """For each episode, what the reader knew besides its records."""
    loss_keys: list[int] = field(default_factory=list)
    """Unlike the ids, these are the same with and without seals, so that both lose the same records at the source."""
    plain_bytes: list[int] = field(default_factory=list)
    seal_bytes: list[int] = field(default_factory=list)
    copy_ids: dict[Id, int] = field(default_factory=dict)
    """For each last end, the envelope in which its copy may be written alone. Those come after all the others."""

    @property
    def longest_s(self) -> float:
        return max((envelope.time or 0.0 for envelope in self.envelopes), default=0.0)

    def timed(self, start_times: Floats, replicas: Mapping[str, int], seed: int) -> list[Record]:
        """Give the envelopes their times and replicas, in the order in which they are written."""
        starts_s = start_times.tolist()
        draws = Stream(seed, "replica").uniform(np.arange(len(starts_s))).tolist()
        records = []
        for envelope in self.envelopes[: len(self.envelopes) - len(self.copy_ids)]:
            episode = int(envelope.episode)
            time_s = round(starts_s[episode] + (envelope.time or 0.0), 6)
            records.append(replace(envelope, time=time_s, replica=int(draws[episode] * replicas[envelope.role])))
        return sorted(records, key=lambda record: record.time or 0.0)


def lay_out(episodes: list[tuple[str, list[Record]]], reading: Reading, setup: Setup, *, sealed: bool) -> Recorded:
    recorded = Recorded()
    for number, (name, records) in enumerate(episodes):
        ordered = in_order(without_copies(records))
        agents = ancestry(ordered).agents
        steps = [
            replace(record, seq=None, writer=None, prev=(), lag=0)
            for record in ordered
            if record.kind not in (META, HOLE, END)
        ]
        contents, notes = steps, [record for record in ordered if record.kind in (META, HOLE)]
        if sealed and any(record.writer for record in ordered):
            contents = [record for record in ordered if record.kind not in (META, HOLE)]
        elif sealed:  # A seal put on afterwards must not hide what the trace had already lost.
            contents = with_a_seal(steps)
            notes = [note for note in notes if note.kind == META]
            holes = assemble(name, completed(records), reading).holes
            lost = [step for step in holes if not step.doubtful]  # Records keep their doubts.
            notes += [hole(name, step.lost, source=1) for step in lost]
        roles = _roles(contents, [agents.get(content.id) or content.role for content in contents], setup)
        began_s = min((each.time for each in contents if each.time is not None), default=0.0)
        offset_s = 0.0
        for index, content in enumerate(contents):
            if content.kind != END or content.time is not None:
                offset_s = index * setup.replay.step if content.time is None else content.time - began_s
            envelope = Record(len(recorded.contents), number, roles[index], "trace", time=offset_s, size=_size(content))
            recorded.envelopes.append(replace(envelope, kind=END, prev=(END,)) if is_last_end(content) else envelope)
            recorded.contents.append(content)
            recorded.loss_keys.append(number * 2**24 + index)
        recorded.names.append(name)
        recorded.notes.append(notes)
        recorded.plain_bytes.append(sum(map(_size, steps)))
        recorded.seal_bytes.append(sum(map(_size, contents)) - recorded.plain_bytes[-1])
    _set_copies_aside(recorded)
    return recorded


def _set_copies_aside(recorded: Recorded) -> None:
    for end in list(filter(is_last_end, recorded.envelopes)):
        recorded.copy_ids[end.id] = len(recorded.envelopes)
        recorded.envelopes.append(replace(end, id=len(recorded.envelopes)))
        recorded.contents.append(recorded.contents[int(end.id)])
        recorded.loss_keys.append(recorded.loss_keys[int(end.id)] + 2**23)
        recorded.seal_bytes[int(end.episode)] += end.size


def _size(record: Record) -> int:
    """Give its size as a line of JSON, without what only the reader added."""
    return len(msgspec.json.encode(replace(record, source=0, position=0))) + 1


def _roles(steps: list[Record], agents: list[str], setup: Setup) -> list[str]:
    """Pick each step's role: by the scenario's mapping, else by its agent's name, else by whether it is a tool's."""
    known, roles = setup.agents.roles, list[str]()
    talking_role, tool_role = known[:2]
    for step, agent in zip(steps, agents, strict=True):
        is_tool = step.kind in (TOOL, RESULT)
        names = [step.name, agent] if is_tool else [agent]
        mapped = (role for name in names for role, globs in setup.replay.roles.items() if glob_test(globs)(name))
        if roles and ((step.kind == RESULT and not step.name) or (step.kind == END and not agent)):
            roles.append(roles[-1])
        else:
            by_default = tool_role if is_tool else talking_role
            roles.append(next(mapped, agent if agent in known else by_default))
    return roles
