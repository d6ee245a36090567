"""The components of a topology once its roles and replicas are counted, and placed if it has a cluster."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from logwitness.stores.cluster import NODE
from logwitness.stores.component import Component, Sort, Writer
from logwitness.stores.faults.harm import Erases
from logwitness.stores.faults.timing import AT_SET_TIMES
from logwitness.stores.routes.route import Route, destinations
from logwitness.stores.stages import Stage, Stages
from logwitness.stores.topology import Topology


@dataclass(frozen=True)
class Layout:
    written: Topology
    replicas: Mapping[str, int]
    """How many each role has, in the order of the roles."""
    meets_erasure: bool = False
    """Whether skippers erase, and some store lets them."""

    @cached_property
    def stages(self) -> dict[str, Stage]:
        return {stage.name: stage for stage in Stages(self.written.hops)}

    @cached_property
    def topology(self) -> Topology:
        """The same topology with a hop for each stage."""
        routes = {role: Stages(self.written.hops).route(route) for role, route in self.written.routes.items()}
        hops = {name: stage.hop for name, stage in self.stages.items()}
        return self.written.model_copy(update={"hops": hops, "routes": routes})

    @cached_property
    def roles(self) -> list[str]:
        return list(self.replicas)

    @cached_property
    def writers(self) -> list[Writer]:
        return [Writer(role, replica) for role, count in self.replicas.items() for replica in range(count)]

    @cached_property
    def components(self) -> list[Component]:
        hops: list[Component] = []
        for name, stage in self.stages.items():
            if stage.hop.per == "node":
                hops += [Component("hop", name, None, node, stage.of) for node in range(self._node_count)]
            else:
                writers = self.writers[:1] if stage.hop.per == "shared" else self._writers_reaching(name)
                hops += dict.fromkeys(self.instance(name, writer) for writer in writers)
        stores = [Component("store", name) for name in self.topology.stores]
        return [*stores, *hops, *(writer.component for writer in self.writers)]

    @cached_property
    def drawn_timers_s(self) -> dict[str, float]:
        """The delay of each stage whose batch timer starts at a random point.

        That point decides what a skipper can erase, what a fault takes if it keeps to the clock or erases, and how
        fast some queues fill. Otherwise all points are alike.
        """
        by_fault = (
            each.timing in AT_SET_TIMES or each.harm.erases is not Erases.NOTHING for each in self.written.faults
        )
        if not (self.meets_erasure or any(by_fault) or self.filled_by_timers_s):
            return {}
        batches = {name: stage.hop.batch for name, stage in self.stages.items()}
        return {name: batch.delay for name, batch in batches.items() if batch.delay and not batch.starts_with_run}

    @cached_property
    def filled_by_timers_s(self) -> dict[str, float]:
        """The stages that get batches at a rate that depends on where timers stand, and the longest gap between two.

        Those are the batches of a quick timer, which several slower ones feed. If the slower ones ring together, their
        records make one batch, and otherwise several. A stage with no timer passes them on at the same rate.
        """
        hops, gaps_s = self.topology.hops, dict[str, float]()
        timers_before_s: dict[str, list[float]] = defaultdict(list)  # The two slowest are enough to tell.
        for name in self.topology.hop_chain():
            delay_s, earlier_s = hops[name].batch.delay, timers_before_s[name]
            slower_s = [each for each in earlier_s if each > delay_s]
            sends_unevenly = len(slower_s) > 1 if delay_s else name in gaps_s
            own_s = [delay_s for part in self.components if part.sort == "hop" and part.name == name]
            for onward in hops.keys() & set(hops[name].destinations):
                timers_before_s[onward] = heapq.nlargest(2, [*timers_before_s[onward], *earlier_s, *own_s])
                if sends_unevenly:
                    gaps_s[onward] = max(gaps_s.get(onward, 0.0), *slower_s)
        return gaps_s

    def instance(self, name: str, writer: Writer) -> Component:
        """Give the store or stage of this name, as that writer meets it."""
        if name not in self.stages:
            return Component("store", name)
        stage = self.stages[name]
        if stage.hop.per == "shared":
            return Component("hop", name, None, stage.member, stage.of)
        if stage.hop.per == "node":
            return Component("hop", name, None, self.nodes[writer.component.label], stage.of)
        return Component("hop", name, writer.role, writer.replica if stage.hop.per == "replica" else None, stage.of)

    def is_inner(self, part: Component) -> bool:
        return part.sort == "hop" and self.stages[part.name].is_inner

    def select(self, selector: str, *sorts: Sort) -> list[Component]:
        return [part for part in self.components if part.sort in sorts and part.answers_to(selector)]

    def named(self, selectors: Iterable[str]) -> list[Component]:
        """List the parts that these names stand for. A bare name means a role only if no store or hop has it."""
        return [part for name in selectors for part in self.select(name, "store", "hop") or self.select(name, "agent")]

    def hosted_by(self, part: Component) -> list[Component]:
        """List the `per: replica` hops that live in an agent's process, and so stop with it."""
        if part.sort != "agent":
            return []
        return [hop for hop in self.components if (hop.role, hop.replica) == (part.name, part.replica)]

    @property
    def price(self) -> float:
        instances = {part.label: part.family for part in self.components if part.sort == "hop"}
        of_hops = sum(self.written.hops[name].price for name in instances.values())
        return self.written.price + sum(store.price for store in self.written.stores.values()) + of_hops

    # Who sends to whom

    @cached_property
    def writers_through(self) -> dict[Component, list[Writer]]:
        """The writers whose records can come to each replica, store and instance of a stage."""
        found = {writer.component: [writer] for writer in self.writers}
        for name in (*self.stages, *self.topology.stores):
            for writer in self._writers_reaching(name):
                found.setdefault(self.instance(name, writer), []).append(writer)
        if self.written.outlines:
            found[Component("store", self.written.outlines)] = self.writers
        return found

    def route_of(self, sender: Component) -> Route:
        return self.topology.routes[sender.name] if sender.sort == "agent" else self.topology.hops[sender.name].to

    def receivers(self, sender: Component) -> list[Component]:
        names, writers = destinations(self.route_of(sender)), self.writers_through.get(sender, [])
        if sender.sort == "agent" and self.written.outlines:
            names = [*names, self.written.outlines]
        return list(dict.fromkeys(self.instance(name, writer) for name in names for writer in writers))

    def links_between(self, sides: Collection[Iterable[str]]) -> list[Component]:
        """List the links from either of two sides to the other, or between one side and all the rest."""
        parts = [self._side(names) for names in sides]
        one, other = parts if len(parts) == 2 else (parts[0], set(self.components) - parts[0])
        return [
            receiver.link_from(sender)
            for sender in self.components
            if sender.sort != "store"
            for receiver in self.receivers(sender)
            if (sender in one and receiver in other) or (sender in other and receiver in one)
            if not self.is_inner(receiver) and receiver not in self.hosted_by(sender)
        ]

    def _side(self, names: Iterable[str]) -> set[Component]:
        parts = [
            part for name in names for part in (self.domains[name] if name in self.domains else self.named([name]))
        ]
        return {*parts, *(hop for part in parts for hop in self.hosted_by(part))}

    def _writers_reaching(self, name: str) -> list[Writer]:
        return [writer for writer in self.writers if name in self.reached[writer.role]]

    @cached_property
    def reached(self) -> dict[str, set[str]]:
        """The stores and stages that each role's records can get to."""
        return {role: self.topology.reached_by(role) for role in self.roles}

    # Where things are

    @cached_property
    def domains(self) -> dict[str, list[Component]]:
        """What each domain holds: what is written in it, and what runs on its nodes."""
        domains = {name: self.named(members) for name, members in self.written.domains.items()}
        if (cluster := self.written.cluster) is None:
            return domains
        on_node: list[list[Component]] = [[] for _ in range(cluster.nodes)]
        for part in self.components:
            if part.sort == "hop" and self.stages[part.name].hop.per == "node":
                on_node[part.replica or 0].append(part)
            elif self._is_dealt(part):
                on_node[self.nodes[part.label]].append(part)
        for name, nodes in cluster.domains.items():  # The nodes come first, so a zone holds all that they do.
            held = [*domains.get(name, ()), *(part for node in nodes for part in on_node[node])]
            domains[name] = list(dict.fromkeys(held))
            if name.startswith(NODE):
                on_node[nodes[0]] = domains[name]
        return domains

    def domains_named(self, selector: str) -> list[str]:
        """`node` and `zone` stand for each of a cluster's."""
        if selector in self.domains:
            return [selector]
        cluster = self.written.cluster
        return [name for name in (cluster.domains if cluster else ()) if name.startswith(f"{selector}/")]

    @cached_property
    def nodes(self) -> dict[str, int]:
        """The node of each replica of a role or a pool, by its label."""
        if (cluster := self.written.cluster) is None:
            return {}
        pools = [Component("hop", name, None, each.member, each.of) for name, each in self.stages.items()]
        replicas = [*(writer.component for writer in self.writers), *filter(self._is_dealt, pools)]
        others = {*self.written.stores, *self.written.hops}
        written_in = {
            part.label: domain
            for domain in reversed(cluster.domains)
            for name in self.written.domains.get(domain, ())
            for part in replicas
            if part.answers_to(name) and (part.sort == "hop" or name not in others)
        }
        return cluster.deal(dict.fromkeys(part.label for part in replicas), written_in)

    def _is_dealt(self, part: Component) -> bool:
        return part.sort == "agent" or (part.sort == "hop" and self.stages[part.name].member is not None)

    @property
    def _node_count(self) -> int:
        return self.written.cluster.nodes if self.written.cluster else 0
