"""A store on a real server. It does to the server what the faults say, and notes when that was really down."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile

from logwitness.base.record import Record, encode_records
from logwitness.sim.engines.drill.acts import Act
from logwitness.sim.engines.drill.freeze import Freeze
from logwitness.sim.engines.drill.pace import RealTimeClock
from logwitness.sim.engines.drill.plan import StoreFiring
from logwitness.sim.engines.drill.server import POLL_S, Server
from logwitness.stores.backends.verified import using_store
from logwitness.stores.ledger import Ledger
from logwitness.stores.parts import ACCEPTED, Answer, Checked, Reply, ids_of
from logwitness.stores.runtime.sending import Steps
from logwitness.stores.store import RunningStore
from logwitness.stores.unflushed import FlushTimer

VANISHED = "vanished"
"""The cause of the loss of a record that a real server had acknowledged, and lost with no fault to explain it."""
_INSTANT_S = 1e-9
"""It puts two things of one moment in order for the prediction, and is too short to move a draw that goes by time."""
_ROUNDING_S = 1e-11
_RETURN_EARLY_S, _ONSET_EARLY_S, _THAW_EARLY_S = 3 * _ROUNDING_S, 2 * _ROUNDING_S, _ROUNDING_S
"""A change is noted just before its moment. A thaw comes last, since the writes that it lets go meet all the others."""


class RealStore(RunningStore, Checked):
    def __init__(
        self,
        server: Server,
        planned: Iterable[StoreFiring],
        timer: FlushTimer | None,
        clock: RealTimeClock,
        ledger: Ledger,
    ) -> None:
        """The server is ready. There is a `timer` if it is to be flushed now and then."""
        super().__init__(server.store, server.backend, ledger)
        self.server, self.timer, self.clock = server, timer, clock
        self.observed: list[StoreFiring] = []
        """When it was down. They never overlap: a fault that begins during another takes over from it."""
        self._to_come = deque(sorted(planned, key=lambda firing: firing.start_s))
        self._active: list[StoreFiring] = []
        """The planned firings that have begun and are not over."""
        self._down: StoreFiring | None = None
        """The firing that is being observed. It lasts until the server answers again."""
        self._freeze: Freeze | None = None
        self._acknowledged: list[int] = []
        self._erased_by = VANISHED
        self._flush_at_s = math.inf
        self._tried_at_s = self._stays_up_until_s = 0.0
        for firing in self._to_come:
            for time_s in (firing.start_s - 2 * _INSTANT_S, firing.start_s, firing.end_s):
                self._wake_at(time_s)

    # As a store

    def offer(self, batch: list[Record]) -> Answer:
        self._catch_up()
        if self._down is None:
            with using_store(self.name):
                self.backend.append(encode_records(batch))
            return self._acknowledge(batch)
        self.ledger.drop(batch, self.name, self._down.cause.fault.kind)
        if self._freeze is None:
            return Reply(retry=batch, rejected=[])
        self._freeze.write(batch, answer := self.clock.event())
        return answer

    def down_since_s(self, at_s: float) -> float:
        self._catch_up()
        firings = [*self.observed, self._down] if self._down else self.observed
        refusing = (each for each in reversed(firings) if each.act is not Act.FREEZE)
        return next((each.start_s for each in refusing if each.start_s <= at_s < each.end_s), math.inf)

    def close(self) -> None:
        """Bring the server back, so that the auditor can read it. Writes that still wait are not sent."""
        with using_store(self.name):
            if self._freeze:
                for write in self._freeze.writes:
                    write.sent.cancel()
                self._thaw(self._freeze)
            elif self._down:
                self._wait_for_return()
        self.ledger.drop_ids(self._acknowledged, self.name, VANISHED)  # Unless they are then read back.

    def _acknowledge(self, batch: list[Record]) -> Reply:
        self._acknowledged += ids_of(batch)
        if self.timer and self._flush_at_s == math.inf:
            self._flush_at_s = self.timer.next_after(self.clock.now)
            self._wake_at(self._flush_at_s)
        return ACCEPTED

    # What is due

    def _wake_at(self, time_s: float) -> None:
        if time_s < math.inf:
            self.clock.timeout(max(0.0, time_s - self.clock.now)).callbacks.append(lambda _: self._catch_up())

    def _catch_up(self) -> None:
        now = self.clock.now + _ROUNDING_S
        with using_store(self.name):
            if self._freeze and (self._freeze.planned.end_s <= now or self._is_about_to_stop(now)):
                self._thaw(self._freeze)
            if self._down is None and self._flush_at_s <= now:
                self.server.flush()
                self._flush_at_s = math.inf
            if now >= self._stays_up_until_s:
                self._follow_the_plan(now)

    def _follow_the_plan(self, now: float) -> None:
        while self._to_come and self._to_come[0].start_s <= now:
            self._active.append(firing := self._to_come.popleft())
            if firing.act.ends_the_process:
                self._take_down(firing, _onset_s(max(firing.start_s, self._stays_up_until_s)))
        self._active = [firing for firing in self._active if firing.end_s > now]
        if any(firing.act.ends_the_process for firing in self._active):
            return
        if self._down and not self._freeze:
            self._go_on_starting()
        if self._active and not self._down and not self._is_about_to_stop(now):
            self._begin_freeze(self._active[0])

    def _is_about_to_stop(self, now: float) -> bool:
        """A frozen server cannot shut down, so it is thawed just before."""
        due = takewhile(lambda firing: firing.start_s <= now + 2 * _INSTANT_S, self._to_come)
        return any(firing.act in (Act.STOP, Act.RESTART) for firing in due)

    # Going down and coming back

    def _take_down(self, firing: StoreFiring, start_s: float) -> None:
        kind = firing.cause.fault.kind
        if self._freeze:
            self._freeze.kill()
            self._end_freeze(self._freeze, start_s + _INSTANT_S, failed_by=kind)
        elif self._down and self._down.act is Act.STOP and self.server.never_flushes:
            self._wait_for_return()  # It has memory to lose or to keep.
        elif self._down:
            self._end_firing(start_s)

        if self.server.connection and firing.act in (Act.STOP, Act.RESTART):
            self.server.stop(keep_memory=firing.act is Act.STOP or not self.server.never_flushes)
        else:
            self.server.kill()
        if firing.act is Act.WIPE:
            self.server.wipe()
        self.server.disconnect()
        self._down, self._flush_at_s = replace(firing, start_s=start_s, end_s=math.inf), math.inf
        if firing.act is not Act.STOP:
            self._erased_by = kind

    def _go_on_starting(self) -> None:
        """It is tried once at each moment, so that it is either up or down for all the writes of that moment."""
        if self.name not in self.clock.starting:
            self.server.start()
            self.clock.starting.add(self.name)
            self.clock.process(self._poll())
        elif self.clock.now > self._tried_at_s + _ROUNDING_S and self.server.try_to_connect():
            self._note_return()
        self._tried_at_s = self.clock.now

    def _poll(self) -> Steps:
        while self.name in self.clock.starting:
            yield self.clock.timeout(POLL_S)
            self._catch_up()

    def _wait_for_return(self) -> None:
        self.server.wait_until_ready()
        self._note_return()

    def _note_return(self) -> None:
        """A server loses its latest records first, so their number tells which are gone."""
        kept = self.server.count()
        self.ledger.drop_ids(self._acknowledged[kept:], self.name, self._erased_by)
        del self._acknowledged[kept:]
        self._erased_by = VANISHED
        self._end_firing(self.clock.now - _RETURN_EARLY_S)
        if self.timer:
            self.timer.restart(self.clock.now)

    def _end_firing(self, end_s: float) -> None:
        assert self._down
        self.observed.append(replace(self._down, end_s=end_s))
        self.clock.starting.discard(self.name)
        self._down = None

    # Standing still

    def _begin_freeze(self, firing: StoreFiring) -> None:
        self._freeze = Freeze(self.server, firing)
        self._down = replace(firing, start_s=_onset_s(self.clock.now), end_s=math.inf)
        if self._flush_at_s <= firing.end_s and self._flush_at_s < math.inf:
            self._freeze.flush()
            self._flush_at_s = math.inf

    def _thaw(self, freeze: Freeze) -> None:
        """It then stays up for an instant, in which the senders that waited hear their answers."""
        freeze.thaw()
        self._end_freeze(freeze, self.clock.now - _THAW_EARLY_S, failed_by=freeze.planned.cause.fault.kind)
        self._stays_up_until_s = self.clock.now + _INSTANT_S
        self._wake_at(self._stays_up_until_s)

    def _end_freeze(self, freeze: Freeze, end_s: float, failed_by: str) -> None:
        self._freeze = None
        self._end_firing(end_s)
        for write in freeze.writes:
            if write.was_taken:
                write.answer.succeed(self._acknowledge(write.batch))
            else:
                self.ledger.drop(write.batch, self.name, failed_by)
                write.answer.succeed(Reply(retry=write.batch, rejected=[]))


def _onset_s(moment_s: float) -> float:
    return max(0.0, moment_s - _ONSET_EARLY_S)
