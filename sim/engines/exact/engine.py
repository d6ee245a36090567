"""A scenario worked out exactly. That takes direct writes to stores which refuse whole episodes at random."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any, Self

import msgspec
import numpy as np

from logwitness.auditor.fields.beliefs import Beliefs
from logwitness.auditor.fields.evidence import Evidence
from logwitness.auditor.rules import RULES, AnyRule, apply_rule
from logwitness.base.estimate import Estimate
from logwitness.base.streams import Floats
from logwitness.base.yamlfile import KeyPath
from logwitness.sim.engines.exact.chances import PatternChances
from logwitness.sim.engines.exact.patterns import count_patterns, count_truths, every_evidence
from logwitness.sim.engines.obstacles import Obstacle, learning_rules, refuse_obstacles, routes_unless
from logwitness.sim.execution.tuning import best_threshold, cost_by_threshold
from logwitness.sim.results.builder import Measurement, Quantity, Subject, build_results
from logwitness.sim.results.metrics import LOST, Calls, Episodes, score_log, score_rule
from logwitness.sim.results.model import Results
from logwitness.sim.scenario.load import Source, Variant, load_scenario
from logwitness.sim.scenario.settings import Setup
from logwitness.stores.causes import expand
from logwitness.stores.faults.fault import Fault

MAX_PATTERNS = 2_500_000
MAX_CASES = 40_000_000
"""A case is a pattern of evidence together with a set of skippers."""
MAX_STORES = 16


def exact(
    scenario: Source, overrides: Mapping[str, Any] | None = None, *, rules: Mapping[str, AnyRule] | None = None
) -> Results:
    """Give what `run` would with endless episodes. Raises InputError naming each key that has no closed form."""
    loaded = load_scenario(scenario, overrides)
    refuse_obstacles(loaded, obstacles, "`exact` cannot handle", "Use `logwitness run`")
    settings = [
        [_ExactMeasurement(variant, topology, rules or {}) for topology in variant.setup.topologies]
        for variant in loaded.variants
    ]
    return build_results(loaded.name, "exact", settings).with_warnings(before=loaded.warnings)


def obstacles(setup: Setup) -> Iterator[Obstacle]:
    agents = setup.agents
    if (patterns := count_patterns(setup.workflow)) > MAX_PATTERNS:
        yield Obstacle(("agents",), f"more than {MAX_PATTERNS:,} patterns of evidence", "fewer roles or fields")
    elif patterns * count_truths(agents) > MAX_CASES:
        what = f"more than {MAX_CASES:,} pairs of a pattern of evidence and a set of skippers"
        yield Obstacle(("agents",), what, "fewer roles or fields")
    for key in ("trajectory", "seals"):
        if getattr(agents, key):
            yield Obstacle(("agents", key), "the records that this adds", "leave it out")
    if setup.workflow.longest_episode_s > setup.drain:
        yield Obstacle(("drain",), "episodes that outlast the run", "a longer drain")
    for path, rule in learning_rules(setup):
        yield Obstacle(path, f"`{rule}`, which learns from a sample", "leave it out")
    for name, topology in setup.topologies.items():
        at = ("topologies", name)
        if topology.hops:
            yield Obstacle((*at, "hops"), "queues and retries")
        if len(topology.stores) > MAX_STORES:
            yield Obstacle((*at, "stores"), f"more than {MAX_STORES} stores")
        yield from routes_unless(lambda group: group.predictable, setup, name)
        for index, fault in enumerate(topology.faults):
            yield from _obstacles_in_fault(fault, (*at, "faults", index))
        if any(part.sort == "agent" for cause in expand(setup.layout(name)) for part in cause.members):
            yield Obstacle((*at, "faults"), "faults that target agents")


def _obstacles_in_fault(fault: Fault, at: KeyPath) -> Iterator[Obstacle]:
    if not fault.harm.only_refuses or "per_episode" not in fault.timings:
        yield Obstacle((*at, "kind"), f"a fault of kind `{fault.kind}`")
    elif fault.timing != "per_episode":
        yield Obstacle((*at, fault.timing_key), f"a fault timed by `{fault.timing_key}`", "`per_episode`")


def _tuned_threshold(evidence: Evidence, beliefs: Beliefs, chances: PatternChances) -> float:
    gaps, cleans = np.zeros((2, len(evidence)))
    for truth, chance in chances.by_truth():
        if any(truth.skipped):
            gaps += chance
        else:
            cleans += chance
    return best_threshold(cost_by_threshold(evidence, beliefs, gaps, cleans))


class _ExactMeasurement(Measurement):
    def __init__(self, variant: Variant, topology: str, own_rules: Mapping[str, AnyRule]) -> None:
        setup, beliefs = variant.setup, variant.setup.beliefs
        rules = {name: RULES[name] for name in setup.audit.rules} | dict(own_rules)
        chances = PatternChances(setup, topology)
        evidence = every_evidence(setup.workflow, chances.patterns)
        if setup.audit.threshold == "tuned":
            beliefs = msgspec.structs.replace(beliefs, tuned_threshold=_tuned_threshold(evidence, beliefs, chances))

        verdicts = {name: apply_rule(name, rule, evidence, beliefs).verdicts for name, rule in rules.items()}
        sums: dict[str, Floats] = defaultdict(lambda: np.zeros(2))
        for truth, chance in chances.by_truth():
            episodes = Episodes(evidence, skipped=np.broadcast_to(truth.skipped, evidence.done.shape))
            of_rules = [score_rule(name, Calls(episodes, each, beliefs.costs)) for name, each in verdicts.items()]
            for key, ratio in chain(score_log(episodes), *of_rules):
                sums[key] += [np.multiply(chance, term).sum() for term in ratio]

        self.values = {key: float(top / bottom) if bottom else None for key, (top, bottom) in sums.items()}
        self.values[LOST.name] = chances.lost
        self.subject = Subject(topology, variant.parameters, list(rules), beliefs, setup.layout(topology).price)
        self.episodes, self.keys = setup.episodes * len(setup.seeds), list(self.values)

    def estimate(self, quantity: Quantity) -> Estimate | None:
        value = self.values[quantity.key]
        return None if value is None else Estimate.exactly(value)

    def difference(self, quantity: Quantity, baseline: Self) -> Estimate | None:
        mine, theirs = self.values[quantity.key], baseline.values[quantity.key]
        if mine is None or theirs is None:
            return None
        # Long sums that should be equal differ in their last digits.
        return Estimate.exactly(0.0 if math.isclose(mine, theirs, rel_tol=1e-12) else round(mine - theirs, 15))
