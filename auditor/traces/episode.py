"""One episode put together from its records: copies merged, calls paired with results, and every sign of loss."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec.structs import replace

from logwitness.auditor.readers.reading import UnattributedDamage
from logwitness.auditor.traces.holes import Found, doubt, noted_hole, with_holes
from logwitness.auditor.traces.pairing import paired
from logwitness.auditor.traces.steps import Step
from logwitness.base.record import CHATTER, END, HOLE, META, TOOL, Record, body_of
from logwitness.seal.verify import contradicted, find_holes, linked


@dataclass
class Episode:
    name: str
    steps: list[Step]
    """They are in the best order known. `steps.before` says what is certain."""
    doubts: list[Step] = field(default_factory=list)
    """Where records could have been lost without a sign. Empty if the episode is sealed."""
    attributes: dict[str, Any] = field(default_factory=dict)
    records: int = 0

    @property
    def holes(self) -> list[Step]:
        return [step for step in self.steps if step.lost]

    def doubted(self) -> "Episode":
        """Give the same episode with a hole wherever records could have been lost without a sign."""
        tail = [each for each in self.doubts if each.lane is not None]
        steps = [*(each for each in self.doubts if each.lane is None), *self.steps, *tail]
        return Episode(self.name, steps, [], self.attributes, self.records)


def vanished(name: str) -> Episode:
    return Episode(name, [Step(None, lost="it is on the roster, and none of its records survived")])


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
    contents = {
        source: {
            (r.id, r.kind, r.name, repr(body_of(r).get("args")), body_of(r).get("text")) for r in own if r.kind != HOLE
        }
        for source, own in documents.items()
    }
    kept: list[int] = []
    for source in sorted(contents, key=lambda source: -len(contents[source])):
        if not any(contents[source] <= contents[other] for other in kept):
            kept.append(source)
    if join and len(kept) > 1:
        yield name, [*loose, *(replace(r, id=f"{source}/{r.id}") for source in kept for r in documents[source])]
        return
    for index, source in enumerate(sorted(kept), start=1):
        yield (name, documents[source] + loose) if index == 1 else (f"{name}#{index}", documents[source])


def assemble(
    name: str, records: list[Record], unattributed: UnattributedDamage | None = None, *, one_turn_each: bool = False
) -> Episode:
    ordered, unattributed = in_order(records), unattributed or UnattributedDamage()
    chains: dict[str, list[Record]] = defaultdict(list)
    for record in ordered:
        if record.writer is not None:
            chains[record.writer].append(record)
    for chain in chains.values():
        chain.sort(key=lambda record: record.seq or 0)
    if altered := {record.id for chain in chains.values() for record in contradicted(chain)}:
        return assemble(name, [r for r in ordered if r.id not in altered], unattributed, one_turn_each=one_turn_each)
    if len(chains) == 1 and all(record.writer or record.kind in (META, HOLE) for record in ordered):
        ordered.sort(key=lambda record: record.seq or 0)

    episode = Episode(name, [], records=sum(record.kind not in (META, HOLE) for record in ordered))
    unsealed = [record for record in ordered if record.writer is None and record.kind not in (META, HOLE)]
    roles, orphans = ancestry(ordered)
    found: list[Found] = []
    for record in ordered:
        if record.kind == META:
            episode.attributes |= body_of(record).get("attributes") or {}
        elif record.kind == HOLE:
            if unsealed or not chains or record.source > 0:  # A seal tells its own holes, and more exactly.
                found.append(Found(record, noted_hole(record)))
        elif record.kind != END:
            role = roles.get(record.id, record.role) if record.start else record.role or None
            found.append(Found(record, _step(record, role)))

    holes = find_holes(chains)
    episode.steps = paired(with_holes(found, chains, holes, one_turn_each) if holes else found)

    signs = [f"the parent of {record.name or record.kind} is missing" for record in orphans if record.writer is None]
    if any(record.source <= 0 for record in unsealed):
        signs += filter(None, [unattributed.line or unattributed.bulk])
    if any(record.source <= 0 for record in ordered):
        signs += filter(None, [unattributed.step])
    episode.steps[:0] = [Step(None, lost=sign) for sign in dict.fromkeys(signs)]
    if unsealed or not chains or (orphans and not holes) or not linked(chains, after_bulk_loss=bool(unattributed.bulk)):
        episode.doubts = [doubt(unsealed)]
    _number(episode.steps)
    return episode


def in_order(records: list[Record]) -> list[Record]:
    """Drop copies, and sort by time and then by place in the source, so that the order of arrival does not matter."""
    unique = {record.id: record for record in reversed(records) if record.kind != CHATTER}
    return sorted(
        unique.values(),
        key=lambda r: (r.time or 0.0, r.source, r.position, r.kind != HOLE, r.seq or 0, r.kind == TOOL, str(r.id)),
    )


class Ancestry(NamedTuple):
    agents: dict[Any, str | None]
    """For each span that names no agent, the agent of its nearest ancestor that does."""
    orphans: list[Record]
    """The spans whose parent is missing."""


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
    return Ancestry(roles, orphans)


def _step(record: Record, role: str | None) -> Step:
    body = body_of(record)
    step = Step(
        record.kind, record.name, role, record.ok, body.get("args"), body.get("text"), body.get("attributes") or {}
    )
    if record.writer is not None:
        step.lane, step.last = record.writer, record.seq or 0
        step.first = step.last - record.lag
    elif record.position:
        # What a message says comes before the calls that it makes.
        step.lane, step.first = record.source, record.position + (0.25 if record.kind == TOOL else 0)
        step.last = step.first
    if record.time is not None:
        step.start, step.end = record.time if record.start is None else record.start, record.time
    if record.source > 0 and record.position and record.writer is None:
        step.number = record.position
    return step


def _number(steps: list[Step]) -> None:
    """Steps that their source does not number take their seal's numbers, or are counted for as long as that is sure."""
    lanes = {step.lane for step in steps}
    if len(lanes) == 1 and isinstance(next(iter(lanes)), str):
        for step in steps:
            step.number = step.number or (int(step.last) if step.kind is not None else None)
    elif not any(step.number for step in steps):
        for number, step in enumerate((step for step in steps if step.kind is not None), start=1):
            step.number = number
