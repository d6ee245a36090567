"""The rules that weigh fields and receipts by Bayes' rule, given that at most one role skips."""

from functools import partial
from itertools import compress

import numpy as np

from logwitness.auditor.fields.beliefs import Beliefs, Costs
from logwitness.auditor.fields.evidence import Evidence
from logwitness.auditor.rules.protocol import Verdict, Verdicts, chances_in_words, likeliest
from logwitness.base.roles import witnesses
from logwitness.base.streams import Bools, Floats
from logwitness.base.text import listing

_NEARLY_ONE = 1 - 1e-15  # Keeps the weight of an infallible record finite.
ROUNDING = 1e-12


def posterior(evidence: Evidence, beliefs: Beliefs) -> Floats:
    """Give, for each episode and duty, the probability that this duty is the one that was skipped."""
    accuracy = np.clip(beliefs.accuracies, 1 - _NEARLY_ONE, _NEARLY_ONE)
    weight = np.log(accuracy / (1 - accuracy))
    with np.errstate(divide="ignore"):
        skip_prior, clean_prior = np.log(beliefs.skip_rates), np.log(max(0.0, 1 - sum(beliefs.skip_rates)))
    receipt_weight = weight[witnesses(len(weight))]  # A receipt is as accurate as the role that writes it.
    score = skip_prior + (evidence.not_done - evidence.done) * weight - evidence.receipt * receipt_weight
    top = np.maximum(score.max(axis=1, keepdims=True), clean_prior)
    odds = np.exp(score - top)
    return np.asarray(odds / (odds.sum(axis=1, keepdims=True) + np.exp(clean_prior - top)))


def past_threshold(chances: Floats, threshold: float) -> Verdicts:
    gap = chances.sum(axis=1) >= threshold - ROUNDING
    explain = partial(chances_in_words, reason=f"the threshold is {threshold:.1%}")
    return Verdicts.of(gap, probability=chances, explain=explain)


def probability(evidence: Evidence, beliefs: Beliefs) -> Verdicts:
    """Call a gap if its probability reaches the threshold."""
    tuned = beliefs.tuned_threshold
    return past_threshold(posterior(evidence, beliefs), beliefs.threshold if tuned is None else tuned)


def triage(evidence: Evidence, beliefs: Beliefs) -> Verdicts:
    """Take the cheapest of gap, clean and review, but never blame a dark duty and never clear one."""
    chances = posterior(evidence, beliefs)
    return Verdicts(_cheapest(chances, evidence.dark, beliefs.costs), chances, chances, _explain_triage)


def _explain_triage(call: Verdicts, evidence: Evidence) -> str:
    verdict, dark = Verdict(call.verdict[0]), list(compress(evidence.duties, evidence.dark[0]))
    if dark and verdict is Verdict.REVIEW:
        return chances_in_words(call, evidence, f"nothing survived of {listing(dark)}")
    return chances_in_words(call, evidence, f"{verdict.name.lower()} is the cheapest call")


def _cheapest(chances: Floats, dark: Bools, costs: Costs) -> np.ndarray:
    chance = chances.sum(axis=1)
    if_gap, if_clean = (1 - chance) * costs.false_alarm, chance * costs.miss
    least = np.minimum(np.minimum(if_gap, if_clean), costs.review) + ROUNDING
    clean = (if_clean <= least) & ~dark.any(axis=1)
    gap = (if_gap <= least) & ~(likeliest(chances) & dark).any(axis=1)
    return np.select([gap & (chance > ROUNDING), clean], [Verdict.GAP, Verdict.CLEAN], Verdict.REVIEW).astype(np.int8)
