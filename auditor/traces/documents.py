"""Chats, trajectories and parts of logs that share an id: copies of one another, or different things."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from msgspec.structs import replace

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.events import is_known_by_its_line
from logwitness.base.record import HOLE, Record, body_of


def separate_documents(name: str, records: list[Record], *, join: bool) -> Iterator[tuple[str, list[Record]]]:
    """Split the chats and trajectories that share an id. They are one episode only if one is a part of the other.

    With `join`, the user has said that the id names the episode, so they are its parts, in no known order.
    """
    documents: dict[int, list[Record]] = defaultdict(list)
    for record in records:
        documents[max(record.source, 0)].append(record)
    loose = documents.pop(0, [])
    if len(documents) < 2:
        yield name, records
        return
    kept = _not_contained_in_another({source: set(map(_content, own)) for source, own in documents.items()})
    if join and len(kept) > 1:
        yield name, [*loose, *(replace(r, id=f"{source}/{r.id}") for source in kept for r in documents[source])]
        return
    for index, source in enumerate(sorted(kept), start=1):
        yield (name, documents[source] + loose) if index == 1 else (f"{name}#{index}", documents[source])


def separate_repeats(records: list[Record]) -> list[Record]:
    """Equal lines with no time, at one place in two files, are copies only if one file has all that the other has."""
    if len({record.source for record in records}) < 2:
        return records
    lines: dict[int, set[Hashable]] = defaultdict(set)
    for record in filter(is_known_by_its_line, records):
        lines[record.source].add(record.id)
    if len(lines) < 2:
        return records
    kept = set(_not_contained_in_another(lines))
    return [
        replace(record, id=f"{record.source}/{record.id}") if is_known_by_its_line(record) else record
        for record in records
        if record.source in kept or not is_known_by_its_line(record)
    ]


def _content(record: Record) -> Hashable:
    """Holes do not count, except for what was not understood, in which two documents may differ."""
    body = body_of(record)
    if record.kind == HOLE:
        return record.id if body.get("remedy") == remedies.NOT_UNDERSTOOD else None
    return record.id, record.kind, record.name, repr(body.get("args")), body.get("text"), repr(body.get("mentions"))


def _not_contained_in_another(contents: dict[int, set[Hashable]]) -> list[int]:
    kept: list[int] = []
    holders: dict[Hashable, list[int]] = defaultdict(list)
    for content in contents.values():
        content.discard(None)
    for source in sorted(contents, key=lambda source: -len(contents[source])):
        # Whatever holds all of this document holds its rarest record.
        rivals = min((holders[item] for item in contents[source]), key=len, default=kept)
        if not any(contents[source] <= contents[other] for other in rivals):
            kept.append(source)
            for item in contents[source]:
                holders[item].append(source)
    return kept
