"""What a design review wants first: what passes, at what price, and its weakest point."""

from collections.abc import Sequence
from typing import NamedTuple

from logwitness.base.text import count, listing
from logwitness.base.units import show_percent
from logwitness.reporting.checks import point_share
from logwitness.reporting.figures import show_wait, with_interval
from logwitness.reporting.sweeps import swept
from logwitness.reporting.words import by_setting, by_trail, setting
from logwitness.sim.results.model import Outcome, RequirementCheck, Results, Standing
from logwitness.sim.results.ranking import checks_of, on_missing_prices, passes, share, winners
from logwitness.sim.results.requirements import excess, worst
from logwitness.sim.wiring.bounds.context import ERASURE
from logwitness.sim.wiring.weak_points import WeakPoint


class Recommendation(NamedTuple):
    outcome: Outcome
    """The topology that it is about, in the setting that it speaks of."""
    standing: Standing | None
    """It is None if nothing was required."""
    text: str
    where: str = ""
    """The settings that the standing is for, if not all."""


def recommend(results: Results) -> Recommendation:
    series: dict[str, list[Outcome]] = {}
    for outcome in results.outcomes:
        if checks_of(results, outcome) or not results.requirements:
            series.setdefault(outcome.topology, []).append(outcome)
    if not results.requirements:
        return _without_requirements(results, series)
    if any(passes(results, outcome) for outcome in results.outcomes):
        return _of_those_that_pass(results, series)
    target = _target(results.requirements)

    def distance(outcome: Outcome) -> tuple[bool, float]:
        check = worst(checks_of(results, outcome))
        return check.standing == "fails", excess(check)

    nearest = min((outcome for each in series.values() for outcome in each), key=distance)
    check = worst(checks_of(results, nearest))
    told = [
        f"Nothing meets {target}." if check.standing == "fails" else f"Nothing is shown to meet {target}.",
        f"The nearest is {nearest.topology}{_priced(results, nearest)}. {_leaves(results, nearest, 'best')}",
    ]
    if check.why:
        told.append(f"Whether that meets it cannot be told: {check.why}.")
    return Recommendation(nearest, check.standing, " ".join(told))


def _of_those_that_pass(results: Results, series: dict[str, list[Outcome]]) -> Recommendation:
    """Take the topology that passes in most settings, then the cheapest, then the one whose worst setting is best."""
    passing = {name: found for name, each in series.items() if (found := [o for o in each if passes(results, o)])}

    def rank(name: str) -> tuple[int, float, float]:
        return -len(passing[name]), _dearest(passing[name]).price, share(results, _worst(results, passing[name])).value

    name = min(passing, key=rank)
    mine, settings = passing[name], len(series[name])
    target, partly = _target(checks_of(results, mine[0])), ""
    if len(mine) == settings:
        shown = _worst(results, mine)
        where = f" in all {settings} settings" if settings > 1 else ""
        lead = f"Choose {name}. It" if len(series) > 1 else f"Topology {name}"
        told = f"{lead} meets {target}{where}{_priced(results, _dearest(mine))}."
    else:
        shown = min(mine, key=lambda each: (each.price, share(results, each).value))
        partly = f"in only {len(mine)} of the {settings} settings"
        told = f"Topology {name} meets {target} {partly}{_priced(results, shown)}."
    sentences = [told, _leaves(results, shown, "best" if partly else "worst")]
    if rivals := [
        other + _priced(results, _dearest(each)).removeprefix(",") for other, each in passing.items() if other != name
    ]:
        lead = "Also passing" if settings == 1 else "Also passing, in some settings or all"
        sentences.append(f"{lead}: {listing(rivals)}.")
    unsure = [
        other
        for other, each in series.items()
        if _dearest(each).price < shown.price
        and worst(check for outcome in each for check in checks_of(results, outcome)).standing == "cannot tell"
    ]
    if unsure:
        sentences.append(f"Cheaper, and may pass too: {listing(unsure)}.")
    own = {check.requirement for check in checks_of(results, shown)}
    if unmet := [each for each in results.requirements if each.requirement not in own and each.standing != "passes"]:
        sentences.append(f"Not met elsewhere: {_target(unmet)}.")
    sentences.append(on_missing_prices(results.outcomes))
    return Recommendation(shown, "passes", " ".join(sentences).strip(), partly)


