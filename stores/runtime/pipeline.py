"""One topology at work. It takes records in order of time, and says at the end what its faults did."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import simpy

from logwitness.base.record import END, FIELD, RECEIPT, Record
from logwitness.base.streams import Bools
from logwitness.stores.backends import Backend
from logwitness.stores.causes import Cause, expand
from logwitness.stores.down_intervals import DownIntervals
from logwitness.stores.faults.harm import Erases
from logwitness.stores.faults.timing import STOPPING, TIMED
from logwitness.stores.layout import Layout
from logwitness.stores.ledger import Ledger
from logwitness.stores.parts import Part
from logwitness.stores.runtime.clock import Clock
from logwitness.stores.runtime.erasure import Erasures
from logwitness.stores.runtime.hop import RunningHop
from logwitness.stores.runtime.network import ByWriter, Network
from logwitness.stores.runtime.triggers import AfterTurns, Drawn, During
from logwitness.stores.store import RunningStore

_STEP = attrgetter("time", "role", "replica", "episode")
_TIME = attrgetter("time")
_MANY_RETRIES = 20_000
_ENDS_A_TURN = (FIELD, RECEIPT, END)
_JUST_AFTER_S = 1e-6


class Period(NamedTuple):
    """The moments that bound a run."""

    busy_until_s: float
    """The time at which the agents finish, roughly."""
    end_s: float
    audit_at_s: float
    last_start_s: float = 0.0
    """The time at which the last episode starts, if the run stands for traffic that would have gone on."""


class RealStores(NamedTuple):
    """Stores that fail for real, in the place of modelled ones, and the clock that they keep to."""

    clock: Clock
    backends: Mapping[str, Backend]
    make_store: Callable[[str, Backend, Ledger], RunningStore]


class Pipeline:
    def __init__(
        self,
        layout: Layout,
        backends: Mapping[str, Backend],
        ledger: Ledger,
        seed: int,
        period: Period,
        given: Mapping[str, DownIntervals] | None = None,
        erasures: Mapping[str, Bools] | None = None,
        *,
        causes: Sequence[Cause] | None = None,
        real: RealStores | None = None,
    ) -> None:
        """If `given` holds the intervals of the timed causes, by the names of their streams, they are not drawn.

        `erasures` has, for some roles, the episodes in which they will erase the records about their duty.
        `causes` take the place of those of the layout's faults.
        """
        self.clock, self.layout, self.period = real.clock if real else Clock(), layout, period
        causes = expand(layout) if causes is None else causes

        def trigger(cause: Cause) -> During | Drawn:
            if cause.fault.timing == "per_turn":
                return AfterTurns(cause, seed)
            if cause.fault.timing not in TIMED:
                return Drawn(cause, seed)
            return During(cause, cause.draw_intervals(seed, period.end_s) if given is None else given[cause.stream])

        self.triggers = [trigger(cause) for cause in causes]
        self.timed = [trigger for trigger in self.triggers if isinstance(trigger, During)]
        self.on_many_retries: Callable[[float], None] = lambda _: None
        """While retries make one `write` or `close` slow, it hears now and then what share of the period is over."""
        self._retries = 0
        self._erasures = Erasures(layout.topology, erasures or {})
        make_store = real.make_store if real else self._erasures.make_store
        stores = {name: make_store(name, backend, ledger) for name, backend in backends.items()}
        self.network = Network(
            self.clock, layout, self.triggers, stores, ledger, seed, period.audit_at_s, self._count_retry
        )
        self._by_writer = ByWriter(self.network.entries)
        self._blocking_roles = {role for role in layout.roles if layout.topology.blocking_hops(role)}
        self._after_turns_of: dict[tuple[str, int], list[AfterTurns]] = defaultdict(list)
        for each in self.timed:
            if isinstance(each, AfterTurns):
                writers = {writer for part in each.cause.members for writer in layout.writers_through.get(part, ())}
                for writer in writers:
                    self._after_turns_of[writer].append(each)

        # Where nothing depends on how records are grouped, all writes between two changes of state act as one.
        self._merges_writes = (
            not (real or layout.topology.hops)
            and all(written.group.predictable for written in layout.topology.groups())
            and not any(cause.fault.harm.delay for cause in causes)
            and all(cause.fault.harm.by_record and cause.fault.timing != "per_write" for cause in causes)
            and not self._after_turns_of
            and not any(cause.unflushed_stores for cause in causes)
        )
        edges = [edge for timed in self.timed for edge in (timed.starts, timed.ends)]
        self._changes_s: list[float] = np.sort(np.concatenate([*edges, [math.inf]])).tolist()
        entries = set(self.network.entries.values())
        self._entry: Part = entries.pop() if len(entries) == 1 else self._by_writer

    def write(self, records: list[Record]) -> simpy.Event | None:
        """Take records, moving the clock on to their times. Return the last back-pressure that was met, if any."""
        self._retries = 0
        if self._merges_writes:
            self._write_merged(records)
            return None
        pressure, advance, entries = None, self.clock.advance, self._by_writer.parts
        for (time_s, role, replica, _), step in groupby(records, _STEP):
            if not self._blocking_roles:  # A topology that blocks shares its clock with the agents, who move it.
                advance(time_s)
            answer = entries[role, replica].offer(batch := list(step))
            if self._after_turns_of and batch[-1].kind in _ENDS_A_TURN:
                self._end_turn(batch[-1])
            if role in self._blocking_roles and isinstance(answer, simpy.Event):
                pressure = answer
        return pressure

    def _end_turn(self, last: Record) -> None:
        """Faults begin just after the turn, so that what can be sent at once is."""
        triggers = [each for each in self._after_turns_of[last.role, last.replica] if each.fires_after(last)]

        def begin(_: simpy.Event) -> None:
            for trigger in triggers:
                trigger.begin(last, self.clock.now)

        if triggers:
            self.clock.timeout(_JUST_AFTER_S).callbacks.append(begin)

    def erase_at(self, time_s: float, episode: int) -> None:
        """Have an episode's skippers erase what they can just after it ends, so that they catch its last records."""
        after_s = max(0.0, round(time_s, 6) + _JUST_AFTER_S - self.clock.now)
        self.clock.timeout(after_s).callbacks.append(lambda _: self._erasures.carry_out(episode))

    def _write_merged(self, records: list[Record]) -> None:
        first = 0
        while first < len(records):
            time_s = _TIME(records[first])
            change_s = self._changes_s[bisect_right(self._changes_s, time_s)]
            last = bisect_left(records, change_s, lo=first, key=_TIME)
            self.clock.advance(time_s)
            self._entry.offer(records[first:last])
            first = last

    def _count_retry(self) -> None:
        self._retries += 1
        if self._retries % _MANY_RETRIES == 0:
            self.on_many_retries(self.clock.now / self.period.end_s)

    def watch(self, time_s: float, look: Callable[[Sequence[RunningHop]], None]) -> None:
        """Have `look` called with the hops when the clock comes to that time."""
        if self.network.hops:
            self.clock.timeout(time_s - self.clock.now).callbacks.append(lambda _: look([*self.network.hops.values()]))

    def close(self) -> None:
        self.clock.advance(self.period.end_s)
        self.network.close()

    def fired(self, episodes: int) -> list[int]:
        """Count each fault's firings in its own unit. Intervals count while they can still do harm."""
        faults = self.layout.topology.faults
        counts = [0] * len(faults)
        for trigger in self.triggers:
            cause = trigger.cause
            if isinstance(trigger, During):
                erases_all = cause.reaches_back or cause.fault.harm.erases is Erases.DISK
                until_s = self.period.busy_until_s + cause.unflushed_s
                if erases_all or not cause.comes_and_goes:
                    until_s = self.period.end_s
                counts[cause.index] += bisect_right(trigger.starts, until_s)
            elif trigger.timing == "per_episode":
                counts[cause.index] += trigger.episodes_hit(episodes)
        for (index, _), effect in self.network.counted_effects.items():
            if faults[index].timing not in (*STOPPING, "per_episode"):
                counts[index] += effect.fired
        return counts
