"""The search for the cheapest topology that meets a requirement."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

import msgspec

from logwitness.base.bound import Bound
from logwitness.base.errors import bad_input
from logwitness.base.estimate import Estimate
from logwitness.base.jsonfile import FORMAT
from logwitness.sim.engines.exact import exact, obstacles
from logwitness.sim.execution.workers import OnProgress
from logwitness.sim.results.model import Standing
from logwitness.sim.results.requirements import parse_requirements
from logwitness.sim.run import run
from logwitness.sim.scenario.load import Source, Variant, load_scenario
from logwitness.sim.scenario.options import Option, options
from logwitness.sim.scenario.settings import Setup
from logwitness.sim.wiring.weak_points import WeakPoints

MAX_FINALISTS = 24
ROUGHNESS = 3.0
"""A weak-point estimate rules a candidate out only if it misses the bar by this factor."""
_FRESH_SEEDS = 1_000_000


class Candidate(msgspec.Struct):
    name: str
    price: float
    screened: float
    """The unjudgeable rate, from the closed form or from weak points."""
    exactly: bool
    """Whether `screened` is from the closed form."""
    scenario: dict[str, Any]
    unjudgeable: Estimate | None = None
    """From simulation, for a finalist."""
    standing: Standing | None = None

    @property
    def rate(self) -> float:
        return self.unjudgeable.value if self.unjudgeable else self.screened


class Search(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    requirements: list[str]
    winner: Candidate | None
    front: list[str]
    """The candidates than which nothing as cheap is better."""
    candidates: list[Candidate]
    """By price."""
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
    bounds = parse_requirements([require] if isinstance(require, str) else require, (), variant.setup.audit.rules)
    if not bounds:
        raise bad_input("--require", "none was given", "Say what must hold, as in --require 'unjudgeable<0.01%'.")
    candidates = sorted(_screen(variant), key=lambda each: (each.price, each.screened))
    first_seed = max(*variant.setup.seeds, *variant.setup.audit.tune_seeds) + _FRESH_SEEDS
    seeds = list(range(first_seed, first_seed + len(variant.setup.seeds)))

    winner, tried, warnings = None, 0, []
    for _, same_price in groupby(filter(lambda each: _hopeful(each, bounds), candidates), lambda each: each.price):
        if winner or tried >= MAX_FINALISTS:
            warnings += [
                f"Stopped at the limit of {MAX_FINALISTS} finalists; dearer candidates were not simulated."
            ] * (not winner)
            break
        finalists = list(same_price)[: MAX_FINALISTS - tried]
        for finalist in finalists:
            results = run(
                finalist.scenario,
                {"seeds": seeds},
                require=[b.text for b in bounds],
                workers=workers,
                on_progress=on_progress,
            )
            standings = {trial.standing for trial in results.requirements}
            finalist.unjudgeable = results.row().unjudgeable
            finalist.standing = (
                "fails" if "fails" in standings else "cannot tell" if "cannot tell" in standings else "passes"
            )
        tried += len(finalists)
        winner = min(
            (each for each in finalists if each.standing == "passes"), key=lambda each: each.rate, default=None
        )
    if variant.setup.design is None:
        warnings.append("The scenario has no `design:` section, so only its own topologies were compared.")
    if not any(each.price for each in candidates):
        warnings.append("Nothing has a price, so every candidate is equally cheap.")
    texts = [bound.text for bound in bounds]
    return Search(
        requirements=texts,
        winner=winner,
        front=_front(candidates),
        candidates=candidates,
        seeds=seeds,
        warnings=warnings,
    )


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
        solved = None if any(obstacles(own)) else exact(scenario, {"rules": "missing_done"}).row().unjudgeable
        screened = solved.value if solved else float(f"{WeakPoints(own, key).estimate:.6g}")
        yield Candidate(name, own.layout(key).price + extra_price, screened, solved is not None, scenario)


def _unstated_price(setup: Setup, name: str) -> float:
    """What one of the scenario's own topologies costs at the design's prices, beyond its own."""
    design, topology = setup.design, setup.topologies[name]
    if design is None:
        return 0.0
    unpriced = sum("price" not in store.model_fields_set for store in topology.stores.values())
    zones = max(1, len(topology.domains))
    return unpriced * design.store.price + zones * design.zone.price + setup.agents.receipts * design.receipts_price


def _hopeful(candidate: Candidate, bounds: list[Bound]) -> bool:
    best_case = candidate.screened / (1.0 if candidate.exactly else ROUGHNESS)
    return all(bound.holds(best_case) for bound in bounds if bound.name == "unjudgeable" and "<" in bound.sign)


def _front(candidates: list[Candidate]) -> list[str]:
    front, best = [], math.inf
    for candidate in sorted(candidates, key=lambda each: (each.price, each.rate)):
        if candidate.rate < best * 0.99:  # Not for a gain that the estimates cannot resolve.
            front.append(candidate.name)
            best = candidate.rate
    return front
