"""Many runs of versions of one scenario, on one set of workers. Nothing of them is kept on disk."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from logwitness.base.errors import InputError
from logwitness.base.yamlfile import KeyPath
from logwitness.sim.analysis.pairing import with_draws_of
from logwitness.sim.engines.horizon.engine import measure_horizons, require_runnable
from logwitness.sim.engines.simulate import Simulation
from logwitness.sim.execution.workers import OnProgress, Workers
from logwitness.sim.results.builder import Measurement, build_results
from logwitness.sim.results.model import Results
from logwitness.sim.results.requirements import Requirement, with_requirements
from logwitness.sim.scenario.keys import with_value
from logwitness.sim.scenario.load import Scenario, Variant, with_overrides
from logwitness.sim.scenario.settings import Setup
from logwitness.stores.topology import Topology

_FRESH_SEEDS = 1_000_000


def fresh_seeds(setup: Setup, count: int) -> list[int]:
    """Give seeds that neither the scenario nor its tuning uses."""
    first = max(*setup.seeds, *setup.audit.tune_seeds) + _FRESH_SEEDS
    return list(range(first, first + count))


def reason(refusal: InputError) -> str:
    """Word why one version of a scenario could not be run."""
    problem = refusal.problems[0]
    return f"{problem.cause}. {problem.remedy}".rstrip(".")


def changed(scenario: Scenario, values: Mapping[KeyPath, object], place: str) -> Scenario:
    """Check the scenario with these values in place. What is wrong with them is said to be at `place`."""
    data = scenario.document.data
    for path, value in values.items():
        data = with_value(data, path, value)
    places = scenario.document.places | dict.fromkeys(values, place)
    return with_overrides(replace(scenario.document, data=data, places=places), {})


def one_setting(scenario: Scenario, variant: Variant, overrides: Mapping[str, object] | None = None) -> Scenario:
    """Give a scenario that has no parameters, but these values of them."""
    return with_overrides(replace(scenario.document, data=variant.written), overrides or {})


def narrowed(scenario: Scenario, names: Collection[str], drawn_as: Scenario | None = None) -> Scenario:
    """Keep only these topologies. If another version is given, they draw their faults as its topologies do."""
    variants = []
    for variant, first in zip(scenario.variants, (drawn_as or scenario).variants, strict=True):
        kept = [name for name in variant.setup.topologies if name in names]
        topologies = {name: with_draws_of(variant.setup, name, first.setup, name) for name in kept}
        variants.append(with_topologies(variant, topologies))
    return replace(scenario, variants=variants)


def with_topologies(variant: Variant, topologies: Mapping[str, Topology]) -> Variant:
    """Their stores become plain files. No result depends on that, and a trial has no business in a real store."""
    in_files = {
        name: each.model_copy(update={"stores": {key: store.as_a_file() for key, store in each.stores.items()}})
        for name, each in topologies.items()
    }
    return replace(variant, setup=variant.setup.model_copy(update={"topologies": in_files}))


def model_of(setup: Setup, name: str) -> tuple[Setup, Topology]:
    """Give all that decides what becomes of a topology."""
    return setup.model_copy(update={"name": "", "topologies": {}, "design": None}), setup.topologies[name]


class Trials(ExitStack):
    """A context in which to measure scenarios. Progress is told as a share of the `expected` number of runs."""

    def __init__(self, expected: int, workers: int, on_progress: OnProgress | None) -> None:
        super().__init__()
        self.expected, self._on_progress = expected, on_progress
        self._runs, self._run_size, self._told = 0, 0, 0
        scratch = Path(self.enter_context(TemporaryDirectory(prefix="logwitness-")))
        self._workers = self.enter_context(Workers(scratch, workers, on_progress=self._report))

    def measure(self, scenario: Scenario) -> Sequence[Sequence[Measurement]]:
        """Give, for each setting, a measurement of each topology. Raises InputError if the engine refuses it."""
        try:
            require_runnable(scenario)
            if scenario.variants[0].setup.horizon:
                return measure_horizons(scenario, self._workers, {}, ())
            return Simulation(scenario, None, self._workers, {}).measure()
        finally:
            self._runs += 1
            self._workers.clear_folder()

    def _report(self, done: int, total: int) -> None:
        self._run_size = self._run_size or total
        self._told = max(self._told, round((self._runs + done / total) * self._run_size))
        if self._on_progress:
            self._on_progress(self._told, max(self.expected, self._runs + 1) * self._run_size)


def results_of(
    setup: Setup, settings: Sequence[Sequence[Measurement]], requirements: Sequence[Requirement] = ()
) -> Results:
    """Make results of measurements, which may come from several runs on the setup's seeds."""
    results = build_results(setup.name, "weighted" if setup.horizon else "simulation", settings, setup.seeds)
    return with_requirements(results, requirements)
