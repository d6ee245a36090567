"""Which hops are still falling behind as the traffic ends, or need longer for its records than it lasts.

Such a hop clears its backlog only because no more episodes come, so the run understates what it would lose.
"""

from collections.abc import Sequence
from typing import NamedTuple

from logwitness.sim.results.model import Backlog
from logwitness.stores.runtime.hop import RunningHop
from logwitness.stores.runtime.pipeline import Pipeline

_LOOKS = 10
_EARLY = 0.05  # As a share of the traffic. What happens before it hardly counts in the results.


class _Look(NamedTuple):
    time_s: float
    held: list[int]
    """How many records each hop had."""


class _Standing(NamedTuple):
    hop: RunningHop
    held: int
    behind_s: float
    rising: bool


class FinalBacklogs:
    def __init__(self, pipeline: Pipeline, traffic_s: float) -> None:
        """`traffic_s` is the mean time over which this many episodes start."""
        self._end_s, self._traffic_s, self._looks = pipeline.period.last_start_s, traffic_s, list[_Look]()
        self._at_the_end: list[_Standing] = []
        self._full_early: set[RunningHop] = set()
        if self._end_s:
            if pipeline.period.busy_until_s - self._end_s <= _EARLY * self._end_s:  # By then every role is at work.
                pipeline.watch(_EARLY * self._end_s, self._note_overflows)
            for halving in range(1, _LOOKS + 1):
                pipeline.watch(self._end_s * (1 - 2**-halving), self._note)
            pipeline.watch(self._end_s, self._judge)

    def growing(self) -> list[Backlog]:
        """List them, once the run is over."""
        found = []
        for hop, held, behind_s, rising in self._at_the_end:
            load = round(hop.gauges.least_sending_s / self._traffic_s, 6)
            backlog = Backlog(hop.name, held, round(behind_s, 6), load, hop.site.stage)
            if rising or backlog.overloaded:
                found.append(backlog)
        return found

    def _note(self, hops: Sequence[RunningHop]) -> None:
        self._looks.append(_Look(hops[0].env.now, [len(hop.held()) for hop in hops]))

    def _note_overflows(self, hops: Sequence[RunningHop]) -> None:
        self._full_early = {hop for hop in hops if hop.gauges.overflowed_s >= 0}

    def _judge(self, hops: Sequence[RunningHop]) -> None:
        """Compare what each hop holds with what it held in the second half of the time for which it has been behind."""
        for number, hop in enumerate(hops):
            since_s, held = self._end_s - hop.behind_s / 2, len(hop.held())
            overflowing = hop.gauges.overflowed_s > since_s
            if overflowing and hop in self._full_early and hop.behind_s >= (1 - _EARLY) * self._end_s:
                continue  # It has been overflowing for nearly all the run, which therefore shows what it loses.
            earlier = next((look.held[number] for look in self._looks if look.time_s >= since_s), held)
            self._at_the_end.append(_Standing(hop, held, hop.behind_s, held > earlier or overflowing))
