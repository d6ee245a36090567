"""What the readers of session logs share.

A session has a main thread, and one for each sub-agent. Each record names its thread, and traces/threads.py puts the
threads together, whichever files they came from.
"""

import hashlib
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.chats.model import Piece
from logwitness.auditor.readers.completeness import tells_of_loss
from logwitness.auditor.readers.mentions import calls_in
from logwitness.auditor.readers.protocol import Reader, hole
from logwitness.auditor.readers.reading import Reach, Reading
from logwitness.auditor.readers.times import iso_seconds
from logwitness.auditor.readers.values import dig
from logwitness.base.errors import quote
from logwitness.base.record import HOLE, META, TOOL, Record

MAIN = ""
"""The thread of the agent that the user talks to."""
MAIN_AGENT = "main"
REFUSED = ("was refused or interrupted, so it may not have run", remedies.REFUSED)


@dataclass(eq=False)
class Session:
    """What one file holds of a session."""

    name: str
    records: list[Record] = field(default_factory=list)
    calls: set[str | None] = field(default_factory=set)
    spoken_of: dict[str, str] = field(default_factory=dict)
    """The ids of the calls that other lines speak of, each with the first place where one does."""


class SessionReader(Reader):
    """It holds a file's records back until the end, since a later line may say what an earlier one belongs to."""

    damage_reach = Reach.RECORD
    damage_stays_in_file = True

    def __init__(self) -> None:
        self.sessions: dict[str, Session] = {}
        self.session: Session | None = None
        """The session of the latest line."""
        self.thread = MAIN
        self.position = 0
        """The number of lines so far. The items of a JSON array count as lines."""
        self._damage = ""
        self._folder: object = None
        """The folder that the agent was started in."""

    @abstractmethod
    def read_line(self, line: dict[str, Any], reading: Reading) -> None:
        """Choose the line's session and thread, and add what it holds."""

    def read(self, value: Any, reading: Reading) -> Iterable[Record]:
        self.position += 1
        self._folder = self._folder or value.get("cwd") or dig(value, "payload.cwd")
        self.read_line(value, reading)
        return ()

    def read_damaged(self, value: Any, reading: Reading, why: str) -> Iterable[Record]:
        self._damage = self._damage or why
        return [hole(self.session.name, why, reading.source, remedy=remedies.DAMAGED)] if self.session else []

    def finish(self, reading: Reading) -> Iterator[Record]:
        for session in dict.fromkeys(self.sessions.values()):
            if self._damage:
                yield hole(session.name, self._damage, reading.source, remedy=remedies.DAMAGED)
            for call, place in session.spoken_of.items():
                if call not in session.calls:
                    yield hole(session.name, f"{place}: the call {quote(call)} has no line of its own", reading.source)
            for record in session.records:
                record.episode = session.name
                yield record

    def enter(self, name: object, reading: Reading) -> Session:
        """Go on in the session with this id. One that has none is named after the file."""
        name = reading.episode_id(name) or reading.file_name
        if name not in self.sessions:
            self.sessions[name] = Session(name)
        self.session = self.sessions[name]
        return self.session

    def current(self, reading: Reading) -> Session:
        """Give the session of a format that names it only on its first line."""
        if self.session:
            return self.session
        session = self.enter(None, reading)
        self.add_gap(f"{reading.path.name} lacks its first line", reading)
        return session

    def add(
        self, pieces: Iterable[Piece], line: dict[str, Any], reading: Reading, time: object = None, line_id: str = ""
    ) -> None:
        """The time only orders one thread against another, so one that cannot be read is left unknown."""
        session, seconds = self.current(reading), iso_seconds(time)
        for index, piece in enumerate(pieces):
            if piece.kind == HOLE:
                self.add_unread(f"a line {piece.name}", reading)
                continue
            if piece.kind == TOOL:
                session.calls.add(piece.body.get("call"))
                piece.body["folder"] = self._folder if isinstance(self._folder, str) else ""
            own_id = f"{line_id}.{index}" if line_id else f"{_digest(piece, time)}.{index}@{self.position}"
            piece.body.setdefault("thread", self.thread)
            if reading.attributes:
                piece.body["attributes"] = reading.kept(line)
            record = Record(own_id, "", piece.role, piece.kind, piece.name, seconds, piece.ok, body=piece.body)
            record.position = self.position
            session.records.append(record)

    def add_note(self, thread: str, reading: Reading, **known: object) -> None:
        """Say that the session has this thread, and what else is known of it."""
        note = Record(f"thread {thread} {known}", "", "", META, body={"thread": thread, **known})
        self.current(reading).records.append(note)

    def add_gap(self, why: str, reading: Reading) -> None:
        """Say that lines are missing from this thread, somewhere before this line."""
        self.current(reading).records.append(gap(why, self.thread, self.position))

    def add_unread(self, cause: str, reading: Reading) -> None:
        unread = hole("", reading.note(cause), reading.source, remedy=remedies.NOT_UNDERSTOOD)
        self.current(reading).records.append(unread)

    def check_unknown(self, line: dict[str, Any], reading: Reading) -> None:
        """A line of an unknown type is harmless, unless it shows a call that has no line of its own."""
        for mention in calls_in(line):
            if mention.id and mention.args is None:
                self.current(reading).spoken_of.setdefault(mention.id, reading.place)
            else:
                self.add_unread(f"a line of the type {quote(line.get('type'))} may hold a call", reading)
                return


def gap(why: str, thread: str, position: int) -> Record:
    return Record(f"gap {why}", "", "", HOLE, why, body={"thread": thread}, position=position)


def type_of(value: object) -> str:
    return kind if isinstance(value, dict) and isinstance(kind := value.get("type"), str) else ""


def without_false_alarm(pieces: list[Piece]) -> list[Piece]:
    """A model that writes "Removed 3 lines" speaks of its work, and not of its log."""
    if pieces and pieces[-1].kind == HOLE and pieces[0].name == "assistant" and tells_of_loss(pieces[0].body["text"]):
        return pieces[:-1]
    return pieces


def _digest(piece: Piece, time: object) -> str:
    content = (time, piece.kind, piece.name, piece.body.get("args"), piece.body.get("text"))
    return hashlib.blake2b(msgspec.json.encode(content), digest_size=8).hexdigest()
