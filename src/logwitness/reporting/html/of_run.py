"""The report of a run's folder."""

import os
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from logwitness.auditor.cell_explanation import explain_episodes
from logwitness.auditor.fields.manifest import MANIFEST
from logwitness.base.errors import InputError
from logwitness.base.jsonfile import to_json
from logwitness.base.text import listing
from logwitness.base.yamlfile import to_yaml
from logwitness.reporting.checks import duty_sentences, point_share
from logwitness.reporting.data_card import command_of, repeat_command
from logwitness.reporting.html import of_results
from logwitness.reporting.html.advice import advice
from logwitness.reporting.html.chart import Chart
from logwitness.reporting.html.diagram import diagram
from logwitness.reporting.html.of_sensitivity import add_sensitivity
from logwitness.reporting.html.operations import add_operations
from logwitness.reporting.html.page import Code, EpisodeCard, Page, Table, TopologyCard
from logwitness.reporting.html.timeline import timeline
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.periods import RunPeriods
from logwitness.reporting.recommendation import Recommendation, recommend
from logwitness.reporting.sweeps import swept
from logwitness.reporting.words import by_setting, is_about_architecture, setting
from logwitness.sim.analysis.sensitivity import rough_effort
from logwitness.sim.analysis.sensitivity import sensitivity as find_sensitivity
from logwitness.sim.execution.folder import CHARTS, REPORT, SENSITIVITY, RunFile, RunFolder
from logwitness.sim.execution.workers import OnProgress
from logwitness.sim.results.model import Outcome, Results
from logwitness.sim.results.sensitivity import Sensitivity
from logwitness.sim.scenario.load import load_scenario
from logwitness.sim.scenario.settings import Setup
from logwitness.sim.wiring.tampering import check_duties
from logwitness.sim.wiring.weak_points import WeakPoints
from logwitness.stores.cluster import NODE, ZONE
from logwitness.stores.faults.fault import Fault
from logwitness.stores.layout import Layout

_MOST_TOPOLOGIES = 12
_MOST_CELLS = 4
_MOST_NODES = 12
_POINTS_SHOWN = 6
_QUICK_EPISODES = 40_000
_ANY_RULE: dict[str, object] = {"rules": "triage"}  # The run's own may be of a package that is no longer installed.


def report(
    run: str | os.PathLike[str],
    *,
    sensitivity: Sensitivity | None = None,
    workers: int = 1,
    on_progress: OnProgress | None = None,
) -> Path:
    """Write a run's `report.html`, and each chart as SVG and PNG under `charts/`. Give the path of the report.

    Args:
        sensitivity: What `sensitivity` gave for the run's scenario. It is kept in the folder for later reports. With
            none there, a quick one is worked out if that takes only seconds.

    Raises:
        InputError: If the folder is not a finished run, or if a file in the way is not ours or has been changed.
    """
    folder = RunFolder(Path(run))
    folder.read()  # No lock file is to be left in a folder that is not a run.
    with folder.output.locked():
        run_file, results = folder.read()
        files = {folder.path / SENSITIVITY: to_json(sensitivity)} if sensitivity else {}
        recommendation, full = recommend(results), sensitivity or folder.read_sensitivity()
        quick = None if full else _quick_sensitivity(run_file, results, recommendation.outcome, workers, on_progress)
        page = _page(folder, run_file, results, recommendation, full or quick, rough=full is None)
        files[folder.path / REPORT] = page.html().encode()
        for chart in page.charts:
            files[folder.path / CHARTS / f"{chart.name}.svg"] = chart.svg().encode()
            files[folder.path / CHARTS / f"{chart.name}.png"] = chart.png()
        folder.presume_files_without_digests()
        folder.output.require_replaceable(*files)
        for path, data in files.items():
            folder.output.write(path, data)
    return folder.path / REPORT


def _quick_sensitivity(
    run_file: RunFile, results: Results, outcome: Outcome, workers: int, on_progress: OnProgress | None
) -> Sensitivity | None:
    chosen = _ANY_RULE | {name: [value] for name, value in outcome.parameters.items()}
    try:
        if (effort := rough_effort(load_scenario(run_file.scenario, chosen), _QUICK_EPISODES)) is None:
            return None
        found = find_sensitivity(
            run_file.scenario, chosen | effort, topology=outcome.topology, workers=workers, on_progress=on_progress
        )
    except InputError:
        return None
    return replace(found, parameters={name: outcome.parameters[name] for name in swept(results)})


