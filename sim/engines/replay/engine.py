"""Replay: the cells of a scenario, fed with real traces in place of simulated agents."""

import math
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from logwitness.auditor.given import Paths
from logwitness.auditor.policy.for_rules import beliefs_about_traces
from logwitness.auditor.policy.settings import PolicySource, load_policy
from logwitness.auditor.rules import RULES, learns
from logwitness.auditor.trace_audit import Traces, files_among
from logwitness.base.errors import bad_input
from logwitness.base.record import Record
from logwitness.base.streams import Floats
from logwitness.sim.engines.replay.limits import (
    SEALS,
    require_replayable,
    rule_warnings,
    scenario_warnings,
    trace_warnings,
    with_recorded_agents,
)
from logwitness.sim.engines.replay.recorded import lay_out
from logwitness.sim.engines.replay.source import NAIVE, RecordedJudge, RecordedSource, findings_on
from logwitness.sim.engines.sampled import SampledMeasurement, sampled_results
from logwitness.sim.execution.cell import Cell, CellSpec
from logwitness.sim.execution.plan import cell_spec
from logwitness.sim.execution.score import Score
from logwitness.sim.execution.tuning import best_threshold, cost_by_threshold
from logwitness.sim.execution.workers import OnProgress
from logwitness.sim.results.metrics import Episodes
from logwitness.sim.results.model import Results
from logwitness.sim.scenario.load import Source, Variant, load_scenario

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
    loaded_policy, loaded = load_policy(policy), load_scenario(scenario, overrides)
    if not loaded_policy.duties:
        raise bad_input("policy", "it has no duties, so there is nothing to judge", "Add `duties:`.")
    require_replayable(loaded)
    traces = Traces(paths, loaded_policy, but=files_among(policy, scenario))
    episodes = _read_all(traces)
    truth = findings_on((traces.assemble(name, records) for name, records in episodes), traces)

    settings: list[list[SampledMeasurement]] = []
    warnings: list[str] = []
    cells = sum(len(each.setup.topologies) * len([*each.setup.seeds, *_tune_seeds(each)]) for each in loaded.variants)
    player = _Player(2 * cells * len(episodes), on_progress or (lambda done, total: None))
    for written, sealed in product(loaded.variants, (False, True)):
        variant = _for_replay(written, len(episodes), sealed=sealed)
        judge = RecordedJudge(lay_out(episodes, traces.reading, variant.setup, sealed=sealed), traces, truth)
        settings.append([player.measure(variant, topology, judge) for topology in variant.setup.topologies])
        warnings += rule_warnings(written.setup)

    before = scenario_warnings(loaded, len(episodes), judge.recorded.longest_s)
    after = [*dict.fromkeys(warnings), *trace_warnings(judge)]
    return sampled_results(loaded.name, "replay", settings).with_warnings(before=before, after=after)


def _read_all(traces: Traces) -> list[tuple[str, list[Record]]]:
    episodes, total = [], 0
    for name, records in traces.records():
        episodes.append((name, records))
        total += len(records)
        if total > MAX_RECORDS:
            raise bad_input("replay", f"the traces have more than {MAX_RECORDS:,} records", "Replay a sample of them.")
    return episodes


def _for_replay(variant: Variant, episodes: int, *, sealed: bool) -> Variant:
    """Give the scenario as many episodes as the traces have, and only the rules that can judge them."""
    rules = [rule for rule in variant.setup.audit.rules if not learns(RULES[rule])]
    audit = variant.setup.audit.model_copy(update={"rules": (NAIVE, *rules)})
    setup = with_recorded_agents(variant.setup, episodes).model_copy(update={"audit": audit})
    return Variant(variant.parameters | {SEALS: sealed}, setup)


def _tune_seeds(variant: Variant) -> tuple[int, ...]:
    audit = variant.setup.audit
    return audit.tune_seeds if audit.threshold == "tuned" else ()


class _Player:
    """Plays the traces through one cell after another, and reports progress."""

    def __init__(self, total: int, on_progress: OnProgress) -> None:
        self.done, self.total, self.on_progress = 0, total, on_progress

    def measure(self, variant: Variant, topology: str, judge: RecordedJudge) -> SampledMeasurement:
        costs = [self._costs(cell_spec(variant, topology, seed), judge) for seed in _tune_seeds(variant)]
        tuned = best_threshold(np.sum(costs, axis=0)) if costs else None
        specs = [cell_spec(variant, topology, seed, tuned=tuned) for seed in variant.setup.seeds]
        return SampledMeasurement(specs[0].subject, variant.setup, [self._play(spec, judge)[0] for spec in specs])

    def _costs(self, spec: CellSpec, judge: RecordedJudge) -> Floats:
        """Give each threshold's cost on the episodes that are decided when intact."""
        _, episodes = self._play(spec, judge)
        beliefs = beliefs_about_traces(spec.manifest.beliefs, len(episodes.evidence.duties))
        return cost_by_threshold(episodes.evidence, beliefs, episodes.gap, judge.truth_known & ~episodes.gap)

    def _play(self, spec: CellSpec, judge: RecordedJudge) -> tuple[Score, Episodes]:
        source = RecordedSource(judge, spec)
        cell = Cell(spec.with_backend("memory"), source, Path())
        cell.pipeline.on_many_retries = lambda share: self.on_progress(
            self.done + math.ceil(share * spec.workload.episodes), self.total
        )
        scored = cell.score(source.play([cell]))
        self.done += spec.workload.episodes
        self.on_progress(self.done, self.total)
        return scored
