"""Messages with a `role` and a `content`, as OpenAI, Ollama, Anthropic and Bedrock write them."""

from typing import Any

from logwitness.auditor.readers.calls_in_text import COMMANDS_IN_TEXT
from logwitness.auditor.readers.chats.bedrock import typed_block
from logwitness.auditor.readers.chats.model import (
    NOT_MODELS,
    Piece,
    call,
    not_understood,
    one_text,
    result,
    said,
    stand_in,
)
from logwitness.auditor.readers.completeness import chain_link, tells_of_loss
from logwitness.auditor.readers.mentions import calls_under
from logwitness.auditor.readers.redaction import Redaction
from logwitness.auditor.readers.success import succeeded
from logwitness.auditor.readers.values import as_list, as_result, as_text, first_of
from logwitness.base.record import HOLE, MESSAGE, TOOL

_TOOLS = ("tool", "function")
_MESSAGE_KEYS = frozenset(["role", "content", "name", "tool_calls", "function_call", "tool_call_id"])
_PLAIN_BLOCKS = frozenset(
    [
        *("text", "input_text", "output_text", "refusal", "thinking", "redacted_thinking", "reasoning"),
        *("image", "image_url", "input_image", "audio", "input_audio", "video", "video_url"),
        *("file", "input_file", "document", "search_result", "container_upload"),
    ]
)
_ELSEWHERE = ("refusal", "audio.transcript", "parts")
"""Where a message with no content may have its text."""


def from_role_message(message: dict[str, Any], redaction: Redaction) -> list[Piece]:
    """List a message's result, or else what the message says and then the calls that it makes.

    Nearly all the time of reading a chat is spent here, so the usual kinds of message take few steps.
    """
    speaker, content = message["role"].lower(), message.get("content")
    if len(message) == 2 and isinstance(content, str) and speaker not in _TOOLS and not tells_of_loss(content):
        return [Piece(speaker, MESSAGE, speaker, {"text": content})]
    name, calls = message.get("name"), message.get("tool_calls")
    role = str(name) if name else speaker
    if speaker in _TOOLS and not calls:
        pieces = [_result(name or message.get("tool_name"), message.get("tool_call_id"), message, redaction)]
    elif message.get("function_call") or not (content is None or isinstance(content, str)):
        pieces = _said_and_called(message, content, speaker, role, redaction)
    elif not calls:
        pieces = [Piece(role, MESSAGE, speaker, {"text": content or ""})]
    else:
        pieces = [said(role, speaker, content)] if content else []
        for each in as_list(calls):
            pieces.append(_call(each, role))
    first = pieces[0]
    if first.kind == HOLE:
        first = next((each for each in pieces if each.kind != HOLE), first)
    if first.kind != HOLE and not _MESSAGE_KEYS.issuperset(message):
        _read_other_keys(message, first, has_calls=any(each.kind == TOOL for each in pieces))
    if first.kind == MESSAGE and (message.get("isCompactSummary") or tells_of_loss(first.body["text"])):
        pieces.append(stand_in())
    return pieces


def _read_other_keys(message: dict[str, Any], first: Piece, *, has_calls: bool) -> None:
    """Note on a message's first piece what the keys that no supported format has suggest."""
    if link := chain_link(message):
        first.body["link"] = link
    if beside := calls_under(message, but=_MESSAGE_KEYS):
        first.body["mentions"] = beside
    if first.kind != MESSAGE:
        return
    first.body["text"] = first.body["text"] or as_text(first_of(message, _ELSEWHERE))
    if has_calls or first.name in NOT_MODELS:
        return
    if "tool" in str(first_of(message, ("stop_reason", "finish_reason"))):
        first.body["commands"] = "stopped to call a tool, and shows no call"
    elif (
        message.get("action") or message.get("type") == "code" or message.get("recipient") not in (None, "all", "user")
    ):
        first.body["commands"] = COMMANDS_IN_TEXT


def _said_and_called(
    message: dict[str, Any], content: Any, speaker: str, role: str, redaction: Redaction
) -> list[Piece]:
    calls = [
        _call(each, role) for each in (*as_list(message.get("tool_calls")), *as_list(message.get("function_call")))
    ]
    pieces, results, texts = [], [], []
    for written in as_list(content):
        block = typed_block(written) if isinstance(written, dict) and "type" not in written else written
        kind = str(block.get("type", "")) if isinstance(block, dict) else ""
        if kind == "text" and len(block) == 2 and isinstance(block.get("text"), str):
            texts.append(block["text"])
        elif kind.endswith("tool_use"):  # Also `mcp_tool_use` and `server_tool_use`.
            calls.append(_call(block, role))
        elif kind.endswith("tool_result"):
            results.append(_result(None, block.get("tool_use_id"), block, redaction))
        elif _is_plain(block, kind):
            texts.append(block)
        elif kind == "compaction":
            pieces.append(stand_in())
        else:
            pieces.append(not_understood("has a block that is not understood", written))
    # A result comes first, unless it answers a call in this very message, as that of a server's tool does.
    own_ids = {each.body.get("call") for each in calls} if results else ()
    for each in results:
        (calls if each.body["call"] in own_ids else pieces).append(each)
    if (text := one_text(texts, speaker)) or not (calls or results):
        pieces.append(said(role, speaker, text))
    return pieces + calls


def _is_plain(block: Any, kind: str) -> bool:
    """Say whether a block is of a kind that cannot hold a call."""
    if not isinstance(block, dict):
        return isinstance(block, str)
    if kind.endswith("text") and not isinstance(block.get("text", block.get("content")), str):
        return False
    return kind in _PLAIN_BLOCKS and "input" not in block and "arguments" not in block


def _call(written: Any, role: str) -> Piece:
    function = written.get("function") or written if isinstance(written, dict) else None
    if isinstance(function, str):  # As Inspect writes it.
        return call(role, function, written.get("arguments"), written.get("id"))
    if not isinstance(function, dict):
        return not_understood("has a call that names no tool", written)
    arguments = function["arguments"] if "arguments" in function else function.get("input", function.get("args"))
    return call(role, function.get("name"), arguments, written.get("id"))


def _result(name: object, call_id: object, holder: dict[str, Any], redaction: Redaction) -> Piece:
    content = holder.get("content")
    text = content if content is None or isinstance(content, str) else as_result(content)
    ok = succeeded(holder, text, redaction)
    if isinstance(content, dict) and str(content.get("type")).endswith("_error"):
        ok = False  # As one of Anthropic's own tools says it.
    elif ok is None and text is None and "tool_use_id" in holder:
        ok = True  # Anthropic's results may be empty, and say so when they are errors.
    return result(name, call_id, text, ok)
