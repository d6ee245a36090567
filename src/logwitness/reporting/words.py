"""Results in sentences. Everything said is computed from them."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from logwitness.base.estimate import Estimate
from logwitness.base.text import listing
from logwitness.base.units import show_percent, show_value
from logwitness.reporting.figures import signed
from logwitness.reporting.sweeps import break_evens, swept
from logwitness.sim.results.measures import determined_key, duty_keys, replayed_duties
from logwitness.sim.results.metrics import UNJUDGEABLE
from logwitness.sim.results.model import Outcome, Results

LISTED_APART = 4  # Up to this many settings have their losses and estimates listed one by one.
_SPELLED_OUT = 6  # Up to this many outcomes are each given in the answer.


def by_setting(results: Results) -> list[list[Outcome]]:
    """Group the outcomes by their choice of parameters. The baseline comes first in each group."""
    return [list(group) for _, group in groupby(results.outcomes, lambda outcome: repr(outcome.parameters))]


def setting(parameters: dict[str, Any], names: Iterable[str]) -> str:
    """Put parameters into words, such as "with receipts and outage 0.1"."""
    values = {name: parameters[name] for name in names}
    having = [
        name if value is True else f"{name} {show_value(value)}" for name, value in values.items() if value is not False
    ]
    lacking = [name for name, value in values.items() if value is False]
    parts = [f"{word} {listing(items)}" for word, items in (("with", having), ("without", lacking)) if items]
    return ", ".join(parts)


def _unjudgeable(results: Results, outcome: Outcome) -> Estimate:
    estimate = results.first_row(outcome).unjudgeable
    assert estimate is not None
    return estimate


def spelled_out(results: Results) -> bool:
    """Say whether the answer gives every difference from the baseline."""
    settings = len(by_setting(results))
    return settings == 1 or (settings <= 2 and len(results.outcomes) <= _SPELLED_OUT)


def answer(results: Results) -> str:
    """Say how many episodes each topology left unjudgeable, and how that compares with the baseline."""
    parts = (_unjudgeable_answer, _break_even_answer, _onset_answer, _replay_answer)
    return " ".join(told for part in parts if (told := part(results)))


def _break_even_answer(results: Results) -> str:
    found: dict[str, list[str]] = {}
    for each in break_evens(results):
        told = f"{each.parameter} {'rises' if each.rising else 'falls'} to about {each.value:.2g}"
        found.setdefault(each.topology, []).append(f"{told} (between {each.between[0]:g} and {each.between[1]:g})")
    baseline = results.outcomes[0].topology
    sentences = [
        f"Topology {name} stops beating {baseline} when {listing(told, 'or')}." for name, told in found.items()
    ]
    if sentences and len(swept(results)) > 1:
        sentences.append(f"Each is varied alone, starting {setting(results.outcomes[0].parameters, swept(results))}.")
    return " ".join(sentences)


def _onset_answer(results: Results) -> str:
    onsets = [(outcome.topology, outcome.measures.get(determined_key("onset"))) for outcome in results.outcomes]
    shares = [f"{show_percent(onset.value)}% with {topology}" for topology, onset in onsets if onset]
    if not shares or swept(results):
        return ""
    return f"The share whose onset can still be determined is {listing(shares)}."


def _replay_answer(results: Results) -> str:
    if results.method != "replay":
        return ""
    worst = {False: 0.0, True: 0.0}
    for outcome in results.outcomes:
        sealed = outcome.parameters["seals"]
        for duty in replayed_duties(outcome.measures):
            if wrong := outcome.measures[duty_keys(duty).wrong]:
                worst[sealed] = max(worst[sealed], wrong.value)
    without, having = (show_percent(worst[seals]) for seals in (False, True))
    return f"A duty's finding was wrong in up to {without}% of episodes without seals, and {having}% with them."


def _unjudgeable_answer(results: Results) -> str:
    groups = by_setting(results)
    if not spelled_out(results):
        return _overview(results, groups)
    sentences = []
    for index, group in enumerate(groups):
        lead = setting(group[0].parameters, swept(results))
        clauses = [_clause(results, outcome, first=index == 0 and n == 0) for n, outcome in enumerate(group)]
        if index == 0 and len(group) > 1:
            clauses[1] = clauses[1].replace("points; ", "points; 95% interval ")
        sentences.append(f"{lead[:1].upper()}{lead[1:]}{', ' if lead else 'Topology '}{listing(clauses)}.")
    return " ".join(sentences)


def _clause(results: Results, outcome: Outcome, *, first: bool) -> str:
    rate = _unjudgeable(results, outcome)
    if (change := outcome.difference.get(UNJUDGEABLE.name)) is None:
        told = f"{outcome.topology} left {show_percent(rate.value)}%{' of episodes unjudgeable' if first else ''}"
        if rate.value or rate.low == rate.high:
            return told
        return f"{told} (at most {show_percent(rate.high)}%)"
    interval = "" if change.low == change.high else f"; {signed(change.low)} to {signed(change.high)}"
    return f"{outcome.topology} {show_percent(rate.value)}% ({signed(change.value)} points{interval})"


def _overview(results: Results, groups: list[list[Outcome]]) -> str:
    sentences = []
    for index, outcomes in enumerate(zip(*groups, strict=True)):
        rates = [_unjudgeable(results, outcome).value for outcome in outcomes]
        span = " to ".join(dict.fromkeys(f"{show_percent(rate)}%" for rate in (min(rates), max(rates))))
        told = f"{outcomes[0].topology} left {span}"
        if index == 0:
            sentences.append(f"Over {len(groups)} settings, {told} of episodes unjudgeable.")
            continue
        changes = [change for outcome in outcomes if (change := outcome.difference[UNJUDGEABLE.name])]
        fewer, more = sum(change.high < 0 for change in changes), sum(change.low > 0 for change in changes)
        level = "level" if results.method == "exact" else "too close to call"
        than = f"than {outcomes[0].baseline}"
        tallies = {
            f"fewer {than}": fewer,
            "more" if fewer else f"more {than}": more,
            level: len(changes) - fewer - more,
        }
        sentences.append(f"Topology {told}: {listing([f'{what} in {n}' for what, n in tallies.items() if n])}.")
    if len(groups[0]) == 1 and len(results.results) > len(groups):
        wins = Counter(cheapest_rule(results, outcome) for outcome in results.outcomes).most_common()
        sentences.append(f"The cheapest rule was {listing([f'{rule} in {n}' for rule, n in wins])} of them.")
    return " ".join(sentences)


def cheapest_rule(results: Results, outcome: Outcome) -> str:
    return min(results.rows_of(outcome), key=lambda row: row.cost.value if row.cost else 0).rule


def cause_of_loss(place: str, cause: str) -> str:
    return f"{cause.replace('_', ' ')} at {place}"
