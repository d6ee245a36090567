"""The hops that a Collector's components come to, before they have names."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from logwitness.sim.collector.collector import Collector


class Setting(NamedTuple):
    """A value as the scenario has it, and the comment beside it."""

    text: str
    comment: str = ""


DraftSettings = dict[tuple[str, ...], Setting]
"""By the path of the key in a hop or a fault."""


class Behaviour(Enum):
    PASSES_ON = auto()
    """It holds nothing, and its sender hears what became of each write."""
    BATCHES = auto()
    """It acknowledges at once, and drops what the next part does not take."""
    QUEUES = auto()
    """It is an exporter's queue, which a batch processor can stand right in front of."""
    SENDS = auto()


@dataclass(eq=False)
class Sink:
    name: str
    comment: str


@dataclass(eq=False)
class HopNode:
    collector: Collector | None
    component: str
    behaviour: Behaviour
    settings: DraftSettings
    to: "DraftRoute"
    comment: str = ""
    samplers: list[DraftSettings] = field(default_factory=list)
    """The faults that stand in front of it."""


class Branch(NamedTuple):
    form: str
    """The route as the scenario has it, with `MEMBERS` for the members."""
    members: list["DraftRoute"]


DraftRoute = Sink | HopNode | Branch

OWN_SEED = Setting("own", "it chooses independently of other samplers")
"""The `hash_seed` of a sampler that shares its choice with no other. Each is numbered as it is written."""
PASSING: DraftSettings = {("ack",): Setting("delivered"), ("senders",): Setting("unlimited")}


def fan_out(routes: list[DraftRoute | None]) -> DraftRoute | None:
    """A Collector offers a write to all, and reports a failure if any of them refuses it."""
    members = [route for route in routes if route]
    if len(members) < 2:
        return members[0] if members else None
    return Branch(f"{{quorum: {len(members)}, of: [MEMBERS]}}", members)


def ends_of(route: DraftRoute) -> Iterator[Sink | HopNode]:
    if isinstance(route, Branch):
        for member in route.members:
            yield from ends_of(member)
    else:
        yield route


def parts_from(route: DraftRoute) -> list[Sink | HopNode]:
    """List all that a record can come to, the nearest first."""
    parts = list(dict.fromkeys(ends_of(route)))
    for part in parts:
        if isinstance(part, HopNode):
            parts += [each for each in dict.fromkeys(ends_of(part.to)) if each not in parts]
    return parts


def simplify(entry: HopNode) -> None:
    """Make one hop of each two that one can stand for. The usual Collector then comes to a single hop."""
    nodes = [part for part in parts_from(entry) if isinstance(part, HopNode)]
    senders = Counter(end for node in nodes for end in ends_of(node.to))
    for node in nodes:
        while isinstance(later := node.to, HopNode) and later.collector is node.collector and senders[later] == 1:
            if node.behaviour is Behaviour.PASSES_ON:
                node.behaviour, node.settings = later.behaviour, later.settings
            elif (
                node.behaviour is Behaviour.BATCHES
                and node.settings
                and later.behaviour is Behaviour.QUEUES
                and not later.samplers
            ):
                node.behaviour, node.settings = Behaviour.SENDS, later.settings | node.settings
            else:
                break
            node.component, node.comment, node.to = later.component, later.comment, later.to
            node.samplers = [*node.samplers, *later.samplers]
