"""One topology at work: takes the agents' records in order of time, and says at the end what its faults did."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import simpy

from logwitness.base.record import Record
from logwitness.stores.backends import Backend
from logwitness.stores.causes import expand
from logwitness.stores.faults.fault import KINDS, TIMED
from logwitness.stores.layout import Layout
from logwitness.stores.ledger import Ledger
from logwitness.stores.parts import Part
from logwitness.stores.routes.fanout import ByWriter
from logwitness.stores.runtime.network import Network
from logwitness.stores.runtime.timing import DownIntervals, Drawn, During, draw_intervals

_STEP = attrgetter("time", "role", "replica", "episode")
_TIME = attrgetter("time")


class Clock(simpy.Environment):
    def advance(self, time_s: float) -> None:
        """Run every event up to and including `time_s`, and stop exactly there, which `run` does not promise."""
        queue, step = self._queue, self.step
        while queue and queue[0][0] <= time_s:
            step()
        self._now = max(self._now, time_s)


class Period(NamedTuple):
    """The moments that bound a run."""

    busy_until_s: float
    """About when the agents finish."""
    end_s: float
    audit_at_s: float


class Pipeline:
    def __init__(
        self,
        layout: Layout,
        backends: Mapping[str, Backend],
        ledger: Ledger,
        seed: int,
        period: Period,
        spells: Mapping[str, DownIntervals] | None = None,
    ) -> None:
        """`spells`, by cause's stream, takes the place of drawing the timed faults."""
        self.clock, self.layout, self.period = Clock(), layout, period
        causes = expand(layout)
        self.spells = {
            cause.stream: draw_intervals(cause, seed, period.end_s) if spells is None else spells[cause.stream]
            for cause in causes
            if cause.fault.timing in TIMED
        }
        self.triggers = [
            (cause, During(self.spells[cause.stream]) if cause.stream in self.spells else Drawn(cause, seed))
            for cause in causes
        ]
        self.network = Network(self.clock, layout, list(self.triggers), backends, ledger, seed, period.audit_at_s)
        self._blocking = {role for role in layout.roles if layout.topology.blocks(role)}

        # Where nothing depends on how records are grouped, all writes between two changes of state act as one.
        self._merges = not layout.topology.hops and all(
            KINDS[cause.fault.kind].by_record and cause.fault.timing != "per_write" for cause in causes
        )
        edges = [edge for spells in self.spells.values() for edge in spells]
        self._changes_s: list[float] = np.sort(np.concatenate([*edges, [math.inf]])).tolist()
        entries = self.network.entries
        self._entry: Part = ByWriter(entries) if len(set(entries.values())) > 1 else next(iter(entries.values()))

    def write(self, records: list[Record]) -> simpy.Event | None:
        """Take records, moving the clock on to their times. The result is the last back-pressure met, if any."""
        if self._merges:
            self._write_merged(records)
            return None
        pressure, advance, entries = None, self.clock.advance, self.network.entries
        for (time_s, role, replica, _), step in groupby(records, _STEP):
            if not self._blocking:  # A topology that blocks shares its clock with the agents, who move it.
                advance(time_s)
            answer = entries[role, replica].offer(list(step))
            if role in self._blocking and isinstance(answer, simpy.Event):
                pressure = answer
        return pressure

    def _write_merged(self, records: list[Record]) -> None:
        first = 0
        while first < len(records):
            time_s = _TIME(records[first])
            change_s = self._changes_s[bisect_right(self._changes_s, time_s)]
            last = bisect_left(records, change_s, lo=first, key=_TIME)
            self.clock.advance(time_s)
            self._entry.offer(records[first:last])
            first = last

    def close(self) -> None:
        self.clock.advance(self.period.end_s)
        self.network.close()

    def fired(self, episodes: int) -> list[int]:
        """How often each fault fired: in spells while the agents were busy, or in episodes, records or writes."""
        faults = self.layout.topology.faults
        counts = [0] * len(faults)
        for cause, trigger in self.triggers:
            if isinstance(trigger, During):
                harms_later = cause.fault.at is not None or cause.fault.kind == "wipe"
                until_s = self.period.end_s if harms_later else self.period.busy_until_s
                counts[cause.index] += bisect_right(trigger.starts, until_s)
            elif isinstance(trigger, Drawn) and trigger.timing == "per_episode":
                counts[cause.index] += int((trigger.stream.uniform(np.arange(episodes)) < cause.share).sum())
        for index, effect in self.network.effects:
            if faults[index].timing not in (*TIMED, "per_episode"):
                counts[index] += effect.fired
        return counts
