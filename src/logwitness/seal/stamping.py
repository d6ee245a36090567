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
    """`stamp` is a structlog processor for events that are the fields of a record."""

    def __init__(self) -> None:
        self._chains: dict[object, Chain] = {}

    def stamp(self, _logger: object, _method: str, event: Event) -> Event:
        kind, episode = event["kind"], event["episode"]
        if kind != CHATTER:
            chain = self._chains.get(episode) or self._chains.setdefault(episode, Chain(TEAM))
            event["writer"] = TEAM
            event["seq"], event["prev"] = chain.advance(_label(kind, event["name"]))
            if kind == END and chain.prev == _CLOSED:
                del self._chains[episode]
        return event


class StepSealer:
    """Like `RecordSealer`, but each end has an outline, and a later record of the same replica carries a copy of it."""

    def __init__(self) -> None:
        self._chains: dict[object, OutlinedChain] = defaultdict(lambda: OutlinedChain(TEAM))
        self._copies: dict[object, WaitingCopies[dict[str, Any]]] = defaultdict(WaitingCopies)

    def stamp(self, _logger: object, _method: str, event: Event) -> Event:
        chain, copies = self._chains[event["episode"]], self._copies[event["role"], event["replica"]]
        event["writer"] = TEAM
        if event["kind"] != END:
            event["seq"], event["prev"] = chain.advance(_label(event["kind"], event["name"]))
        else:
            event["seq"], event["prev"], outline = chain.end()
            event["body"] = {"outline": outline}
            if chain.has_both_ends:
                copies.add(dict(event))
                del self._chains[event["episode"]]
        if copy := copies.for_next_record():
            event["body"] = event.get("body", {}) | {CARRIES: copy}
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
