"""What a source says about its own completeness."""

import re
from collections.abc import Mapping
from typing import Any

from logwitness.auditor.readers.name_parts import letters
from logwitness.auditor.readers.values import as_id

_PARTIAL_IF_TRUE = ("partial", "ispartial", "truncated", "istruncated", "incomplete", "hasmore")
_NEXT_PAGE = ("nextpagetoken", "nextcursor")
_CHAINS = (("uuid", "parentUuid"), ("span_id", "parent_span_id"), ("id", "parent_id"), ("id", "parentId"))
_GONE = "dropped|lost|truncated|omitted|removed|trimmed|suppressed"
_THINGS = "messages|turns|steps|logs|lines|records|events|spans"
_NOTICE_OF_LOSS = re.compile(
    rf"\A\W*(?:\d+ (?:\w+ )?)?(?:{_THINGS})[ _.](?:were )?(?:{_GONE})\b|\A\W*(?:{_GONE})[ _.](?:\d+ )?(?:{_THINGS})\b"
    r"|\A\W*(?:this session is being continued from|(?:here is a )?summary of (?:the )?(?:\w+ )?conversation)",
    re.IGNORECASE,
)
_ENVELOPES = ("meta", "metadata", "pagination")


def calls_itself_partial(fields: Mapping[str, Any]) -> str:
    """Give the field by which a document or an export says that it is not all there, if any."""
    for key, value in fields.items():
        word = letters(key)
        if word in _PARTIAL_IF_TRUE and value is True:
            return f"{key} is true"
        if word in _NEXT_PAGE and value:
            return f"it has a {key}"
        if word == "totalpages" and isinstance(value, int) and value > 1:
            return f"it is one page of {value}"
        if key in ("meta", "cursors") and isinstance(value, dict) and (value.get("cursor") or value.get("next")):
            return "it has the cursor of a next page"
        if key in _ENVELOPES and isinstance(value, dict) and (inner := calls_itself_partial(value)):
            return inner
    return ""


def tells_of_loss(text: str) -> bool:
    """Say whether a text stands in the place of records, as `[14 messages truncated]` or a summary does."""
    return bool(_NOTICE_OF_LOSS.match(text))


def chain_link(fields: Mapping[str, Any]) -> tuple[str, str | None] | None:
    """Give a line's id and its parent's, in a log where each names the one before or above it."""
    for own, parent in _CHAINS:
        if own in fields and (parent in fields or own != "id") and (name := as_id(fields[own])):
            return name, as_id(fields.get(parent))
    return None
