"""The most that hops can save from an outage behind them. The rest of it is surely lost."""

import math

from logwitness.sim.wiring.bounds.context import Context
from logwitness.stores.causes import Cause
from logwitness.stores.faults.timing import TIMED


class Savings:
    def __init__(self, context: Context) -> None:
        self.context, self.queues, self.setup = context, context.queues, context.setup
        self._saves_s = {
            name: min(self._by_patience(name), self._by_room(name), self._by_age(name)) for name in self.queues.loads
        }

    def from_cause_s(self, cause: Cause) -> float:
        """Give the seconds of episodes that can outlive one firing.

        Several causes may have to overlap, each with other hops in front of it. Every hop that saves no more than
        this cause's best is counted, so one of those causes counts them all.
        """
        before = self.context.hops_before(cause)
        down = [part.name for part in cause.refusing if part.sort == "hop"]
        still_up = [self._saves_s[name] for name in before if down.count(name) < self.queues.instances[name]]
        return sum(saves_s for saves_s in self._saves_s.values() if saves_s <= max(still_up, default=-1.0))

    def _causes_at(self, names: list[str]) -> list[Cause]:
        return [cause for cause in self.queues.causes if any(part.name in names for part in cause.members)]

    def _by_age(self, name: str) -> float:
        load = self.queues.loads[name]
        queue = load.hop.queue
        return queue.max_age + load.sending_s + (queue.block_for if queue.when_full == "block" else 0.0)

    def _by_patience(self, name: str) -> float:
        """A hop that gives batches up keeps a record only until those ahead of it have had their turns."""
        load = self.queues.loads[name]
        hop = load.hop
        if min(hop.retry.attempts, hop.retry.deadline) == math.inf:
            return math.inf
        attempt_s = load.sending_s + (hop.timeout if load.answered_late else 0.0)
        turn_s = min(hop.retry.deadline + attempt_s, load.retries.longest_s + _times(hop.retry.attempts, attempt_s))
        turns_ahead = 0.0 if hop.senders == math.inf else self._queued_batches(name) / hop.senders
        blocked_s = hop.queue.block_for if hop.queue.when_full == "block" and turn_s else 0.0
        keeps_s = hop.batch.delay + blocked_s + _times(turns_ahead + 2, turn_s)
        can_halt = any(cause.fault.timing in TIMED and cause.fault.harm.halts for cause in self._causes_at([name]))
        return math.inf if keeps_s and can_halt else keeps_s

    def _queued_batches(self, name: str) -> float:
        load = self.queues.loads[name]
        sends_as_it_fills = load.hop.batch.wake_at is None and not self.queues.before([name])
        if load.batch_records == math.inf or (load.calm and not load.may_fill and sends_as_it_fills):
            return 1.0
        if load.hop.batch.off:
            return min(self._queue_records(name), load.hop.queue.batches)
        return self._queue_records(name) / max(load.batch_records, 1.0)

    def _by_room(self, name: str) -> float:
        """Each episode that it saves takes up one record of its room, and all of them if it keeps whole stretches."""
        hop, roles = self.queues.loads[name].hop, self.queues.layout.roles
        arrivals, replicas = self.setup.arrivals, self.queues.layout.replicas
        if hop.queue.when_full == "block" or self.queues.shares_vary or not arrivals.trough:
            return math.inf
        room = self._queue_records(name) + hop.senders * self._batch_records(name)
        episode_s = (
            arrivals.duration_s(max(replicas.values()) if hop.per in ("replica", "node") else 1) / arrivals.trough
        )
        if not self._keeps_one_stretch(name):
            return room * episode_s * (1 if hop.per == "shared" else len(roles))
        turns = [self.setup.workflow.records(role) for role in roles if self.context.topology.routes[role] == name]
        records = [turn.total - turn.steps for turn in turns]
        squeezed_in = max(records) if hop.queue.pushes_back else 0  # Small writes can fit when large ones do not.
        return (room / (sum(records) if hop.per == "shared" else min(records)) + squeezed_in) * episode_s

    def _keeps_one_stretch(self, name: str) -> bool:
        """Say whether it is sent all that its roles write, and keeps it until it is delivered."""
        topology, load = self.context.topology, self.queues.loads[name]
        sole_route = all(
            route == name or name not in self.queues.layout.reached[role] for role, route in topology.routes.items()
        )
        thinned = self.context.loses_at_source or self._causes_at([name, *topology.routes])
        rejected = any(
            cause.fault.timing not in TIMED or cause.fault.harm.rejects_batch or cause.fault.harm.discards
            for cause in self.queues.causes
        )
        return sole_route and not (thinned or rejected or load.gives_up or load.hop.queue.bytes < math.inf)

    def _queue_records(self, name: str) -> float:
        queue = self.queues.loads[name].hop.queue
        return min(queue.records, self._fitting(queue.bytes), queue.batches * self._write_records(name))

    def _batch_records(self, name: str) -> float:
        batch = self.queues.loads[name].hop.batch
        if batch.off:
            return self._write_records(name)
        return min(batch.records, self._fitting(batch.bytes), self._queue_records(name))

    def _write_records(self, name: str) -> float:
        """Give the most records that can come to a hop in one write."""
        sizes: list[float] = [self.setup.workflow.ids.per_episode]
        for sender in self.queues.before([name]):
            batch = self.queues.loads[sender].hop.batch
            if not batch.off:
                sizes.append(min(batch.records, self._fitting(batch.bytes)))
        return max(sizes)

    def _fitting(self, size: float) -> float:
        """Give the most records that fit in this many bytes. One always does."""
        smallest = min(0.0 if each.spread else each.mean for each in self.setup.workflow.sizes)
        return max(1.0, size / smallest) if smallest else math.inf


def _times(count: float, seconds: float) -> float:
    """Multiply, taking endlessly many times no time to be no time."""
    return count * seconds if seconds else 0.0
