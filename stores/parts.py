"""The one shape of every part of a topology: it is offered a batch, and answers now or later."""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol, cast

import simpy

from logwitness.base.record import Record


class Reply(NamedTuple):
    """The records that were not acknowledged. Whoever turns a record away has already told the ledger why."""

    retry: list[Record]
    """These may be offered again."""
    rejected: list[Record]
    """These would only be turned away again."""
    after_s: float = 0.0
    """How long the sender is asked to stay away."""


ACCEPTED = Reply([], [])
Answer = Reply | simpy.Event
"""A reply, or an event whose value will be one."""


class Part(Protocol):
    def offer(self, batch: list[Record]) -> Answer:
        """Take a batch, and answer now or later. The batch is not empty, and the part must not change it."""


class Checked:
    """A part that answers a load balancer's health check. Any other always counts as up."""

    def down_since_s(self, at_s: float) -> float:
        """Say since when it had been turning writes away at this time, now or earlier. Give infinity if it was not."""
        return math.inf


def down_since_s(part: Part, at_s: float) -> float:
    return part.down_since_s(at_s) if isinstance(part, Checked) else math.inf


def then(answer: Answer, follow: Callable[[Reply], Answer]) -> Answer:
    """Go on from an answer: at once if it is there, which keeps SimPy out of the healthy path."""
    if isinstance(answer, Reply):
        return follow(answer)
    result = answer.env.event()

    def resume(event: simpy.Event) -> None:
        following = follow(cast(Reply, event.value))
        if isinstance(following, Reply):
            result.succeed(following)
        else:
            following.callbacks.append(result.trigger)

    answer.callbacks.append(resume)
    return result


def within(timeout_s: float, answer: Answer, batch: list[Record]) -> Answer:
    """Count an answer that is late as a refusal. The write itself goes on, and may yet arrive."""
    if isinstance(answer, Reply) or timeout_s == math.inf:
        return answer
    late = answer
    return then(
        late | late.env.timeout(timeout_s), lambda _: cast(Reply, late.value) if late.triggered else Reply(batch, [])
    )


def both(first: Answer, second: Answer) -> Answer:
    """Make one answer of those for the two halves of a batch."""
    if isinstance(first, simpy.Event) and isinstance(second, simpy.Event):
        events = (first, second)
        return then(first & second, lambda _: both(*(cast(Reply, event.value) for event in events)))
    if isinstance(first, simpy.Event):
        late, known = cast(Answer, first), cast(Reply, second)
    else:
        late, known = second, first
    return then(late, lambda reply: _joined(known, reply))


def _joined(one: Reply, other: Reply) -> Reply:
    return Reply(one.retry + other.retry, one.rejected + other.rejected, max(one.after_s, other.after_s))


# Inside a pipeline ids and episodes are small integers; real traces are numbered before they are replayed.
def ids_of(batch: list[Record]) -> list[int]:
    return cast(list[int], [record.id for record in batch])


def episodes_of(batch: list[Record]) -> list[int]:
    return cast(list[int], [record.episode for record in batch])


def size_of(batch: list[Record]) -> int:
    return sum([record.size for record in batch])
