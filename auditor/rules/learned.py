"""The `probability` rule for an auditor who is not told the skip rate or the accuracy."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logwitness.auditor.fields.beliefs import Beliefs
from logwitness.auditor.fields.evidence import Evidence
from logwitness.auditor.rules.mixture import Parameters, Patterns
from logwitness.auditor.rules.protocol import Fit, Verdict, Verdicts
from logwitness.auditor.rules.weighing import past_threshold
from logwitness.base.estimate import Estimate, share_interval
from logwitness.base.streams import Floats

WIDEST = {"skip_rate": 0.2, "accuracy": 0.1}
"""With a wider 95% interval on either, the rule calls nothing."""


@dataclass
class _Candidate:
    patterns: Patterns
    per_role: bool
    withholding: bool

    @cached_property
    def model(self) -> Parameters:
        return self.patterns.fit(per_role=self.per_role, withholding=self.withholding)

    @cached_property
    def directions(self) -> Floats:
        """The ways in which the parameters are free to move."""
        roles = self.patterns.roles
        each = np.eye(2 * roles + 1)
        tied = np.array([each[:roles].mean(axis=0), each[roles:-1].sum(axis=0)])
        of_rates = each[:-1] if self.per_role else tied
        return np.vstack([of_rates, each[-1:]]) if self.withholding else of_rates

    @cached_property
    def covariance(self) -> Floats:
        return self.patterns.covariance(self.model, self.directions)

    @property
    def support(self) -> float:
        """The likelihood, less Schwarz's charge for each parameter."""
        counts = self.patterns.counts
        log_likelihood = float(counts @ self.patterns.explain(self.model).log_likelihood)
        return log_likelihood - len(self.directions) * math.log(counts.sum()) / 2

    def estimate(self, weights: Floats) -> Estimate:
        """Estimate a weighted sum of the parameters."""
        value, variance = float(weights @ self.model.flat()), float(weights @ self.covariance @ weights)
        bounds = share_interval(value, value * (1 - value) / variance)
        return Estimate(*(round(number, 6) for number in (value, *bounds)))


class Learned:
    """Of the beliefs it reads only the threshold. It uses rates by role, and withholding, if the data show them."""

    chosen: _Candidate
    fitted: Fit

    def fit(self, evidence: Evidence, beliefs: Beliefs) -> Fit:
        patterns = Patterns(evidence)
        holes = bool((patterns.written < patterns.expected).any())
        candidates = {
            (per_role, withholding): _Candidate(patterns, per_role, withholding)
            for per_role in (False, True)
            for withholding in ((False, True) if holes else (False,))
        }
        self.chosen = max(candidates.values(), key=lambda candidate: candidate.support)

        roles, by_role = patterns.roles, candidates[True, self.chosen.withholding]
        each = np.eye(2 * roles + 1)
        estimates = {
            "skip_rate": self.chosen.estimate(each[:roles].sum(axis=0)),
            "accuracy": self.chosen.estimate(each[roles:-1].mean(axis=0)),
        }
        if self.chosen.withholding:
            estimates["withhold"] = self.chosen.estimate(each[-1])
        for index, role in enumerate(evidence.duties):
            estimates[f"skip_rate/{role}"] = by_role.estimate(each[index])
            estimates[f"accuracy/{role}"] = by_role.estimate(each[roles + index])

        vague = [name for name, most in WIDEST.items() if not estimates[name].high - estimates[name].low <= most]
        note = (
            f"The interval on the {' and the '.join(vague).replace('_', ' ')} is too wide to act on, so every "
            "episode goes to review. More episodes, fields or receipts would narrow it."
        )
        self.fitted = Fit(estimates, note if vague else "")
        return self.fitted

    def __call__(self, evidence: Evidence, beliefs: Beliefs) -> Verdicts:
        patterns = self.chosen.patterns
        chances = patterns.explain(self.chosen.model).skipped[patterns.of_episode]
        if self.fitted.note:
            return Verdicts(np.full(len(evidence), Verdict.REVIEW, np.int8), suspicion=chances)
        return past_threshold(chances, beliefs.threshold)
