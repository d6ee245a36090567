"""The commands that help to write a scenario."""

from pathlib import Path
from typing import Literal

from logwitness.base.errors import bad_input
from logwitness.base.shipped import find_file
from logwitness.base.text import printable
from logwitness.cli.common import print_json


def init(path: Path = Path("scenario.yaml"), /, *, like: str = "starter") -> None:
    """Write a commented scenario to start from.

    Args:
        path: The file to write. It must not exist yet.
        like: The shipped scenario to copy.
    """
    text = find_file(like, "scenario").read_bytes()
    try:
        with path.open("xb") as file:
            file.write(text)
    except FileExistsError:
        raise bad_input(path, "already exists, and is left alone", "Name another file: logwitness init FILE") from None
    print(printable(f"Wrote {path}. Edit it, then: logwitness run {path}"))


def schema(of: Literal["scenario", "policy"] = "scenario", /) -> None:
    """Print the JSON Schema of a scenario or a policy, for an editor to check and complete it."""
    from logwitness.auditor.policy.settings import Policy
    from logwitness.base.schema import json_schema
    from logwitness.sim.scenario.schema import scenario_schema

    print_json(scenario_schema() if of == "scenario" else json_schema(Policy, "logwitness policy"))
