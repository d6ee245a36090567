"""Replay: the cells of a scenario, fed with real traces in place of simulated agents."""

from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any

from logwitness.auditor.policy.settings import PolicySource, load_policy
from logwitness.auditor.rules import RULES, learns, probability
from logwitness.auditor.trace_audit import Paths, Traces
from logwitness.base.errors import bad_input
from logwitness.base.record import Record
from logwitness.sim.engines.replay.recorded import lay_out
from logwitness.sim.engines.replay.source import NAIVE, RecordedJudge, RecordedSource
from logwitness.sim.engines.sampled import SampledMeasurement, sampled_results
from logwitness.sim.execution.cell import Cell
from logwitness.sim.execution.plan import cell_spec
from logwitness.sim.execution.workers import OnProgress
from logwitness.sim.results.model import Results
from logwitness.sim.scenario.load import Source, Variant, load_scenario
from logwitness.sim.scenario.settings import Setup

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
    traces = Traces(paths, loaded_policy)
    episodes = _read_all(traces)

    settings: list[list[SampledMeasurement]] = []
    cells = sum(len(variant.setup.topologies) * len(variant.setup.seeds) for variant in loaded.variants)
    done, total = 0, 2 * cells * len(episodes)
    for written, sealed in product(loaded.variants, (False, True)):
        variant = _for_replay(written, len(episodes), sealed=sealed)
        judge = RecordedJudge(lay_out(episodes, variant.setup, sealed=sealed), traces)
        settings.append([])
        for topology in variant.setup.topologies:
            settings[-1].append(_measure(variant, topology, judge))
            done += len(episodes) * len(variant.setup.seeds)
            if on_progress:
                on_progress(done, total)

    return sampled_results(loaded.name, "replay", settings).with_warnings(after=_notes(loaded.variants[0].setup, judge))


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
    setup = variant.setup.model_copy(update={"episodes": episodes, "audit": audit})
    return Variant(variant.parameters | {"seals": sealed}, setup)


def _measure(variant: Variant, topology: str, judge: RecordedJudge) -> SampledMeasurement:
    scores = []
    for seed in variant.setup.seeds:
        spec = cell_spec(variant, topology, seed).in_memory()
        source = RecordedSource(judge, spec)
        cell = Cell(spec, source, Path())
        score, _ = cell.score(source.play([cell]))
        scores.append(score)
    return SampledMeasurement(spec.subject, variant.setup, scores)


def _notes(setup: Setup, judge: RecordedJudge) -> Iterator[str]:
    for rule in setup.audit.rules:
        if learns(RULES[rule]):
            yield f"{rule} does not apply: it learns from repeated, noisy accounts of a duty, and a trace has one."
    if any(RULES[rule] is probability for rule in setup.audit.rules):
        yield "probability has no accuracy to weigh here: it only sets the scenario's skip_rate against its threshold."
    if unknown := int((~judge.truth_known).sum()):
        yield f"{unknown:,} of the intact episodes are themselves undecided; they are left out of the rules' scores."
    if (damage := judge.traces.reading.damage).count:
        yield f"The traces are damaged in {damage.count:,} places, such as {damage.examples[0]}."
