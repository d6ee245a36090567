"""The commands that help to choose a topology."""

import zlib
from pathlib import Path

import logwitness
from logwitness.base.errors import bad_input
from logwitness.cli.common import (
    Assignments,
    Json,
    Requirements,
    ScenarioName,
    Switch,
    Workers,
    for_periods,
    overrides,
    print_json,
    progress,
    worker_count,
)
from logwitness.cli.status import DONE, GATE_FAILED

_MARK = "# Written by logwitness design"


def check(
    scenario: ScenarioName, /, *, assignments: Assignments = None, details: Switch = False, json: Json = False
) -> None:
    """Validate a scenario without running it, and list each topology's weak points.

    It also gives a range for the share of episodes that a run would leave unjudgeable.

    Args:
        details: List every weak point, however rare.
    """
    from logwitness.reporting.checks import show_check

    found = logwitness.check(scenario, overrides(assignments))
    if json:
        print_json(found)
    else:
        print(show_check(found, details=details))


def design(
    scenario: ScenarioName,
    /,
    *,
    require: Requirements,
    out: Path = Path("winner.yaml"),
    assignments: Assignments = None,
    workers: Workers = None,
    json: Json = False,
) -> int:
    """Find the cheapest topology that meets a requirement.

    It searches the scenario's own topologies and those that its `design:` section allows, and exits 1 if none passes.

    Args:
        out: Write the winner to this file, as a scenario. Only an earlier winner that is unedited is replaced.
    """
    from logwitness.base.output import OutputFile
    from logwitness.base.yamlfile import to_yaml
    from logwitness.reporting.periods import planned_periods
    from logwitness.reporting.searches import show_search

    # A winner's first line vouches for the rest, so an edit shows even where it has no digest.
    if out.exists() and (held := out.read_bytes()) != _signed(held.partition(b"\n")[2]):
        raise bad_input(out, "already exists, and is left alone", "Name another file with --out.")
    changes = overrides(assignments)
    periods = planned_periods(for_periods(scenario, changes))
    winner_file = OutputFile(out, _MARK.encode())
    with winner_file.locked(), progress() as on_progress:
        search = logwitness.design(
            scenario, require or (), changes, workers=worker_count(workers), on_progress=on_progress
        )
        if search.winner:
            with winner_file.writing() as file:
                file.write(_signed(to_yaml(search.winner.scenario).encode()))
    if json:
        print_json(search)
    else:
        print(show_search(search, periods, str(out) if search.winner else None))
    return DONE if search.winner else GATE_FAILED


def _signed(body: bytes) -> bytes:
    return f"{_MARK} ({zlib.crc32(body):08x}).\n".encode() + body
