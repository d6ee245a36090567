"""What a run found, in plain sentences. All of it is computed from the results, and only clear differences are told."""

import math
from collections.abc import Iterator, Sequence

from logwitness.base.estimate import Estimate
from logwitness.base.text import listing
from logwitness.base.units import show_percent
from logwitness.reporting.drills import drill_verdict
from logwitness.reporting.figures import (
    distinct_percents,
    show_episodes,
    show_share,
    show_span,
    show_wait,
    with_interval,
)
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.periods import RunPeriods, in_each
from logwitness.reporting.sweep_conclusion import break_even_sentences, cheapest_rule_sentence, sweep_passage
from logwitness.reporting.sweeps import swept
from logwitness.reporting.words import Passage, by_setting, setting
from logwitness.sim.results.measures import determined_key
from logwitness.sim.results.metrics import WRONG, FindingMetric, finding_metrics
from logwitness.sim.results.model import Outcome, Results
from logwitness.sim.results.ranking import Change, against_baseline, compared_findings, contenders, share

_MOST_SETTINGS = 3
_MOST_OUTCOMES = 9
_MOST_TIES = 4
_MOST_COUNTS = 4
_ROUGHLY = 0.15


def conclusion(results: Results, periods: RunPeriods | None = None) -> list[Passage]:
    """Say which topology leaves the fewest episodes unjudgeable, and what each gains and pays against the first.

    A few settings are told one by one, and a larger sweep is summed up.
    """
    groups = by_setting(results)
    if len(groups) == 1 or (len(groups) <= _MOST_SETTINGS and len(results.outcomes) <= _MOST_OUTCOMES):
        passages = [_one_setting(results, group) for group in groups]
    else:
        passages = [sweep_passage(results)]
    further = (
        _scripted_sentences(results, periods or RunPeriods(results)),
        _waiting_sentence(results),
        break_even_sentences(results),
        cheapest_rule_sentence(results),
        _onset_sentence(results),
        _seals_sentence(results),
    )
    return [
        *drill_verdict(results),
        *_caveats(results),
        *passages,
        *(Passage(text) for text in further if text),
    ]


def _one_setting(results: Results, outcomes: Sequence[Outcome]) -> Passage:
    baseline, *others = outcomes
    where = setting(baseline.parameters, swept(results))
    text = f"{_fewest(results, outcomes)} Compared with {baseline.topology}:" if others else _alone(results, baseline)
    text = f"{where}, {text}" if where else text
    return Passage(text[0].upper() + text[1:], [_compared(results, other, baseline) for other in others])


def _with_named_interval(estimate: Estimate) -> str:
    return with_interval(estimate).replace("(", "(95% interval ")


def _alone(results: Results, outcome: Outcome) -> str:
    row = results.first_row(outcome)
    headline = f"topology {outcome.topology} leaves {_with_named_interval(share(results, outcome))}"
    parts = [
        f"{with_interval(estimate)} {metric.predicate}"
        for metric in finding_metrics()
        if (estimate := row.metrics.get(metric.name)) and (estimate.value or not metric.of_loss)
    ]
    findings = f" Of all episodes, {listing(parts)}." if parts else ""
    return f"{headline} of episodes unjudgeable.{findings}"


def _fewest(results: Results, outcomes: Sequence[Outcome]) -> str:
    best = contenders(results, outcomes)
    names, (first, *others) = [each.topology for each in best], [share(results, each) for each in best]
    if not others:
        return f"topology {names[0]} leaves the fewest episodes unjudgeable: {_with_named_interval(first)}."
    if results.method == "exact":
        return f"topologies {listing(names)} tie for the fewest unjudgeable episodes: {with_interval(first)}."
    if len(best) > _MOST_TIES:
        spread = show_span((each.value for each in (first, *others)), show_share)
        return f"it is too close to call which of {len(best)} topologies leaves the fewest unjudgeable: {spread}."
    if all(other == first for other in others):
        shares = f"each leaves {_with_named_interval(first)}"
    else:
        shares = f"they leave {listing([_with_named_interval(first), *map(with_interval, others)])}"
    return f"it is too close to call whether {listing(names, 'or')} leaves the fewest episodes unjudgeable: {shares}."


def _compared(results: Results, outcome: Outcome, baseline: Outcome) -> str:
    """Tell how a topology differs from the baseline: in unjudgeable episodes, and then in its findings."""
    change = against_baseline(outcome)
    before, after = _two_shares(share(results, baseline), share(results, outcome))
    if change is not Change.UNCLEAR:
        told = f"{'cuts' if change is Change.FEWER else 'raises'} unjudgeable episodes from {before}% to {after}%."
    elif results.method == "exact":
        told = "leaves just as many episodes unjudgeable."
    else:
        told = f"is too close to call, with {after}% of episodes unjudgeable against {before}%."
    return " ".join([outcome.topology, told, *_trade(results, outcome, baseline)])


def _two_shares(*shares: Estimate) -> list[str]:
    """A sample that saw no case does not show that there is none, so such a share is told by its high end."""
    texts = distinct_percents(*(each.value for each in shares))
    return [
        f"at most {show_percent(each.high)}" if each.high > each.value == 0 else text
        for each, text in zip(shares, texts, strict=True)
    ]


