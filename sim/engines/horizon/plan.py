"""Which incidents to simulate: a stratum for each kind, sampled with probability in proportion to size."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from logwitness.auditor.rules import AnyRule
from logwitness.base.errors import bad_input
from logwitness.base.streams import Floats, Ints, Stream
from logwitness.sim.engines.horizon.timeline import Condition, Timeline
from logwitness.sim.engines.horizon.window import Window, healthy_window, incident_window
from logwitness.sim.execution.cell import CellSpec

HEALTHY = "no outage"
_MINOR = 0.02
_MOST_KINDS = 12
_FEWEST, _MOST = 4, 200
_HEALTHY_WINDOWS = 16
_LARGEST_WINDOW = 2_000_000
_MOST_SEGMENTS = 20_000


@dataclass
class Stratum:
    kind: str
    harmful: bool
    """Whether the wiring says that it can lose records."""
    incidents: Ints
    sizes: Floats
    """The size of each of its incidents. Healthy time has just one, which is its length."""
    span_s: float
    windows: list[Window] = field(default_factory=list)
    sampled: list[float] = field(default_factory=list)
    """The size of what each window stands for."""


class _StratumName(NamedTuple):
    kind: str
    harmful: bool


def _name(condition: Condition, major_kinds: set[str]) -> _StratumName:
    if condition.harm:
        return _StratumName(condition.kind if condition.kind in major_kinds else "other outages", harmful=True)
    what = "outages" if len(condition.active) < 2 else "overlaps"
    return _StratumName(f"{what} that the wiring covers", harmful=False)


def _strata(timeline: Timeline) -> list[Stratum]:
    harm, typical = timeline.by_incident(timeline.harmful_s), timeline.typical_conditions()
    mass: Counter[str] = Counter()
    for condition, total in zip(timeline.conditions, np.bincount(typical, harm, len(timeline.conditions)), strict=True):
        mass[condition.kind] += total if condition.harm else 0
    major_kinds = {kind for kind, total in mass.most_common(_MOST_KINDS) if total > _MINOR * harm.sum()}
    names = [_name(condition, major_kinds) for condition in timeline.conditions]
    strata = []
    for kind, harmful in sorted(set(names)):
        members = np.flatnonzero(np.array([name == (kind, harmful) for name in names])[typical])
        if len(members):
            spans_s = timeline.spans_s[members]
            strata.append(Stratum(kind, harmful, members, harm[members] if harmful else spans_s, float(spans_s.sum())))
    return strata


def plan(spec: CellSpec, timeline: Timeline, budget: int, own_rules: Mapping[str, AnyRule]) -> list[Stratum]:
    """Share out a budget of episodes: a fifth goes to healthy time, and the rest mostly by harm."""
    seed, strata = spec.workload.seed, _strata(timeline)
    too_frequent = bad_input(
        f"topology {spec.manifest.topology}",
        "its faults are so frequent, or its queues so long, that incidents run into one another",
        "Use `episodes` in place of `horizon`.",
    )
    if len(timeline.first) and (timeline.last - timeline.first).max() > _MOST_SEGMENTS:
        raise too_frequent
    harm = sum(stratum.sizes.sum() for stratum in strata if stratum.harmful)
    for stratum in strata:
        draws, cumulative = Stream(seed, "sample", stratum.kind), np.cumsum(stratum.sizes)
        allowance = budget * (0.7 * cumulative[-1] / harm if stratum.harmful else 0.05)
        spent = 0
        while len(stratum.windows) < _FEWEST or (spent < allowance and len(stratum.windows) < _MOST):
            key = 3 * len(stratum.windows)
            chosen = int(np.searchsorted(cumulative, draws.one(key) * cumulative[-1]))
            own_seed, phase = int(draws.one(key + 1) * 2**50), draws.one(key + 2)
            window = incident_window(spec, timeline, int(stratum.incidents[chosen]), own_seed, phase)
            if window.size > _LARGEST_WINDOW:
                raise too_frequent
            stratum.windows.append(replace(window, own_rules=own_rules))
            stratum.sampled.append(float(stratum.sizes[chosen]))
            spent += window.size

    healthy_s = max(0.0, timeline.total_s - float(timeline.spans_s.sum()))
    healthy = Stratum(HEALTHY, False, np.zeros(0, np.int64), np.array([healthy_s]), healthy_s)
    draws = Stream(seed, HEALTHY)
    length_s = spec.workload.arrivals.duration_s(max(1, budget // 5 // _HEALTHY_WINDOWS))
    for n in range(_HEALTHY_WINDOWS):
        window = healthy_window(spec, timeline, length_s, int(draws.one(2 * n) * 2**50), draws.one(2 * n + 1))
        healthy.windows.append(replace(window, own_rules=own_rules))
        healthy.sampled.append(length_s)
    return [*strata, healthy]
