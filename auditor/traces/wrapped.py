"""Calls that another call carries in its arguments, as a batch or a gateway to a server does."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.mentions import NAME_KEYS, Mention
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.values import as_arguments, embedded_json
from logwitness.auditor.traces.steps import Step, without_prefix
from logwitness.auditor.traces.unread import doubtful_beside

_TOOL_KEY = re.compile("tool|function|recipient", re.IGNORECASE)
_ARGUMENTS_KEY = re.compile("arg|param|input", re.IGNORECASE)
_ASKS_PERMISSION = ("ExitPlanMode",)  # Claude Code lists in it the tools that it would like to use.
_JSON = ("[", "{")


def wrapped_calls(steps: list[Step], reading: Reading) -> Iterator[Step]:
    """Yield a doubtful step for each tool of a duty that a call's arguments name."""
    for step in steps:
        for inner in _tools_named_in(step.args) if step.args else ():
            is_wanted = any(map(reading.is_tool_of_a_duty, (inner.name, without_prefix(inner.name))))
            if (
                is_wanted
                and inner.name != step.name
                and not (step.name in _ASKS_PERMISSION or reading.is_no_call(step.name))
            ):
                why = f"{step.in_words} may wrap a call of {inner.name}"
                yield doubtful_beside(step, inner, why, remedies.WRAPPED, reading, intact=True)


def _tools_named_in(value: Any) -> list[Mention]:
    if isinstance(value, str):
        return _tools_named_in(embedded_json(value)) if value.startswith(_JSON) else []
    if isinstance(value, list):
        return [inner for item in value for inner in _tools_named_in(item)]
    found = []
    for key, item in value.items() if isinstance(value, dict) else ():
        if not isinstance(item, str) or item.startswith(_JSON):
            found += _tools_named_in(item)
        elif _may_name_a_tool(key) and ((arguments := _arguments_in(value)) is not None or key not in NAME_KEYS):
            found.append(Mention(item, args=arguments))
    return found


@lru_cache(maxsize=4096)
def _may_name_a_tool(key: str) -> bool:
    return key in NAME_KEYS or bool(_TOOL_KEY.search(key))


def _arguments_in(fields: dict[str, Any]) -> dict[str, Any] | None:
    return next((as_arguments(value) for key, value in fields.items() if _ARGUMENTS_KEY.search(key)), None)
