"""One cell of a drill: played on real servers, audited, and then predicted for the down times that were observed."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from logwitness.base.streams import Ints
from logwitness.sim.engines.drill.acts import Act
from logwitness.sim.engines.drill.pace import RealTimeClock
from logwitness.sim.engines.drill.plan import CellPlan, StoreFiring
from logwitness.sim.engines.drill.real_store import RealStore
from logwitness.sim.engines.drill.sandbox import Sandbox
from logwitness.sim.engines.drill.server import Installation, Server
from logwitness.sim.execution.agent_source import AgentSource
from logwitness.sim.execution.cell import SOURCE, Cell, CellSpec
from logwitness.sim.execution.job import save_cell
from logwitness.sim.execution.score import Score
from logwitness.sim.execution.truth import FaultInterval
from logwitness.stores.backends import Backend
from logwitness.stores.backends.verified import using_store
from logwitness.stores.causes import Cause, expand
from logwitness.stores.component import Component
from logwitness.stores.down_intervals import DownIntervals
from logwitness.stores.faults.restart import Restart
from logwitness.stores.ledger import Ledger
from logwitness.stores.runtime.pipeline import RealStores
from logwitness.stores.unflushed import FlushTimer


@dataclass(frozen=True)
class DrilledCell:
    real: Score
    predicted: Score
    as_written: Score
    """What `run` gives, with the faults as the scenario has them."""
    lost_in_both: int
    lost_in_either: int
    observed: list[FaultInterval]
    behind_s: float
    """How far the drill fell behind real time."""


def drill_cell(
    plan: CellPlan, sandbox: Sandbox, installed: Mapping[str, Installation], folder: Path | None
) -> DrilledCell:
    """With a `folder`, the cell is left in it, with a copy of what each server kept."""
    spec, stores, real_stores = plan.task.spec, plan.task.spec.layout.topology.stores, list[RealStore]()
    clock, servers = RealTimeClock(plan.traffic_s, sandbox.halted), dict[str, Server]()

    def make_store(name: str, _: Backend, ledger: Ledger) -> RealStore:
        every_s = stores[name].flush_every
        timer = FlushTimer(every_s, spec.workload.seed, name) if 0 < every_s < math.inf else None
        planned = [firing for firing in plan.firings if firing.store == name]
        real_stores.append(RealStore(servers[name], planned, timer, clock, ledger))
        return real_stores[-1]

    with ExitStack() as stack:
        for name, store in stores.items():
            servers[name] = installed[store.backend].new_server(sandbox, name, store.flush_every)
            stack.enter_context(closing(servers[name])).start()
        for name, server in servers.items():
            with using_store(name):
                server.wait_until_ready()
        real = RealStores(clock, {name: server.backend for name, server in servers.items()}, make_store)
        source = AgentSource(spec, {}, lambda _: None)
        cell = Cell(spec, source, (folder or Path()) / plan.task.name, causes=(), real=real)
        score, _ = cell.score(source.play([cell]), fingerprint="drill")  # No run is to take it for one of its own.
        if folder:
            _copy_contents(cell)

    firings = sorted((firing for store in real_stores for firing in store.observed), key=lambda firing: firing.start_s)
    observed = [_as_interval(firing, source.period.end_s) for firing in firings]
    score.fired = _count_firings(plan)
    if folder:
        save_cell(cell, score, source.skipped, observed)
    model, predicted = _predict(plan, firings)
    predicted.fired = score.fired
    lost, foreseen = _lost_ids(cell), _lost_ids(model)
    both = len(np.intersect1d(lost, foreseen))
    either, as_written = len(lost) + len(foreseen) - both, _simulate(spec)[1]
    return DrilledCell(score, predicted, as_written, both, either, observed, clock.most_behind_s)


def _copy_contents(cell: Cell) -> None:
    (cell.folder / "stores").mkdir(parents=True)
    for name, file in cell.spec.manifest.backends(cell.folder).items():
        with using_store(name):
            file.erase()
            for chunk in cell.backends[name].scan():
                file.append(chunk)


def _as_interval(firing: StoreFiring, end_s: float) -> FaultInterval:
    label = f"{firing.cause.fault.kind} of {firing.store}"
    return FaultInterval(label, round(firing.start_s, 6), round(min(firing.end_s, end_s), 6))


def _count_firings(plan: CellPlan) -> list[int]:
    """A cause that takes several stores down at once has fired once."""
    onsets = {(each.cause.index, each.cause.stream, each.start_s) for each in plan.firings}
    by_fault = Counter(index for index, _, _ in onsets)
    return [by_fault[index] for index in range(len(plan.task.spec.layout.topology.faults))]


def _lost_ids(cell: Cell) -> Ints:
    """Leave out what was lost at its source, which the servers have no part in."""
    lost = [ids for reason, ids in cell.ledger.losses() if reason.place != SOURCE]
    return np.concatenate([np.zeros(0, np.int64), *lost])


def _predict(plan: CellPlan, observed: Sequence[StoreFiring]) -> tuple[Cell, Score]:
    """Simulate the cell. The model is told when each server was down, and nothing of what it kept."""
    causes, intervals = list[Cause](), {}

    def add(cause: Cause, firings: list[StoreFiring]) -> None:
        causes.append(replace(cause, stream=str(len(causes))))
        starts, ends = np.array([(firing.start_s, firing.end_s) for firing in firings]).T
        intervals[causes[-1].stream] = DownIntervals(starts, ends)

    for cause in expand(plan.assumed):
        for part in sorted(cause.members):
            if firings := [each for each in observed if each.cause.stream == cause.stream and each.store == part.name]:
                add(_only_at(part, cause), firings)
                if firings[0].act is Act.STOP and plan.assumed.topology.stores[part.name].flush_every < math.inf:
                    # An outage need not flush a store, but the stop that acted it out did, as a restart does.
                    restart = Restart.model_validate({"kind": "restart", "stores": [part.name], "at": "0s"})
                    add(replace(_only_at(part, cause), fault=restart), firings)
    return _simulate(replace(plan.task.spec, layout=plan.assumed), intervals, causes)


def _simulate(
    spec: CellSpec, intervals: Mapping[str, DownIntervals] | None = None, causes: Sequence[Cause] | None = None
) -> tuple[Cell, Score]:
    source = AgentSource(spec, {}, lambda _: None)
    cell = Cell(spec.with_backend("memory"), source, Path(), intervals, causes=causes)
    return cell, cell.score(source.play([cell]))[0]


def _only_at(store: Component, cause: Cause) -> Cause:
    """Each server takes its own time to come back, so a cause that is common to several is taken apart."""
    erased_s = tuple((part, back_s) for part, back_s in cause.erased_s if part == store)
    return replace(cause, members=frozenset([store]), erased_s=erased_s)
