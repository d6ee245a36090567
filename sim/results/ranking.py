"""Which differences between topologies are clear. One is clear if its whole 95% interval lies on one side of 0."""

from collections.abc import Sequence
from enum import Enum

from logwitness.base.estimate import Estimate
from logwitness.base.text import listing
from logwitness.sim.results.intervals import subtract
from logwitness.sim.results.metrics import UNJUDGEABLE, FindingMetric, LogMetric, finding_metrics
from logwitness.sim.results.model import Outcome, RequirementCheck, Results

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


def direction(difference: Estimate | None, rounding: float = _ROUNDING_OF_SUMS) -> Change:
    if difference and difference.high < -rounding:
        return Change.FEWER
    if difference and difference.low > rounding:
        return Change.MORE
    return Change.UNCLEAR


def against_baseline(outcome: Outcome, metric: LogMetric = UNJUDGEABLE) -> Change:
    return direction(outcome.difference.get(metric.name))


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
        return direction(subtract(mine, theirs), _ROUNDING_OF_ESTIMATES * theirs.value) is Change.FEWER

    return [outcome for outcome in outcomes if not any(clearly_beats(other, outcome) for other in outcomes)]


def checks_of(results: Results, outcome: Outcome) -> list[RequirementCheck]:
    subject = (outcome.topology, outcome.parameters)
    return [check for check in results.requirements if (check.topology, check.parameters) == subject]


def passes(results: Results, outcome: Outcome) -> bool:
    """Say whether it was held to some requirement, and meets all that it was held to."""
    return {check.standing for check in checks_of(results, outcome)} == {"passes"}


def winners(results: Results, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """List the best outcomes of one setting, the lowest estimate first.

    With requirements, only the cheapest that pass can win. Of those, it is the ones that no other clearly beats.
    """
    if results.requirements:
        passing = [outcome for outcome in outcomes if passes(results, outcome)]
        outcomes = [outcome for outcome in passing if outcome.price == min(each.price for each in passing)]
    return sorted(contenders(results, outcomes), key=lambda outcome: (share(results, outcome).value, outcome.price))


def on_missing_prices(outcomes: Sequence[Outcome]) -> str:
    """Warn if only some topologies have a price, since the others then count as the cheapest."""
    unpriced = list(dict.fromkeys(outcome.topology for outcome in outcomes if not outcome.price))
    if unpriced and any(outcome.price for outcome in outcomes):
        return f"No price is given for {listing(unpriced)}, which therefore counts as free."
    return ""
