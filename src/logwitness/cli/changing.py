"""The commands that lead from a scenario to a change that can be defended."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import logwitness
from logwitness.base.errors import bad_input
from logwitness.cli.common import (
    Assignments,
    Json,
    Repeatable,
    Requirements,
    ScenarioName,
    Switch,
    Workers,
    default_run_folder,
    for_periods,
    gate_status,
    overrides,
    print_json,
    progress,
    worker_count,
    write_report,
)
from logwitness.cli.status import DONE, GATE_FAILED


def solve(
    scenario: ScenarioName,
    /,
    *,
    unknown: Annotated[str, Parameter(name="--for")],
    require: Requirements,
    assignments: Assignments = None,
    workers: Workers = None,
    json: Json = False,
) -> int:
    """Find the value of a key, such as a queue's size, at which a requirement starts to pass.

    It exits 1 if no value is shown to pass.

    Args:
        unknown: Give any key that --set takes, and its range, as KEY=LOW..HIGH: gateway.retry.deadline=5m..2h.
    """
    from logwitness.reporting.periods import planned_periods
    from logwitness.reporting.solutions import show_solution

    key, _, ends = unknown.rpartition("=")
    low, _, high = ends.partition("..")
    if not (key and low and high):
        remedy = "Write it like --for collector.retry.deadline=5m..2h."
        raise bad_input(f"--for {unknown}", "is not KEY=LOW..HIGH", remedy)
    with progress() as on_progress:
        solution = logwitness.solve(
            scenario,
            key.strip(),
            (low.strip(), high.strip()),
            require or (),
            overrides(assignments),
            workers=worker_count(workers),
            on_progress=on_progress,
        )
    if json:
        print_json(solution)
    else:
        # The key may be one that sets how long a seed lasts, so the period is that at the answer, or at both ends.
        values = [solution.written] if solution.written else solution.range
        versions = [
            for_periods(scenario, overrides([*(assignments or ()), f"{solution.key}={each}"])) for each in values
        ]
        print(show_solution(solution, [period for each in versions for period in planned_periods(each)]))
    return DONE if solution.standing == "passes" else GATE_FAILED


def sensitivity(
    scenario: ScenarioName,
    /,
    *,
    factor: float = 3.0,
    require: Repeatable = None,
    topology: str | None = None,
    assignments: Assignments = None,
    report: Switch = False,
    out: Path | None = None,
    workers: Workers = None,
    json: Json = False,
) -> None:
    """Find out which of your guesses matter most, and whether the best topology depends on them.

    It moves each downtime, repair time, common cause and the traffic down and up, one at a time.

    A --require that fails does not change the exit status.

    Args:
        factor: Divide and multiply each input by this factor.
        require: Set a limit, such as 'unjudgeable<0.01%'. The best topology is then the cheapest that keeps to it.
        topology: Rank the inputs by what they do to this topology. The default is the best one.
        report: Also run the scenario, and write its report with this analysis in it.
        out: Write that run and its report to this folder. It implies --report, whose default is runs/SCENARIO.
    """
    from logwitness.reporting.periods import planned_periods
    from logwitness.reporting.sensitivities import show_sensitivity

    changes, texts, workers = overrides(assignments), require or (), worker_count(workers)
    periods = planned_periods(for_periods(scenario, changes))[:1]  # Of a sweep, it takes the first setting.
    folder = out or (default_run_folder(scenario) if report else None)
    with progress() as on_progress:
        if folder:
            logwitness.run(scenario, changes, out=folder, require=texts, workers=workers, on_progress=on_progress)
        found = logwitness.sensitivity(
            scenario, changes, factor=factor, require=texts, topology=topology, workers=workers, on_progress=on_progress
        )
    if json:
        print_json(found)
    else:
        print(show_sensitivity(found, periods))
    if folder:
        write_report(folder, workers, json=json, sensitivity=found)


def compare(
    old: str,
    new: str,
    /,
    *,
    fail_if_worse: Switch = False,
    markdown: Switch = False,
    assignments: Assignments = None,
    workers: Workers = None,
    json: Json = False,
) -> int:
    """Run two versions of a scenario on the same episodes and faults, and show what changes.

    Args:
        old: Give the scenario before the change, as a YAML file or the name of a shipped one.
        new: Give the scenario after the change.
        fail_if_worse: Exit 1 if the new version is worse, or if that cannot be told.
        markdown: Print Markdown, to post as a comment on a pull request.
    """
    from logwitness.reporting.changes import comparison_as_markdown, show_comparison
    from logwitness.reporting.periods import planned_periods

    if json and markdown:
        raise bad_input("--markdown", "cannot be given with --json", "Leave one of them out.")
    changes = overrides(assignments)
    periods = planned_periods(for_periods(old, changes))
    with progress() as on_progress:
        found = logwitness.compare(old, new, changes, workers=worker_count(workers), on_progress=on_progress)
    if json:
        print_json(found)
    else:
        print((comparison_as_markdown if markdown else show_comparison)(found, periods))
    return gate_status(found.failures if fail_if_worse else [])
