import numpy as np
import pytest
from helpers import ROLES

from logwitness import Beliefs, Evidence, InputError, Verdict
from logwitness.auditor.rules import DEFAULT_RULES, RULES, apply_rule

CLEAN, GAP, REVIEW = Verdict
SOUND, DARK, GUILTY = (3, 0, 0), (0, 0, 0), (0, 3, 0)


def judge(rule, *duties, skip_rate=0.35, accuracy=0.9):
    """One episode; each duty is its fields that say done, those that say not done, and its receipt."""
    evidence = Evidence(ROLES, 3, *np.array([duties], np.int8).transpose(2, 0, 1))
    beliefs = Beliefs((skip_rate / 3,) * 3, (accuracy,) * 3, threshold=0.1)
    return apply_rule("it", RULES[rule] if isinstance(rule, str) else rule, evidence, beliefs)[0]


@pytest.mark.parametrize(
    ("duty", "verdicts"),
    [
        (SOUND, [CLEAN, CLEAN, CLEAN, CLEAN, CLEAN]),
        (GUILTY, [GAP, GAP, GAP, GAP, GAP]),
        ((0, 2, 0), [CLEAN, GAP, GAP, GAP, GAP]),
        ((1, 0, 0), [CLEAN, CLEAN, GAP, CLEAN, CLEAN]),
        (DARK, [CLEAN, CLEAN, GAP, GAP, REVIEW]),
        ((0, 0, 1), [CLEAN, CLEAN, GAP, CLEAN, CLEAN]),
        ((0, 0, -1), [CLEAN, CLEAN, GAP, GAP, GAP]),
    ],
)
def test_what_each_rule_makes_of_one_duty(duty, verdicts):
    assert [judge(rule, SOUND, duty, SOUND).verdict[0] for rule in DEFAULT_RULES] == verdicts


def test_an_outage_with_a_clean_planner_leaves_a_26_percent_chance():
    assert judge("probability", SOUND, DARK, DARK).probability.sum() == pytest.approx(0.2643, abs=5e-5)


def test_triage_never_blames_or_clears_the_dark():
    assert judge("triage", SOUND, DARK, SOUND, skip_rate=0.99).verdict == REVIEW
    assert judge("triage", SOUND, DARK, SOUND, skip_rate=0.001).verdict == REVIEW
    assert judge("triage", GUILTY, DARK, SOUND).verdict == GAP


@pytest.mark.parametrize(
    ("skip_rate", "accuracy", "chance"), [(0.35, 1, 1), (0, 1, 0), (0, 0.9, 0), (1, 1, 1), (0.35, 0.5, 0.35)]
)
def test_extreme_beliefs_give_plain_probabilities(skip_rate, accuracy, chance):
    verdicts = judge("probability", SOUND, GUILTY, DARK, skip_rate=skip_rate, accuracy=accuracy)
    assert verdicts.probability.sum() == pytest.approx(chance)


@pytest.mark.parametrize("rule", [*DEFAULT_RULES, lambda evidence, beliefs: [True]])
def test_a_gap_names_the_likeliest_role_and_ties_share(rule):
    assert judge(rule, (1, 2, 0), GUILTY, SOUND).blamed.tolist() == [[False, True, False]]
    assert judge(rule, GUILTY, SOUND, GUILTY).blamed.tolist() == [[True, False, True]]


@pytest.mark.parametrize("result", [None, [0.3], [True, False], "gap"])
def test_a_rule_that_returns_nonsense_is_told_so(result):
    with pytest.raises(InputError, match="rule it: did not return a verdict"):
        judge(lambda evidence, beliefs: result, SOUND, SOUND, SOUND)
