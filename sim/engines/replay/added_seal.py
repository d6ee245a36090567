"""The seal that a replay puts on a trace that has none. It proves the trace complete, and settles no order."""

import math
from bisect import bisect_left
from collections import defaultdict
from typing import NamedTuple

from msgspec.structs import replace

from logwitness.auditor.readers.redaction import USUAL_REDACTION
from logwitness.auditor.traces.from_records import step_of
from logwitness.auditor.traces.holes import Found
from logwitness.auditor.traces.pairing import paired
from logwitness.auditor.traces.stated_times import stretch_to_stated_times
from logwitness.auditor.traces.steps import Step, before
from logwitness.base.record import END, Id, Record, body_of
from logwitness.seal.chain import END_RECORDS, TEAM, OutlinedChain, label


class _Numbered(NamedTuple):
    number: int
    step: Step


def with_a_seal(records: list[Record]) -> list[Record]:
    """Put one seal on the episode, as if it had travelled with the work."""
    chain, numbered = OutlinedChain(TEAM), dict[Id, Record]()
    in_seal_order = sorted(records, key=_has_no_place)
    for record, lag in zip(in_seal_order, _lags(in_seal_order), strict=True):
        seq, prev = chain.advance(label(record.kind, record.name, lag))
        numbered[record.id] = replace(record, writer=TEAM, seq=seq, prev=prev, lag=lag)
    sealed = [numbered[record.id] for record in records]
    if any(record.lag for record in sealed):  # A start tells a reader that this log's steps can overlap.
        sealed = [replace(record, start=record.start or 0.0) for record in sealed]
    for _ in range(END_RECORDS if records else 0):
        seq, prev, outline = chain.end()
        end = Record(f"end{seq}", sealed[-1].episode, "", END, time=sealed[-1].time, start=sealed[-1].start)
        sealed.append(replace(end, writer=TEAM, seq=seq, prev=prev, body={"outline": outline}))
    return sealed


def _has_no_place(record: Record) -> bool:
    """Such a record may overlap every other. Numbered first, it would make them all reach back over each other."""
    return record.time is None and not record.position


def _lags(records: list[Record]) -> list[int]:
    """Count, for each record, how many places back the first one is that was not surely over when it began."""
    steps = [step_of(record, body_of(record), None, USUAL_REDACTION) for record in records]
    found: list[Found] = list(zip(records, steps, strict=True))
    paired(found)  # This lets each call of a chat last until its result.
    stretch_to_stated_times(found)

    # Only a step that outlasts all before it can be that first one. Steps compare well within a lane and a clock.
    outlasting: dict[tuple[object, bool], list[_Numbered]] = defaultdict(list)
    lags = []
    for number, step in enumerate(steps):
        unfinished = (_first_unfinished(earlier, step) for earlier in outlasting.values())
        lags.append(max((number - each.number for each in unfinished if each), default=0))
        own = outlasting[step.lane, math.isfinite(step.end)]
        if not own or (step.end, step.last) > (own[-1].step.end, own[-1].step.last):
            own.append(_Numbered(number, step))
    return lags


def _first_unfinished(earlier: list[_Numbered], step: Step) -> _Numbered | None:
    """The earlier steps are in the order of their ends."""
    index = bisect_left(earlier, True, key=lambda each: not before(each.step, step))
    return earlier[index] if index < len(earlier) else None
