"""What an audit reports, in one shape for cells and for real traces."""

from collections.abc import Mapping

import msgspec
import numpy as np

from logwitness.auditor.evidence import Finding, Small
from logwitness.auditor.rules import Fit, Verdict
from logwitness.base.jsonfile import FORMAT
from logwitness.base.jsonlines import Damage


class Summary(msgspec.Struct, kw_only=True):
    """A part that does not apply is empty."""

    format: int = FORMAT
    episodes: int
    unjudgeable: int
    blackout: int
    tools: dict[str, int] = {}
    duties: dict[str, dict[str, int]] = {}
    verdicts: dict[str, dict[str, int]] = {}
    learned: dict[str, Fit] = {}
    damage: Damage = msgspec.field(default_factory=Damage)
    warnings: list[str] = []


def summarize(duties: tuple[str, ...], findings: Small, verdicts: Mapping[str, Small]) -> Summary:
    unknown = (findings == Finding.UNKNOWN).sum(axis=1)
    return Summary(
        episodes=len(findings),
        unjudgeable=int((unknown >= 1).sum()),
        blackout=int((unknown >= 2).sum()),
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
