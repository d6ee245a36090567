"""Seals on flat records, for simulated agents. One seal travels with an episode through its roles."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, MutableMapping
from functools import cache
from typing import Any

import msgspec

from logwitness.base.record import CARRIES, CHATTER, END, Record, body_of
from logwitness.seal.chain import END_RECORDS, TEAM, Chain, OutlinedChain, label
from logwitness.seal.outline import WaitingCopies

Event = MutableMapping[str, Any]

_CLOSED = (END,) * END_RECORDS
_label = cache(label)  # Simulated agents have few names.


class RecordSealer:
    """`stamp` is a structlog processor for events that are records."""

    def __init__(self) -> None:
        self._chains: dict[object, Chain] = {}

    def stamp(self, _logger: object, _method: str, event: Event) -> Event:
        record: Record = event["event"]
        kind, episode = record.kind, record.episode
        if kind != CHATTER:
            chain = self._chains.get(episode) or self._chains.setdefault(episode, Chain(TEAM))
            record.writer = TEAM
            record.seq, record.prev = chain.advance(_label(kind, record.name))
            if kind == END and chain.prev == _CLOSED:
                del self._chains[episode]
        return event


class StepSealer:
    """Like `RecordSealer`, but each end has an outline, and a later record of the same replica carries a copy of it."""

    def __init__(self) -> None:
        self._chains: dict[object, OutlinedChain] = defaultdict(lambda: OutlinedChain(TEAM))
        self._copies: dict[object, WaitingCopies[dict[str, Any]]] = defaultdict(WaitingCopies)

    def stamp(self, _logger: object, _method: str, event: Event) -> Event:
        record: Record = event["event"]
        chain, copies = self._chains[record.episode], self._copies[record.role, record.replica]
        record.writer = TEAM
        if record.kind != END:
            record.seq, record.prev = chain.advance(_label(record.kind, record.name))
        else:
            record.seq, record.prev, outline = chain.end()
            record.body = {"outline": outline}
            if chain.has_both_ends:
                copies.add(msgspec.to_builtins(record))
                del self._chains[record.episode]
        if copy := copies.for_next_record():
            record.body = body_of(record) | {CARRIES: copy}
        return event


def with_carried_ends(records: Iterable[Record]) -> Iterator[Record]:
    """Yield the records, and each end of which one of them carries a sound copy."""
    for record in records:
        yield record
        if copy := body_of(record).get(CARRIES):
            try:
                yield msgspec.convert(copy, Record)
            except msgspec.ValidationError:
                continue
