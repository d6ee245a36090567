"""Rough times for a topology's queues, from the rates at which records reach them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from logwitness.sim.scenario.settings import Setup
from logwitness.stores.hop import Hop
from logwitness.stores.routes.route import destinations

_WAITS_COUNTED = 10_000
_LONGEST_WAIT_S = 3600.0


@dataclass(frozen=True)
class Load:
    """What reaches one instance of a hop in a second."""

    hop: Hop
    records: float
    size: float
    writes: float

    @property
    def batch_records(self) -> float:
        """In a full batch."""
        batch = self.hop.batch
        return self.records / self.writes if batch.off else min(batch.records, batch.bytes * self.records / self.size)

    @property
    def sent_per_s(self) -> float:
        """Batches, when healthy."""
        batch = self.hop.batch
        by_timer = min(self.writes, 1 / batch.delay) if batch.delay else self.writes
        return max(by_timer, self.records / self.batch_records)

    @property
    def moving(self) -> float:
        """How many senders its throughput alone keeps busy."""
        return self.records / self.hop.throughput.records + self.size / self.hop.throughput.bytes

    @property
    def pass_s(self) -> float:
        """How long a record stays when all is well."""
        hop = self.hop
        return hop.batch.delay + 2 * hop.latency.mean_in_progress + self.moving / self.sent_per_s

    @property
    def utilisation(self) -> float:
        hop = self.hop
        return (hop.latency.mean * self.records / self.batch_records + self.moving) / hop.senders

    @property
    def fill_s(self) -> float:
        queue = self.hop.queue
        return min(queue.records / self.records, queue.bytes / self.size, queue.batches / self.writes)

    @cached_property
    def retry_s(self) -> tuple[float, float]:
        """How long a batch is retried, and the longest wait in that time."""
        retry, total, longest = self.hop.retry, 0.0, 0.0
        for wait in islice(retry.waits(), _WAITS_COUNTED):
            if total + wait * (1 - retry.jitter) > retry.deadline:
                break
            total, longest = total + wait, wait * (1 + retry.jitter)
        else:
            total = total if retry.attempts <= _WAITS_COUNTED else retry.deadline
        return total, longest

    @property
    def backs_up(self) -> bool:
        """Whether its queue grows while its batches are refused. Not if it gives them up faster than they form."""
        retry_s = self.retry_s[0]
        return retry_s == math.inf or self.records * retry_s > self.hop.senders * self.batch_records / 2

    @property
    def holds_s(self) -> float:
        """How much of an outage behind it the hop can make up for."""
        retry_s = self.retry_s[0]
        return self.pass_s + (self.fill_s if self.backs_up else 0.0) + (retry_s if retry_s < math.inf else 0.0)


class Queues:
    def __init__(self, setup: Setup, topology: str) -> None:
        layout, agents = setup.layout(topology), setup.agents
        self.layout = layout
        hops, routes = layout.topology.hops, layout.topology.routes
        rate = 1 / max(setup.interarrival.mean, 1e-9)
        steps = agents.trajectory.steps + 3 if agents.trajectory else 0
        own, sent = agents.fields + agents.receipts + steps, dict[str, float]()
        self.loads: dict[str, Load] = {}
        onward = layout.topology.hop_chain()
        for name in onward:
            roles = [role for role in agents.roles if name in layout.topology.reached_by(role)]
            if not roles:
                continue
            chatter = [agents.chatter[role] for role in roles if role in agents.chatter]
            records = own * len(roles) + sum(each.records for each in chatter)
            size = own * len(roles) * agents.size.mean + sum(each.records * each.size.mean for each in chatter)
            direct = sum(1 + steps + (role in agents.chatter) for role in roles if name in destinations(routes[role]))
            writes = rate * direct + sum(count for other, count in sent.items() if name in onward[other])
            instances = len(layout.select(name, "hop"))
            load = self.loads[name] = Load(
                hops[name], rate * records / instances, rate * max(size, 1) / instances, writes / instances
            )
            sent[name] = load.sent_per_s * instances

        turns = len(agents.roles) + (2 * agents.trajectory.reworks if agents.trajectory else 0)
        episode_s = agents.work.mean_in_progress * turns * (1 if agents.work.shape == "fixed" else 3)
        delays = [3 * fault.delay.mean_in_progress for fault in layout.topology.faults if fault.delay]
        self.pass_s = episode_s + sum(delays) + sum(load.pass_s for load in self.loads.values())
        """From an episode's start until its last record is stored, when all is well."""

    def backs_up(self, hop: str) -> bool:
        """If so, a failed quorum holds up the hop's later records, though some store has taken the first ones."""
        return self.loads[hop].backs_up

    @property
    def recover_s(self) -> float:
        """From the end of a fault until the queues are as they were."""
        total = self.pass_s
        for load in self.loads.values():
            busy = min(load.utilisation, 0.99)
            backlog_s = load.holds_s * busy / (1 - busy) if load.holds_s < math.inf else 0.0
            total += min(load.retry_s[1], _LONGEST_WAIT_S) + backlog_s
        return total

    def settle_s(self, stalled: Iterable[str]) -> float:
        """Until the queues of these hops stop changing how many records they lose."""
        loads = [self.loads[name] for name in stalled]
        return self.pass_s + sum(load.pass_s + load.holds_s if load.holds_s < math.inf else 0.0 for load in loads)

    def holds_s(self, stalled: Iterable[str]) -> float:
        """How much of an outage these hops can make up for. One that blocks for good loses nothing."""
        loads = [self.loads[name] for name in stalled]
        blocks = [load.hop.queue.block_for for load in loads if load.hop.queue.when_full == "block"]
        return sum(load.holds_s for load in loads) + sum(blocks)

    @property
    def roomy(self) -> bool:
        """Whether every queue is mostly empty when all is well."""
        return all(load.utilisation < 0.5 and load.pass_s < load.fill_s / 4 for load in self.loads.values())
