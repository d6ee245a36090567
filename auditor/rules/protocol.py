"""What a rule is given and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from itertools import compress
from typing import NamedTuple, Protocol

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


class Chances(NamedTuple):
    """What the evidence makes of each episode."""

    of_duties: Floats
    """For each duty, the chance that it was skipped."""
    of_a_gap: Floats


Explainer = Callable[["Verdicts", Evidence], str]


@dataclass(frozen=True)
class Verdicts:
    """A rule's calls, a row for each episode."""

    verdict: NDArray[np.int8]
    suspicion: NDArray[np.float64 | np.int8] | None = None
    """A score for each duty. The highest is blamed for a gap, and ties share the blame."""
    probability: Floats | None = None
    """For each duty, the chance that it was skipped."""
    explain: Explainer | None = field(default=None, compare=False, repr=False)
    """It is given one episode's verdict and evidence, and says why. By default the chances and the blame are told."""
    gap_probability: Floats | None = None
    """The chance of a gap. By default it is the sum of `probability`, which is right if at most one role skips."""
    accused: Bools | None = None
    """Where several roles can skip, the duties to blame for a gap. In a row that has none, `suspicion` decides."""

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
            gap_probability=None if self.gap_probability is None else self.gap_probability[one],
            accused=None if self.accused is None else self.accused[one],
        )

    @property
    def chances(self) -> Chances | None:
        if self.probability is None:
            return None
        given = self.gap_probability
        return Chances(self.probability, np.minimum(self.probability.sum(axis=1), 1) if given is None else given)

    @cached_property
    def accuses(self) -> Bools:
        """The episodes in which each blamed duty is held to be skipped, and not just one of those that tie."""
        return np.zeros(len(self.verdict), np.bool_) if self.accused is None else np.asarray(self.accused.any(axis=1))

    @cached_property
    def blamed(self) -> Bools:
        """The accused duties, or else the likeliest, of each episode that is called a gap."""
        assert self.suspicion is not None
        named = likeliest(self.suspicion)
        if self.accused is not None:
            named = np.where(self.accuses[:, None], self.accused, named)
        return np.asarray(named & (self.verdict == Verdict.GAP)[:, None])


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
    return listing(list(compress(evidence.duties, call.blamed[0])), "and" if call.accuses[0] else "or")


def chances_in_words(call: Verdicts, evidence: Evidence, reason: str = "") -> str:
    """Explain one episode's verdict by the chance of a gap, the rule's own reason and the likeliest duty."""
    chances, blamed, parts = call.chances, blame_in_words(call, evidence), []
    if chances:
        parts.append(f"the chance of a gap is {chances.of_a_gap[0]:.1%}")
    if reason:
        parts.append(reason)
    if blamed and chances and call.accuses[0]:
        named = compress(zip(evidence.duties, chances.of_duties[0], strict=True), call.blamed[0])
        parts.append(f"it blames {listing([f'{duty} at {chance:.1%}' for duty, chance in named])}")
    elif blamed:
        parts.append(
            f"likeliest is {blamed}, at {chances.of_duties.max():.1%}" if chances else f"likeliest is {blamed}"
        )
    return "; ".join(parts)


def likeliest(scores: NDArray[np.float64 | np.int8]) -> Bools:
    top = scores.max(axis=1, keepdims=True)
    return np.asarray(scores >= top - 1e-9 * np.abs(top))
