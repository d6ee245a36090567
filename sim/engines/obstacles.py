"""How an engine refuses what it cannot model: by the key that brings it in."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from logwitness.auditor.rules import RULES, learns
from logwitness.base.yamlfile import KeyPath
from logwitness.sim.scenario.load import Scenario
from logwitness.sim.scenario.settings import Setup
from logwitness.stores.routes.route import Group
from logwitness.stores.topology import MAX_COPIES


class Obstacle(NamedTuple):
    path: KeyPath
    what: str
    instead: str = ""
    """What could be written in its place, if anything."""


def refuse_obstacles(scenario: Scenario, find: Callable[[Setup], Iterable[Obstacle]], cannot: str, remedy: str) -> None:
    """Raise InputError with every obstacle, if there is any."""
    problems = [
        scenario.document.problem(path, f"{cannot} {what}", f"{remedy}, or {instead}." if instead else f"{remedy}.")
        for variant in scenario.variants
        for path, what, instead in find(variant.setup)
    ]
    if problems:
        raise scenario.document.fail(problems)


def learning_rules(setup: Setup) -> Iterator[tuple[KeyPath, str]]:
    """Yield the key and the name of each rule that is fitted to a whole log."""
    for index, rule in enumerate(setup.audit.rules):
        if learns(RULES[rule]):
            yield ("audit", "rules", index), rule


def faults_per_turn(setup: Setup) -> Iterator[Obstacle]:
    for name, topology in setup.topologies.items():
        for index, fault in enumerate(topology.faults):
            if fault.timing == "per_turn":
                yield Obstacle(("topologies", name, "faults", index, "per_turn"), "a fault timed by `per_turn`")


def routes_unless(is_supported: Callable[[Group], bool], setup: Setup, topology: str) -> Iterator[Obstacle]:
    for path, group in setup.topologies[topology].groups():
        if not is_supported(group):
            yield Obstacle(("topologies", topology, *path), f"a route of kind `{group.name}`")


def too_many_copies(setup: Setup) -> Iterator[Obstacle]:
    for name, topology in setup.topologies.items():
        if (copies := topology.most_copies) > MAX_COPIES:
            what = f"{copies:,.0f} copies of each record, past the limit of {MAX_COPIES:,}"
            yield Obstacle(("topologies", name), what, "put fewer mirrors behind one another")


def require_few_copies(scenario: Scenario) -> None:
    refuse_obstacles(scenario, too_many_copies, "a run cannot follow", "Use `check`")
