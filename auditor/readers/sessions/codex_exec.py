"""What `codex exec --json` prints."""

import re
from collections.abc import Iterator
from typing import Any

from logwitness.auditor.readers.chats.model import Piece, missing, said
from logwitness.auditor.readers.protocol import hole
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.sessions.codex_items import call_of_item, is_a_call, result_of_item
from logwitness.auditor.readers.sessions.session import MAIN, MAIN_AGENT, Session, SessionReader, type_of
from logwitness.auditor.readers.values import as_id, as_text, dig, first_of
from logwitness.base.record import TOOL, Record

_BEGINNINGS = {"thread.started": "thread_id", "session.created": "session_id"}
_ITEM_LINES = ("item.started", "item.updated", "item.completed")
_NUMBERED = re.compile(r"item_(\d{1,9})")
_UNFINISHED = "Audit it when it has ended, or audit the session's rollout file."


class CodexExecReader(SessionReader):
    name = "Codex exec events"

    def __init__(self) -> None:
        super().__init__()
        self._running: dict[Session, bool] = {}
        self._started: dict[str | None, Piece] = {}
        """The calls that are under way, by their item's id."""
        self._items: set[str | None] = set()
        self._next_number = 0

    def recognises(self, value: Any, reading: Reading) -> bool:
        kind = type_of(value)
        if kind in _BEGINNINGS:
            return value.keys() == {"type", _BEGINNINGS[kind]} or (kind == "thread.started" and "thread_id" in value)
        return bool(kind and (self.position or (kind in _ITEM_LINES and "item" in value)))

    def read_line(self, line: dict[str, Any], reading: Reading) -> None:
        kind = type_of(line)
        if kind in _BEGINNINGS:
            if self._running.get(session := self.enter(line.get(_BEGINNINGS[kind]), reading)):
                self.add_gap(f"{reading.place}: the turn before this one has no end", reading)
            self._running[session] = kind == "thread.started"  # The earlier form does not tell of turns.
            self._started.clear()
            self._items.clear()
            self._next_number = 0
            self.add_note(MAIN, reading)
        elif kind in ("turn.started", "turn.completed", "turn.failed"):
            self._running[self.current(reading)] = kind == "turn.started"
        elif kind in _ITEM_LINES:
            self.add(self._item(line.get("item"), reading, is_over=kind == "item.completed"), line, reading)
        else:
            self.check_unknown(line, reading)

    def _item(self, item: Any, reading: Reading, *, is_over: bool) -> list[Piece]:
        if not isinstance(item, dict) or not isinstance(kind := first_of(item, ("type", "item_type")), str):
            return [missing("has no item of any type")]
        self._count(own := as_id(item.get("id")), reading)
        if kind in ("agent_message", "assistant_message"):
            return [said(MAIN_AGENT, "assistant", as_text(item.get("text")))] if is_over else []
        if not is_a_call(kind):
            self.check_unknown(item, reading)
            return []

        # Each run counts its items from 0, so their ids do not tell a resumed thread's calls apart.
        call = call_of_item(item, kind, f"{reading.source}:{self.position}", MAIN_AGENT)
        started = self._started.pop(own, None)
        if started and call.kind == TOOL and _identity(started) == _identity(call):
            started.body["args"] = call.body["args"]  # A search's query is known only at its end.
            pieces, call = [], started
        else:
            pieces = [call]
        if not is_over:
            self._started[own] = call
            return pieces
        return [*pieces, result_of_item(item, call.body.get("call"))]

    def _count(self, item: str | None, reading: Reading) -> None:
        """Items are numbered as they first appear, though a search shows another id in the place of its number."""
        if item in self._items:
            return
        if number := _NUMBERED.fullmatch(item or ""):
            if int(number[1]) > self._next_number:
                self.add_gap(f"{reading.place}: an item before {item} is missing", reading)
            self._next_number = int(number[1])
        self._items.add(item)
        self._next_number += 1

    def finish(self, reading: Reading) -> Iterator[Record]:
        yield from super().finish(reading)
        for session, is_running in self._running.items():
            if is_running:
                yield hole(session.name, f"{reading.path.name} ends within a turn", reading.source, remedy=_UNFINISHED)


def _identity(call: Piece) -> tuple[str, Any]:
    return call.name, dig(call.body, "args.command")
