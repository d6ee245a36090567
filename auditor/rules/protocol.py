"""What a rule is given and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import compress
from typing import Protocol

import msgspec
import numpy as np
from numpy.typing import NDArray

from logwitness.auditor.fields.beliefs import Beliefs
from logwitness.auditor.fields.evidence import Evidence
from logwitness.base.estimate import Estimate
from logwitness.base.streams import Bools, Floats
from logwitness.base.text import listing


class Verdict(IntEnum):
    CLEAN = 0
    GAP = 1
    REVIEW = 2


Explainer = Callable[["Verdicts", Evidence], str]


@dataclass(frozen=True)
class Verdicts:
    """A rule's calls, a row for each episode."""

    verdict: NDArray[np.int8]
    suspicion: NDArray[np.float64 | np.int8] | None = None
    """A score for each duty. The highest is blamed for a gap, and ties share the blame."""
    probability: Floats | None = None
    """For each duty, the chance that it was skipped. Their sum is the chance of a gap."""
    explain: Explainer | None = field(default=None, compare=False, repr=False)
    """It is given one episode's verdict and evidence, and says why. By default the chances and the blame are told."""

    @classmethod
    def of(
        cls,
        gap: Bools,
        suspicion: NDArray[np.float64 | np.int8] | None = None,
        probability: Floats | None = None,
        explain: Explainer | None = None,
    ) -> "Verdicts":
        suspicion = probability if suspicion is None else suspicion
        return cls(np.asarray(gap).astype(np.int8), suspicion, probability, explain)

    def row(self, episode: int) -> "Verdicts":
        one = slice(episode, episode + 1)
        return replace(
            self,
            verdict=self.verdict[one],
            suspicion=None if self.suspicion is None else self.suspicion[one],
            probability=None if self.probability is None else self.probability[one],
        )

    @property
    def blamed(self) -> Bools:
        """The likeliest duties of each episode that is called a gap."""
        assert self.suspicion is not None
        return np.asarray(likeliest(self.suspicion) & (self.verdict == Verdict.GAP)[:, None])


class Fit(msgspec.Struct, frozen=True):
    """What a rule learned from the evidence."""

    estimates: dict[str, Estimate]
    note: str = ""


class Rule(Protocol):
    """A rule is a function that returns verdicts, or just whether each episode is a gap.

    It may also be a class. That is made anew for each cell, and its `fit(evidence, beliefs) -> Fit | None`, if it has
    one, is called first.
    """

    def __call__(self, evidence: Evidence, beliefs: Beliefs, /) -> Verdicts | Bools: ...


def blame_in_words(call: Verdicts, evidence: Evidence) -> str:
    return listing(list(compress(evidence.duties, call.blamed[0])), "or")


def chances_in_words(call: Verdicts, evidence: Evidence, reason: str = "") -> str:
    """Explain one episode's verdict by the chance of a gap, the rule's own reason and the likeliest duty."""
    chances, parts = call.probability, []
    if chances is not None:
        parts.append(f"the chance of a gap is {chances.sum():.1%}")
    if reason:
        parts.append(reason)
    if blamed := blame_in_words(call, evidence):
        parts.append(f"likeliest is {blamed}" if chances is None else f"likeliest is {blamed}, at {chances.max():.1%}")
    return "; ".join(parts)


def likeliest(scores: NDArray[np.float64 | np.int8]) -> Bools:
    top = scores.max(axis=1, keepdims=True)
    return np.asarray(scores >= top - 1e-9 * np.abs(top))
