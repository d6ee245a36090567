"""The fate of every record: stored, or lost at some place for some cause.

Each part tells the ledger when it drops a copy. A record counts as stored only if it is read back from a store,
and otherwise as lost where its last copy was dropped. So a part that only keeps a copy waiting may say so too, which
tells the sender what holds it up.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from logwitness.base.record import Record
from logwitness.base.streams import Bools, Ints
from logwitness.stores.parts import ids_of

_UNWRITTEN, _STORED, _UNDER_WAY, _FIRST_REASON = 0, 1, 2, 3
_BLOCK = 2**18

GAVE_UP = "gave_up"
"""The cause of a loss for which a sender ran out of retries."""
QUEUE_FULL = "queue_full"
"""The cause of a loss for which a hop had no room."""
EXPIRED = "expired"
"""The cause of the loss of a record that a hop held for longer than it may."""
ERASED = "erased"
"""The cause of the loss of a record that a skipper removed from a store."""
UNDELIVERED = "undelivered"
"""The cause of the loss of whatever was still on its way when the run ended."""


class Reason(NamedTuple):
    place: str
    cause: str
    because: "Reason | None" = None
    """What went wrong further down the line, and led to this."""

    @property
    def chain(self) -> list["Reason"]:
        """This reason and each one behind it."""
        return [self, *self.because.chain] if self.because else [self]

    def renamed(self, names: Mapping[str, str]) -> "Reason":
        """Give the same reason with other names for its places."""
        return Reason(names.get(self.place, self.place), self.cause, self.because and self.because.renamed(names))

    def __str__(self) -> str:
        return f"{self.cause} at {self.place}"


class RecordCounts(NamedTuple):
    """Each is an array with an entry for each episode."""

    lost: Ints
    written: Ints


class Ledger:
    def __init__(self, ids: int) -> None:
        self._fates: np.ndarray = np.zeros(ids, np.uint8)
        self._codes: dict[Reason, int] = {}
        self._reasons: dict[int, Reason] = {}
        self._unacknowledged: dict[Reason, bytearray] = {}

    def written(self, ids: ArrayLike) -> None:
        self._fates[np.asarray(ids, np.int64)] = _UNDER_WAY

    def follow(self, record: Record) -> None:
        """Forget what has happened to a record so far, so that `reason_for` tells of the attempt that begins now."""
        self._fates[int(record.id)] = _UNDER_WAY

    def reason_for(self, record: Record, behind: str) -> Reason | None:
        """Say why a copy of the record was last dropped or kept waiting, anywhere behind the given place."""
        reason = self._reasons.get(int(self._fates[int(record.id)]))
        while reason and any(each.place == behind for each in reason.chain):
            reason = reason.because
        return reason

    def drop(self, records: list[Record], place: str, cause: str, because: Reason | None = None) -> None:
        if records:
            self.drop_ids(ids_of(records), place, cause, because)

    def drop_ids(self, ids: Ints | list[int], place: str, cause: str, because: Reason | None = None) -> None:
        reason = Reason(place, cause, because)
        code = self._codes.setdefault(reason, _FIRST_REASON + len(self._codes))
        self._reasons[code] = reason
        if code >= 256**self._fates.itemsize:
            self._fates = self._fates.astype(np.uint32)
        self._fates[ids] = code

    def unacknowledged(self, records: list[Record], place: str, cause: str) -> None:
        """Note records that were taken although their writer was told otherwise, and so may be stored twice."""
        bits = self._unacknowledged.get(Reason(place, cause))
        if bits is None:
            bits = self._unacknowledged[Reason(place, cause)] = bytearray(len(self._fates) // 8 + 1)
        for number in ids_of(records):
            bits[number // 8] |= 1 << number % 8

    def duplicates(self) -> Iterator[tuple[Reason, Ints]]:
        for reason, bits in self._unacknowledged.items():
            yield reason, np.flatnonzero(np.unpackbits(np.frombuffer(bits, np.uint8), bitorder="little"))

    @property
    def was_written(self) -> Bools:
        return np.asarray(self._fates != _UNWRITTEN)

    def read_back(self, records: list[Record]) -> Ints:
        """Call once the run has ended, with everything that the stores still hold. It gives their ids."""
        ids = np.array(ids_of(records), np.int64)
        if not self._fates[ids].all():
            raise AssertionError("a store holds a record that nobody wrote")
        self._fates[ids] = _STORED
        return ids

    def losses(self) -> Iterator[tuple[Reason, Ints]]:
        """Yield the ids of the lost records, in blocks that share a reason."""
        for first in range(0, len(self._fates), _BLOCK):
            fates = self._fates[first : first + _BLOCK]
            if (fates == _UNDER_WAY).any():
                raise AssertionError("a record is neither stored nor accounted for")
            lost = np.flatnonzero(fates >= _FIRST_REASON)
            for code in np.flatnonzero(np.bincount(fates[lost])):
                yield self._reasons[int(code)], first + lost[fates[lost] == code]

    def count_by_episode(self, sum_by_episode: Callable[[Bools], Ints]) -> RecordCounts:
        """Count each episode's records. The function is given a flag for each id, and adds them up by episode."""
        return RecordCounts(sum_by_episode(self._fates > _STORED), sum_by_episode(self.was_written))
