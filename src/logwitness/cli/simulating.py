"""The commands that work out what a scenario's topologies would do."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from logwitness.cli.common import Assignments, Details, Json, Scenario, overrides, progress, show_results

Positive = Annotated[int | None, Parameter(validator=validators.Number(gte=1))]


def run(
    scenario: Scenario,
    /,
    *,
    out: Path | None = None,
    assignments: Assignments = None,
    episodes: Positive = None,
    workers: Positive = None,
    details: Details = False,
    json: Json = False,
) -> None:
    """Simulate a scenario, audit what survived, and compare its topologies.

    Args:
        out: A folder for the results, store contents and truth. Finished cells in it are reused.
        episodes: Episodes for each seed, in place of the scenario's number.
        workers: Processes to use; by default one for each core. The results do not depend on it.
    """
    from logwitness.sim.run import run as simulate
    from logwitness.sim.schedule import all_cores

    with progress() as report:
        results = simulate(
            scenario, overrides(assignments, episodes), out=out, workers=workers or all_cores(), on_progress=report
        )
    show_results(results, json=json, details=details)


def exact(
    scenario: Scenario, /, *, assignments: Assignments = None, details: Details = False, json: Json = False
) -> None:
    """Give the same results in closed form, for outages drawn per episode."""
    from logwitness.sim.exact import exact as solve

    show_results(solve(scenario, overrides(assignments)), json=json, details=details)
