"""How far the answer moves when each uncertain input does, and whether another topology then wins."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from logwitness.base.errors import InputError, bad_input, quote, suggest
from logwitness.base.estimate import Estimate
from logwitness.base.text import listing
from logwitness.base.units import show_value
from logwitness.sim.analysis.inputs import TRAFFIC, Input, uncertain_inputs
from logwitness.sim.analysis.trials import Trials, changed, model_of, narrowed, one_setting, reason, results_of
from logwitness.sim.execution.workers import OnProgress
from logwitness.sim.results.builder import Measurement
from logwitness.sim.results.model import Results
from logwitness.sim.results.ranking import checks_of, on_missing_prices, share, winners
from logwitness.sim.results.requirements import Requirement, requirements_for, worst
from logwitness.sim.results.sensitivity import Contest, Sensitivity, Swing
from logwitness.sim.scenario.load import Scenario, Source, load_scenario
from logwitness.sim.scenario.settings import Setup
from logwitness.stores.faults.timing import AT_SET_TIMES, DRAWN

_MOST_FACTOR = 100
_FEWEST_SEEDS = 2
_FEWEST_EPISODES = 200


class _Moved(NamedTuple):
    """The results with one input moved one way, or else why there are none."""

    value: str
    results: Results | None
    why: str = ""


def sensitivity(
    scenario: Source,
    overrides: Mapping[str, Any] | None = None,
    *,
    factor: float = 3.0,
    require: Iterable[str] = (),
    topology: str | None = None,
    workers: int = 1,
    on_progress: OnProgress | None = None,
) -> Sensitivity:
    """Move each uncertain input down and up by a factor, one at a time, and rank them by what that does.

    Args:
        require: Limits such as `unjudgeable<0.01%`. With them the winner is the cheapest topology that passes, and
            without them the one that leaves the fewest episodes unjudgeable.
        topology: The one whose unjudgeable share ranks the inputs; by default the winner.
    """
    if not 1 < factor <= _MOST_FACTOR:
        raise bad_input(f"--factor {factor:g}", "is out of range", f"Use more than 1, and at most {_MOST_FACTOR}.")
    loaded = load_scenario(scenario, overrides)
    requirements, setup = requirements_for(loaded, require), loaded.variants[0].setup
    if topology is not None and topology not in setup.topologies:
        raise bad_input("--topology", f"unknown topology {quote(topology)}", suggest(topology, setup.topologies))
    inputs = uncertain_inputs(loaded)
    with Trials(1 + 2 * len(inputs), workers, on_progress) as trials:
        runs = _Runs(trials, loaded, requirements)
        moves = [(each, runs.moved(each, 1 / factor), runs.moved(each, factor)) for each in inputs]

    base, best = runs.base, _winners(runs.base)
    held = [each for each in base.outcomes if checks_of(base, each)] or base.outcomes
    ranked = topology or (best[0] if best else min(held, key=lambda each: share(base, each).value).topology)
    swings = [_swing(each, base, down, up, ranked) for each, down, up in moves]
    return Sensitivity(
        name=setup.name,
        factor=factor,
        parameters={name: loaded.variants[0].parameters[name] for name in loaded.swept},
        require=[each.bound.text for each in requirements],
        topologies=list(setup.topologies),
        topology=ranked,
        base=share(base, base.outcome(ranked)),
        episodes=base.row(ranked).episodes,
        winners=best,
        winner_changes=any("changes" in (each.down_contest.winner, each.up_contest.winner) for each in swings),
        inputs=sorted(swings, key=lambda each: -math.inf if each.swing is None else -each.swing),
        warnings=[*loaded.warnings, *_warnings(loaded, base)],
    )


class _Runs:
    def __init__(self, trials: Trials, scenario: Scenario, requirements: Sequence[Requirement]) -> None:
        self.trials, self.requirements = trials, requirements
        self.first = one_setting(scenario, scenario.variants[0])
        self.setup = self.first.variants[0].setup
        self.measured = self._measure(self.first, list(self.setup.topologies))
        self.base = results_of(self.setup, [list(self.measured.values())], requirements)

    def _measure(self, scenario: Scenario, names: list[str]) -> dict[str, Measurement]:
        [measured] = self.trials.measure(narrowed(scenario, names, self.first)) if names else [[]]
        return dict(zip(names, measured, strict=True))

    def moved(self, uncertain: Input, factor: float) -> _Moved:
        """Run the topologies that the move changes. The others stay as they were measured."""
        values = uncertain.moved(factor)
        shown = str(next(iter(values.values())))
        if uncertain.uses[0].path[:1] == TRAFFIC and not self.setup.horizon:
            values["episodes",] = max(1, round(self.setup.episodes * factor))  # The run lasts as long as before.
        try:
            scenario = changed(self.first, values, uncertain.uses[0].key)
            setup = scenario.variants[0].setup
            names = [name for name in setup.topologies if model_of(setup, name) != model_of(self.setup, name)]
            measured = self.measured | self._measure(scenario, names)
        except InputError as refusal:
            return _Moved(shown, None, reason(refusal))
        return _Moved(shown, results_of(setup, [list(measured.values())], self.requirements))


def _winners(results: Results) -> list[str]:
    return [outcome.topology for outcome in winners(results, results.outcomes)]


def _contest(base: Results, moved: Results | None) -> Contest:
    if moved is None:
        return Contest("cannot tell", [])
    before, after = _winners(base), _winners(moved)
    if before == after or not set(before).isdisjoint(after):
        return Contest("holds", after)
    price = moved.outcome(after[0]).price if after else math.inf
    for outcome in map(moved.outcome, before):
        checks = checks_of(moved, outcome)
        if checks and worst(checks).standing == "cannot tell" and outcome.price <= price:
            return Contest("cannot tell", after)
    return Contest("changes", after)


def _swing(uncertain: Input, base: Results, down: _Moved, up: _Moved, topology: str) -> Swing:
    def estimate(results: Results | None) -> Estimate | None:
        return share(results, results.outcome(topology)) if results else None

    values = [each.value for each in map(estimate, (down.results, base, up.results)) if each]
    doubts = [f"at {each.value}, {doubt}" for each in (down, up) for doubt in _doubts(each, base)]
    use = uncertain.use_in(topology)
    return Swing(
        key=uncertain.parameter or use.key,
        down=estimate(down.results),
        up=estimate(up.results),
        swing=float(f"{max(values) - min(values):.10g}") if down.results and up.results else None,
        label=use.label,
        value=use.move(use.written, 1.0),
        down_value=down.value,
        up_value=up.value,
        paths=[each.key for each in uncertain.uses],
        down_contest=_contest(base, down.results),
        up_contest=_contest(base, up.results),
        why="; ".join(doubts),
    )


def _doubts(moved: _Moved, base: Results) -> list[str]:
    if moved.results is None:
        return [f"it could not be run: {moved.why}"]
    pairs = zip(moved.results.outcomes, base.outcomes, strict=True)
    reasons = (each for after, before in pairs for each in after.too_soon if each not in before.too_soon)
    return [f"the figures may be far too low: {each}" for each in dict.fromkeys(reasons)]


def _warnings(scenario: Scenario, base: Results) -> Iterator[str]:
    variant = scenario.variants[0]
    if swept := [f"{name}={show_value(variant.parameters[name])}" for name in scenario.swept]:
        yield f"This is for the sweep's first setting, {listing(swept)}. Pick another with --set."
    for outcome in base.outcomes:
        yield from (f"The figures for {outcome.topology} may be far too low: {each}." for each in outcome.too_soon)
    if weak := [outcome.topology for outcome in base.outcomes if outcome.weak and not outcome.scripted]:
        yield f"Too few faults fired in {listing(weak)} to show much. Use more episodes, `horizon` or more `sample`."
    if base.requirements and (warning := on_missing_prices(base.outcomes)):
        yield warning
    if alone := _failing_alone(variant.setup):
        yield (
            f"The targets of the {listing(alone)} are taken to fail independently, and no factor moves a "
            "`joint` of 0. Give it one, such as 5%, to see what that assumption is worth."
        )


def _failing_alone(setup: Setup) -> list[str]:
    """Name the faults that hit several stores or domains, with no common cause."""
    labels = {
        fault.label: None
        for topology in setup.topologies.values()
        for fault in topology.faults
        if fault.timing in (*DRAWN, "random") and len(fault.targets) > 1 and not (fault.sides or fault.joint)
    }
    return list(labels)


def rough_effort(scenario: Scenario, budget: int) -> dict[str, object] | None:
    """Give overrides with which the whole analysis simulates about so many episodes at most, or None if it cannot."""
    setup = scenario.variants[0].setup
    if setup.horizon:
        return None
    moved = sum(min(len(each.uses), len(setup.topologies)) for each in uncertain_inputs(scenario))
    affordable = budget // (2 * moved + 4 * len(setup.topologies))  # With the base, and the runs of other traffic.
    if any(fault.timing in AT_SET_TIMES for each in setup.topologies.values() for fault in each.faults):
        seeds = setup.seeds[: affordable // setup.episodes]
        return {"seeds": seeds} if len(seeds) >= min(_FEWEST_SEEDS, len(setup.seeds)) else None
    episodes = min(setup.episodes, affordable // len(setup.seeds))
    return {"episodes": episodes} if episodes >= min(_FEWEST_EPISODES, setup.episodes) else None
