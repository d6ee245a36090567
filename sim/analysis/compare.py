"""Two versions of a scenario, run on the same episodes and faults."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import msgspec

from logwitness.base.errors import bad_input
from logwitness.base.estimate import Estimate
from logwitness.base.jsonfile import FORMAT
from logwitness.base.text import listing
from logwitness.base.units import show_value
from logwitness.sim.analysis.edits import Edit, edits_between
from logwitness.sim.analysis.pairing import with_draws_of
from logwitness.sim.analysis.trials import Trials, model_of, one_setting, results_of, with_topologies
from logwitness.sim.execution.workers import OnProgress
from logwitness.sim.results.builder import Measurement
from logwitness.sim.results.intervals import subtract
from logwitness.sim.results.metrics import UNJUDGEABLE, FindingMetric, Metric, log_metrics
from logwitness.sim.results.model import Outcome, Results
from logwitness.sim.results.ranking import Change, direction
from logwitness.sim.results.requirements import WAITED
from logwitness.sim.scenario.load import Scenario, Source, Variant, load_scenario
from logwitness.stores.causes import expand

Trend = Literal["worse", "may be worse", "better", "no clear change", "same"]

NOTICEABLE = 0.1
"""A rise by more than this share of the old figure fails the gate, even if it could be chance."""
_EFFORT = ("seeds", "episodes", "horizon", "sample")


class Pair(msgspec.Struct, frozen=True, kw_only=True):
    """One topology in one setting, before and after."""

    name: str
    old: dict[str, Estimate]
    new: dict[str, Estimate]
    old_price: float
    new_price: float
    trends: dict[str, Trend]
    identical: bool
    """Whether nothing that bears on it has changed, so that every difference is exactly 0."""
    weak: bool
    """Whether the new one's run met too few faults for a small difference to show."""


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    differences: dict[str, dict[str, Estimate]]
    """New less old, by topology and metric. In a sweep, a topology's name is followed by its setting."""
    topologies: list[Pair]
    failures: list[str]
    """Why `--fail-if-worse` fails. It passes if there is none."""
    edits: list[Edit]
    seeds: list[int]
    warnings: list[str] = []


class _Version(NamedTuple):
    variant: Variant
    topology: str


def compared_metrics() -> list[Metric]:
    return [*log_metrics(), WAITED]


def is_gated(metric: Metric) -> bool:
    """Wrong findings rise whenever more can be judged at all, so of the findings only the net share is gated."""
    return not isinstance(metric, FindingMetric) or metric.more_is_better


def compare(
    old: Source,
    new: Source,
    overrides: Mapping[str, Any] | None = None,
    *,
    workers: int = 1,
    on_progress: OnProgress | None = None,
) -> Comparison:
    """Run two scenarios on the old one's seeds and episodes, and give the differences. Overrides apply to both."""
    before, after = load_scenario(old, overrides), load_scenario(new, overrides)
    olds, news = _versions(before, after)
    if not (names := [name for name in news if name in olds]):
        cause = f"it has {listing(list(news))}, and {before.document.name} has {listing(list(olds))}"
        raise bad_input(after.document.name, cause, "Give the topologies, and swept values, the same names in both.")

    pairs, differences, failures = [], {}, list[str]()
    with Trials(2 * len(names), workers, on_progress) as trials:
        for name in names:
            was, now = olds[name], _as_long_as(olds[name], news[name], after)
            first = _measure(trials, before, was, was)
            second = first if _model(was) == _model(now) else _measure(trials, after, now, was)
            pair, differences[name], doubts = _pair(name, now, first, second)
            pairs.append(pair)
            failures += [*_failures(pair), *(f"In {name} nothing can be told: {doubt}." for doubt in doubts)]
    removed, added = [name for name in olds if name not in news], [name for name in news if name not in olds]
    if removed and added:
        failures.append(f"{listing(added)} may stand in for {listing(removed)}, and was not compared. Keep the names.")
    edits = edits_between(before, after)
    return Comparison(
        differences=differences,
        topologies=pairs,
        failures=failures,
        edits=edits,
        seeds=list(before.variants[0].setup.seeds),
        warnings=[*after.warnings, *_warnings(pairs, edits, removed, added)],
    )


def _versions(*scenarios: Scenario) -> list[dict[str, _Version]]:
    """Name each topology in each setting. Where each scenario has one topology, it goes by the later name."""
    names = [list(scenario.variants[0].setup.topologies) for scenario in scenarios]
    only = names[-1][0] if all(len(each) == 1 for each in names) else None
    swept = sorted({name for scenario in scenarios for name in scenario.swept})

    def label(variant: Variant, topology: str) -> str:
        values = [f"{name}={show_value(variant.parameters[name])}" for name in swept if name in variant.parameters]
        return ", ".join([only or topology, *values])

    return [
        {
            label(variant, name): _Version(variant, name)
            for variant in each.variants
            for name in variant.setup.topologies
        }
        for each in scenarios
    ]


