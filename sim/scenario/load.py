"""A scenario file, loaded and checked for every choice of its parameters."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from logwitness.base.errors import InputError, Problem, bad_input
from logwitness.base.passwords import text_without_passwords, without_passwords
from logwitness.base.settings import validate
from logwitness.base.shipped import find_file
from logwitness.base.yamlfile import Document, plain_data, read_yaml
from logwitness.sim.scenario.advice import topology_warnings
from logwitness.sim.scenario.keys import paths_of, without_shape
from logwitness.sim.scenario.parameters import choices, count_references, override
from logwitness.sim.scenario.settings import Setup

MAX_CELLS = 20_000

Source = str | os.PathLike[str] | Mapping[str, Any]
"""A path, the name of a shipped scenario, or what such a file would hold."""


@dataclass(frozen=True)
class Variant:
    parameters: dict[str, Any]
    setup: Setup
    written: dict[str, Any] = field(default_factory=dict, compare=False)
    """The same as plain data."""


@dataclass(frozen=True)
class Scenario:
    document: Document
    """The scenario as written, with the overrides in place and the parameters not yet filled in."""
    overrides: dict[str, Any]
    variants: list[Variant]
    is_replayed: bool = False

    @property
    def name(self) -> str:
        return self.variants[0].setup.name

    @property
    def swept(self) -> list[str]:
        """The parameters that take more than one value."""
        first = self.variants[0].parameters
        return [name for name in first if any(each.parameters[name] != first[name] for each in self.variants)]

    @property
    def warnings(self) -> list[str]:
        """A warning for each thing that is written in it and can have no effect, or makes the results mislead."""
        used = count_references(self.document.data)
        found = [
            f"The parameter {name} has no effect: nothing uses ${name}."
            for name in self.document.data.get("parameters") or ()
            if name not in used
        ]
        if all(each.setup.agents.covers_for and not each.setup.agents.receipts for each in self.variants):
            found.append("`covers_for` has no effect: nobody writes receipts. Add `receipts: true`.")
        for setup in (self.variants[0].setup, self.variants[-1].setup):
            for name in setup.topologies:
                found += topology_warnings(name, setup, is_replayed=self.is_replayed)
        return list(dict.fromkeys(found))


def load_scenario(source: Source, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Read and check a scenario. Raises InputError with every problem found."""
    if isinstance(source, Mapping):
        document = Document("scenario", data=plain_data(source))
    else:
        path = find_file(source, "scenario")
        document = read_yaml(path, str(source) if Path(source) == path else path.name)
        if {"receivers", "exporters"} & document.data.keys() and "topologies" not in document.data:
            remedy = f"Make a scenario from it with `logwitness init mine.yaml --from {source}`."
            raise bad_input(source, "this is a Collector's config, and not a scenario", remedy)
        document.data = {"name": path.stem} | document.data
    return with_overrides(document, overrides or {})


def with_overrides(document: Document, overrides: Mapping[str, Any]) -> Scenario:
    """Check a scenario with these values in place. A list for a key that cannot take one is swept."""
    data = without_passwords(document.data)
    document = replace(document, data=data, text=text_without_passwords(document.text))
    overrides, swept = without_passwords(plain_data(overrides)), list[str]()  # Of two passwords, the later one counts.
    while True:
        changed = override(replace(document, problems=[*document.problems]), overrides, swept)
        try:
            return Scenario(changed, dict(overrides), _variants(changed))
        except InputError as error:
            lists = [name for name, value in overrides.items() if isinstance(value, list) and name not in swept]
            if not (refused := [name for name in lists if _refuses_whole_value(error, changed, name)]):
                raise
            swept += refused


def _refuses_whole_value(error: InputError, document: Document, name: str) -> bool:
    paths = [without_shape(path) for path in paths_of(name, document.data) if path[0] != "parameters"]
    about_it = tuple(document.problem(path, "", "").cause for path in paths)
    return any(problem.cause.startswith(about_it) for problem in error.problems)


def _variants(document: Document) -> list[Variant]:
    variants, problems, cells = [], list[Problem](), 0
    for choice in choices(document):
        setup, found = validate(Setup, choice.document.data, choice.document)
        told = tuple(choice.document.problem(path, "", "").cause for path in choice.unresolved)
        problems += [problem for problem in found if not problem.cause.startswith(told)]
        if setup:
            variants.append(Variant(choice.parameters, setup, choice.document.data))
            cells += len(setup.topologies) * len(setup.seeds)
        if cells > MAX_CELLS:
            cause = f"topologies × parameters × seeds is past the limit of {MAX_CELLS:,} cells"
            raise document.fail([document.problem(("parameters",), cause, "Use fewer of one of them.")])
    if problems or document.problems:
        raise document.fail(problems)
    return variants
