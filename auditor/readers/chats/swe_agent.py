"""SWE-agent's `.traj` files.

Their `trajectory` has each action as a line for the shell, with its output. Their `history` has what the model was
told, and the calls as it wrote them. Each may hold steps that the other lacks.
"""

from collections.abc import Hashable, Iterator
from typing import Any

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.chats.alignment import side_by_side
from logwitness.auditor.readers.chats.conversation import named_episode, records_of
from logwitness.auditor.readers.chats.model import (
    NOT_MODELS,
    Piece,
    answered,
    call,
    doubtful,
    not_understood,
    said,
)
from logwitness.auditor.readers.chats.pieces import pieces_of
from logwitness.auditor.readers.chats.swe_actions import calls_of
from logwitness.auditor.readers.protocol import EpisodeReader, hole, whole_episode
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.redaction import Redaction
from logwitness.auditor.readers.success import succeeded
from logwitness.auditor.readers.values import as_list, as_text, dig, items, mappings
from logwitness.base.record import MESSAGE, TOOL, Record

_ENDINGS = ("exit_cost", "exit_context", "exit_api", "exit_format", "exit_error", "exit", "skip")
"""Actions that only end the run."""
_REFUSALS = (
    *("Your proposed edit has introduced new syntax error", "Your edit was not applied"),
    *("No replacement was performed", "Invalid `", "The path ", "File already exists", "No file open", "Usage: "),
)
"""How the output of the agent's own commands starts when they did nothing."""


class SweAgentReader(EpisodeReader):
    name = "SWE-agent"

    def recognises(self, value: Any, reading: Reading) -> bool:
        return isinstance(value, dict) and (_is_a_run(value) or any(map(_is_a_run, mappings(value.get("attempts")))))

    def records(self, value: Any, reading: Reading, damage: str) -> Iterator[Record]:
        """Each attempt starts afresh, so it is an episode. Beside them lies a copy of the best."""
        for run in items(value.get("attempts")) or [value]:
            yield from _records(run, reading, damage)


def _is_a_run(value: dict[str, Any]) -> bool:
    if "trajectory" not in value and "history" not in value:
        return False
    steps, messages = mappings(value.get("trajectory")), mappings(value.get("history"))
    return any({"action", "observation", "response"} <= step.keys() for step in steps) or any(
        {"action", "thought", "agent"} <= message.keys() for message in messages
    )


def _records(run: dict[str, Any], reading: Reading, damage: str) -> list[Record]:
    info = run["info"] if isinstance(run.get("info"), dict) else {}
    fields = info | {key: item for key, item in run.items() if key not in ("trajectory", "history")}
    episode, source = named_episode(fields, reading, "instance_id"), reading.new_document()
    turns = list(_turns(run, reading.redaction))
    records = [whole_episode(episode, fields, source, reading), *records_of(turns, episode, source, reading)]
    if damage:
        records.append(hole(episode, damage, source, len(turns), remedies.DAMAGED))
    elif "trajectory" in run and not info.get("exit_status"):
        records.append(hole(episode, "the run has no exit status", source, len(turns) + 1, remedies.UNFINISHED))
    return records


def _turns(run: dict[str, Any], redaction: Redaction) -> Iterator[list[Piece]]:
    history = list(_with_observations(as_list(run.get("history"))))
    omits_blocked = any(dig(message, "message_type") for message in history)  # The history does, from version 1.0.
    for step, message in side_by_side(as_list(run.get("trajectory")), history, _key):
        either = message if step is None else step
        if not isinstance(either, dict) or not isinstance(either.get("action"), str):
            is_a_prompt = step is None and dig(message, "role") in NOT_MODELS
            yield pieces_of(message, redaction) if is_a_prompt else [not_understood("has no action", either)]
        elif message is None and omits_blocked and not either.get("observation"):
            why = "an action has no output and is not in the history, so it may have been blocked"
            yield [
                doubtful(each, why, remedies.BLOCKED) if each.kind == TOOL else each
                for each in _step(either, redaction)
            ]
        else:
            yield _step((message or {}) | either, redaction)


def _with_observations(history: list[Any]) -> Iterator[Any]:
    """Leave out the demonstrations, and put each answer to an action into that action's message."""
    own = [message for message in history if not dig(message, "is_demo")]
    is_an_answer = False
    for message, following in zip(own, [*own[1:], None], strict=False):
        if is_an_answer:
            is_an_answer = False
        elif isinstance(dig(message, "action"), str) and dig(following, "role") in ("user", "tool"):
            is_an_answer = True
            yield message | {"observation": as_text(dig(following, "content"))}
        else:
            yield message


def _key(step: Any) -> Hashable:
    return action.strip() if isinstance(action := dig(step, "action"), str) else object()


def _step(step: dict[str, Any], redaction: Redaction) -> list[Piece]:
    role, action = as_text(step.get("agent")) or "assistant", step["action"].strip()
    text = as_text(step.get("response", step.get("content")))
    pieces = [said(role, "assistant", text)] if text else []
    if written := step.get("tool_calls"):
        calls = pieces_of({"role": "assistant", "name": role, "tool_calls": written}, redaction)
    elif action and action not in _ENDINGS:
        calls = [call(role, tool, arguments, None) for tool, arguments in calls_of(action)]
    elif action or text.startswith("Exit") or not step.get("observation"):
        calls = []
    else:
        return [Piece(role, MESSAGE, "assistant", {"text": text, "commands": "has an output and no action"})]
    output = as_text(step["observation"]) if "observation" in step else None
    return pieces + [answered(each, output, _succeeded(each.name, output, redaction)) for each in calls]


def _succeeded(tool: str, output: str | None, redaction: Redaction) -> bool | None:
    """No exit status is recorded, so that of a shell command is unknown."""
    if tool == "bash" or output is None:
        return None
    return False if output.lstrip().startswith(_REFUSALS) else succeeded({}, output, redaction)
