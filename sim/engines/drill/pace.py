"""A clock that keeps to real time."""

import math
import threading
import time

from logwitness.sim.engines.drill.sandbox import HaltedError
from logwitness.stores.runtime.clock import Clock


class RealTimeClock(Clock):
    """It stands still while a server answers, and then catches up, so a busy machine changes the order of nothing.

    Once the traffic is over it skips the time in which nothing happens, unless a server is starting.
    """

    def __init__(self, traffic_s: float, halted: threading.Event) -> None:
        super().__init__()
        self.traffic_s, self._halted = traffic_s, halted
        self.starting: set[str] = set()
        """The stores whose servers are on their way up."""
        self.most_behind_s = 0.0
        self._zero_s: float | None = None

    def step(self) -> None:
        if (next_s := self.peek()) < math.inf:
            self._wait_for(next_s)
        super().step()

    def advance(self, time_s: float) -> None:
        super().advance(time_s)
        self._wait_for(time_s)

    def _wait_for(self, time_s: float) -> None:
        if self._zero_s is None:
            self._zero_s = time.monotonic()
        early_s = self._zero_s + time_s - time.monotonic()
        if time_s <= self.traffic_s:
            self.most_behind_s = max(self.most_behind_s, -early_s)
        elif not self.starting:
            self._zero_s, early_s = self._zero_s - early_s, 0.0
        if self._halted.wait(max(early_s, 0.0)):
            raise HaltedError
