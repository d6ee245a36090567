"""Which differences between topologies are clear. One is clear if its whole 95% interval lies on one side of 0."""

from collections.abc import Sequence
from enum import Enum

from logwitness.base.estimate import Estimate
from logwitness.sim.results.intervals import subtract
from logwitness.sim.results.metrics import UNJUDGEABLE, FindingMetric, LogMetric, finding_metrics
from logwitness.sim.results.model import Outcome, Results

# Exact shares that are equal can still differ in their last digits.
_ROUNDING_OF_SUMS = 1e-13
_ROUNDING_OF_ESTIMATES = 1e-9


class Change(Enum):
    FEWER = "fewer"
    MORE = "more"
    UNCLEAR = "unclear"


def share(results: Results, outcome: Outcome, metric: LogMetric = UNJUDGEABLE) -> Estimate:
    """Give a metric that the results are known to have."""
    estimate = results.first_row(outcome).metrics[metric.name]
    assert estimate is not None
    return estimate


def _direction(difference: Estimate | None, rounding: float) -> Change:
    if difference and difference.high < -rounding:
        return Change.FEWER
    if difference and difference.low > rounding:
        return Change.MORE
    return Change.UNCLEAR


def against_baseline(outcome: Outcome, metric: LogMetric = UNJUDGEABLE) -> Change:
    return _direction(outcome.difference.get(metric.name), _ROUNDING_OF_SUMS)


def compared_findings(outcome: Outcome) -> list[FindingMetric]:
    """List the metrics of the findings that were compared with the baseline's. Older stored results have none."""
    return [metric for metric in finding_metrics() if outcome.difference.get(metric.name)]


def contenders(results: Results, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """List the outcomes of one setting that no other clearly beats, in the share of unjudgeable episodes."""
    shares = {outcome.topology: share(results, outcome) for outcome in outcomes}

    def clearly_beats(one: Outcome, other: Outcome) -> bool:
        """Only differences from the baseline are paired. Other pairs count as independent, so more is unclear."""
        if one.baseline == other.topology:
            return against_baseline(one) is Change.FEWER
        if other.baseline == one.topology:
            return against_baseline(other) is Change.MORE
        mine, theirs = shares[one.topology], shares[other.topology]
        return _direction(subtract(mine, theirs), _ROUNDING_OF_ESTIMATES * theirs.value) is Change.FEWER

    return [outcome for outcome in outcomes if not any(clearly_beats(other, outcome) for other in outcomes)]
