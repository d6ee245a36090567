"""The closed form: every pattern of evidence, with its probability, judged by the same rules and metrics as a run.

It covers direct writes to stores that refuse whole episodes at random.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import chain
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from logwitness.agents.script import NOBODY
from logwitness.agents.settings import Agents
from logwitness.auditor.fields.evidence import Evidence
from logwitness.auditor.rules import RULES, AnyRule, apply_rule
from logwitness.base.estimate import Estimate
from logwitness.base.roles import accuracies, skip_rates
from logwitness.base.streams import Floats
from logwitness.base.yamlfile import KeyPath
from logwitness.sim.engines.obstacles import Obstacle, learning_rules, refuse_obstacles, routes_unless
from logwitness.sim.execution.tuning import best_threshold, cost_by_threshold
from logwitness.sim.results.builder import Measurement, Quantity, Subject, build_results
from logwitness.sim.results.metrics import LOST, Calls, Episodes, score_log, score_rule
from logwitness.sim.results.model import Results
from logwitness.sim.scenario.load import Source, Variant, load_scenario
from logwitness.sim.scenario.settings import Setup
from logwitness.sim.wiring.failures import Wiring
from logwitness.sim.wiring.queues import Queues
from logwitness.sim.wiring.state import State
from logwitness.stores.causes import expand
from logwitness.stores.component import Component, Writer
from logwitness.stores.faults.fault import Fault

MAX_PATTERNS = 1_000_000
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
    if len(_patterns_of_a_duty(agents)) ** len(agents.roles) > MAX_PATTERNS:
        yield Obstacle(("agents",), f"more than {MAX_PATTERNS:,} patterns of evidence", "fewer roles or fields")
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


class _Pattern(NamedTuple):
    """What survived about one duty."""

    done: int
    not_done: int
    receipt: int
    """It is 1 for done, -1 for not done, and 0 if there is none."""


def _patterns_of_a_duty(agents: Agents) -> list[_Pattern]:
    return [
        _Pattern(done, not_done, receipt)
        for done in range(agents.fields + 1)
        for not_done in range(agents.fields + 1 - done)
        for receipt in ((-1, 0, 1) if agents.receipts else (0,))
    ]


def _every_evidence(agents: Agents) -> Evidence:
    """Give a row for each combination of the duties' patterns, with the last duty's changing fastest."""
    patterns, duties = np.array(_patterns_of_a_duty(agents), np.int8), len(agents.roles)
    grid = patterns[np.indices((len(patterns),) * duties).reshape(duties, -1).T]
    done, not_done, receipt = np.moveaxis(grid, -1, 0)
    return Evidence(agents.roles, agents.fields, done, not_done, receipt)


def _chances_of_reaching(wiring: Wiring) -> dict[tuple[bool, ...], float]:
    """Give the probability of each set of roles whose records get to some store."""
    states: dict[frozenset[Component], float] = {frozenset(): 1.0}
    for cause in expand(wiring.layout):
        following: dict[frozenset[Component], float] = defaultdict(float)
        for down, chance in states.items():
            following[down] += chance * (1 - cause.share)
            following[down | cause.members] += chance * cause.share
        states = following
    # With no hops and no faults on agents, the replicas of a role all fare alike.
    silent = [wiring.silent[Writer(role, 0)] for role in wiring.layout.roles]
    reaching: dict[tuple[bool, ...], float] = defaultdict(float)
    for down, chance in states.items():
        state = State(wiring, refusing=down)
        reaching[tuple(not state.happens(event) for event in silent)] += chance
    return reaching


class _Chances:
    """The probability of each row of evidence, together with each skipper."""

    def __init__(self, setup: Setup, topology: str) -> None:
        self.agents, self.workflow = setup.agents, setup.workflow
        self.patterns = _patterns_of_a_duty(setup.agents)
        self.by_skipper: dict[int, Floats] = {}
        self.lost = 0.0
        """The share of all records that are lost."""

        agents, rates = setup.agents, skip_rates(setup.agents.skip_rate, setup.agents.roles)
        written = [self.workflow.records(role).total for role in agents.roles]
        reaching = _chances_of_reaching(Wiring(Queues(setup, topology)))
        for skipper, prior in [(NOBODY, max(0.0, 1 - sum(rates))), *enumerate(rates)]:
            self.by_skipper[skipper] = np.zeros(len(self.patterns) ** len(agents.roles))
            for reaches, chance in reaching.items():
                survival = [1 - setup.record_loss if reached else 0.0 for reached in reaches]
                if skipper != NOBODY:
                    survival[skipper] *= 1 - agents.withhold
                duties: list[Any] = [self._of_duty(duty, duty == skipper, survival) for duty in range(len(reaches))]
                self.by_skipper[skipper] += prior * chance * reduce(np.kron, duties)
                self.lost += prior * chance * float(np.average(1 - np.array(survival), weights=written))

    def _of_duty(self, duty: int, skipped: bool, survival: list[float]) -> Floats:
        """Give the probability of each pattern, if each role's records survive with the given chance."""
        fields, accuracy = self.agents.fields, accuracies(self.agents.accuracy, self.agents.roles)

        def one_record(writer: int) -> dict[int, float]:
            says_done = 1 - accuracy[writer] if skipped else accuracy[writer]
            return {1: survival[writer] * says_done, -1: survival[writer] * (1 - says_done), 0: 1 - survival[writer]}

        field = one_record(duty)
        receipt = one_record(self.workflow.witness(duty)) if self.agents.receipts else {0: 1.0}
        ways = [math.comb(fields, each.done) * math.comb(fields - each.done, each.not_done) for each in self.patterns]
        chances = [
            field[1] ** done * field[-1] ** not_done * field[0] ** (fields - done - not_done) * receipt[said]
            for done, not_done, said in self.patterns
        ]
        return np.multiply(ways, chances)


