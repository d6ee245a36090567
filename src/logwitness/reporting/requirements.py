"""How results stand against `--require`, each in the unit of its limit."""

from logwitness.base.estimate import Estimate
from logwitness.reporting.figures import show_episodes, show_metric, show_wait
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.periods import RunPeriods, in_each
from logwitness.sim.results.metrics import Metric
from logwitness.sim.results.model import Results
from logwitness.sim.results.requirements import WAITED, Requirement, requirements_of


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
    return show_measure(requirement.scope.metric, estimate)


def show_measure(metric: Metric, estimate: Estimate | None) -> str:
    return show_wait(estimate) if metric is WAITED else show_metric(metric, estimate)
