"""A store on a real server. It does to the server what the faults say, and notes when that was really down."""

import math
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import simpy

from logwitness.base.record import Record, encode_records
from logwitness.sim.engines.drill.acts import Act
from logwitness.sim.engines.drill.pace import RealTimeClock
from logwitness.sim.engines.drill.plan import Spell
from logwitness.sim.engines.drill.server import POLL_S, Server
from logwitness.stores.backends.verified import using_store
from logwitness.stores.ledger import Ledger
from logwitness.stores.parts import ACCEPTED, Answer, Checked, Reply, ids_of
from logwitness.stores.runtime.sending import Steps
from logwitness.stores.store import RunningStore
from logwitness.stores.unflushed import FlushTimer

VANISHED = "vanished"
"""The cause of the loss of a record that a real server had acknowledged, and lost with no fault to explain it."""
_INSTANT_S = 1e-6
_ROUNDING_S = 1e-9


class _Waiting(NamedTuple):
    """A write that was sent to a frozen server."""

    batch: list[Record]
    taken: Future[bool]
    answer: simpy.Event


class RealStore(RunningStore, Checked):
    def __init__(
        self, server: Server, planned: Iterable[Spell], timer: FlushTimer | None, clock: RealTimeClock, ledger: Ledger
    ) -> None:
        """The server is ready. There is a `timer` if it is to be flushed now and then."""
        super().__init__(server.store, server.backend, ledger)
        self.server, self.timer, self.clock = server, timer, clock
        self.observed: list[Spell] = []
        """They never overlap: a fault that begins during another takes over from it."""
        self._to_come = deque(sorted(planned, key=lambda spell: spell.start_s))
        self._active: list[Spell] = []
        self._current: Spell | None = None
        self._tried_at_s, self._erased_by = 0.0, VANISHED
        self._flush_at_s = self._frozen_until_s = math.inf
        self._acknowledged: list[int] = []
        self._waiting: list[_Waiting] = []
        self._sender = ThreadPoolExecutor(1)
        for spell in self._to_come:
            self._wake_at(spell.start_s)
            self._wake_at(spell.end_s)

    def offer(self, batch: list[Record]) -> Answer:
        self._catch_up()
        if self._current is None:
            with using_store(self.name):
                self.backend.append(encode_records(batch))
            return self._acknowledge(batch)
        self.ledger.drop(batch, self.name, self._current.cause.fault.kind)
        if not self._frozen:
            return Reply(retry=batch, rejected=[])
        taken = self._sender.submit(self._write_when_it_answers, batch, self._current)
        self._waiting.append(_Waiting(batch, taken, self.clock.event()))
        return self._waiting[-1].answer

    def down_since_s(self, at_s: float) -> float:
        self._catch_up()
        spells = [*self.observed[::-1], *([self._current] if self._current else [])]
        down = (each.start_s for each in spells if each.start_s <= at_s < each.end_s and each.act is not Act.FREEZE)
        return next(down, math.inf)

    def close(self) -> None:
        """Bring the server back, so that the auditor can read it."""
        with using_store(self.name):
            for each in self._waiting:
                each.taken.cancel()
            self._bring_back(math.inf)
        self._sender.shutdown()
        self.ledger.drop_ids(self._acknowledged, self.name, VANISHED)  # Unless they are then read back.

    # Flushes and faults

    @property
    def _frozen(self) -> bool:
        return self._current is not None and not self._current.act.ends_the_process

    def _wake_at(self, time_s: float) -> None:
        if time_s < math.inf:
            self.clock.timeout(max(0.0, time_s - self.clock.now)).callbacks.append(lambda _: self._catch_up())

    def _catch_up(self) -> None:
        """Do all that is due."""
        now = self.clock.now + _ROUNDING_S
        with using_store(self.name):
            if self._frozen and self._frozen_until_s <= now:
                self._thaw(self.clock.now)
            if self._current is None and self._flush_at_s <= now:
                self.server.flush()
                self._flush_at_s = math.inf
            while self._to_come and self._to_come[0].start_s <= now:
                self._active.append(spell := self._to_come.popleft())
                if spell.act.ends_the_process:
                    self._take_down(spell)
            self._active = [spell for spell in self._active if spell.end_s > now]
            if any(spell.act.ends_the_process for spell in self._active):
                return
            if self._current and not self._frozen:
                self._go_on_starting()
            if self._active and self._current is None:
                self._freeze(self._active[0])

    def _take_down(self, spell: Spell) -> None:
        is_violent = spell.act in (Act.KILL, Act.WIPE)
        if self._frozen and is_violent:
            self.server.kill()
            self._end(spell.start_s + _INSTANT_S)
            self._answer_waiting(failed_by=spell)
        elif self._frozen or (self._current and self._current.act is Act.STOP and self.server.never_flushes):
            self._bring_back(spell.start_s - _INSTANT_S)  # It has memory to lose or to keep.
        elif self._current:
            self._end(spell.start_s)
        if self.server.connection and not is_violent:
            self.server.stop(keep_memory=spell.act is Act.STOP or not self.server.never_flushes)
        else:
            self.server.kill()
        if spell.act is Act.WIPE:
            self.server.wipe()
        self.server.disconnect()
        self.clock.starting.discard(self.name)
        self._flush_at_s = math.inf
        self._erased_by = self._erased_by if spell.act is Act.STOP else spell.cause.fault.kind
        self._begin(spell, spell.start_s)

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

    def _bring_back(self, thawed_s: float) -> None:
        """End whatever it is going through, and wait until it is ready."""
        if self._frozen:
            self._thaw(thawed_s)
        elif self._current:
            self.server.wait_until_ready()
            self._note_return()

    def _note_return(self) -> None:
        """A server loses its latest records first, so their number tells which are gone."""
        kept = self.server.count()
        self.ledger.drop_ids(self._acknowledged[kept:], self.name, self._erased_by)
        del self._acknowledged[kept:]
        self._erased_by = VANISHED
        self._end(self.clock.now)
        self.clock.starting.discard(self.name)
        if self.timer:
            self.timer.restart(self.clock.now)

    def _begin(self, spell: Spell, start_s: float) -> None:
        self._current = replace(spell, start_s=start_s, end_s=math.inf)

    def _end(self, end_s: float) -> None:
        assert self._current
        self.observed.append(replace(self._current, end_s=end_s))
        self._current = None

    def _acknowledge(self, batch: list[Record]) -> Reply:
        self._acknowledged += ids_of(batch)
        if self.timer and self._flush_at_s == math.inf:
            self._flush_at_s = self.timer.next_after(self.clock.now)
            self._wake_at(self._flush_at_s)
        return ACCEPTED

    # A frozen server. What is sent to it blocks, so another thread sends it.

    def _freeze(self, spell: Spell) -> None:
        self.server.freeze()
        self._begin(spell, self.clock.now)
        self._frozen_until_s = spell.end_s
        if self._flush_at_s <= spell.end_s:
            self._sender.submit(self.server.flush)
            self._flush_at_s = math.inf

    def _write_when_it_answers(self, batch: list[Record], during: Spell) -> bool:
        if during.act is Act.HANG:  # The write waits for a first answer, and is given up as the fault ends.
            if self._current is during:
                self.server.count()
            if self._current is not during:
                return False
        self.backend.append(encode_records(batch))
        return True

    def _thaw(self, end_s: float) -> None:
        self._end(end_s)
        self.server.thaw()
        self._answer_waiting()

    def _answer_waiting(self, failed_by: Spell | None = None) -> None:
        self._sender.submit(int).result()  # All that was sent before it is then done.
        for batch, taken, answer in self._waiting:
            is_taken = not (taken.cancelled() or taken.exception()) and taken.result()
            if failed_by:
                self.ledger.drop(batch, self.name, failed_by.cause.fault.kind)
            answer.succeed(self._acknowledge(batch) if is_taken else Reply(retry=batch, rejected=[]))
        self._waiting.clear()
