"""What a seal says of its turn besides the numbers. Sealers write plain data, which readers check by these types."""

from typing import Annotated

import msgspec

from logwitness.base.record import Record, body_of

SAMPLER = "sampler"
"""The provider's sampler may drop single spans before the sealer sees them."""
LIMITS = "limits"
"""The provider's limits on attributes have cut a hand-off, a take-over or a receipt."""
LATE = "late"
"""This sealer has seen work go on after its turn had ended, which nothing had announced."""
CROSSED = "crossed"
"""The turn ended while one that was opened inside it was still open, as turns in generators do."""

Number = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]


class Retries(msgspec.Struct, frozen=True):
    """How many retries one sealer has seen, so that any later end shows one that was lost whole."""

    sealer: str
    since: float
    """The time of the first."""
    count: Number


class Conversation(msgspec.Struct, frozen=True):
    key: str
    id: str
    number: Number = 0
    """Which of its traces this is, counted from 1, or 0 if that is not known."""


class Notes(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    # On any record

    doubts: tuple[str, ...] = ()
    """The conditions of a proof that the program is known to break."""
    tied: bool = False
    """Whether the turn has links that no record shows, and only its end lists."""
    pooled: bool = False
    """Whether it is a child's that works for a pool, and so may go on to jobs of other episodes."""
    limits: tuple[Number, ...] = ()
    """The lengths at which the provider cuts the values of attributes."""

    # On an end, and some of them on take-overs and receipts

    more: bool = False
    """Whether work of the turn goes on, so that further records and another end are to come."""
    failed: tuple[str, ...] = ()
    """The links of the attempts that failed."""
    conversations: tuple[Conversation, ...] = ()
    retries: Retries | None = None
    own_retries: tuple[Number, ...] = ()
    """Which of the counted retries are this turn's."""


_NONE = Notes()


def notes_of(record: Record) -> Notes:
    written = body_of(record).get("notes")
    return msgspec.convert(written, Notes) if written else _NONE
