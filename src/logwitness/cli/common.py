"""Arguments and output that several commands share."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter, validators

import logwitness
from logwitness.base.errors import bad_input
from logwitness.base.shipped import find_file, shipped
from logwitness.base.text import count, file_name, printable
from logwitness.cli.status import DONE, GATE_FAILED

if TYPE_CHECKING:
    from logwitness.sim.results.model import Results
    from logwitness.sim.results.sensitivity import Sensitivity
    from logwitness.sim.scenario.load import Scenario

ScenarioName = Annotated[
    str, Parameter(help=f"Give a YAML file, or the name of a shipped scenario: {', '.join(shipped('scenario'))}.")
]
PolicyName = Annotated[
    str,
    Parameter(
        help="Judge the episodes by these duties. Give a YAML file, or the name of a shipped policy: "
        f"{', '.join(shipped('policy'))}."
    ),
]
Positive = Annotated[int | None, Parameter(validator=validators.Number(gte=1))]
Workers = Annotated[
    Positive,
    Parameter(help="Use this many processes. The default is one for each core. The results do not depend on it."),
]
Repeatable = Annotated[list[str] | None, Parameter(json_list=False)]
Requirements = Annotated[
    Repeatable,
    Parameter(
        help="Set a limit that the whole 95% interval must keep to, such as 'unjudgeable<0.01%', "
        "'unjudgeable<10 episodes' or 'triage.recall>90%'. You can repeat it."
    ),
]
Switch = Annotated[bool, Parameter(show_default=False)]
Assignments = Annotated[
    Repeatable,
    Parameter(
        name="--set",
        help="Change a parameter or any key of the scenario, as in agents.fields=5. To try several values, list them, "
        "as in gateway.queue.batches=50,500. You can repeat it.",
    ),
]
Json = Annotated[Switch, Parameter(help="Print one JSON document and nothing else.")]
Details = Annotated[Switch, Parameter(help="Show every interval, every cause of loss, and whom each rule blames.")]
RunPath = Annotated[Path, Parameter(help="Give the folder that `logwitness run --out` wrote.")]

_ROWS_MARK = rb'{"episode":[^\n]*"unjudgeable":'
_QUIET_S = 2.0
_BETWEEN_LINES_S = 10.0


def overrides(assignments: list[str] | None, episodes: int | None = None) -> dict[str, Any]:
    from logwitness.sim.scenario.parameters import parse_assignments

    return parse_assignments(assignments or []) | ({} if episodes is None else {"episodes": episodes})


def for_periods(scenario: str, changes: dict[str, Any]) -> "Scenario | None":
    """Load a scenario to say how long its seeds last. A pipe can be read only once, so that is left to the engine."""
    from logwitness.sim.scenario.load import load_scenario

    return load_scenario(scenario, changes) if find_file(scenario, "scenario").is_file() else None


def worker_count(given: int | None) -> int:
    from logwitness.base.pool import all_cores

    return given or all_cores()


def print_json(value: object) -> None:
    """Print it in UTF-8, whatever the terminal's encoding."""
    from logwitness.base.jsonfile import to_json

    _print_bytes(to_json(value))


def _print_bytes(data: bytes) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(data)


def show_results(results: "Results", *, json: bool, details: bool) -> None:
    if json:
        _print_bytes(results.to_json().encode())
    else:
        from logwitness.reporting import comparison

        print(comparison.show_results(results, details=details))


def announce(report: Path | None, *, json: bool) -> None:
    if report:
        print(printable(f"Report: {report}"), file=sys.stderr if json else sys.stdout)


def write_report(run: Path, workers: int | None, *, json: bool, sensitivity: "Sensitivity | None" = None) -> None:
    sys.stdout.flush()
    with progress(purpose=" for the report") as on_progress:
        path = logwitness.report(run, sensitivity=sensitivity, workers=worker_count(workers), on_progress=on_progress)
    announce(path, json=json)


def default_run_folder(scenario: str) -> Path:
    return Path("runs", file_name(Path(scenario).stem))


def gate_status(failures: list[str]) -> int:
    sys.stdout.flush()
    for failure in failures:
        print(printable(failure), file=sys.stderr)
    return GATE_FAILED if failures else DONE


def _refuse_among_inputs(path: Path, inputs: Iterable[Path]) -> None:
    """Output must not replace evidence, nor lie where the next audit would read it as evidence."""
    if any(path.resolve().is_relative_to(source.resolve()) for source in inputs):
        raise bad_input(path, "is among the files being audited", "Write the output somewhere else.")


@contextmanager
def row_writer(path: Path | None, inputs: Iterable[Path]) -> Iterator[Callable[[object], object] | None]:
    """Write JSON Lines, whole or not at all. No other command can write the file meanwhile."""
    from msgspec.json import encode

    from logwitness.base.output import OutputFile

    if path is None:
        yield None
        return
    _refuse_among_inputs(path, inputs)
    output = OutputFile(path, _ROWS_MARK)
    with output.locked(), output.writing() as file:
        yield lambda row: file.write(encode(row) + b"\n")


@contextmanager
def progress(thing: str = "episode", purpose: str = "") -> Iterator[Callable[[float, int], None]]:
    """Report on stderr once the work has taken a while: in place on a terminal, else a line now and then."""
    began, live = time.monotonic(), sys.stderr.isatty()
    due, heard = began + _QUIET_S, 0.0

    def report(done: float, total: int) -> None:
        nonlocal due, began, heard
        if done < heard:  # Another stage has begun, and its pace is not known yet.
            began = time.monotonic()
            due = max(due, began + _QUIET_S)
        heard = done
        if (now := time.monotonic()) >= due and 0 < done < total:
            due = now + (0.2 if live else _BETWEEN_LINES_S)
            left_s = (now - began) * (total - done) / done
            line = f"{done / total:.0%} of {count(total, thing)}{purpose}, about {left_s:.0f} s to go"
            print(f"\r{line}\x1b[K" if live else line, end="" if live else "\n", file=sys.stderr, flush=True)

    try:
        yield report
    finally:
        if live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
