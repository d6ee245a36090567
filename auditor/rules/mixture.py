"""The model behind `learned`: how likely the unlabelled evidence is, given the rates.

An episode is clean or has one skipper, or else each role skips on its own. Each record is right with its writer's
accuracy. `survival` adds which records are left. Every episode counts, since to leave some out for their holes would be
to leave out skippers.
"""

from enum import Enum, auto
from functools import partial
from typing import NamedTuple

import numpy as np

from logwitness.auditor.fields.evidence import Evidence
from logwitness.auditor.rules.likelihood import Likelihood, Point, Profile
from logwitness.auditor.rules.protocol import Chances
from logwitness.auditor.rules.survival import Losses, LossesByChance, Survival, Weighed
from logwitness.base.streams import Floats


class Withholding(Enum):
    """How many of its records a skipper keeps back. The chance of `SOME` is fitted, and may be 0 or 1."""

    NONE = auto()
    SOME = auto()
    ALL = auto()


class Form(NamedTuple):
    """Which parts of the model are free."""

    per_role: bool
    withholding: Withholding


class Tables(NamedTuple):
    """The model's chances, or the expected counts of the same events. Each last axis lists alternatives."""

    skipper: Floats
    """For an episode: each role skips, or nobody does. With independent skips, for each role: it skips, or does not."""
    informed: Floats
    """For each role's records: one tells the truth, or is a coin toss. So no accuracy is below a half."""
    silence: Floats
    left: Floats
    withhold: Floats

    @property
    def losses(self) -> Losses:
        return Losses(self.silence, self.left, self.withhold)

    def flat(self) -> Floats:
        return np.concatenate([table.ravel() for table in self])


class Explained(NamedTuple):
    skipped: Floats
    """For each duty and pattern, the probability that the duty was skipped."""
    log_likelihood: float
    holes: Weighed


