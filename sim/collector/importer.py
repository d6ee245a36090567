"""The configs of OpenTelemetry Collectors, turned into a scenario. Only the files that are named are read."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from logwitness.base.errors import InputError, Invalid, Problem, bad_input, quote
from logwitness.base.text import listing
from logwitness.base.units import parse_seconds, show_seconds
from logwitness.base.yamlfile import Document, parse_yaml
from logwitness.sim.collector.collector import OTLP_PORTS
from logwitness.sim.collector.files import FileContents, read_files
from logwitness.sim.collector.graph import HopNode, simplify
from logwitness.sim.collector.joins import Joins, protocol_of
from logwitness.sim.collector.layers import gather
from logwitness.sim.collector.origin import origin_at
from logwitness.sim.collector.queues import holds_its_caller
from logwitness.sim.collector.walk import Walk
from logwitness.sim.collector.writing import SDKS, ScenarioWriter
from logwitness.sim.engines.horizon.engine import obstacles
from logwitness.sim.scenario.load import Scenario, with_overrides
from logwitness.stores.hop import presets

Signal = Literal["traces", "logs"]
FilePath = str | os.PathLike[str]

_USUAL_OUTAGE_S = 600.0
_LONGEST_OUTAGE_S = 7 * 86400


class Imported(NamedTuple):
    text: str
    """The scenario, with its comments."""
    scenario: dict[str, Any]
    """The same as data, which `run` takes."""
    path: list[str]
    """The hops and then the stores, in the order in which records come to them."""
    warnings: list[str]
    """What had to be assumed, and may change the answer."""
    ignored: list[str]


def import_configs(
    configs: FilePath | Iterable[FilePath],
    *,
    signal: Signal | None = None,
    outage: str | None = None,
    join: Mapping[str, str] | None = None,
    layered: bool = False,
    env: Mapping[str, str] | None = None,
) -> Imported:
    """Make a scenario with one topology, `current`, of the configs of OpenTelemetry Collectors.

    Args:
        configs: The files, earlier layers and nearer Collectors first.
        signal: The pipeline to follow; by default that of traces, or that of logs if no trace is stored.
        outage: The length of one outage, like `20m`, to model in place of failure rates.
        join: For an exporter's id, the file or the name of the Collector that it sends to.
        layered: Whether to merge the files even where one seems to send to another.
        env: The values of `${env:NAME}`; by default this process's.
    """
    paths = [Path(each) for each in ([configs] if isinstance(configs, str | os.PathLike) else configs)]
    if signal not in (None, *SDKS):
        raise bad_input("--signal", f"{quote(signal)} cannot be followed", "Choose traces or logs.")
    outage_s = None if outage is None else _parse_outage(outage)
    found, signals = read_files(paths), [each for each in SDKS if signal in (None, each)]
    for each in signals:
        if followed := _follow(found, each, os.environ if env is None else env, join or {}, layered=layered):
            break
    else:
        cause = f"no pipeline of {listing(signals, 'or')} leads to an exporter that keeps records"
        remedy = "Give the config, or the layer of it, that has your backend's exporter. `debug` keeps nothing."
        raise bad_input(listing([str(path) for path in paths]) or "--from", cause, remedy)

    entry, walk = followed
    simplify(entry)
    writer, notes = ScenarioWriter(entry, walk.signal), walk.notes
    for warning in _assumption_warnings(writer):
        notes.warn(warning)
    scenario = _checked(writer.text(outage_s, notes.warnings, notes.ignored))
    if obstacle := next(obstacles(scenario.variants[0].setup), None):
        notes.warn(
            f"Failure rates cannot be sampled with {obstacle.what}. So the scenario has one outage of "
            f"{show_seconds(_USUAL_OUTAGE_S)}; --outage gives another."
        )
        scenario = _checked(writer.text(_USUAL_OUTAGE_S, notes.warnings, notes.ignored))
    path = ["sdk", *writer.names.values()]
    return Imported(scenario.document.text, scenario.document.data, path, notes.warnings, notes.ignored)


def _parse_outage(outage: str) -> float:
    try:
        if not 0 < (outage_s := parse_seconds(outage)) <= _LONGEST_OUTAGE_S:
            raise Invalid("is out of range", f"Use more than 0, and at most {show_seconds(_LONGEST_OUTAGE_S)}.")
    except Invalid as error:
        raise bad_input(f"--outage {outage}", error.cause, error.remedy) from None
    return outage_s


def _follow(
    found: FileContents, signal: str, env: Mapping[str, str], given: Mapping[str, str], *, layered: bool
) -> tuple[HopNode, Walk] | None:
    """Start at the Collector from which the most others are reached. Among equals, take one that receives OTLP."""
    collectors, warnings = gather(found, env, signal, given, layered=layered)
    joins, starts = Joins(collectors, signal, given), []
    patience_s = parse_seconds(presets()[SDKS[signal]]["hop"]["timeout"])
    for collector in collectors:
        walk = Walk(joins)
        if entry := walk.enter(collector, "otlp", OTLP_PORTS[0], patience_s):
            starts.append(((len(walk.entered), "otlp" in map(protocol_of, collector.receivers(signal))), entry, walk))
    if not starts:
        return None
    joins.check_given()
    _, entry, walk = max(starts, key=lambda start: start[0])
    if others := [each.name for each in collectors if each not in walk.entered]:
        warnings.append(
            f"Nothing was found that sends to {listing(others)}, which is left out. Use --join if one does."
        )
    for warning in warnings:
        walk.notes.warn(warning)
    return entry, walk


def _assumption_warnings(writer: ScenarioWriter) -> Iterator[str]:
    for collector, nodes in writer.hops_of.items():
        if any(("queue", "storage") in node.settings for node in nodes):
            yield f"The disk of {collector.name} is taken to outlive a crash. An emptyDir does not outlive its pod."
        if any(holds_its_caller(node.settings) and ("preset",) in node.settings for node in nodes):
            yield f"An exporter of {collector.name} holds its callers up, and all that waits is taken to fit in memory."


def _checked(text: str) -> Scenario:
    """Load it. A number that the scenario cannot take is a mistake at its place in the config."""
    document = parse_yaml(text, "the imported scenario")
    try:
        return with_overrides(document, {})
    except InputError as error:
        raise InputError(*(_in_config(problem, document) for problem in error.problems)) from None


def _in_config(problem: Problem, document: Document) -> Problem:
    if origin := origin_at(document, problem.place):
        return Problem(origin.place, f"{origin.key}: {problem.cause.partition(': ')[2]}", problem.remedy)
    return problem
