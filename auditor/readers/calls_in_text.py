"""Signs that a model's text stands for calls: their markup, or code that was answered as if it had run."""

import re

from logwitness.auditor.readers.mentions import calls_in
from logwitness.auditor.readers.values import embedded_json

COMMANDS_IN_TEXT = "may hold commands that were run"

_CALL_MARKUP = re.compile(
    r"<(?:tool_call|tool_use|function_calls?|execute_\w+)>(?:\n|\s*[{\[<]|\w)|<function=|<(?:\w+:)?invoke name="
    r"|\[TOOL_CALLS\]|<\|tool_call|\nAction Input:|Calling tools:\s*\[|'type': 'tool_use'|ToolUseBlock\("
)
_SHELL_BLOCK = re.compile(r"```[ \t]*(?:\w*(?:bash|shell)\w*|sh|zsh|console)\r?\n")
_CODE_BLOCK = re.compile(r"```|<code>")
_OBSERVATION = re.compile(r"observation|return ?code|exit ?code|output|stdout|\(open file|\$ ", re.IGNORECASE)


def has_call_markup(text: str) -> bool:
    """Say whether a text spells out a call, as models do that have no tool interface."""
    if not ("<" in text or "[" in text or "{" in text or "_" in text or "Input:" in text or "Block(" in text):
        return False  # A plain search spares nearly every text the slow one.
    return bool(_CALL_MARKUP.search(text)) or (text.startswith(("[", "{")) and any(calls_in(embedded_json(text))))


def looks_run(text: str, answer: str) -> bool:
    """Say whether a text holds a shell command, or other code that its answer reads like the output of."""
    return bool(_SHELL_BLOCK.search(text) or (_CODE_BLOCK.search(text) and _OBSERVATION.search(answer)))
