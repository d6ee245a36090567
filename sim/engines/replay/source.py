"""Recorded traces as the source of a cell's records. The findings on the intact traces are the truth."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, groupby

import numpy as np
from msgspec import structs

from logwitness.auditor.fields.evidence import Finding, Small
from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.for_rules import as_evidence, beliefs_about_traces
from logwitness.auditor.rules import RULES, Verdicts, apply_rule
from logwitness.auditor.trace_audit import Traces
from logwitness.auditor.traces.episode import Episode, vanished
from logwitness.base.jsonlines import Damage
from logwitness.base.record import Record
from logwitness.base.streams import Bools, Ints
from logwitness.sim.engines.replay.copies import contents_of, with_copies
from logwitness.sim.engines.replay.recorded import Recorded
from logwitness.sim.execution.cell import Assessment, Cell, CellSpec, Progress, Sums
from logwitness.sim.execution.contents import ReadBack
from logwitness.sim.results.episodes import Calls, Episodes, Findings
from logwitness.sim.results.measures import EXTRA_BYTES, duty_keys
from logwitness.sim.results.metrics import Ratio, Terms, score_log, score_rule
from logwitness.stores.backends.scan import scan_records
from logwitness.stores.parts import episodes_of, ids_of
from logwitness.stores.runtime.pipeline import Period

NAIVE = "naive"
"""The usual trace checker, which ignores signs of loss and reads every absence as a skip."""


def findings_on(episodes: Iterable[Episode], traces: Traces) -> Small:
    return np.array([Case(episode, traces.policy).findings for episode in episodes], np.int8)


class RecordedJudge:
    """Judges whatever is left of one form of the traces, sealed or not."""

    def __init__(self, recorded: Recorded, traces: Traces, truth: Small) -> None:
        self.recorded, self.traces, self.truth = recorded, traces, truth
        self.skipped: Bools = self.truth == Finding.SKIPPED
        self.truth_known: Bools = self.skipped.any(axis=1) | (self.truth != Finding.UNKNOWN).all(axis=1)

    def assemble(self, envelopes: list[Record]) -> list[Episode]:
        recorded = self.recorded
        grouped: list[list[Record]] = [[] for _ in recorded.names]
        for envelope in envelopes:
            for number in contents_of(envelope):
                grouped[int(recorded.envelopes[number].episode)].append(recorded.contents[number])
        return [
            self.traces.assemble(name, [*records, *notes]) if records else vanished(name)
            for name, records, notes in zip(recorded.names, grouped, recorded.notes, strict=True)
        ]

    def beside_truth(self, episodes: list[Episode]) -> Findings:
        """Judge what survived, and set the findings beside those on the intact traces."""
        found, on_receipts = [], []
        for episode in episodes:
            case = Case(episode, self.traces.policy)
            found.append(case.findings)
            on_receipts.append([judgement.basis == "receipt" for judgement in case.judgements.values()])
        return Findings(np.array(found, np.int8), self.truth, np.array(on_receipts, np.bool_))


class RecordedSource:
    def __init__(self, judge: RecordedJudge, spec: CellSpec) -> None:
        self.judge, self.recorded = judge, judge.recorded
        start_times = spec.workload.start_times()
        self.records = self.recorded.timed(start_times, spec.layout.replicas, spec.workload.seed)
        if not spec.layout.topology.outlines:
            self.records = with_copies(self.records, self.recorded.copy_ids)
        self.record_count = len(self.recorded.envelopes)
        self.erasures: Mapping[str, Bools] = {}
        self._loss_keys = np.array(self.recorded.loss_keys)
        busy_until_s = float(start_times[-1]) + self.recorded.longest_s
        end_s = busy_until_s + spec.drain_s
        self.period = Period(busy_until_s, end_s, end_s + spec.audit_after_s)

    def play(self, cells: Sequence[Cell]) -> Progress:
        for cell in cells:
            if not cell.spec.layout.topology.can_block:
                cell.write(self.records, np.array(ids_of(self.records)))
                continue
            # Such a cell expects its source to move the clock. What is recorded cannot be held up, so the hop that
            # blocks only collects the waiting writes.
            for time_s, group in groupby(self.records, lambda record: record.time or 0.0):
                cell.pipeline.clock.advance(time_s)
                records = list(group)
                cell.write(records, np.array(ids_of(records)))
        return Progress()

    def loss_keys(self, ids: Ints) -> Ints:
        return self._loss_keys[ids]

    def withheld(self, ids: Ints) -> Bools | None:
        return None

    def assess(self, cell: Cell, add_up: Callable[[Terms], Sums]) -> Assessment[Sums]:
        judge, layout, envelopes = self.judge, cell.spec.layout, self.recorded.envelopes
        owners = np.array(episodes_of(envelopes))

        def sum_by_episode(flags: Bools) -> Ints:
            return np.bincount(owners[flags], minlength=len(self.recorded.names))

        writers = np.array([layout.roles.index(envelope.role) for envelope in envelopes], np.uint8)
        read_back, survivors = ReadBack(cell.ledger, layout, writers, sum_by_episode), []
        for name, backend in cell.backends.items():
            for batch in scan_records(backend, name, Damage()):
                read_back.on_records(batch)
                survivors += batch
            read_back.on_store_read(name)

        assembled = judge.assemble(survivors)
        findings = judge.beside_truth(assembled)
        naive = findings_on(map(_taken_for_whole, assembled), judge.traces)
        episodes = Episodes(
            as_evidence(list(judge.traces.policy.duties), findings.found, [not each.holes for each in assembled]),
            judge.skipped,
            cell.ledger.count_by_episode(sum_by_episode),
            judge.truth_known,
            findings,
        )
        return Assessment(add_up(chain(self._terms(cell.spec, episodes, naive), read_back.terms())), episodes)

    def _terms(self, spec: CellSpec, episodes: Episodes, naive: Small) -> Terms:
        yield from score_log(episodes)
        yield EXTRA_BYTES, Ratio(self.recorded.seal_bytes, self.recorded.plain_bytes)
        for index, duty in enumerate(episodes.evidence.duties):
            yield from _score_duty(duty, index, episodes.findings, naive[:, index])

        beliefs = beliefs_about_traces(spec.manifest.beliefs, len(episodes.evidence.duties))
        for rule in spec.manifest.rules:
            if rule == NAIVE:
                blamed = naive == Finding.SKIPPED
                verdicts = Verdicts.of(np.asarray(blamed.any(axis=1)), blamed.astype(np.int8))
            else:
                verdicts = apply_rule(rule, RULES[rule], episodes.evidence, beliefs).verdicts
            yield from score_rule(rule, Calls(episodes, verdicts, beliefs.costs))


def _taken_for_whole(episode: Episode) -> Episode:
    """Give the episode as `naive` sees it: with no holes, and with each call over even if its result is missing."""
    steps = [
        structs.replace(step, last=step.first) if step.last == math.inf and math.isfinite(step.first) else step
        for step in episode.steps
        if not step.lost
    ]
    return replace(episode, steps=steps)


def _score_duty(duty: str, index: int, findings: Findings, naive: Small) -> Terms:
    keys, truth = duty_keys(duty), findings.true[:, index]
    compliant, guilty = truth == Finding.DONE, truth == Finding.SKIPPED
    yield keys.decided, Ratio(findings.definite[:, index])
    yield keys.wrong, Ratio(findings.wrong[:, index])
    yield keys.naive_blames, Ratio(compliant & (naive == Finding.SKIPPED), compliant)
    yield keys.naive_clears, Ratio(guilty & (naive != Finding.SKIPPED), guilty)
