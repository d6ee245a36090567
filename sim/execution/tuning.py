"""Choosing the `probability` rule's threshold by its cost on episodes whose truth is known."""

import numpy as np
from numpy.typing import ArrayLike

from logwitness.auditor.fields.beliefs import Beliefs
from logwitness.auditor.fields.evidence import Evidence
from logwitness.auditor.rules.posterior import posterior
from logwitness.auditor.rules.weighing import ROUNDING
from logwitness.base.streams import Floats

THRESHOLDS = np.arange(1, 100) / 100


def cost_by_threshold(evidence: Evidence, beliefs: Beliefs, gaps: ArrayLike, cleans: ArrayLike | None = None) -> Floats:
    """Give the total cost at each threshold. `gaps` and `cleans` say how much of each row is of that kind."""
    passed = np.searchsorted(THRESHOLDS, posterior(evidence, beliefs).of_a_gap + ROUNDING, side="right")
    gap = np.asarray(gaps, np.float64)
    clean = 1 - gap if cleans is None else np.asarray(cleans, np.float64)
    missed, cleared = (np.bincount(passed, mass, len(THRESHOLDS) + 1).cumsum()[:-1] for mass in (gap, clean))
    return np.asarray(beliefs.costs.miss * missed + beliefs.costs.false_alarm * (clean.sum() - cleared))


def best_threshold(costs: ArrayLike) -> float:
    """Pick the cheapest threshold. Evidence comes in steps, so many tie; the middle one is furthest from a step."""
    totals = np.asarray(costs)
    cheapest = THRESHOLDS[totals <= totals.min() * (1 + 1e-9)]
    return float(cheapest[(len(cheapest) - 1) // 2])
