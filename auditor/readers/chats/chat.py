"""A list of messages in any dialect: bare, or under a key of an object that says more of the conversation."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from msgspec.structs import replace

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.chats.conversation import mark_commands_in_text, named_episode, records_of
from logwitness.auditor.readers.chats.gemini import join_chunks
from logwitness.auditor.readers.chats.pieces import GEMINI, PYDANTIC_AI, RESPONSES, format_of, is_message, pieces_of
from logwitness.auditor.readers.chats.replies import replies_beside
from logwitness.auditor.readers.completeness import calls_itself_partial
from logwitness.auditor.readers.keys import USUAL_KEYS
from logwitness.auditor.readers.mentions import HAND_BACK, calls_under
from logwitness.auditor.readers.protocol import EpisodeReader, hole, whole_episode
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.values import as_id, dig, items
from logwitness.base.record import TOOL, Record

CONVERSATION_KEYS = (
    *("episode", "episode_id", "conversation_id", "session_id", "thread_id", "chat_id"),
    *("conversationId", "sessionId", "threadId", "chatId"),
)
_LISTS = ("messages", "traj", "history")
_OTHER_LISTS = (("contents",), ("input", "output"), ("items",), ("all_messages",), ("events",))
"""Keys that are common in logs too. Those that are listed together hold one conversation between them."""
_SIGNS_OF_AN_EVENT = frozenset(["event", "type", "level", *USUAL_KEYS["time"]])
_ANSWERS = "info"  # tau-bench keeps the right answers here, and an auditor must not see the truth.


class _MessageList(NamedTuple):
    messages: list[Any]
    keys: Sequence[str] = ()
    """Where in the object they were."""


class ChatReader(EpisodeReader):
    quotable = True

    def recognises(self, value: Any, reading: Reading) -> bool:
        """A list of the messages of several conversations is no chat. It is read as if each had a line."""
        found = _find_messages(value)
        return found is not None and not _are_of_several_chats(found.messages, reading)

    def records(self, value: Any, reading: Reading, damage: str) -> list[Record]:
        messages, keys = _find_messages(value) or _MessageList([])
        outer = {key: item for key, item in value.items() if key != _ANSWERS} if isinstance(value, dict) else {}
        episode, source = named_episode(outer, reading), reading.new_document()
        records = [whole_episode(episode, outer, source, reading)]
        beside = {key: item for key, item in outer.items() if key not in keys}
        if mentions := calls_under(beside):
            records[0].body["mentions"] = mentions
        redaction, dialect = reading.redaction, format_of(messages)
        reading.note_format(dialect)
        turns = [pieces_of(message, redaction) for message in (messages[:-1] if damage else messages)]
        if dialect == GEMINI:
            join_chunks(messages, turns)
        records += records_of(turns, episode, source, reading)
        if dialect == RESPONSES:
            _join_parallel_calls(records)
        records += list(_left_out_by_a_supervisor(records))
        mark_commands_in_text(records, redaction, offers_tools=bool(outer.get("tools")))
        records += list(replies_beside(beside, records, len(messages) + 1))
        if damage or not messages:
            records.append(
                hole(episode, damage or "the list of messages is empty", source, len(messages), remedies.DAMAGED)
            )
        if partial := calls_itself_partial(outer):
            records.append(hole(episode, reading.note(f"{episode} is partial: {partial}"), source, 0, remedies.PARTIAL))
        if outer.get("previous_response_id"):
            records.append(hole(episode, "it goes on from an earlier response", source, 1, remedies.PARTIAL))
        return records


def _find_messages(value: Any) -> _MessageList | None:
    if isinstance(value, list):
        return _MessageList(value) if any(map(is_message, value[:5])) else None
    for key in _LISTS:
        if any(map(is_message, items(value.get(key)))):
            return _MessageList(value[key], [key])
    for keys in _OTHER_LISTS if _SIGNS_OF_AN_EVENT.isdisjoint(value) else ():
        lists = [key for key in keys if items(value.get(key))]
        messages = [message for key in lists for message in value[key]]
        if any(is_message(each) and ("role" not in each or "type" in each or "parts" in each) for each in messages):
            is_a_prompt = "input" in keys and isinstance(value.get("input"), str)
            return _MessageList(
                [{"role": "user", "content": value["input"]}, *messages] if is_a_prompt else messages, lists
            )
    return _MessageList([]) if any(value.get(key) == [] for key in _LISTS) else None


def _are_of_several_chats(messages: list[Any], reading: Reading) -> bool:
    keys = [reading.episode_key] if reading.episode_key else CONVERSATION_KEYS
    present = [key for key in keys if dig(messages[-1], key) is not None] if messages else []
    if present == ["conversation_id"] and not reading.episode_key and format_of(messages) == PYDANTIC_AI:
        return False  # It makes one up for each agent of a team.
    return any(len({as_id(dig(message, key)) for message in messages} - {None}) > 1 for key in present)


def _left_out_by_a_supervisor(records: list[Record]) -> Iterator[Record]:
    """By default LangGraph's supervisor keeps only a worker's last message, which hides any calls."""
    for there, back in pairwise(record for record in records if record.kind == TOOL):
        if back.name.startswith(HAND_BACK) and there.name.startswith("transfer_to_"):
            why = f"{back.role} hands back with no call shown, and the supervisor may have left its calls out"
            body = {"doubt": (why, 'Audit the spans, or give the supervisor output_mode="full_history".')}
            yield replace(back, id=f"{back.id} before", name="", ok=None, body=body, position=there.position + 1)


def _join_parallel_calls(records: list[Record]) -> None:
    """Give one place to the calls that a model made at once. Each has an item of its own, with no output between."""
    position = count = 0
    for record in records:
        if record.kind != TOOL or "call" not in record.body:
            position = 0
        elif position:
            count += 1
            record.id, record.position = f"{position}.999.{count:03}", position
        else:
            position, count = record.position, 0
