"""A skipper that erases the records about its duty, as its episode ends.

It takes the fields and receipts that are then in the stores which its route can lead to, whether those are up or not.
It does not take what is in an append-only store or in any other, nor what arrives later.
"""

from collections import defaultdict
from collections.abc import Mapping

from logwitness.base.record import FIELD, RECEIPT, Record
from logwitness.base.streams import Bools
from logwitness.stores.backends import Backend
from logwitness.stores.ledger import ERASED, Ledger
from logwitness.stores.parts import Reply, size_of
from logwitness.stores.store import RunningStore
from logwitness.stores.topology import Topology


class _ErasableStore(RunningStore):
    """A backend cannot remove single records, so those that are due to be erased are kept out of it meanwhile."""

    def __init__(self, name: str, backend: Backend, ledger: Ledger, due: Mapping[str, bytearray]) -> None:
        super().__init__(name, backend, ledger)
        self._due = due
        self._kept_out: dict[int, list[Record]] = defaultdict(list)

    def offer(self, batch: list[Record]) -> Reply:
        others = []
        for record in batch:
            due = self._due.get(record.name) if record.kind in (FIELD, RECEIPT) else None
            if due and due[episode := int(record.episode)]:
                self._kept_out[episode].append(record)
                self.used_bytes += record.size if self.metered else 0
            else:
                others.append(record)
        return super().offer(others)

    def erase(self, episode: int) -> None:
        records = self._kept_out.pop(episode, [])
        self.ledger.drop(records, self.name, ERASED)
        self.used_bytes -= size_of(records) if self.metered else 0

    def forget(self, cause: str, *, disk_too: bool) -> None:
        while disk_too and self._kept_out:
            self.ledger.drop(self._kept_out.popitem()[1], self.name, cause)
        super().forget(cause, disk_too=disk_too)

    def close(self) -> None:
        """An episode that has not ended leaves its records where they are."""
        for records in self._kept_out.values():
            super().offer(records)
        super().close()


class Erasures:
    def __init__(self, topology: Topology, planned: Mapping[str, Bools]) -> None:
        """`planned` has, for each role that ever erases, the episodes in which it does."""
        self._due = {role: bytearray(flags.tobytes()) for role, flags in planned.items()}
        self._reach = {role: topology.erasable_by(role) for role in planned}
        self._stores: list[_ErasableStore] = []

    def make_store(self, name: str, backend: Backend, ledger: Ledger) -> RunningStore:
        due = {role: flags for role, flags in self._due.items() if name in self._reach[role]}
        if not due:
            return RunningStore(name, backend, ledger)
        self._stores.append(_ErasableStore(name, backend, ledger, due))
        return self._stores[-1]

    def carry_out(self, episode: int) -> None:
        for flags in self._due.values():
            flags[episode] = False
        for store in self._stores:
            store.erase(episode)
