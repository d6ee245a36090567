"""Which incidents to simulate: a stratum for each kind, sampled with probability in proportion to size."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from logwitness.auditor.rules import RULES, AnyRule
from logwitness.base.errors import bad_input
from logwitness.base.streams import Floats, Ints, Stream
from logwitness.base.yamlfile import KeyPath
from logwitness.sim.engines.horizon.timeline import Timeline
from logwitness.sim.engines.horizon.window import Window, healthy_window, incident_window
from logwitness.sim.execution.cell import CellSpec
from logwitness.sim.scenario.load import Scenario
from logwitness.sim.scenario.settings import Setup
from logwitness.sim.wiring.queues import Queues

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
    """Of each of its incidents. For healthy time, one number: its length."""
    span_s: float
    windows: list[Window] = field(default_factory=list)
    sampled: list[float] = field(default_factory=list)
    """The size of what each window stands for."""


def obstacles(setup: Setup) -> Iterator[tuple[KeyPath, str]]:
    """What a horizon cannot be sampled with: anything whose effect is not local in time."""
    if not setup.interarrival.mean:
        yield ("interarrival",), "episodes that all start at once"
    if setup.audit.threshold == "tuned":
        yield ("audit", "threshold"), "a tuned threshold"
    for index, rule in enumerate(setup.audit.rules):
        if hasattr(RULES[rule], "fit"):
            yield ("audit", "rules", index), f"`{rule}`, which learns from a whole log"
    for name, topology in setup.topologies.items():
        for index, fault in enumerate(topology.faults):
            wipes_a_store = fault.kind == "wipe" and (fault.stores or fault.domains)
            if (
                fault.at is not None
                or wipes_a_store
                or fault.kind in ("retention", "stuck")
                or fault.capacity is not None
            ):
                what = (
                    "a scripted fault"
                    if fault.at is not None
                    else f"this `{fault.kind}`, whose harm reaches far in time"
                )
                yield ("topologies", name, "faults", index), what
        for hop, load in Queues(setup, name).loads.items():
            if load.utilisation >= 1:
                yield ("topologies", name, "hops", hop), "a hop that cannot keep up even when all is well"


def require_supported(scenario: Scenario) -> None:
    problems = [
        scenario.document.problem(
            path, f"`horizon` cannot be sampled with {what}", "Use `episodes`, which simulates them all."
        )
        for variant in scenario.variants
        if variant.setup.horizon
        for path, what in obstacles(variant.setup)
    ]
    if problems:
        raise scenario.document.fail(problems)


def _strata(timeline: Timeline) -> list[Stratum]:
    harm, typical = timeline.by_incident(timeline.harmful_s), timeline.typical_conditions()
    mass: Counter[str] = Counter()
    for condition, total in zip(timeline.conditions, np.bincount(typical, harm, len(timeline.conditions)), strict=True):
        mass[condition.kind] += total * bool(condition.harm)
    major = {kind for kind, total in mass.most_common(_MOST_KINDS) if total > _MINOR * harm.sum()}
    names = [
        (each.kind if each.kind in major else "other outages", True)
        if each.harm
        else ("outages that the wiring covers" if len(each.active) < 2 else "overlaps that the wiring covers", False)
        for each in timeline.conditions
    ]
    strata = []
    for kind, harmful in sorted(set(names)):
        members = np.flatnonzero(np.array([name == (kind, harmful) for name in names])[typical])
        if len(members):
            spans_s = timeline.spans_s[members]
            strata.append(Stratum(kind, harmful, members, harm[members] if harmful else spans_s, float(spans_s.sum())))
    return strata


def plan(spec: CellSpec, timeline: Timeline, budget: int, own_rules: Mapping[str, AnyRule]) -> list[Stratum]:
    """`budget` is in episodes. A fifth goes to healthy time, and the rest mostly by harm."""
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
    healthy, draws = (
        Stratum(HEALTHY, False, np.zeros(0, np.int64), np.array([healthy_s]), healthy_s),
        Stream(seed, HEALTHY),
    )
    length_s = max(1, budget // 5 // _HEALTHY_WINDOWS) * spec.workload.interarrival.mean
    for n in range(_HEALTHY_WINDOWS):
        window = healthy_window(spec, timeline, length_s, int(draws.one(2 * n) * 2**50), draws.one(2 * n + 1))
        healthy.windows.append(replace(window, own_rules=own_rules))
        healthy.sampled.append(length_s)
    return [*strata, healthy]
