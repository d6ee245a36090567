"""What the surviving records of one seal show to be missing from it."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from logwitness.base.record import END, HANDOFF, TAKEOVER, Record
from logwitness.seal.chain import TEAM, label, read_label, role_of
from logwitness.seal.notes import notes_of
from logwitness.seal.outline import outlined


class Hole(NamedTuple):
    """Records that were written and did not survive."""

    why: str
    writer: str | None = None
    """The seal in which it lies; None if it could lie anywhere."""
    first: float = 0
    last: float = math.inf
    """The numbers that are missing; no end if the seal's end is missing too."""
    kind: str | None = None
    """It is known if a later record or an outline named it. The hole is then one record."""
    name: str = ""
    lag: int = 0
    role: str | None = None

    @property
    def open(self) -> bool:
        """Whether it may hide hand-offs, and so whole turns of any role."""
        return self.last == math.inf


def holes_in(writer: str, chain: Sequence[Record]) -> list[Hole]:
    """List what is missing. `chain` holds the writer's surviving records in order."""
    within = list(_within(writer, chain)) if _has_gaps(chain) else []
    return within if chain[-1].kind == END else [*within, _lost_end(writer, chain, within)]


def contradicted(chain: Sequence[Record]) -> Iterator[Record]:
    """List the records that are not what later ones say they were, having lost a key. They count as lost."""
    if _has_gaps(chain):
        named = _labels(chain)
        said = [(record, named.get(record.seq or 0, "")) for record in chain]
    else:
        said = [(one, next_.prev[-1]) for one, next_ in pairwise(chain) if next_.prev and one.seq != next_.seq]
    return (record for record, text in said if text and text != label(record.kind, record.name, record.lag))


def whose(role: str | None) -> str:
    return f"{role}'s log" if role else "the log"


def _has_gaps(chain: Sequence[Record]) -> bool:
    return len({record.seq for record in chain}) != chain[-1].seq


def _labels(chain: Sequence[Record]) -> dict[int, str]:
    """Give what later records say of each number. If they disagree, the nearest is believed."""
    named: dict[int, str] = {}
    for record in reversed(chain):
        said = [*outlined(record).items(), *enumerate(record.prev, start=(record.seq or 0) - len(record.prev))]
        named.update((number, text) for number, text in said if text and number > 0)
    return named


def _lost_end(writer: str, chain: Sequence[Record], within: list[Hole]) -> Hole:
    """The list of links went with the end. If there may have been any, what is missing could lie anywhere."""
    role, last = role_of(writer), chain[-1].seq or 0
    kinds = {record.kind for record in chain} | {hole.kind for hole in within}
    only_later = writer == TEAM or not (kinds & {HANDOFF, TAKEOVER, None} or notes_of(chain[-1]).tied)
    return Hole(f"{whose(role)} has no end after record {last}", writer if only_later else None, last + 1, role=role)


def _within(writer: str, chain: Sequence[Record]) -> Iterator[Hole]:
    role, named = role_of(writer), _labels(chain)
    lacks, present = f"{whose(role)} lacks", {record.seq or 0 for record in chain}
    for before, number in pairwise([0, *sorted(present | named.keys())]):
        if (unnamed := number - 1) > before:
            numbers = f"record {unnamed}" if unnamed == before + 1 else f"records {before + 1} to {unnamed}"
            yield Hole(f"{lacks} {numbers}", writer, before + 1, unnamed, role=role)
        if number not in present:
            kind, name, lag = read_label(named[number])
            if kind != END:
                yield Hole(f"{lacks} record {number}", writer, number, number, kind, name, lag, role)
