"""Calls that another call carries in its arguments, as a batch or a gateway to a server does."""

import re
from collections.abc import Iterator
from typing import Any

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.mentions import NAME_KEYS, Mention
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.values import as_arguments, embedded_json
from logwitness.auditor.traces.steps import Step, without_prefix
from logwitness.auditor.traces.unread import doubtful_beside

_TOOL_KEY = re.compile("tool|function|recipient", re.IGNORECASE)
_ARGUMENTS_KEY = re.compile("arg|param|input", re.IGNORECASE)
_JSON = ("[", "{")


def wrapped_calls(steps: list[Step], reading: Reading) -> Iterator[Step]:
    """Yield a doubtful step for each tool of a duty that a call's arguments name."""
    for step in steps:
        for inner in _tools_named_in(step.args) if step.args else ():
            is_wanted = any(map(reading.is_tool_of_a_duty, (inner.name, without_prefix(inner.name))))
            if is_wanted and inner.name != step.name and not reading.is_no_call(step.name):
                why = f"{step.in_words} may wrap a call of {inner.name}"
                yield doubtful_beside(step, inner, why, remedies.WRAPPED, reading, intact=True)


def _tools_named_in(value: Any) -> Iterator[Mention]:
    if isinstance(value, list):
        for item in value:
            yield from _tools_named_in(item)
    elif isinstance(value, str) and value.startswith(_JSON):
        yield from _tools_named_in(embedded_json(value))
    elif isinstance(value, dict):
        names = {key for key, item in value.items() if _may_name_a_tool(key, item)}
        arguments = _arguments_in(value) if names else None
        for key, item in value.items():
            if key not in names:
                yield from _tools_named_in(item)
            elif arguments is not None or key not in NAME_KEYS:
                yield Mention(item, args=arguments)


def _may_name_a_tool(key: str, value: Any) -> bool:
    return isinstance(value, str) and not value.startswith(_JSON) and (key in NAME_KEYS or bool(_TOOL_KEY.search(key)))


def _arguments_in(fields: dict[str, Any]) -> dict[str, Any] | None:
    return next((as_arguments(value) for key, value in fields.items() if _ARGUMENTS_KEY.search(key)), None)
