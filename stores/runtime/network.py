"""A topology built into live parts."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce

import simpy

from logwitness.base.record import Record
from logwitness.stores.backends import Backend
from logwitness.stores.component import Component, Writer
from logwitness.stores.faults import FAULT_KINDS
from logwitness.stores.faults.effect import Effect, Site
from logwitness.stores.faults.harm import Erases
from logwitness.stores.layout import Layout
from logwitness.stores.ledger import UNDELIVERED, Ledger
from logwitness.stores.parts import Answer, Part, both
from logwitness.stores.routes.route import Route, RouteSite
from logwitness.stores.runtime.hop import RunningHop, Steps
from logwitness.stores.runtime.triggers import Drawn, During
from logwitness.stores.store import RunningStore


class ByWriter:
    """Sends each record to the part that belongs to its writer."""

    def __init__(self, parts: Mapping[Writer, Part]) -> None:
        self.parts: dict[tuple[str, int], Part] = dict(parts.items())

    def offer(self, batch: list[Record]) -> Answer:
        shares: dict[Part, list[Record]] = defaultdict(list)
        for record in batch:
            shares[self.parts[record.role, record.replica]].append(record)
        return reduce(both, [part.offer(share) for part, share in shares.items()])


class Network:
    def __init__(
        self,
        env: simpy.Environment,
        layout: Layout,
        triggers: Sequence[During | Drawn],
        backends: Mapping[str, Backend],
        ledger: Ledger,
        seed: int,
        audit_at_s: float,
        on_retry: Callable[[], None],
    ) -> None:
        self.env, self.layout, self.triggers, self.ledger = env, layout, triggers, ledger
        self.seed, self.audit_at_s, self.on_retry = seed, audit_at_s, on_retry
        self.stores = {name: RunningStore(name, backend, ledger) for name, backend in backends.items()}
        self.hops: list[RunningHop] = []
        self.effects: list[tuple[int, Effect]] = []
        """Each effect, after the position of its fault in the topology."""
        self._parts: dict[Component, Part] = {}
        self._groups: dict[tuple[object, ...], Part] = {}
        self.entries = {writer: self._part(writer.component) for writer in layout.writers}
        """The first part that each writer's records meet."""

    def close(self) -> None:
        """End the run. What is still on its way is lost as undelivered."""
        for hop in self.hops:
            hop.forget(UNDELIVERED, disk_too=True)
        for _, effect in self.effects:
            effect.close()
        for store in self.stores.values():
            store.flush()

    def _part(self, component: Component) -> Part:
        if component not in self._parts:
            triggers = [trigger for trigger in self.triggers if component in trigger.cause.members]
            self._parts[component] = self._wrap_with_faults(self._build(component, triggers), component, triggers)
        return self._parts[component]

    def _build(self, component: Component, triggers: Sequence[During | Drawn]) -> Part:
        topology = self.layout.topology
        if component.sort == "agent":
            return self._route(topology.routes[component.name], component.name, component.replica)
        timed = [trigger for trigger in triggers if isinstance(trigger, During)]
        part: RunningStore | RunningHop
        if component.sort == "store":
            part = self.stores[component.name]
        else:
            hop = topology.hops[component.name]
            halts = [trigger for trigger in timed if trigger.cause.fault.harm.halts]
            to = self._route(hop.to, component.role, component.replica, hop.timeout)
            part = RunningHop(self.env, component.label, hop, to, self.ledger, self.seed, halts, self.on_retry)
            self.hops.append(part)
        for trigger in timed:
            if trigger.cause.fault.harm.erases is not Erases.NOTHING:
                self.env.process(self._erase_at_each_onset(part, trigger))
        return part

    def _erase_at_each_onset(self, part: RunningStore | RunningHop, trigger: During) -> Steps:
        fault = trigger.cause.fault
        disk_too = fault.harm.erases is Erases.DISK
        for onset_s in trigger.starts:
            yield self.env.timeout(max(0.0, onset_s - self.env.now))
            part.forget(fault.kind, disk_too=disk_too)

    def _wrap_with_faults(self, part: Part, component: Component, triggers: Sequence[During | Drawn]) -> Part:
        """Put an effect in front of the part for each of its faults, in the order of `FAULT_KINDS`."""
        faults, kinds = self.layout.topology.faults, list(FAULT_KINDS)
        indices = {trigger.cause.index for trigger in triggers}
        for index in sorted(indices, key=lambda index: (kinds.index(faults[index].kind), index), reverse=True):
            fault = faults[index]
            site = Site(
                kind=fault.kind,
                timing=fault.timing,
                unit=fault.unit,
                triggers=[trigger for trigger in triggers if trigger.cause.index == index],
                target=part,
                place=component.label,
                store=self.stores[component.name] if component.sort == "store" else None,
                env=self.env,
                ledger=self.ledger,
                seed=self.seed,
                audit_at_s=self.audit_at_s,
            )
            part = effect = fault.effect(site)
            self.effects.append((index, effect))
        return part

    def _route(self, route: Route, role: str | None, replica: int | None, timeout_s: float = math.inf) -> Part:
        """Build a route for records of which this much is known: the role and the replica, if they all share them."""
        if isinstance(route, str):
            return self._destination(route, role, replica)
        timeout_s = route.member_timeout_s(timeout_s)
        members = [self._route(member, role, replica, timeout_s) for member in route.members]
        # Writers with the same route share its part, so that their writes can be merged.
        key = (replace(route, members=()), timeout_s, *members)
        if key not in self._groups:
            drop = partial(self.ledger.drop, place="route", cause=route.name)
            self._groups[key] = route.build(members, RouteSite(self.env, self.seed, timeout_s, drop))
        return self._groups[key]

    def _destination(self, name: str, role: str | None, replica: int | None) -> Part:
        layout = self.layout
        hop = layout.topology.hops.get(name)
        instance_is_unknown = hop and (
            (hop.per != "shared" and role is None) or (hop.per == "replica" and replica is None)
        )
        if instance_is_unknown:
            writers = [writer for writer in layout.writers if name in layout.topology.reached_by(writer.role)]
            return ByWriter({writer: self._part(layout.instance(name, writer)) for writer in writers})
        return self._part(layout.instance(name, Writer(role or "", replica or 0)))
