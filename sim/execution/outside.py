"""The stores that a run keeps outside its folder: checking them, remembering them and removing them."""

import logging
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import msgspec

from logwitness.auditor.fields.manifest import Manifest
from logwitness.base.errors import InputError, Invalid, OutsideError, bad_input
from logwitness.base.text import count, printable
from logwitness.stores.backends import BACKENDS, Backend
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

    def open(self) -> Backend:
        try:
            return open_backend(BACKENDS[self.backend], Path(), self.address)
        except Invalid as error:
            raise bad_input(f"the store {self.name}", error.cause, error.remedy) from None

    def remove(self) -> None:
        """A backend that cannot remove a store at least leaves it empty."""
        backend = self.open()
        with using_store(self.name):
            getattr(backend, "remove", backend.erase)()


def outside_stores(manifest: Manifest) -> list[OutsideStore]:
    return [
        OutsideStore(backend, address)
        for store, backend in manifest.stores.items()
        if (address := manifest.address_of(store)) and takes_address(BACKENDS[backend])
    ]


def are_unchanged(manifest: Manifest, digests: Mapping[str, str]) -> bool:
    """Say whether a cell's stores hold what they did when it was scored. A server that cannot be asked is an error."""
    for store in outside_stores(manifest):
        backend = store.open()
        with using_store(store.name):
            try:
                if digest_of_contents(backend) != digests.get(store.name):
                    return False
            except FileNotFoundError:
                return False
    return True


def remove_what_can_be(stores: Collection[OutsideStore]) -> list[OutsideStore]:
    """Give the stores that could not be removed. A server that has failed once is not waited for again."""
    left, failed = [], set()
    for store in stores:
        if (server := repr(store.address.options)) not in failed:
            try:
                store.remove()
                continue
            except (InputError, OutsideError):
                failed.add(server)
        left.append(store)
    return left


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
        left = remove_what_can_be([store for store in others if store.address.run == run])
        self.write([*in_use, *left])
        if left:
            what = count(len(left), "store")
            _log.warning(printable(f"Could not remove {what} of an earlier run in {self.path.parent} from a server."))
        for other in sorted({store.address.run for store in others} - {run}):
            _log.warning(printable(f"The folder was copied or moved, so the stores of run {other} are left alone."))
