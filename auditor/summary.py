"""What an audit reports, in one shape for cells and for real traces."""

from collections.abc import Mapping

import msgspec
import numpy as np

from logwitness.auditor.fields.evidence import Finding, Small
from logwitness.auditor.policy.overview import Overview
from logwitness.auditor.rules import Fit, Verdict
from logwitness.base.jsonfile import FORMAT
from logwitness.base.jsonlines import Damage


class Summary(msgspec.Struct, kw_only=True):
    """A part that does not apply is empty."""

    format: int = FORMAT
    episodes: int
    unjudgeable: int
    blackout: int
    with_skips: int
    """Episodes in which some duty was found skipped."""
    tools: dict[str, int] = {}
    duties: dict[str, dict[str, int]] = {}
    verdicts: dict[str, dict[str, int]] = {}
    bases: dict[str, dict[str, int]] = {}
    """For each duty of a policy, what its definite findings rest on: seen, proven, assumed or receipt."""
    agents: dict[str, int] = {}
    """Steps by each."""
    records: int = 0
    first_episodes: list[str] = []
    sealed: int = 0
    with_holes: int = 0
    """Episodes with a sign of loss."""
    signs: dict[str, str] = {}
    """The first sign in each of the first such episodes."""
    review: list[dict[str, str]] = []
    """The review queue: `episode`, `duty` and `why` for each unknown finding, up to a limit."""
    trajectory: Overview | None = None
    learned: dict[str, Fit] = {}
    damage: Damage = msgspec.field(default_factory=Damage)
    never_seen: list[str] = []
    """The warnings about tools and agents that the policy names and the traces never show."""
    unread: int = 0
    """Damaged lines or files that may each have held a whole episode."""
    warnings: list[str] = []

    def share(self, finding: str, duty: str | None = None) -> float:
        """Of episodes with this finding on the duty, or on any duty."""
        if duty is not None:
            return self.duties[duty][finding] / self.episodes
        return (self.unjudgeable if finding == "unknown" else self.with_skips) / self.episodes


def summarize(duties: tuple[str, ...], findings: Small, verdicts: Mapping[str, Small]) -> Summary:
    unknown = (findings == Finding.UNKNOWN).sum(axis=1)
    return Summary(
        episodes=len(findings),
        unjudgeable=int((unknown >= 1).sum()),
        blackout=int((unknown >= 2).sum()),
        with_skips=int((findings == Finding.SKIPPED).any(axis=1).sum()),
        duties={
            duty: {finding.name.lower(): int(np.sum(column == finding)) for finding in Finding}
            for duty, column in zip(duties, findings.T, strict=True)
        },
        verdicts={
            rule: {
                call.name.lower(): int(np.sum(calls == call)) for call in (Verdict.GAP, Verdict.CLEAN, Verdict.REVIEW)
            }
            for rule, calls in verdicts.items()
        },
    )
