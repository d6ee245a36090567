"""The full simulation: every episode of every seed, through every topology."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from logwitness.auditor.rules import RULES, AnyRule
from logwitness.base.errors import outside_error
from logwitness.base.passwords import originals_of
from logwitness.base.text import listing
from logwitness.sim.engines.obstacles import require_few_copies
from logwitness.sim.engines.sampled import SampledMeasurement, sampled_results
from logwitness.sim.execution.disk import require_room
from logwitness.sim.execution.folder import RunFolder, new_run_id
from logwitness.sim.execution.job import CellTask, Job
from logwitness.sim.execution.outside import Removal, are_unchanged, outside_stores, remove_all, require_reachable
from logwitness.sim.execution.plan import CellNamer, cell_spec, share_agents
from logwitness.sim.execution.score import Score
from logwitness.sim.execution.tuning import best_threshold
from logwitness.sim.execution.workers import Workers
from logwitness.sim.results.model import Results
from logwitness.sim.scenario.load import Scenario


class _Key(NamedTuple):
    variant: int
    topology: str


@dataclass
class Simulation:
    scenario: Scenario
    folder: RunFolder | None
    workers: Workers
    own_rules: Mapping[str, AnyRule]

    def run(self, *, keep_stores: bool) -> Results:
        results = sampled_results(self.scenario.name, "simulation", self.measure(keep_stores=keep_stores))
        return results.with_warnings(after=_server_warnings(self.scenario))

    def measure(self, *, keep_stores: bool = False) -> list[list[SampledMeasurement]]:
        """Give, for each setting, a measurement of each topology."""
        require_few_copies(self.scenario)
        variants, thresholds = self.scenario.variants, self._tune_thresholds()
        namer = CellNamer(self.folder.run_id if self.folder else new_run_id)
        tasks: dict[_Key, list[CellTask]] = {}
        for key in self._keys():
            variant = variants[key.variant]
            specs = (
                cell_spec(variant, key.topology, seed, self.own_rules, thresholds.get(key))
                for seed in variant.setup.seeds
            )
            tasks[key] = [namer.task(spec) for spec in specs]
        scores = self._make_cells([task for series in tasks.values() for task in series], keep_stores)

        settings: list[list[SampledMeasurement]] = [[] for _ in variants]
        for key, series in tasks.items():
            names, setup = [task.name for task in series], variants[key.variant].setup
            measurement = SampledMeasurement(series[0].spec.subject, setup, [scores[name] for name in names], names)
            settings[key.variant].append(measurement)
        return settings

    def _keys(self) -> list[_Key]:
        variants = enumerate(self.scenario.variants)
        return [_Key(index, topology) for index, variant in variants for topology in variant.setup.topologies]

    def _tune_thresholds(self) -> dict[_Key, float]:
        """Choose a threshold wherever the scenario asks for a tuned one, from the tuning seeds alone."""
        namer = CellNamer(new_run_id)
        tasks: dict[_Key, list[CellTask]] = {}
        for key in self._keys():
            variant = self.scenario.variants[key.variant]
            if variant.setup.audit.threshold == "tuned":
                specs = (cell_spec(variant, key.topology, seed) for seed in variant.setup.audit.tune_seeds)
                tasks[key] = [namer.task(spec.with_backend("jsonl")) for spec in specs]
        groups = share_agents([task for series in tasks.values() for task in series], self.workers.count)
        jobs = [Job(group, keep=False, tuning=True) for group in groups]
        costs = {name: score.tuning for _, made in self.workers.run(jobs) for name, score in made.items()}
        return {
            key: best_threshold(np.sum([costs[task.name] for task in series], axis=0)) for key, series in tasks.items()
        }

    def _make_cells(self, tasks: Sequence[CellTask], keep: bool) -> dict[str, Score]:
        outside = {task.name: outside_stores(task.spec.manifest) for task in tasks}
        stores = list(chain(*outside.values()))
        require_reachable(stores)  # Before an earlier run in the folder is touched.
        scores: dict[str, Score] = {}
        if self.folder:
            # Nothing tells whether a rule from outside the package is the one that scored the stored cell.
            ours = [task for task in tasks if not self.own_rules and RULES.are_built_in(task.spec.manifest.rules)]
            scores = {task.name: score for task in ours if (score := self.folder.resume(task, with_stores=keep))}
        groups = share_agents([task for task in tasks if task.name not in scores], self.workers.count)
        passwords = originals_of(value for store in stores for value in store.address.options.values())
        jobs = [Job(group, self.own_rules, keep, passwords=passwords) for group in groups]
        require_room(jobs, self.workers.folder, at_once=0 if self.workers.scheduler else self.workers.count)
        if self.folder:
            self.folder.begin(self.scenario, stores)
        else:
            self.workers.after_the_last(lambda: remove_all(chain(*outside.values()), Removal()))
        for _, made in self.workers.run(jobs):
            scores |= made
            for name in made:
                if self.folder:
                    self.folder.adopt(name)
                while outside[name] and not keep:
                    outside[name][-1].remove()
                    outside[name].pop()  # Only now, since Ctrl-C may come in between.
        if keep and jobs:
            _require_unchanged(tasks, scores)
        return scores


def _require_unchanged(tasks: Sequence[CellTask], scores: Mapping[str, Score]) -> None:
    """A server may have lost the first cells' records while the later ones were made."""
    for task in tasks:
        if not are_unchanged(task.spec.manifest, scores[task.name].outside or {}):
            remedy = "Check whether it restarted or evicted them. Then repeat the command, which makes the cell again."
            raise outside_error(f"the cell {task.name}", "a server no longer holds the records that it took", remedy)


def _server_warnings(scenario: Scenario) -> Iterator[str]:
    topologies = [each for variant in scenario.variants for each in variant.setup.topologies.values()]
    names = sorted({name for topology in topologies for name, store in topology.stores.items() if store.lacks_a_server})
    if names:
        yield (
            f"No `url` or `url_env` is given for {listing(names)}, so files stood in for the servers. That changes no "
            "result. `logwitness drill` starts servers of its own."
        )
