"""The model behind `learned`, fitted to unlabelled evidence by expectation-maximisation.

An episode is clean or has one skipper, and each record is right with its writer's accuracy. Optionally a skipper
also holds back each of its records with one probability. How many records of an honest role survive is left free,
so outages and queues, whatever their pattern, are not mistaken for withholding.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from logwitness.auditor.fields.evidence import Evidence
from logwitness.base.roles import receipt_subjects, witnesses
from logwitness.base.streams import Floats, Ints

_PRIOR = 0.5  # Jeffreys' half a count on each side keeps every estimate off 0 and 1.
_MAX_ROUNDS = 1000
_SETTLED = 1e-6


@dataclass(frozen=True)
class Parameters:
    skip_rates: Floats
    accuracies: Floats
    withhold: float
    survivors: Floats
    """For each role, the chance of each number of its records surviving when it holds none back."""

    def flat(self) -> Floats:
        return np.concatenate([self.skip_rates, self.accuracies, [self.withhold]])

    def moved(self, step: Floats) -> "Parameters":
        values, roles = self.flat() + step, len(self.skip_rates)
        return replace(self, skip_rates=values[:roles], accuracies=values[roles:-1], withhold=float(values[-1]))


class Explained(NamedTuple):
    """What a model makes of each pattern."""

    skipped: Floats
    """The probability that each duty was skipped."""
    log_likelihood: Floats


class Patterns:
    """The distinct rows of evidence, and how often each occurs."""

    def __init__(self, evidence: Evidence) -> None:
        rows = np.ascontiguousarray(np.hstack([evidence.done, evidence.not_done, evidence.receipt]))
        keys = rows.view(f"V{rows.shape[1]}").ravel()
        _, first, self.of_episode, self.counts = np.unique(keys, True, True, True)
        self.done, self.not_done, self.receipt = np.hsplit(rows[first].astype(np.int64), 3)
        self.roles = len(evidence.duties)
        self.witnesses, self.subjects = witnesses(self.roles), receipt_subjects(self.roles)
        self.expected = evidence.fields + (1 if self.receipt.any() else 0)
        self.written: Ints = self.done + self.not_done + np.abs(self.receipt[:, self.subjects])
        # Only one role skips, so two silent roles mean that a store failed. Silence there says nothing of guilt.
        self.telling = ((self.written == 0).sum(axis=1) < 2)[:, None]

    def _thinning(self, withhold: float) -> Floats:
        """Give the chance that n records (columns) are left of m (rows)."""
        sizes = range(self.expected + 1)
        return np.array(
            [[math.comb(m, n) * (1 - withhold) ** n * withhold ** max(m - n, 0) for n in sizes] for m in sizes]
        )

    def explain(self, model: Parameters) -> Explained:
        role = np.arange(self.roles)
        right, wrong = np.log(model.accuracies), np.log1p(-model.accuracies)
        witness_right, witness_wrong = right[self.witnesses], wrong[self.witnesses]
        vouched, denounced = self.receipt > 0, self.receipt < 0
        if_done = self.done * right + self.not_done * wrong + vouched * witness_right + denounced * witness_wrong
        if_skipped = self.done * wrong + self.not_done * right + vouched * witness_wrong + denounced * witness_right
        if_done += self.telling * np.log(model.survivors[role, self.written])
        if_skipped += self.telling * np.log((model.survivors @ self._thinning(model.withhold))[role, self.written])

        scores = np.log(model.skip_rates) + if_skipped - if_done
        total = np.logaddexp(np.logaddexp.reduce(scores, axis=1), np.log1p(-model.skip_rates.sum()))
        return Explained(np.exp(scores - total[:, None]), total + if_done.sum(axis=1))

    def fit(self, *, per_role: bool, withholding: bool) -> Parameters:
        """Fit the model, starting from the same neutral guess whatever anyone believes."""
        even = np.ones(self.roles)
        survivors = np.full((self.roles, self.expected + 1), 1 / (self.expected + 1))
        model = Parameters(0.25 * even / self.roles, 0.8 * even, 0.1 if withholding else 0.0, survivors)
        for _ in range(_MAX_ROUNDS):
            model, before = self._improve(model, per_role), model
            if np.abs(model.flat() - before.flat()).max() < _SETTLED:
                break
        return model

    def _improve(self, model: Parameters, per_role: bool) -> Parameters:
        skipped = self.explain(model).skipped
        skips = self.counts @ skipped
        right = self.counts @ (skipped * self.not_done + (1 - skipped) * self.done)
        right_receipts = self.counts @ (skipped * (self.receipt < 0) + (1 - skipped) * (self.receipt > 0))
        right += right_receipts[self.subjects]
        written = (self.counts @ self.written).astype(np.float64)
        if not per_role:
            skips, right, written = (np.full(self.roles, sums.mean()) for sums in (skips, right, written))
        skip_rates = (skips + _PRIOR / self.roles) / (self.counts.sum() + 2 * _PRIOR)
        accuracies = np.maximum((right + _PRIOR) / (written + 2 * _PRIOR), 0.5)

        # For skippers, share each observed number of records among the numbers there were before any was held back.
        weights = self.counts[:, None] * self.telling
        honest, guilty = (
            np.array(
                [np.bincount(seen, mass, self.expected + 1) for seen, mass in zip(self.written.T, share.T, strict=True)]
            )
            for share in (weights * (1 - skipped), weights * skipped)
        )
        joint = model.survivors[:, :, None] * self._thinning(model.withhold)
        before = (joint / joint.sum(axis=1, keepdims=True) * guilty[:, None, :]).sum(axis=2)
        sizes = np.arange(self.expected + 1)
        offered, shown = float(before.sum(axis=0) @ sizes), float(guilty.sum(axis=0) @ sizes)
        withhold = (offered - shown + _PRIOR) / (offered + 2 * _PRIOR) if model.withhold else 0.0
        survivors = honest + before + _PRIOR / len(sizes)
        return Parameters(skip_rates, accuracies, withhold, survivors / survivors.sum(axis=1, keepdims=True))

    def covariance(self, model: Parameters, directions: Floats) -> Floats:
        """Estimate the covariance of `model.flat()` from the scores' outer product, if it moves only in these ways."""
        values = model.flat()
        room = np.minimum(values, 1 - values)
        room[: self.roles] = np.minimum(room[: self.roles], 1 - model.skip_rates.sum())
        steps = [1e-3 * room[direction != 0].min() for direction in directions]

        def slope(way: Floats, step: float) -> Floats:
            above, below = (self.explain(model.moved(change * way)).log_likelihood for change in (step, -step))
            return (above - below) / (2 * step)

        scores = np.array([slope(way, step) for way, step in zip(directions, steps, strict=True)])
        prior = _PRIOR / np.maximum(room, 1e-12) ** 2
        information = (scores * self.counts) @ scores.T + (directions * prior) @ directions.T
        return np.asarray(directions.T @ np.linalg.inv(information) @ directions)
