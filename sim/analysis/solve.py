"""The value of one key at which the requirements start to pass."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Literal

import msgspec

from logwitness.base.jsonfile import FORMAT
from logwitness.base.text import listing
from logwitness.sim.analysis.probes import TOLERANCE, Edge, Probe, Probes
from logwitness.sim.analysis.question import Question
from logwitness.sim.analysis.trials import Trials, fresh_seeds
from logwitness.sim.collector.origin import ConfigChange, config_changes
from logwitness.sim.execution.workers import OnProgress
from logwitness.sim.results.model import RequirementCheck, Standing
from logwitness.sim.results.requirements import at_least_one, requirements_for
from logwitness.sim.scenario.load import Source, load_scenario

_GRID = 5
_USUAL_RUNS = 13
_BLUR = 0.05
"""If a value this far short of the edge fails only by the width of its interval, more seeds are worth their time."""
_MOST_EPISODES = 50_000  # In one run, when seeds are added.
_MOST_TIMES_THE_SEEDS = 5
_MARGINS = (0.0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.8)


class Solution(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    key: str
    value: float | None = None
    """In seconds, in bytes or a plain number. It is None if the range holds no answer."""
    standing: Standing
    """That of the value on fresh seeds. With no answer, that of the whole range."""
    why: str = ""
    unit: str
    written: str | None = None
    """The value as a scenario would have it."""
    side: Literal["at least", "at most"] | None = None
    """It is None if values further on fail again."""
    fails_at: float | None = None
    """The nearest value that was shown to fail. The true threshold lies between it and `value`."""
    monotone: bool
    range: tuple[str, str]
    require: list[str]
    requirements: list[RequirementCheck] = []
    """How each stands at the value, on the fresh `seeds`."""
    seeds: list[int] = []
    config: list[ConfigChange] = []
    """The lines to change, if the key was imported from a Collector's config."""
    probes: list[Probe]
    """The values that the search tried, in order."""
    warnings: list[str] = []


def solve(
    scenario: Source,
    key: str,
    between: tuple[object, object],
    require: Iterable[str],
    overrides: Mapping[str, Any] | None = None,
    *,
    workers: int = 1,
    on_progress: OnProgress | None = None,
) -> Solution:
    """Find the value of a key at which the requirements start to pass, and confirm it on fresh seeds.

    Args:
        key: A parameter, or a key as `--set` names it.
        between: The ends of the range as a scenario would have them, like `("5m", "2h")` or `(10, 5000)`.
        require: Limits such as `unjudgeable<0.01%`. They must hold in every setting and topology that the key moves.
    """
    loaded = load_scenario(scenario, overrides)
    requirements = at_least_one(requirements_for(loaded, require))
    question, setup = Question(loaded, key, *between, requirements), loaded.variants[0].setup
    axis, seeds = question.axis, list(setup.seeds)

    with Trials(_USUAL_RUNS, workers, on_progress) as trials:
        first = probes = Probes(axis, partial(question.search, trials, seeds))
        first.scan(axis.grid(_GRID))
        first.look_between()
        first.narrow()
        if (count := _affordable_seeds(question)) >= 2 * len(seeds) and _needs_more_seeds(first):
            trials.expected += _GRID
            more = [*seeds, *fresh_seeds(setup, 2 * count)[count + len(seeds) :]]
            if sharper := _sharpen(first, Probes(axis, partial(question.search, trials, more))):
                probes, seeds = sharper, more
        fresh = fresh_seeds(setup, len(seeds))
        last = _confirm(probes, Probes(axis, partial(question.confirm, trials, fresh)))

    decided = [probe for probe in first.in_order if not probe.is_blurred]
    tried = {probe.value: probe for probe in (*decided, *probes.in_order)}
    solution = Solution(
        key=key,
        standing=last.standing,
        why=last.why,
        unit=axis.unit.name,
        monotone=first.is_monotone(),
        range=(axis.unit.write(axis.low), axis.unit.write(axis.high)),
        require=[each.bound.text for each in requirements],
        probes=[tried[value] for value in sorted(tried)],
        warnings=[*loaded.warnings, *_warnings(question, len(seeds))],
    )
    if any(probe.passes for probe in probes.in_order):
        solution.requirements, solution.seeds = last.requirements, fresh
        if not last.passes:
            solution.standing, solution.why = "cannot tell", _not_confirmed(last)
    if (edge := probes.edge()) and last.passes:
        solution.value, solution.written = last.value, last.written
        if all(each.standing != "fails" for each in solution.probes if (each.value - last.value) * edge.outward > 0):
            solution.side = "at least" if edge.outward > 0 else "at most"
        solution.fails_at = _nearest_failure(solution.probes, edge)
        solution.config = config_changes(loaded.document, question.paths, last.value)
        if abs(axis.position(last.value) - axis.position(edge.passing)) > _BLUR + TOLERANCE:
            remedy = "A larger `sample`" if setup.horizon else "More seeds"
            solution.warnings.append(
                f"The search found {axis.unit.write(edge.passing)}, but fresh seeds bore out nothing short of "
                f"{last.written}. {remedy} would bring the two together."
            )
    return solution


