"""Calls that are told twice: by a line when they start and another when they end, or by one span inside another."""

import math
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from logwitness.auditor.readers.phases import ENDS, STARTS
from logwitness.auditor.traces.holes import Found
from logwitness.auditor.traces.steps import Step
from logwitness.base.record import TOOL, Record, body_of


@dataclass
class _Running:
    """Calls of one tool that have started, and that nothing tells apart."""

    starts: list[Step] = field(default_factory=list)
    ends: list[Step] = field(default_factory=list)
    announced: bool = False
    """Whether the last of them says that it is a start."""


def join_halves(steps: list[Step], found: list[Found]) -> list[Step]:
    """Make one step of each call's start and end.

    Where it cannot be told which end is whose, or one half is missing, the lines stay apart, and each is taken to last
    as long as it may have.
    """
    running: dict[Hashable, _Running] = defaultdict(_Running)
    joined: set[Step] = set()
    lone_ends: list[Step] = []
    interrupted: list[_Running] = []
    has_ends = False
    for record, step in found:
        if not record and step.kind in (None, TOOL):  # Past a hole in a seal, an end may be that of a lost start.
            interrupted += running.values()
            running.clear()
        if not record or step.kind != TOOL or step.doubtful or record.source >= 0 or record.start:
            continue
        phase, call_id = body_of(record).get("phase"), body_of(record).get("call_id")
        key = (step.name, call_id, None if call_id else step.role)
        has_outcome = step.ok is not None or step.text is not None
        if phase == STARTS or not (phase == ENDS or has_outcome):
            running[key].starts.append(step)
            running[key].announced = phase == STARTS
        elif key in running and _may_end(running[key], step, has_id=bool(call_id), says_so=phase == ENDS):
            has_ends = True
            running[key].ends.append(step)
            if len(running[key].ends) == len(running[key].starts):
                joined.update(_close(running.pop(key)))
        elif phase == ENDS:
            lone_ends.append(step)
    if not has_ends:
        return steps
    for step in lone_ends:
        step.first = step.start = -math.inf
    for calls in (*interrupted, *running.values()):
        _close(calls)
        for step in calls.starts if calls.announced else ():
            step.last = step.end = math.inf
    return [step for step in steps if step not in joined]


def _may_end(calls: _Running, step: Step, *, has_id: bool, says_so: bool) -> bool:
    latest = calls.starts[-1]
    if len(calls.starts) == 1 and step.args not in (None, latest.args) and latest.args is not None:
        return False
    return has_id or calls.announced or (says_so and latest.args is not None and step.args is None)


def _close(calls: _Running) -> list[Step]:
    """Stretch each line over the time of them all. Give those that are now a part of another step."""
    if not calls.ends:
        return []
    first, last = calls.starts[0], calls.ends[-1]
    for step in calls.ends:
        step.start, step.first = first.start, first.first if step.lane == first.lane else -math.inf
    for step in calls.starts:
        step.end, step.last = last.end, last.last if step.lane == last.lane else math.inf
    if len(calls.starts) > 1:
        return []
    last.args = last.args if first.args is None else first.args
    last.role, last.number = first.role or last.role, first.number
    last.attributes = (first.attributes or {}) | (last.attributes or {})
    return [first]


def doubt_nested_successes(found: list[Found], spans: dict[Any, Record]) -> None:
    """A span inside one of the same tool is the same call, or one try of it. If one failed, the other is in doubt."""
    calls = {record.id: (record, step) for record, step in found if record and record.kind == TOOL}
    for inner, inner_step in calls.values():
        outer = spans.get(inner.parent)
        if outer and outer.id in calls and outer.name == inner.name and {outer.ok, inner.ok} == {True, False}:
            (inner_step if inner.ok else calls[outer.id][1]).ok = None
