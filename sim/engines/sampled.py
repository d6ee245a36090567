"""Cells' scores gathered over seeds into measurements. Simulation and replay both end here."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec.structs import replace

from logwitness.auditor.policy.overview import Overview
from logwitness.auditor.rules import Fit
from logwitness.base.estimate import Estimate
from logwitness.base.text import count, listing
from logwitness.sim.engines.too_soon import growing_backlogs, too_short_for, too_soon_warnings
from logwitness.sim.execution.readings import together
from logwitness.sim.execution.score import Score
from logwitness.sim.results.builder import Details, Measurement, Quantity, Subject, build_results
from logwitness.sim.results.intervals import Dependence, Sample, difference, mean_wait
from logwitness.sim.results.losses import as_losses, by_reason
from logwitness.sim.results.metrics import UNJUDGEABLE
from logwitness.sim.results.model import Firing, Method, Results
from logwitness.sim.scenario.length import RunLength
from logwitness.sim.scenario.settings import Setup
from logwitness.sim.wiring.queues import Queues


class SampledMeasurement(Measurement):
    def __init__(self, subject: Subject, setup: Setup, scores: Sequence[Score], cells: Sequence[str] = ()) -> None:
        """`scores` has one for each of the setup's seeds, and `cells` names their folders if they have any."""
        self.subject, self.setup, self.scores, self.cells = subject, setup, scores, cells
        self.episodes, self.keys = setup.episodes * len(scores), list(scores[0].sums)
        self.by_seed = dict(zip(setup.seeds, scores, strict=True))
        self.fired = [sum(counts) for counts in zip(*(score.fired for score in scores), strict=True)]
        self.queues = Queues(setup, subject.topology)
        self.dependence = Dependence.of(self.queues, self.fired)

    def _sample(self, quantity: Quantity) -> Sample:
        sums = np.array([score.sums[quantity.key] for score in self.scores]).swapaxes(0, 1)
        return Sample(sums, self.dependence, self.episodes, self.setup.busy_s, quantity.ceiling)

    def estimate(self, quantity: Quantity) -> Estimate | None:
        return self._sample(quantity).estimate().estimate

    def difference(self, quantity: Quantity, baseline: Self) -> Estimate | None:
        """The two met the same episodes, so the difference is paired."""
        return difference(self._sample(quantity), baseline._sample(quantity))

    def per_seed(self, quantities: dict[str, Quantity]) -> list[dict[str, int | float | None]]:
        return [
            {"seed": seed, **{name: _value(score, quantity) for name, quantity in quantities.items()}}
            for seed, score in self.by_seed.items()
        ]

    def learned(self, rule: str) -> dict[int, Fit]:
        return {seed: score.learned[rule] for seed, score in self.by_seed.items() if rule in score.learned}

    def details(self) -> Details:
        faults = self.setup.topologies[self.subject.topology].faults
        overviews = [score.trajectory for score in self.scores if score.trajectory]
        unjudgeable, weak = self._sample(Quantity(UNJUDGEABLE.name)).estimate()
        scripted = self.dependence.scripted
        length = RunLength(self.setup, self.subject.topology)
        return Details(
            weak=weak,
            traffic_s=round(self.setup.busy_s, 6),
            scripted=scripted,
            phased=self.dependence.phased,
            cut_short=bool(length.cut_short),
            under_fault=length.under_fault(),
            too_short_for=too_short_for(length, self.queues),
            unjudgeable_episodes=unjudgeable.times(self.setup.episodes) if scripted and unjudgeable else None,
            waited=self._waited(),
            backlogs=growing_backlogs(self.scores, self.queues),
            written=sum(score.written for score in self.scores),
            losses=as_losses(by_reason(loss for score in self.scores for loss in score.losses)),
            hops=together(each for score in self.scores for each in score.hops),
            faults=[Firing(fault.label, fired, fault.unit) for fault, fired in zip(faults, self.fired, strict=True)],
            unfinished=sum(score.unfinished for score in self.scores),
            agents_waited_s=round(sum(score.agents_waited_s for score in self.scores), 6),
            trajectory=sum(overviews, Overview()) if overviews else None,
            cells=list(self.cells),
        )

    def _waited(self) -> Estimate:
        if not self.queues.layout.topology.can_block:
            return Estimate.exactly(0.0)
        waits_s = [score.agents_waited_s / self.setup.episodes for score in self.scores]
        return mean_wait(waits_s, self.dependence, self.setup.busy_s + self.setup.drain)


def _value(score: Score, quantity: Quantity) -> float | None:
    numerator, denominator = map(sum, score.sums[quantity.key])
    return float(f"{numerator / denominator:.10g}") if denominator else None


def sampled_results(name: str, method: Method, settings: Sequence[Sequence[SampledMeasurement]]) -> Results:
    """Build the results, and warn where the sample is too small or the run too short."""
    results = build_results(name, method, settings, settings[0][0].setup.seeds)
    if method == "replay":  # Recorded agents cannot be held up, and their traffic cannot be made to last longer.
        outcomes = [replace(outcome, waited=None, too_short_for=None) for outcome in results.outcomes]
        results = replace(results, outcomes=outcomes)
    return results.with_warnings(after=_warnings(results))


def _warnings(results: Results) -> list[str]:
    outcomes, warnings = results.outcomes, []
    if weak := [outcome for outcome in outcomes if outcome.weak]:
        names = listing(list(dict.fromkeys(outcome.topology for outcome in weak)))
        scripted = any(outcome.scripted for outcome in outcomes)  # A longer run would dilute it.
        reason, remedy = "it saw too few outages", "Add episodes or seeds, or lengthen interarrival."
        if scripted or any(outcome.phased for outcome in weak):
            remedy = "Add seeds."
            reason += ", or too few seeds drew the time of a batch timer, a flush or a fault that recurs"
        warnings.append(f"Weak estimate for {names}: {reason}, so the interval is widened. {remedy}")
    warnings += too_soon_warnings(outcomes)
    if any(len(row.per_seed) == 1 for row in results.results):
        warnings.append(
            "One seed gives a weak estimate: nothing shows how runs differ. Use five, as in seeds: [1, 2, 3, 4, 5]."
        )
    if unfinished := sum(outcome.unfinished for outcome in outcomes):
        episodes = sum(results.first_row(outcome).episodes for outcome in outcomes)
        warnings.append(
            f"Of {count(episodes, 'episode')} in all seeds, topologies and settings, {unfinished:,} had not finished "
            "when the run ended, and their later duties count as dark. Lengthen drain if that is not what you meant."
        )
    return warnings
