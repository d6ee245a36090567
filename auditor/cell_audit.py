"""The audit of one cell, from its manifest and its stores alone."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, starmap
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from logwitness.auditor.fields.evidence import Counter, Evidence, Finding
from logwitness.auditor.fields.manifest import MANIFEST, Manifest, read_manifest
from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.settings import Policy, load_policy
from logwitness.auditor.rules import RULES, AnyRule, Fit, Verdict, Verdicts, apply_rule
from logwitness.auditor.summary import Summary, summarize
from logwitness.auditor.tally import Listener, Tally
from logwitness.auditor.traces.episode import assemble, vanished
from logwitness.auditor.traces.grouping import Grouper
from logwitness.base.errors import Invalid, bad_input
from logwitness.base.jsonlines import Damage
from logwitness.base.record import Record
from logwitness.base.text import count
from logwitness.stores.backends import Backend
from logwitness.stores.backends.scan import scan_records

_ROWS_AT_ONCE = 10_000
_FINDING_WORDS = {finding: finding.name.lower() for finding in Finding}
_RECEIPT_WORDS = {1: "done", -1: "not_done", 0: None}


@dataclass
class CellAudit:
    """What survived in a cell, and what each rule makes of it."""

    manifest: Manifest
    evidence: Evidence
    damage: Damage
    backends: Mapping[str, Backend]
    verdicts: dict[str, Verdicts] = field(default_factory=dict)
    fits: dict[str, Fit] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def judge(self, name: str, rule: AnyRule) -> Verdicts:
        verdicts, fit = apply_rule(name, rule, self.evidence, self.manifest.beliefs)
        if fit:
            self.fits[name] = fit
        return verdicts

    def records(self) -> Iterator[list[Record]]:
        """Read the stores again."""
        for name, backend in self.backends.items():
            yield from scan_records(backend, name, Damage())

    @cached_property
    def policy(self) -> Policy:
        return load_policy(self.manifest.policy)

    def case(self, episode: str, records: list[Record]) -> Case:
        """Put an episode's sealed steps under the manifest's policy."""
        steps = [record for record in records if record.writer is not None]
        return Case(assemble(episode, steps) if steps else vanished(episode), self.policy)

    def cases(self) -> Iterator[Case]:
        """Give the case of every episode of the roster, in order."""
        grouper = Grouper()
        for records in self.records():
            grouper.add(record for record in records if record.writer is not None)
        return starmap(self.case, grouper.in_order(map(str, range(self.manifest.roster.count))))

    def under(self, policy: Policy) -> "CellAudit":
        """Give the same cell, with its steps judged by another policy."""
        if not self.manifest.policy:
            raise bad_input(
                "--policy", "this cell's agents log no steps to judge", "Set agents.trajectory, or leave it out."
            )
        other = replace(self)
        other.policy = policy
        return other

    def step_summary(self, listeners: Sequence[Listener] = ()) -> Summary:
        """Sum up the steps alone, as if they were real traces."""
        summary = self._tally(listeners).summary()
        summary.damage = self.damage
        return summary

    def _tally(self, listeners: Sequence[Listener] = ()) -> Tally:
        tally = Tally(self.policy, listeners)
        for case in self.cases():
            tally.add(case)
        return tally

    def summary(self) -> Summary:
        """Sum up the findings on each role's duty and, if the agents work in steps, on each checkpoint."""
        findings = dict(zip(self.evidence.duties, self.evidence.findings.T, strict=True))
        steps = self._tally() if self.manifest.policy else None
        if steps:
            findings |= {
                f"{name} (checkpoint)" if name in findings else name: each for name, each in steps.findings.items()
            }
        calls = {name: verdicts.verdict for name, verdicts in self.verdicts.items()}
        summary = summarize(len(self.evidence), findings, calls)
        summary.learned, summary.damage, summary.warnings = self.fits, self.damage, self.warnings
        if steps:
            summary.tools, summary.trajectory = steps.tools, steps.trajectory
        return summary

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yield a row for each episode, with the evidence and finding on each duty, and each rule's verdict."""
        calls = {name: _calls(verdicts, self.evidence.duties) for name, verdicts in self.verdicts.items()}
        cases = self.cases() if self.manifest.policy else None
        for episode, duties in enumerate(_duty_rows(self.evidence)):
            row = {
                "episode": str(episode),
                "unjudgeable": any_unknown(duties),
                "duties": duties,
                "verdicts": {name: next(rows) for name, rows in calls.items()},
            }
            if cases:
                case = next(cases)
                row |= {"trajectory": msgspec.to_builtins(case.labels), "checkpoints": case.duty_rows}
                row["unjudgeable"] = any_unknown(duties) or Finding.UNKNOWN in case.findings
            yield row


