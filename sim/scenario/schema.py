"""The JSON Schema of a scenario file, for editors."""

from typing import Any

from logwitness.base.schema import json_schema
from logwitness.sim.scenario.settings import Setup

_REFERENCE = {"type": "string", "pattern": r"^\$"}


def scenario_schema() -> dict[str, Any]:
    """Give the JSON Schema of a scenario, in which any value may also be a `$parameter`."""
    schema = json_schema(Setup, "logwitness scenario", also=_REFERENCE)
    schema["properties"]["parameters"] = {
        "type": "object",
        "description": "Values used as $name. A list is swept.",
    }
    return schema
