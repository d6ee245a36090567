"""The closed form: every pattern of evidence, with its probability, judged by the same rules and scorer as a run.

It covers direct writes to stores whose faults are drawn once for each episode.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import product
from typing import Any

import msgspec
import numpy as np

from logwitness.agents.script import NOBODY
from logwitness.auditor.fields.evidence import Evidence
from logwitness.auditor.rules import RULES, AnyRule, apply_rule
from logwitness.base.errors import Problem
from logwitness.base.estimate import Estimate
from logwitness.base.roles import accuracies, skip_rates
from logwitness.base.streams import Floats
from logwitness.base.yamlfile import KeyPath
from logwitness.sim.execution.tuning import best_threshold, cost_by_threshold
from logwitness.sim.results.metrics import EVIDENCE_METRICS, RULE_METRICS, key, score_evidence, score_rule
from logwitness.sim.results.model import Outcome, Results, Row
from logwitness.sim.scenario.load import Source, Variant, load_scenario
from logwitness.sim.scenario.settings import Setup
from logwitness.stores.causes import expand
from logwitness.stores.layout import Component, Layout
from logwitness.stores.routes.route import destinations

MAX_PATTERNS = 1_000_000
MAX_STORES = 16


def exact(
    scenario: Source, overrides: Mapping[str, Any] | None = None, *, rules: Mapping[str, AnyRule] | None = None
) -> Results:
    """What `run` would give with endless episodes. Raises InputError naming each key that has no closed form."""
    loaded = load_scenario(scenario, overrides)
    problems: list[Problem] = [
        loaded.document.problem(path, f"`exact` cannot handle {what}", f"Use `logwitness run`{instead}.")
        for variant in loaded.variants
        for path, what, instead in obstacles(variant.setup)
    ]
    if problems:
        raise loaded.document.fail(problems)
    rows, outcomes = [], []
    for variant in loaded.variants:
        named = {name: RULES[name] for name in variant.setup.audit.rules} | dict(rules or {})
        solved = {topology: _solve(variant.setup, topology, named) for topology in variant.setup.topologies}
        for topology, (values, _) in solved.items():
            rows += [_row(variant, topology, rule, values) for rule in named]
            outcomes.append(_outcome(variant, topology, solved))
    return Results(name=loaded.name, method="exact", results=rows, outcomes=outcomes, warnings=loaded.warnings)


def obstacles(setup: Setup) -> Iterator[tuple[KeyPath, str, str]]:
    """Each key that stands in the way, what it brings in, and what to write instead."""
    agents = setup.agents
    if len(_patterns_of_a_duty(agents.fields, agents.receipts)) ** len(agents.roles) > MAX_PATTERNS:
        yield ("agents",), f"more than {MAX_PATTERNS:,} patterns of evidence", ", or fewer roles or fields"
    for unsolved in ("trajectory", "seals"):
        if getattr(agents, unsolved):
            yield ("agents", unsolved), "the records that this adds", ", or leave it out"
    if agents.work.mean * len(agents.roles) * (1 if agents.work.shape == "fixed" else 20) > setup.drain:
        yield ("drain",), "episodes that outlast the run", ", or a longer drain"
    for index, rule in enumerate(setup.audit.rules):
        if hasattr(RULES[rule], "fit"):
            yield ("audit", "rules", index), f"`{rule}`, which learns from a sample", ", or leave it out"
    for name, topology in setup.topologies.items():
        at = ("topologies", name)
        if topology.hops:
            yield (*at, "hops"), "queues and retries", ""
        if len(topology.stores) > MAX_STORES:
            yield (*at, "stores"), f"more than {MAX_STORES} stores", ""
        for index, fault in enumerate(topology.faults):
            if fault.kind != "outage":
                yield (*at, "faults", index, "kind"), f"a fault of kind `{fault.kind}`", ""
            elif fault.timing != "per_episode":
                timed_by = fault.timing if fault.timing.startswith("per_") else "mttr" if fault.mttr else "at"
                yield (*at, "faults", index, timed_by), f"an outage timed by `{timed_by}`", ", or `per_episode`"
        if any(part.sort == "agent" for cause in expand(setup.layout(name)) for part in cause.members):
            yield (*at, "faults"), "faults that strike agents", ""


def _reaching(layout: Layout) -> dict[tuple[bool, ...], float]:
    """The probability of each set of roles whose records get to some store."""
    states: dict[frozenset[Component], float] = {frozenset(): 1.0}
    for cause in expand(layout):
        following: dict[frozenset[Component], float] = defaultdict(float)
        for down, chance in states.items():
            following[down] += chance * (1 - cause.share)
            following[down | cause.members] += chance * cause.share
        states = following
    # With no retries, a mirror, a failover and a quorum all leave a copy if any of their stores is up.
    stores = [
        {Component("store", name) for name in destinations(layout.topology.routes[role])} for role in layout.roles
    ]
    reaching: dict[tuple[bool, ...], float] = defaultdict(float)
    for down, chance in states.items():
        reaching[tuple(not own <= down for own in stores)] += chance
    return reaching


def _patterns_of_a_duty(fields: int, receipts: bool) -> list[tuple[int, int, int]]:
    """Fields that say done, fields that say not done, and the receipt."""
    counts = [(done, not_done) for done in range(fields + 1) for not_done in range(fields + 1 - done)]
    return [(*pair, receipt) for pair, receipt in product(counts, (-1, 0, 1) if receipts else (0,))]


def _masses(setup: Setup, topology: str) -> tuple[dict[int, Floats], float]:
    """For each skipper, its joint probability with each pattern of evidence; and the share of records lost."""
    agents = setup.agents
    roles, fields = range(len(agents.roles)), agents.fields
    patterns = _patterns_of_a_duty(fields, agents.receipts)
    accuracy, rates = accuracies(agents.accuracy, agents.roles), skip_rates(agents.skip_rate, agents.roles)
    written = [fields + agents.receipts + getattr(agents.chatter.get(role), "records", 0) for role in agents.roles]

    def of_duty(duty: int, skipper: int, survives: list[float]) -> Floats:
        def one_record(writer: int) -> dict[int, float]:
            says_done = 1 - accuracy[writer] if duty == skipper else accuracy[writer]
            return {1: survives[writer] * says_done, -1: survives[writer] * (1 - says_done), 0: 1 - survives[writer]}

        field, receipt = one_record(duty), one_record((duty + 1) % len(roles)) if agents.receipts else {0: 1.0}
        ways = [math.comb(fields, yes) * math.comb(fields - yes, no) for yes, no, _ in patterns]
        return np.multiply(
            ways,
            [
                field[1] ** yes * field[-1] ** no * field[0] ** (fields - yes - no) * receipt[r]
                for yes, no, r in patterns
            ],
        )

    masses, lost = {}, 0.0
    reaching = _reaching(setup.layout(topology))
    for skipper, prior in [(NOBODY, max(0.0, 1 - sum(rates))), *enumerate(rates)]:
        masses[skipper] = np.zeros(len(patterns) ** len(roles))
        for reaches, chance in reaching.items():
            survives = [reaches[r] * (1 - setup.record_loss) * (1 - agents.withhold * (r == skipper)) for r in roles]
            duties: list[Any] = [of_duty(duty, skipper, survives) for duty in roles]
            masses[skipper] += prior * chance * reduce(np.kron, duties)
            lost += prior * chance * float(np.average(1 - np.array(survives), weights=written))
    return masses, lost


Values = dict[str, float | None]


def _solve(setup: Setup, topology: str, rules: Mapping[str, AnyRule]) -> tuple[Values, float]:
    """Each metric's value, and the threshold used."""
    agents, beliefs = setup.agents, setup.beliefs
    patterns, duties = np.array(_patterns_of_a_duty(agents.fields, agents.receipts), np.int8), len(agents.roles)
    grid = patterns[np.indices((len(patterns),) * duties).reshape(duties, -1).T]
    evidence = Evidence(agents.roles, agents.fields, grid[..., 0], grid[..., 1], grid[..., 2])
    masses, lost = _masses(setup, topology)
    if setup.audit.threshold == "tuned":
        gaps = np.sum([masses[duty] for duty in range(duties)], axis=0)
        tuned = best_threshold(cost_by_threshold(evidence, beliefs, gaps, masses[NOBODY]))
        beliefs = msgspec.structs.replace(beliefs, tuned_threshold=tuned)

    verdicts = {name: apply_rule(name, rule, evidence, beliefs)[0] for name, rule in rules.items()}
    sums: dict[str, Floats] = defaultdict(lambda: np.zeros(2))
    for skipper, mass in masses.items():
        skipped = np.broadcast_to(np.arange(duties) == skipper, evidence.done.shape)
        scored = [score_rule(name, calls, skipped, beliefs.costs) for name, calls in verdicts.items()]
        for terms in (score_evidence(evidence.dark), *scored):
            for name, top, bottom in terms:
                sums[name] += np.multiply(mass, top).sum(), np.multiply(mass, bottom).sum()
    values = {name: float(top / bottom) if bottom else None for name, (top, bottom) in sums.items()}
    return values | {"lost": lost}, beliefs.tuned_threshold or beliefs.threshold


def _row(variant: Variant, topology: str, rule: str, values: Values) -> Row:
    own = {metric: values[key(rule, metric)] for metric in (*EVIDENCE_METRICS, *RULE_METRICS)}
    metrics: dict[str, Any] = {name: None if value is None else Estimate.exactly(value) for name, value in own.items()}
    episodes = variant.setup.episodes * len(variant.setup.seeds)
    return Row(topology=topology, parameters=variant.parameters, rule=rule, episodes=episodes, **metrics)


def _outcome(variant: Variant, topology: str, solved: Mapping[str, tuple[Values, float]]) -> Outcome:
    baseline = next(iter(solved))
    (values, threshold), (base, _) = solved[topology], solved[baseline]
    compared = EVIDENCE_METRICS if topology != baseline else ()
    return Outcome(
        topology=topology,
        parameters=variant.parameters,
        baseline=baseline if compared else None,
        difference={name: Estimate.exactly(round((values[name] or 0) - (base[name] or 0), 15)) for name in compared},
        threshold=threshold,
        price=variant.setup.layout(topology).price,
    )
