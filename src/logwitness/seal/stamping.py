"""Seals on flat records, for simulated agents and for replay. One seal travels with an episode through its roles."""

from collections.abc import MutableMapping
from functools import cache
from typing import Any

from logwitness.base.record import CHATTER, END
from logwitness.seal.chain import END_RECORDS, TEAM, Chain, label

_CLOSED = (END,) * END_RECORDS
_label = cache(label)  # Simulated agents have few names.


class RecordSealer:
    """`stamp` is a structlog processor for events that are the fields of a record."""

    def __init__(self) -> None:
        self._chains: dict[object, Chain] = {}

    def stamp(self, _logger: object, _method: str, event: MutableMapping[str, Any]) -> MutableMapping[str, Any]:
        kind, episode = event["kind"], event["episode"]
        if kind != CHATTER:
            chain = self._chains.get(episode) or self._chains.setdefault(episode, Chain(TEAM))
            event["writer"] = TEAM
            event["seq"], event["prev"] = chain.advance(_label(kind, event["name"]))
            if kind == END and chain.prev == _CLOSED:
                del self._chains[episode]
        return event
