"""A model's reply that lies beside a chat's messages, as in a log of requests and responses."""

import re
from collections.abc import Iterator
from typing import Any

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.chats.model import NOT_MODELS
from logwitness.auditor.readers.values import as_truth
from logwitness.base.errors import quote
from logwitness.base.record import MESSAGE, Record

_REPLY_KEY = re.compile(
    r"(?!.*(?:expected|reference|truth|gold|input|prompt|request|system|user|error))"
    r".*(?:choices|candidates|parts|response|completion|generation|prediction|reply|outputs?|answer|result|messages?"
    r"|content|(?<!con)text|body)",
    re.IGNORECASE,
)


def replies_beside(outer: dict[str, Any], records: list[Record], position: int) -> Iterator[Record]:
    """Make a doubtful message of each text that the chat's `records` do not have. It may be something else."""
    replies = [(key, text) for key, value in outer.items() if _REPLY_KEY.fullmatch(key) for text in _texts_in(value)]
    said = {record.body["text"] for record in records if record.kind == MESSAGE} if replies else set()
    episode, source = records[0].episode, records[0].source
    for index, (key, text) in enumerate(replies):
        if text not in said:
            body = {"text": text, "doubt": (f"{quote(key)} may hold a reply of the model", remedies.REPLY_BESIDE)}
            number = f"{position}.{index:03}"
            yield Record(
                number, episode, "assistant", MESSAGE, "assistant", body=body, source=source, position=position
            )


def _texts_in(reply: Any) -> list[str]:
    if isinstance(reply, dict):
        if reply.get("role") in (*NOT_MODELS, "tool"):
            return []
        reply = [value for key, value in reply.items() if _REPLY_KEY.fullmatch(key)]
    if isinstance(reply, list):
        return [text for part in reply for text in _texts_in(part)]
    return [reply] if isinstance(reply, str) and reply and as_truth(reply) is None else []
