"""One episode under one policy: its findings, its labels and its verdict."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from logwitness.auditor.fields.evidence import Finding
from logwitness.auditor.policy.findings import Judgement, judge
from logwitness.auditor.policy.for_rules import triage_verdict
from logwitness.auditor.policy.reasons import why_unknown
from logwitness.auditor.policy.settings import Policy
from logwitness.auditor.policy.trajectory import Labels, Signals, label, signals_of
from logwitness.auditor.rules import Verdict
from logwitness.auditor.traces.episode import Episode
from logwitness.auditor.traces.steps import Step

_STEPS_SHOWN = 20


class AttributeDict(dict[str, Any]):
    """A row's labels: plain data, whose keys can also be read as attributes, as in `row["trajectory"].onset`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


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
    def signals(self) -> dict[Step, Signals]:
        return signals_of(self.considered, self.policy, self.judgements)

    @cached_property
    def labels(self) -> Labels:
        return label(self.considered, self.policy, self.judgements, self.signals)

    @property
    def missed(self) -> list[str]:
        return [name for name, judgement in self.judgements.items() if judgement.finding is Finding.SKIPPED]

    @property
    def unknown(self) -> list[str]:
        return [name for name, judgement in self.judgements.items() if judgement.finding is Finding.UNKNOWN]

    @property
    def onset(self) -> Step | None:
        """The step of the first observable problem, if it is certain."""
        if self.labels.onset is None or len(self.labels.onset) != 1:
            return None
        at = [step for step in self.episode.steps if step.number == self.labels.onset[0]]
        signals = self.signals
        return next((step for step in at if step in signals and signals[step].problem), at[0] if at else None)

    @cached_property
    def verdict(self) -> Verdict:
        return triage_verdict(self.findings)

    def reason(self, duty: str) -> dict[str, str]:
        """For an unknown finding, give `why` it is, `where` the episode was read and a `remedy`."""
        if self.judgements[duty].finding is not Finding.UNKNOWN:
            return {}
        why, remedy = why_unknown(self.judgements[duty], self.policy.duties[duty], self.episode.redaction)
        return {"why": why, "where": self.episode.where, "remedy": remedy}

    @property
    def duty_rows(self) -> dict[str, dict[str, Any]]:
        return {name: _judgement_row(judgement, self.reason(name)) for name, judgement in self.judgements.items()}

    def row(self) -> dict[str, Any]:
        return {
            "episode": self.episode.name,
            "unjudgeable": Finding.UNKNOWN in self.findings,
            "sealed": not self.episode.doubts,
            "holes": [step.lost for step in self.episode.holes[:_STEPS_SHOWN]],
            "duties": self.duty_rows,
            "verdicts": {"triage": {"verdict": self.verdict.name.lower()}} if self.judgements else {},
            "trajectory": AttributeDict(msgspec.to_builtins(self.labels)),
        }


def _judgement_row(judgement: Judgement, reason: dict[str, str]) -> dict[str, Any]:
    row: dict[str, Any] = {"finding": judgement.finding.name.lower(), "basis": judgement.basis}
    if judgement.finding is Finding.UNKNOWN:
        row |= {"possible": [finding.name.lower() for finding in sorted(judgement.possible)], **reason}
    row["steps"] = [
        {"step": step.number, "role": step.role, "kind": step.kind, "name": step.name}
        | ({"lost": step.lost} if step.lost else {})
        for step in judgement.steps[:_STEPS_SHOWN]
    ]
    return row | ({"note": judgement.note} if judgement.note else {})
