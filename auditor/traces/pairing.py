"""A chat's calls matched with their results."""

import math
from collections import defaultdict

from logwitness.auditor.traces.holes import Found
from logwitness.auditor.traces.steps import Step
from logwitness.base.record import RESULT, TOOL, body_of

_BEFORE_A_RESULT = 0.75
"""A call lasts until its result comes, so it overlaps the calls of the message before that. This is where those are."""


def paired(found: list[Found]) -> list[Step]:
    """Give each call of a chat the next result that fits it. One without the other is a sign of loss."""
    steps: list[Step] = []
    waiting: dict[Step, str | None] = {}
    by_id: dict[str | None, dict[Step, str | None]] = defaultdict(dict)
    by_order: dict[Step, str] = {}
    last_hole = -math.inf
    for record, step in found:
        if record is None:
            if step.kind in (None, TOOL, RESULT) and step.lane is not None:
                last_hole = step.last
        elif step.kind == TOOL and "call" in (body := body_of(record)):
            call_id = body["call"]
            waiting[step] = by_id[call_id][step] = call_id
        elif step.kind == RESULT:
            call_id = body_of(record).get("call")
            call = _call_of(step, call_id, by_id[call_id] if call_id and not by_id[None] else waiting)
            # Ids get reused, so past a hole in a seal the result may be that of a call that was lost.
            if call and last_hole < call.first:
                if not (call_id and waiting[call]):
                    by_order[call] = step.name
                del by_id[waiting.pop(call)][call]
                call.ok, call.text, call.only_returned = step.ok, step.text, step.only_returned
                if isinstance(call.lane, int) and call.lane == step.lane:
                    call.last = max(call.last, step.first - _BEFORE_A_RESULT)
            elif record.writer is None:
                steps.append(_beside(step, f"a result of {step.name or 'a tool'} has no call", -0.5))
        steps.append(step)
    unanswered = {call for call in waiting if not isinstance(call.lane, str)}
    if not unanswered:
        return steps
    _forget_ambiguous_results(by_order, unanswered)
    with_signs = []
    for step in steps:
        with_signs.append(step)
        if step in unanswered:
            step.last = math.inf  # Its result may have come after any later step.
            with_signs.append(_beside(step, f"a call of {step.name} has no result", 0.5))
    return with_signs


def _forget_ambiguous_results(by_order: dict[Step, str], unanswered: set[Step]) -> None:
    """`by_order` has the calls that got a result without an id, with the tool that it named. It may be another's."""
    lacking = {(call.lane, call.first, name) for call in unanswered for name in ("", call.name)}
    for call, name in by_order.items():
        if (call.lane, call.first, name) in lacking:
            call.ok = call.text = None


def _call_of(result: Step, call_id: str | None, waiting: dict[Step, str | None]) -> Step | None:
    """Choose, of the calls that fit, the first of the latest message."""
    chosen = None
    for call, own_id in reversed(waiting.items()):
        if chosen and call.first != chosen.first:
            break
        if own_id == call_id if own_id and call_id else result.name in ("", call.name):
            chosen = call
    return chosen


def _beside(step: Step, why: str, offset: float) -> Step:
    return Step(None, lost=why, lane=step.lane, first=step.first + offset, last=step.first + offset)