class Mixture:
    """The model for one cell. It works on patterns, the distinct rows of evidence, with a row for each role."""

    def __init__(self, evidence: Evidence, *, independent_skips: bool) -> None:
        receipts, self.independent_skips = evidence.receipts, independent_skips
        rows = np.ascontiguousarray(np.hstack([evidence.done, evidence.not_done, receipts.said]))
        keys = rows.view(f"V{rows.shape[1]}").ravel()
        _, first, self.pattern_of_episode, counts = np.unique(keys, True, True, True)
        self.roles, self.counts = len(evidence.duties), counts.astype(np.float64)
        done, not_done, said = np.vsplit(np.ascontiguousarray(rows[first].T, np.int64), [self.roles, 2 * self.roles])

        self.subjects, self.witnesses = receipts.duties, receipts.witnesses
        # Each has a row for each role and a column for each receipt.
        self.about, self.written_by = (
            np.eye(self.roles, dtype=np.int64)[:, by] for by in (self.subjects, self.witnesses)
        )
        self.survival: Survival | LossesByChance = LossesByChance()
        if not independent_skips and (receipts.graph.is_chain or not said.any()):
            self.survival = Survival(done + not_done, self.written_by @ np.abs(said), evidence.fields, self.counts)

        self.fields_against, self.receipts_against = (not_done - done).astype(np.float64), -said.astype(np.float64)
        self.say_done = (done + self.written_by @ (said > 0)) @ self.counts
        self.say_not_done = (not_done + self.written_by @ (said < 0)) @ self.counts

        self._shapes = [table.shape for table in self._guess()]
        self._ends = np.cumsum([np.prod(shape) for shape in self._shapes])
        self.size = int(self._ends[-1])
        widths = [shape[-1] for shape in self._shapes for _ in np.ndindex(shape[:-1])]
        self._groups = np.repeat(np.arange(len(widths)), widths)

    def tables(self, flat: Floats) -> Tables:
        """View a flat array as tables."""
        places = zip([0, *self._ends], self._ends, self._shapes, strict=False)
        return Tables(*(flat[start:end].reshape(shape) for start, end, shape in places))

    def fit(self, form: Form) -> list[Profile]:
        """Fit one form of the model from the same guesses whatever anyone believes, and give the highest peak first.

        A silent role may be put down to faults or to withholding, and each of the two can have a peak of its own.
        """
        held = np.zeros(self.size)
        self.tables(held).withhold[:] = form.withholding is Withholding.NONE, form.withholding is Withholding.ALL
        likelihood = Likelihood(partial(self._evaluate, per_role=form.per_role), self._groups, np.flatnonzero(held))
        guesses = [self._guess()]
        if form.withholding is not Withholding.NONE:
            guesses.append(self._guess(blame_skippers=True))
        peaks = [likelihood.climb(likelihood.settle(guess.flat())) for guess in guesses]
        return [Profile(likelihood, peak) for peak in sorted(peaks, key=lambda peak: -peak.log_likelihood)]

    def skip_chances(self, point: Point) -> Chances:
        skipped = self._explain(self.tables(point.chances)).skipped.T[self.pattern_of_episode]
        return Chances(skipped, 1 - (1 - skipped).prod(axis=1) if self.independent_skips else skipped.sum(axis=1))

    def _guess(self, *, blame_skippers: bool = False) -> Tables:
        skipper = self._skipper_table(np.full(self.roles, 0.25 / self.roles), 1.0)
        informed = np.tile([0.6, 0.4], (self.roles, 1))
        return Tables(skipper, informed, *self.survival.guess(blame_skippers=blame_skippers))

    def _skipper_table(self, skips_by_role: Floats, episodes: float) -> Floats:
        if self.independent_skips:
            return np.column_stack([skips_by_role, episodes - skips_by_role])
        return np.append(skips_by_role, episodes - skips_by_role.sum())

    def _explain(self, chances: Tables) -> Explained:
        informed, coin_toss = chances.informed.T
        right, wrong = np.log(informed + coin_toss / 2), np.log(coin_toss / 2)
        weight = (right - wrong)[:, None]
        holes = self.survival.weigh(chances.losses)
        if_clean = self.say_done @ right + self.say_not_done @ wrong + holes.log_likelihood

        scores = self.fields_against * weight + self.about @ (self.receipts_against * weight[self.witnesses])
        if self.independent_skips:
            if_skipped, if_done = scores + np.log(chances.skipper[:, :1]), np.log(chances.skipper[:, 1:])
            either = np.logaddexp(if_skipped, if_done)
            return Explained(np.exp(if_skipped - either), float(if_clean + either.sum(axis=0) @ self.counts), holes)
        scores += np.log(holes.if_skipped * chances.skipper[:-1, None])
        clean_score = np.log(chances.skipper[-1])
        top = np.maximum(scores.max(axis=0), clean_score)
        odds = np.exp(scores - top)
        total = odds.sum(axis=0) + np.exp(clean_score - top)
        return Explained(odds / total, float(if_clean + self.counts @ (top + np.log(total))), holes)

    def _evaluate(self, flat: Floats, per_role: bool) -> Point:
        chances = self.tables(flat)
        explained = self._explain(chances)
        skips = explained.skipped * self.counts
        skips_by_role = skips.sum(axis=1)
        right = self.say_done + np.vecdot(skips, self.fields_against)
        right += self.written_by @ np.vecdot(skips[self.subjects], self.receipts_against)
        written = self.say_done + self.say_not_done
        if not per_role:
            # Roles that start alike and share their counts stay alike.
            skips_by_role, right, written = (
                np.full(self.roles, sums.mean()) for sums in (skips_by_role, right, written)
            )
        informed = right * 2 * chances.informed[:, 0] / (1 + chances.informed[:, 0])
        counts = Tables(
            self._skipper_table(skips_by_role, self.counts.sum()),
            np.column_stack([informed, written - informed]),
            *self.survival.count(explained.holes, skips),
        )
        return Point(flat, explained.log_likelihood, counts.flat())
