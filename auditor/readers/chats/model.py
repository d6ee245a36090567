"""What every dialect of message is translated into: texts, calls, results, and what is not understood."""

from collections.abc import Container
from itertools import groupby
from typing import Any

import msgspec

from logwitness.auditor.readers.completeness import tells_of_loss
from logwitness.auditor.readers.mentions import calls_under
from logwitness.auditor.readers.values import as_arguments, as_id, as_text
from logwitness.base.errors import quote
from logwitness.base.record import HOLE, MESSAGE, RESULT, TOOL

NOT_MODELS = ("system", "developer", "user")


class Piece(msgspec.Struct, gc=False):
    """One of the things that a message holds. Its fields are those of the record that it becomes."""

    role: str
    """The agent's name, or else the speaker."""
    kind: str
    name: str
    """The speaker of a text, or the tool. For a hole it ends a sentence that starts with "message 3"."""
    body: dict[str, Any]
    ok: bool | None = None


def said(role: str, speaker: str, text: str) -> Piece:
    return Piece(role, MESSAGE, speaker, {"text": text})


def one_text(parts: list[Any], speaker: str) -> str:
    """A model's reply may be split anywhere, as around a citation. The parts of a prompt each stand alone."""
    return as_text(parts) if speaker in NOT_MODELS else "".join(map(as_text, parts))


def call(role: str, tool: object, arguments: object, call_id: object) -> Piece:
    """Make a call that waits for its result."""
    if not isinstance(tool, str) or not (name := tool.strip()):
        return missing("has a call that names no tool")
    return Piece(role, TOOL, name, {"args": as_arguments(arguments), "call": as_id(call_id)})


def answered(request: Piece, text: str | None, ok: bool | None) -> Piece:
    """Turn a call into one that carries its own result, or that needs none."""
    if request.kind != TOOL:
        return request
    body = {"args": request.body["args"], "call_id": request.body["call"], "text": text}
    return Piece(request.role, TOOL, request.name, body, ok)


def doubtful(piece: Piece, why: str, remedy: str) -> Piece:
    """Make a text or a call one that may not have happened. That is no sign of loss."""
    body = {key: value for key, value in piece.body.items() if key != "call"}  # It waits for no result.
    return Piece(piece.role, piece.kind, piece.name, body | {"doubt": (why, remedy)})


def result(tool: object, call_id: object, text: str | None, ok: bool | None) -> Piece:
    return Piece("tool", RESULT, str(tool or ""), {"text": text, "call": as_id(call_id)}, ok)


def exited(call_id: object, text: str | None, ok: bool | None) -> Piece:
    """Make the result of a command whose exit status is recorded."""
    piece = result(None, call_id, text, ok)
    piece.body["exited"] = True
    return piece


def missing(what: str) -> Piece:
    return Piece("", HOLE, what, {})


def stand_in() -> Piece:
    """Make the hole that a summary of earlier messages leaves."""
    return missing("stands in the place of others")


def not_understood(what: str, value: Any) -> Piece:
    if not isinstance(value, dict):
        return missing(what)
    shown = f"type {quote(value['type'])}" if "type" in value else f"keys {quote(', '.join(value))}"
    return missing(f"{what} ({shown})")


def tidied(pieces: list[Piece], role: str, speaker: str, message: dict[str, Any], read: Container[str]) -> list[Piece]:
    """Finish the pieces of a message that is a list of parts. `read` has the keys that they came from.

    Texts that follow one another are one text, and what the other keys suggest is noted.
    """
    joined: list[Piece] = []
    for (kind, _), group in groupby(pieces, key=lambda piece: (piece.kind, piece.name)):
        run = list(group)
        if kind != MESSAGE:
            joined += run
        elif text := one_text([piece.body["text"] for piece in run], run[0].name):
            joined.append(said(run[0].role, run[0].name, text))
            joined += [stand_in()] if tells_of_loss(text) else []
    joined = joined or [said(role, speaker, "")]
    if mentions := calls_under(message, but=read):
        joined[0].body["mentions"] = mentions
    return joined
