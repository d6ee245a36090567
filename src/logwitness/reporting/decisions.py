"""Requirements and horizons in the terminal."""

from logwitness.base.estimate import Estimate
from logwitness.base.units import show_percent, show_seconds
from logwitness.reporting.figures import show_count, show_metric, with_interval
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.layout import lines, paragraph, sections, table
from logwitness.reporting.periods import RunPeriods, in_each
from logwitness.sim.results.model import Horizon, Results
from logwitness.sim.results.requirements import WAITED, Requirement, requirements_of

_USUAL_TARGETS = {1e-3, 1e-4}
_CAUSES_SHOWN = 6


def show_episodes(estimate: Estimate | None) -> str:
    return with_interval(estimate, " episodes", show_count)


def show_wait(estimate: Estimate | None) -> str:
    return with_interval(estimate, "", show_seconds)


def show_horizons(results: Results) -> str:
    outcomes = [(outcome, outcome.horizon) for outcome in results.outcomes if outcome.horizon]
    if not outcomes:
        return ""
    labels, (_, horizon) = RowLabels(results), outcomes[0]
    in_all = set.intersection(*({miss.target for miss in each.misses} for _, each in outcomes))
    limits = {each.limit_as_share(horizon.episodes) for each in requirements_of(results).values()}
    asked = limits & in_all or _USUAL_TARGETS
    targets = [f"{miss.target * 100:.3g}% or more" for miss in horizon.misses if miss.target in asked]
    misses = [
        [*labels.of(outcome), *(with_interval(miss.share) for miss in each.misses if miss.target in asked)]
        for outcome, each in outcomes
    ]
    causes = [paragraph(f"{labels.sentence(outcome)}: {_causes(each)}.", "  ", "    ") for outcome, each in outcomes]
    return sections(
        lines(
            f"The share of {show_seconds(horizon.seconds)} periods with an unjudgeable rate of:",
            table([*labels.header, *targets], misses, len(labels.header)),
        ),
        lines("Unjudgeable episodes by the faults behind them, the largest first:", *causes),
    )


def _causes(horizon: Horizon) -> str:
    shares = [(part.kind, part.unjudgeable.value) for part in horizon.contributions if part.unjudgeable.value]
    if rest := shares[_CAUSES_SHOWN:]:
        shares[_CAUSES_SHOWN:] = [("all the rest", sum(share for _, share in rest))]
    return "; ".join(f"{kind} {show_percent(share)}%" for kind, share in shares) or "none was seen"


def requirement_lines(results: Results, periods: RunPeriods) -> list[str]:
    labels, requirements, told = RowLabels(results), requirements_of(results), []
    for check in results.requirements:
        shown = show_against(requirements[check.requirement], check.estimate)
        if check.estimate and requirements[check.requirement].in_episodes:
            shown += f" {in_each(periods.of(check))}"
        line = f"{check.standing.upper()}: {labels.sentence(check)}, {check.condition}: {shown}"
        told.append(f"{line}; {check.why}" if check.why else line)
    return told


def show_against(requirement: Requirement, estimate: Estimate | None) -> str:
    """Write an estimate in the unit of a requirement's limit."""
    if requirement.in_episodes:
        return show_episodes(estimate)
    metric = requirement.scope.metric
    return show_wait(estimate) if metric is WAITED else show_metric(metric, estimate)
