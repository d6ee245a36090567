"""A SimPy environment that can be moved on to an exact time."""

import simpy


class Clock(simpy.Environment):
    def advance(self, time_s: float) -> None:
        """Run every event up to and including `time_s`, and stop exactly there.

        `run(until=...)` cannot do that: it stops before the events of that moment, and at `now + (until - now)`, which
        rounding can put on the other side of the start of an outage. SimPy has no public way to set the time, so this
        sets `_now`. That is why pyproject.toml has an upper bound on SimPy.
        """
        peek, step = self.peek, self.step
        while peek() <= time_s:
            step()
        if time_s > self._now:
            self._now = time_s
