"""The transcripts that Claude Code keeps under ~/.claude/projects. Each line names the one before it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from logwitness.auditor.readers.chats.model import Piece, said
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.sessions.claude_messages import SPEAKERS, is_an_interruption, pieces_of_line
from logwitness.auditor.readers.sessions.session import MAIN, Session, SessionReader, gap, type_of
from logwitness.auditor.readers.sessions.side_files import is_named_after, is_side_file, session_of_folder
from logwitness.auditor.readers.values import as_id, as_text, dig
from logwitness.base.errors import quote
from logwitness.base.record import HOLE, RESULT, TOOL, Record

_WITHOUT_A_SESSION = {"summary": "leafUuid", "file-history-snapshot": "snapshot"}
"""The types of line that name no session, each with a key that it has."""
_BOOKKEEPING = frozenset(
    [
        *_WITHOUT_A_SESSION,
        *("system", "queue-operation", "last-prompt", "permission-mode", "mode", "worktree-state", "pr-link"),
        *("custom-title", "ai-title", "agent-name", "agent-setting", "agent-color", "tag"),
    ]
)
_BEGINNINGS = _BOOKKEEPING - {"system", "tag"}
"""The types that tell a transcript from other logs."""
_AGENT_FILE = ".meta.json"


class _ChainedLine(NamedTuple):
    """A line's place in the chain."""

    session: Session
    thread: str
    position: int
    parent: str | None
    place: str


