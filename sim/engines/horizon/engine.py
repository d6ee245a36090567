"""A scenario with a horizon, from timelines to results."""

from collections.abc import Iterable, Iterator, Mapping

from logwitness.auditor.rules import AnyRule
from logwitness.base.estimate import Estimate
from logwitness.base.streams import Stream
from logwitness.sim.engines.horizon.plan import plan
from logwitness.sim.engines.horizon.timeline import Timeline
from logwitness.sim.engines.horizon.weighting import Weighted
from logwitness.sim.engines.obstacles import (
    Obstacle,
    learning_rules,
    refuse_obstacles,
    require_few_copies,
    unpredictable_routes,
)
from logwitness.sim.execution.cell import CellSpec
from logwitness.sim.execution.plan import cell_spec
from logwitness.sim.execution.workers import Workers
from logwitness.sim.results.builder import Details, Measurement, Quantity, build_results
from logwitness.sim.results.intervals import FEW_EVENTS
from logwitness.sim.results.metrics import LOST, UNJUDGEABLE
from logwitness.sim.results.model import Contribution, Firing, Horizon, Loss, Miss, Results
from logwitness.sim.scenario.load import Scenario, Variant
from logwitness.sim.scenario.settings import Setup
from logwitness.sim.wiring.queues import Queues
from logwitness.sim.wiring.weak_points import WeakPoints
from logwitness.stores.causes import expand
from logwitness.stores.ledger import Reason

TARGETS = (1e-2, 1e-3, 1e-4, 1e-5)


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
    for name, topology in setup.topologies.items():
        yield from unpredictable_routes(setup, name)
        far_reaching = {cause.index for cause in expand(setup.layout(name)) if cause.reach_s}
        for index, fault in enumerate(topology.faults):
            at = ("topologies", name, "faults", index)
            if fault.timing == "scripted":
                yield Obstacle(at, "a scripted fault")
            elif index in far_reaching or fault.harm.cumulative:
                yield Obstacle(at, f"this `{fault.kind}`, whose harm reaches far in time")
        for hop, load in Queues(setup, name).loads.items():
            if load.utilisation >= 1:
                yield Obstacle(("topologies", name, "hops", hop), "a hop that cannot keep up even when all is well")


def require_supported(scenario: Scenario) -> None:
    remedy = "Use `episodes`, which simulates them all"
    refuse_obstacles(scenario, obstacles, "`horizon` cannot be sampled with", remedy)
    if scenario.variants[0].setup.horizon:
        require_few_copies(scenario)


def sample_horizons(
    scenario: Scenario, workers: Workers, own_rules: Mapping[str, AnyRule], targets: Iterable[float]
) -> Results:
    """Sample each topology. `targets` are further unjudgeable rates for which to count the periods that miss them."""
    all_targets = sorted({*TARGETS, *targets}, reverse=True)
    settings = [
        [_WeightedMeasurement(variant, name, workers, own_rules, all_targets) for name in variant.setup.topologies]
        for variant in scenario.variants
    ]
    return build_results(scenario.name, "weighted", settings, scenario.variants[0].setup.seeds)


def _unseen_share(setup: Setup, topology: str, timeline: Timeline) -> float:
    """Bound the share of time that is spent in overlaps which are too rare for the timeline to have drawn."""
    return sum(
        point.incidents * (timeline.lead_s + timeline.tail_s) + 2 * (point.share or 0)
        for point in WeakPoints(setup, topology).found
        if point.incidents and point.incidents * timeline.total_s < FEW_EVENTS
    )


def _sample(variant: Variant, spec: CellSpec, workers: Workers, own_rules: Mapping[str, AnyRule]) -> Weighted:
    setup, topology = variant.setup, spec.manifest.topology
    timeline = Timeline(setup, topology, spec.workload.seed)
    strata = plan(spec, timeline, setup.sample, own_rules)
    windows = [window for stratum in strata for window in stratum.windows]
    done = dict(workers.run(windows))
    in_order = iter(done[index] for index in range(len(windows)))
    sums = [[next(in_order) for _ in stratum.windows] for stratum in strata]

    has_untimed_faults = any(cause.fault.timing != "random" for cause in expand(spec.layout))
    quiet = not (setup.record_loss or setup.agents.withhold or has_untimed_faults) and timeline.queues.roomy
    return Weighted(timeline, strata, sums, _unseen_share(setup, topology, timeline), quiet)


class _WeightedMeasurement(Measurement):
    def __init__(
        self, variant: Variant, topology: str, workers: Workers, own_rules: Mapping[str, AnyRule], targets: list[float]
    ) -> None:
        """A timeline is large, so everything is worked out now and only the figures are kept."""
        seed = int(Stream(0, "horizon", variant.setup.seeds).one(0) * 2**50)
        spec = cell_spec(variant, topology, seed, own_rules)
        weighted, self.subject = _sample(variant, spec, workers, own_rules), spec.subject
        self.episodes = sum(window.size for stratum in weighted.strata for window in stratum.windows)
        of_metrics = self.subject.quantities_by_key()
        quantities = [of_metrics.get(key, Quantity(key)) for key in weighted.keys if isinstance(key, str)]
        self._estimates = {each.key: weighted.estimate(each) for each in quantities if weighted.can_bound(each)}
        self.keys = sorted(self._estimates)
        self._details = _details(weighted, of_metrics[UNJUDGEABLE.name], targets)

    def estimate(self, quantity: Quantity) -> Estimate | None:
        return self._estimates[quantity.key]

    def details(self) -> Details:
        return self._details


def _details(weighted: Weighted, unjudgeable: Quantity, targets: list[float]) -> Details:
    timeline, faults = weighted.timeline, weighted.timeline.layout.topology.faults
    reasons = sorted(key for key in weighted.keys if isinstance(key, Reason))
    losses = [Loss(reason.place, reason.cause, round(weighted.totals(reason).numerator)) for reason in reasons]
    fired = [0] * len(faults)
    for cause, intervals in zip(timeline.causes, timeline.intervals, strict=True):
        fired[cause.index] += len(intervals.starts)
    contributions = [
        Contribution(stratum.kind, share.estimate, len(stratum.incidents), len(stratum.windows))
        for stratum, share in zip(weighted.strata, weighted.shares(unjudgeable), strict=True)
    ]
    misses = zip(targets, weighted.horizons_over(unjudgeable, targets), strict=True)
    return Details(
        written=round(weighted.totals(LOST.name).denominator),
        losses=sorted((loss for loss in losses if loss.records), key=lambda loss: -loss.records),
        faults=[
            Firing(fault.label, count, fault.unit)
            for fault, count in zip(faults, fired, strict=True)
            if fault.timing == "random"
        ],
        horizon=Horizon(
            seconds=timeline.horizon_s,
            drawn=timeline.horizons,
            contributions=sorted(contributions, key=lambda each: -each.unjudgeable.value),
            misses=[Miss(target, share) for target, share in misses],
        ),
    )
