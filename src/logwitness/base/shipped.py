"""The scenarios and policies that come with the package."""

import os
from pathlib import Path
from typing import Literal

from logwitness.base.errors import bad_input, suggest
from logwitness.base.spelling import close_names

Sort = Literal["scenario", "policy"]

SCENARIOS = Path(__file__).parent.parent / "scenarios"
_FOLDERS = {"scenario": SCENARIOS, "policy": SCENARIOS / "policies"}


def shipped(sort: Sort) -> dict[str, Path]:
    return {path.stem: path for path in sorted(_FOLDERS[sort].glob("*.yaml"), key=lambda path: path.stem)}


def find_file(source: str | os.PathLike[str], sort: Sort) -> Path:
    """Give the user's own file if there is one, else the shipped one of that name."""
    path, known = Path(source), shipped(sort)
    if os.path.exists(path) and not (os.path.isdir(path) and str(source) in known):  # noqa: PTH110, PTH112 - never raise
        return path
    if found := known.get(str(source).removesuffix(".yaml")):
        return found
    beside = [str(each) for each in path.parent.glob("*.y*ml") if close_names(path.name, [each.name])]
    if beside:
        raise bad_input(source, "no such file", suggest(source, sorted(beside)))
    remedy = f"Give the path of a YAML file, or the name of a shipped {sort}. {suggest(path.stem, known)}"
    raise bad_input(source, f"no such file, and no shipped {sort} of that name", remedy)
