"""The main job: simulate a scenario, audit what survived, and compare the topologies."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from logwitness.auditor.rules import RULES, AnyRule
from logwitness.sim.compare import Series, compare
from logwitness.sim.folder import RunFolder
from logwitness.sim.job import Job, Order
from logwitness.sim.plan import Namer, cell_spec, share_agents
from logwitness.sim.results import Results
from logwitness.sim.scenario import Scenario, Source, load_scenario
from logwitness.sim.schedule import OnProgress, run_jobs
from logwitness.sim.truth import Score
from logwitness.sim.tuning import best_threshold


def run(
    scenario: Source,
    overrides: Mapping[str, Any] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    rules: Mapping[str, AnyRule] | None = None,
    workers: int = 1,
    on_progress: OnProgress | None = None,
) -> Results:
    """Simulate, audit and compare.

    Args:
        scenario: A path, the name of a shipped scenario, or a mapping such as the file would hold.
        overrides: Values for parameters or keys, as `--set` gives them: `{"episodes": 500}`.
        out: A folder for the results, the stores and the truth. Cells already finished there are reused.
        rules: Your own rules by name, compared beside the scenario's.
        workers: How many processes to use. The results do not depend on it.
        on_progress: Called with the episodes done so far and the episodes in all.

    Raises:
        InputError: With every problem in the scenario.
    """
    loaded = load_scenario(scenario, overrides)
    with ExitStack() as stack:
        if out is None:
            folder, staging = None, Path(stack.enter_context(TemporaryDirectory(prefix="logwitness-")))
        else:
            folder = stack.enter_context(RunFolder(Path(out)).writing(loaded))
            staging = folder.staging
        return Runner(loaded, folder, staging, dict(rules or {}), workers, on_progress or (lambda *_: None)).run()


@dataclass
class Runner:
    scenario: Scenario
    folder: RunFolder | None
    staging: Path
    own_rules: dict[str, AnyRule]
    workers: int
    on_progress: OnProgress

    def run(self) -> Results:
        variants, tuned, namer = self.scenario.variants, self._tune(), Namer()
        orders = {
            (index, topology): [
                namer.order(cell_spec(variant, topology, seed, self.own_rules, tuned.get((index, topology))))
                for seed in variant.setup.seeds
            ]
            for index, variant in enumerate(variants)
            for topology in variant.setup.topologies
        }
        scores = self._make([order for series in orders.values() for order in series])
        grouped: list[list[Series]] = [[] for _ in variants]
        for (index, topology), series in orders.items():
            grouped[index].append(Series(variants[index], topology, series, [scores[order.name] for order in series]))
        results = compare(self.scenario.name, grouped)
        if self.folder:
            self.folder.finish(results, scores)
        return results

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
        groups = share_agents([order for series in orders.values() for order in series], self.workers)
        jobs = [Job(group, keep=False, tuning=True) for group in groups]
        scores: dict[str, Score] = {}
        for made in run_jobs(jobs, self.staging / ".tuning", self.workers, self.on_progress):
            scores |= made
        return {
            key: best_threshold(np.sum([scores[order.name].tuning for order in series], axis=0))
            for key, series in orders.items()
        }

    def _make(self, orders: Sequence[Order]) -> dict[str, Score]:
        scores: dict[str, Score] = {}
        if self.folder:
            # Nothing tells whether a rule from outside the package is the one that scored the stored cell.
            ours = [order for order in orders if not self.own_rules and RULES.are_built_in(order.spec.manifest.rules)]
            scores = {order.name: score for order in ours if (score := self.folder.resume(order))}
        groups = share_agents([order for order in orders if order.name not in scores], self.workers)
        jobs = [Job(group, self.own_rules, keep=self.folder is not None) for group in groups]
        for made in run_jobs(jobs, self.staging, self.workers, self.on_progress):
            scores |= made
            if self.folder:
                for name in made:
                    self.folder.adopt(name)
        return scores
