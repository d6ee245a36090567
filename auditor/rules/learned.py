"""The `probability` rule for an auditor who is not told the skip rate or the accuracy.

The estimates and the verdicts come from the simplest model that the data bear out. The intervals come from the
fullest, with rates for each role and with withholding, so they also cover the rivals that the data cannot rule out.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from logwitness.auditor.fields.beliefs import Beliefs
from logwitness.auditor.fields.evidence import Evidence
from logwitness.auditor.rules.likelihood import Point, Profile
from logwitness.auditor.rules.mixture import Form, Mixture, Withholding
from logwitness.auditor.rules.protocol import Fit, Verdict, Verdicts
from logwitness.auditor.rules.weighing import accused, past_threshold
from logwitness.base.estimate import Estimate, Z
from logwitness.base.streams import Floats

WIDEST = {"skip_rate": 0.2, "accuracy": 0.1}
"""With a wider 95% interval on either, the rule calls nothing."""
OPEN_WITHHOLDING = 0.5
"""With a wider interval on `withhold`, the data do not say what a silent role means."""
FEW_SKIPS = 0.02
"""The rule then calls nothing, unless the skip rate is known to within this anyway."""
SLIGHT_WITHHOLDING = 0.2
"""Withholding that the data do not bear out is still reported if it could be more than this."""
RULED_OUT = 3.0
"""Skippers who keep everything back look like no skippers at all. That is too large a mistake to make once in twenty
fits, so a rival with more skips is ruled out only if it explains the data worse by this many standard errors."""
MISFIT = 3.5
"""Damage that roles share by more standard errors than this is beyond the model, and would bias the withholding."""

_DIGITS = 4


class Quantity(NamedTuple):
    """A figure to report: a weighted sum of the model's chances, stretched to run from `least` to `most`."""

    weights: Floats
    least: float = 0.0
    most: float = 1.0

    def estimate(self, point: Point, profiles: list[Profile]) -> Estimate:
        """Give its value at one point, with an interval that covers those of all the profiles."""
        ends = [end for profile in profiles for end in profile.interval(self.weights)]
        shares = float(self.weights @ point.chances), min(ends), max(ends)
        return Estimate.of(*(round(self.least + (self.most - self.least) * share, _DIGITS) for share in shares))


class Learned:
    """It uses rates by role, and withholding, if the data show them.

    Of the beliefs it reads only the threshold, and whether several roles can skip.
    """

    mixture: Mixture
    chosen: Point
    fitted: Fit

    def fit(self, evidence: Evidence, beliefs: Beliefs) -> Fit:
        self.mixture = mixture = Mixture(evidence, independent_skips=beliefs.independent_skips)
        forms = [Form(per_role, some) for per_role in (False, True) for some in (Withholding.NONE, Withholding.SOME)]
        fits = {form: mixture.fit(form) for form in forms}
        form = max(forms, key=lambda form: fits[form][0].peak.log_likelihood - _schwarz_charge(form, evidence))
        self.chosen, by_role = fits[form][0].peak, fits[form._replace(per_role=True)][0].peak

        profiles = _rivals(mixture, fits)
        estimates = _estimates(mixture, evidence.duties, self.chosen, by_role, profiles)
        withholds = form.withholding is Withholding.SOME
        if not mixture.survival.has_holes or (not withholds and estimates["withhold"].high <= SLIGHT_WITHHOLDING):
            del estimates["withhold"]
        if withholds and mixture.survival.shared_damage > MISFIT:
            self.fitted = _unbounded(estimates)
        else:
            self.fitted = Fit(estimates, _doubt(estimates))
        return self.fitted

    def __call__(self, evidence: Evidence, beliefs: Beliefs) -> Verdicts:
        chances = self.mixture.skip_chances(self.chosen)
        if self.fitted.note:
            return Verdicts(np.full(len(evidence), Verdict.REVIEW, np.int8), suspicion=chances.of_duties)
        return past_threshold(chances, beliefs.threshold, accused(chances, beliefs, evidence.dark))


