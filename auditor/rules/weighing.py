"""The rules that go by the chance of a gap."""

from functools import partial
from itertools import compress

import numpy as np

from logwitness.auditor.fields.beliefs import Beliefs, Costs
from logwitness.auditor.fields.evidence import Evidence
from logwitness.auditor.rules.posterior import posterior
from logwitness.auditor.rules.protocol import Chances, Explainer, Verdict, Verdicts, chances_in_words, likeliest
from logwitness.base.streams import Bools
from logwitness.base.text import listing

ROUNDING = 1e-12


def accused(chances: Chances, beliefs: Beliefs, dark: Bools) -> Bools | None:
    """Where several roles can skip, blame each that more likely did than not, if anything survived of it."""
    return np.asarray((chances.of_duties > 0.5 + ROUNDING) & ~dark) if beliefs.independent_skips else None


def _verdicts(calls: np.ndarray, chances: Chances, named: Bools | None, explain: Explainer) -> Verdicts:
    return Verdicts(
        calls,
        suspicion=chances.of_duties,
        probability=chances.of_duties,
        explain=explain,
        gap_probability=chances.of_a_gap,
        accused=named,
    )


def past_threshold(chances: Chances, threshold: float, named: Bools | None) -> Verdicts:
    gap = (chances.of_a_gap >= threshold - ROUNDING).astype(np.int8)
    explain = partial(chances_in_words, reason=f"the threshold is {threshold:.1%}")
    return _verdicts(gap, chances, named, explain)


def probability(evidence: Evidence, beliefs: Beliefs) -> Verdicts:
    """Call a gap if its probability reaches the threshold."""
    chances, tuned = posterior(evidence, beliefs), beliefs.tuned_threshold
    named = accused(chances, beliefs, _unheard(evidence, beliefs))
    return past_threshold(chances, beliefs.threshold if tuned is None else tuned, named)


def triage(evidence: Evidence, beliefs: Beliefs) -> Verdicts:
    """Take the cheapest of gap, clean and review, but never blame a dark duty and never clear one."""
    chances, dark = posterior(evidence, beliefs), _unheard(evidence, beliefs)
    calls, explain = _cheapest(chances, dark, beliefs.costs), partial(_explain_triage, beliefs)
    return _verdicts(calls, chances, accused(chances, beliefs, dark), explain)


def _unheard(evidence: Evidence, beliefs: Beliefs) -> Bools:
    """A duty is as good as dark if all that is left is the word of a role that covers for it."""
    return evidence.without_praise(beliefs.covered).dark


def _explain_triage(beliefs: Beliefs, call: Verdicts, evidence: Evidence) -> str:
    verdict, unheard = Verdict(call.verdict[0]), _unheard(evidence, beliefs)[0]
    if unheard.any() and verdict is Verdict.REVIEW:
        left = "nothing" if evidence.dark[0, unheard].all() else "nothing that can be believed"
        names = listing(list(compress(evidence.duties, unheard)))
        return chances_in_words(call, evidence, f"{left} survived of {names}")
    return chances_in_words(call, evidence, f"{verdict.name.lower()} is the cheapest call")


def _cheapest(chances: Chances, dark: Bools, costs: Costs) -> np.ndarray:
    chance = chances.of_a_gap
    if_gap, if_clean = (1 - chance) * costs.false_alarm, chance * costs.miss
    least = np.minimum(np.minimum(if_gap, if_clean), costs.review) + ROUNDING
    clean = (if_clean <= least) & ~dark.any(axis=1)
    gap = (if_gap <= least) & ~(likeliest(chances.of_duties) & dark).any(axis=1)
    return np.select([gap & (chance > ROUNDING), clean], [Verdict.GAP, Verdict.CLEAN], Verdict.REVIEW).astype(np.int8)
