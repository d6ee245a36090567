"""`--require`: a limit that a result's whole interval must keep to."""

from collections.abc import Iterable
from dataclasses import dataclass

from logwitness.base.bound import Bound, parse_bound
from logwitness.base.errors import bad_input, quote, suggest
from logwitness.base.estimate import Estimate
from logwitness.sim.results.metrics import Metric, log_metrics, rule_metrics
from logwitness.sim.results.model import RequirementCheck, Results, Row, Standing


@dataclass(frozen=True)
class Scope:
    """What a requirement is about. It covers every rule and topology unless it names one."""

    metric: Metric
    rule: str | None = None
    topology: str | None = None

    @property
    def name(self) -> str:
        measure = self.metric.name if self.rule is None else f"{self.rule}.{self.metric.name}"
        return measure if self.topology is None else f"{self.topology}:{measure}"

    def covers(self, row: Row) -> bool:
        return self.rule in (None, row.rule) and self.topology in (None, row.topology)


@dataclass(frozen=True)
class Requirement:
    scope: Scope
    bound: Bound

    def standing(self, estimate: Estimate | None) -> Standing:
        if estimate is None or self.bound.holds(estimate.low) != self.bound.holds(estimate.high):
            return "cannot tell"
        return "passes" if self.bound.holds(estimate.low) else "fails"


def parse_requirements(
    texts: str | Iterable[str], topologies: Iterable[str], rules: Iterable[str]
) -> list[Requirement]:
    """Read requirements such as `unjudgeable<0.01%`, `triage.recall>90%` or, for one topology, `mirrored:lost<1%`."""
    topologies, rules, scopes = list(topologies), list(rules), list[Scope]()
    for topology in (None, *topologies):
        scopes += [Scope(metric, None, topology) for metric in log_metrics()]
        scopes += [Scope(metric, rule, topology) for rule in rules for metric in rule_metrics()]
    by_name = {scope.name: scope for scope in scopes}
    amounts = {scope.name for scope in scopes if not scope.metric.is_share}

    requirements = []
    for text in [texts] if isinstance(texts, str) else texts:
        if (named := text.rpartition(":")[0].strip()) and named not in topologies:
            remedy = suggest(named, topologies) if topologies else "Leave the name out."
            raise bad_input(f"--require {text}", f"unknown topology {quote(named)}", remedy)
        bound = parse_bound(text, "--require", by_name, "unjudgeable<0.01%", amounts=amounts)
        requirements.append(Requirement(by_name[bound.name], bound))
    return requirements


def requirements_of(results: Results) -> dict[str, Requirement]:
    """Read back the requirements that results were held to, by their text."""
    texts = {check.requirement for check in results.requirements}
    topologies, rules = {row.topology for row in results.results}, {row.rule for row in results.results}
    return {each.bound.text: each for each in parse_requirements(texts, topologies, rules)}


def check_requirements(requirements: Iterable[Requirement], rows: Iterable[Row]) -> list[RequirementCheck]:
    """Hold each requirement against each topology and setting that it covers, once."""
    requirements = list(requirements)
    checks: dict[tuple[Bound, str, str], RequirementCheck] = {}
    for row in rows:
        for requirement in requirements:
            if requirement.scope.covers(row):
                bound, estimate = requirement.bound, row.metrics[requirement.scope.metric.name]
                checks[bound, row.topology, repr(row.parameters)] = RequirementCheck(
                    bound.text, bound.limit, row.topology, row.parameters, estimate, requirement.standing(estimate)
                )
    return list(checks.values())
