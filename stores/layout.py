"""The components of a topology once roles and replicas are counted: what a fault can strike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from logwitness.stores.topology import Topology

Sort = Literal["store", "hop", "agent"]


class Component(NamedTuple):
    sort: Sort
    name: str
    role: str | None = None
    """For a hop that is not shared, the role that owns this instance."""
    replica: int | None = None

    @property
    def label(self) -> str:
        return "/".join(str(part) for part in self[1:] if part is not None)

    def answers_to(self, selector: str) -> bool:
        return selector in (self.name, self.label) or (self.role is not None and selector == f"{self.name}/{self.role}")


@dataclass(frozen=True)
class Layout:
    topology: Topology
    roles: Sequence[str]
    replicas: int

    @cached_property
    def writers(self) -> list[tuple[str, int]]:
        return [(role, replica) for role in self.roles for replica in range(self.replicas)]

    @cached_property
    def components(self) -> list[Component]:
        reached = {role: self.topology.reached_by(role) for role in self.roles}
        hops = [
            self.instance(name, role, replica)
            for name, hop in self.topology.hops.items()
            for role, replica in self.writers
            if hop.per == "shared" or name in reached[role]
        ]
        return [
            *(Component("store", name) for name in self.topology.stores),
            *dict.fromkeys(hops),
            *(Component("agent", role, None, replica) for role, replica in self.writers),
        ]

    def instance(self, name: str, role: str, replica: int) -> Component:
        """The store or hop of this name, as that writer meets it."""
        if name in self.topology.stores:
            return Component("store", name)
        per = self.topology.hops[name].per
        return Component("hop", name, None if per == "shared" else role, replica if per == "replica" else None)

    def select(self, selector: str, *sorts: Sort) -> list[Component]:
        return [part for part in self.components if part.sort in sorts and part.answers_to(selector)]

    def domain(self, name: str) -> list[Component]:
        """What a domain holds. A bare name means a role only if no store or hop has it."""
        members = self.topology.domains[name]
        return [
            part for member in members for part in self.select(member, "store", "hop") or self.select(member, "agent")
        ]

    def hosted_by(self, part: Component) -> list[Component]:
        """The `per: replica` hops that live in an agent's process, and so stop with it."""
        if part.sort != "agent":
            return []
        return [hop for hop in self.components if (hop.role, hop.replica) == (part.name, part.replica)]

    @property
    def price(self) -> float:
        stores, hops = self.topology.stores, self.topology.hops
        instances = [hops[part.name] for part in self.components if part.sort == "hop"]
        return sum(store.price for store in stores.values()) + sum(hop.price for hop in instances)
