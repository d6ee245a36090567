"""A scenario with a horizon, from timelines to results."""

import math
from collections.abc import Iterator, Mapping, Sequence

from logwitness.auditor.rules import AnyRule
from logwitness.base.estimate import Estimate
from logwitness.base.streams import Stream
from logwitness.base.text import listing
from logwitness.sim.engines.horizon.causes import contributions
from logwitness.sim.engines.horizon.incidents import Incidents
from logwitness.sim.engines.horizon.periods import misses
from logwitness.sim.engines.horizon.sampling import enough_sample, sample
from logwitness.sim.engines.horizon.timeline import Timeline
from logwitness.sim.engines.horizon.weighting import Weighted
from logwitness.sim.engines.obstacles import (
    Obstacle,
    faults_per_turn,
    learning_rules,
    refuse_obstacles,
    require_few_copies,
    routes_unless,
)
from logwitness.sim.execution.plan import cell_spec
from logwitness.sim.execution.workers import Workers
from logwitness.sim.results.builder import Details, Measurement, Quantity, build_results
from logwitness.sim.results.intervals import FEW_EVENTS
from logwitness.sim.results.losses import as_losses
from logwitness.sim.results.metrics import LOST, UNJUDGEABLE
from logwitness.sim.results.model import Firing, Horizon, Results
from logwitness.sim.results.requirements import WAITED, Requirement
from logwitness.sim.scenario.load import Scenario, Variant
from logwitness.sim.scenario.settings import MAX_SAMPLE, Setup
from logwitness.sim.wiring.queues import Queues
from logwitness.sim.wiring.weak_points import WeakPoints
from logwitness.stores.faults.timing import TIMED
from logwitness.stores.ledger import Reason

TARGETS = (1e-2, 1e-3, 1e-4, 1e-5)
_WEAK = 2.0  # An interval that reaches past this factor of the estimate.


def obstacles(setup: Setup) -> Iterator[Obstacle]:
    """Yield what a horizon cannot be sampled with, which is anything whose effect is not local in time."""
    if not setup.horizon:
        return
    if setup.arrivals.all_at_once:
        yield Obstacle(("interarrival",), "episodes that all start at once")
    if setup.audit.threshold == "tuned":
        yield Obstacle(("audit", "threshold"), "a tuned threshold")
    for path, rule in learning_rules(setup):
        yield Obstacle(path, f"`{rule}`, which learns from a whole log")
    yield from faults_per_turn(setup)
    for name, topology in setup.topologies.items():
        yield from routes_unless(lambda group: group.is_stated, setup, name)
        queues = Queues(setup, name)
        far_reaching = {cause.index for cause in queues.causes if cause.reach_s}
        in_step = {cause.index for cause in queues.causes if cause.may_keep_step_with_flushes}
        for index, fault in enumerate(topology.faults):
            at = ("topologies", name, "faults", index)
            if fault.timing == "scripted":
                yield Obstacle(at, "a scripted fault")
            elif index in far_reaching or fault.harm.cumulative:
                yield Obstacle(at, f"this `{fault.kind}`, whose harm reaches far in time")
            elif index in in_step:
                yield Obstacle(at, f"this `{fault.kind}`, which may recur in step with a store's flushes")
            elif fault.harm.by_batch_size:
                yield Obstacle(at, f"this `{fault.kind}`, which goes by the size of batches")
            elif fault.harm.delay and not fault.harm.hangs and fault.harm.delay.mean > setup.drain:
                yield Obstacle(at, "a delay that is longer than `drain`", "a longer drain")
        for hop, settings in topology.hops.items():
            if settings.batch.starts_with_run:
                key = ("topologies", name, "hops", hop, "batch", "starts_with_run")
                yield Obstacle(key, "a timer that starts with the run")
        overloaded = [queues.layout.stages[stage].of for stage, load in queues.loads.items() if load.utilisation >= 1]
        for hop in dict.fromkeys(overloaded):
            yield Obstacle(("topologies", name, "hops", hop), "a hop that cannot keep up with what may be sent to it")


def require_samplable(scenario: Scenario) -> None:
    remedy = "Use `episodes`, which simulates them all"
    refuse_obstacles(scenario, obstacles, "`horizon` cannot be sampled with", remedy)


def require_runnable(scenario: Scenario) -> None:
    """Refuse what a run cannot do, with a horizon or without. `check` can still take too many copies."""
    require_samplable(scenario)
    require_few_copies(scenario)


def measure_horizons(
    scenario: Scenario, workers: Workers, own_rules: Mapping[str, AnyRule], requirements: Sequence[Requirement]
) -> list[list["WeightedMeasurement"]]:
    """Sample each topology. The periods that would miss a requirement on the unjudgeable rate are counted too."""
    on_the_rate = [each for each in requirements if each.scope.metric is UNJUDGEABLE]
    return [
        [WeightedMeasurement(variant, name, workers, own_rules, on_the_rate) for name in variant.setup.topologies]
        for variant in scenario.variants
    ]


