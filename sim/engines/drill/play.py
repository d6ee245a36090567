"""Playing the cells of a drill side by side, each on servers of its own."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from logwitness.sim.engines.drill.acts import MAX_SERVERS
from logwitness.sim.engines.drill.cell import DrilledCell, drill_cell
from logwitness.sim.engines.drill.plan import CellPlan
from logwitness.sim.engines.drill.postgres_server import PostgresInstallation
from logwitness.sim.engines.drill.redis_server import RedisInstallation
from logwitness.sim.engines.drill.sandbox import Sandbox
from logwitness.sim.engines.drill.server import Installation

_INSTALLATIONS: dict[str, Callable[[], Installation]] = {"redis": RedisInstallation, "postgres": PostgresInstallation}


def find_installations(backends: Sequence[str]) -> dict[str, Installation]:
    return {backend: _INSTALLATIONS[backend]() for backend in backends}


def play(
    rounds: Sequence[Sequence[CellPlan]], installed: dict[str, Installation], folder: Path | None
) -> dict[str, DrilledCell]:
    drilled: dict[str, DrilledCell] = {}
    with Sandbox() as sandbox, ThreadPoolExecutor(MAX_SERVERS) as threads:
        try:
            for plans in rounds:
                cells = {threads.submit(drill_cell, plan, sandbox, installed, folder): plan.task.name for plan in plans}
                drilled |= {cells[cell]: cell.result() for cell in as_completed(cells)}
        finally:
            sandbox.halt()  # After an error or Ctrl-C, this ends the other cells too.
    return drilled