def _trade(results: Results, outcome: Outcome, baseline: Outcome) -> list[str]:
    """Tell what gets worse in the findings, what gets better against a rise in unjudgeable episodes, and the net."""
    change, sentences = against_baseline(outcome), list[str]()
    harms = [metric for metric in compared_findings(outcome) if not metric.more_is_better]
    goods = [metric for metric in compared_findings(outcome) if metric.more_is_better]
    for direction, metrics in _moving(outcome, harms).items():
        if direction is change is Change.FEWER:
            continue
        word, told = direction.value, _moves(results, outcome, baseline, metrics)
        if direction is change:
            sentences.append(f"Also, {word} episodes {told}.")
        elif change is not Change.UNCLEAR and all(_in_step(results, outcome, baseline, each) for each in metrics):
            sentences.append(f"As {word} are judged, {word} {told}, roughly in proportion.")
        else:
            sentences.append(f"{'And' if sentences and change is Change.UNCLEAR else 'But'} {word} episodes {told}.")
    if harms and change is Change.FEWER and not sentences:
        sentences.append(f"Its findings are {'no' if results.method == 'exact' else 'not clearly'} less reliable.")
    for direction, metrics in _moving(outcome, goods).items():
        sentences.append(f"Overall, {direction.value} episodes {_moves(results, outcome, baseline, metrics)}.")
    return sentences


def _moving(outcome: Outcome, metrics: Sequence[FindingMetric]) -> dict[Change, list[FindingMetric]]:
    """Group the metrics that clearly differ from the baseline's by the way that they go."""
    return {
        direction: found
        for direction in (Change.MORE, Change.FEWER)
        if (found := [metric for metric in metrics if against_baseline(outcome, metric) is direction])
    }


def _moves(results: Results, outcome: Outcome, baseline: Outcome, metrics: Sequence[FindingMetric]) -> str:
    parts = []
    for metric in metrics:
        before, after = (share(results, each, metric).value for each in (baseline, outcome))
        old, new = distinct_percents(before, after)
        parts.append(f"{metric.predicate} ({new}%, {'up' if after > before else 'down'} from {old}%)")
    return listing(parts)


def _in_step(results: Results, outcome: Outcome, baseline: Outcome, metric: FindingMetric) -> bool:
    """Say whether a share changed by about the same factor as the share of episodes that can be judged.

    A log that loses everything has no wrong finding, so such a rise is no sign of weaker evidence.
    """
    before, after = (share(results, each, metric).value for each in (baseline, outcome))
    judged_before, judged_after = (1 - share(results, each).value for each in (baseline, outcome))
    return math.isclose(after * judged_before, before * judged_after, rel_tol=_ROUGHLY)


def _scripted_sentences(results: Results, periods: RunPeriods) -> str:
    """A scripted incident affects as many episodes in a short run as in a long one, so the count is what to go by."""
    labels = RowLabels(results)
    outcomes = [each for each in results.outcomes if each.unjudgeable_episodes and not each.cut_short]
    if not outcomes:
        return ""
    counts = [f"{show_episodes(each.unjudgeable_episodes)} in {labels.sentence(each)}" for each in outcomes]
    over = in_each(periods.of(*outcomes))
    told = f"Unjudgeable {over}: {'; '.join(counts)}."
    if len(counts) > _MOST_COUNTS:
        told = f"The table below gives the number that are unjudgeable {over}."
    advice = (
        "" if results.requirements else " To set a limit on that, write it like --require 'unjudgeable<100 episodes'."
    )
    lead = "A scripted fault affects a fixed number of episodes, so a longer run only makes its share look smaller."
    return f"{lead} {told}{advice}"


def _waiting_sentence(results: Results) -> str:
    """A queue that blocks loses nothing, and the agents pay for that."""
    labels, waits = RowLabels(results), [(each.waited, each) for each in results.outcomes if each.waited]
    longest = sorted((pair for pair in waits if pair[0].value), key=lambda pair: -pair[0].value)
    told = [f"{show_wait(waited)} in {labels.sentence(outcome)}" for waited, outcome in longest]
    return (
        f"Full queues make the agents wait. The mean episode is held up by {listing(told, most=_MOST_TIES)}."
        if told
        else ""
    )


def _caveats(results: Results) -> Iterator[Passage]:
    """Name the topologies whose runs ended too soon."""
    for reason in dict.fromkeys(reason for outcome in results.outcomes for reason in outcome.too_soon):
        names = list(dict.fromkeys(outcome.topology for outcome in results.outcomes if reason in outcome.too_soon))
        yield Passage(f"The figures for {listing(names)} may be far too low: {reason}.")


def _onset_sentence(results: Results) -> str:
    onsets = [(outcome.topology, outcome.measures.get(determined_key("onset"))) for outcome in results.outcomes]
    shares = [f"{with_interval(onset)} with {topology}" for topology, onset in onsets if onset]
    if not shares or swept(results):
        return ""
    return f"The share of episodes whose logs still show where a problem began, if one did, is {listing(shares)}."


def _seals_sentence(results: Results) -> str:
    """Tell what seals do for a replay, in which every setting is played with them and without."""
    if results.method != "replay":
        return ""
    worst = []
    for sealed in (False, True):
        estimates = [estimate for row in results.rows(seals=sealed) if (estimate := row.metrics[WRONG.name])]
        worst.append(with_interval(max(estimates, key=lambda estimate: estimate.value, default=None)))
    return f"At worst, {worst[0]} of episodes {WRONG.predicate} without seals, and {worst[1]} with them."
