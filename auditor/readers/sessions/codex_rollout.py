"""The rollout files that Codex keeps under ~/.codex/sessions. Early versions wrote each item without an envelope."""

from typing import Any

from logwitness.auditor.readers.chats.model import Piece, missing, result, said
from logwitness.auditor.readers.chats.pieces import pieces_of
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.sessions import codex_items
from logwitness.auditor.readers.sessions.codex_scripts import SCRIPT_TOOLS, calls_in_script
from logwitness.auditor.readers.sessions.session import MAIN, MAIN_AGENT, SessionReader, type_of, without_false_alarm
from logwitness.auditor.readers.values import as_id, as_text, dig, first_of
from logwitness.base.record import MESSAGE, RESULT, TOOL

_CONTEXT = ("turn_context", "world_state")
_ENVELOPES = ("session_meta", "response_item", "event_msg", "compacted", *_CONTEXT)
_SUMMARIES = ("compacted", "compaction", "compaction_summary", "context_compaction")
_NO_STEPS = frozenset(
    [
        *("token_count", "user_message", "agent_message", "agent_reasoning", "task_started", "task_complete"),
        *("guardian_assessment", "web_search_end", "image_generation_end", "WebSearch", "ImageGeneration"),
        *("UserMessage", "AgentMessage", "Reasoning", "Plan"),
    ]
)
"""Events that only repeat an item, or say how a turn goes."""
_NOT_THE_USERS_WORDS = ("<environment_", "<user_instructions>", "# AGENTS.md", "<turn_aborted>", "<subagent_", "<skill")
_PARENT = ("parent_thread_id", "source.subagent.thread_spawn.parent_thread_id")
_ROLE = ("agent_role", "agent_type", "source.subagent.thread_spawn.agent_role", "source.subagent.other")


