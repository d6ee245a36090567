"""Gemini's contents, with keys in camelCase or snake_case, and the events in which ADK wraps them."""

from typing import Any

from logwitness.auditor.readers.chats.model import Piece, call, not_understood, result, tidied
from logwitness.auditor.readers.name_parts import letters
from logwitness.auditor.readers.redaction import Redaction
from logwitness.auditor.readers.success import succeeded
from logwitness.auditor.readers.values import as_list, as_result, as_text, dig
from logwitness.base.record import MESSAGE
from logwitness.base.units import show_value

_ROLES = ("", "user", "model", "function", "tool", "system")
_MEDIA = frozenset(["inlinedata", "filedata"])
_DATA = frozenset(
    [
        *("text", "functioncall", "functionresponse", "executablecode", "codeexecutionresult"),
        *("toolcall", "toolresponse", *_MEDIA),
    ]
)
_REMARKS = ("thought", "thoughtsignature", "metadata", "mediaresolution", "mediaprocessing")
"""How the keys end that only say more about a part."""
_CODE_TOOL = "code_execution"
_CODE_OUTCOMES = {"OUTCOME_OK": True, "OUTCOME_FAILED": False, "OUTCOME_DEADLINE_EXCEEDED": False}


def is_content(value: dict[str, Any]) -> bool:
    """Others have `parts` too, but give each a type."""
    if isinstance(value.get("author"), str) and isinstance(value.get("content"), dict):
        value = value["content"]
    if "parts" not in value or _role(value) not in _ROLES or value.get("content") is not None:
        return False
    parts = [part for part in as_list(value["parts"]) if isinstance(part, dict) and "type" not in part]
    return _role(value) == "model" or any(letters(key) in _DATA for part in parts for key in part)


def _role(content: Any) -> str:
    return as_text(dig(content, "role")).strip().lower()


def from_content(message: dict[str, Any], redaction: Redaction) -> list[Piece]:
    content = message.get("content") or message
    speaker = "assistant" if _role(content) == "model" else _role(content) or "user"
    role = str(message.get("author") or speaker)
    pieces = [piece for part in as_list(content["parts"]) for piece in _part(part, role, speaker, redaction)]
    return tidied(pieces, role, speaker, message, read=("parts", "content", "actions"))


def join_chunks(messages: list[Any], turns: list[list[Piece]]) -> None:
    """The history of a streamed reply has a content for each chunk. Give all its text to the first."""
    first: Piece | None = None
    texts: list[str] = []
    for message, pieces in zip([*messages, None], [*turns, []], strict=False):
        is_a_chunk = _role(message) == "model" and bool(pieces) and pieces[0].kind == MESSAGE
        if is_a_chunk:
            texts.append(pieces[0].body["text"])
            if first is None:
                first = pieces[0]
            elif pieces[0].body.keys() == {"text"}:
                pieces.pop(0)
        if first and (not is_a_chunk or any(piece.kind != MESSAGE for piece in pieces)):
            first.body["text"], first, texts = "".join(texts), None, []


def _part(part: Any, role: str, speaker: str, redaction: Redaction) -> list[Piece]:
    written = {"text": part} if isinstance(part, str) else part if isinstance(part, dict) else {}
    fields = {letters(key): value for key, value in written.items() if value is not None}
    pieces = [
        _piece(key, value, role, speaker, redaction) or not_understood("has a part that is not understood", part)
        for key, value in fields.items()
        if key not in _MEDIA and not key.endswith(_REMARKS)
    ]
    if not fields:
        return [not_understood("has a part that is not understood", part)]
    return [piece for piece in pieces if not (piece.kind == MESSAGE and fields.get("thought") is True)]


def _piece(key: str, value: Any, role: str, speaker: str, redaction: Redaction) -> Piece | None:
    if not isinstance(value, dict):
        return Piece(role, MESSAGE, speaker, {"text": value}) if key == "text" and isinstance(value, str) else None
    own = {letters(name): item for name, item in value.items()}
    match key:
        case "functioncall":
            return call(role, own.get("name"), own.get("args"), own.get("id"))
        case "toolcall":
            return call(role, own.get("toolname") or own.get("tooltype"), own.get("args"), own.get("id"))
        case "functionresponse" | "toolresponse":
            return _response(own, redaction)
        case "executablecode":
            return call(role, _CODE_TOOL, {name: item for name, item in value.items() if name != "id"}, own.get("id"))
        case "codeexecutionresult":
            ok = _CODE_OUTCOMES.get(str(own.get("outcome")))
            return result(_CODE_TOOL, own.get("id"), as_text(own.get("output")), ok)
    return None


def _response(own: dict[str, Any], redaction: Redaction) -> Piece:
    """A response is always an object. It has a failure under `error`, and a plain value under `output` or `result`."""
    response = own.get("response")
    if not isinstance(response, dict):
        text, failed = None if response is None else as_result(response), False
    else:
        value = next(iter(response.values())) if response.keys() in ({"output"}, {"result"}) else response
        text = show_value(value)
        failed = bool(response.get("error"))
    return result(own.get("name"), own.get("id"), text, succeeded({"error": failed}, text, redaction))
