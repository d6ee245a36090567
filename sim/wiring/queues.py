"""The load on each of a topology's hops, from the rates at which the agents write."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from logwitness.sim.scenario.settings import Setup
from logwitness.sim.wiring.load import Flow, Load
from logwitness.stores.causes import Cause, expand
from logwitness.stores.faults.timing import FOR_GOOD, TIMED
from logwitness.stores.routes.route import share_sent_to


class Queues:
    def __init__(self, setup: Setup, topology: str) -> None:
        self.setup, self.layout = setup, setup.layout(topology)
        self.causes = expand(self.layout)
        self.instances = Counter(part.name for part in self.layout.components if part.sort == "hop")
        self._shares = {role: self.layout.topology.load_shares(role) for role in self.layout.roles}
        self.loads: dict[str, Load] = {}
        """The load on each hop that some role's records reach. A hop comes after all that send to it."""
        for name in self.layout.topology.hop_chain():
            if roles := [role for role, shares in self._shares.items() if shares[name]]:
                self.loads[name] = self._load(name, roles)
        for name in reversed(self.loads):
            self.loads[name] = self._with_answers(self.loads[name])

        delays = [delay for fault in self.layout.topology.faults if (delay := fault.harm.delay)]
        self.delayed_s = sum(delay.longest for delay in delays)
        """How late the faults that delay writes may make one."""
        self.transit_s = self.delayed_s + self._longest_path_s()
        """The time from a record's writing until it is stored, while no hop is stalled."""

    @property
    def pass_s(self) -> float:
        """The same from the start of a long episode, for its last record."""
        return self.setup.workflow.long_episode_s + self.transit_s

    @cached_property
    def calm(self) -> bool:
        """Whether no hop can overflow or fall behind unless a timed fault makes it."""
        return all(load.calm for load in self.loads.values())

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

    def _load(self, name: str, roles: list[str]) -> Load:
        topology, workflow, agents = self.layout.topology, self.setup.workflow, self.setup.agents
        hop, senders = topology.hops[name], sorted(self.senders_to([name]))
        replicas = agents.replicas if hop.per == "replica" else 1
        episodes_per_s = self.setup.arrivals.peak_rate / replicas
        uneven = replicas > 1 or agents.work.shape != "fixed" or agents.trajectory
        spread = max(self.setup.arrivals.gap.spread, 1.0 if uneven else 0.0)

        def of_an_episode(amounts: list[float]) -> float:
            return sum(amounts) if hop.per == "shared" else max(amounts)

        copies = {role: max(self._shares[role][name], topology.copies(role, [name])) for role in roles}
        records = of_an_episode([copies[role] * workflow.records(role).total for role in roles])
        size = max(1.0, of_an_episode([copies[role] * workflow.mean_bytes(role) for role in roles]))
        writes = of_an_episode(
            [share_sent_to(topology.routes[role], name) * workflow.records(role).writes for role in roles]
        )
        feeding = {sender: max(1.0, self.instances[sender] / self.instances[name]) for sender in senders}
        batches_per_s = sum(
            instances * share_sent_to(topology.hops[sender].to, name) * self.loads[sender].sent_per_s
            for sender, instances in feeding.items()
        )
        earlier = [self.loads[sender] for sender in senders]
        return Load(
            hop,
            records=Flow(episodes_per_s * records, records, spread),
            size=Flow(episodes_per_s * size, size, spread + workflow.size_spread),
            writes=Flow(
                min(episodes_per_s * writes + batches_per_s, episodes_per_s * records),
                min(writes + sum(feeding.values()), records),
                spread,
            ),
            early_s=max((load.early_s + load.hop.batch.delay + load.sending_s for load in earlier), default=0.0),
        )

    def _with_answers(self, load: Load) -> Load:
        """Add how its route answers it. The hops behind it have had theirs added."""
        onward = load.hop.destinations
        late = [self.loads[name] for name in onward if name in self.loads and self.loads[name].hop.ack == "delivered"]
        untimed = [cause for cause in self.causes if cause.fault.timing not in TIMED and _targets_any(cause, onward)]
        delays = [delay.longest for cause in untimed if (delay := cause.fault.harm.delay)]
        refusals = [cause for cause in untimed if cause.fault.harm.refuses and cause.fault.timing not in FOR_GOOD]
        blocks = any(self.loads[name].hop.queue.when_full == "block" for name in onward if name in self.loads)
        is_slowed = any(cause.fault.harm.delay and _targets_any(cause, onward) for cause in self.causes)
        return replace(
            load,
            answer_s=sum(delays) + sum(each.stay_s for each in late),
            refused_at_random=bool(refusals) or any(each.refused_at_random for each in late),
            answered_late=bool(late) or blocks or is_slowed,
        )

    def _longest_path_s(self) -> float:
        to_the_end_s: dict[str, float] = {}
        for name, load in reversed(self.loads.items()):
            to_the_end_s[name] = load.stay_s + max(to_the_end_s.get(each, 0.0) for each in load.hop.destinations)
        return max(to_the_end_s.values(), default=0.0)


def _targets_any(cause: Cause, names: Collection[str]) -> bool:
    return any(part.name in names for part in cause.members if part.sort != "agent")
