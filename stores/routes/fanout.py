"""Parts that choose among other parts."""

from collections.abc import Mapping, Sequence
from functools import reduce

import simpy

from logwitness.base.record import Record
from logwitness.stores.parts import ACCEPTED, Answer, Part, Reply, both, then, within


class Fanout:
    """Writes to all members, and acknowledges a record that `need` of them took.

    A mirror waits for every member's answer, so one that blocks stalls its siblings. A quorum answers as soon as
    enough have acknowledged. Copies written by a failed quorum stay where they are.
    """

    def __init__(self, env: simpy.Environment, members: Sequence[Part], need: int, *, wait_for_all: bool) -> None:
        self.env, self.members, self.need, self.wait_for_all = env, members, need, wait_for_all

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
        combined = Reply([], [])
        for record in batch:
            if sum([record.id in ids for ids in failed]) > spare:
                hopeless = sum([record.id in ids for ids in rejected]) > spare
                (combined.rejected if hopeless else combined.retry).append(record)
        return combined


class Failover:
    """Offers the backup whatever the primary turned away, or did not answer in time. It cannot see a silent loss."""

    def __init__(self, primary: Part, backup: Part, patience_s: float) -> None:
        self.primary, self.backup, self.patience_s = primary, backup, patience_s

    def offer(self, batch: list[Record]) -> Answer:
        return then(within(self.patience_s, self.primary.offer(batch), batch), self._fall_back)

    def _fall_back(self, first: Reply) -> Answer:
        if first == ACCEPTED:
            return ACCEPTED
        may_retry = {record.id for record in first.retry}
        return then(
            self.backup.offer(first.retry + first.rejected),
            lambda second: Reply(
                second.retry + [record for record in second.rejected if record.id in may_retry],
                [record for record in second.rejected if record.id not in may_retry],
            ),
        )


class ByWriter:
    """Sends each record to the part that belongs to its writer."""

    def __init__(self, parts: Mapping[tuple[str, int], Part]) -> None:
        self.parts = parts

    def offer(self, batch: list[Record]) -> Answer:
        shares: dict[Part, list[Record]] = {}
        for record in batch:
            shares.setdefault(self.parts[record.role, record.replica], []).append(record)
        return reduce(both, [part.offer(share) for part, share in shares.items()])
