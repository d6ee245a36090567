"""The commands that work out what a scenario's topologies would do."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import logwitness
from logwitness.base.text import count
from logwitness.cli.common import (
    Assignments,
    Details,
    Json,
    Positive,
    Requirements,
    ScenarioName,
    Switch,
    Workers,
    default_run_folder,
    gate_status,
    overrides,
    progress,
    show_results,
    worker_count,
    write_report,
)

if TYPE_CHECKING:
    from logwitness.sim.results.model import Results


def run(
    scenario: ScenarioName,
    /,
    *,
    out: Path | None = None,
    assignments: Assignments = None,
    episodes: Positive = None,
    require: Requirements = None,
    report: Switch = False,
    no_stores: Switch = False,
    workers: Workers = None,
    scheduler: str | None = None,
    details: Details = False,
    json: Json = False,
) -> int:
    """Simulate a scenario, audit the records that survive, and compare its topologies.

    A topology is one log architecture, and an episode is one task of the agents.

    An episode is unjudgeable if its surviving records cannot say whether some duty was done.

    The command exits 1 unless every --require passes.

    Args:
        out: Keep the results, the stores' contents and the truth in this folder. A run that was cut off resumes there.
        episodes: Simulate this many episodes for each seed, in place of the scenario's `episodes` or `horizon`.
        report: Also write report.html in the --out folder, whose default is then runs/SCENARIO.
        no_stores: Keep only the results in the --out folder. Such a run cannot be audited or exported.
        scheduler: Run on the Dask cluster whose scheduler has this address, such as tcp://HOST:8786.
    """
    if report and out is None:
        out = default_run_folder(scenario)
    changes = overrides(assignments, episodes)
    with progress() as on_progress:
        results = logwitness.run(
            scenario,
            changes,
            out=out,
            require=require or (),
            keep_stores=not no_stores,
            workers=worker_count(workers),
            scheduler=scheduler,
            on_progress=on_progress,
        )
    show_results(results, json=json, details=details)
    if report and out:
        write_report(out, workers, json=json)
    return _status(results)


def drill(
    scenario: ScenarioName,
    /,
    *,
    out: Path | None = None,
    assignments: Assignments = None,
    episodes: Positive = None,
    assume_flush_every: str | None = None,
    require: Requirements = None,
    report: Switch = False,
    details: Details = False,
    json: Json = False,
) -> int:
    """Run a scenario on real Redis and PostgreSQL servers, and check that they lose what the model predicts.

    It starts servers of its own, and really stops and kills them. It runs in real time.

    The command exits 1 unless every --require passes.

    Args:
        out: Keep the results, the truth and a copy of what each server kept in this folder.
        episodes: Run this many episodes for each seed, in place of the scenario's `episodes`.
        assume_flush_every: Predict as if every store flushed this often, such as 0s, to see a wrong prediction miss.
        report: Also write report.html in the --out folder, whose default is then runs/SCENARIO.
    """
    from logwitness.base.units import show_seconds

    def say_how_long(seconds: float) -> None:
        print(f"The drill runs in real time, and will take about {show_seconds(round(seconds))}.", file=sys.stderr)

    if report and out is None:
        out = default_run_folder(scenario)
    changes = overrides(assignments, episodes)
    results = logwitness.drill(
        scenario,
        changes,
        out=out,
        require=require or (),
        assume_flush_every=assume_flush_every,
        on_start=say_how_long,
    )
    show_results(results, json=json, details=details)
    if report and out:
        write_report(out, None, json=json)
    return _status(results)


def _status(results: "Results") -> int:
    standings = Counter(check.standing for check in results.requirements)
    unmet = {"failed": standings["fails"], "could not be told": standings["cannot tell"]}
    told = " and ".join(f"{number} {how}" for how, number in unmet.items() if number)
    return gate_status([f"Not met: of {count(standings.total(), 'check')}, {told}."] if told else [])


def exact(
    scenario: ScenarioName, /, *, assignments: Assignments = None, details: Details = False, json: Json = False
) -> None:
    """Calculate the results of a simple scenario exactly, without simulating it.

    It takes only direct writes to stores, with outages that are drawn `per_episode`.
    """
    show_results(logwitness.exact(scenario, overrides(assignments)), json=json, details=details)
