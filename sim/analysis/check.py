"""A scenario looked over without running it."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from logwitness.base.jsonfile import FORMAT
from logwitness.base.text import count, listing
from logwitness.base.units import show_seconds
from logwitness.sim.engines.horizon.engine import require_samplable
from logwitness.sim.results.intervals import FEW_EVENTS
from logwitness.sim.scenario.load import Source, load_scenario
from logwitness.sim.scenario.settings import Setup
from logwitness.sim.wiring.bounds.ranges import ANYTHING, Range
from logwitness.sim.wiring.tampering import DutyCheck, check_duties
from logwitness.sim.wiring.weak_points import WeakPoint, WeakPoints
from logwitness.stores.faults.harm import UNSTATED
from logwitness.stores.topology import MAX_COPIES

_SETTINGS_CHECKED = 12


class TopologyCheck(msgspec.Struct, frozen=True):
    topology: str
    parameters: dict[str, Any]
    price: float
    estimate: float | None
    """The middle of the range, or None if that is so wide that it would be a guess."""
    weak_points: list[WeakPoint]
    range: Range = ANYTHING
    """It holds the unjudgeable share that a run would find. It is 0 to 1 where nothing can be bounded."""
    duties: list[DutyCheck] = []


class Check(msgspec.Struct, frozen=True, kw_only=True):
    """The weak points of each topology, for each of the first settings of a scenario."""

    format: int = FORMAT
    name: str
    settings: int
    topologies: list[TopologyCheck]
    warnings: list[str]


def check(scenario: Source, overrides: Mapping[str, Any] | None = None) -> Check:
    """Validate a scenario, and give each topology's range, weak points and duties. Raises InputError as `run` does."""
    loaded = load_scenario(scenario, overrides)
    require_samplable(loaded)
    checks, warnings = [], loaded.warnings
    for variant in loaded.variants[:_SETTINGS_CHECKED]:
        for name in variant.setup.topologies:
            points = WeakPoints(variant.setup, name)
            bounds, price = points.bounds.range(), points.layout.price
            duties = check_duties(points.wiring)
            checks.append(TopologyCheck(name, variant.parameters, price, bounds.estimate, points.found, bounds, duties))
            warnings += [f"{name}: {warning}" for warning in _warnings(variant.setup, points)]
    if len(loaded.variants) > _SETTINGS_CHECKED:
        warnings.append(
            f"All settings are valid; weak points are for the first {_SETTINGS_CHECKED}. Pick others with --set."
        )
    return Check(
        name=loaded.name, settings=len(loaded.variants), topologies=checks, warnings=list(dict.fromkeys(warnings))
    )


def _warnings(setup: Setup, points: WeakPoints) -> Iterator[str]:
    causes, loads = points.wiring.queues.causes, points.wiring.queues.loads
    harmful = [point for point in points.found if point.incidents and point.range and point.range.high]
    if harmful and not setup.horizon:
        worst = max(harmful, key=lambda point: point.share or 0)
        expected = sum(point.incidents or 0 for point in harmful) * setup.busy_s * len(setup.seeds)
        scripted = any(cause.fault.timing == "scripted" for cause in causes)  # A longer run would dilute it.
        remedy = "Add seeds." if scripted else "Use `horizon` in place of `episodes`, or run for longer."
        if expected < FEW_EVENTS:
            length = f"{count(len(setup.seeds), 'seed')} of {show_seconds(setup.busy_s)}"
            yield (
                f"in its {length}, a run would see about {expected:.2g} outages that darken a duty, such as of "
                f"{listing(worst.parts)}: too few outages to tell anything. {remedy}"
            )
    if busy := [name for name, load in loads.items() if load.utilisation >= 1]:
        yield f"{listing(busy)} cannot keep up with what may be sent to it, so the range has no upper limit."
    if tight := [name for name, load in loads.items() if not load.calm and name not in busy]:
        yield f"{listing(tight)} may fill up, fall behind or time out between outages, so the range has no upper limit."
    if jamming := points.bounds.context.may_jam:
        yield (
            f"{listing(jamming)} may never get over a fault, since retries can bring more copies than it can send, or "
            "a batch that its queue cannot take. So the range has no upper limit."
        )
    if unstated := sorted({cause.fault.kind for cause in causes if cause.fault.harm is UNSTATED}):
        yield f"nothing says how far the harm of {listing(unstated)} reaches, so the worst is assumed."
    topology = points.layout.topology
    if unpredictable := sorted({each.group.name for each in topology.groups() if not each.group.is_stated}):
        yield f"only a run can tell what {listing(unpredictable)} delivers."
    unbounded = [cause.fault.label for cause in causes if cause.fault.harm.holds_s or cause.fault.harm.by_batch_size]
    unbounded += [cause.fault.label for cause in causes if cause.fault.timing == "per_turn"]
    if unbounded and points.bounds.range().high == 1:
        yield f"only a run can tell how much the {listing(list(dict.fromkeys(unbounded)))} takes."
    if points.bounds.too_large:
        yield "its faults are too many and too entangled to be bounded."
    if (copies := topology.most_copies) > MAX_COPIES:
        yield f"its mirrors make {copies:,.0f} copies of each record, and a run takes at most {MAX_COPIES:,}."
    if not points.complete:
        yield "there are more weak points, or larger ones, than are listed."
