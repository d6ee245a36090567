"""What the surviving seals of an episode show to be missing."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from logwitness.base.record import END, HANDOFF, TAKEOVER, Record, body_of
from logwitness.seal.chain import TEAM, label, read_label, role_of


class Hole(NamedTuple):
    """Records that were written and did not survive."""

    why: str
    writer: str | None = None
    """The seal in which it lies; None if it could lie anywhere."""
    first: float = 0
    last: float = math.inf
    """The numbers that are missing; no end if the seal's end is missing too."""
    kind: str | None = None
    """It is known if a later record named it. The hole is then one record."""
    name: str = ""
    lag: int = 0
    role: str | None = None

    @property
    def open(self) -> bool:
        """Whether it may hide hand-offs, and so whole turns of any role."""
        return self.last == math.inf


def find_holes(chains: dict[str, list[Record]]) -> list[Hole]:
    """List what is missing. `chains` holds each writer's surviving records, in order and without copies."""
    holes = []
    for writer, records in chains.items():
        within = list(_within(writer, records))
        holes += within if records[-1].kind == END else [*within, _lost_end(writer, records, within)]
    ends = {writer: records[-1] for writer, records in chains.items() if records[-1].kind == END}
    links = Counter(link for end in ends.values() for link in _links(end))
    if len(ends) == len(chains):  # Otherwise the other half of a link may be in an end that is already a hole.
        for link in links:
            role = link[1:].rpartition(":")[0]
            if link[0] == "+" and f"-{link[1:]}" not in links:
                holes.append(Hole(f"work was handed to {role or 'a role'}, and no log shows it being taken over"))
            elif link[0] == "-" and f"+{link[1:]}" not in links:
                holes.append(Hole(f"{role or 'a role'} took work over, and no log shows who handed it on"))
    return holes


def linked(chains: dict[str, list[Record]], *, after_bulk_loss: bool) -> bool:
    """Say whether the turns vouch for one another. Those that no hand-off ties together can vanish without a sign."""
    loose = [records for records in chains.values() if records[-1].kind == END and not _links(records[-1])]
    return not loose or (len(chains) == 1 and not after_bulk_loss)


def contradicted(chain: Sequence[Record]) -> Iterator[Record]:
    """List the records that are not what the next one says they were, having lost a key. They count as lost."""
    for record, following in pairwise(chain):
        gap = (following.seq or 0) - (record.seq or 0)
        if 0 < gap <= len(following.prev) and following.prev[-gap] not in (
            "",
            label(record.kind, record.name, record.lag),
        ):
            yield record


def _lost_end(writer: str, records: list[Record], within: list[Hole]) -> Hole:
    """The list of hand-offs went with the end. If there may have been any, what is missing could lie anywhere."""
    role, last = role_of(writer), records[-1].seq or 0
    kinds = {record.kind for record in records} | {hole.kind for hole in within}
    only_later = writer == TEAM or not kinds & {HANDOFF, TAKEOVER, None}
    return Hole(f"{_whose(role)} has no end after record {last}", writer if only_later else None, last + 1, role=role)


def _whose(role: str | None) -> str:
    return f"{role}'s log" if role else "the log"


def _links(end: Record) -> list[str]:
    links = body_of(end).get("links")
    return [link for link in links if isinstance(link, str) and link] if isinstance(links, list) else []


def _within(writer: str, records: Sequence[Record]) -> Iterator[Hole]:
    role, seen = role_of(writer), 0
    whose = _whose(role)
    for record in records:
        seq = record.seq or 0
        if seq > seen + 1:
            named = dict(zip(range(seq - 1, seen, -1), reversed(record.prev), strict=False))
            if (unnamed := seq - len(named) - 1) > seen:
                numbers = f"record {unnamed}" if unnamed == seen + 1 else f"records {seen + 1} to {unnamed}"
                yield Hole(f"{whose} lacks {numbers}", writer, seen + 1, unnamed, role=role)
            for number, text in sorted(named.items()):
                kind, name, lag = read_label(text)
                if kind != END:
                    yield Hole(f"{whose} lacks record {number}", writer, number, number, kind or None, name, lag, role)
        seen = seq
