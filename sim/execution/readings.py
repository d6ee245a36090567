"""What an operator would have seen of each hop, with its instances and stages taken together."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from logwitness.sim.results.model import HopReadings
from logwitness.stores.component import Component
from logwitness.stores.runtime.hop import RunningHop
from logwitness.stores.runtime.pipeline import Pipeline

_STEPS = 80


class Dashboard:
    def __init__(self, pipeline: Pipeline) -> None:
        self.layout, self.network = pipeline.layout, pipeline.network
        self.step_s = pipeline.period.busy_until_s / _STEPS
        self.depths: dict[str, list[int]] = {name: [] for name in self.layout.written.hops}
        for step in range(1, _STEPS + 1):
            pipeline.watch(step * self.step_s, self._note_depths)

    def _note_depths(self, _: Sequence[RunningHop]) -> None:
        for depths in self.depths.values():
            depths.append(0)
        for part, hop in self.network.hops.items():
            depths = self.depths[part.family]
            depths[-1] = max(depths[-1], hop.gauges.recent_peak)
            hop.gauges.recent_peak = hop.queue.depth

    def readings(self) -> list[HopReadings]:
        """Read the gauges, once the run is over."""
        of_stages, by_faults = [], Counter[Component]()
        for (_, part), effect in self.network.counted_effects.items():
            by_faults[part] += effect.refused
        for part, hop in self.network.hops.items():
            gauges = hop.gauges
            refused = 0 if self.layout.is_inner(part) else gauges.refused + by_faults[part]
            figures = (gauges.peak_records, refused, gauges.retried, round(gauges.oldest_s, 6))
            of_stages.append(HopReadings(part.family, *figures, self.depths[part.family], round(self.step_s, 6)))
        return sorted(together(of_stages), key=lambda each: list(self.depths).index(each.hop))


def together(readings: Iterable[HopReadings]) -> list[HopReadings]:
    """Make one reading of all those of each hop."""
    by_hop: dict[str, list[HopReadings]] = defaultdict(list)
    for each in readings:
        by_hop[each.hop].append(each)
    return [
        replace(
            max(same, key=lambda each: each.peak_records),
            refused=sum(each.refused for each in same),
            retried=sum(each.retried for each in same),
            oldest_s=max(each.oldest_s for each in same),
        )
        for same in by_hop.values()
    ]
