"""One role, and each kind of record that it writes."""

from collections.abc import Callable

import simpy
from msgspec.structs import replace

from logwitness.agents.script import Episode
from logwitness.agents.workflow import Workflow
from logwitness.base.record import CHATTER, END, FIELD, RECEIPT, Record
from logwitness.seal.chain import END_RECORDS

Log = Callable[[Record], None]


class Role:
    def __init__(self, env: simpy.Environment, workflow: Workflow, index: int, log: Log) -> None:
        self.env, self.index, self.log = env, index, log
        self.name = workflow.agents.roles[index]
        self.hands_to = workflow.graph.hands_to[index]
        self.subjects = [workflow.agents.roles[duty] for duty in workflow.graph.subjects(index)]
        """The roles whose work it waits for, and writes receipts on."""
        self.joins = len(self.subjects) > 1
        self.ids, self.own_ids = workflow.ids, workflow.ids.roles[index]

    def record(self, episode: Episode, offset: int, kind: str, name: str = "", size: int = 0) -> Record:
        """Make a record that is written now. `offset` is its place among the episode's ids."""
        return Record(
            id=episode.number * self.ids.per_episode + offset,
            episode=episode.number,
            role=self.name,
            kind=kind,
            name=name,
            time=round(self.env.now, 6),
            replica=episode.turns[self.index].replica,
            size=size,
        )

    def write_chatter(self, episode: Episode) -> None:
        """Write the background records, which say nothing about any duty."""
        first = self.record(episode, self.own_ids.first_chatter, CHATTER)
        for record_id, size in enumerate(episode.turns[self.index].chatter_sizes, start=int(first.id)):
            self.log(replace(first, id=record_id, size=size))

    def write_fields(self, episode: Episode) -> None:
        """Report on the role's own duty."""
        turn, first = episode.turns[self.index], self.record(episode, self.own_ids.first_field, FIELD, self.name)
        first_id = int(first.id)
        for slot, says_done in enumerate(turn.fields_say_done):
            self.log(replace(first, id=first_id + slot, ok=says_done, slot=slot, size=turn.field_sizes[slot]))

    def write_receipts(self, episode: Episode) -> None:
        """Report on the duty of each role that handed work over."""
        turn, first_offset = episode.turns[self.index], self.own_ids.first_receipt
        for place, subject in enumerate(self.subjects):
            receipt = self.record(episode, first_offset + place, RECEIPT, subject, turn.receipt_sizes[place])
            receipt.ok = turn.receipts_say_done[place]
            self.log(receipt)

    def close_seal(self, episode: Episode) -> None:
        """Write the end records, which show that nothing more was written about the episode."""
        size = episode.turns[self.index].receipt_sizes[0]
        for place in range(END_RECORDS):
            self.log(self.record(episode, self.ids.first_end + place, END, size=size))
