"""From a scenario to named cells, and from cells to jobs."""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

import logwitness
from logwitness.auditor.fields.manifest import CellAddress, Manifest, Roster
from logwitness.base.shipped import shipped
from logwitness.base.text import file_name
from logwitness.base.units import show_value
from logwitness.base.yamlfile import read_yaml
from logwitness.sim.execution.cell import CellSpec
from logwitness.sim.execution.job import CellTask
from logwitness.sim.scenario.load import Variant
from logwitness.stores.backends import BACKENDS
from logwitness.stores.backends.address import takes_address

_CELLS_PER_JOB = 64
_LEDGER_BYTES_PER_JOB = 100_000_000


@cache
def _code_digest() -> str:
    """Give a digest that changes with any edit to the package, so that no cell made by other code is resumed."""
    digest = hashlib.sha256()
    for folder in ("agents", "auditor", "base", "seal", "sim", "stores"):
        for path in sorted(Path(logwitness.__file__).with_name(folder).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


@cache
def _checkpoints() -> dict[str, Any]:
    return dict(read_yaml(shipped("policy")["five-checkpoints"]).data)


def cell_spec(
    variant: Variant, topology: str, seed: int, own_rules: Iterable[str] = (), tuned: float | None = None
) -> CellSpec:
    setup = variant.setup
    stores = setup.topologies[topology].stores
    manifest = Manifest(
        topology=topology,
        parameters=variant.parameters,
        seed=seed,
        roster=Roster(setup.episodes),
        duties=setup.agents.roles,
        fields=setup.agents.fields,
        receipts=setup.agents.receipts,
        stores={name: (store.as_a_file() if store.lacks_a_server else store).backend for name, store in stores.items()},
        rules=tuple(dict.fromkeys([*setup.audit.rules, *own_rules])),
        beliefs=msgspec.structs.replace(setup.beliefs, tuned_threshold=tuned),
        policy=_checkpoints() if setup.agents.trajectory else None,
        flow=msgspec.UNSET if setup.agents.graph.is_chain else dict(setup.agents.flow or {}),
    )
    layout = setup.layout(topology)
    return CellSpec(manifest, setup.workload(seed), layout, setup.record_loss, setup.drain, setup.audit.after)


class CellNamer:
    """Gives each cell a folder name that says what it is, and that no other cell has on any file system."""

    def __init__(self, run_id: Callable[[], str]) -> None:
        """`run_id` is called only if some backend needs an address."""
        self.run_id = cache(run_id)
        self.taken: set[str] = set()

    def task(self, spec: CellSpec) -> CellTask:
        manifest = spec.manifest
        values = [f"{name}={show_value(value)}" for name, value in manifest.parameters.items()]
        name = file_name("_".join([manifest.topology, *values, f"seed={manifest.seed}"]))
        if name.casefold() in self.taken:
            name = f"{name}_{len(self.taken)}"
        self.taken.add(name.casefold())

        if any(takes_address(BACKENDS[backend]) for backend in manifest.stores.values()):
            # A cell that is made from other settings gets other stores, so no older manifest can lead to its records.
            options = {store: settings.options for store, settings in spec.layout.topology.stores.items()}
            address = CellAddress(self.run_id(), f"{name}.{_fingerprint(spec)[:8]}", options)
            spec = replace(spec, manifest=msgspec.structs.replace(manifest, address=address))
        return CellTask(name, spec, _fingerprint(spec))


def _fingerprint(spec: CellSpec) -> str:
    return hashlib.sha256(repr((_code_digest(), spec)).encode()).hexdigest()[:32]


def share_agents(tasks: Iterable[CellTask], workers: int) -> Iterator[list[CellTask]]:
    """Group the cells that can share one run of the agents, keeping enough groups for the workers."""
    groups: dict[object, list[CellTask]] = {}
    for task in tasks:
        spec = task.spec
        alone = task.name if spec.acts_on_agents else None
        groups.setdefault((repr(spec.workload), spec.drain_s, spec.audit_after_s, alone), []).append(task)
    for group in groups.values():
        fitting = _LEDGER_BYTES_PER_JOB // group[0].spec.workload.record_count
        size = max(1, min(_CELLS_PER_JOB, fitting, math.ceil(len(group) * len(groups) / workers)))
        yield from (group[first : first + size] for first in range(0, len(group), size))
