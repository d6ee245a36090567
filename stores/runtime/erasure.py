"""A skipper that erases the records about its duty, as its episode ends.

It takes the fields and receipts that are then in the stores which its route can lead to, whether those are up or not.
It does not take what is in an append-only store or in any other, nor what arrives later.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping

from logwitness.base.record import FIELD, RECEIPT, Record
from logwitness.base.streams import Bools
from logwitness.stores.backends import Backend
from logwitness.stores.ledger import ERASED, Ledger
from logwitness.stores.parts import Answer, episodes_of, size_of
from logwitness.stores.store import RunningStore
from logwitness.stores.topology import Topology


class _ErasableStore(RunningStore):
    """A backend cannot remove single records, so those that are due to be erased are kept out of it meanwhile."""

    def __init__(self, name: str, backend: Backend, ledger: Ledger, due: Mapping[str, bytearray]) -> None:
        super().__init__(name, backend, ledger)
        self._due = due
        self._kept_out: dict[int, list[Record]] = defaultdict(list)
        self._not_flushed: Counter[int] = Counter()
        """For each episode, how many of the last of those records came since the last flush."""

    def offer(self, batch: list[Record]) -> Answer:
        others, kept_out = [], []
        for record in batch:
            due = self._due.get(record.name) if record.kind in (FIELD, RECEIPT) else None
            if due and due[int(record.episode)]:
                kept_out.append(record)
            else:
                others.append(record)
        reply = super().offer(others)  # Any flush that is due comes first.
        for episode, record in zip(episodes_of(kept_out), kept_out, strict=True):
            self._kept_out[episode].append(record)
            self._not_flushed[episode] += 1
            self.used_bytes += record.size if self.metered else 0
        return reply

    def erase(self, episode: int) -> None:
        self._drop(self._kept_out.pop(episode, []), ERASED)
        self._not_flushed.pop(episode, None)

    def wipe(self, cause: str) -> None:
        while self._kept_out:
            self._drop(self._kept_out.popitem()[1], cause)
        super().wipe(cause)

    def lose_unflushed(self, cause: str, ran_until_s: float) -> None:
        super().lose_unflushed(cause, ran_until_s)
        while self._not_flushed:
            episode, count = self._not_flushed.popitem()
            self._drop(self._kept_out[episode][-count:], cause)
            del self._kept_out[episode][-count:]

    def flush(self) -> None:
        self._not_flushed.clear()
        super().flush()

    def _drop(self, records: list[Record], cause: str) -> None:
        self.ledger.drop(records, self.name, cause)
        self.used_bytes -= size_of(records) if self.metered else 0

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
