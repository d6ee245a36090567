"""What is missing from an episode, as steps: each with the little that is known of its kind, role and place."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict, deque

from logwitness.auditor.readers import remedies
from logwitness.auditor.traces.steps import Step
from logwitness.base.record import END, Record, body_of
from logwitness.seal.chain import role_of
from logwitness.seal.verify import Hole

Found = tuple[Record | None, Step]
"""A step and its record. A hole that a seal showed has none."""


def noted_hole(record: Record) -> Step:
    step = Step(None, lost=record.name, remedy=body_of(record).get("remedy", ""))
    if "place" in body_of(record):
        step.lane, step.first, step.last, step.start, step.end = record.body["place"]
        step.intact = record.body.get("intact", False)
    elif record.position:
        step.lane, step.first, step.last = record.source, record.position - 0.5, record.position - 0.5
    return step


def _sealed_hole(hole: Hole, chains: dict[str, list[Record]], one_turn_each: bool) -> Step:
    step = Step(hole.kind, hole.name, hole.role, lost=hole.why)
    if hole.open:
        # A lost hand-off may have started another turn of any role, unless the policy says that there are none.
        ended = {role_of(writer) or "" for writer, chain in chains.items() if chain[-1].kind == END}
        step.role, step.not_roles = None, frozenset(ended - {hole.role} if one_turn_each else ())
    if hole.writer is None:
        return step
    chain = chains[hole.writer]
    overlaps = hole.kind is None and chain[0].start is not None
    step.lane, step.first, step.last = hole.writer, 0 if overlaps else hole.first - hole.lag, hole.last
    earlier = bisect_left(chain, step.first, key=lambda record: record.seq or 0)
    later = bisect_right(chain, step.last, key=lambda record: record.seq or 0)
    if earlier and (time := chain[earlier - 1].time) is not None:
        step.start = math.nextafter(time, -math.inf)
    elif began := body_of(chain[-1]).get("outline", {}).get("began"):
        step.start = math.nextafter(began, -math.inf)
    if later < len(chain) and (time := chain[later].time) is not None:
        step.end = math.nextafter(time, math.inf)
    return step


def with_holes(
    found: list[Found], chains: dict[str, list[Record]], holes: list[Hole], one_turn_each: bool
) -> list[Found]:
    """Put each hole before the next step of its seal, or else at the end."""
    pending: dict[object, deque[Step]] = defaultdict(deque)
    for hole in sorted(holes, key=lambda hole: hole.last):
        pending[hole.writer].append(_sealed_hole(hole, chains, one_turn_each))
    merged: list[Found] = []
    for record, step in found:
        own = pending.get(step.lane) if step.lane is not None else None
        while own and own[0].last < step.last:
            merged.append((None, own.popleft()))
        merged.append((record, step))
    return merged + [(None, step) for own in pending.values() for step in own]


def unnoticed_loss(unsealed: list[Record]) -> Step:
    """Make the hole that stands for unnoticed loss. Where a format numbers its steps, that can only be the tail."""
    step = Step(None, lost="nothing proves the record complete", remedy=remedies.ASSUMED)
    if unsealed and all(record.seq is not None and record.source == unsealed[0].source > 0 for record in unsealed):
        step.lane, step.first = unsealed[0].source, unsealed[-1].position + 0.75
    return step
