"""What every engine returns, and `results.json` holds."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from logwitness import __version__
from logwitness.auditor.policy.overview import Overview
from logwitness.auditor.rules import Fit
from logwitness.base.estimate import Estimate
from logwitness.base.jsonfile import FORMAT, read_json, to_json

Standing = Literal["passes", "fails", "cannot tell"]
Method = Literal["simulation", "exact", "replay", "weighted", "drill"]
_CLOSE = 0.02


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
    receipt_only: Estimate | None = None
    """The share of episodes that are judged, with some duty resting on receipts alone.

    This and the next three are None in results that were stored by release 0.1.0.
    """
    wrong: Estimate | None = None
    """The share of episodes with a definite finding that is wrong."""
    accused: Estimate | None = None
    """The share of episodes in which an innocent role is found to have skipped."""
    right: Estimate | None = None
    """The share of episodes in which every duty is judged, and rightly."""
    recall: Estimate | None
    fpr: Estimate | None
    review: Estimate | None
    cost: Estimate | None
    """The cost of misses, false alarms and reviews, per episode."""
    blame_right: Estimate | None
    """Of gap verdicts, the share that name the role that skipped."""
    innocent_blamed: Estimate | None
    """The share of episodes in which a role that did its duty is blamed."""
    per_seed: list[dict[str, int | float | None]] = []
    """`seed`, and each metric's value on that seed alone."""
    learned: dict[int, Fit] = {}
    """What a rule that learns made of each seed."""
    further: dict[str, Estimate | None] | msgspec.UnsetType = msgspec.UNSET
    """Any metrics besides those above. They too are attributes of the row, and keys of its JSON."""

    @classmethod
    def of(cls, metrics: Mapping[str, Estimate | None], **fields: Any) -> "Row":
        named: dict[str, Any] = {name: value for name, value in metrics.items() if name in _NAMED_METRICS}
        further = {name: value for name, value in metrics.items() if name not in _NAMED_METRICS}
        return cls(**fields, **named, further=further or msgspec.UNSET)

    @property
    def metrics(self) -> dict[str, Estimate | None]:
        """Every metric of the row, by name."""
        return {name: getattr(self, name) for name in _NAMED_METRICS} | (self.further or {})

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Estimate | None:
            if name != "further" and name in (self.further or ()):
                return self.further[name]
            raise AttributeError(f"a row has no attribute or metric {name!r}")


_NAMED_METRICS = [field.name for field in msgspec.structs.fields(Row) if field.type == Estimate | None]


class Trouble(msgspec.Struct, frozen=True):
    place: str
    cause: str


class Trail(msgspec.Struct, frozen=True):
    """Some of a loss's records, and what went wrong for them further down the line, the nearest first."""

    records: int
    behind: list[Trouble]


class Loss(msgspec.Struct, frozen=True):
    place: str
    """Where the last copy was dropped."""
    cause: str
    records: int
    because: str | None = None
    """The first cause down the line for most of them, like `queue_full at collector`, or else the loss's own.

    It is None in results that were stored by release 0.1.0.
    """
    trails: list[Trail] = []
    """All its records by their trail, the most first."""

    @property
    def known_trails(self) -> list[Trail]:
        """Its trails. A loss that was stored without any has one with nothing behind it."""
        return self.trails or [Trail(self.records, [])]


class HopReadings(msgspec.Struct, frozen=True):
    """What an operator would have seen of a hop. Counts are for all instances and seeds, peaks for the worst."""

    hop: str
    peak_records: int
    """The greatest depth of a queue."""
    refused: int
    """How many times it turned a record away, because it was full or by a fault."""
    retried: int
    """How many times it sent a record again."""
    oldest_s: float
    """The longest time for which it held a record."""
    depth: list[int] = []
    """The greatest depth in each step of time, in the seed or sample that had the peak."""
    step_s: float = 0.0


class StoreContents(msgspec.Struct, frozen=True):
    store: str
    complete: Estimate | None
    """The share that it holds of the records of those roles whose routes can lead to it."""


class Firing(msgspec.Struct, frozen=True):
    fault: str
    fired: int
    unit: str

    @property
    def kind(self) -> str:
        """Format 1 keeps the kind only as the first word of the fault's label."""
        return self.fault.split()[0]


class Backlog(msgspec.Struct, frozen=True):
    """What a hop that was falling behind held as the last episode started."""

    hop: str
    records: int
    behind_s: float
    """The time since it was last up to date."""
    load: float = 0.0
    """The least time that it needed for all that it sent, over the time that the traffic lasted."""
    stage: str = ""
    """Which of the hop's queues it was."""

    @property
    def overloaded(self) -> bool:
        return self.load > 1


class Cycle(msgspec.Struct, frozen=True):
    """Something that takes longer than the traffic lasted, so that the run shows only its beginning."""

    what: str
    seconds: float


class Contribution(msgspec.Struct, frozen=True):
    kind: str
    """The faults that were active together."""
    unjudgeable: Estimate
    """The episodes that they left unjudgeable, as a share of all episodes."""
    drawn: int
    simulated: int


class Miss(msgspec.Struct, frozen=True):
    target: float
    share: Estimate
    """The share of horizons whose unjudgeable rate reaches the target."""


class Horizon(msgspec.Struct, frozen=True):
    seconds: float
    drawn: int
    """How many horizons of faults were drawn. Counts of records and firings are for all of them together."""
    contributions: list[Contribution]
    misses: list[Miss]
    episodes: float = 0.0
    """How many episodes start in one horizon."""


class Prediction(msgspec.Struct, frozen=True):
    """What the model gives for a drill's episodes."""

    lost: Estimate | None
    unjudgeable: Estimate | None

    def is_close_to(self, lost: Estimate | None) -> bool:
        """Say whether it is within 2 points of this share of lost records."""
        return abs((lost.value if lost else 0.0) - (self.lost.value if self.lost else 0.0)) <= _CLOSE


