"""Making a backend: the one place that tells a factory that takes an address from one that takes a path."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from logwitness.base.text import file_name
from logwitness.stores.backends.protocol import Backend, BackendFactory


@dataclass(frozen=True)
class StoreAddress:
    """What a store is called for good. Its path changes when its cell is finished or moved, but this does not."""

    run: str
    cell: str
    store: str
    options: Mapping[str, Any]
    """The store's own keys in the scenario, out of those that the factory lists in its `options`."""

    @property
    def safe_names(self) -> list[str]:
        """The run, the cell and the store, each in a form that can be one part of a key or a path."""
        return [file_name(name) for name in (self.run, self.cell, self.store)]


def takes_address(factory: BackendFactory) -> bool:
    return hasattr(factory, "from_address")


def option_keys(factory: BackendFactory) -> tuple[str, ...]:
    """List the keys that a scenario may give a store of this backend."""
    return tuple(getattr(factory, "options", ())) if takes_address(factory) else ()


def check_options(factory: BackendFactory, options: Mapping[str, Any]) -> None:
    """Let the factory refuse the values of its keys, by raising Invalid."""
    if takes_address(factory) and (check := getattr(factory, "check_options", None)):
        check(options)


def uses_disk(factory: BackendFactory) -> bool:
    """Say whether its records take room in the run's folder. They do unless the factory says otherwise."""
    return bool(getattr(factory, "uses_disk", True))


def open_backend(factory: BackendFactory, stem: Path, address: StoreAddress | None) -> Backend:
    """Make a store's backend. A cell has no address if its factory took only a path when the cell was made."""
    if address and (from_address := getattr(factory, "from_address", None)):
        backend: Backend = from_address(address)
        return backend
    return factory(stem)
