"""What names a row of results."""

from collections.abc import Iterable
from typing import Any

from logwitness.base.units import show_value
from logwitness.reporting.sweeps import swept
from logwitness.sim.results.model import Outcome, RequirementCheck, Results, Row


def assignments(parameters: dict[str, Any], names: Iterable[str]) -> list[str]:
    return [f"{name}={show_value(parameters[name])}" for name in names]


class RowLabels:
    """The leading columns of a table: the swept parameters and the topology, where they vary."""

    def __init__(self, results: Results) -> None:
        self.names = swept(results)
        self.shows_topology = len({outcome.topology for outcome in results.outcomes}) > 1 or not self.names
        self.header = [*self.names, "topology"] if self.shows_topology else self.names

    def of(self, item: Outcome | Row) -> list[str]:
        values = [show_value(item.parameters[name]) for name in self.names]
        return [*values, item.topology] if self.shows_topology else values

    def sentence(self, item: Outcome | Row | RequirementCheck) -> str:
        return ", ".join([item.topology, *assignments(item.parameters, self.names)])

    def short(self, item: Outcome | Row) -> str:
        """Name the row, leaving out the topology if there is only one."""
        values = assignments(item.parameters, self.names)
        return ", ".join([item.topology, *values] if self.shows_topology else values)
