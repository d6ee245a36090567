"""The pieces of one conversation, turned into records."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.calls_in_text import COMMANDS_IN_TEXT, has_call_markup, looks_run
from logwitness.auditor.readers.chats.model import NOT_MODELS, Piece
from logwitness.auditor.readers.protocol import hole
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.redaction import Redaction
from logwitness.auditor.readers.values import as_id, dig, first_of
from logwitness.base.record import HOLE, MESSAGE, TOOL, Record, body_of

_IDS = ("episode", "episode_id", "id", "conversation_id", "session_id", "run_id", "trace_id")


def episode_by_key(fields: dict[str, Any], reading: Reading) -> str | None:
    """Give the id under the key that the policy names, if it names one."""
    if reading.episode_key and (named := reading.episode_id(dig(fields, reading.episode_key))):
        reading.keys_found.add(reading.episode_key)
        return named
    return None


def named_episode(fields: dict[str, Any], reading: Reading, own_key: str = "") -> str:
    """Name the episode of a document. `own_key` is where its format keeps an id, if that is not a usual place."""
    if named := episode_by_key(fields, reading):
        return named
    if task := as_id(fields.get("task_id")):
        return f"{task}-{trial}" if (trial := as_id(fields.get("trial"))) else task
    return reading.episode_id(first_of(fields, (*_IDS, own_key))) or reading.name_from_file()


def records_of(turns: Iterable[list[Piece]], episode: str, source: int, reading: Reading) -> list[Record]:
    """Number the turns from 1. The calls of one turn are in no known order."""
    records = []
    for position, pieces in enumerate(turns, start=1):
        index = 0
        for piece in pieces:
            if piece.kind == HOLE:
                why = reading.note(f"message {position} of {episode} {piece.name}")
                record = hole(episode, why, source, position, remedies.NOT_UNDERSTOOD)
            else:
                number = f"{position}.{index:03}" if index else f"{position}.000"  # Padding a number is slow.
                record = Record(number, episode, piece.role, piece.kind, piece.name, None, piece.ok)
                record.body, record.source, record.position = piece.body, source, position
            records.append(record)
            index += 1  # noqa: SIM113 (most turns have one piece, and `enumerate` costs more than it)
    return records


def mark_commands_in_text(records: list[Record], redaction: Redaction, *, offers_tools: bool) -> None:
    """Mark the model's texts that may stand for calls.

    Where no call is recorded as such, code that got an answer may have been run, and a scrubbed text may have held it.
    """
    has_calls = any(record.kind == TOOL for record in records)
    for record, following in zip_longest(records, records[1:]):
        if record.kind != MESSAGE or record.name in NOT_MODELS:
            continue
        text = record.body["text"]
        if has_call_markup(text):
            record.body["commands"] = COMMANDS_IN_TEXT
        elif not has_calls:
            answer = body_of(following).get("text") if following else None
            if not offers_tools and answer is not None and looks_run(text, answer):
                record.body["commands"] = COMMANDS_IN_TEXT
            elif not any(part.strip() for part in redaction.known_parts(text, prose=True)):
                record.body["commands"] = "is empty or scrubbed, and may have held calls"
