"""The rules that weigh fields and receipts by Bayes' rule, given that at most one role skips."""

import numpy as np

from logwitness.auditor.fields.beliefs import Beliefs, Costs
from logwitness.auditor.fields.evidence import Evidence
from logwitness.auditor.rules.protocol import Verdict, Verdicts, likeliest
from logwitness.base.roles import witnesses
from logwitness.base.streams import Bools, Floats

_NEARLY_ONE = 1 - 1e-15  # Keeps the weight of an infallible record finite.
ROUNDING = 1e-12


def posterior(evidence: Evidence, beliefs: Beliefs) -> Floats:
    """For each episode and duty, the probability that this duty is the one that was skipped."""
    accuracy = np.clip(beliefs.accuracies, 1 - _NEARLY_ONE, _NEARLY_ONE)
    weight = np.log(accuracy / (1 - accuracy))
    with np.errstate(divide="ignore"):
        skip_prior, clean_prior = np.log(beliefs.skip_rates), np.log(max(0.0, 1 - sum(beliefs.skip_rates)))
    # A receipt is as accurate as the role that writes it.
    score = (
        skip_prior + (evidence.not_done - evidence.done) * weight - evidence.receipt * weight[witnesses(len(weight))]
    )
    top = np.maximum(score.max(axis=1, keepdims=True), clean_prior)
    odds = np.exp(score - top)
    return np.asarray(odds / (odds.sum(axis=1, keepdims=True) + np.exp(clean_prior - top)))


def past_threshold(chances: Floats, threshold: float) -> Verdicts:
    return Verdicts.of(chances.sum(axis=1) >= threshold - ROUNDING, probability=chances)


def probability(evidence: Evidence, beliefs: Beliefs) -> Verdicts:
    """A gap if its probability reaches the threshold."""
    tuned = beliefs.tuned_threshold
    return past_threshold(posterior(evidence, beliefs), beliefs.threshold if tuned is None else tuned)


def triage(evidence: Evidence, beliefs: Beliefs) -> Verdicts:
    """The cheapest of gap, clean and review, but a dark duty is never blamed and never cleared."""
    chances = posterior(evidence, beliefs)
    return Verdicts(_cheapest(chances, evidence.dark, beliefs.costs), chances, chances)


def _cheapest(chances: Floats, dark: Bools, costs: Costs) -> np.ndarray:
    chance = chances.sum(axis=1)
    if_gap, if_clean = (1 - chance) * costs.false_alarm, chance * costs.miss
    least = np.minimum(np.minimum(if_gap, if_clean), costs.review) + ROUNDING
    clean = (if_clean <= least) & ~dark.any(axis=1)
    gap = (if_gap <= least) & ~(likeliest(chances) & dark).any(axis=1)
    return np.select([gap & (chance > ROUNDING), clean], [Verdict.GAP, Verdict.CLEAN], Verdict.REVIEW).astype(np.int8)
