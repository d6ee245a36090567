"""One episode under one policy: findings, labels, and the evidence that the rules take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from logwitness.auditor.fields.evidence import Evidence, Finding, Small
from logwitness.auditor.policy.findings import Judgement, judge
from logwitness.auditor.policy.settings import Policy
from logwitness.auditor.policy.trajectory import Labels, label, signals_of
from logwitness.auditor.traces.episode import Episode
from logwitness.auditor.traces.steps import Step

_STEPS_SHOWN = 20
_FIELDS = 3


@dataclass
class Case:
    episode: Episode
    policy: Policy
    strict: bool = False

    @cached_property
    def judgements(self) -> dict[str, Judgement]:
        return {name: judge(name, duty, self.episode, strict=self.strict) for name, duty in self.policy.duties.items()}

    @cached_property
    def findings(self) -> list[Finding]:
        return [judgement.finding for judgement in self.judgements.values()]

    @cached_property
    def considered(self) -> Episode:
        return self.episode.doubted() if self.strict else self.episode

    @cached_property
    def labels(self) -> Labels:
        return label(self.considered, self.policy, self.judgements)

    @property
    def missed(self) -> list[str]:
        return [name for name, judgement in self.judgements.items() if judgement.finding is Finding.SKIPPED]

    @property
    def onset(self) -> Step | None:
        """The step of the first observable problem, if it is certain."""
        if self.labels.onset is None or len(self.labels.onset) != 1:
            return None
        at = [step for step in self.episode.steps if step.number == self.labels.onset[0]]
        signals = signals_of(self.considered, self.policy, self.judgements) if len(at) > 1 else {}
        return next((step for step in at if step in signals and signals[step].problem), at[0] if at else None)

    @property
    def verdict(self) -> str:
        """What `triage` says when findings are never wrong."""
        return "gap" if Finding.SKIPPED in self.findings else "review" if Finding.UNKNOWN in self.findings else "clean"

    def row(self) -> dict[str, Any]:
        return {
            "episode": self.episode.name,
            "unjudgeable": Finding.UNKNOWN in self.findings,
            "sealed": not self.episode.doubts,
            "holes": [step.lost for step in self.episode.holes[:_STEPS_SHOWN]],
            "duties": {name: _judgement_row(judgement) for name, judgement in self.judgements.items()},
            "verdicts": {"triage": {"verdict": self.verdict}} if self.judgements else {},
            "trajectory": self.labels,
        }


def _judgement_row(judgement: Judgement) -> dict[str, Any]:
    row: dict[str, Any] = {"finding": judgement.finding.name.lower(), "basis": judgement.basis}
    if judgement.finding is Finding.UNKNOWN:
        row["possible"] = [finding.name.lower() for finding in sorted(judgement.possible)]
        row["why"] = why_unknown(judgement)
    row["steps"] = [
        {"step": step.number, "role": step.role, "kind": step.kind, "name": step.name}
        | ({"lost": step.lost} if step.lost else {})
        for step in judgement.steps[:_STEPS_SHOWN]
    ]
    return row | ({"note": judgement.note} if judgement.note else {})


def why_unknown(judgement: Judgement) -> str:
    if judgement.note:
        return judgement.note
    if hole := next((step for step in judgement.steps if step.lost), None):
        return hole.lost if hole.kind is None else f"{hole.lost} ({hole.title})"
    titles = ", ".join(list(dict.fromkeys(step.title for step in judgement.steps))[:3])
    return f"the order, arguments, result or agent of {titles} cannot be told"


def as_evidence(duties: Sequence[str], findings: Small, whole: Sequence[bool]) -> Evidence:
    """Findings in the form that the rules take, so that replay scores the very rules that a simulation does.

    A finding on a log with no sign of loss stands for all three of a duty's fields, one reached despite holes for
    two of them, and an unknown one for none.
    """
    fields = np.where(np.asarray(whole, bool), _FIELDS, _FIELDS - 1).astype(np.int8)[:, None]
    kept = (findings == Finding.DONE) | (findings == Finding.NOT_APPLICABLE)
    return Evidence(
        tuple(duties), _FIELDS, fields * kept, fields * (findings == Finding.SKIPPED), np.zeros_like(findings)
    )
