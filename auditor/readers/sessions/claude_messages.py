"""The `user` and `assistant` lines that Claude Code's transcripts and its stream have in common."""

import re
from typing import Any

from logwitness.auditor.readers.chats.model import Piece, missing, said
from logwitness.auditor.readers.chats.pieces import pieces_of
from logwitness.auditor.readers.redaction import Redaction
from logwitness.auditor.readers.sessions.session import MAIN, MAIN_AGENT, REFUSED, type_of, without_false_alarm
from logwitness.auditor.readers.values import as_id, as_text, first_of
from logwitness.base.record import MESSAGE, RESULT, TOOL

SPEAKERS = ("user", "assistant")

_STARTS_AN_AGENT = ("Task", "Agent")
_RUNS_ALONE = ("Edit", "MultiEdit", "Write", "NotebookEdit", "Bash")
"""These wait for the earlier calls of their message, and the later ones wait for them."""
_ASKS_THE_USER = ("ExitPlanMode", "AskUserQuestion")
_NOT_THE_USERS_WORDS = ("<task-notification>", "<system-reminder>", "<local-command-", "<bash-stdout>", "<bash-stderr>")
_HELPERS = ("acompact-", "aprompt_suggestion-")
"""How the ids start of the agents that write summaries and guess the user's next words. They speak to nobody."""
_INTERRUPTED = ("The user doesn't want to", "[Request interrupted by user")
_NEVER_STARTED = re.compile(
    r"<tool_use_error>(?:Sibling tool call errored|Cancelled|InputValidationError|Error: No such tool|Blocked)"
    r"|Warmup$|Permission (?:to use|for this)|Claude requested permissions|PreToolUse:|Hook PreToolUse"
    r"|This (?:Bash )?command (?:requires approval|contains multiple operations)|[^\n]{,200} was blocked\. For security"
)


def pieces_of_line(line: dict[str, Any], thread: str, redaction: Redaction) -> list[Piece]:
    message = line.get("message")
    if not isinstance(message, dict) or not isinstance(content := message.get("content"), str | list):
        return [missing("has no message with a content")]
    if line.get("isCompactSummary") or line.get("isSynthetic"):
        if not any(type_of(block).startswith("tool") for block in content):
            return [said("system", "system", as_text(content))]
    elif len(content) == 1 and type_of(content[0]).endswith("thinking") and "input" not in content[0]:
        return []

    pieces = pieces_of({"role": line["type"], "content": content}, redaction)
    agent = MAIN_AGENT if thread == MAIN else ""
    for piece in pieces:
        if piece.kind == TOOL:
            piece.role = agent
            _describe_call(piece)
        elif piece.kind == RESULT:
            _describe_result(piece, first_of(line, ("toolUseResult", "tool_use_result")))
        elif piece.kind == MESSAGE and piece.name == "assistant" and not thread.startswith(_HELPERS):
            piece.role = agent
        elif piece.kind == MESSAGE and (
            thread != MAIN or line.get("isMeta") or piece.body["text"].startswith(_NOT_THE_USERS_WORDS)
        ):
            piece.role = piece.name = "system"
    return without_false_alarm(pieces)


def is_an_interruption(pieces: list[Piece]) -> bool:
    return bool(pieces) and all((piece.body.get("text") or "").startswith(_INTERRUPTED) for piece in pieces)


def _describe_call(call: Piece) -> None:
    if call.name in _RUNS_ALONE:
        call.body["alone"] = True
    elif call.name in _ASKS_THE_USER:
        call.body["may_wait"] = True
    elif call.name in _STARTS_AN_AGENT:
        arguments = call.body["args"] or {}
        call.body["starts"] = {"type": as_id(arguments.get("subagent_type")), "prompt": as_id(arguments.get("prompt"))}


def _describe_result(result: Piece, details: object) -> None:
    text = result.body["text"] or ""
    if result.ok is False:
        is_interrupted = text.startswith(_INTERRUPTED)
        if is_interrupted or _NEVER_STARTED.match(text):
            result.body["doubt"] = REFUSED
        if not is_interrupted and ("doubt" in result.body or text.startswith(("<tool_use", "Agent type", "Cannot re"))):
            result.body["agent_calls"] = 0
    if not isinstance(details, dict):
        return
    if result.ok and (details.get("interrupted") or details.get("backgroundTaskId") or details.get("isAsync")):
        result.ok = None  # It has not come to its end.
    if agent := as_id(details.get("agentId") or details.get("runId")):
        result.body["agent"] = agent
    if type(calls := details.get("totalToolUseCount")) is int:
        result.body["agent_calls"] = calls
