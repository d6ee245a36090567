"""One message of any dialect, taken apart. A new dialect is one file, and a row of `_DIALECTS`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from logwitness.auditor.readers.chats.bedrock import BLOCK_KEYS
from logwitness.auditor.readers.chats.gemini import from_content, is_content
from logwitness.auditor.readers.chats.langchain import from_langchain_message, is_langchain_message
from logwitness.auditor.readers.chats.model import NOT_MODELS, Piece, not_understood
from logwitness.auditor.readers.chats.pydantic_ai import from_model_message, is_model_message
from logwitness.auditor.readers.chats.responses import from_item, is_item
from logwitness.auditor.readers.chats.roles import from_role_message
from logwitness.auditor.readers.redaction import Redaction
from logwitness.auditor.readers.values import mappings

RESPONSES, PYDANTIC_AI, GEMINI = "OpenAI Responses items", "pydantic-ai messages", "Gemini contents"
_SPEAKERS = (*NOT_MODELS, "assistant", "tool", "function")


class _Dialect(NamedTuple):
    name: str
    recognises: Callable[[dict[str, Any]], bool]
    translate: Callable[[dict[str, Any], Redaction], list[Piece]]


_DIALECTS = (
    _Dialect(RESPONSES, is_item, from_item),
    _Dialect(PYDANTIC_AI, is_model_message, from_model_message),
    _Dialect(GEMINI, is_content, from_content),
    _Dialect("LangChain messages", is_langchain_message, from_langchain_message),
)
"""The dialects whose messages are not a `role` with a `content`."""


def _dialect_of(message: dict[str, Any]) -> _Dialect | None:
    if "type" in message or "parts" in message or "author" in message:
        for dialect in _DIALECTS:
            if dialect.recognises(message):
                return dialect
    return None


def is_message(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    if value.get("role") in _SPEAKERS and ("content" in value or "tool_calls" in value):
        return True
    dialect = _dialect_of(value)
    if dialect and dialect.name == RESPONSES:  # Its types are common words, so one alone is too little.
        return "call_id" in value or "id" in value or "summary" in value
    return dialect is not None


def pieces_of(message: Any, redaction: Redaction) -> list[Piece]:
    """List what a message holds, in order. Whatever is not understood gives a hole, and a model's reasoning nothing."""
    if isinstance(message, dict):
        has_a_role = isinstance(message.get("role"), str)
        if has_a_role and "content" in message and "parts" not in message:
            return from_role_message(message, redaction)
        if dialect := _dialect_of(message):
            return dialect.translate(message, redaction)
        if has_a_role:
            return from_role_message(message, redaction)
    return [not_understood("has no role", message)]


def format_of(messages: list[Any]) -> str:
    """Name a conversation's dialect, by the first message that shows it."""
    for message in messages:
        if not isinstance(message, dict):
            continue
        if dialect := _dialect_of(message):
            return dialect.name
        if "tool_calls" in message or "function_call" in message:
            return "OpenAI chat"
        for block in mappings(message["content"]) if isinstance(message.get("content"), list) else ():
            if "type" not in block and not BLOCK_KEYS.isdisjoint(block):
                return "Bedrock Converse"
            if str(block.get("type")).endswith(("tool_use", "tool_result")):
                return "Anthropic messages"
    return "OpenAI chat"  # Plain messages are written alike in several dialects, which took them from this one.