def _rivals(mixture: Mixture, fits: dict[Form, list[Profile]]) -> list[Profile]:
    """Give the fullest model around its highest peak, and the other peaks that allow other skip rates."""
    highest = max((fit[0].peak for fit in fits.values()), key=lambda peak: peak.log_likelihood)
    fullest = fits[Form(per_role=True, withholding=Withholding.SOME)]
    best = Profile(fullest[0].likelihood, fullest[0].likelihood.climb(highest))
    skips = _skip_rate(mixture, list(range(mixture.roles))).weights
    low, high = best.interval(skips)
    kept = [best]
    for rival in [*fullest, *mixture.fit(Form(per_role=True, withholding=Withholding.ALL))]:
        distance = rival.peak.below(best.peak)
        if distance < RULED_OUT:
            rival_low, rival_high = rival.interval(skips)
            margin = (high - low) / 20
            if rival_high > high + margin or (rival_low < low - margin and distance < Z):
                kept.append(rival)
                low, high = min(low, rival_low), max(high, rival_high)
    return kept


def _schwarz_charge(form: Form, evidence: Evidence) -> float:
    rates = 2 * len(evidence.duties) if form.per_role else 2
    if form.withholding is Withholding.SOME:
        rates += 1
    return rates * math.log(len(evidence)) / 2


def _estimates(
    mixture: Mixture, roles: Sequence[str], chosen: Point, by_role: Point, profiles: list[Profile]
) -> dict[str, Estimate]:
    everyone = list(range(len(roles)))
    estimates = {
        "skip_rate": _skip_rate(mixture, everyone).estimate(chosen, profiles),
        "accuracy": _accuracy(mixture, everyone).estimate(chosen, profiles),
        "withhold": _withhold(mixture).estimate(chosen, profiles),
    }
    for index, role in enumerate(roles):
        estimates[f"skip_rate/{role}"] = _skip_rate(mixture, [index]).estimate(by_role, profiles)
        estimates[f"accuracy/{role}"] = _accuracy(mixture, [index]).estimate(by_role, profiles)
    return estimates


def _skip_rate(mixture: Mixture, roles: list[int]) -> Quantity:
    weights = np.zeros(mixture.size)
    if mixture.independent_skips:  # The sum of the roles' rates can be more than 1.
        mixture.tables(weights).skipper[roles, 0] = 1 / len(roles)
        return Quantity(weights, most=len(roles))
    mixture.tables(weights).skipper[roles] = 1
    return Quantity(weights)


def _accuracy(mixture: Mixture, roles: list[int]) -> Quantity:
    weights = np.zeros(mixture.size)
    mixture.tables(weights).informed[roles, 0] = 1 / len(roles)
    return Quantity(weights, least=0.5)


def _withhold(mixture: Mixture) -> Quantity:
    weights = np.zeros(mixture.size)
    mixture.tables(weights).withhold[0] = 1
    return Quantity(weights)


def _doubt(estimates: dict[str, Estimate]) -> str:
    """Say why the fit is not to be acted on, or nothing if it is."""
    widths = {name: estimate.high - estimate.low for name, estimate in estimates.items()}
    vague = [name.replace("_", " ") for name, most in WIDEST.items() if not widths[name] <= most]
    remedy = "More episodes, fields or receipts would narrow it."
    if widths.get("withhold", 0) > OPEN_WITHHOLDING and widths["skip_rate"] > FEW_SKIPS:
        vague = vague or ["skip rate"]
        remedy = (
            "The logs cannot tell records that skippers kept back from records that were lost. "
            "Receipts would help, and so may more episodes or fields."
        )
    return _note(vague, remedy) if vague else ""


def _unbounded(estimates: dict[str, Estimate]) -> Fit:
    """Give up the bounds that rest on the model of losses, which are all but those on accuracy."""
    opened = {name: Estimate(old.value, 0.0, 1.0) for name, old in estimates.items() if not name.startswith("accuracy")}
    reason = "Roles lose parts of their records in the same episodes, which hides how much skippers keep back."
    return Fit(estimates | opened, _note(["skip rate"], reason))


def _note(vague: list[str], reason: str) -> str:
    subject = " and the ".join(vague)
    return f"The interval on the {subject} is too wide to act on, so every episode goes to review. {reason}"
