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

from logwitness.auditor.fields.evidence import Evidence, Finding, SlotCounter
from logwitness.auditor.fields.manifest import Manifest, read_manifest
from logwitness.auditor.fields.stores import blind_spot, nothing_readable, open_stores, why_unreadable
from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.settings import Policy, load_policy
from logwitness.auditor.readers.seals import with_checked_outline
from logwitness.auditor.rules import RULES, AnyRule, Fit, Verdict, Verdicts, apply_rule
from logwitness.auditor.summary import Summary, summarize
from logwitness.auditor.tally import Listener, Tally
from logwitness.auditor.traces.episode import assemble, vanished
from logwitness.auditor.traces.grouping import Grouper
from logwitness.base.errors import Invalid, bad_input
from logwitness.base.jsonlines import Damage
from logwitness.base.record import Record
from logwitness.base.text import count
from logwitness.seal.stamping import with_carried_ends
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
    unreadable: dict[str, Exception] = field(default_factory=dict)
    """Why each store that could not be read to its end could not. What it did give is in the evidence."""

    def judge(self, name: str, rule: AnyRule) -> Verdicts:
        verdicts, fit = apply_rule(name, rule, self.evidence, self.manifest.beliefs)
        if fit:
            self.fits[name] = fit
        return verdicts

    def records(self) -> Iterator[list[Record]]:
        """Read the stores again, and the ends that records carry. One that fails only now must not pass for loss."""
        for name, backend in self.backends.items():
            try:
                for batch in scan_records(backend, name, Damage()):
                    yield list(with_carried_ends(batch)) if self.manifest.policy else batch
            except Exception as error:
                if name not in self.unreadable:
                    raise OSError(f"{name}: {why_unreadable(error)}") from error

    @cached_property
    def policy(self) -> Policy:
        return load_policy(self.manifest.policy)

    def case(self, episode: str, records: list[Record]) -> Case:
        """Put an episode's sealed steps under the manifest's policy."""
        steps = [with_checked_outline(record) for record in records if record.writer is not None]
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
        return self._with_harm_to_stores(self._tally(listeners).summary())

    def _with_harm_to_stores(self, summary: Summary) -> Summary:
        summary.damage = self.damage
        for name, error in self.unreadable.items():
            summary.add_blind_spot(blind_spot(name, error))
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
        summary.learned, summary.warnings = self.fits, list(self.warnings)
        if steps:
            summary.tools, summary.trajectory = steps.tools, steps.trajectory
        return self._with_harm_to_stores(summary)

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
    graph, said = evidence.receipts
    for *columns, words in _in_blocks(evidence.findings, evidence.done, evidence.not_done, evidence.receipt, said):
        row: dict[str, dict[str, Any]] = {
            duty: {
                "finding": _FINDING_WORDS[finding],
                "fields_done": done,
                "fields_not_done": not_done,
                "receipt": _RECEIPT_WORDS[receipt],
            }
            for duty, finding, done, not_done, receipt in zip(evidence.duties, *columns, strict=True)
        }
        if evidence.receipts_in_graph:
            for (about, witness), word in zip(graph.receipts, words, strict=True):
                row[evidence.duties[about]].setdefault("receipts", {})[evidence.duties[witness]] = _RECEIPT_WORDS[word]
        yield row


def _in_blocks(*arrays: np.ndarray) -> Iterator[tuple[Any, ...]]:
    for first in range(0, len(arrays[0]), _ROWS_AT_ONCE):
        yield from zip(*(array[first : first + _ROWS_AT_ONCE].tolist() for array in arrays), strict=True)


def _calls(verdicts: Verdicts, duties: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    names, blamed, chances = [call.name.lower() for call in Verdict], verdicts.blamed, verdicts.chances
    figures = []
    if chances:
        figures = [chances.of_a_gap.round(6), np.where(blamed, chances.of_duties, 1.0).min(axis=1).round(6)]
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


def _counter(manifest: Manifest) -> SlotCounter:
    return SlotCounter(manifest.roster.count, manifest.duties, manifest.fields, manifest.graph)


def read_stores(
    manifest: Manifest,
    backends: Mapping[str, Backend],
    on_records: Callable[[list[Record]], None],
    on_store_read: Callable[[str], None],
) -> CellAudit:
    """Count the evidence in stores that must all be readable, as a run's are. No rule has been applied yet."""
    counter, damage = _counter(manifest), Damage()
    for name, backend in backends.items():
        for records in scan_records(backend, name, damage):
            counter.add(records)
            on_records(records)
        on_store_read(name)
    return CellAudit(manifest, counter.evidence(), damage, backends)


def _read_what_can_be_read(cell: Path) -> CellAudit:
    manifest = read_manifest(cell)
    backends, unreadable = open_stores(manifest, cell)
    counter, damage = _counter(manifest), Damage()
    records_read = 0
    for name, backend in backends.items():
        try:
            for records in scan_records(backend, name, damage):
                counter.add(records)
                records_read += len(records)
        except Exception as error:  # A backend's driver may raise anything.
            unreadable[name] = error
        if counter.strays:
            damage.note(name, f"{count(counter.strays, 'record')} fit no episode, duty or field of the manifest")
            counter.strays = 0
    if not records_read and unreadable and len(unreadable) == len(manifest.stores):
        raise nothing_readable(manifest, cell, unreadable)
    for name, why in unreadable.items():
        damage.note(name, why_unreadable(why), whole_file=True)
    return CellAudit(manifest, counter.evidence(), damage, backends, unreadable=unreadable)


def audit_cell(cell: str | os.PathLike[str], rules: Mapping[str, AnyRule] | None = None) -> CellAudit:
    """Apply the manifest's rules, and any given here, to what the cell's stores hold now.

    If only some stores can be read, the audit goes on, and its summary has a warning for each of the others.

    Raises:
        InputError: If it is not a cell, or none of its store files can be read.
        OSError: If no store can be read, and a server or a backend from another package has failed.
    """
    audit, own = _read_what_can_be_read(Path(cell)), rules or {}
    for name in dict.fromkeys([*audit.manifest.rules, *own]):
        try:
            rule = own.get(name) or RULES[name]
        except Invalid as error:
            audit.warnings.append(f"Left out: {error.cause}. Install it, or pass it from Python.")
        else:
            audit.verdicts[name] = audit.judge(name, rule)
    return audit