def _as_long_as(old: _Version, new: _Version, scenario: Scenario) -> _Version:
    effort = {key: old.variant.written.get(key) for key in _EFFORT}
    return new._replace(variant=one_setting(scenario, new.variant, effort).variants[0])


def _model(version: _Version) -> object:
    return model_of(version.variant.setup, version.topology)


def _measure(trials: Trials, scenario: Scenario, version: _Version, first: _Version) -> Measurement:
    topology = with_draws_of(version.variant.setup, version.topology, first.variant.setup, first.topology)
    alone = replace(scenario, variants=[with_topologies(version.variant, {version.topology: topology})])
    return trials.measure(alone)[0][0]


def _figures(results: Results) -> dict[str, Estimate]:
    found = results.results[0].metrics | {WAITED.name: results.outcomes[0].waited}
    return {metric.name: estimate for metric in compared_metrics() if (estimate := found[metric.name])}


def _pair(
    name: str, now: _Version, first: Measurement, second: Measurement
) -> tuple[Pair, dict[str, Estimate], list[str]]:
    """Give the pair, its differences, and the reasons not to trust them."""
    setup, identical = now.variant.setup, first is second
    old, new = (_figures(results_of(setup, [[each]])) for each in (first, second))
    outcome = results_of(setup, [[first, second]]).outcomes[1]
    differences = {key: outcome.difference.get(key) or subtract(new[key], old[key]) for key in new if key in old}
    if identical:
        differences = dict.fromkeys(differences, Estimate.exactly(0.0))
    trends = {
        metric.name: _trend(metric, old[metric.name], differences[metric.name])
        for metric in compared_metrics()
        if metric.name in differences
    }
    prices = {"old_price": first.subject.price, "new_price": second.subject.price}
    pair = Pair(name=name, old=old, new=new, trends=trends, identical=identical, weak=outcome.weak, **prices)
    doubts = [*outcome.too_soon, *_never_met(now, outcome, differences[UNJUDGEABLE.name])]
    if trends[UNJUDGEABLE.name] == "same" and new[UNJUDGEABLE.name].high > 2 * old[UNJUDGEABLE.name].high:
        doubts.append("the new one may lose much more than these seeds showed, so add seeds")
    return pair, differences, [] if identical else doubts


def _never_met(now: _Version, outcome: Outcome, difference: Estimate) -> Iterator[str]:
    """A fault that the run did not meet shows no difference, however great it is."""
    if outcome.horizon or direction(difference) is not Change.UNCLEAR:
        return
    due = {cause.index for cause in expand(now.variant.setup.layout(now.topology)) if cause.comes_and_goes}
    if unmet := [each.fault for index, each in enumerate(outcome.faults) if index in due and not each.fired]:
        yield f"the {listing(unmet)} never fired, so run more episodes or use `horizon`"


def _trend(metric: Metric, old: Estimate, difference: Estimate) -> Trend:
    more_is_better = isinstance(metric, FindingMetric) and metric.more_is_better
    harm, rise = (1 - old.value, -difference.value) if more_is_better else (old.value, difference.value)
    if (change := direction(difference)) is not Change.UNCLEAR:
        return "better" if (change is Change.MORE) == more_is_better else "worse"
    if not rise:
        return "same"
    return "may be worse" if rise > NOTICEABLE * harm else "no clear change"


def _failures(pair: Pair) -> Iterator[str]:
    remedies = {"worse": "", "may be worse": " It could be chance: give both more seeds, episodes or `sample`."}
    for trend, remedy in remedies.items():
        gated = [each.label for each in compared_metrics() if is_gated(each) and pair.trends.get(each.name) == trend]
        if gated:
            yield f"{pair.name} {'is worse' if trend == 'worse' else trend} in: {', '.join(gated)}.{remedy}"
            return


def _warnings(pairs: list[Pair], edits: list[Edit], removed: list[str], added: list[str]) -> Iterator[str]:
    if weak := [pair.name for pair in pairs if pair.weak and not pair.identical]:
        yield f"Weak estimate for {listing(weak)}: a difference may not have shown. Add seeds or episodes."
    if ignored := [edit.key for edit in edits if edit.key in _EFFORT]:
        yield f"The change to {listing(ignored)} is ignored: both were run as the old one says."
    if assumed := [edit.key for edit in edits if edit.is_assumption]:
        yield f"The faults or the traffic differ too, so not all of the difference is the design's: {listing(assumed)}."
    for names, which in ((removed, "old"), (added, "new")):
        if names:
            yield f"Only the {which} scenario has {listing(names)}, so that was not compared."
