"""A model's reply that lies beside a chat's messages, as in a log of requests and responses."""

from collections.abc import Iterator
from typing import Any

from logwitness.auditor.readers import remedies
from logwitness.base.errors import quote
from logwitness.base.record import MESSAGE, Record

_REPLIES = ("choices", "response", "completion", "reply", "output")


def replies_beside(outer: dict[str, Any], records: list[Record], position: int) -> Iterator[Record]:
    """Make a doubtful message of each text that the chat's `records` do not have. It may be something else."""
    replies = [(key, text) for key in _REPLIES if key in outer for text in _texts_in(outer[key])]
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
        reply = [reply.get(key) for key in (*_REPLIES, "message", "content", "text")]
    if isinstance(reply, list):
        return [text for part in reply for text in _texts_in(part)]
    return [reply] if isinstance(reply, str) and reply else []
