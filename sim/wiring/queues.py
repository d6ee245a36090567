"""Rough times for a topology's queues, from the rates at which records reach them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from logwitness.sim.scenario.settings import Setup
from logwitness.stores.hop import Hop
from logwitness.stores.layout import Layout
from logwitness.stores.routes.route import share_sent_to

_WAITS_COUNTED = 10_000
_LONGEST_WAIT_S = 3600.0


class Retries(NamedTuple):
    total_s: float
    """How long a batch is retried before it is given up."""
    longest_wait_s: float


@dataclass(frozen=True)
class Load:
    """What reaches one instance of a hop in a second."""

    hop: Hop
    records: float
    size: float
    writes: float

    @property
    def batch_records(self) -> float:
        """The number of records in a full batch."""
        batch = self.hop.batch
        return self.records / self.writes if batch.off else min(batch.records, batch.bytes * self.records / self.size)

    @property
    def sent_per_s(self) -> float:
        """The batches that it sends in a second, when all is well."""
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
    def retries(self) -> Retries:
        retry, total, longest = self.hop.retry, 0.0, 0.0
        for wait in islice(retry.waits(), _WAITS_COUNTED):
            if total + wait * (1 - retry.jitter) > retry.deadline:
                break
            total, longest = total + wait, wait * (1 + retry.jitter)
        else:
            total = total if retry.attempts <= _WAITS_COUNTED else retry.deadline
        return Retries(total, longest)

    @property
    def backs_up(self) -> bool:
        """Whether its queue grows while its batches are refused. Not if it gives them up faster than they form."""
        retry_s = self.retries.total_s
        return retry_s == math.inf or self.records * retry_s > self.hop.senders * self.batch_records / 2

    @property
    def holds_s(self) -> float:
        """How much of an outage behind it the hop can make up for."""
        retry_s = self.retries.total_s
        return self.pass_s + (self.fill_s if self.backs_up else 0.0) + (retry_s if retry_s < math.inf else 0.0)


def _loads(setup: Setup, layout: Layout) -> dict[str, Load]:
    topology, workflow, rate = layout.topology, setup.workflow, setup.arrivals.peak_rate
    shares = {role: topology.load_shares(role) for role in layout.roles}
    loads: dict[str, Load] = {}
    batches_per_s: dict[str, float] = {}
    for name in topology.hop_chain():
        records = sum(shares[role][name] * workflow.records(role).total for role in layout.roles)
        if not records:
            continue
        size = sum(shares[role][name] * workflow.mean_bytes(role) for role in layout.roles)
        from_agents = sum(
            share_sent_to(topology.routes[role], name) * workflow.records(role).writes for role in layout.roles
        )
        from_hops = sum(share_sent_to(topology.hops[sender].to, name) * sent for sender, sent in batches_per_s.items())
        instances = len(layout.select(name, "hop"))
        loads[name] = Load(
            topology.hops[name],
            records=rate * records / instances,
            size=rate * max(size, 1) / instances,
            writes=(rate * from_agents + from_hops) / instances,
        )
        batches_per_s[name] = loads[name].sent_per_s * instances
    return loads


class Queues:
    def __init__(self, setup: Setup, topology: str) -> None:
        self.layout = setup.layout(topology)
        self.loads = _loads(setup, self.layout)
        """The load on each hop that some role's records reach."""
        delays = [delay for fault in self.layout.topology.faults if (delay := fault.harm.delay)]
        delayed_s = sum(3 * delay.mean_in_progress for delay in delays)
        self.pass_s = setup.workflow.long_episode_s + delayed_s + sum(load.pass_s for load in self.loads.values())
        """The time from an episode's start until its last record is stored, when all is well."""

    def backs_up(self, hop: str) -> bool:
        """Say whether refused batches hold up the hop's later records, even if some store did take the first ones."""
        return self.loads[hop].backs_up

    @property
    def recover_s(self) -> float:
        """The time from the end of a fault until the queues are as they were."""
        total = self.pass_s
        for load in self.loads.values():
            busy = min(load.utilisation, 0.99)
            backlog_s = load.holds_s * busy / (1 - busy) if load.holds_s < math.inf else 0.0
            total += min(load.retries.longest_wait_s, _LONGEST_WAIT_S) + backlog_s
        return total

    def settle_s(self, stalled: Iterable[str]) -> float:
        """Give the time until the queues of these hops lose records at a steady rate."""
        loads = [self.loads[name] for name in stalled]
        return self.pass_s + sum(load.pass_s + load.holds_s if load.holds_s < math.inf else 0.0 for load in loads)

    def holds_s(self, stalled: Iterable[str]) -> float:
        """Say how much of an outage these hops can make up for. One that blocks for good loses nothing."""
        loads = [self.loads[name] for name in stalled]
        blocks = [load.hop.queue.block_for for load in loads if load.hop.queue.when_full == "block"]
        return sum(load.holds_s for load in loads) + sum(blocks)

    @property
    def roomy(self) -> bool:
        """Whether every queue is mostly empty when all is well."""
        return all(load.utilisation < 0.5 and load.pass_s < load.fill_s / 4 for load in self.loads.values())
