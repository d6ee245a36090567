"""The search for the cheapest topology that meets a requirement."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

import msgspec

from logwitness.base.errors import bad_input
from logwitness.base.estimate import Estimate
from logwitness.base.jsonfile import FORMAT
from logwitness.sim.engines.exact import exact, obstacles
from logwitness.sim.execution.workers import OnProgress
from logwitness.sim.results.metrics import UNJUDGEABLE
from logwitness.sim.results.model import Standing
from logwitness.sim.results.requirements import Requirement, parse_requirements
from logwitness.sim.run import run
from logwitness.sim.scenario.load import Source, Variant, load_scenario
from logwitness.sim.scenario.options import Option, options
from logwitness.sim.scenario.settings import Setup
from logwitness.sim.wiring.weak_points import WeakPoints

MAX_FINALISTS = 24
ROUGHNESS = 3.0
"""A weak-point estimate rules a candidate out only if it misses the limit by this factor."""
_FRESH_SEEDS = 1_000_000
_WORST_FIRST = ("fails", "cannot tell", "passes")


class Candidate(msgspec.Struct):
    name: str
    price: float
    screened: float
    """The unjudgeable rate, from the closed form or from weak points."""
    exactly: bool
    """Whether `screened` is from the closed form."""
    scenario: dict[str, Any]
    unjudgeable: Estimate | None = None
    """The simulated rate, if it is a finalist."""
    standing: Standing | None = None

    @property
    def rate(self) -> float:
        return self.unjudgeable.value if self.unjudgeable else self.screened


class Search(msgspec.Struct, kw_only=True):
    """The candidates of a design space, and the cheapest one that meets the requirements."""

    format: int = FORMAT
    requirements: list[str]
    winner: Candidate | None
    front: list[str]
    """The candidates that are better than every other that costs no more."""
    candidates: list[Candidate]
    """Every candidate, the cheapest first."""
    seeds: list[int]
    warnings: list[str] = []


def design(
    scenario: Source,
    require: Iterable[str],
    overrides: Mapping[str, Any] | None = None,
    *,
    workers: int = 1,
    on_progress: OnProgress | None = None,
) -> Search:
    """Screen the scenario's topologies and those of its `design:`, and simulate the hopeful ones, cheapest first."""
    loaded = load_scenario(scenario, overrides)
    if len(loaded.variants) > 1:
        raise loaded.document.fail(
            [loaded.document.problem(("parameters",), "`design` cannot sweep", "Fix each with --set name=value.")]
        )
    variant = loaded.variants[0]
    requirements = parse_requirements(require, (), variant.setup.audit.rules)
    if not requirements:
        raise bad_input("--require", "none was given", "Say what must hold, as in --require 'unjudgeable<0.01%'.")
    texts = [requirement.bound.text for requirement in requirements]
    candidates = sorted(_screen(variant), key=lambda each: (each.price, each.screened))
    first_seed = max(*variant.setup.seeds, *variant.setup.audit.tune_seeds) + _FRESH_SEEDS
    seeds = list(range(first_seed, first_seed + len(variant.setup.seeds)))

    winner, tried, warnings = None, 0, []
    hopeful = [candidate for candidate in candidates if _is_hopeful(candidate, requirements)]
    for _, same_price in groupby(hopeful, lambda each: each.price):
        if tried >= MAX_FINALISTS:
            warnings.append(f"Stopped at the limit of {MAX_FINALISTS} finalists; dearer candidates were not simulated.")
            break
        finalists = list(same_price)[: MAX_FINALISTS - tried]
        for finalist in finalists:
            results = run(finalist.scenario, {"seeds": seeds}, require=texts, workers=workers, on_progress=on_progress)
            finalist.unjudgeable = results.row().unjudgeable
            finalist.standing = min((check.standing for check in results.requirements), key=_WORST_FIRST.index)
        tried += len(finalists)
        if passing := [finalist for finalist in finalists if finalist.standing == "passes"]:
            winner = min(passing, key=lambda each: each.rate)
            break
    if variant.setup.design is None:
        warnings.append("The scenario has no `design:` section, so only its own topologies were compared.")
    if not any(each.price for each in candidates):
        warnings.append("Nothing has a price, so every candidate is equally cheap.")
    front = _front(candidates)
    return Search(requirements=texts, winner=winner, front=front, candidates=candidates, seeds=seeds, warnings=warnings)


def _screen(variant: Variant) -> Iterator[Candidate]:
    setup, written = variant.setup, variant.written
    choices = [
        Option(name, topology, setup.agents.receipts, _unstated_price(setup, name))
        for name, topology in written["topologies"].items()
    ]
    choices += options(setup.design, written["design"], setup.agents.roles) if setup.design else ()
    common = {key: value for key, value in written.items() if key not in ("design", "topologies")}
    for name, topology, receipts, extra_price in choices:
        agents = (common.get("agents") or {}) | {"receipts": receipts}
        key = name if name in setup.topologies else "design"
        scenario = common | {"name": name, "agents": agents, "topologies": {key: topology}}
        own = load_scenario(scenario).variants[0].setup
        solved = None if list(obstacles(own)) else exact(scenario, {"rules": "missing_done"}).row().unjudgeable
        screened = solved.value if solved else float(f"{WeakPoints(own, key).estimate:.6g}")
        yield Candidate(name, own.layout(key).price + extra_price, screened, solved is not None, scenario)


def _unstated_price(setup: Setup, name: str) -> float:
    """Give what one of the scenario's own topologies costs at the design's prices, beyond its own."""
    design, topology = setup.design, setup.topologies[name]
    if design is None:
        return 0.0
    unpriced = sum("price" not in store.model_fields_set for store in topology.stores.values())
    zones = max(1, len(topology.domains))
    receipts_price = design.receipts_price if setup.agents.receipts else 0.0
    return unpriced * design.store.price + zones * design.zone.price + receipts_price


def _is_hopeful(candidate: Candidate, requirements: list[Requirement]) -> bool:
    best_case = candidate.screened / (1.0 if candidate.exactly else ROUGHNESS)
    bounds = [requirement.bound for requirement in requirements if requirement.scope.metric is UNJUDGEABLE]
    return all(bound.holds(best_case) for bound in bounds if bound.sign in ("<", "<="))


def _front(candidates: list[Candidate]) -> list[str]:
    front, best = [], math.inf
    for candidate in sorted(candidates, key=lambda each: (each.price, each.rate)):
        if candidate.rate < best * 0.99:  # Not for a gain that the estimates cannot resolve.
            front.append(candidate.name)
            best = candidate.rate
    return front
