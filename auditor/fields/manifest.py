"""A cell's manifest: all that an auditor is told besides the contents of the stores."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec

from logwitness.auditor.fields.beliefs import Beliefs
from logwitness.base.errors import Invalid, bad_input
from logwitness.base.jsonfile import FORMAT, read_json, to_json
from logwitness.base.role_graph import RoleGraph, check_flow, role_graph
from logwitness.base.text import file_name
from logwitness.stores.backends import BACKENDS, Backend
from logwitness.stores.backends.address import StoreAddress, open_backend

MANIFEST = "manifest.json"
RUN_MARKER = "logwitness-run.json"
MAX_EPISODES = 50_000_000
_BELIEFS_WRITTEN_IF_HELD = ("independent_skips", "lies", "covered")


class Roster(msgspec.Struct, frozen=True):
    """The episodes that were started: the ids from 0 to `count` - 1."""

    count: Annotated[int, msgspec.Meta(ge=1, le=MAX_EPISODES)]


class CellAddress(msgspec.Struct, frozen=True):
    """What the backends that keep their bytes outside the cell's folder need in order to find them again."""

    run: str
    cell: str
    options: dict[str, dict[str, Any]]
    """The options of each store."""


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    topology: str
    parameters: dict[str, Any]
    seed: int
    roster: Roster
    duties: Annotated[tuple[str, ...], msgspec.Meta(min_length=1, max_length=32)]
    fields: Annotated[int, msgspec.Meta(ge=1, le=50)]
    receipts: bool
    stores: dict[str, str]
    """The name of each store's backend."""
    rules: tuple[str, ...]
    beliefs: Beliefs
    policy: dict[str, Any] | None = None
    """What the agents' steps are judged by, if they work in steps."""
    address: CellAddress | msgspec.UnsetType = msgspec.UNSET
    """It is left out unless some backend takes one."""
    flow: dict[str, tuple[str, ...]] | msgspec.UnsetType = msgspec.UNSET
    """Whom each role hands its work to. It is left out for the chain."""

    def __post_init__(self) -> None:
        if not len(self.duties) == len(self.beliefs.skip_rates) == len(self.beliefs.accuracies):
            raise ValueError("the beliefs need one skip rate and one accuracy for each duty")
        if self.flow is not msgspec.UNSET:
            try:
                check_flow(self.duties, self.flow)
            except Invalid as error:
                raise ValueError(f"in its flow, {error.cause}") from None

    @property
    def graph(self) -> RoleGraph:
        return role_graph(self.duties, None if self.flow is msgspec.UNSET else self.flow)

    def to_json(self) -> bytes:
        written = msgspec.to_builtins(self)
        for name in _BELIEFS_WRITTEN_IF_HELD:
            if not written["beliefs"][name]:
                del written["beliefs"][name]
        return to_json(written)

    @property
    def checkpoints(self) -> list[str]:
        return list((self.policy or {}).get("duties") or ())

    def backends(self, cell: Path) -> dict[str, Backend]:
        return {store: self.backend(cell, store) for store in self.stores}

    def backend(self, cell: Path, store: str) -> Backend:
        return open_backend(BACKENDS[self.stores[store]], cell / "stores" / file_name(store), self.address_of(store))

    def address_of(self, store: str) -> StoreAddress | None:
        if self.address is msgspec.UNSET:
            return None
        return StoreAddress(self.address.run, self.address.cell, store, self.address.options.get(store, {}))


def find_cell(paths: Sequence[Path], **trace_options: object) -> Path | None:
    """Give the cell that the paths name, or None if they name traces. Options for traces are refused on a cell."""
    if not paths:
        raise bad_input("PATH", "none was given", "Name trace files, folders of them, or a cell of a run.")
    cells = [path for path in paths if _is_part_of_a_run(path)]
    if not cells:
        return None
    if len(paths) > 1:
        raise bad_input(cells[0], "a cell is audited alone", "Name one cell, or only traces.")
    if given := [name for name, value in trace_options.items() if value]:
        raise bad_input(f"--{given[0]}", "is for real traces; a cell has its roster and seals", "Leave it out.")
    return cells[0]


def _is_part_of_a_run(path: Path) -> bool:
    """Say whether it is a cell, a whole run or its folder of cells. `read_manifest` tells those apart."""
    if (path / RUN_MARKER).exists() or (path.name == "cells" and (path.resolve().parent / RUN_MARKER).exists()):
        return True
    return (path / MANIFEST).is_file() and b'"roster"' in (path / MANIFEST).read_bytes()


def read_manifest(cell: Path) -> Manifest:
    cell = cell.resolve().parent if cell.resolve().name == "cells" and not (cell / MANIFEST).exists() else cell
    if (cell / "cells").is_dir():
        first = min((path.name for path in (cell / "cells").iterdir()), default="NAME")
        raise bad_input(cell, "is a whole run", f"Name one of its cells, such as {cell / 'cells' / first}.")
    return read_json(cell / MANIFEST, Manifest, "Name a folder under `cells/` of a run made with `run --out`.")