def _without_requirements(results: Results, series: dict[str, list[Outcome]]) -> Recommendation:
    groups = by_setting(results)
    best = [[outcome.topology for outcome in winners(results, group)] for group in groups]

    def rank(name: str) -> tuple[int, float, float]:
        shares = sum(share(results, each).value for each in series[name])
        return -sum(name in names for names in best), _dearest(series[name]).price, shares

    name = min(series, key=rank)
    shown, wins = _worst(results, series[name]), [names for names in best if name in names]
    told = ["Nothing passes or fails, as no --require was given."]
    if len(series) == 1:
        told.append(f"There is one topology, {name}{_priced(results, shown)}.")
    else:
        where = f" in {len(wins)} of {count(len(groups), 'setting')}" if len(groups) > 1 else ""
        clearly = "leaves" if all(len(names) == 1 for names in wins) else "is among those that leave"
        told.append(f"Topology {name} {clearly} the fewest episodes unjudgeable{where}{_priced(results, shown)}.")
    told.append(_leaves(results, shown, "worst"))
    if better := list(dict.fromkeys(other for names in best if name not in names for other in names)):
        told.append(f"In the other settings, {listing(better, 'or')} leaves fewer.")
    return Recommendation(shown, None, " ".join(told))


def _target(checks: Sequence[RequirementCheck]) -> str:
    return listing(list(dict.fromkeys(check.requirement for check in checks)))


def _worst(results: Results, outcomes: Sequence[Outcome]) -> Outcome:
    return max(outcomes, key=lambda outcome: share(results, outcome).value)


def _dearest(outcomes: Sequence[Outcome]) -> Outcome:
    return max(outcomes, key=lambda outcome: outcome.price)


def _priced(results: Results, outcome: Outcome) -> str:
    """Give the clause that follows a topology's name. Where nothing has a price, there is none."""
    if outcome.price:
        return f", at a price of {outcome.price:g}"
    return ", with no price given" if any(each.price for each in results.outcomes) else ""


def _leaves(results: Results, outcome: Outcome, which: str) -> str:
    """`which` says why this setting of a sweep is the one to be told."""
    where = setting(outcome.parameters, swept(results))
    own = [each for each in results.outcomes if each.topology == outcome.topology]
    varies = len({share(results, each).value for each in own}) > 1
    lead = f"At {which}, {where}, it" if where and varies else "It"
    doubt = f" That may be far too low: {outcome.too_soon[0]}." if outcome.too_soon else ""
    return (
        f"{lead} leaves {with_interval(share(results, outcome))} of episodes unjudgeable.{doubt}{_waits(results, own)}"
    )


def _waits(results: Results, outcomes: Sequence[Outcome]) -> str:
    """A topology that loses nothing may pay for that by blocking the agents."""
    longest = max(outcomes, key=lambda each: each.waited.value if each.waited else 0.0)
    if not (longest.waited and longest.waited.value):
        return ""
    where = setting(longest.parameters, swept(results))
    wait = f"{show_wait(longest.waited)} {where}" if where else show_wait(longest.waited)
    return f" It makes the agents wait: the mean episode is held up by {wait}."


def weakest_point(results: Results, outcome: Outcome, points: Sequence[WeakPoint]) -> str:
    """`points` are those that `check` finds. They are exact for direct writes; behind a hop, the run knows better."""
    whole = share(results, outcome).value
    if outcome.horizon and whole and outcome.horizon.contributions:
        part = max(outcome.horizon.contributions, key=lambda each: each.unjudgeable.value)
        portion = show_percent(min(1.0, part.unjudgeable.value / whole))
        return f"Its weakest point is the {part.kind}, which is behind {portion}% of its unjudgeable episodes."
    if whole and not outcome.hops and (weighed := [point for point in points if point.share]):
        point = max(weighed, key=lambda each: each.share or 0)
        what = f"a failure of {' together with '.join(part for part in point.parts if part != ERASURE)}"
        if ERASURE in point.parts:
            what = f"{ERASURE}, together with {what}" if len(point.parts) > 1 else ERASURE
        return f"Its weakest point is {what}, which alone leaves {point_share(point)} unjudgeable."
    if losses := by_trail(outcome.losses):
        [(cause, records)] = losses.most_common(1)
        return f"Its weakest point is “{cause}”, with {show_percent(records / losses.total())}% of the records it lost."
    singles = [point.parts[0] for point in points if len(point.parts) == 1]
    points_are = "point is a single point" if len(singles) == 1 else "points are the single points"
    weak = f" Its weakest {points_are} of failure: {listing(singles)}." if singles else ""
    return f"It lost no record to the faults that are described.{weak}"
