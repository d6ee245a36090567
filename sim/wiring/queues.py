"""The load on each of a topology's hops, from the rates at which the agents write."""

import math
from collections import Counter
from collections.abc import Callable, Collection, ItemsView
from dataclasses import replace
from functools import cached_property

from logwitness.sim.scenario.settings import Setup
from logwitness.sim.wiring.flow import Flow
from logwitness.sim.wiring.load import Load
from logwitness.stores.causes import Cause, expand, moves_turns
from logwitness.stores.component import Writer
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.timing import FOR_GOOD, TIMED
from logwitness.stores.routes.route import destinations, share_sent_to


class Queues:
    def __init__(self, setup: Setup, topology: str) -> None:
        self.setup, self.layout = setup, setup.layout(topology)
        self.causes = expand(self.layout)
        self.instances = Counter(part.name for part in self.layout.components if part.sort == "hop")
        self._shares = {role: self.layout.topology.load_shares(role) for role in self.layout.roles}
        self.loads: dict[str, Load] = {}
        """The load on each hop that some role's records reach. A hop comes after all that send to it."""
        for name in self.layout.topology.hop_chain():
            if any(shares[name] for shares in self._shares.values()):
                self.loads[name] = self._load(name)
        for name in reversed(self.loads):
            self.loads[name] = self._with_answers(self.loads[name])

        self.delayed_s = sum(self._longest_delay_s(fault) for fault in self.layout.topology.faults)
        """How late the faults that delay writes may make one."""
        self.transit_s = self.delayed_s + self._longest_path_s()
        """The time from a record's writing until it is stored, while no hop is stalled."""

    @property
    def pass_s(self) -> float:
        """The same from the start of a long episode, for its last record."""
        return self.setup.workflow.long_episode_s + self.transit_s

    @cached_property
    def unflushed_s(self) -> float:
        """How long a record that is stored may wait for a flush, and be lost meanwhile."""
        return max((cause.unflushed_s for cause in self.causes), default=0.0)

    @cached_property
    def calm(self) -> bool:
        """Whether no hop can overflow or fall behind unless a timed fault makes it."""
        return all(load.calm for load in self.loads.values())

    @cached_property
    def holding_turns(self) -> set[str]:
        """The streams of the causes that, alone or with others, can leave a role with no replica to take its turns."""
        moving = moves_turns(self.layout, self.causes)
        stopped = _by_role(list({writer for cause in moving for writer in cause.stopped_writers}))
        roles = {role for role, count in stopped if count == self.layout.replicas[role]}
        return {cause.stream for cause in moving if any(writer.role in roles for writer in cause.stopped_writers)}

    @cached_property
    def detects_s(self) -> float:
        """The longest time that a route takes to begin avoiding a member."""
        times_s = (each.group.avoids_after_s for each in self.layout.topology.groups())
        return max((each for each in times_s if each < math.inf), default=0.0)

    @cached_property
    def shares_vary(self) -> bool:
        """Whether some hop may be sent any share of a role's records."""
        return not all(each.group.predictable for each in self.layout.topology.groups())

    def routes_around_s(self, hop: str, causes: Collection[Cause]) -> float:
        """Say how soon every instance of a hop avoids what these causes make refuse. It may be never."""
        route, harms = self.loads[hop].hop.to, [cause.fault.harm for cause in causes]
        if isinstance(route, str) or any(harm.selective or harm.delay for harm in harms):
            return math.inf
        refusing = [part for cause in causes for part in cause.refusing if part.sort != "agent"]
        down = {part.name for part in refusing if part.sender is None}
        for sender in (part for part in self.layout.components if part.sort == "hop" and part.name == hop):
            cut_off = down | {part.name for part in refusing if part.sender == sender}
            if not any(cut_off.isdisjoint(destinations(member)) for member in route.members):
                return math.inf
        return route.avoids_after_s if all(isinstance(member, str) for member in route.members) else math.inf

    def senders_to(self, names: Collection[str]) -> set[str]:
        """Name the hops that write directly to any of these stores or hops."""
        return {name for name, load in self.loads.items() if not set(load.hop.destinations).isdisjoint(names)}

    def before(self, names: Collection[str]) -> set[str]:
        """Name the hops whose records can come to any of these stores or hops."""
        found: set[str] = set()
        for name, load in reversed(self.loads.items()):
            if any(each in names or each in found for each in load.hop.destinations):
                found.add(name)
        return found

    def behind(self, hops: Collection[str]) -> set[str]:
        """Name the hops that these hops' records can come to."""
        found: set[str] = set()
        for name, load in self.loads.items():
            if name in hops or name in found:
                found.update(each for each in load.hop.destinations if each in self.loads)
        return found

    def _load(self, name: str) -> Load:
        layout, workflow, arrivals = self.layout, self.setup.workflow, self.setup.arrivals
        topology, senders = layout.topology, sorted(self.senders_to([name]))
        instances = [
            writers for part, writers in layout.writers_through.items() if part.sort == "hop" and part.name == name
        ]
        shares = [{role: count / layout.replicas[role] for role, count in _by_role(each)} for each in instances]
        gets_some_turns = any(share < 1 for each in shares for share in each.values())
        uneven = gets_some_turns or workflow.work_varies or workflow.agents.trajectory
        spread = max(arrivals.gap.spread, 1.0 if uneven else 0.0)

        def flow(amount: Callable[[str], float]) -> Flow:
            """Give what the busiest instance gets, from what it can get of each role's part in an episode."""
            mean = max(sum(amount(role) * share for role, share in each.items()) for each in shares)
            return Flow(arrivals.peak_rate * mean, max(sum(map(amount, each)) for each in shares), spread)

        copies = {role: max(self._shares[role][name], topology.copies(role, [name])) for role in layout.roles}
        records = flow(lambda role: copies[role] * workflow.records(role).total)
        size = flow(lambda role: max(1.0, copies[role] * workflow.mean_bytes(role)))
        writes = flow(lambda role: share_sent_to(topology.routes[role], name) * workflow.records(role).writes)
        feeding = {
            sender: max(
                len({layout.instance(sender, writer) for writer in self._via(sender, each)}) for each in instances
            )
            for sender in senders
        }
        batches_per_s = sum(
            instances * share_sent_to(topology.hops[sender].to, name) * self.loads[sender].sent_per_s
            for sender, instances in feeding.items()
        )
        earlier = [self.loads[sender] for sender in senders]
        early_s = max((load.early_s + load.hop.batch.delay + load.sending_s for load in earlier), default=0.0)
        if held_s := max((fault.harm.holds_s for fault in topology.faults), default=0.0):
            batches_per_s += records.rate  # What holds records back may pass them on in pieces of any size.
        return Load(
            topology.hops[name],
            records=records,
            size=replace(size, spread=spread + workflow.size_spread),
            writes=Flow(
                min(writes.rate + batches_per_s, records.rate),
                min(writes.lump + sum(feeding.values()), records.lump),
                spread,
            ),
            early_s=early_s + held_s,
        )

    def _via(self, hop: str, writers: list[Writer]) -> list[Writer]:
        return [writer for writer in writers if self._shares[writer.role][hop]]

    def _longest_delay_s(self, fault: Fault) -> float:
        """A write that hangs never arrives, but a route may send it elsewhere once it has waited."""
        if (delay := fault.harm.delay) is None:
            return fault.harm.holds_s
        if not fault.harm.hangs:
            return delay.longest
        topology = self.layout.topology
        waits_s = [math.inf for route in topology.routes.values() if not isinstance(route, str)]
        waits_s += [hop.timeout for hop in topology.hops.values() if not isinstance(hop.to, str)]
        return min(delay.longest, max(waits_s, default=0.0))

    def _with_answers(self, load: Load) -> Load:
        """Add how its route answers it. The hops behind it have had theirs added."""
        onward = load.hop.destinations
        late = [self.loads[name] for name in onward if name in self.loads and self.loads[name].hop.ack == "delivered"]
        untimed = [cause for cause in self.causes if cause.fault.timing not in TIMED and _targets_any(cause, onward)]
        delays = [delay.longest for cause in untimed if (delay := cause.fault.harm.delay)]
        refusals = [cause for cause in untimed if _is_retried(cause.fault)]
        harms = [cause.fault.harm for cause in self.causes if _targets_any(cause, onward)]
        blocks = any(self.loads[name].hop.queue.when_full == "block" for name in onward if name in self.loads)
        return replace(
            load,
            answer_s=sum(delays) + sum(each.stay_s for each in late),
            refused_at_random=bool(refusals) or any(each.refused_at_random for each in late),
            answered_late=bool(late) or blocks or any(harm.delay for harm in harms),
            may_hang=any(harm.hangs for harm in harms),
            throttled_s=max((harm.retry_after_s for harm in harms), default=0.0),
        )

    def _longest_path_s(self) -> float:
        to_the_end_s: dict[str, float] = {}
        for name, load in reversed(self.loads.items()):
            to_the_end_s[name] = load.stay_s + max(to_the_end_s.get(each, 0.0) for each in load.hop.destinations)
        return max(to_the_end_s.values(), default=0.0)


def _by_role(writers: list[Writer]) -> ItemsView[str, int]:
    return Counter(writer.role for writer in writers).items()


def _is_retried(fault: Fault) -> bool:
    harm = fault.harm
    is_final = fault.timing in FOR_GOOD or harm.rejects_batch or harm.max_age_s < math.inf
    return harm.retried_in_vain or (harm.refuses and not is_final)


def _targets_any(cause: Cause, names: Collection[str]) -> bool:
    return any(part.name in names for part in cause.members if part.sort != "agent")
