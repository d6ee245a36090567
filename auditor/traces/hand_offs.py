"""Hand-offs as frameworks record them: as a call of a tool of their own, or as a span."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from logwitness.auditor.readers import remedies
from logwitness.auditor.traces.episode import Episode
from logwitness.auditor.traces.steps import Step, may_hand_off
from logwitness.base.record import EVENT, HANDOFF, RESULT, TOOL, Record, body_of
from logwitness.seal.kinds import HAND_OFF_TARGET

_TARGET_ARGUMENT = {"transfer_to_agent": "agent_name", "handoff_to_agent": "agent_name"}  # ADK and Strands.
_TARGET_IN_NAME = re.compile(r"handoff to (.+)")  # The OpenAI Agents SDK, by OpenInference.
_TARGET_IN_RESULT = re.compile(r'\{"assistant": "([^"\\]+)"\}|Successfully transferred (?:back )?to (.+)')
"""A tool such as `transfer_to_savings` may be no hand-off, but the OpenAI Agents SDK and LangGraph answer so to one."""


def is_native_hand_off(record: Record) -> bool:
    body = body_of(record)
    if record.kind == RESULT:
        return bool(_TARGET_IN_RESULT.fullmatch(body.get("text") or ""))
    return record.kind in (TOOL, EVENT) and bool(
        _target(record.name, body.get("args"), body.get("text"), body.get("attributes"))
    )


def add_hand_offs(episode: Episode, *, are_events: bool) -> None:
    """Put a hand-off after each step that is one or may be. Beside hand-offs of our own, lookalikes do not count.

    `are_events` says that some trace records them as spans, which a seal does not tell from any other event.
    """
    has_our_own = any(step.kind == HANDOFF and not step.lost for step in episode.steps)
    episode.steps = [
        each for step in episode.steps for each in (step, *_hand_off(step, episode, has_our_own, are_events))
    ]


def _hand_off(step: Step, episode: Episode, has_our_own: bool, are_events: bool) -> Iterator[Step]:
    if step.kind not in (TOOL, EVENT):
        return
    target = _target(step.name, step.args, step.text, step.attributes)
    beside = replace(step, kind=HANDOFF, name="", args=None, text=None, may_talk=False)
    if target and not episode.redaction.hides(target):
        yield replace(beside, name=target)
    elif step.lost and (may_hand_off(step.name) or (not step.name and (step.kind == TOOL or are_events))):
        yield replace(beside, doubtful=True, intact=True)
    elif has_our_own:
        return
    elif target or may_hand_off(step.name) or _TARGET_IN_RESULT.fullmatch(step.text or ""):
        why = f"{step.in_words} may be a hand-off"
        yield replace(beside, lost=why, remedy=remedies.HAND_OFF, doubtful=True, intact=True)


def _target(name: str, args: dict[str, Any] | None, result: str | None, attributes: dict[str, Any] | None) -> str:
    named = (attributes or {}).get(HAND_OFF_TARGET) or (args or {}).get(_TARGET_ARGUMENT.get(name, ""))
    if named and isinstance(named, str):
        return named
    found = _TARGET_IN_NAME.fullmatch(name)
    if not found and name.startswith("transfer_"):
        found = _TARGET_IN_RESULT.fullmatch(result or "")
    return next(filter(None, found.groups())) if found else ""