def _page(
    folder: RunFolder,
    run_file: RunFile,
    results: Results,
    recommendation: Recommendation,
    sensitivity: Sensitivity | None,
    *,
    rough: bool,
) -> Page:
    telling, advised = max(by_setting(results), key=lambda group: _shows_harm(results, group)), recommendation.outcome
    try:
        scenario = load_scenario(run_file.scenario, _ANY_RULE)
        setups = {repr(each.parameters): each.setup for each in scenario.variants}
        setup = setups[repr(telling[0].parameters)]
        points = WeakPoints(setups[repr(advised.parameters)], advised.topology).found
    except (InputError, KeyError):
        scenario, setup, points = None, None, []
    periods = RunPeriods(results)
    page = of_results.start(results, periods)
    if setup is None:
        page.notes.append("The run's scenario cannot be loaded here, so the diagrams and timelines are left out.")
    page.advice = advice(results, periods, recommendation, points)
    if not (about_architecture := is_about_architecture(results)):
        of_results.add_rules(page, results)
    requirements = list(dict.fromkeys(check.requirement for check in results.requirements))
    command = f"{repeat_command(run_file, 'sensitivity', requirements)} --report"
    add_sensitivity(page, sensitivity, periods.of(results.outcomes[0]), command, rough=rough)
    if setup:
        _add_topologies(page, setup, setting(telling[0].parameters, swept(results)))
    of_results.add_measures(page, results)
    of_results.add_losses(page, results, periods)
    add_operations(page, results, periods)
    _add_cells(page, folder, results, telling, setup)
    if about_architecture:
        of_results.add_rules(page, results)
    page.add(
        "To reproduce it",
        (
            f"Made with logwitness {results.version} on seeds {listing(results.all_seeds)}. "
            "Save the scenario as scenario.yaml and run:"
        ),
        Code(f"{repeat_command(run_file, command_of(results), requirements)} --report"),
        Code(run_file.text or to_yaml(run_file.scenario), "The scenario"),
    )
    return page


def _shows_harm(results: Results, group: list[Outcome]) -> tuple[bool, bool]:
    """Rank a setting by whether it has unjudgeable episodes, and then by whether it loses records."""
    rates = [results.first_row(outcome).unjudgeable for outcome in group]
    return any(rate and rate.value for rate in rates), any(outcome.losses for outcome in group)


def _describe(fault: Fault) -> str:
    common = f"; {fault.joint:.0%} of it has a common cause" if fault.joint else ""
    return f"{fault.label}: {fault.schedule}{common}"


def _placement(layout: Layout) -> list[str]:
    if (cluster := layout.written.cluster) is None:
        return []
    lines = []
    for node in range(min(cluster.nodes, _MOST_NODES)):
        held = list(dict.fromkeys(part.label for part in layout.domains[f"{NODE}/{node}"]))
        lines.append(f"{NODE}/{node}, in {ZONE}/{node % cluster.zones}, runs {listing(held, most=8) or 'nothing'}")
    return [*lines, f"and {cluster.nodes - _MOST_NODES} more nodes"] if cluster.nodes > _MOST_NODES else lines


def _add_topologies(page: Page, setup: Setup, where: str) -> None:
    cards = []
    for name, topology in list(setup.topologies.items())[:_MOST_TOPOLOGIES]:
        weak_points = WeakPoints(setup, name)
        points = weak_points.found
        shown = [point for point in points if len(point.parts) == 1 or point.share is not None] or points
        table = Table("weak points", ["a duty is lost when these fail", "unjudgeable if only they fail"], [])
        table.rows += [[" + ".join(point.parts), point_share(point)] for point in shown[:_POINTS_SHOWN]]
        if len(shown) > _POINTS_SHOWN:
            table.rows.append([f"and {len(shown) - _POINTS_SHOWN:,} more, which `check --details` lists", ""])
        singles = [point.parts[0] for point in points if len(point.parts) == 1]
        layout = setup.layout(name)
        notes = [
            *([_describe(fault) for fault in topology.faults] or ["No faults are described."]),
            *_placement(layout),
            *duty_sentences(check_duties(weak_points.wiring)),
        ]
        cards.append(TopologyCard(name, diagram(layout, singles), notes, table))
    intro = (
        "Records flow from the agents down to the stores. ⚠ marks a single point of failure, and “in” names a "
        "failure domain, all of which fails together."
    )
    if not setup.agents.graph.is_chain:
        hand_offs = [
            f"from {role} to {listing(list(onward))}" for role, onward in (setup.agents.flow or {}).items() if onward
        ]
        intro += f" Work goes {'; '.join(hand_offs)}."
    if where:
        intro += f" Shown {where}."
    if len(cards) < len(setup.topologies):
        intro += f" These are the first {len(cards)} of {len(setup.topologies)} topologies."
    page.add("Topologies", intro, *cards)


def _add_cells(page: Page, folder: RunFolder, results: Results, outcomes: list[Outcome], setup: Setup | None) -> None:
    """Add timelines and episodes from the first seed of each topology, if the run kept its stores."""
    timelines: list[Chart | None] = []
    episodes = []
    for outcome in outcomes[:_MOST_CELLS]:
        if not outcome.cells or not ((cell := folder.cells / Path(outcome.cells[0]).name) / MANIFEST).exists():
            continue
        title = RowLabels(results).short(outcome)
        try:
            audit = folder.audit_as_scored(cell)
        except (InputError, OSError):
            page.notes.append(f"{title} has no timeline or episodes here: its cell no longer holds what was scored.")
            continue
        unjudgeable = np.asarray(audit.evidence.dark.any(axis=1))
        if setup:
            timelines.append(timeline(cell, title, setup.workload(audit.manifest.seed).start_times(), unjudgeable))
        for told in explain_episodes(audit, np.flatnonzero(unjudgeable)[: 1 if len(outcomes) > 1 else 3].tolist()):
            episodes.append(EpisodeCard(f"Episode {told.episode} ({title})", told))
    page.add("Outages over time", "", *timelines)
    page.add("Unjudgeable episodes, opened up", "The first ones, as the auditor sees them.", *episodes)
