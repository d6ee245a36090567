"""Which agent a span belongs to: the nearest one above it, unless the spans between suggest another."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from logwitness.base.record import EVENT, Record, body_of
from logwitness.seal.chain import role_of

_ANCESTORS_TRIED = 20


class Ancestry(NamedTuple):
    agents: dict[Any, str | None]
    """For each span that names no agent, the agent of its nearest ancestor that does."""
    orphans: list[Record]
    """The spans whose parent is missing."""
    spans: dict[Any, Record]
    """Each span, by the id that its children know it by."""


def ancestry(records: list[Record]) -> Ancestry:
    spans = {body_of(record).get("span", record.id): record for record in records if record.start or record.parent}
    roles: dict[Any, str | None] = {}
    for record in spans.values():
        path: dict[Any, None] = {}
        at: Record | None = record
        while at and not at.role and at.parent is not None and at.id not in roles and at.id not in path:
            path[at.id] = None
            at = spans.get(at.parent)
        roles |= dict.fromkeys(path, roles.get(at.id, at.role) if at else None)
    known = {record.id for record in records} | spans.keys()
    orphans = [record for record in spans.values() if record.parent is not None and record.parent not in known]
    return Ancestry(roles, orphans, spans)


def ancestors(record: Record, spans: dict[Any, Record]) -> Iterator[Record]:
    for _ in range(_ANCESTORS_TRIED):
        if record.parent not in spans:
            return
        yield (record := spans[record.parent])


def disputed(family: Ancestry, is_role_of_a_duty: Callable[[str], object]) -> set[Any]:
    """Give the spans whose agent no duty names, although they lie under a span that bears such a name.

    Frameworks differ in where they put the agent's name, and some put a placeholder where it should be.
    """
    under_a_role: dict[Any, bool] = {}
    for record in family.spans.values():
        path: dict[Any, None] = {}
        at, answer = family.spans.get(record.parent), False
        while at and at.id not in path:
            if at.id in under_a_role:
                answer = under_a_role[at.id]
                break
            path[at.id] = None
            if (answer := any(map(is_role_of_a_duty, _names_of(at)))) or at.role:
                break
            at = family.spans.get(at.parent)
        under_a_role |= dict.fromkeys(path, answer)
    return {
        record.id
        for record in family.spans.values()
        if (parent := family.spans.get(record.parent))
        and under_a_role[parent.id]
        and not is_role_of_a_duty(family.agents.get(record.id) or record.role)
        and not role_of(record.writer or "")
        and not (record.kind == EVENT and record.role)
    }


def _names_of(span: Record) -> list[str]:
    """A name that an attribute gave is taken whole. A span's own, such as `executor.run`, may hold one."""
    if span.kind != EVENT or span.role not in ("", span.name):
        return [span.role]
    return [span.name, span.name.rpartition(".")[0], span.name.partition(" ")[2], *re.split(r"[^\w-]+", span.name)]
