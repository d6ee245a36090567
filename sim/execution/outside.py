"""The stores that a run keeps outside its folder: checking them, remembering them and removing them."""

import logging
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from logwitness.auditor.fields.manifest import Manifest
from logwitness.base.errors import InputError, Invalid, OutsideError, bad_input
from logwitness.base.text import count, printable
from logwitness.stores.backends import BACKENDS, SERVER_BACKENDS, Backend
from logwitness.stores.backends.address import StoreAddress, open_backend, takes_address
from logwitness.stores.backends.verified import digest_of_contents, using_store

_log = logging.getLogger("logwitness")


class OutsideStore(msgspec.Struct, frozen=True):
    backend: str
    address: StoreAddress

    @property
    def name(self) -> str:
        return self.address.store

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.address.run, self.address.cell, self.name

    @property
    def server(self) -> str:
        return repr((self.backend, self.address.options))

    def open(self) -> Backend:
        try:
            return open_backend(BACKENDS[self.backend], Path(), self.address)
        except Invalid as error:
            raise bad_input(f"the store {self.name}", error.cause, error.remedy) from None

    def remove(self) -> bool:
        """Say whether it was there. A backend that cannot remove a store at least leaves it empty."""
        backend = self.open()
        with using_store(self.name):
            return getattr(backend, "remove", backend.erase)() is not False

    def digest(self) -> str | None:
        """Give the digest of its contents, or None if it is missing. A server that cannot be asked is an error."""
        backend = self.open()
        with using_store(self.name), suppress(FileNotFoundError):
            return digest_of_contents(backend)
        return None


def outside_stores(manifest: Manifest) -> list[OutsideStore]:
    return [
        OutsideStore(backend, address)
        for store, backend in manifest.stores.items()
        if (address := manifest.address_of(store)) and takes_address(BACKENDS[backend])
    ]


def require_reachable(stores: Iterable[OutsideStore]) -> None:
    """Try each server once, with a store that no run has. Another package's backend is not asked."""
    for store in {each.server: each for each in stores if each.backend in SERVER_BACKENDS}.values():
        OutsideStore(store.backend, replace(store.address, cell="")).digest()


def are_unchanged(manifest: Manifest, digests: Mapping[str, str]) -> bool:
    """Say whether a cell's stores hold what they did when it was scored."""
    return all(store.digest() == digests.get(store.name, "") for store in outside_stores(manifest))


@dataclass
class Removal:
    """What became of a run's stores on servers, in numbers of stores."""

    removed: int = 0
    not_found: int = 0
    """These were never made or are gone, or the URL now leads elsewhere."""
    left_alone: int = 0
    """These belong to the folder that this one was copied or moved from."""


def remove_all(stores: Iterable[OutsideStore], removal: Removal) -> dict[str, InputError | OutsideError]:
    """Count them in `removal`, and give the error of each server that failed. Such a server is not tried again."""
    failures: dict[str, InputError | OutsideError] = {}
    for store in stores:
        if store.server in failures:
            continue
        try:
            was_there = store.remove()
        except (InputError, OutsideError) as error:
            failures[store.server] = error
            continue
        if was_there:
            removal.removed += 1
        else:
            removal.not_found += 1
    return failures


class StoreList:
    """A file that lists a folder's outside stores. Each is noted before it is made, so no unfinished one is missed."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> list[OutsideStore]:
        try:
            return msgspec.json.decode(self.path.read_bytes(), type=list[OutsideStore]) if self.path.exists() else []
        except ValueError as error:
            remedy = "Delete it. The stores that it listed then stay on their servers."
            raise bad_input(self.path, f"cannot be read: {error}", remedy) from None

    def write(self, stores: Iterable[OutsideStore]) -> None:
        if distinct := list({store.identity: store for store in stores}.values()):
            partial = self.path.with_name(f"{self.path.name}.partial")
            partial.write_bytes(msgspec.json.encode(distinct))
            partial.replace(self.path)
        else:
            self.path.unlink(missing_ok=True)

    def keep_only(self, in_use: Collection[OutsideStore], run: str) -> None:
        """Remove the run's other stores. Those of the folder that this one was copied or moved from are left alone."""
        kept = {store.identity for store in in_use}
        others = [store for store in self.read() if store.identity not in kept]
        failures = remove_all([store for store in others if store.address.run == run], Removal())
        left = [store for store in others if store.address.run != run or store.server in failures]
        self.write([*in_use, *left])
        if left:
            what = f"{count(len(left), 'store')} of an earlier run in {self.path.parent}"
            _log.warning(printable(f"Left {what} on a server. `logwitness remove-stores` says why."))
