"""The drill, from a scenario to results that stand beside their prediction."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from logwitness.base.errors import Invalid, bad_input
from logwitness.base.text import listing
from logwitness.base.units import show_seconds
from logwitness.sim.engines.drill.acts import obstacles
from logwitness.sim.engines.drill.plan import CellPlan, in_rounds
from logwitness.sim.engines.obstacles import refuse_obstacles
from logwitness.sim.engines.sampled import SampledMeasurement, sampled_results
from logwitness.sim.execution.folder import RunFolder, new_run_id
from logwitness.sim.execution.plan import CellNamer, cell_spec
from logwitness.sim.execution.score import Score
from logwitness.sim.results.builder import Details
from logwitness.sim.results.metrics import LOST, UNJUDGEABLE
from logwitness.sim.results.model import DownTime, Prediction, Results
from logwitness.sim.results.requirements import requirements_for, with_requirements
from logwitness.sim.scenario.load import Scenario, Source, load_scenario
from logwitness.stores.backends.server import driver
from logwitness.stores.causes import expand
from logwitness.stores.layout import Layout
from logwitness.stores.store_settings import parse_flush_every

if TYPE_CHECKING:
    from logwitness.sim.engines.drill.cell import DrilledCell

MAX_S = 3600
LEAST_OVERLAP = 0.9
_LATE_S = 2.0


def drill(
    scenario: Source,
    overrides: Mapping[str, Any] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    require: Iterable[str] = (),
    assume_flush_every: str | None = None,
    on_start: Callable[[float], None] | None = None,
) -> Results:
    """Run a scenario in real time on Redis and PostgreSQL servers of its own, and really stop and kill them.

    Each outcome has what the model `predicted` for the down times that were observed, and the `overlap` of the two
    sets of lost records.

    Args:
        scenario: A path, the name of a shipped scenario, or a mapping such as the file would hold.
        overrides: Values for parameters or keys, as `--set` gives them.
        out: A folder for the results, the truth and a copy of what each server kept.
        require: Limits on what really happened, such as `unjudgeable<5%`.
        assume_flush_every: What the prediction takes every store's `flush_every` to be, whatever the server does.
        on_start: Called with the seconds that the drill should take, before any server starts.

    Raises:
        InputError: With every key that cannot be acted out.
        OutsideError: If a server is not installed, or fails in a way that the scenario does not ask for.
    """
    loaded = load_scenario(scenario, overrides)
    refuse_obstacles(loaded, obstacles, "a drill cannot act out", "Use `logwitness run`")
    requirements = requirements_for(loaded, require)
    settings = _plan(loaded, assume_flush_every)
    plans = [plan for setting in settings for series in setting for plan in series]
    rounds = in_rounds(plans)
    expected_s = _expected_s(loaded, rounds)

    backends = sorted({each.backend for plan in plans for each in plan.assumed.topology.stores.values()})
    if os.name != "posix":
        raise bad_input("drill", "it needs the signals of Linux or macOS", "Run it there, or in WSL.")
    try:
        driver("psutil", backends[0])
        from logwitness.sim.engines.drill.play import find_installations, play

        installed = find_installations(backends)
    except Invalid as error:
        raise bad_input("drill", error.cause, error.remedy) from None

    with ExitStack() as stack:
        folder = None if out is None else stack.enter_context(RunFolder(Path(out)).locked())
        if on_start:
            on_start(expected_s)
        cells = play(rounds, installed, folder.staging if folder else None)
        measured = [[_DrillMeasurement(series, cells) for series in setting] for setting in settings]
        results = with_requirements(sampled_results(loaded.name, "drill", measured), requirements)
        warnings = _warnings(plans, cells, assume_flush_every)
        results = results.with_warnings(before=loaded.warnings, after=warnings)
        if folder:
            folder.begin(loaded)
            for name in cells:
                folder.adopt(name)
            folder.finish(results)
        return results


def _plan(scenario: Scenario, assume_flush_every: str | None) -> list[list[list[CellPlan]]]:
    """Give, for each setting and topology, a plan for each seed. A cell keeps its copies of the stores as files."""
    namer, settings = CellNamer(new_run_id), list[list[list[CellPlan]]]()
    for variant in scenario.variants:
        setup = variant.setup
        if setup.busy_s > MAX_S:
            raise _too_long(scenario, setup.busy_s)
        settings.append([])
        for topology in setup.topologies:
            assumed = _assuming(setup.layout(topology), assume_flush_every)
            specs = [cell_spec(variant, topology, seed).with_backend("jsonl") for seed in setup.seeds]
            settings[-1].append([CellPlan(namer.task(spec), setup, assumed) for spec in specs])
    return settings


def _assuming(layout: Layout, flush_every: str | None) -> Layout:
    if flush_every is None:
        return layout
    try:
        change = {"flush_every": parse_flush_every(flush_every)}
    except Invalid as error:
        raise bad_input("--assume-flush-every", error.cause, "Write a duration such as 0s or 2s, or `never`.") from None
    stores = {name: store.model_copy(update=change) for name, store in layout.written.stores.items()}
    return replace(layout, written=layout.written.model_copy(update={"stores": stores}))


def _expected_s(scenario: Scenario, rounds: Sequence[Sequence[CellPlan]]) -> float:
    """Refuse a drill that would take too long. The cheap part of the estimate comes first."""
    expected_s = sum(plan.work_s for plans in rounds for plan in plans)
    if expected_s <= MAX_S:
        expected_s = max(expected_s, sum(max(plan.expected_s for plan in plans) for plans in rounds))
    if expected_s > MAX_S:
        raise _too_long(scenario, expected_s)
    return expected_s


def _too_long(scenario: Scenario, seconds: float) -> Exception:
    cause = f"the drill would take {show_seconds(seconds)} or more, past the limit of {show_seconds(MAX_S)}"
    remedy = "It runs in real time, so use fewer episodes or seeds, or a shorter `interarrival` and `work`."
    return scenario.document.fail([scenario.document.problem(("episodes",), cause, remedy)])


class _DrillMeasurement(SampledMeasurement):
    def __init__(self, plans: Sequence[CellPlan], cells: Mapping[str, "DrilledCell"]) -> None:
        subject, setup, names = plans[0].task.spec.subject, plans[0].setup, [plan.task.name for plan in plans]
        self.drilled = [cells[name] for name in names]
        super().__init__(subject, setup, [cell.real for cell in self.drilled], names)

    def details(self) -> Details:
        real, predicted = self._headline(self.scores), self._headline([cell.predicted for cell in self.drilled])
        either = sum(cell.lost_in_either for cell in self.drilled)
        overlap = round(sum(cell.lost_in_both for cell in self.drilled) / either, 6) if either else 1.0
        return super().details() | Details(
            predicted=predicted,
            overlap=overlap,
            holds=predicted.is_close_to(real.lost) and overlap >= LEAST_OVERLAP,
            as_written=self._headline([cell.as_written for cell in self.drilled]),
            down_times=[
                DownTime(seed, each.fault, each.start, each.end)
                for seed, cell in zip(self.setup.seeds, self.drilled, strict=True)
                for each in cell.observed
            ],
        )

    def _headline(self, scores: Sequence[Score]) -> Prediction:
        measured, quantities = SampledMeasurement(self.subject, self.setup, scores), self.subject.quantities()
        return Prediction(*(measured.estimate(quantities[metric.name]) for metric in (LOST, UNJUDGEABLE)))


def _warnings(plans: Sequence[CellPlan], cells: Mapping[str, "DrilledCell"], assumed: str | None) -> Iterator[str]:
    if assumed is not None:
        yield f"The prediction takes every store's `flush_every` to be {assumed}, whatever its server did."
    reaching_back = {
        plan.task.spec.manifest.topology: None
        for plan in plans
        if any(cause.comes_and_goes and cause.reaches_back for cause in expand(plan.task.spec.layout))
    }
    if reaching_back:
        yield (
            f"In {listing(list(reaching_back))}, a fault that empties a store stopped with the traffic. In `run` it "
            "goes on through the `drain`, and may take more."
        )
    latest = max(plans, key=lambda plan: cells[plan.task.name].behind_s).task
    if (behind_s := cells[latest.name].behind_s) > _LATE_S:
        yield (
            f"In {latest.spec.manifest.topology}, the drill fell up to {behind_s:.0f}s behind real time, which "
            "distorts the time that servers take to come back. Use lighter traffic, fewer faults or a quieter machine."
        )