class DownTime(msgspec.Struct, frozen=True):
    """From the signal to a real server until it answered again, in seconds from the start."""

    seed: int
    fault: str
    start: float
    end: float


class RequirementCheck(msgspec.Struct, frozen=True):
    """One requirement held against one topology and setting."""

    requirement: str
    limit: float
    topology: str
    parameters: dict[str, Any]
    estimate: Estimate | None
    standing: Standing
    why: str = ""
    """What stands in the way of an answer, and what to do about it, if the standing is `cannot tell`."""

    @property
    def condition(self) -> str:
        """The requirement without the topology that it may name."""
        return self.requirement.rpartition(":")[2]


class Outcome(msgspec.Struct, frozen=True, kw_only=True):
    """What became of one topology under one choice of parameters, whatever the rule."""

    topology: str
    parameters: dict[str, Any]
    baseline: str | None = None
    difference: dict[str, Estimate | None] = {}
    """This topology's metrics of the log less the baseline's, on the same episodes."""
    weak: bool = False
    """The run saw too few faults for the scatter of its own results to be trusted."""
    threshold: float
    price: float = 0.0
    horizon: Horizon | None = None
    traffic_s: float | None = None
    """The mean time over which a seed's episodes start. It is None for exact and weighted results."""
    written: int = 0
    losses: list[Loss] = []
    hops: list[HopReadings] = []
    stores: list[StoreContents] = []
    faults: list[Firing] = []
    unfinished: int = 0
    """The number of episodes still under way when the run ended."""
    agents_waited_s: float = 0.0
    """The time that roles spent blocked by their logging, in all."""
    waited: Estimate | None = None
    """The same for the mean episode, in seconds."""
    backlogs: list[Backlog] = []
    """The hops that were falling behind as the traffic ended. If there is one, no requirement passes."""
    too_short_for: Cycle | None = None
    """The longest cycle that the traffic did not last through. If there is one, no requirement passes."""
    scripted: bool = False
    """Whether a fault is scripted. Its harm is a number of episodes, so shares depend on the length of the run."""
    phased: bool = False
    """Whether a fault recurs from a time that each seed draws, so that only more seeds narrow an interval."""
    cut_short: bool = False
    """Whether a scripted fault may do harm after the last episode starts, so that its count is incomplete."""
    under_fault: float = 1.0
    """The share of the episodes that start after such a fault has begun, and lie in whole rounds of what recurs."""
    unjudgeable_episodes: Estimate | None = None
    """The number of unjudgeable episodes in a seed, if a fault is scripted."""
    measures: dict[str, Estimate | None] = {}
    """Further shares that only some runs have: `trajectory.*` and `replay.*`."""
    trajectory: Overview | None = None
    """The labels, counted over all seeds."""
    cells: list[str] = []
    predicted: Prediction | msgspec.UnsetType = msgspec.UNSET
    """It is for the down times that were observed. This and the fields below are only in a drill's results."""
    overlap: float | msgspec.UnsetType = msgspec.UNSET
    """Of the records that were lost in the drill or in the prediction, the share that were lost in both."""
    holds: bool | msgspec.UnsetType = msgspec.UNSET
    """Whether the prediction is close to what was lost, and overlaps with it enough."""
    as_written: Prediction | msgspec.UnsetType = msgspec.UNSET
    """What `run` gives, with the scenario's own down times."""
    down_times: list[DownTime] | msgspec.UnsetType = msgspec.UNSET

    @property
    def too_soon(self) -> list[str]:
        """The reasons to think that a longer run would lose far more."""
        reasons = {
            "the run ended with a growing backlog": self.backlogs,
            "the run is too short for a batch to form, or a fault to clear or come round": self.too_short_for,
            "the episodes end before the harm of a scripted fault does": self.cut_short,
        }
        return [reason for reason, applies in reasons.items() if applies]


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

    @property
    def all_seeds(self) -> list[str]:
        """The seeds of every setting, as text. `seeds` has only those of the first."""
        swept = (each["seed"] for row in self.results for each in row.per_seed)
        return [str(seed) for seed in dict.fromkeys([*self.seeds, *swept])]

    def rows(self, topology: str | None = None, rule: str | None = None, **parameters: object) -> list[Row]:
        return [row for row in self.results if rule in (None, row.rule) and _matches(row, topology, parameters)]

    def row(self, topology: str | None = None, rule: str | None = None, **parameters: object) -> Row:
        """Give the one row that fits. With no `rule`, it is that of the first rule."""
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

    def first_row(self, outcome: Outcome) -> Row:
        """Give a row of the outcome, for the metrics that are the same whatever the rule."""
        return self.rows_of(outcome)[0]

    def with_warnings(self, *, before: Iterable[str] = (), after: Iterable[str] = ()) -> "Results":
        return msgspec.structs.replace(self, warnings=[*before, *self.warnings, *after])

    def to_json(self) -> str:
        document = msgspec.to_builtins(self)
        for row in document["results"]:
            row |= row.pop("further", {})
        return to_json(document).decode()


def read_results(path: Path, remedy: str) -> Results:
    def gather_further_metrics(document: Any) -> Any:
        for row in document["results"]:
            if further := {key: value for key, value in row.items() if key not in Row.__struct_fields__}:
                row["further"] = further
        return document

    return read_json(path, Results, remedy, prepare=gather_further_metrics)


def _matches(item: Row | Outcome, topology: str | None, parameters: dict[str, object]) -> bool:
    return topology in (None, item.topology) and all(item.parameters.get(k) == v for k, v in parameters.items())
