"""An agent that sends the copy of each outline straight to a store of its own, in place of a later record."""

from msgspec.structs import replace

from logwitness.base.record import CARRIES, Record, body_of, is_last_end
from logwitness.stores.parts import Answer, Checked, Part, down_since_s


class OutlinesApart(Checked):
    """The copy is sent once, and the agent does not wait for it. To the ledger it is one more copy of the end."""

    def __init__(self, route: Part, store: Part) -> None:
        self.route, self.store = route, store

    def down_since_s(self, at_s: float) -> float:
        return down_since_s(self.route, at_s)

    def offer(self, batch: list[Record]) -> Answer:
        batch = [_without_a_copy(record) if CARRIES in body_of(record) else record for record in batch]
        if ends := list(filter(is_last_end, batch)):
            self.store.offer(ends)
        return self.route.offer(batch)


def _without_a_copy(record: Record) -> Record:
    return replace(record, body={key: value for key, value in record.body.items() if key != CARRIES} or None)
