"""The search for the cheapest topology that meets a requirement."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

import msgspec

from logwitness.base.errors import InputError
from logwitness.base.estimate import Estimate
from logwitness.base.jsonfile import FORMAT
from logwitness.base.text import listing
from logwitness.sim.analysis.trials import fresh_seeds, reason
from logwitness.sim.engines.horizon.engine import obstacles
from logwitness.sim.execution.workers import OnProgress
from logwitness.sim.results.metrics import UNJUDGEABLE
from logwitness.sim.results.model import RequirementCheck, Results, Standing
from logwitness.sim.results.requirements import Requirement, at_least_one, parse_requirements, worst
from logwitness.sim.run import run
from logwitness.sim.scenario.advice import erasure_warnings
from logwitness.sim.scenario.load import Source, Variant, load_scenario
from logwitness.sim.scenario.options import Option, options
from logwitness.sim.scenario.settings import Setup
from logwitness.sim.wiring.bounds.ranges import ANYTHING, Bounds, Range
from logwitness.sim.wiring.queues import Queues


class Candidate(msgspec.Struct):
    name: str
    price: float
    screened: float
    """The estimate of its range, or else the high end."""
    exactly: bool
    """Whether the range is a single value."""
    scenario: dict[str, Any]
    unjudgeable: Estimate | None = None
    """The simulated rate, if it is a finalist."""
    standing: Standing | None = None
    range: Range = ANYTHING
    """The range of the unjudgeable rate, as `check` gives it."""
    waited: Estimate | None = None
    """The seconds for which the mean episode is held up by its logging, if it is a finalist."""
    why: str = ""
    """What stands in the way of an answer, if the standing is `cannot tell`."""
    unmet: RequirementCheck | None = None
    """The requirement that it is furthest from, if it was simulated and did not pass."""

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
    """Simulate the scenario's topologies and those of its `design:`, cheapest first, except those that surely fail."""
    loaded = load_scenario(scenario, overrides)
    if len(loaded.variants) > 1:
        raise loaded.document.fail(
            [loaded.document.problem(("parameters",), "`design` cannot sweep", "Fix each with --set name=value.")]
        )
    variant = loaded.variants[0]
    setup = variant.setup
    requirements = at_least_one(parse_requirements(require, (), setup.audit.rules))
    texts = [requirement.bound.text for requirement in requirements]
    seeds = fresh_seeds(setup, len(setup.seeds))
    candidates = sorted(_screen(variant, seeds), key=lambda each: (each.price, each.screened))

    winner, refusals = None, list[InputError]()
    hopeful = [candidate for candidate in candidates if not _surely_fails(candidate, requirements, setup)]
    for _, same_price in groupby(hopeful, lambda each: each.price):
        finalists = list(same_price)
        for finalist in finalists:
            try:
                results = run(
                    finalist.scenario, {"seeds": seeds}, require=texts, workers=workers, on_progress=on_progress
                )
            except InputError as refusal:  # The scenario is valid, so it is this candidate that cannot be simulated.
                refusals.append(refusal)
                finalist.standing, finalist.why = "cannot tell", reason(refusal)
            else:
                _note(finalist, results)
        if passing := [finalist for finalist in finalists if finalist.standing == "passes"]:
            winner = min(passing, key=lambda each: (each.rate, each.waited.value if each.waited else 0.0))
            break
    if refusals and len(refusals) == len(hopeful):
        raise refusals[0]
    warnings, front = list(_warnings(setup, candidates)), _front(candidates)
    if winner:
        chosen = load_scenario(winner.scenario).variants[0].setup
        warnings += erasure_warnings(next(iter(chosen.topologies)), chosen)
    return Search(requirements=texts, winner=winner, front=front, candidates=candidates, seeds=seeds, warnings=warnings)


def _screen(variant: Variant, seeds: list[int]) -> Iterator[Candidate]:
    setup, written = variant.setup, variant.written
    choices = [Option(name, topology, setup.agents.receipts) for name, topology in written["topologies"].items()]
    choices += options(setup.design, written["design"], setup.agents.roles) if setup.design else ()
    common = {key: value for key, value in written.items() if key not in ("design", "topologies")}
    for name, topology, receipts in choices:
        agents = (common.get("agents") or {}) | {"receipts": receipts}
        key = name if name in setup.topologies else "design"
        scenario = common | {"name": name, "agents": agents, "topologies": {key: topology}}
        queues = Queues(load_scenario(scenario, {"seeds": seeds}).variants[0].setup, key)
        bounds = ANYTHING if any(obstacles(queues.setup)) else Bounds(queues).range()
        yield Candidate(name, queues.layout.price, bounds.figure, bounds.low == bounds.high, scenario, range=bounds)


def _surely_fails(candidate: Candidate, requirements: list[Requirement], setup: Setup) -> bool:
    """Say whether even the low end of its range is past some upper limit on the unjudgeable rate."""
    return any(
        not each.bound.holds(candidate.range.low * (setup.episodes_per_period if each.in_episodes else 1))
        for each in requirements
        if each.scope.metric is UNJUDGEABLE and each.bound.sign in ("<", "<=")
    )


def _note(finalist: Candidate, results: Results) -> None:
    check = worst(results.requirements)
    finalist.unjudgeable, finalist.waited = results.row().unjudgeable, results.outcome().waited
    finalist.standing, finalist.why = check.standing, check.why
    finalist.unmet = None if check.standing == "passes" else check


def _warnings(setup: Setup, candidates: list[Candidate]) -> Iterator[str]:
    if not any(each.price for each in candidates):
        yield "Nothing has a price, so every candidate is equally cheap."
    if (space := setup.design) is None:
        yield "The scenario has no `design:` section, so only its own topologies were compared."
        return
    has_extras = space.zone.price or (space.receipts_price and setup.agents.receipts)
    unpriced = [
        name
        for name, topology in setup.topologies.items()
        if (has_extras and not topology.price)
        or (space.store.price and not any(store.price for store in topology.stores.values()))
    ]
    if unpriced:
        yield (
            f"The prices under `design:` do not apply to {listing(unpriced)}, which may look too cheap. A topology "
            "costs what it states: its stores' and hops' prices, and its own `price` for zones and receipts."
        )


def _front(candidates: list[Candidate]) -> list[str]:
    front, best = [], math.inf
    for candidate in sorted(candidates, key=lambda each: (each.price, each.rate)):
        if candidate.rate < best * 0.99:  # Not for a gain that the estimates cannot resolve.
            front.append(candidate.name)
            best = candidate.rate
    return front
