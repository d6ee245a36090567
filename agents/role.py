"""One role, and each kind of record that it writes."""

from collections.abc import Callable
from typing import Any

import simpy

from logwitness.agents.script import Episode
from logwitness.agents.workflow import Workflow
from logwitness.base.record import CHATTER, END, FIELD, RECEIPT
from logwitness.seal.chain import END_RECORDS

Log = Callable[[dict[str, Any]], None]


class Role:
    def __init__(self, env: simpy.Environment, workflow: Workflow, index: int, log: Log) -> None:
        self.env, self.index, self.log = env, index, log
        self.name = workflow.agents.roles[index]
        self.hands_to = workflow.graph.hands_to[index]
        self.subjects = [workflow.agents.roles[duty] for duty in workflow.graph.subjects(index)]
        """The roles whose work it waits for, and writes receipts on."""
        self.joins = len(self.subjects) > 1
        self.ids, self.own_ids = workflow.ids, workflow.ids.roles[index]

    def event(self, episode: Episode, offset: int, kind: str, name: str = "", size: int = 0) -> dict[str, Any]:
        """Make the log event of a record that is written now. `offset` is its place among the episode's ids."""
        return {
            "role": self.name,
            "id": episode.number * self.ids.per_episode + offset,
            "episode": episode.number,
            "kind": kind,
            "name": name,
            "time": round(self.env.now, 6),
            "replica": episode.turns[self.index].replica,
            "size": size,
        }

    def write_chatter(self, episode: Episode) -> None:
        """Write the background records, which say nothing about any duty."""
        event = self.event(episode, self.own_ids.first_chatter, CHATTER)
        for size in episode.turns[self.index].chatter_sizes:
            event["size"] = size
            self.log(event)
            event["id"] += 1

    def write_fields(self, episode: Episode) -> None:
        """Report on the role's own duty."""
        turn, log = episode.turns[self.index], self.log
        event = self.event(episode, self.own_ids.first_field, FIELD, self.name)
        for slot, says_done in enumerate(turn.fields_say_done):
            event["ok"] = says_done
            event["slot"] = slot
            event["size"] = turn.field_sizes[slot]
            log(event)
            event["id"] += 1

    def write_receipts(self, episode: Episode) -> None:
        """Report on the duty of each role that handed work over."""
        turn = episode.turns[self.index]
        for place, subject in enumerate(self.subjects):
            event = self.event(episode, self.own_ids.first_receipt + place, RECEIPT, subject, turn.receipt_sizes[place])
            event["ok"] = turn.receipts_say_done[place]
            self.log(event)

    def close_seal(self, episode: Episode) -> None:
        """Write the end records, which show that nothing more was written about the episode."""
        event = self.event(episode, self.ids.first_end, END, size=episode.turns[self.index].receipt_sizes[0])
        for _ in range(END_RECORDS):
            self.log(event)
            event["id"] += 1