def sample_horizons(
    scenario: Scenario, workers: Workers, own_rules: Mapping[str, AnyRule], requirements: Sequence[Requirement]
) -> Results:
    settings = measure_horizons(scenario, workers, own_rules, requirements)
    results = build_results(scenario.name, "weighted", settings, scenario.variants[0].setup.seeds)
    weak = {each.subject.topology: each.enough_sample for setting in settings for each in setting if each.weak}
    if not weak:
        return results
    warning = f"Weak estimate for {listing(list(weak))}: too few incidents fit in the sample."
    return results.with_warnings(after=[f"{warning} Try `sample: {min(max(weak.values()), MAX_SAMPLE)}`."])


class WeightedMeasurement(Measurement):
    def __init__(
        self,
        variant: Variant,
        topology: str,
        workers: Workers,
        own_rules: Mapping[str, AnyRule],
        requirements: Sequence[Requirement],
    ) -> None:
        """A timeline is large, so everything is worked out now and only the figures are kept."""
        setup, seed = variant.setup, int(Stream(0, "horizon", variant.setup.seeds).one(0) * 2**50)
        spec, timeline = cell_spec(variant, topology, seed, own_rules), Timeline(setup, topology, seed)
        plan, sums, hops = sample(spec, timeline, workers, own_rules)
        points = WeakPoints(setup, topology)
        weighted = Weighted(plan, sums, _undrawn_share(points, plan.incidents))
        self.subject, self.episodes, self.enough_sample = spec.subject, plan.episodes, enough_sample(plan)

        of_metrics = self.subject.quantities_by_key()
        keys = [key for key in weighted.keys - {WAITED.name} if isinstance(key, str)]
        at_most = {UNJUDGEABLE.name: points.bounds.range().high} if plan.incidents.margins.queues_as_predicted else {}
        self._estimates = {
            quantity.key: weighted.estimate(quantity, at_most.get(quantity.key, math.inf))
            for quantity in (of_metrics.get(key, Quantity(key)) for key in keys)
            if weighted.can_bound(quantity)
        }
        self.keys = sorted(self._estimates)
        rate = self._estimates[UNJUDGEABLE.name]
        self.weak = bool(rate and rate.value and (rate.high > _WEAK * rate.value or rate.low < rate.value / _WEAK))
        self._details = _details(weighted, of_metrics[UNJUDGEABLE.name], requirements) | Details(
            weak=self.weak, hops=hops
        )

    def estimate(self, quantity: Quantity) -> Estimate | None:
        return self._estimates[quantity.key]

    def details(self) -> Details:
        return self._details


def _undrawn_share(points: WeakPoints, incidents: Incidents) -> float:
    """Bound the share of time that is spent in overlaps which are too rare for the timeline to have drawn."""
    timeline = incidents.timeline
    rates = [point.incidents for point in points.found if point.incidents]
    longest_s = max((cause.fault.down.mean_in_progress for cause in timeline.causes), default=0.0)
    return sum(rate for rate in rates if rate * timeline.total_s < FEW_EVENTS) * (incidents.lead_s + longest_s)


def _waited(weighted: Weighted) -> Estimate | None:
    """The waits in incidents that were shortened or left out are worked out, and may be anything up to their bound."""
    incidents = weighted.plan.incidents
    if not incidents.timeline.layout.topology.can_block:
        return Estimate.exactly(0.0)
    unsimulated = incidents.ridden_out.copy()
    for stratum in weighted.strata:
        unsimulated[stratum.incidents] |= not stratum.windows
    likely_s, most_s = (
        float(waits[unsimulated].sum()) / incidents.timeline.total_s
        for waits in (incidents.likely_waits, incidents.most_waits)
    )
    seen = weighted.seen(Quantity(WAITED.name))
    return seen and Estimate.of(seen.value + likely_s, seen.low, seen.high + most_s)


def _details(weighted: Weighted, unjudgeable: Quantity, requirements: Sequence[Requirement]) -> Details:
    timeline, faults = weighted.timeline, weighted.timeline.layout.topology.faults
    losses = {key: weighted.totals(key).numerator for key in weighted.keys if isinstance(key, Reason)}
    fired = [0] * len(faults)
    for cause, intervals in zip(timeline.causes, timeline.intervals, strict=True):
        fired[cause.index] += len(intervals.starts)
    episodes = timeline.setup.episodes_per_period
    targets = sorted({*TARGETS, *(each.limit_as_share(episodes) for each in requirements)}, reverse=True)
    return Details(
        written=round(weighted.totals(LOST.name).denominator),
        losses=as_losses(losses),
        faults=[
            Firing(fault.label, count, fault.unit)
            for fault, count in zip(faults, fired, strict=True)
            if fault.timing in TIMED
        ],
        waited=_waited(weighted),
        horizon=Horizon(
            seconds=timeline.horizon_s,
            drawn=timeline.horizons,
            contributions=contributions(weighted, unjudgeable),
            misses=misses(weighted, unjudgeable, targets),
            episodes=episodes,
        ),
    )
