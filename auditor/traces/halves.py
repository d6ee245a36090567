"""Calls that are told twice: by a line when they start and another when they end, or by one span inside another."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from logwitness.auditor.readers.phases import ENDS, STARTS
from logwitness.auditor.traces.agents import ancestors
from logwitness.auditor.traces.holes import Found
from logwitness.auditor.traces.steps import Step
from logwitness.base.record import EVENT, TOOL, Record, body_of


@dataclass
class HalvesSurvey:
    """Whether the traces write a call on two lines. A lost line may then be either, whatever its own episode shows."""

    _announces_starts: bool = False
    _may_start: set[str] = field(default_factory=set)
    _may_end: set[str] = field(default_factory=set)
    """The tools that have a line which looks like a start, and those that have one which looks like an end."""

    def add(self, line: Record) -> None:
        body = body_of(line)
        phase, has_id, has_args = body.get("phase"), "call_id" in body, body.get("args") is not None
        has_outcome = line.ok is not None or body.get("text") is not None
        if phase == STARTS:
            self._announces_starts = True
        elif phase == ENDS or (has_outcome and (has_id or not has_args)):
            self._may_end.add(line.name)
        elif not has_outcome and (has_id or has_args):
            self._may_start.add(line.name)

    def take_in(self, later: "HalvesSurvey") -> None:
        self._announces_starts |= later._announces_starts
        self._may_start |= later._may_start
        self._may_end |= later._may_end

    @property
    def shows_any(self) -> bool:
        return self._announces_starts or not self._may_start.isdisjoint(self._may_end)


@dataclass
class _Group:
    """The lines of one call, or of calls of one tool that ran at once and that nothing tells apart."""

    has_id: bool
    starts: list[Step] = field(default_factory=list)
    ends: list[Step] = field(default_factory=list)
    args: dict[str, Any] | None = None
    is_one_call: bool = True
    announced: bool = False
    """Whether a line says in so many words that it is a start."""

    @property
    def is_over(self) -> bool:
        return len(self.ends) >= (1 if self.is_one_call else len(self.starts))

    def fits(self, step: Step) -> bool:
        return step.args is None or self.args is None or step.args == self.args

    def add_start(self, step: Step, *, announced: bool) -> None:
        self.is_one_call &= not self.starts or (self.has_id and self.fits(step))
        self.args = self.args if step.args is None else step.args
        self.announced |= announced
        self.starts.append(step)

    def may_end_with(self, step: Step, *, says_it_ends: bool) -> bool:
        if self.is_over:
            return self.has_id and step.args is None
        if self.is_one_call and not self.fits(step):
            return False
        return self.has_id or self.announced or says_it_ends or (self.args is not None and step.args is None)


class _Halves:
    """An episode's lines, sorted into groups as they come."""

    def __init__(self) -> None:
        self.groups: list[_Group] = []
        self.lone_ends: list[Step] = []
        self.lost_lines: list[Step] = []
        self.shows_a_half = False
        """Whether some line says that it is a start, or that it is an end and has no arguments."""
        self._latest: dict[tuple[str | None, str | None], dict[str, _Group]] = defaultdict(dict)

    def add_hole(self, hole: Step) -> None:
        """Past a hole in a seal, an end may be that of a start that was lost."""
        self.lost_lines.append(hole)
        self._latest.clear()

    def add(self, step: Step, phase: str | None, call_id: str | None) -> None:
        by_tool = self._latest[call_id, None if call_id else step.role]
        if step.kind == EVENT:  # It names no tool, so its id must point to a single one.
            running = [group for group in by_tool.values() if not group.is_over]
            if len(running) == 1 and phase != STARTS and (phase == ENDS or step.text is not None):
                running[0].ends.append(step)
            return
        self.shows_a_half |= phase == STARTS or (phase == ENDS and step.args is None)
        group = by_tool.get(step.name)
        if phase == STARTS or (phase != ENDS and step.ok is None and step.text is None):
            if group is None or group.is_over:
                group = by_tool[step.name] = _Group(has_id=bool(call_id))
                self.groups.append(group)
            group.add_start(step, announced=phase == STARTS)
        elif group and group.may_end_with(step, says_it_ends=phase == ENDS):
            group.ends.append(step)
        elif phase == ENDS or step.args is None:
            self.lone_ends.append(step)


def join_halves(steps: list[Step], found: list[Found], *, expected: bool) -> list[Step]:
    """Make one step of each call's start and end.

    Where it cannot be told which end is whose, or one half is missing, the lines stay apart, and each is taken to last
    as long as it may have. Halves are `expected` if the traces show them anywhere.
    """
    halves = _Halves()
    for record, step in found:
        if record is None:
            if step.kind in (None, TOOL):
                halves.add_hole(step)
        elif record.source < 0 and not record.start and not step.doubtful and "place" not in body_of(record):
            call_id = body_of(record).get("call_id")
            if step.kind == TOOL or (step.kind == EVENT and call_id):
                halves.add(step, body_of(record).get("phase"), call_id)
    may_have_lost_one = halves.lost_lines and (expected or halves.shows_a_half)
    if not may_have_lost_one and not any(group.ends for group in halves.groups):
        return steps

    in_place_of: dict[Step, list[Step]] = {}
    for group in halves.groups:
        if group.ends:
            _stretch(group)
        if group.ends and group.is_one_call:
            in_place_of |= _joined(group)
        elif not group.is_over and (group.announced or halves.lost_lines):
            for step in group.starts:
                step.last = step.end = math.inf
    for step in (*halves.lone_ends, *halves.lost_lines):
        step.first = step.start = -math.inf
    for step in halves.lost_lines:
        step.last = step.end = math.inf
    return [each for step in steps for each in in_place_of.get(step, [step])]


def _stretch(group: _Group) -> None:
    """Let each line that names the tool last from the first start to the last end."""
    first, last = group.starts[0], group.ends[-1]
    for step in (*group.starts, *(end for end in group.ends if end.kind == TOOL)):
        step.start, step.first = first.start, first.first if step.lane == first.lane else -math.inf
        step.end, step.last = last.end, last.last if step.lane == last.lane else math.inf


def _joined(group: _Group) -> dict[Step, list[Step]]:
    """Give what stands in the place of each line: the whole call where it ended, and nothing where it started."""
    first = group.starts[0]
    in_place_of: dict[Step, list[Step]] = {step: [] for step in group.starts}
    for end in group.ends:
        call = replace(
            first,
            role=first.role or end.role,
            args=end.args if group.args is None else group.args,
            ok=end.ok,
            text=end.text,
            attributes=(first.attributes or {}) | (end.attributes or {}),
        )
        in_place_of[end] = [call] if end.kind == TOOL else [call, end]
    return in_place_of


def doubt_nested_successes(found: list[Found], spans: dict[Any, Record]) -> None:
    """A span inside one of the same tool is the same call, or one try of it. If one failed, the other is in doubt."""
    calls = {record.id: (record, step) for record, step in found if record and record.kind == TOOL}
    if all(record.ok is not False for record, _ in calls.values()):
        return
    for inner, inner_step in calls.values():
        for outer in ancestors(inner, spans):
            if outer.id in calls and outer.name == inner.name and {outer.ok, inner.ok} == {True, False}:
                (inner_step if inner.ok else calls[outer.id][1]).ok = None
