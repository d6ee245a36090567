"""The step that a record stands for, and what the episode's other steps add to it."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.redaction import CUT, Redaction
from logwitness.auditor.traces.steps import Step
from logwitness.base.errors import quote
from logwitness.base.record import EVENT, MESSAGE, RESULT, TOOL, Record

_NESTED = ('{"', '["', "{'", "['")
"""How a name starts that was written as a list or an object."""
_ENUM = re.compile(r"<\w+\.\w+: .+>")
_NO_NAMES = ("", "unknown", "undefined", "None", "null")
_UNNAMED = ("a call does not say which tool it is of", remedies.UNNAMED)
_RARE_KEYS = frozenset(["talk", "cut", "unread", "doubt", "no_call", "script", "folder"])


def body_keys(records: list[Record]) -> set[str]:
    """Give the keys of all the bodies. They tell which checks an episode needs, and most need few."""
    return set().union(*[record.body for record in records if isinstance(record.body, dict)])


def step_of(record: Record, body: dict[str, Any], role: str | None, redaction: Redaction) -> Step:
    kind = record.kind
    role, nameless = _read_names(role, kind, record.name, redaction.hides)
    step = Step(kind, record.name, role, record.ok, body.get("args"), body.get("text"), body.get("attributes") or {})
    if record.start and kind in (EVENT, MESSAGE):
        step.may_talk = True
    if record.ok and (record.source > 0 or "span" in body):
        step.only_returned = "exited" not in body
    if nameless:
        step.name, (step.lost, step.remedy) = "", nameless
    if not _RARE_KEYS.isdisjoint(body):
        _add_doubts(step, body)

    if "place" in body:
        step.lane, step.first, step.last, step.start, step.end = body["place"]
        return step
    if record.writer is not None:
        step.lane, step.last = record.writer, record.seq or 0
        step.first = step.last - record.lag
    elif position := record.position:
        step.lane = record.source
        step.first = step.last = position + 0.25 if kind == TOOL else position  # A message comes before its calls.
        if record.source > 0:
            step.number = position
    if record.time is not None:
        step.start, step.end = record.time if record.start is None else record.start, record.time
        if "lasted" in body:
            step.start, step.end = min(step.start, body["lasted"][0]), max(step.end, body["lasted"][1])
    return step


@lru_cache(maxsize=4096)
def _read_names(
    role: str | None, kind: str, name: str, hides: Callable[[str], bool]
) -> tuple[str | None, tuple[str, str] | None]:
    """Give the agent if it can be read. If the step's own name cannot, say why, and what would mend that."""
    role = None if not role or role.startswith(_NESTED) or hides(role) else role
    if kind == TOOL and (name.strip() in _NO_NAMES or name.startswith(_NESTED) or _ENUM.fullmatch(name)):
        return role, _UNNAMED
    if kind not in (EVENT, RESULT) and hides(name):
        return role, (f"the name of a {kind} reads {quote(name)}", remedies.HIDDEN)
    return role, None


def _add_doubts(step: Step, body: dict[str, Any]) -> None:
    step.may_talk |= "talk" in body
    step.folder = body.get("folder", "")
    step.is_unpacked = bool(body.get("script"))
    if "cut" in body:
        step.text = step.text and step.text + CUT
        if step.args is not None:
            step.args = {key: value + CUT if isinstance(value, str) else value for key, value in step.args.items()}
            step.args[CUT] = CUT
    if step.kind == TOOL and "unread" in body:
        step.name, (step.lost, step.remedy) = "", _UNNAMED
    if "doubt" in body:
        step.lost, step.remedy = body["doubt"]
        step.doubtful = step.intact = True
    elif "no_call" in body:
        step.kind, step.name = EVENT, body["no_call"]


def doubt_empty_texts(steps: list[Step]) -> None:
    """An empty result is ordinary beside others that have text, and so is an empty message that comes with calls."""
    empty = [step for step in steps if step.text == ""]
    if not empty:
        return
    calls = [step for step in steps if step.kind == TOOL]
    results_have_text, places = any(call.text for call in calls), {(call.lane, call.number) for call in calls}
    for step in empty:
        step.may_be_blanked = not results_have_text if step.kind == TOOL else (step.lane, step.number) not in places


def number_steps(steps: list[Step], *, is_sealed: bool) -> None:
    """Steps that their source does not number take their seal's numbers, or are counted for as long as that is sure."""
    lanes = {step.lane for step in steps} if is_sealed else set()
    if len(lanes) == 1 and isinstance(next(iter(lanes)), str):
        for step in steps:
            step.number = step.number or (int(step.last) if step.kind is not None else None)
    elif not any(step.number for step in steps):
        for number, step in enumerate((step for step in steps if step.kind is not None), start=1):
            step.number = number
