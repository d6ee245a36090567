"""The file of recordings: for each case, how it was run, the client's versions and the ids that it lost."""

import json
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from shippers.cases import CASES, Case

FILE = Path(__file__).with_name("recordings.json")


class Recording(NamedTuple):
    run: dict[str, Any]
    """The case as it was when it was recorded, so that a case that has changed since can be told."""
    versions: dict[str, str]
    lost: set[int]


def describe(case: Case) -> dict[str, Any]:
    settings = {"rate": case.rate, "seconds": case.seconds, **case.outage._asdict(), **case.changes._asdict()}
    return {name: value for name, value in settings.items() if value}


def load() -> dict[str, Recording]:
    written = json.loads(FILE.read_text()) if FILE.exists() else {}
    return {
        name: Recording(each["run"], each["versions"], _from_ranges(each["lost"])) for name, each in written.items()
    }


def save(recordings: dict[str, Recording]) -> None:
    """Write one line for each case."""
    lines = []
    for name in CASES:
        if recording := recordings.get(name):
            written = recording._asdict() | {"lost": _as_ranges(recording.lost)}
            lines.append(f"  {json.dumps(name)}: {json.dumps(written)}")
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def _as_ranges(ids: set[int]) -> list[list[int]]:
    """Give the first and the last id of each unbroken run."""
    ranges = []
    for _, run in groupby(enumerate(sorted(ids)), lambda pair: pair[1] - pair[0]):
        members = [record for _, record in run]
        ranges.append([members[0], members[-1]])
    return ranges


def _from_ranges(ranges: list[list[int]]) -> set[int]:
    return {record for first, last in ranges for record in range(first, last + 1)}