class CodexRolloutReader(SessionReader):
    name = "Codex rollout"

    def __init__(self) -> None:
        super().__init__()
        self._agent = MAIN_AGENT
        self._calls: dict[str | None, Piece] = {}
        self._processes: dict[str, str | None] = {}
        """For each process that is still running, the call that started it."""
        self._copied_header_at = 0
        """Where a fork repeats the first line of the thread that it came from."""
        self._ordinal: int | None = None

    def recognises(self, value: Any, reading: Reading) -> bool:
        if not isinstance(value, dict):
            return False
        if self.position and ("type" in value or "record_type" in value or "payload" in value):
            return True
        return (type_of(value) in _ENVELOPES and "payload" in value) or _is_an_early_header(value)

    def read_line(self, line: dict[str, Any], reading: Reading) -> None:
        kind, payload = type_of(line), line.get("payload")
        if kind == "session_meta" or _is_an_early_header(line):
            self._begin(payload if isinstance(payload, dict) else line, reading)
        self._check_ordinal(line.get("ordinal"), reading)
        if kind in _SUMMARIES or (kind == "response_item" and type_of(payload) in _SUMMARIES):
            if not any(record.kind in (MESSAGE, TOOL) for record in self.current(reading).records):
                self.add_gap(f"{reading.place}: a summary stands for lines that are not in the file", reading)
        elif kind == "event_msg" and isinstance(payload, dict):
            self.add(self._event(payload, reading), line, reading, line.get("timestamp"))
        elif kind == "response_item" or (kind and "payload" not in line and "timestamp" not in line):
            item = payload if kind == "response_item" else line
            self.add(self._item(item, reading), line, reading, line.get("timestamp"))
        elif kind not in ("session_meta", *_CONTEXT):
            self.check_unknown(line, reading)

    def _begin(self, header: dict[str, Any], reading: Reading) -> None:
        own, parent = reading.episode_id(header.get("id")), as_id(first_of(header, _PARENT))
        is_copied = self.position == self._copied_header_at
        if header.get("forked_from_id"):
            self._copied_header_at = self.position + 1
        if is_copied:
            return
        root = as_id(header.get("session_id"))
        self.enter((root if root not in (None, own) else parent) if parent else own, reading)
        self.thread, self._ordinal = (own or "without an id") if parent else MAIN, None
        self._agent = (as_id(first_of(header, _ROLE)) or "") if parent else MAIN_AGENT
        alias = as_id(first_of(header, ("agent_path", "source.subagent.thread_spawn.agent_path")))
        self.add_note(self.thread, reading, alias=alias, attributes=reading.kept(header))
        if header.get("history_base") and not parent:
            self.add_gap(f"{reading.place}: the thread's earlier history is in another file", reading)

    def _check_ordinal(self, ordinal: object, reading: Reading) -> None:
        if isinstance(ordinal, int):
            if self._ordinal is not None and ordinal > self._ordinal + 1:
                self.add_gap(f"{reading.place}: `ordinal` jumps from {self._ordinal} to {ordinal}", reading)
            self._ordinal = ordinal

    def _item(self, item: Any, reading: Reading) -> list[Piece]:
        if not isinstance(item, dict):
            return [missing("has no item")]
        if type_of(item) in ("reasoning", "ghost_snapshot") and "call_id" not in item:
            return []
        if type_of(item) == "agent_message":  # One agent writes to another.
            return [said("system", "system", as_text(item.get("content")))]
        pieces = without_false_alarm(pieces_of(item, reading.redaction))
        for piece in list(pieces):
            if piece.kind == TOOL:
                self._describe_call(piece, reading)
            elif piece.kind == RESULT:
                pieces += self._describe_output(piece)
            elif piece.kind == MESSAGE and piece.name == "assistant":
                piece.role = self._agent
            elif piece.name == "user" and (self.thread != MAIN or piece.body["text"].startswith(_NOT_THE_USERS_WORDS)):
                piece.role = piece.name = "system"
        return pieces

    def _describe_call(self, call: Piece, reading: Reading) -> None:
        call.role, arguments = self._agent, call.body.get("args")
        self._calls[call.body.get("call")] = call
        if call.name == codex_items.STARTS_AN_AGENT:
            call.body["starts"] = {"type": as_id(dig(arguments, "agent_type"))}
        elif call.name in SCRIPT_TOOLS and (not arguments or "input" in arguments):
            call.body["script"] = list(calls_in_script(dig(arguments, "input"), reading.redaction))

    def _describe_output(self, output: Piece) -> list[Piece]:
        """If the output is that of a process which an earlier call started, give that call a further result."""
        call = self._calls.get(output.body["call"])
        running = codex_items.describe_output(output, call.name if call else "")
        if call and call.name == "write_stdin":
            process = as_id(dig(call.body.get("args"), "session_id")) or ""
            if process in self._processes and "doubt" not in output.body:
                has_ended = "Process exited" in (output.body["text"] or "")[:200]
                starter = self._processes.pop(process) if has_ended else self._processes[process]
                further = result(None, starter, output.body["text"], output.ok if has_ended else None)
                further.body["further"] = True
                return [further]
        elif running:
            self._processes[running] = output.body["call"]
        return []

    def _event(self, event: dict[str, Any], reading: Reading) -> list[Piece]:
        """An event repeats a call that has an item, unless a script made that call."""
        if type_of(event) in ("item_started", "item_completed") and isinstance(event.get("item"), dict):
            event = event["item"]
        kind, call_id = type_of(event), as_id(first_of(event, ("call_id", "callId", "id")))
        if kind in _NO_STEPS or event.get("source") in ("user_shell", "userShell"):
            return []
        if agent := as_id(first_of(event, ("agent_thread_id", "new_thread_id"))):
            if agent != self.current(reading).name:
                self.add_note(agent, reading)
        elif call_id and call_id in self._calls:
            pass
        elif codex_items.is_a_call(kind):
            call = codex_items.call_of_item(event, kind, call_id, self._agent)
            pieces = [call, codex_items.result_of_item(event, call_id)]
            for piece in pieces:
                piece.body["echo"] = True
            return pieces
        else:
            self.check_unknown(event, reading)
        return []


def _is_an_early_header(line: dict[str, Any]) -> bool:
    return "instructions" in line and {"id", "timestamp"} <= line.keys() <= {"id", "timestamp", "instructions", "git"}
