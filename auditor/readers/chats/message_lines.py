"""Chats that were written with one message to a line, gathered into whole chats again."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.chats.chat import CONVERSATION_KEYS, ChatReader
from logwitness.auditor.readers.chats.pieces import is_message
from logwitness.auditor.readers.keys import episode_of, look_up, names_a_tool, time_of
from logwitness.auditor.readers.protocol import hole
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.sources.parsing import JsonDocument
from logwitness.auditor.readers.values import first_of
from logwitness.base.errors import quote
from logwitness.base.record import Record


@dataclass
class MessageLines:
    """The messages of one file."""

    path: Path
    file_name: str
    by_episode: dict[str | None, list[Any]] = field(default_factory=lambda: defaultdict(list))
    damage: str = ""
    """What was wrong with the file's first unreadable line, which may have been a message of any of these chats."""

    def take(self, document: JsonDocument, reading: Reading) -> bool:
        """Say whether the document is a message, and keep it unless it is likelier a piece of some larger one."""
        if document.damage or not is_message(document.value):
            return False
        if "role" not in document.value and names_a_tool(document.value, reading):
            return False  # It is an event of a log that has a type such as `function_call` too.
        if self.by_episode or not document.salvaged:
            self.by_episode[_conversation_of(document.value, reading)].append(document.value)
            if document.salvaged:
                self.damage = self.damage or f"{reading.place}: a message was found in a damaged line"
            elif None in self.by_episode and _has_a_scrubbed_id(document.value, reading):
                self.damage = self.damage or f"{reading.place}: the id of a message's chat is scrubbed"
            elif len(self.by_episode) > 1 and None in self.by_episode:
                self.damage = self.damage or f"{reading.place}: some messages name their episode, and some do not"
        return True


def _has_a_scrubbed_id(message: dict[str, Any], reading: Reading) -> bool:
    ids = (look_up(message, "episode", reading), first_of(message, CONVERSATION_KEYS))
    return any(isinstance(each, str) and reading.redaction.hides(each) for each in ids)


def _conversation_of(message: dict[str, Any], reading: Reading) -> str | None:
    named = episode_of(message, reading)
    if named is not None or reading.episode_key or "episode" in reading.keys:
        return named
    return reading.episode_id(first_of(message, CONVERSATION_KEYS))


@dataclass
class _Chat:
    name: str | None
    first_file: MessageLines
    messages: list[Any] = field(default_factory=list)
    damage: str = ""
    in_several_files: bool = False


def read_chats(files: list[MessageLines], reading: Reading) -> Iterator[list[Record]]:
    """Yield the records of each chat. One that names its episode may go on in another file."""
    chats: dict[str, _Chat] = {}
    for file in files:
        for episode, messages in file.by_episode.items():
            chat = chats.setdefault(episode or str(file.path), _Chat(episode, file))
            is_a_copy = chat.messages[: len(messages)] == messages[: len(chat.messages)]  # It may be a longer one.
            chat.messages += messages[len(chat.messages) :] if is_a_copy else messages
            chat.damage = chat.damage or file.damage
            chat.in_several_files |= not is_a_copy
    # A damaged line may have been the only one in its file of a chat that goes on in another.
    damage_anywhere = next((file.damage for file in files if file.by_episode and file.damage), "")
    for chat in chats.values():
        reading.begin_file(chat.first_file.path, 0, chat.first_file.file_name)
        reading.line = 1
        records = ChatReader().records({"episode": chat.name, "messages": _by_time(chat, reading)}, reading, damage="")
        if damage := chat.damage or (chat.name and (damage_anywhere or reading.unattributed.bulk)):
            records.append(hole(str(records[0].episode), damage, records[0].source, remedy=remedies.DAMAGED))
        yield records


def _by_time(chat: _Chat, reading: Reading) -> list[Any]:
    """Without a time on each message, the order is that of the lines."""
    try:
        ordered = sorted(chat.messages, key=lambda message: cast(float, time_of(message, reading)))
    except (ValueError, OverflowError, TypeError):
        if chat.in_several_files:
            warning = (
                f"The chat {quote(chat.name)} goes on over several files and has no times, so their names gave its "
                "order. Join the files in the right order, or give each message a time."
            )
            reading.doubts_about_order.setdefault("files", warning)
        return chat.messages
    own_lines = chat.first_file.by_episode[chat.name]
    written = set(map(id, own_lines))
    if [message for message in ordered if id(message) in written] not in (own_lines, own_lines[::-1]):
        reading.doubts_about_order.setdefault(
            "clock", f"The clock steps back in {chat.first_file.path}, and the times were believed. {remedies.CLOCK}"
        )
    return ordered
