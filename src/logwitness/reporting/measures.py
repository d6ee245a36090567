"""The parts of a comparison that only runs with trajectories, and replays, have."""

from logwitness.base.estimate import Estimate
from logwitness.base.units import show_percent
from logwitness.reporting.figures import with_interval
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.layout import lines, paragraph, sections, table
from logwitness.reporting.trajectories import overview_sentences
from logwitness.sim.results import measures
from logwitness.sim.results.model import Outcome, Results

_HEADLINE_LABELS = ("onset", "recovery", "coverage")
_OTHER_LABELS = ("outcome", "evolution", "evidence")


def _measures(results: Results, outcomes: list[Outcome], columns: dict[str, str]) -> str:
    labels = RowLabels(results)
    rows = [[*labels.of(each), *(with_interval(each.measures[key]) for key in columns.values())] for each in outcomes]
    return table([*labels.header, *columns], rows, len(labels.header))


def pass_fail_sentence(outcome: Outcome) -> str:
    passed = with_interval(outcome.measures[measures.PASSED])
    flawed = with_interval(outcome.measures[measures.PASSED_DESPITE_PROBLEM])
    return (
        f"A pass/fail score would say only that {passed} of runs passed. In truth {flawed} of those had an error or "
        "a missed checkpoint."
    )


def show_trajectories(results: Results, *, details: bool) -> str:
    outcomes = [outcome for outcome in results.outcomes if outcome.trajectory]
    if not outcomes:
        return ""
    names = _HEADLINE_LABELS + _OTHER_LABELS if details else _HEADLINE_LABELS
    truth = {name: measures.holds_truth_key(name) for name in names}
    onset = measures.determined_key("onset")
    best = max(outcomes, key=lambda outcome: (outcome.measures[onset] or Estimate(0, 0, 0)).value)
    assert best.trajectory is not None
    return sections(
        lines(
            "Share of episodes in which a label can still be determined:",
            _measures(results, outcomes, {name: measures.determined_key(name) for name in names}),
        ),
        lines("Share in which the true label is among those left:", _measures(results, outcomes, truth))
        if details
        else "",
        lines(
            paragraph(f"{pass_fail_sentence(outcomes[0])} The logs show it for this share of the passes:"),
            _measures(results, outcomes, {"flaw shown": measures.SHOWN_DESPITE_PASS}),
        ),
        paragraph(
            f"From the logs of {RowLabels(results).sentence(best)}: {' '.join(overview_sentences(best.trajectory))}"
        ),
    )


def show_replay(results: Results) -> str:
    if results.method != "replay":
        return ""
    parts = []
    for duty in measures.replayed_duties(results.outcomes[0].measures):
        keys = measures.duty_keys(duty)
        title = paragraph(f"{duty}: share of episodes with a definite finding, and with a wrong one")
        parts.append(lines(title, _measures(results, results.outcomes, {"decided": keys.decided, "wrong": keys.wrong})))
    extra = results.outcomes[-1].measures[measures.EXTRA_BYTES]
    return sections(*parts, f"Seals add {show_percent(extra.value)}% to the bytes." if extra else "")