def any_unknown(duty_rows: Mapping[str, Mapping[str, Any]]) -> bool:
    return any(row["finding"] == _FINDING_WORDS[Finding.UNKNOWN] for row in duty_rows.values())


def _duty_rows(evidence: Evidence) -> Iterator[dict[str, dict[str, Any]]]:
    for columns in _in_blocks(evidence.findings, evidence.done, evidence.not_done, evidence.receipt):
        yield {
            duty: {
                "finding": _FINDING_WORDS[finding],
                "fields_done": done,
                "fields_not_done": not_done,
                "receipt": _RECEIPT_WORDS[receipt],
            }
            for duty, finding, done, not_done, receipt in zip(evidence.duties, *columns, strict=True)
        }


def _in_blocks(*arrays: np.ndarray) -> Iterator[tuple[Any, ...]]:
    for first in range(0, len(arrays[0]), _ROWS_AT_ONCE):
        yield from zip(*(array[first : first + _ROWS_AT_ONCE].tolist() for array in arrays), strict=True)


def _calls(verdicts: Verdicts, duties: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    names, blamed, chances = [call.name.lower() for call in Verdict], verdicts.blamed, verdicts.probability
    figures = []
    if chances is not None:
        figures = [chances.sum(axis=1).round(6), np.where(blamed, chances, 0.0).max(axis=1).round(6)]
    for verdict, suspects, *chance in _in_blocks(verdicts.verdict, blamed, *figures):
        of_a_gap, of_the_blame = chance or (None, None)
        row: dict[str, Any] = {"verdict": names[verdict]}
        if chance:
            row["probability"] = of_a_gap
        if verdict == Verdict.GAP:
            row["blame"] = list(compress(duties, suspects))
            if chance:
                row["blame_probability"] = of_the_blame
        yield row


def read_stores(
    manifest: Manifest, backends: Mapping[str, Backend], on_records: Callable[[list[Record]], None] | None = None
) -> CellAudit:
    """Count the evidence. No rule has been applied yet."""
    counter, damage = Counter(manifest.roster.count, manifest.duties, manifest.fields), Damage()
    for name, backend in backends.items():
        for records in scan_records(backend, name, damage):
            counter.add(records)
            if on_records:
                on_records(records)
        if counter.strays:
            damage.note(name, f"{count(counter.strays, 'record')} fit no episode, duty or field of the manifest")
            counter.strays = 0
    return CellAudit(manifest, counter.evidence(), damage, backends)


def open_stores(cell: Path) -> tuple[Manifest, dict[str, Backend]]:
    manifest = read_manifest(cell)
    try:
        return manifest, manifest.backends(cell)
    except Invalid as error:
        raise bad_input(cell / MANIFEST, error.cause, "Install the package that provides it.") from None


def audit_cell(cell: str | os.PathLike[str], rules: Mapping[str, AnyRule] | None = None) -> CellAudit:
    """Apply the manifest's rules, and any given here, to what the cell's stores hold now."""
    audit, own = read_stores(*open_stores(Path(cell))), rules or {}
    for name in dict.fromkeys([*audit.manifest.rules, *own]):
        try:
            rule = own.get(name) or RULES[name]
        except Invalid as error:
            audit.warnings.append(f"Left out: {error.cause}. Install it, or pass it from Python.")
        else:
            audit.verdicts[name] = audit.judge(name, rule)
    return audit
