"""The sentences of the conclusion that sum up many settings at once."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from logwitness.base.estimate import Estimate
from logwitness.base.text import count, listing
from logwitness.base.units import show_percent
from logwitness.reporting.figures import show_share, show_span, with_interval
from logwitness.reporting.sweeps import break_evens, numeric, swept
from logwitness.reporting.words import Passage, by_setting, is_about_architecture, setting
from logwitness.sim.results.metrics import UNJUDGEABLE
from logwitness.sim.results.model import Outcome, Results
from logwitness.sim.results.ranking import Change, against_baseline, compared_findings, contenders, share


def sweep_passage(results: Results) -> Passage:
    """Count the settings that each topology wins, and those in which it differs from the baseline."""
    groups = by_setting(results)
    baselines, *others = zip(*groups, strict=True)
    lead = f"Over {len(groups)} settings,"
    if not others:
        return Passage(f"{lead} {_extremes(results, baselines)}")
    baseline = f"Compared with {baselines[0].topology}, which leaves {_span(results, baselines)}:"
    sentences = [*_trends(results, others), lead, _wins(results, groups), baseline]
    return Passage(" ".join(sentences), [_compared(results, each) for each in others])


def _trends(results: Results, topologies: Sequence[Sequence[Outcome]]) -> Iterator[str]:
    """Where just one number is swept, tell of each gain over the baseline that clearly moves one way along it."""
    if len(swept(results)) > 1 or not numeric(results):
        return
    [name] = numeric(results)
    for outcomes in topologies:
        ordered = sorted(outcomes, key=lambda outcome: outcome.parameters[name])
        if any(against_baseline(outcome) is not Change.FEWER for outcome in ordered):
            continue
        changes = [change for outcome in ordered if (change := outcome.difference[UNJUDGEABLE.name])]
        first, last = changes[0], changes[-1]
        steps = {later.low > earlier.high for earlier, later in combinations(changes, 2) if _differ(earlier, later)}
        if _differ(first, last) and len(steps) == 1:
            way, ends = "shrinks" if steps == {True} else "grows", [each.parameters[name] for each in ordered]
            yield (
                f"The gain of {ordered[0].topology} over {results.outcomes[0].topology} {way} as {name} goes from "
                f"{ends[0]:g} to {ends[-1]:g}: from {show_percent(-first.value)} to {show_percent(-last.value)} "
                "points fewer unjudgeable episodes."
            )


def _differ(one: Estimate, other: Estimate) -> bool:
    return one.high < other.low or other.high < one.low


def _extremes(results: Results, outcomes: Sequence[Outcome]) -> str:
    ordered = sorted(outcomes, key=lambda outcome: share(results, outcome).value)
    low, high = (with_interval(share(results, each)) for each in (ordered[0], ordered[-1]))
    first, last = (setting(each.parameters, swept(results)) for each in (ordered[0], ordered[-1]))
    told = f"topology {outcomes[0].topology} leaves"
    if low == high:
        return f"{told} {low} of episodes unjudgeable in each."
    return f"{told} from {low} of episodes unjudgeable, {first}, to {high}, {last}."


def _span(results: Results, outcomes: Sequence[Outcome]) -> str:
    return show_span((share(results, outcome).value for outcome in outcomes), show_share)


def _undecided(results: Results) -> str:
    return "a tie" if results.method == "exact" else "too close to call"


def _wins(results: Results, groups: Sequence[Sequence[Outcome]]) -> str:
    wins = Counter(best[0].topology for group in groups if len(best := contenders(results, group)) == 1)
    if not wins:
        return f"no topology stands out as leaving the fewest episodes unjudgeable: each is {_undecided(results)}."
    (first, most), *others = wins.most_common()
    parts = [f"{first} leaves the fewest episodes unjudgeable in {most}", *(f"{name} in {n}" for name, n in others)]
    rest = len(groups) - wins.total()
    undecided = f" In {count(rest, 'setting')} it is {_undecided(results)}." if rest else ""
    return f"{listing(parts)}.{undecided}"


def _compared(results: Results, outcomes: Sequence[Outcome]) -> str:
    """Tell how one topology differs from the baseline, and what it pays where it is the better one."""
    changes = Counter(against_baseline(outcome) for outcome in outcomes)
    words = {Change.FEWER: "fewer", Change.MORE: "more", Change.UNCLEAR: _undecided(results)}
    (word, first), *others = [(word, changes[change]) for change, word in words.items() if changes[change]]
    tally = listing([f"{word} in {count(first, 'setting')}", *(f"{word} in {n}" for word, n in others)])
    told = f"{outcomes[0].topology} leaves {_span(results, outcomes)}: {tally}."

    better = [outcome for outcome in outcomes if against_baseline(outcome) is Change.FEWER]
    harms = [metric for metric in compared_findings(outcomes[0]) if not metric.more_is_better]
    if not better or not harms:
        return told
    costs = [
        f"{metric.predicate} (in {settings} of {len(better)})"
        for metric in harms
        if (settings := sum(against_baseline(outcome, metric) is Change.MORE for outcome in better))
    ]
    if costs:
        return f"{told} But where it leaves fewer, more episodes {listing(costs)}."
    degree = "no" if results.method == "exact" else "not clearly"
    return f"{told} Where it leaves fewer, its findings are {degree} less reliable."


def break_even_sentences(results: Results) -> str:
    found: dict[str, list[str]] = {}
    for each in break_evens(results):
        moves = f"{each.parameter} {'rises' if each.rising else 'falls'} to"
        if each.is_reached:
            lead = f"Topology {each.topology} stops beating"
            when = f"{moves} about {each.value:.2g} (between {each.between[0]:g} and {each.between[1]:g})"
        else:
            lead, when = f"Topology {each.topology} no longer clearly beats", f"{moves} {each.value:g}"
        found.setdefault(lead, []).append(when)
    baseline = results.outcomes[0].topology
    sentences = [f"{lead} {baseline} when {listing(whens, 'or')}." for lead, whens in found.items()]
    if sentences and len(swept(results)) > 1:
        sentences.append("Each parameter is varied alone, with the others at their first values.")
    return " ".join(sentences)


def cheapest_rule_sentence(results: Results) -> str:
    """Name the rules that cost least, in a sweep that is about them."""
    settings = len(by_setting(results))
    if is_about_architecture(results) or not 1 < settings < len(results.results):
        return ""
    wins = Counter(_cheapest_rule(results, outcome) for outcome in results.outcomes)
    parts = [f"{rule or 'a tie'} in {n}" for rule, n in wins.most_common()]
    cost = "cost" if results.method == "exact" else "measured cost"
    return f"The audit rule with the lowest {cost} is {listing(parts)} of the {settings} settings."


def _cheapest_rule(results: Results, outcome: Outcome) -> str | None:
    costs = {row.rule: row.cost.value for row in results.rows_of(outcome) if row.cost}
    cheapest = [rule for rule, cost in costs.items() if cost == min(costs.values())]
    return cheapest[0] if len(cheapest) == 1 else None
