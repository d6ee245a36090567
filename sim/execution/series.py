"""Cells' scores gathered over seeds into estimates, and set against the baseline."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logwitness.auditor.policy.overview import Overview
from logwitness.base.estimate import Estimate
from logwitness.base.text import count, listing
from logwitness.sim.execution.job import CellTask
from logwitness.sim.execution.truth import Score
from logwitness.sim.results.intervals import Dependence, Sample, difference
from logwitness.sim.results.metrics import EVIDENCE_METRICS, MEASURES, RULE_METRICS, ceiling, key
from logwitness.sim.results.model import Firing, Loss, Outcome, Results, Row
from logwitness.sim.scenario.load import Variant
from logwitness.sim.wiring.queues import Queues
from logwitness.stores.causes import expand


@dataclass
class Series:
    """One topology under one choice of parameters, on every seed."""

    variant: Variant
    topology: str
    orders: Sequence[CellTask]
    scores: Sequence[Score]

    @cached_property
    def fired(self) -> list[int]:
        return [sum(counts) for counts in zip(*(score.fired for score in self.scores), strict=True)]

    @cached_property
    def dependence(self) -> Dependence:
        setup = self.variant.setup
        queues = Queues(setup, self.topology)
        return Dependence.of(expand(queues.layout), self.fired, setup.busy_s, len(self.scores), queues)

    def sample(self, metric: str) -> Sample:
        setup = self.variant.setup
        sums = np.array([score.sums[metric] for score in self.scores]).swapaxes(0, 1)
        top = ceiling(metric, self.orders[0].spec.manifest.beliefs.costs)
        return Sample(sums, self.dependence, setup.episodes * len(self.scores), setup.busy_s, top)

    def estimate(self, metric: str) -> Estimate | None:
        return self.sample(metric).estimate()[0]

    def rows(self) -> list[Row]:
        shared = {metric: self.estimate(metric) for metric in EVIDENCE_METRICS}
        seeds = dict(zip(self.variant.setup.seeds, self.scores, strict=True))
        return [
            Row(
                topology=self.topology,
                parameters=self.variant.parameters,
                rule=rule,
                episodes=self.variant.setup.episodes * len(seeds),
                per_seed=[{"seed": seed, **_values(score, rule)} for seed, score in seeds.items()],
                learned={seed: score.learned[rule] for seed, score in seeds.items() if rule in score.learned},
                **shared,
                **{metric: self.estimate(key(rule, metric)) for metric in RULE_METRICS},
            )
            for rule in self.orders[0].spec.manifest.rules
        ]

    def outcome(self, baseline: "Series") -> Outcome:
        losses: Counter[tuple[str, str]] = Counter()
        for score in self.scores:
            losses.update({(loss.place, loss.cause): loss.records for loss in score.losses})
        faults, beliefs = self.variant.setup.topologies[self.topology].faults, self.orders[0].spec.manifest.beliefs
        overviews = [score.trajectory for score in self.scores if score.trajectory]
        compared = EVIDENCE_METRICS if baseline is not self else ()
        return Outcome(
            topology=self.topology,
            parameters=self.variant.parameters,
            baseline=baseline.topology if compared else None,
            difference={metric: difference(self.sample(metric), baseline.sample(metric)) for metric in compared},
            weak=self.sample("unjudgeable").estimate()[1],
            threshold=beliefs.tuned_threshold or beliefs.threshold,
            price=self.orders[0].spec.layout.price,
            written=sum(score.written for score in self.scores),
            losses=[Loss(place, cause, records) for (place, cause), records in losses.most_common()],
            faults=[Firing(fault.label, fired, fault.unit) for fault, fired in zip(faults, self.fired, strict=True)],
            unfinished=sum(score.unfinished for score in self.scores),
            agents_waited_s=round(sum(score.agents_waited_s for score in self.scores), 6),
            measures={name: self.estimate(name) for name in self.scores[0].sums if name.startswith(MEASURES)},
            trajectory=sum(overviews, Overview()) if overviews else None,
            cells=[order.name for order in self.orders],
        )


def _values(score: Score, rule: str) -> dict[str, float | None]:
    totals = {metric: map(sum, score.sums[key(rule, metric)]) for metric in (*EVIDENCE_METRICS, *RULE_METRICS)}
    return {metric: float(f"{top / bottom:.10g}") if bottom else None for metric, (top, bottom) in totals.items()}


def compare(name: str, variants: Sequence[Sequence[Series]]) -> Results:
    """`variants` holds each choice of parameters' series, the baseline first."""
    outcomes = [series.outcome(group[0]) for group in variants for series in group]
    seeds = variants[0][0].variant.setup.seeds
    return Results(
        name=name,
        method="simulation",
        seeds=list(seeds),
        results=[row for group in variants for series in group for row in series.rows()],
        outcomes=outcomes,
        warnings=_warnings(outcomes, len(seeds)),
    )


def _warnings(outcomes: list[Outcome], seeds: int) -> list[str]:
    warnings = []
    if weak := list(dict.fromkeys(outcome.topology for outcome in outcomes if outcome.weak)):
        warnings.append(
            f"Weak estimate for {listing(weak)}: too few outages struck, so the interval is widened. "
            "Add episodes or seeds, or lengthen interarrival."
        )
    if seeds == 1:
        warnings.append(
            "One seed gives a weak estimate: nothing shows how runs differ. Use five, as in seeds: [1, 2, 3, 4, 5]."
        )
    if unfinished := sum(outcome.unfinished for outcome in outcomes):
        warnings.append(
            f"{count(unfinished, 'episode')} had not finished when the run ended, and their later duties count as "
            "dark. Lengthen drain if that is not what you meant."
        )
    return warnings
