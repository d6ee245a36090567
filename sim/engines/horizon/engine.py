"""A scenario with a horizon, from timelines to results."""

from collections.abc import Mapping, Sequence
from typing import Any

from logwitness.auditor.rules import AnyRule
from logwitness.base.streams import Stream
from logwitness.sim.engines.horizon.plan import plan
from logwitness.sim.engines.horizon.timeline import Timeline
from logwitness.sim.engines.horizon.weighting import Weighted
from logwitness.sim.engines.horizon.window import LOSS
from logwitness.sim.execution.cell import CellSpec
from logwitness.sim.execution.plan import cell_spec
from logwitness.sim.execution.workers import Workers
from logwitness.sim.results.intervals import FEW_EVENTS, subtract
from logwitness.sim.results.metrics import EVIDENCE_METRICS, MEASURES, RULE_METRICS, ceiling, key
from logwitness.sim.results.model import Contribution, Firing, Horizon, Loss, Miss, Outcome, Row
from logwitness.sim.scenario.load import Variant
from logwitness.sim.wiring.weak_points import WeakPoints
from logwitness.stores.causes import expand

TARGETS = (1e-2, 1e-3, 1e-4, 1e-5)


def _weigh(
    variant: Variant, topology: str, workers: Workers, own_rules: Mapping[str, AnyRule]
) -> tuple[CellSpec, Weighted]:
    setup = variant.setup
    seed = int(Stream(0, "horizon", setup.seeds).one(0) * 2**50)
    spec, timeline = cell_spec(variant, topology, seed, own_rules), Timeline(setup, topology, seed)
    strata = plan(spec, timeline, setup.sample, own_rules)
    windows = [window for stratum in strata for window in stratum.windows]
    done = dict(workers.run(windows))
    sums = iter(done[index] for index in range(len(windows)))

    rare = [
        point for point in WeakPoints(setup, topology).found if (point.incidents or 1) * timeline.total_s < FEW_EVENTS
    ]
    unseen = sum(
        (point.incidents or 0) * (timeline.lead_s + timeline.tail_s) + 2 * (point.share or 0)
        for point in rare
        if point.incidents
    )
    untimed = [cause for cause in expand(spec.layout) if cause.fault.timing != "random"]
    quiet = not (setup.record_loss or setup.agents.withhold or untimed) and timeline.queues.roomy
    return spec, Weighted(
        timeline, strata, [[next(sums) for _ in stratum.windows] for stratum in strata], unseen, quiet
    )


def sample_variant(
    variant: Variant, workers: Workers, own_rules: Mapping[str, AnyRule], targets: Sequence[float]
) -> tuple[list[Row], list[Outcome]]:
    rows, outcomes, baseline = list[Row](), list[Outcome](), None
    for topology in variant.setup.topologies:
        spec, weighted = _weigh(variant, topology, workers, own_rules)
        own = _rows(variant, spec, weighted)
        outcomes.append(_outcome(variant, spec, weighted, own[0], baseline, sorted({*TARGETS, *targets}, reverse=True)))
        rows, baseline = rows + own, baseline or own[0]
    return rows, outcomes


def _rows(variant: Variant, spec: CellSpec, weighted: Weighted) -> list[Row]:
    manifest, rows = spec.manifest, []
    simulated = sum(window.size for stratum in weighted.strata for window in stratum.windows)
    for rule in manifest.rules:
        names = {metric: key(rule, metric) for metric in (*EVIDENCE_METRICS, *RULE_METRICS)}
        metrics: dict[str, Any] = {
            m: weighted.estimate(name, ceiling(name, manifest.beliefs.costs)) for m, name in names.items()
        }
        rows.append(
            Row(topology=manifest.topology, parameters=variant.parameters, rule=rule, episodes=simulated, **metrics)
        )
    return rows


def _outcome(
    variant: Variant, spec: CellSpec, weighted: Weighted, row: Row, baseline: Row | None, targets: list[float]
) -> Outcome:
    timeline, faults = weighted.timeline, spec.layout.topology.faults
    names = sorted({name for windows in weighted.sums for window in windows for name in window})
    reasons = {name: name.split("\0") for name in names if name.startswith(LOSS)}
    losses = [Loss(place, cause, round(weighted.totals(name)[0])) for name, (_, place, cause) in reasons.items()]
    fired = [0] * len(faults)
    for cause, (starts, _) in zip(timeline.causes, timeline.spells, strict=True):
        fired[cause.index] += len(starts)
    contributions = [
        Contribution(stratum.kind, part.estimate, len(stratum.incidents), len(stratum.windows))
        for stratum, part in zip(weighted.strata, weighted.parts("unjudgeable"), strict=True)
    ]
    return Outcome(
        topology=row.topology,
        parameters=variant.parameters,
        baseline=baseline.topology if baseline else None,
        difference={m: subtract(getattr(row, m), getattr(baseline, m)) for m in EVIDENCE_METRICS} if baseline else {},
        threshold=spec.manifest.beliefs.threshold,
        price=spec.layout.price,
        written=round(weighted.totals("lost")[1]),
        losses=sorted((loss for loss in losses if loss.records), key=lambda loss: -loss.records),
        faults=[
            Firing(fault.label, n, "time") for fault, n in zip(faults, fired, strict=True) if fault.timing == "random"
        ],
        measures={name: weighted.estimate(name) for name in names if name.startswith(MEASURES)},
        horizon=Horizon(
            seconds=timeline.horizon_s,
            drawn=timeline.horizons,
            contributions=sorted(contributions, key=lambda each: -each.unjudgeable.value),
            misses=[
                Miss(target, share) for target, share in zip(targets, weighted.horizons_over(targets), strict=True)
            ],
        ),
    )
