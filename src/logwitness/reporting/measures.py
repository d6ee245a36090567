"""The parts of a comparison that only runs with trajectories, and replays, have."""

from collections.abc import Sequence

from logwitness.base.estimate import Estimate
from logwitness.base.units import show_percent
from logwitness.reporting.columns import Column, explained_table
from logwitness.reporting.figures import with_interval
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.layout import paragraph, sections
from logwitness.reporting.terms import LABEL_TERMS
from logwitness.reporting.trajectories import overview_sentences
from logwitness.sim.results import measures
from logwitness.sim.results.model import Outcome, Results

_HEADLINE_LABELS = ("onset", "recovery", "coverage")
_OTHER_LABELS = ("outcome", "evolution", "evidence")


def _table(results: Results, title: str, columns: Sequence[Column], *, details: bool) -> str:
    labels = RowLabels(results)
    return explained_table(title, labels.header, [*map(labels.of, results.outcomes)], columns, details=details)


def _column(results: Results, label: str, meaning: str, key: str) -> Column:
    return Column(label, meaning, [outcome.measures.get(key) for outcome in results.outcomes])


def pass_fail_sentence(outcome: Outcome) -> str:
    passed = with_interval(outcome.measures[measures.PASSED])
    flawed = with_interval(outcome.measures[measures.PASSED_DESPITE_PROBLEM])
    return (
        f"A pass/fail score would say only that {passed} of episodes passed. In truth {flawed} of those had an error "
        "or a missed checkpoint."
    )


def show_trajectories(results: Results, *, details: bool) -> str:
    outcomes = [outcome for outcome in results.outcomes if outcome.trajectory]
    if not outcomes:
        return ""
    names = _HEADLINE_LABELS + _OTHER_LABELS if details else _HEADLINE_LABELS
    single = [_column(results, name, LABEL_TERMS[name], measures.determined_key(name)) for name in names]
    wrong = [_column(results, name, "", measures.single_and_wrong_key(name)) for name in names]
    meaning = "Of the episodes that passed, the share whose logs show an error or a missed checkpoint."
    shown = _column(results, "flaw shown", meaning, measures.SHOWN_DESPITE_PASS)
    onset = measures.determined_key("onset")
    best = max(outcomes, key=lambda outcome: (outcome.measures[onset] or Estimate(0, 0, 0)).value)
    assert best.trajectory is not None
    return sections(
        _table(results, "Episodes in which the logs leave a label a single value", single, details=details),
        _table(results, "Episodes in which a label has a single value, and it is wrong", wrong, details=details),
        _table(results, "Flawed work that passed", [shown], details=details),
        paragraph(pass_fail_sentence(outcomes[0])),
        paragraph(
            f"From the logs of {RowLabels(results).sentence(best)}: {' '.join(overview_sentences(best.trajectory))}"
        ),
    )


def show_replay(results: Results, *, details: bool) -> str:
    if results.method != "replay":
        return ""
    labels, duties = RowLabels(results), measures.replayed_duties(results.outcomes[0].measures)
    rows = [(outcome, duty) for duty in duties for outcome in results.outcomes]
    decided = [outcome.measures[measures.duty_keys(duty).decided] for outcome, duty in rows]
    wrong = [outcome.measures[measures.duty_keys(duty).wrong] for outcome, duty in rows]
    columns = [
        Column("decided", "Episodes in which the duty has a definite finding.", decided),
        Column("wrong", "Episodes in which that finding differs from the one on the intact trace.", wrong),
    ]
    names = [[duty, *labels.of(outcome)] for outcome, duty in rows]
    drawn = explained_table("The findings on each duty", ["duty", *labels.header], names, columns, details=details)
    return sections(drawn, cost_of_seals(results))


def cost_of_seals(results: Results) -> str:
    extra = results.outcomes[-1].measures.get(measures.EXTRA_BYTES)
    return f"Seals add {show_percent(extra.value)}% to the bytes." if extra else ""
