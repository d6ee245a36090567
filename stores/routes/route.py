"""What a kind of route must state. A route is the name of a store or hop, or a group of other routes."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import simpy

from logwitness.base.record import Record
from logwitness.stores.fault_tree import NEVER, Failures, any_of
from logwitness.stores.parts import Part

ReadMembers = Callable[[str], tuple["Route", ...]]
"""It reads the list of routes that is written under a key."""


@dataclass(frozen=True)
class RouteSite:
    """All that a route's live part may use."""

    env: simpy.Environment
    seed: int
    timeout_s: float
    """What the route's `member_timeout_s` gave."""
    drop: Callable[[list[Record]], None]
    """It must be given any records that the route refuses or discards without offering them to a member."""


@dataclass(frozen=True)
class Group(ABC):
    """A way to write to several members. Whatever a kind leaves unsaid is taken to be the worst case."""

    members: tuple["Route", ...]

    keys: ClassVar[tuple[str, ...]]
    """The keys of the mapping that it is written as. The first is the kind's name."""
    optional_keys: ClassVar[tuple[str, ...]] = ()
    example: ClassVar[str]
    """How to write it, for error messages."""
    unlike_shippers: ClassVar[str] = ""
    """A warning for a hop that has this route and a real shipper's preset, if that is likely to be a mistake."""
    predictable: ClassVar[bool] = False
    """Whether `failures` is the whole story: a record's fate depends only on what the members do with it just then.

    Only then may a run merge writes, and only then does `exact` accept the route.
    """
    bounded: ClassVar[bool] = False
    """Whether it does no worse than `failures`, and no better than `sure_failures`, though it is not predictable.

    `check` and `horizon` need one of the two.
    """
    splits_queue: ClassVar[bool] = False
    """Whether a hop with this route has a queue and senders for each member. It then stands in front of those."""
    spreads_over_pools: ClassVar[bool] = False
    """Whether a pool among its members stands for all the pool's instances, each a member of its own."""

    def __init_subclass__(cls) -> None:
        if (cls.predictable or cls.bounded) and cls.failures is Group.failures:
            raise TypeError(f"{cls.__name__} cannot be predictable unless it states its `failures`")

    @classmethod
    def parse(cls, written: Mapping[str, Any], read_members: ReadMembers) -> Self:
        """Make the route from a mapping that has its keys and no others. A bad value raises Invalid."""
        return cls(read_members(cls.keys[0]))

    @property
    def is_stated(self) -> bool:
        """Whether anything can be said of it without a run."""
        return self.predictable or self.bounded

    @property
    def name(self) -> str:
        return self.keys[0]

    @property
    def caption(self) -> str:
        """A few words for the report's diagram."""
        return self.name

    @abstractmethod
    def build(self, members: Sequence[Part], site: RouteSite) -> Part:
        """Make the live part."""

    def member_timeout_s(self, timeout_s: float) -> float:
        """Say how long each member may take to answer, when the sender waits for this long."""
        return timeout_s

    @property
    def load_shares(self) -> Sequence[float]:
        """The largest share of the records that each member may be sent."""
        return [1.0] * len(self.members)

    @property
    def healthy_shares(self) -> Sequence[float]:
        """The share of the records that each member is sent while all is well."""
        return self.load_shares

    @property
    def avoids_after_s(self) -> float:
        """The time after which it offers nothing more to a member that is down, as long as another is up."""
        return math.inf

    def sure_failures(self, members: Sequence[Failures]) -> Failures:
        """Say which failures of the members make the route fail whatever it chooses."""
        return self.failures(members) if self.predictable else Failures(NEVER, NEVER, NEVER)

    def settled_failures(self, members: Sequence[Failures]) -> Failures:
        """Say how it fails once it avoids the members that are down."""
        return self.failures(members)

    def failures(self, members: Sequence[Failures]) -> Failures:
        """Say which failures of the members make the route fail. By default any one of them does, unnoticed."""
        trouble = any_of(event for member in members for event in (member.lost, member.refused))
        return Failures(lost=trouble, refused=any_of(member.refused for member in members), silent=trouble)


Route = str | Group


def destinations(route: Route) -> list[str]:
    """List the stores and hops that a route writes to directly."""
    return [route] if isinstance(route, str) else [name for member in route.members for name in destinations(member)]


def groups_in(route: Route) -> list[Group]:
    """List the route's own group, if it is one, and every group nested in it."""
    return [] if isinstance(route, str) else [route, *(group for each in route.members for group in groups_in(each))]


def share_sent_to(route: Route, destination: str) -> float:
    """Give the largest share of a route's records that it may send directly to one store or hop."""
    if isinstance(route, str):
        return float(route == destination)
    shares = zip(route.members, route.load_shares, strict=True)
    return min(1.0, sum(share * share_sent_to(member, destination) for member, share in shares))
