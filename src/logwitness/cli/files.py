"""The commands that help to write a scenario."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import logwitness
from logwitness.base.errors import bad_input
from logwitness.base.shipped import find_file
from logwitness.base.text import printable
from logwitness.cli.common import Repeatable, Switch, print_json


def init(
    path: Path = Path("scenario.yaml"),
    /,
    *,
    like: str | None = None,
    configs: Annotated[list[Path] | None, Parameter(name="--from", consume_multiple=True, json_list=False)] = None,
    signal: Literal["traces", "logs"] | None = None,
    outage: str | None = None,
    join: Repeatable = None,
    layered: Switch = False,
) -> None:
    """Write a scenario to start from, or import one from your OpenTelemetry Collector configs.

    A scenario is a YAML file that describes your agents, the routes and stores of their logs, and how those fail.

    Args:
        path: Name the file to write. It must not exist yet.
        like: Copy this shipped scenario. The default is the starter.
        configs: Import these Collector configs, Helm values or manifests. Put bases and nearer Collectors first.
        signal: Follow this pipeline of the configs. The default is traces, or logs if no trace is stored.
        outage: Give the imported scenario one outage of this length, such as 20m, in place of failure rates.
        join: Say which Collector an exporter sends to, as EXPORTER=FILE. You can repeat it.
        layered: Merge the configs into one Collector, even where one seems to send to another.
    """
    if configs and like:
        raise bad_input("--like", "cannot be given with --from", "Leave one of them out.")
    if not configs:
        if signal or outage or join or layered:
            raise bad_input("--from", "is missing", "Give the configs: logwitness init FILE --from CONFIG")
        _create(path, find_file(like or "starter", "scenario").read_bytes())
        print(printable(f"Wrote {path}. Edit it, then: logwitness run {path}"))
        return

    from logwitness.reporting.imports import show_import

    joins = {exporter: target for exporter, _, target in (each.partition("=") for each in join or ())}
    imported = logwitness.import_configs(configs, signal=signal, outage=outage, join=joins, layered=layered)
    _create(path, imported.text.encode())
    print(show_import(imported, str(path)))


def _create(path: Path, data: bytes) -> None:
    try:
        with path.open("xb") as file:
            file.write(data)
    except FileExistsError:
        raise bad_input(path, "already exists, and is left alone", "Name another file: logwitness init FILE") from None


def schema(of: Literal["scenario", "policy"] = "scenario", /) -> None:
    """Print the JSON Schema with which an editor can check and complete a scenario or a policy.

    Args:
        of: Say which kind of file the schema is for.
    """
    from logwitness.auditor.policy.settings import Policy
    from logwitness.base.schema import json_schema
    from logwitness.sim.scenario.schema import scenario_schema

    print_json(scenario_schema() if of == "scenario" else json_schema(Policy, "logwitness policy"))