def _affordable_seeds(question: Question) -> int:
    setups = [variant.setup for variant in question.middle.variants]
    if setups[0].horizon:
        return 0
    in_a_seed = sum(each.episodes for each in setups) * len(question.topologies)
    return min(_MOST_TIMES_THE_SEEDS * len(setups[0].seeds), _MOST_EPISODES // in_a_seed)


def _needs_more_seeds(probes: Probes) -> bool:
    if edge := probes.edge():
        short_of_it = probes.axis.value_at(probes.axis.position(edge.passing) - edge.outward * _BLUR)
        return probes.at(edge.other if short_of_it == edge.passing else short_of_it).is_blurred
    return probes.nearest_to_passing.is_blurred


def _sharpen(first: Probes, second: Probes) -> Probes | None:
    """Search again on more seeds, from the best value so far. Give nothing if even that does not pass."""
    edge, axis = first.edge(), first.axis
    best = edge.passing if edge else first.nearest_to_passing.value
    if not second.at(best).passes:
        return None
    others = [each.value for each in first.in_order if not each.passes and not each.is_blurred]
    for value in sorted(
        {*others, axis.low, axis.high}, key=lambda each: abs(axis.position(each) - axis.position(best))
    ):
        if not first.at(value).passes and not second.at(value).passes:
            break
    second.narrow()
    return second


def _confirm(probes: Probes, fresh: Probes) -> Probe:
    """Give the probe that decides: at the edge on fresh seeds, or as little past it as they need."""
    axis, edge = probes.axis, probes.edge()
    if edge is None:
        best = probes.nearest_to_passing
        return fresh.at(max(probes.in_order, key=lambda each: each.excess).value) if best.passes else best
    for margin in _MARGINS:
        value = axis.value_at(axis.position(edge.passing) + edge.outward * margin) if margin else edge.passing
        if (probe := fresh.at(value)).passes:
            break
    return probe


def _not_confirmed(last: Probe) -> str:
    return f"what passed on the scenario's seeds did not on fresh ones, so {last.why or 'add seeds'}"


def _nearest_failure(probes: list[Probe], edge: Edge) -> float | None:
    failing = [each.value for each in probes if each.standing == "fails"]
    behind = [value for value in failing if (edge.passing - value) * edge.outward > 0]
    return min(behind, key=lambda value: abs(value - edge.passing), default=None)


def _warnings(question: Question, seeds: int) -> Iterator[str]:
    if left_out := [name for name in question.unmoved if name not in question.topologies]:
        yield f"The key makes no difference to {listing(left_out)}, so only {listing(question.topologies)} had to pass."
    if swept := question.middle.swept:
        yield f"The requirements had to hold for every value of {listing(swept)}."
    if seeds > (own := len(question.scenario.variants[0].setup.seeds)):
        yield (
            f"It took {seeds} seeds to tell so closely. On the scenario's {own}, `run` may not be able to tell at this "
            "value."
        )
