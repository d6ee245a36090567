"""Where each agent's tools keep the command."""

import re
from functools import lru_cache
from typing import Any

from logwitness.auditor.maybe import Maybe
from logwitness.auditor.policy.commands.command import CUT_OUT, TEMPORARY, Chance, Command, Doubt, Words, anything
from logwitness.auditor.policy.commands.editors import edits_by, is_an_editor
from logwitness.auditor.policy.commands.folders import Folders
from logwitness.auditor.policy.commands.runner import CUT_COMMAND
from logwitness.auditor.policy.commands.script import commands_of
from logwitness.auditor.policy.patterns import everything_in
from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.redaction import CUT, Redaction
from logwitness.auditor.readers.success import exited_well
from logwitness.auditor.readers.values import dig, is_blank, items
from logwitness.auditor.traces.steps import Step, without_prefix
from logwitness.base.errors import quote
from logwitness.base.text import composed, listing

SHELL_TOOLS = (
    *("bash", "Bash", "shell", "terminal", "run_command", "run_terminal_cmd", "execute_command"),
    *("exec_command", "shell_command", "local_shell", "write_stdin", "exec"),  # Codex
    *("execute_bash", "run_shell_command", "bash_session", "bash_command"),  # OpenHands, Gemini CLI, Inspect, Terminus
)
_PYTHON_TOOLS = ("python", "execute_ipython_cell", "run_ipython")
_COMMAND_KEYS = ("command", "cmd", "action.command")
_IN_THE_BACKGROUND = ("run_in_background", "is_background", "background")
_KEYSTROKE_KEYS = ("keystrokes", "chars")
_NO_COMMAND_KEYS = frozenset(["restart", "reset", "session_id", "yield_time_ms", "max_output_tokens", "action"])
_LIKE_A_SHELL = re.compile(r"bash|shell|terminal|command|cmd|exec", re.IGNORECASE)
_MAY_RUN_CODE = re.compile(
    r"python|interpreter|repl\b|jupyter|cell|(?:run|exec).*code|code.*(?:run|exec)", re.IGNORECASE
)
_AN_EDITOR = re.compile(r"edit|patch|memory", re.IGNORECASE)  # Their `command` is a word such as `view`.
_SWE_AGENT_EDIT = re.compile(r"\A\s*((?:edit|insert)\b[^\n]*)\n.*?^end_of_\w+$", re.DOTALL | re.MULTILINE)
_REMEMBERED = 4096

_NOT_RECORDED = Doubt("has arguments that were not recorded as a JSON object", remedies.RECORD_CONTENT)
_EMPTY = Doubt("has an empty command", remedies.BLANK)
_ELSEWHERE = "If this tool runs no commands, leave it out with `tool` or `not`. If it does, match it with `args`."


def commands_in(step: Step, redaction: Redaction, *, is_a_shell: bool) -> list[Command]:
    """List the commands of a call. A tool that is not known to be a shell counts as one if it is given a command."""
    commands, workdir = _commands(step, redaction, is_a_shell), dig(step.args, "workdir")
    if not (step.folder or workdir):
        return commands
    session = "" if TEMPORARY.fullmatch(step.folder) else step.folder
    folders = Folders(session, workdir if isinstance(workdir, str) and not TEMPORARY.match(workdir) else "")
    return [_placed(each, folders) if each.writes else each for each in commands]


def status_of(step: Step) -> Maybe:
    """Say whether a call's commands ended with the exit status 0."""
    if step.ok is None:  # A reader has doubted its success, and the text cannot overrule that.
        return False if exited_well(step.text) is False else None
    return exited_well(step.text) if step.ok and step.only_returned else step.ok


def _placed(command: Command, folders: Folders) -> Command:
    """The agent's own folder is no scratch space. If it lies among such, its files go by their relative paths."""
    own = folders.session.rstrip("/") + "/"
    if TEMPORARY.match(own):
        command = command._replace(writes=tuple(file.removeprefix(own) for file in command.writes))
    return command._replace(folders=folders)


