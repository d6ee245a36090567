"""The chance that each duty was skipped, by Bayes' rule over the fields and receipts that survived.

A missing record counts for nothing, also where a skipper may have withheld or erased it.
"""

import numpy as np

from logwitness.auditor.fields.beliefs import Beliefs
from logwitness.auditor.fields.evidence import Evidence
from logwitness.auditor.rules.protocol import Chances
from logwitness.base.streams import Floats

_NEARLY_ONE = 1 - 1e-15  # Keeps the weight of an infallible record finite.


def posterior(evidence: Evidence, beliefs: Beliefs) -> Chances:
    scores, rates = _weight_against(evidence, beliefs), np.array(beliefs.skip_rates)
    with np.errstate(divide="ignore"):
        scores += np.log(rates)
        if beliefs.independent_skips:
            return _of_independent_skips(scores - np.log1p(-rates))
        return _of_one_skip(scores, np.log(max(0.0, 1 - sum(beliefs.skip_rates))))


def _weight_against(evidence: Evidence, beliefs: Beliefs) -> Floats:
    """Give the logarithm of how many times as likely a duty's records are if it was skipped as if it was done."""
    accuracy = np.clip(beliefs.accuracies, 1 - _NEARLY_ONE, _NEARLY_ONE)
    weight = np.log(accuracy / (1 - accuracy))
    of_fields = (evidence.not_done - evidence.done) * weight
    if lies := min(beliefs.lies, _NEARLY_ONE):
        # Fields that all say done may be a lie. One that says not done shows that they are none.
        as_a_lie = np.where(evidence.not_done == 0, np.log(lies) - evidence.done * np.log(accuracy), -np.inf)
        of_fields = np.logaddexp(np.log1p(-lies) + of_fields, as_a_lie)
    receipts = evidence.without_praise(beliefs.covered).receipts
    # A receipt is as accurate as the role that writes it.
    of_fields -= receipts.sum_by_duty(receipts.said * weight[receipts.witnesses])
    return np.asarray(of_fields)


def _of_one_skip(scores: Floats, clean_score: float) -> Chances:
    top = np.maximum(scores.max(axis=1, keepdims=True), clean_score)
    odds = np.exp(scores - top)
    of_duties = np.divide(odds, odds.sum(axis=1, keepdims=True) + np.exp(clean_score - top), out=odds)
    return Chances(of_duties, of_duties.sum(axis=1))


def _of_independent_skips(log_odds: Floats) -> Chances:
    log_all_done = -np.logaddexp(0, log_odds).sum(axis=1)
    return Chances(np.exp(-np.logaddexp(0, -log_odds)), -np.expm1(log_all_done))
