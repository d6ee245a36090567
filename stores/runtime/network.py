"""A topology built into live parts."""

import math
from collections.abc import Generator, Mapping
from functools import reduce
from typing import Any

import simpy

from logwitness.stores.backends import Backend
from logwitness.stores.causes import Cause
from logwitness.stores.faults.effect import EFFECTS, Effect, Site
from logwitness.stores.faults.fault import KINDS
from logwitness.stores.layout import Component, Layout
from logwitness.stores.ledger import Ledger
from logwitness.stores.parts import Part
from logwitness.stores.routes.fanout import ByWriter, Failover, Fanout
from logwitness.stores.routes.route import Route
from logwitness.stores.runtime.hop import Hop
from logwitness.stores.runtime.timing import During, Trigger
from logwitness.stores.store import Store


class Network:
    def __init__(
        self,
        env: simpy.Environment,
        layout: Layout,
        triggers: list[tuple[Cause, Trigger]],
        backends: Mapping[str, Backend],
        ledger: Ledger,
        seed: int,
        audit_at_s: float,
    ) -> None:
        self.env, self.layout, self.triggers, self.ledger = env, layout, triggers, ledger
        self.seed, self.audit_at_s = seed, audit_at_s
        self.stores = {name: Store(name, backend, ledger) for name, backend in backends.items()}
        self.hops: list[Hop] = []
        self.effects: list[tuple[int, Effect]] = []
        """Each with the position of its fault in the topology."""
        self._parts: dict[Component, Part] = {}
        self._groups: dict[tuple[object, ...], Part] = {}
        self.entries = {
            (role, replica): self._part(Component("agent", role, None, replica)) for role, replica in layout.writers
        }

    def close(self) -> None:
        """End the run: what is still on its way is lost as undelivered."""
        for hop in self.hops:
            hop.forget("undelivered")
        for _, effect in self.effects:
            effect.close()
        for store in self.stores.values():
            store.flush()

    def _part(self, component: Component) -> Part:
        if component not in self._parts:
            triggers = [(cause, trigger) for cause, trigger in self.triggers if component in cause.members]
            self._parts[component] = self._wrap_with_faults(self._bare(component, triggers), component, triggers)
        return self._parts[component]

    def _bare(self, component: Component, triggers: list[tuple[Cause, Trigger]]) -> Part:
        topology = self.layout.topology
        if component.sort == "agent":
            return self._route(topology.routes[component.name], component.name, component.replica)
        timed = [(cause.fault.kind, trigger) for cause, trigger in triggers if isinstance(trigger, During)]
        part: Store | Hop
        if component.sort == "store":
            part = self.stores[component.name]
        else:
            hop = topology.hops[component.name]
            halts = [trigger for kind, trigger in timed if KINDS[kind].halts]
            to = self._route(hop.to, component.role, component.replica, hop.timeout)
            part = Hop(self.env, component.label, hop, to, self.ledger, self.seed, halts)
            self.hops.append(part)
        for kind, trigger in timed:
            if KINDS[kind].instant:
                self.env.process(self._forget(part, kind, trigger.starts))
        return part

    def _forget(self, part: Store | Hop, kind: str, onsets: list[float]) -> Generator[simpy.Event, Any, None]:
        for onset in onsets:
            yield self.env.timeout(max(0.0, onset - self.env.now))
            part.forget(kind)

    def _wrap_with_faults(self, part: Part, component: Component, triggers: list[tuple[Cause, Trigger]]) -> Part:
        store = self.stores[component.name] if component.sort == "store" else None
        site = Site(self.env, self.ledger, component.label, self.seed, self.audit_at_s, store)
        faults, order = self.layout.topology.faults, list(KINDS)
        indices = {cause.index for cause, _ in triggers}
        for index in sorted(indices, key=lambda index: (order.index(faults[index].kind), index), reverse=True):
            own = [trigger for cause, trigger in triggers if cause.index == index]
            part = effect = EFFECTS[faults[index].kind](faults[index], own, part, site)
            self.effects.append((index, effect))
        return part

    def _route(self, route: Route, role: str | None, replica: int | None, timeout_s: float = math.inf) -> Part:
        """The part for a route, given what is known of the writer of the records that will take it."""
        if isinstance(route, str):
            hop = self.layout.topology.hops.get(route)
            if hop and ((hop.per != "shared" and role is None) or (hop.per == "replica" and replica is None)):
                reaching = [
                    writer for writer in self.layout.writers if route in self.layout.topology.reached_by(writer[0])
                ]
                return ByWriter({writer: self._part(self.layout.instance(route, *writer)) for writer in reaching})
            return self._part(self.layout.instance(route, role or "", replica or 0))
        if route.kind == "failover":
            timeout_s /= len(route.members)  # So that the last is still tried within the sender's timeout.
        members = [self._route(member, role, replica, timeout_s) for member in route.members]
        key = (route.kind, route.need, timeout_s, *members)
        if key not in self._groups:  # Writers with the same route share its part, so their writes can be merged.
            self._groups[key] = (
                reduce(lambda backup, primary: Failover(primary, backup, timeout_s), reversed(members))
                if route.kind == "failover"
                else Fanout(self.env, members, route.need, wait_for_all=route.kind == "mirror")
            )
        return self._groups[key]
