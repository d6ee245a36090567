"""A scenario file, loaded and checked for every choice of its parameters."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from logwitness.base.errors import Problem
from logwitness.base.settings import validate
from logwitness.base.shipped import find_file
from logwitness.base.yamlfile import Document, read_yaml
from logwitness.sim.parameters import choices, override
from logwitness.sim.settings import Setup

MAX_CELLS = 20_000

Source = str | os.PathLike[str] | Mapping[str, Any]
"""A path, the name of a shipped scenario, or what such a file would hold."""


@dataclass(frozen=True)
class Variant:
    parameters: dict[str, Any]
    setup: Setup


@dataclass(frozen=True)
class Scenario:
    document: Document
    """As written, with the overrides in place and the parameters not yet filled in."""
    overrides: dict[str, Any]
    variants: list[Variant]

    @property
    def name(self) -> str:
        return self.variants[0].setup.name


def load_scenario(source: Source, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Raises InputError with every problem found."""
    if isinstance(source, Mapping):
        document = Document("scenario", data=dict(source))
    else:
        path = find_file(source, "scenario")
        document = read_yaml(path, str(source) if Path(source) == path else path.name)
        document.data = {"name": path.stem} | document.data
    document = override(document, overrides or {})

    variants, problems, cells = [], list[Problem](), 0
    for choice in choices(document):
        setup, found = validate(Setup, choice.document.data, choice.document)
        told = tuple(choice.document.problem(path, "", "").cause for path in choice.unresolved)
        problems += [problem for problem in found if not problem.cause.startswith(told)]
        if setup:
            variants.append(Variant(choice.parameters, setup))
            cells += len(setup.topologies) * len(setup.seeds)
        if cells > MAX_CELLS:
            cause = f"topologies × parameters × seeds is past the limit of {MAX_CELLS:,} cells"
            raise document.fail([document.problem(("parameters",), cause, "Use fewer of one of them.")])
    if problems or document.problems:
        raise document.fail(problems)
    return Scenario(document, dict(overrides or {}), variants)
