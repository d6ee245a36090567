"""The live part that mirrors, quorums and `each` share."""

from collections.abc import Sequence

import simpy

from logwitness.base.record import Record
from logwitness.stores.parts import ACCEPTED, Answer, Checked, Part, Reply, down_since_s, then


class Fanout(Checked):
    """Writes to all members, and acknowledges a record that `need` of them took."""

    def __init__(self, env: simpy.Environment, members: Sequence[Part], need: int, *, wait_for_all: bool) -> None:
        self.env, self.members, self.need, self.wait_for_all = env, members, need, wait_for_all

    def down_since_s(self, at_s: float) -> float:
        return sorted(down_since_s(member, at_s) for member in self.members)[len(self.members) - self.need]

    def offer(self, batch: list[Record]) -> Answer:
        answers = [member.offer(batch) for member in self.members]
        replies = [answer for answer in answers if isinstance(answer, Reply)]
        if self._can_answer(replies):
            return self._combine(batch, replies)
        result = self.env.event()

        def collect(reply: Reply) -> Reply:
            replies.append(reply)
            if not result.triggered and self._can_answer(replies):
                result.succeed(self._combine(batch, replies))
            return reply

        for answer in answers:
            if isinstance(answer, simpy.Event):
                then(answer, collect)
        return result

    def _can_answer(self, replies: list[Reply]) -> bool:
        return len(replies) == len(self.members) or (not self.wait_for_all and replies.count(ACCEPTED) >= self.need)

    def _combine(self, batch: list[Record], replies: list[Reply]) -> Reply:
        if replies.count(ACCEPTED) >= self.need:
            return ACCEPTED
        spare = len(self.members) - self.need
        rejected = [{record.id for record in reply.rejected} for reply in replies]
        failed = [{record.id for record in reply.retry} | ids for reply, ids in zip(replies, rejected, strict=True)]
        combined = Reply([], [], max(reply.after_s for reply in replies))
        for record in batch:
            if sum([record.id in ids for ids in failed]) > spare:
                hopeless = sum([record.id in ids for ids in rejected]) > spare
                (combined.rejected if hopeless else combined.retry).append(record)
        return combined
