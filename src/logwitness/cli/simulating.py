"""The commands that work out what a scenario's topologies would do."""

from collections import Counter
from pathlib import Path

from logwitness.cli.common import (
    Assignments,
    Details,
    Json,
    Positive,
    Requirements,
    Scenario,
    Switch,
    default_run_folder,
    gate_status,
    overrides,
    progress,
    show_results,
    write_report,
)


def run(
    scenario: Scenario,
    /,
    *,
    out: Path | None = None,
    assignments: Assignments = None,
    episodes: Positive = None,
    require: Requirements = None,
    report: Switch = False,
    no_stores: Switch = False,
    workers: Positive = None,
    scheduler: str | None = None,
    details: Details = False,
    json: Json = False,
) -> int:
    """Simulate a scenario, audit what survived, and compare its topologies.

    Args:
        out: A folder for the results, store contents and truth. Finished cells in it are reused.
        episodes: Episodes for each seed, in place of the scenario's number or horizon.
        report: Also write report.html in --out, which is then runs/SCENARIO by default.
        no_stores: Keep the results in --out, but not the store contents or the truth.
        workers: Processes to use; by default one for each core. The results do not depend on it.
        scheduler: The address of a Dask scheduler to run on instead.
    """
    from logwitness.sim.execution.workers import all_cores
    from logwitness.sim.run import run as simulate

    if report and out is None:
        out = default_run_folder(scenario)
    with progress() as on_progress:
        results = simulate(
            scenario,
            overrides(assignments, episodes),
            out=out,
            require=require or (),
            keep_stores=not no_stores,
            workers=workers or all_cores(),
            scheduler=scheduler,
            on_progress=on_progress,
        )
    show_results(results, json=json, details=details)
    if report and out:
        write_report(out, workers, json=json)
    unmet = Counter(check.standing for check in results.requirements if check.standing != "passes")
    return gate_status([f"Not met: {', '.join(f'{what} in {n}' for what, n in unmet.items())}."] if unmet else [])


def exact(
    scenario: Scenario, /, *, assignments: Assignments = None, details: Details = False, json: Json = False
) -> None:
    """Give the same results in closed form, for outages drawn per episode."""
    from logwitness.sim.engines.exact.engine import exact as solve

    show_results(solve(scenario, overrides(assignments)), json=json, details=details)
