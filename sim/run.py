"""The main job: simulate a scenario, audit what survived, and compare the topologies."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from logwitness.auditor.rules import AnyRule
from logwitness.sim.engines.horizon.engine import require_runnable, sample_horizons
from logwitness.sim.engines.simulate import Simulation
from logwitness.sim.execution.folder import RunFolder
from logwitness.sim.execution.workers import OnProgress, Workers
from logwitness.sim.results.model import Results
from logwitness.sim.results.requirements import requirements_for, with_requirements
from logwitness.sim.scenario.load import Source, load_scenario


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
        require: Limits such as `unjudgeable<0.01%`. How each topology stands is in the results' `requirements`.
        keep_stores: If false, `out` gets the results and each cell's score, but no store contents or truth.
        workers: How many processes to use. The results do not depend on it.
        scheduler: The address of a Dask scheduler to use instead.
        on_progress: Called with the episodes done so far and the episodes in all.

    Raises:
        InputError: With every problem in the scenario.
    """
    loaded, own_rules = load_scenario(scenario, overrides), dict(rules or {})
    require_runnable(loaded)
    requirements = requirements_for(loaded, require, own_rules)
    with ExitStack() as stack:
        folder = None if out is None else stack.enter_context(RunFolder(Path(out)).locked())
        scratch = folder.staging if folder else Path(stack.enter_context(TemporaryDirectory(prefix="logwitness-")))
        pool = stack.enter_context(Workers(scratch, workers, scheduler, on_progress))
        if loaded.variants[0].setup.horizon:
            if folder:
                folder.begin(loaded)
            results = sample_horizons(loaded, pool, own_rules, requirements)
        else:
            results = Simulation(loaded, folder, pool, own_rules).run(keep_stores=folder is not None and keep_stores)
        results = with_requirements(results, requirements).with_warnings(before=loaded.warnings)
        if folder:
            folder.finish(results)
        return results
