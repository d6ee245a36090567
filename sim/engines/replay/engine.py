"""Real traces as the workload of a scenario's topologies. The findings on the intact traces are the truth."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from logwitness.auditor.fields.evidence import Finding, Small
from logwitness.auditor.policy.case import Case, as_evidence
from logwitness.auditor.policy.settings import PolicySource, load_policy
from logwitness.auditor.rules import RULES, Verdicts, apply_rule
from logwitness.auditor.trace_audit import Paths, Traces
from logwitness.auditor.traces.episode import Episode, vanished
from logwitness.base.errors import bad_input
from logwitness.base.jsonlines import Damage
from logwitness.base.record import Record
from logwitness.base.streams import Stream
from logwitness.sim.engines.replay.recorded import Recorded, lay_out
from logwitness.sim.execution.job import CellTask
from logwitness.sim.execution.plan import cell_spec
from logwitness.sim.execution.series import Series, compare
from logwitness.sim.execution.truth import Score, count_losses
from logwitness.sim.execution.workers import OnProgress
from logwitness.sim.results.intervals import sum_by_block
from logwitness.sim.results.metrics import Terms, score_evidence, score_rule
from logwitness.sim.results.model import Results
from logwitness.sim.scenario.load import Source, Variant, load_scenario
from logwitness.sim.scenario.settings import Setup
from logwitness.stores.backends.memory import MemoryBackend
from logwitness.stores.backends.scan import scan_records
from logwitness.stores.ledger import Ledger
from logwitness.stores.parts import ids_of
from logwitness.stores.runtime.pipeline import Period, Pipeline

NAIVE = "naive"
"""The usual trace checker: it ignores signs of loss, and reads every absence as a skip."""
MAX_RECORDS = 1_000_000


def replay(
    paths: Paths,
    policy: PolicySource,
    scenario: Source,
    overrides: Mapping[str, Any] | None = None,
    *,
    on_progress: OnProgress | None = None,
) -> Results:
    """Send real traces through each topology, with and without seals, and audit what survives.

    The results have one more parameter, `seals`. Their intervals cover the chance in the losses, for these traces.
    """
    rules, loaded = load_policy(policy), load_scenario(scenario, overrides)
    if not rules.duties:
        raise bad_input("policy", "it has no duties, so there is nothing to judge", "Add `duties:`.")
    traces, episodes, records = Traces(paths, rules), [], 0
    for episode in traces.records():
        episodes.append(episode)
        if (records := records + len(episode[1])) > MAX_RECORDS:
            raise bad_input("replay", f"the traces have more than {MAX_RECORDS:,} records", "Replay a sample of them.")

    groups, done = [], 0
    total = 2 * len(episodes) * sum(len(each.setup.topologies) * len(each.setup.seeds) for each in loaded.variants)
    for variant, sealed in ((variant, sealed) for variant in loaded.variants for sealed in (False, True)):
        usable = [rule for rule in variant.setup.audit.rules if not hasattr(RULES[rule], "fit")]
        audit = variant.setup.audit.model_copy(update={"rules": (NAIVE, *usable)})
        setup = variant.setup.model_copy(update={"episodes": len(episodes), "audit": audit})
        each = Variant(variant.parameters | {"seals": sealed}, setup)
        trial = _Trial(lay_out(episodes, setup, sealed=sealed), traces, setup)
        groups.append(list[Series]())
        for topology in setup.topologies:
            orders = [CellTask(f"{topology} {seed}", cell_spec(each, topology, seed), "") for seed in setup.seeds]
            groups[-1].append(Series(each, topology, orders, [trial.score(topology, seed) for seed in setup.seeds]))
            done += len(episodes) * len(orders)
            if on_progress:
                on_progress(done, total)

    results = compare(loaded.name, groups)
    outcomes = [msgspec.structs.replace(outcome, cells=[]) for outcome in results.outcomes]
    notes = [*results.warnings, *_notes(loaded.variants[0].setup, trial, traces.reading.damage)]
    return msgspec.structs.replace(results, method="replay", outcomes=outcomes, warnings=notes)


def _notes(setup: Setup, trial: "_Trial", damage: Damage) -> Iterator[str]:
    for rule in setup.audit.rules:
        if hasattr(RULES[rule], "fit"):
            yield f"{rule} does not apply: it learns from repeated, noisy accounts of a duty, and a trace has one."
    if "probability" in setup.audit.rules:
        yield "probability has no accuracy to weigh here: it only sets the scenario's skip_rate against its threshold."
    if unknown := int((~trial.known).sum()):
        yield f"{unknown:,} of the intact episodes are themselves undecided; they are left out of the rules' scores."
    if damage.count:
        yield f"The traces are damaged in {damage.count:,} places, such as {damage.examples[0]}."


@dataclass
class _Trial:
    """One form of the traces, sealed or not, to be sent through topologies."""

    workload: Recorded
    traces: Traces
    setup: Setup

    def __post_init__(self) -> None:
        self.policy = self.traces.policy
        self.truth = self._findings(self._episodes(self.workload.envelopes))
        self.skipped = self.truth == Finding.SKIPPED
        self.known = self.skipped.any(axis=1) | (self.truth != Finding.UNKNOWN).all(axis=1)

    def _episodes(self, envelopes: list[Record]) -> list[Episode]:
        grouped: list[list[Record]] = [[] for _ in self.workload.names]
        for envelope in envelopes:
            grouped[int(envelope.episode)].append(self.workload.contents[int(envelope.id)])
        pairs = zip(self.workload.names, grouped, self.workload.notes, strict=True)
        return [
            self.traces.assemble(name, [*records, *notes]) if records else vanished(name)
            for name, records, notes in pairs
        ]

    def _findings(self, episodes: list[Episode]) -> Small:
        return np.array([Case(episode, self.policy).findings for episode in episodes], np.int8)

    def score(self, topology: str, seed: int) -> Score:
        setup, layout = self.setup, self.setup.layout(topology)
        records, last_arrival_s = self.workload.timed(setup, seed)
        ledger, ids = Ledger(len(records)), np.array(ids_of(records))
        end_s = last_arrival_s + self.workload.longest_s + setup.drain
        backends = {name: MemoryBackend(Path()) for name in layout.topology.stores}
        period = Period(last_arrival_s + self.workload.longest_s, end_s, end_s + setup.audit.after)
        pipeline = Pipeline(layout, backends, ledger, seed, period)

        ledger.written(ids)
        gone = Stream(seed, "record loss").uniform(self.workload.draw_keys[ids]) < setup.record_loss
        ledger.drop_ids(ids[gone], "source", "record_loss")
        sent = [record for record, lost in zip(records, gone, strict=True) if not lost]
        # What is recorded cannot be held up, so a hop that blocks only collects the waiting writes.
        for time_s, moment in groupby(sent, lambda record: record.time) if layout.topology.can_block else [(0, sent)]:
            pipeline.clock.advance(time_s or 0.0)
            pipeline.write(list(moment))
        pipeline.close()
        survivors = [r for name in backends for batch in scan_records(backends[name], name, Damage()) for r in batch]
        ledger.read_back(survivors)

        return Score(
            fingerprint="",
            sums=sum_by_block(self._terms(survivors), setup.episodes),
            written=len(records),
            losses=count_losses(ledger, layout),
            fired=pipeline.fired(setup.episodes),
        )

    def _terms(self, survivors: list[Record]) -> Terms:
        episodes, duties = self._episodes(survivors), list(self.policy.duties)
        findings = self._findings(episodes)
        yield from score_evidence(findings == Finding.UNKNOWN)
        written = np.bincount([int(each.episode) for each in self.workload.envelopes], minlength=len(episodes))
        kept = np.bincount(
            [int(episode) for _, episode in {(r.id, r.episode) for r in survivors}], minlength=len(episodes)
        )
        yield "lost", written - kept, written
        yield "replay.extra_bytes", self.workload.seal_bytes, self.workload.plain_bytes

        naive = self._findings(
            [replace(each, steps=[step for step in each.steps if not step.lost]) for each in episodes]
        )
        for index, duty in enumerate(duties):
            found, truth, unwary = findings[:, index], self.truth[:, index], naive[:, index]
            yield f"replay.{duty}.decided", found != Finding.UNKNOWN, 1
            yield f"replay.{duty}.wrong", (found != Finding.UNKNOWN) & (found != truth), 1
            compliant, guilty = truth == Finding.DONE, truth == Finding.SKIPPED
            yield f"replay.{duty}.naive_blames", compliant & (unwary == Finding.SKIPPED), compliant
            yield f"replay.{duty}.naive_clears", guilty & (unwary != Finding.SKIPPED), guilty

        stated, count = self.setup.beliefs, len(duties)
        beliefs = msgspec.structs.replace(
            stated, skip_rates=(sum(stated.skip_rates) / count,) * count, accuracies=(1.0,) * count
        )
        evidence = as_evidence(duties, findings, [not episode.holes for episode in episodes])
        for rule in self.setup.audit.rules:
            if rule == NAIVE:
                blamed = naive == Finding.SKIPPED
                verdicts = Verdicts.of(np.asarray(blamed.any(axis=1)), blamed.astype(np.int8))
            else:
                verdicts = apply_rule(rule, RULES[rule], evidence, beliefs)[0]
            for name, top, bottom in score_rule(rule, verdicts, self.skipped, beliefs.costs):
                yield name, np.multiply(top, self.known), np.multiply(bottom, self.known)
