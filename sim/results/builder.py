"""The one builder of rows and outcomes. An engine only says what it measured."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypedDict, TypeVar

from logwitness.auditor.fields.beliefs import Beliefs
from logwitness.auditor.policy.overview import Overview
from logwitness.auditor.rules import Fit
from logwitness.base.errors import bad_input
from logwitness.base.estimate import Estimate
from logwitness.base.text import listing
from logwitness.sim.results.intervals import subtract
from logwitness.sim.results.measures import store_of
from logwitness.sim.results.metrics import (
    BLACKOUT,
    UNJUDGEABLE,
    LogMetric,
    Metric,
    finding_metrics,
    log_metrics,
    rule_metrics,
)
from logwitness.sim.results.model import (
    Backlog,
    Cycle,
    DownTime,
    Firing,
    HopReadings,
    Horizon,
    Loss,
    Method,
    Outcome,
    Prediction,
    Results,
    Row,
    StoreContents,
)

_ROUNDING = 1e-6


@dataclass(frozen=True)
class Quantity:
    """What an engine needs to know of a metric or a measure in order to estimate it."""

    key: str
    ceiling: float = 1.0
    """The most that one episode can add to the numerator for each unit of the denominator."""
    zero_without_loss: bool = False
    """Whether it is 0 wherever no record is lost."""
    steady_denominator: bool = True


@dataclass(frozen=True)
class Subject:
    """One topology under one choice of parameters."""

    topology: str
    parameters: dict[str, Any]
    rules: Sequence[str]
    beliefs: Beliefs
    price: float

    def quantities(self, rule: str | None = None) -> dict[str, Quantity]:
        """Give each metric by name: those of the log, and those of the rule if one is named."""
        found = {metric.name: self._quantity(metric, metric.name) for metric in log_metrics()}
        if rule is not None:
            found |= {metric.name: self._quantity(metric, metric.key(rule)) for metric in rule_metrics()}
        return found

    def quantities_by_key(self) -> dict[str, Quantity]:
        """Give the metrics of the log and of every rule, by the keys of their sums."""
        return {quantity.key: quantity for rule in self.rules for quantity in self.quantities(rule).values()}

    def _quantity(self, metric: Metric, key: str) -> Quantity:
        ceiling = metric.ceiling(self.beliefs.costs) if metric.ceiling else 1.0
        of_loss = isinstance(metric, LogMetric) and metric.of_loss
        return Quantity(key, ceiling, zero_without_loss=of_loss, steady_denominator=metric.steady_denominator)


class Details(TypedDict, total=False):
    """The parts of an outcome that only some engines know."""

    weak: bool
    horizon: Horizon
    traffic_s: float
    written: int
    losses: list[Loss]
    hops: list[HopReadings]
    faults: list[Firing]
    unfinished: int
    agents_waited_s: float
    waited: Estimate | None
    backlogs: list[Backlog]
    too_short_for: Cycle | None
    scripted: bool
    phased: bool
    cut_short: bool
    under_fault: float
    unjudgeable_episodes: Estimate | None
    trajectory: Overview | None
    cells: list[str]
    predicted: Prediction
    overlap: float
    holds: bool
    as_written: Prediction
    down_times: list[DownTime]


class Measurement(ABC):
    """What an engine found out about one subject."""

    subject: Subject
    episodes: int
    keys: Sequence[str]
    """The keys of the quantities that it can estimate. Those that belong to no metric are further measures."""

    @abstractmethod
    def estimate(self, quantity: Quantity) -> Estimate | None:
        """Estimate a quantity, or give None if it has no denominator."""

    def difference(self, quantity: Quantity, baseline: Self) -> Estimate | None:
        """Estimate by how much it exceeds the baseline. By default the two are taken to be independent."""
        mine, theirs = self.estimate(quantity), baseline.estimate(quantity)
        return subtract(mine, theirs) if mine and theirs else None

    def per_seed(self, quantities: dict[str, Quantity]) -> list[dict[str, int | float | None]]:
        """Give, for each seed, its number and the value of each quantity on that seed alone."""
        return []

    def learned(self, rule: str) -> dict[int, Fit]:
        return {}

    def details(self) -> Details:
        return {}


M = TypeVar("M", bound=Measurement)


def build_results(name: str, method: Method, settings: Sequence[Sequence[M]], seeds: Iterable[int] = ()) -> Results:
    """Make the results of a scenario. Each setting has a measurement for each topology, with the baseline first."""
    measurements = [measurement for setting in settings for measurement in setting]
    return Results(
        name=name,
        method=method,
        seeds=list(seeds),
        results=[row for measurement in measurements for row in _rows(measurement)],
        outcomes=[_outcome(measurement, setting[0]) for setting in settings for measurement in setting],
        warnings=_unmeasured_warnings(measurements, method),
    )


def _rows(measurement: Measurement) -> list[Row]:
    subject, rows = measurement.subject, []
    known: dict[Quantity, Estimate | None] = {}
    for rule in subject.rules:
        quantities = subject.quantities(rule)
        measured = {name: quantity for name, quantity in quantities.items() if quantity.key in measurement.keys}
        known |= {quantity: _in_range(measurement, quantity) for quantity in measured.values() if quantity not in known}
        metrics = {name: _as_reported(name, known.get(quantity)) for name, quantity in quantities.items()}
        if (blackout := metrics[BLACKOUT.name]) and (whole := metrics[UNJUDGEABLE.name]):  # A blackout is unjudgeable.
            metrics[BLACKOUT.name] = Estimate.of(blackout.value, blackout.low, min(blackout.high, whole.high))
        row = Row.of(
            metrics,
            topology=subject.topology,
            parameters=subject.parameters,
            rule=rule,
            episodes=measurement.episodes,
            per_seed=[_seed_as_reported(values) for values in measurement.per_seed(measured)],
            learned=measurement.learned(rule),
        )
        rows.append(row)
    return rows


def _counts_shortfall(name: str) -> bool:
    return any(metric.name == name and metric.more_is_better for metric in finding_metrics())


def _as_reported(name: str, counted: Estimate | None, whole: float = 1.0) -> Estimate | None:
    """Take a shortfall from the whole, which is 0 for a difference. Any other metric is reported as it was counted."""
    if counted is None or not _counts_shortfall(name):
        return counted
    return _complement(counted, whole)


def _complement(counted: Estimate, whole: float = 1.0) -> Estimate:
    return Estimate.of(whole - counted.value, whole - counted.high, whole - counted.low)


def _seed_as_reported(values: dict[str, int | float | None]) -> dict[str, int | float | None]:
    return {
        name: round(1 - value, 10) if value is not None and _counts_shortfall(name) else value
        for name, value in values.items()
    }


def _in_range(measurement: Measurement, quantity: Quantity) -> Estimate | None:
    """Estimate a metric. Its interval would be wrong if it left the range that it states."""
    estimate = measurement.estimate(quantity)
    if estimate and not (0 <= estimate.value <= quantity.ceiling * (1 + _ROUNDING) and estimate.low <= estimate.high):
        cause = f"came to {estimate.value:g}, and must be between 0 and {quantity.ceiling:g}"
        raise bad_input(f"metric {quantity.key}", cause, "Keep its terms at 0 or more, and state its `ceiling`.")
    return estimate


def _outcome(measurement: M, baseline: M) -> Outcome:
    subject, is_baseline = measurement.subject, measurement is baseline
    differences = {
        name: measurement.difference(quantity, baseline) if quantity.key in measurement.keys else None
        for name, quantity in subject.quantities().items()
        if not is_baseline
    }
    of_metrics = subject.quantities_by_key()
    further = {key: measurement.estimate(Quantity(key)) for key in measurement.keys if key not in of_metrics}
    missing = {store: estimate for key, estimate in further.items() if (store := store_of(key))}
    return Outcome(
        topology=subject.topology,
        parameters=subject.parameters,
        baseline=None if is_baseline else baseline.subject.topology,
        difference={name: _as_reported(name, each, whole=0.0) for name, each in differences.items()},
        threshold=subject.beliefs.tuned_threshold or subject.beliefs.threshold,
        price=subject.price,
        measures={key: estimate for key, estimate in further.items() if not store_of(key)},
        stores=[StoreContents(store, share and _complement(share)) for store, share in missing.items()],
        **measurement.details(),
    )


def _unmeasured_warnings(measurements: Sequence[Measurement], method: Method) -> list[str]:
    missing = {
        f"`{name}`": None
        for measurement in measurements
        for name, quantity in measurement.subject.quantities(measurement.subject.rules[0]).items()
        if quantity.key not in measurement.keys
    }
    engine, remedy = ("horizon", "`episodes`") if method == "weighted" else (method, "`logwitness run`")
    return [f"`{engine}` cannot give {listing(list(missing))}. Use {remedy}."] if missing else []