class _ExactMeasurement(Measurement):
    def __init__(self, variant: Variant, topology: str, own_rules: Mapping[str, AnyRule]) -> None:
        setup, beliefs = variant.setup, variant.setup.beliefs
        rules = {name: RULES[name] for name in setup.audit.rules} | dict(own_rules)
        evidence, chances = _every_evidence(setup.agents), _Chances(setup, topology)
        duties = np.arange(len(evidence.duties))
        if setup.audit.threshold == "tuned":
            gaps = np.sum([chances.by_skipper[duty] for duty in range(len(duties))], axis=0)
            tuned = best_threshold(cost_by_threshold(evidence, beliefs, gaps, chances.by_skipper[NOBODY]))
            beliefs = msgspec.structs.replace(beliefs, tuned_threshold=tuned)

        verdicts = {name: apply_rule(name, rule, evidence, beliefs).verdicts for name, rule in rules.items()}
        sums: dict[str, Floats] = defaultdict(lambda: np.zeros(2))
        for skipper, chance in chances.by_skipper.items():
            episodes = Episodes(evidence, skipped=np.broadcast_to(duties == skipper, evidence.done.shape))
            of_rules = [score_rule(name, Calls(episodes, each, beliefs.costs)) for name, each in verdicts.items()]
            for key, ratio in chain(score_log(episodes), *of_rules):
                sums[key] += [np.multiply(chance, term).sum() for term in ratio]

        # A pattern of evidence does not say how much chatter was lost, so that share is worked out apart.
        self.values = {key: float(top / bottom) if bottom else None for key, (top, bottom) in sums.items()}
        self.values[LOST.name] = chances.lost
        self.subject = Subject(topology, variant.parameters, list(rules), beliefs, setup.layout(topology).price)
        self.episodes, self.keys = setup.episodes * len(setup.seeds), list(self.values)

    def estimate(self, quantity: Quantity) -> Estimate | None:
        value = self.values[quantity.key]
        return None if value is None else Estimate.exactly(value)

    def difference(self, quantity: Quantity, baseline: Self) -> Estimate | None:
        mine, theirs = self.values[quantity.key], baseline.values[quantity.key]
        return None if mine is None or theirs is None else Estimate.exactly(round(mine - theirs, 15))
