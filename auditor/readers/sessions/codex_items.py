"""Codex's own accounts of its calls: the items of `codex exec --json`, and the events of a rollout."""

import re
from typing import Any, NamedTuple

from logwitness.auditor.readers.chats.model import Piece, call, result
from logwitness.auditor.readers.name_parts import letters
from logwitness.auditor.readers.sessions.session import REFUSED
from logwitness.auditor.readers.values import as_arguments, as_id, as_list, as_result, dig, first_of


class _Item(NamedTuple):
    tool: str = ""
    """It is empty if the item names its tool."""
    fields: tuple[str, ...] = ()
    """The keys that are its arguments, if it has no `arguments`."""


_COMMAND, _PATCH = _Item("shell", ("command",)), _Item("apply_patch", ("changes",))
_ITEMS = {
    **dict.fromkeys(("commandexecution", "execcommandbegin", "execcommandend"), _COMMAND),
    **dict.fromkeys(("filechange", "patchapplybegin", "patchapplyend"), _PATCH),
    **dict.fromkeys(("mcptoolcall", "mcptoolcallbegin", "mcptoolcallend"), _Item()),
    **dict.fromkeys(("dynamictoolcall", "dynamictoolcallrequest", "dynamictoolcallresponse"), _Item()),
    **dict.fromkeys(("collabtoolcall", "collabagenttoolcall"), _Item(fields=("prompt", "receiver_thread_ids"))),
    "websearch": _Item("web_search", ("query", "action")),
    "viewimagetoolcall": _Item("view_image", ("path",)),
}
_STATUSES = {"completed": True, "failed": False, "declined": False}
STARTS_AN_AGENT = "spawn_agent"

_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time): .*\n)*"
    r"(?:(?:Exit code:|Process exited with code) (?P<code>-?\d{1,12})|Process running with session ID (?P<process>\d+))"
)
_REFUSAL = re.compile(
    r"(?:exec command |patch |user )?(?:rejected|aborted|cancelled)|(?:Wall time: .*\n)aborted by user"
    r"|unsupported (?:custom tool )?call|failed to parse function arguments|approval policy is"
    r"|\w+ failed[^\n]*?Rejected\("
)
_FAILURE = re.compile(r"(?:\w+ ){,2}failed\b|error: |execution error: ")
_SHELLS = ("shell", "shell_command", "local_shell", "container.exec", "exec_command", "write_stdin")


def is_a_call(kind: str) -> bool:
    return letters(kind) in _ITEMS


def call_of_item(item: dict[str, Any], kind: str, call_id: str | None, agent: str) -> Piece:
    row, named = _ITEMS[letters(kind)], item.get("invocation") or item
    tool = row.tool or dig(named, "tool")
    if not row.tool and isinstance(tool, str) and (server := as_id(dig(named, "server"))):
        tool = f"mcp__{server}__{tool}"
    arguments = {key: item[key] for key in row.fields if key in item} or dig(named, "arguments")
    request = call(agent, tool, arguments, call_id)
    if request.name == STARTS_AN_AGENT:
        request.body["starts"] = {}
    return request


def result_of_item(item: dict[str, Any], call_id: str | None) -> Piece:
    output = first_of(item, ("aggregated_output", "stdout", "result.content", "result.Ok.content", "error.message"))
    status, code = str(item.get("status")).lower(), item.get("exit_code")
    ok = _STATUSES.get(status)
    if type(code) is int:
        ok = code == 0
    elif ok and "command" in item:
        ok = None
    text = item.get("aggregated_output") if output is None else output
    outcome = result(None, call_id, None if text is None else as_result(text), ok)
    if status == "declined":
        outcome.body |= {"doubt": REFUSED, "agent_calls": 0}
    if item.get("tool") == STARTS_AN_AGENT:
        agents = as_list(item.get("receiver_thread_ids"))
        outcome.body |= {"agent": as_id(agents[0])} if agents else {"agent_calls": 0} if ok is False else {}
    return outcome


def describe_output(output: Piece, tool: str) -> str | None:
    """Read how a call ended out of the text that the model got. If its process is still running, give that one's id."""
    text = output.body["text"] or ""
    fields = as_arguments(text) if text.startswith("{") else None
    if header := _HEADER.match(text):
        output.ok = None if header["process"] else int(header["code"]) == 0
        return header["process"]
    if type(code := dig(fields, "metadata.exit_code")) is int:
        output.ok, output.body["text"] = code == 0, as_result(dig(fields, "output"))
    elif _REFUSAL.match(text):
        output.ok, output.body["doubt"] = False, REFUSED
    elif _FAILURE.match(text):
        output.ok = False
    elif tool in _SHELLS:
        output.ok = None
    if tool == STARTS_AN_AGENT and fields:
        output.body["agent"] = as_id(first_of(fields, ("agent_id", "task_name")))
    elif tool == STARTS_AN_AGENT and text[:1].isalpha() and not text.startswith("aborted"):  # It is an error message.
        output.ok, output.body["agent_calls"] = False, 0
    return None
