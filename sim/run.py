"""The main job: simulate a scenario, audit what survived, and compare the topologies."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
import numpy as np

from logwitness.auditor.rules import RULES, AnyRule
from logwitness.sim.engines.horizon.engine import sample_variant
from logwitness.sim.engines.horizon.plan import require_supported
from logwitness.sim.execution.disk import require_room
from logwitness.sim.execution.folder import RunFolder
from logwitness.sim.execution.job import CellTask, Job
from logwitness.sim.execution.plan import Namer, cell_spec, share_agents
from logwitness.sim.execution.series import Series, compare
from logwitness.sim.execution.truth import Score
from logwitness.sim.execution.tuning import best_threshold
from logwitness.sim.execution.workers import OnProgress, Workers
from logwitness.sim.results.model import Results
from logwitness.sim.results.requirements import check_requirements, parse_requirements
from logwitness.sim.scenario.load import Scenario, Source, load_scenario


def run(
    scenario: Source,
    overrides: Mapping[str, Any] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    rules: Mapping[str, AnyRule] | None = None,
    require: Iterable[str] = (),
    keep_stores: bool = True,
    workers: int = 1,
    scheduler: str | None = None,
    on_progress: OnProgress | None = None,
) -> Results:
    """Simulate, audit and compare.

    Args:
        scenario: A path, the name of a shipped scenario, or a mapping such as the file would hold.
        overrides: Values for parameters or keys, as `--set` gives them: `{"episodes": 500}`.
        out: A folder for the results, the stores and the truth. Cells already finished there are reused.
        rules: Your own rules by name, compared beside the scenario's.
        require: Bars such as `unjudgeable<0.01%`. How each topology stands is in the results' `requirements`.
        keep_stores: If false, `out` gets the results and each cell's score, but no store contents or truth.
        workers: How many processes to use. The results do not depend on it.
        scheduler: The address of a Dask scheduler to use instead.
        on_progress: Called with the episodes done so far and the episodes in all.

    Raises:
        InputError: With every problem in the scenario.
    """
    loaded, own_rules = load_scenario(scenario, overrides), dict(rules or {})
    require_supported(loaded)
    setups = [variant.setup for variant in loaded.variants]
    bounds = parse_requirements(
        [require] if isinstance(require, str) else require,
        {name: None for setup in setups for name in setup.topologies},
        {name: None for setup in setups for name in (*setup.audit.rules, *own_rules)},
    )
    with ExitStack() as stack:
        folder = None if out is None else stack.enter_context(RunFolder(Path(out)).locked())
        scratch = folder.staging if folder else Path(stack.enter_context(TemporaryDirectory(prefix="logwitness-")))
        runner = Runner(
            loaded, folder, stack.enter_context(Workers(scratch, workers, scheduler, on_progress)), own_rules
        )
        if setups[0].horizon:
            results = runner.sample([bound.limit for bound in bounds if bound.name.endswith("unjudgeable")])
        else:
            results = runner.simulate(keep=folder is not None and keep_stores)
        trials, warnings = check_requirements(bounds, results.results), loaded.warnings + results.warnings
        results = msgspec.structs.replace(results, requirements=trials, warnings=warnings)
        if folder:
            folder.finish(results)
        return results


@dataclass
class Runner:
    scenario: Scenario
    folder: RunFolder | None
    workers: Workers
    own_rules: dict[str, AnyRule]

    def sample(self, targets: Sequence[float]) -> Results:
        if self.folder:
            self.folder.begin(self.scenario)
        sampled = [sample_variant(variant, self.workers, self.own_rules, targets) for variant in self.scenario.variants]
        return Results(
            name=self.scenario.name,
            method="weighted",
            seeds=list(self.scenario.variants[0].setup.seeds),
            results=[row for rows, _ in sampled for row in rows],
            outcomes=[outcome for _, outcomes in sampled for outcome in outcomes],
        )

    def simulate(self, *, keep: bool) -> Results:
        variants, tuned, namer = self.scenario.variants, self._tune(), Namer()
        orders = {
            (index, topology): [
                namer.order(cell_spec(variant, topology, seed, self.own_rules, tuned.get((index, topology))))
                for seed in variant.setup.seeds
            ]
            for index, variant in enumerate(variants)
            for topology in variant.setup.topologies
        }
        scores = self._make([order for series in orders.values() for order in series], keep)
        grouped: list[list[Series]] = [[] for _ in variants]
        for (index, topology), series in orders.items():
            grouped[index].append(Series(variants[index], topology, series, [scores[order.name] for order in series]))
        return compare(self.scenario.name, grouped)

    def _tune(self) -> dict[tuple[int, str], float]:
        """A threshold for each topology and choice of parameters that asks for one, from the tuning seeds alone."""
        namer = Namer()
        orders = {
            (index, topology): [
                namer.order(cell_spec(variant, topology, seed)) for seed in variant.setup.audit.tune_seeds
            ]
            for index, variant in enumerate(self.scenario.variants)
            for topology in variant.setup.topologies
            if variant.setup.audit.threshold == "tuned"
        }
        groups = share_agents([order for series in orders.values() for order in series], self.workers.count)
        jobs = [Job(group, keep=False, tuning=True) for group in groups]
        costs = {name: score.tuning for _, made in self.workers.run(jobs) for name, score in made.items()}
        return {
            key: best_threshold(np.sum([costs[order.name] for order in series], axis=0))
            for key, series in orders.items()
        }

    def _make(self, orders: Sequence[CellTask], keep: bool) -> dict[str, Score]:
        scores: dict[str, Score] = {}
        if self.folder:
            # Nothing tells whether a rule from outside the package is the one that scored the stored cell.
            ours = [order for order in orders if not self.own_rules and RULES.are_built_in(order.spec.manifest.rules)]
            scores = {order.name: score for order in ours if (score := self.folder.resume(order, with_stores=keep))}
        groups = share_agents([order for order in orders if order.name not in scores], self.workers.count)
        jobs = [Job(group, self.own_rules, keep) for group in groups]
        require_room(jobs, self.workers.folder, at_once=0 if self.workers.scheduler else self.workers.count)
        if self.folder:
            self.folder.begin(self.scenario)
        for _, made in self.workers.run(jobs):
            scores |= made
            if self.folder:
                for name in made:
                    self.folder.adopt(name)
        return scores
