"""`--require`: a limit that a result's whole interval must keep to."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import msgspec

from logwitness.base.bound import Bound, parse_bound, parse_share
from logwitness.base.errors import Invalid, bad_input, quote, suggest
from logwitness.base.estimate import Estimate
from logwitness.base.text import listing
from logwitness.base.units import parse_count, parse_number, parse_seconds, show_seconds
from logwitness.sim.results.metrics import Metric, log_metrics, rule_metrics
from logwitness.sim.results.model import Outcome, RequirementCheck, Results, Row, Standing
from logwitness.sim.scenario.load import Scenario

WAITED = Metric(name="waited", label="waited", ceiling=lambda _: math.inf)
"""The seconds for which the mean episode is held up by its logging. It is kept in the outcome, and not in rows."""

_WORST_FIRST = ("fails", "cannot tell", "passes")
_TINY = 1e-12
_EPISODES = re.compile(r"\s*episodes?\s*$")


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

    def parse_limit(self, text: str) -> float:
        if _EPISODES.search(text):
            if not self.metric.counts_episodes:
                names = listing([f"`{metric.name}`" for metric in log_metrics() if metric.counts_episodes])
                raise Invalid(
                    f"only {names} are counted in episodes", "Give this limit without the word, as in `lost<1%`."
                )
            return _parse_episodes(_EPISODES.sub("", text))
        if self.metric is WAITED:
            return parse_seconds(text)
        return parse_share(text) if self.metric.is_share else parse_number(text)


def _parse_episodes(text: str) -> float:
    """It limits a mean, so it may be a fraction."""
    return parse_number(text) if re.fullmatch(r"\d*\.\d+", text) else parse_count(text)


@dataclass(frozen=True)
class Requirement:
    scope: Scope
    bound: Bound

    @property
    def in_episodes(self) -> bool:
        """Whether the limit is a number of episodes in a seed, or in a horizon."""
        return bool(_EPISODES.search(self.bound.text))

    def limit_as_share(self, episodes: float) -> float:
        return self.bound.limit / episodes if self.in_episodes else self.bound.limit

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
        scopes += [Scope(metric, None, topology) for metric in (*log_metrics(), WAITED)]
        scopes += [Scope(metric, rule, topology) for rule in rules for metric in rule_metrics()]
    by_name = {scope.name: scope for scope in scopes}

    def parse_limit(name: str, limit: str) -> float:
        return by_name[name].parse_limit(limit)

    requirements = []
    for text in [texts] if isinstance(texts, str) else texts:
        if (named := text.rpartition(":")[0].strip()) and named not in topologies:
            remedy = suggest(named, topologies) if topologies else "Leave the name out."
            raise bad_input(f"--require {text}", f"unknown topology {quote(named)}", remedy)
        bound = parse_bound(text, "--require", by_name, "unjudgeable<0.01%", parse_limit=parse_limit)
        requirements.append(Requirement(by_name[bound.name], bound))
    return requirements


def requirements_for(scenario: Scenario, texts: Iterable[str], own_rules: Iterable[str] = ()) -> list[Requirement]:
    setups = [variant.setup for variant in scenario.variants]
    return parse_requirements(
        texts,
        topologies=dict.fromkeys(name for setup in setups for name in setup.topologies),
        rules=dict.fromkeys(name for setup in setups for name in (*setup.audit.rules, *own_rules)),
    )


def at_least_one(requirements: list[Requirement]) -> list[Requirement]:
    """Refuse a search that has nothing to aim for."""
    if not requirements:
        raise bad_input("--require", "none was given", "Say what must hold, as in --require 'unjudgeable<0.01%'.")
    return requirements


def requirement_of(check: RequirementCheck) -> Requirement:
    """Read back the requirement that was held to."""
    measure = re.split("[<>]", check.condition)[0]
    [requirement] = parse_requirements(check.requirement, [check.topology], [measure.strip().rpartition(".")[0]])
    return requirement


def requirements_of(results: Results) -> dict[str, Requirement]:
    """Read back the requirements that results were held to, by their text."""
    one_of_each = {check.requirement: check for check in results.requirements}
    return {text: requirement_of(check) for text, check in one_of_each.items()}


def excess(check: RequirementCheck) -> float:
    """Say by what factor, as a logarithm, the bad end of its interval is past the limit. Within it, that is below 0."""
    if check.estimate is None:
        return 0.0
    is_ceiling = "<" in check.condition
    over, under = (check.estimate.high, check.limit) if is_ceiling else (check.limit, check.estimate.low)
    return math.log((over + _TINY) / (under + _TINY))


def worst(checks: Iterable[RequirementCheck]) -> RequirementCheck:
    return min(checks, key=lambda check: (_WORST_FIRST.index(check.standing), -excess(check)))


def with_requirements(results: Results, requirements: Sequence[Requirement]) -> Results:
    """Hold each requirement against each topology and setting that it covers, once."""
    outcomes = {(outcome.topology, repr(outcome.parameters)): outcome for outcome in results.outcomes}
    checks: dict[tuple[Bound, str, str], RequirementCheck] = {}
    for row in results.results:
        subject = (row.topology, repr(row.parameters))
        for requirement in requirements:
            if requirement.scope.covers(row):
                checks[requirement.bound, *subject] = _check(requirement, row, outcomes[subject])
    warnings = [
        f"In `{each.bound.text}`, 1 means 100%. If you meant less, give the limit a unit, as in `1%`."
        for each in requirements
        if each.scope.metric.is_share and re.search(r"<=?\s*1$", each.bound.text)
    ]
    return msgspec.structs.replace(results, requirements=list(checks.values())).with_warnings(before=warnings)


def _check(requirement: Requirement, row: Row, outcome: Outcome) -> RequirementCheck:
    metric, bound = requirement.scope.metric, requirement.bound
    estimate = outcome.waited if metric is WAITED else row.metrics[metric.name]
    if estimate and requirement.in_episodes:
        estimate = estimate.times(outcome.horizon.episodes if outcome.horizon else row.episodes / len(row.per_seed))
    standing, why = requirement.standing(estimate), ""
    if standing != "fails" and (why := _ended_too_soon(requirement, estimate, outcome)):
        standing = "cannot tell"
    elif estimate is None:
        why = "this run does not measure it"
    elif standing == "cannot tell":
        why = _how_to_narrow(requirement, outcome)
    return RequirementCheck(bound.text, bound.limit, row.topology, row.parameters, estimate, standing, why)


def _ended_too_soon(requirement: Requirement, estimate: Estimate | None, outcome: Outcome) -> str:
    """Say why more traffic might break the limit, if the run gives a reason to think so."""
    if outcome.backlogs:
        return f"the run ended with a growing backlog in {outcome.backlogs[0].hop}"
    if cycle := outcome.too_short_for:
        return f"run at least {show_seconds(cycle.seconds)} of traffic, for {cycle.what}"
    if outcome.cut_short and not _holds_while_it_lasts(requirement, estimate, outcome):
        return "the episodes end before the harm of a scripted fault does, so run more"
    passes = requirement.standing(estimate) == "passes" and not requirement.in_episodes
    if passes and outcome.under_fault < 1 and not _holds_while_it_lasts(requirement, estimate, outcome):
        return "too few of the episodes lie in whole rounds of what recurs, so run more"
    return ""


def _holds_while_it_lasts(requirement: Requirement, estimate: Estimate | None, outcome: Outcome) -> bool:
    """Say whether the limit holds for the share `under_fault` of the episodes alone, whatever the others did."""
    if estimate is None or requirement.in_episodes or not outcome.under_fault:
        return False
    others = 1 - outcome.under_fault
    low = max(0.0, estimate.low - others) if requirement.scope.metric.is_share else 0.0
    return all(requirement.bound.holds(end / outcome.under_fault) for end in (low, estimate.high))


def _how_to_narrow(requirement: Requirement, outcome: Outcome) -> str:
    if outcome.horizon:
        return "use `episodes`, which simulates every wait" if requirement.scope.metric is WAITED else "raise `sample`"
    # A longer run would only dilute a scripted incident, and would add to a count.
    if outcome.scripted or outcome.phased or requirement.in_episodes or requirement.scope.metric is WAITED:
        return "add seeds"
    return "run more episodes or, for rare outages, use `horizon`"