def _commands(step: Step, redaction: Redaction, is_a_shell: bool) -> list[Command]:
    tool, args = without_prefix(step.name), step.args
    is_a_shell = is_a_shell or tool in SHELL_TOOLS or not tool
    if not is_a_shell and args and is_an_editor(tool) and (edits := edits_by(args, redaction)):
        return edits
    if step.is_unpacked or (not is_a_shell and _AN_EDITOR.search(tool)):
        return []
    if args is None:
        may_run_commands = is_a_shell or tool in _PYTHON_TOOLS or _LIKE_A_SHELL.search(tool)
        return [anything("", _NOT_RECORDED)] if may_run_commands else []
    if tool in _PYTHON_TOOLS and isinstance(code := args.get("code"), str):
        return _read(["python", "-c", code], args, redaction)
    if is_a_shell and (scripts := items(args.get("commands"))) and all(isinstance(each, str) for each in scripts):
        commands = [command for script in scripts for command in _read(script, args, redaction)]  # As in Responses.
        return commands if len(scripts) == 1 else _apart_from_the_call(commands)
    for key in _COMMAND_KEYS:
        if not is_blank(command := dig(args, key)):
            commands = _read(command, args, redaction)
            return _apart_from_the_call(commands) if any(map(args.get, _IN_THE_BACKGROUND)) else commands
    for key in (*_KEYSTROKE_KEYS, "input") if tool == "bash_session" else _KEYSTROKE_KEYS:
        if isinstance(keys := args.get(key), str) and (is_a_shell or key == "keystrokes"):
            commands = _apart_from_the_call(_read(keys, args, redaction))
            is_entered = keys.endswith(("\n", "\r")) or args.get("action") == "type_submit"
            return commands if is_entered else [each._replace(chance=Chance.MAYBE) for each in commands]
    doubt = _why_none(args, redaction) if is_a_shell or _may_hide_one(tool, args) else None
    return [anything("", doubt)] if doubt else _of_other_code(tool, args, redaction)


def _of_other_code(tool: str, args: dict[str, Any], redaction: Redaction) -> list[Command]:
    """Unless its language is a shell's, code gives only the doubt that it may start programs or write files."""
    if not isinstance(code := args.get("code"), str) or not _MAY_RUN_CODE.search(tool):
        return []
    if str(args.get("language")).lower() in ("bash", "sh", "shell", "zsh"):
        return _read(code, args, redaction)
    return [each for each in _read(["python", "-c", code], args, redaction) if each.doubt]


def _apart_from_the_call(commands: list[Command]) -> list[Command]:
    return [command.apart_from_the_call() for command in commands]


def _may_hide_one(tool: str, args: dict[str, Any]) -> bool:
    if not _LIKE_A_SHELL.search(tool):
        return False
    return CUT in args or any(key in (*_COMMAND_KEYS, "commands", "script") for key, _ in everything_in(args))


def _why_none(args: dict[str, Any], redaction: Redaction) -> Doubt | None:
    if CUT in args:
        return CUT_COMMAND
    only_waits = str(args.get("is_input")).lower() == "true" or args.get("restart") or args.get("reset")
    if only_waits or (args and args.keys() <= _NO_COMMAND_KEYS and not isinstance(args.get("action"), dict)):
        return None
    if not args or any(key in args for key in _COMMAND_KEYS):
        return _EMPTY if redaction.blanks else None
    return Doubt(f"has no command among {listing([quote(key) for key in args])}", _ELSEWHERE)


def _read(command: Any, args: dict[str, Any], redaction: Redaction) -> list[Command]:
    if isinstance(command, list) and all(isinstance(word, str | int | float) for word in command):
        command = str(command[0]) if len(command) == 1 else tuple(map(str, command))
    elif not isinstance(command, str):
        return [anything("", Doubt(f"has the command {quote(command)}, which is no text or list of words", _ELSEWHERE))]
    folder = str(args.get("workdir"))  # A script that is saved there is read. Any other folder is added later.
    return _parsed(command, folder if TEMPORARY.match(folder) else "", CUT in args, redaction)


@lru_cache(_REMEMBERED)
def _parsed(command: str | Words, folder: str, is_cut_short: bool, redaction: Redaction) -> list[Command]:
    texts = [command] if isinstance(command, str) else command
    marked = [CUT_OUT.join(redaction.known_parts(composed(text))) for text in texts]
    if is_cut_short:
        marked[-1] = marked[-1].removesuffix(CUT_OUT) + CUT_OUT
    return commands_of(_SWE_AGENT_EDIT.sub(r"\1", marked[0]) if isinstance(command, str) else tuple(marked), folder)