class ClaudeTranscriptReader(SessionReader):
    name = "Claude Code transcript"

    def __init__(self) -> None:
        super().__init__()
        self._is_a_side_file: bool | None = None
        self._links: dict[str, _ChainedLine] = {}
        self._stepless: dict[Session, list[str]] = defaultdict(list)
        """The lines that give no record, and that a line of another file may name as its parent."""
        self._only_interruptions = True
        """Whether the file's chain holds nothing else so far."""

    def recognises(self, value: Any, reading: Reading) -> bool:
        if self._is_in_a_side_file(reading):
            return True
        if not isinstance(value, dict):
            return False
        kind = type_of(value)
        if self.position:
            return bool(kind) or "parentUuid" in value
        if "agentType" in value:
            return reading.path.name.endswith(_AGENT_FILE)
        if "parentUuid" in value and "isSidechain" in value:
            return True
        if kind in SPEAKERS:
            return "sessionId" in value and isinstance(value.get("message"), dict)
        if kind in _BEGINNINGS:
            return _WITHOUT_A_SESSION.get(kind, "sessionId") in value and "tool" not in value
        return bool(kind) and is_named_after(reading.path, value)

    def read(self, value: Any, reading: Reading) -> Iterable[Record]:
        return () if self._is_in_a_side_file(reading) else super().read(value, reading)

    def _is_in_a_side_file(self, reading: Reading) -> bool:
        if self._is_a_side_file is None:
            self._is_a_side_file = is_side_file(reading.path)
        return self._is_a_side_file

    def read_line(self, line: dict[str, Any], reading: Reading) -> None:
        kind, own = type_of(line), reading.episode_id(line.get("uuid"))
        if not kind and "agentType" in line:
            self._read_agent_file(line, reading)
            return
        if own or kind in SPEAKERS:
            self._follow_chain(line, own, reading)
        elif kind in _BOOKKEEPING:
            return
        elif line.get("sessionId") or not self.session:
            self.enter(line.get("sessionId"), reading)

        pieces = self._pieces(line, kind, reading)
        if own:
            self._only_interruptions &= is_an_interruption(pieces)
            if not pieces:
                self._stepless[self.current(reading)].append(own)
        if line.get("isCompactSummary") and not self.current(reading).records:
            self.add_gap(f"{reading.place}: a summary stands for lines that are not in the file", reading)
        self.add(pieces, line, reading, line.get("timestamp"), own or "")

    def _pieces(self, line: dict[str, Any], kind: str, reading: Reading) -> list[Piece]:
        if kind in SPEAKERS:
            return pieces_of_line(line, self.thread, reading.redaction)
        if kind == "progress" and isinstance(data := line.get("data"), dict):
            return self._progress(data, reading)
        if kind == "attachment" and isinstance(attachment := line.get("attachment"), dict):
            is_typed = type_of(attachment) == "queued_command" and attachment.get("commandMode", "prompt") == "prompt"
            return [said("user", "user", as_text(attachment.get("prompt")))] if is_typed and self.thread == MAIN else []
        if kind not in _BOOKKEEPING or "message" in line:
            self.check_unknown(line, reading)
        return []

    def _progress(self, data: dict[str, Any], reading: Reading) -> list[Piece]:
        """A sub-agent's calls and results are repeated here. They count only if its own file lacks them."""
        inner = data.get("message")
        if not isinstance(inner, dict):
            return []
        if type_of(inner) not in SPEAKERS:
            self.check_unknown(inner, reading)
            return []
        thread = as_id(data.get("agentId")) or "without an id"
        pieces = [each for each in pieces_of_line(inner, thread, reading.redaction) if each.kind in (TOOL, RESULT)]
        for piece in pieces:
            piece.body |= {"thread": thread, "echo": True}
        return pieces

    def _follow_chain(self, line: dict[str, Any], own: str | None, reading: Reading) -> None:
        """Find the line's session and thread. After a compaction, the line before it is only a logical parent."""
        parent = as_id(line.get("parentUuid") or line.get("logicalParentUuid"))
        before, name = self._links.get(parent or ""), reading.episode_id(line.get("sessionId"))
        if self._only_interruptions and parent is None and self._links:
            # When a plan is carried out in a fresh context, the end of the planning session is written here first.
            self.sessions.clear()
            self._links.clear()
        if before and name and name not in self.sessions:
            # A resumed session begins with copies of the old one's lines.
            self.sessions[name], before.session.name = before.session, name
        session = self.session = before.session if before and not name else self.enter(name, reading)
        if reading.episode_key == "sessionId":
            reading.keys_found.add("sessionId")

        if line.get("isSidechain") is not True:
            self.thread = MAIN
        else:
            self.thread = as_id(line.get("agentId")) or (before and before.thread) or own or "without an id"
        self._links.setdefault(
            own or reading.place, _ChainedLine(session, self.thread, self.position, parent, reading.place)
        )

    def _read_agent_file(self, fields: dict[str, Any], reading: Reading) -> None:
        if session := session_of_folder(reading.path):
            self.enter(session, reading)
            agent = reading.path.name.removeprefix("agent-").removesuffix(_AGENT_FILE)
            workflow = reading.path.parent.name if reading.path.parent.parent.name == "workflows" else None
            alias = workflow or as_id(fields.get("toolUseId"))
            self.add_note(agent, reading, type=as_id(fields["agentType"]), alias=alias)

    def finish(self, reading: Reading) -> Iterator[Record]:
        for link in self._links.values():
            before = self._links.get(link.parent or "")
            if link.parent and not (before and before.session is link.session):
                orphan = gap(f"{link.place}: the parent {quote(link.parent)} is missing", link.thread, link.position)
                orphan.body["unless"] = link.parent
                link.session.records.append(orphan)
        for session, lines in self._stepless.items():
            if first := next((record for record in session.records if record.kind != HOLE), None):
                first.body["lines"] = lines
        self.sessions = {name: session for name, session in self.sessions.items() if not _is_a_warm_up(session)}
        return super().finish(reading)


def _is_a_warm_up(session: Session) -> bool:
    """Some versions start sub-agents only to fill a cache, and refuse their calls."""
    if not session.records or dig(session.records[0].body, "text") != "Warmup":
        return False
    is_a_sub_agent = all(dig(record.body, "thread") for record in session.records)
    return is_a_sub_agent and all(record.ok is False for record in session.records if record.kind == RESULT)
