"""The components of a topology once its roles and replicas are counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from logwitness.stores.component import Component, Sort, Writer
from logwitness.stores.topology import Topology


@dataclass(frozen=True)
class Layout:
    topology: Topology
    roles: Sequence[str]
    replicas: int

    @cached_property
    def writers(self) -> list[Writer]:
        return [Writer(role, replica) for role in self.roles for replica in range(self.replicas)]

    @cached_property
    def components(self) -> list[Component]:
        reached = {role: self.topology.reached_by(role) for role in self.roles}
        hops = [
            self.instance(name, writer)
            for name, hop in self.topology.hops.items()
            for writer in self.writers
            if hop.per == "shared" or name in reached[writer.role]
        ]
        return [
            *(Component("store", name) for name in self.topology.stores),
            *dict.fromkeys(hops),
            *(writer.component for writer in self.writers),
        ]

    def instance(self, name: str, writer: Writer) -> Component:
        """Give the store or hop of this name, as that writer meets it."""
        if name in self.topology.stores:
            return Component("store", name)
        per = self.topology.hops[name].per
        role = None if per == "shared" else writer.role
        return Component("hop", name, role, writer.replica if per == "replica" else None)

    def select(self, selector: str, *sorts: Sort) -> list[Component]:
        return [part for part in self.components if part.sort in sorts and part.answers_to(selector)]

    def domain(self, name: str) -> list[Component]:
        """List what a domain holds. A bare name means a role only if no store or hop has it."""
        members = self.topology.domains[name]
        return [
            part for member in members for part in self.select(member, "store", "hop") or self.select(member, "agent")
        ]

    def hosted_by(self, part: Component) -> list[Component]:
        """List the `per: replica` hops that live in an agent's process, and so stop with it."""
        if part.sort != "agent":
            return []
        return [hop for hop in self.components if (hop.role, hop.replica) == (part.name, part.replica)]

    @property
    def price(self) -> float:
        stores, hops = self.topology.stores, self.topology.hops
        instances = [hops[part.name] for part in self.components if part.sort == "hop"]
        return self.topology.price + sum(store.price for store in stores.values()) + sum(hop.price for hop in instances)
