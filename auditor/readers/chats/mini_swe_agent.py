"""mini-swe-agent's `.traj.json` files. Version 1 has each command in the model's text, and version 2 beside it."""

import re
from collections.abc import Iterator
from typing import Any

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.calls_in_text import COMMANDS_IN_TEXT
from logwitness.auditor.readers.chats.conversation import named_episode, records_of
from logwitness.auditor.readers.chats.model import (
    NOT_MODELS,
    Piece,
    call,
    doubtful,
    exited,
    result,
)
from logwitness.auditor.readers.chats.pieces import pieces_of
from logwitness.auditor.readers.protocol import EpisodeReader, hole, whole_episode
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.redaction import Redaction
from logwitness.auditor.readers.values import as_list, as_text, dig, items, mappings
from logwitness.base.record import MESSAGE, RESULT, TOOL, Record

_BLOCK = re.compile(r"```(?:bash|mswea_bash_command)\s*\n(.*?)(\n```|\Z)", re.DOTALL)
_EXIT_CODE = re.compile(r"\s*<returncode>(-?\d+)</returncode>|Observation: \{'output': .*'returncode': (-?\d+)")
_TIMED_OUT = "The last command <command>"
_FORMAT_ERROR = "Please always provide EXACTLY ONE action"
_STOPPED_BY_USER = ("Command not executed", "Commands not executed", "Interrupted by user", "Temporary interruption")


class MiniSweAgentReader(EpisodeReader):
    name = "mini-swe-agent"

    def recognises(self, value: Any, reading: Reading) -> bool:
        if not isinstance(value, dict) or not isinstance(value.get("messages"), list):
            return False
        declared = str(value.get("trajectory_format")).startswith("mini-swe-agent")
        return declared or ("info" in value and dig(value, "info.mini_version") is not None)

    def records(self, value: Any, reading: Reading, damage: str) -> list[Record]:
        info = value["info"] if isinstance(value.get("info"), dict) else {}
        fields = info | {key: item for key, item in value.items() if key != "messages"}
        episode, source = named_episode(fields, reading, "instance_id"), reading.new_document()
        messages = value["messages"][:-1] if damage else value["messages"]
        turns = _Run(info, reading.redaction).turns(messages)
        records = [whole_episode(episode, fields, source, reading), *records_of(turns, episode, source, reading)]
        if damage or not messages:
            why = damage or "the list of messages is empty"
            records.append(hole(episode, why, source, len(turns), remedies.DAMAGED))
        elif not info.get("exit_status"):
            records.append(hole(episode, "the run has no exit status", source, len(turns) + 1, remedies.UNFINISHED))
        elif lacking := _replies_lacking(info, messages):
            records.append(hole(episode, reading.note(f"{episode} lacks {lacking} of the model's replies"), source))
        return records


def _replies_lacking(info: dict[str, Any], messages: list[Any]) -> int:
    """Version 2 also counts a request that ended the run, and keeps only its complaint about a malformed reply."""
    stated = dig(info, "model_stats.api_calls")
    replies = sum(_is_the_models(each) or bool(dig(each, "extra.interrupt_type")) for each in mappings(messages))
    if dig(messages[-1], "role") == "exit" and info["exit_status"] != "Submitted":
        replies += 1
    return max(0, stated - replies) if type(stated) is int else 0


def _is_the_models(message: dict[str, Any]) -> bool:
    return message.get("role") not in (*NOT_MODELS, "tool", "exit") and message.get("type") != "function_call_output"


class _Run:
    def __init__(self, info: dict[str, Any], redaction: Redaction) -> None:
        self.redaction, self.submitted = redaction, info.get("exit_status") == "Submitted"
        complaint = as_text(dig(info, "config.agent.format_error_template")).partition("{")[0].strip()
        pattern = as_text(dig(info, "config.agent.action_regex"))
        self.has_usual_blocks = not pattern or pattern.startswith(("```bash", "```mswea_bash_command"))
        self.format_errors = (_FORMAT_ERROR, complaint or _FORMAT_ERROR)

    def turns(self, messages: list[Any]) -> list[list[Piece]]:
        turns: list[list[Piece]] = []
        for message, following in zip(messages, [*messages[1:], None], strict=False):
            waiting = [piece for piece in (turns[-1] if turns else ()) if piece.kind == TOOL and "call" in piece.body]
            if not isinstance(message, dict):
                turns.append(pieces_of(message, self.redaction))
            elif message.get("role") == "exit":  # The command that submits gets no other answer.
                ok = True if len(waiting) == 1 else None
                submitting = waiting if self.submitted else []
                turns.append(
                    [result(None, each.body["call"], as_text(message.get("content")), ok) for each in submitting]
                )
            elif _is_the_models(message) or dig(message, "extra.actions"):
                turns.append(self._request(message, as_text(dig(following, "content"))))
            else:
                turns.append(self._answer(message, is_awaited=bool(waiting)))
        return turns

    def _request(self, message: dict[str, Any], answer: str) -> list[Piece]:
        written = items(message.get("output")) or [_without_extra(message)]  # A whole response has a list of items.
        pieces = [piece for each in written for piece in pieces_of(each, self.redaction)]
        role, actions = str(message.get("role") or "assistant"), as_list(dig(message, "extra.actions"))
        if any(piece.kind == TOOL for piece in pieces):
            return pieces
        if actions:
            return pieces + [
                call(role, "bash", {"command": dig(a, "command")}, dig(a, "tool_call_id")) for a in actions
            ]
        return [each for piece in pieces for each in (piece, *self._command_in(piece, answer))]

    def _command_in(self, piece: Piece, answer: str) -> Iterator[Piece]:
        """Version 1 runs a block if the text has exactly one. Otherwise it complains, and runs nothing."""
        if piece.kind != MESSAGE or answer.startswith(self.format_errors):
            return
        commands = [command.strip() for command, end in _BLOCK.findall(piece.body["text"]) if end]
        if len(commands) != 1 or not self.has_usual_blocks:
            piece.body["commands"] = COMMANDS_IN_TEXT
        elif answer.startswith(_STOPPED_BY_USER):
            request = call(piece.role, "bash", {"command": commands[0]}, None)
            yield doubtful(request, "the user stopped a command, perhaps before it ran", remedies.BLOCKED)
        else:
            yield call(piece.role, "bash", {"command": commands[0]}, None)

    def _answer(self, message: dict[str, Any], *, is_awaited: bool) -> list[Piece]:
        pieces, extra = pieces_of(_without_extra(message), self.redaction), message.get("extra")
        if len(pieces) != 1 or pieces[0].kind not in (MESSAGE, RESULT):
            return pieces
        text, call_id = pieces[0].body["text"], pieces[0].body.get("call")
        if isinstance(extra, dict) and "returncode" in extra:
            is_stated = type(extra["returncode"]) is int and extra.get("exception_info") != "action was not executed"
            output = as_text(extra.get("raw_output", text))
            return [exited(call_id, output, extra["returncode"] == 0 if is_stated else None)]
        if code := _EXIT_CODE.match(text or ""):
            return [exited(call_id, text, (code[1] or code[2]) == "0")]
        if is_awaited or pieces[0].kind == RESULT:
            return [result(None, call_id, text, False if (text or "").startswith(_TIMED_OUT) else None)]
        return pieces


def _without_extra(message: dict[str, Any]) -> dict[str, Any]:
    """`extra` repeats the provider's whole response."""
    return {key: item for key, item in message.items() if key != "extra"}
