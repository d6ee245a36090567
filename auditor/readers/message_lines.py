"""Chats that were written with one message to a line, gathered into whole chats again."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from logwitness.auditor.readers.chat import ChatReader, is_message
from logwitness.auditor.readers.documents import JsonDocument
from logwitness.auditor.readers.keys import episode_of, time_of
from logwitness.auditor.readers.protocol import hole
from logwitness.auditor.readers.reading import Reading
from logwitness.base.record import Record


@dataclass
class MessageLines:
    """The messages of one file."""

    path: Path
    by_episode: dict[str | None, list[Any]] = field(default_factory=lambda: defaultdict(list))
    damage: str = ""
    """What was wrong with the file's first unreadable line, which may have been a message of any of these chats."""

    def take(self, document: JsonDocument, reading: Reading) -> bool:
        """Say whether the document is a message, and keep it unless it is likelier a piece of some larger one."""
        if document.damage or not is_message(document.value):
            return False
        if self.by_episode or not document.salvaged:
            self.by_episode[episode_of(document.value, reading)].append(document.value)
            if document.salvaged:
                self.damage = self.damage or "a message was found in a damaged line"
        return True


@dataclass
class _Chat:
    messages: list[Any] = field(default_factory=list)
    named: bool = False
    damage: str = ""


def read_chats(files: list[MessageLines], reading: Reading) -> Iterator[list[Record]]:
    """Yield the records of each chat. One that names its episode may go on in another file."""
    chats: dict[str, _Chat] = defaultdict(_Chat)
    for file in files:
        for episode, messages in file.by_episode.items():
            chat = chats[episode or str(file.path)]
            is_a_copy = chat.messages[: len(messages)] == messages[: len(chat.messages)]  # It may be a longer one.
            chat.messages += messages[len(chat.messages) :] if is_a_copy else messages
            chat.named |= episode is not None
            chat.damage = chat.damage or file.damage
    for name, chat in chats.items():
        with suppress(ValueError, OverflowError, TypeError):  # Without a time on each, the order is that of the lines.
            chat.messages = sorted(chat.messages, key=lambda message: cast(float, time_of(message, reading)))
        reading.path, reading.nameless = Path(name), 0
        records = ChatReader().read({"episode": name if chat.named else None, "messages": chat.messages}, reading)
        if chat.damage:
            records.append(hole(str(records[0].episode), chat.damage, records[0].source))
        yield records
