"""What `run` and `exact` return, and `results.json` holds."""

from typing import Any, Literal

import msgspec

from logwitness import __version__
from logwitness.auditor.policy.overview import Overview
from logwitness.auditor.rules import Fit
from logwitness.base.estimate import Estimate
from logwitness.base.jsonfile import FORMAT, to_json

Standing = Literal["passes", "fails", "cannot tell"]
Method = Literal["simulation", "exact", "replay", "weighted"]


class Row(msgspec.Struct, frozen=True, kw_only=True):
    """One topology, one choice of parameters and one rule. A metric with no denominator is None."""

    topology: str
    parameters: dict[str, Any]
    rule: str
    episodes: int
    unjudgeable: Estimate | None
    blackout: Estimate | None
    lost: Estimate | None
    """The share of records of which no copy survived."""
    recall: Estimate | None
    fpr: Estimate | None
    review: Estimate | None
    cost: Estimate | None
    """Per episode."""
    blame_right: Estimate | None
    """Of gap verdicts, the share that name the role that skipped."""
    innocent_blamed: Estimate | None
    """The share of episodes in which a role that did its duty is blamed."""
    per_seed: list[dict[str, int | float | None]] = []
    """`seed`, and each metric's value on that seed alone."""
    learned: dict[int, Fit] = {}
    """By seed, for a rule that learns."""


class Loss(msgspec.Struct, frozen=True):
    place: str
    cause: str
    records: int


class Firing(msgspec.Struct, frozen=True):
    fault: str
    fired: int
    unit: str


class Contribution(msgspec.Struct, frozen=True):
    kind: str
    """The faults that were active together."""
    unjudgeable: Estimate
    """As a share of all episodes."""
    drawn: int
    simulated: int


class Miss(msgspec.Struct, frozen=True):
    target: float
    share: Estimate
    """Of horizons whose unjudgeable rate reaches the target."""


class Horizon(msgspec.Struct, frozen=True):
    seconds: float
    drawn: int
    """How many horizons of faults were drawn. Counts of records and firings are for all of them together."""
    contributions: list[Contribution]
    misses: list[Miss]


class RequirementCheck(msgspec.Struct, frozen=True):
    """One requirement held against one topology and setting."""

    requirement: str
    limit: float
    topology: str
    parameters: dict[str, Any]
    estimate: Estimate | None
    standing: Standing


class Outcome(msgspec.Struct, frozen=True, kw_only=True):
    """What became of one topology under one choice of parameters, whatever the rule."""

    topology: str
    parameters: dict[str, Any]
    baseline: str | None = None
    difference: dict[str, Estimate | None] = {}
    """This topology's `unjudgeable`, `blackout` and `lost` less the baseline's, on the same episodes."""
    weak: bool = False
    """The run saw too few faults for the scatter of its own results to be trusted."""
    threshold: float
    price: float = 0.0
    horizon: Horizon | None = None
    written: int = 0
    losses: list[Loss] = []
    faults: list[Firing] = []
    unfinished: int = 0
    """Episodes still under way when the run ended."""
    agents_waited_s: float = 0.0
    """Time that roles spent blocked by their logging, in all."""
    measures: dict[str, Estimate | None] = {}
    """Further shares that only some runs have: `trajectory.*` and `replay.*`."""
    trajectory: Overview | None = None
    """The labels, counted over all seeds."""
    cells: list[str] = []


class Results(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    version: str = __version__
    name: str
    method: Method
    seeds: list[int] = []
    results: list[Row]
    outcomes: list[Outcome]
    requirements: list[RequirementCheck] = []
    warnings: list[str] = []

    def rows(self, topology: str | None = None, rule: str | None = None, **parameters: object) -> list[Row]:
        return [row for row in self.results if rule in (None, row.rule) and _matches(row, topology, parameters)]

    def row(self, topology: str | None = None, rule: str | None = None, **parameters: object) -> Row:
        """The one row that fits. With no `rule`, that of the first rule."""
        rows = self.rows(topology, rule or self.results[0].rule, **parameters)
        if len(rows) != 1:
            raise LookupError(f"{len(rows)} rows fit; name one topology, one rule and each swept parameter")
        return rows[0]

    def outcome(self, topology: str | None = None, **parameters: object) -> Outcome:
        found = [outcome for outcome in self.outcomes if _matches(outcome, topology, parameters)]
        if len(found) != 1:
            raise LookupError(f"{len(found)} outcomes fit; name one topology and each swept parameter")
        return found[0]

    def rows_of(self, outcome: Outcome) -> list[Row]:
        return [row for row in self.results if _matches(row, outcome.topology, outcome.parameters)]

    def to_json(self) -> str:
        return to_json(self).decode()


def _matches(item: Row | Outcome, topology: str | None, parameters: dict[str, object]) -> bool:
    return topology in (None, item.topology) and all(item.parameters.get(k) == v for k, v in parameters.items())
