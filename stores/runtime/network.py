"""A topology built into live parts."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import chain

import simpy

from logwitness.base.record import Record
from logwitness.stores.component import Component, Writer
from logwitness.stores.faults import FAULT_KINDS
from logwitness.stores.faults.effect import Effect, Site
from logwitness.stores.faults.harm import Erases
from logwitness.stores.layout import Layout
from logwitness.stores.ledger import UNDELIVERED, Ledger
from logwitness.stores.parts import Answer, Checked, Part, both, down_since_s
from logwitness.stores.routes.route import Route, RouteSite
from logwitness.stores.runtime.hop import RunningHop
from logwitness.stores.runtime.outlines import OutlinesApart
from logwitness.stores.runtime.sending import HopSite, Steps
from logwitness.stores.runtime.triggers import AfterTurns, Drawn, During
from logwitness.stores.store import RunningStore
from logwitness.stores.unflushed import FlushTimer, Unflushed


class ByWriter(Checked):
    """Sends each record to the part that belongs to its writer."""

    def __init__(self, parts: Mapping[Writer, Part]) -> None:
        self.parts: dict[tuple[str, int], Part] = dict(parts.items())

    def down_since_s(self, at_s: float) -> float:
        return max(down_since_s(member, at_s) for member in self.parts.values())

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
        stores: Mapping[str, RunningStore],
        ledger: Ledger,
        seed: int,
        audit_at_s: float,
        on_retry: Callable[[], None],
    ) -> None:
        self.env, self.layout, self.ledger = env, layout, ledger
        self.seed, self.audit_at_s, self.on_retry = seed, audit_at_s, on_retry
        self.stores = stores
        self.hops: dict[Component, RunningHop] = {}
        self.effects: dict[Component, list[Effect]] = defaultdict(list)
        self.counted_effects: dict[tuple[int, Component], Effect] = {}
        """One for each fault, by its position in the topology, and each target that it meets writes at."""
        self._triggers: dict[Component, list[During | Drawn]] = defaultdict(list)
        for trigger in triggers:
            for member in trigger.cause.members:
                self._triggers[member].append(trigger)
        self._parts: dict[Component, Part] = {}
        self._groups: dict[tuple[object, ...], Part] = {}
        self.entries = {writer: self._part(writer.component) for writer in layout.writers}
        """The first part that each writer's records meet."""

    def close(self) -> None:
        """End the run. What is still on its way is lost as undelivered."""
        for hop in self.hops.values():
            hop.forget(UNDELIVERED, disk_too=True)
        for effect in chain(*self.effects.values()):
            effect.close()
        for store in self.stores.values():
            store.close()

    def _part(self, component: Component) -> Part:
        if component not in self._parts:
            triggers = self._triggers.get(component, [])
            part = self._build(component, triggers)
            for trigger in triggers:
                if isinstance(trigger, During) and trigger.cause.fault.harm.erases is not Erases.NOTHING:
                    self._at_each_onset(trigger, partial(self._erase, component, trigger))
            is_inner = self.layout.is_inner(component)  # Writes meet a hop's faults once, as they come in.
            self._parts[component] = part if is_inner else self._wrap_with_faults(part, component, triggers)
        return self._parts[component]

    def _build(self, component: Component, triggers: Sequence[During | Drawn]) -> Part:
        if component.sort == "agent":
            route, outlines = self._route(self.layout.route_of(component), component), self.layout.topology.outlines
            return OutlinesApart(route, self._destination(outlines, component)) if outlines else route
        if component.sort == "store":
            store = self.stores[component.name]
            if any(component in trigger.cause.unflushed_stores for trigger in triggers):
                timer = FlushTimer(self.layout.topology.stores[store.name].flush_every, self.seed, store.name)
                store.unflushed = Unflushed(self.env, timer)
            return store
        if component.sort == "link":
            return self._part(component._replace(sort="hop" if component.hop else "store", sender=None))
        hop, label = self.layout.topology.hops[component.name], component.label
        site = HopSite(
            env=self.env,
            hop=hop,
            place=label,
            stage=component.name,
            to=self._route(hop.to, component, hop.timeout),
            halts=[each for each in triggers if isinstance(each, During) and each.cause.fault.harm.halts],
            draws_timer=component.name in self.layout.drawn_timers_s,
            ledger=self.ledger,
            seed=self.seed,
            on_retry=self.on_retry,
        )
        self.hops[component] = RunningHop(site)
        return self.hops[component]

    def _at_each_onset(self, trigger: During, act: Callable[[], None]) -> None:
        def in_turn() -> Steps:
            for onset_s in trigger.starts:
                yield self.env.timeout(max(0.0, onset_s - self.env.now))
                act()

        if isinstance(trigger, AfterTurns):
            trigger.on_onset.append(act)
        else:
            self.env.process(in_turn())

    def _erase(self, component: Component, trigger: During) -> None:
        kind, harm = trigger.cause.fault.kind, trigger.cause.fault.harm
        for effect in self.effects.get(component, ()):
            effect.forget(kind)
        if component.sort == "store":
            self._erase_store(component, trigger)
        elif (hop := self.hops.get(component)) and harm.grace_s:
            still_written_to = self._is_in_agent(component, trigger) or self.layout.is_inner(component)
            down_s = trigger.over_at(self.env.now) - self.env.now
            hop.flush(kind, harm.grace_s, takes_writes_s=min(harm.grace_s, down_s) if still_written_to else 0.0)
        elif hop:
            hop.forget(kind, disk_too=harm.erases is Erases.DISK)

    def _erase_store(self, component: Component, trigger: During) -> None:
        store, cause, now = self.stores[component.name], trigger.cause, self.env.now
        if component in cause.erased_stores:
            store.wipe(cause.fault.kind)
        elif component in cause.unflushed_stores:
            frozen = [each for each in self._triggers[component] if each.cause.fault.harm.freezes]
            store.lose_unflushed(cause.fault.kind, min([now, *(each.active_since_s(now) for each in frozen)]))
        else:
            store.flush()
        if store.unflushed:
            store.unflushed.timer.restart(trigger.over_at(now))

    def _is_in_agent(self, component: Component, trigger: During | Drawn) -> bool:
        """Say whether it is a replica that the cause targets, or a hop in one."""
        host = Writer(component.role or "", component.replica or 0).component
        return component.sort == "agent" or (component.replica is not None and host in trigger.cause.members)

    def _wrap_with_faults(self, part: Part, component: Component, triggers: Sequence[During | Drawn]) -> Part:
        """Put an effect in front of the part for each of its faults, in the order of `FAULT_KINDS`."""
        faults, kinds = self.layout.topology.faults, list(FAULT_KINDS)
        indices = {trigger.cause.index for trigger in triggers}
        for index in sorted(indices, key=lambda index: (kinds.index(faults[index].kind), index), reverse=True):
            fault, own = faults[index], [trigger for trigger in triggers if trigger.cause.index == index]
            site = Site(
                kind=fault.kind,
                timing=fault.timing,
                unit=fault.unit,
                triggers=own,
                target=part,
                place=component.label,
                store=self.stores[component.name] if component.sort == "store" else None,
                in_agent=any(self._is_in_agent(component, trigger) for trigger in own),
                env=self.env,
                ledger=self.ledger,
                seed=self.seed,
                audit_at_s=self.audit_at_s,
            )
            part = effect = fault.effect(site)
            self.effects[component].append(effect)
            if not (component.sort == "hop" and self.layout.stages[component.name].is_repeat):
                self.counted_effects[index, component] = effect
        return part

    def _route(self, route: Route, sender: Component, timeout_s: float = math.inf) -> Part:
        if isinstance(route, str):
            return self._destination(route, sender)
        timeout_s = route.member_timeout_s(timeout_s)
        members = [self._route(member, sender, timeout_s) for member in route.members]
        # Writers with the same route share its part, so that their writes can be merged.
        key = (replace(route, members=()), timeout_s, *members)
        if key not in self._groups:
            drop = partial(self.ledger.drop, place="route", cause=route.name)
            self._groups[key] = route.build(members, RouteSite(self.env, self.seed, timeout_s, drop))
        return self._groups[key]

    def _destination(self, name: str, sender: Component) -> Part:
        parts = {}
        for writer in self.layout.writers_through[sender]:
            receiver = self.layout.instance(name, writer)
            parts[writer] = self._part(link if (link := receiver.link_from(sender)) in self._triggers else receiver)
        return ByWriter(parts) if len(set(parts.values())) > 1 else next(iter(parts.values()))
