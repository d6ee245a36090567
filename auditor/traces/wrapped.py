"""Calls that another call carries in its arguments, as a batch or a gateway to a server does."""

import re
from collections.abc import Iterator
from typing import Any

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.mentions import Mention
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.values import as_arguments, embedded_json
from logwitness.auditor.traces.steps import Step, without_prefix
from logwitness.auditor.traces.unread import doubtful_beside

_TOOL_KEY = re.compile("tool|function|recipient", re.IGNORECASE)
_ARGUMENTS_KEY = re.compile("arg|param|input", re.IGNORECASE)
_NAME_KEYS = ("name", "action")


def wrapped_calls(steps: list[Step], reading: Reading) -> Iterator[Step]:
    """Yield a doubtful step for each tool of a duty that a call's arguments name."""
    for step in steps:
        for inner in _tools_named_in(step.args) if step.args else ():
            is_wanted = any(map(reading.is_tool_of_a_duty, (inner.name, without_prefix(inner.name))))
            if is_wanted and inner.name != step.name and not reading.is_no_call(step.name):
                why = f"{step.in_words} may wrap a call of {inner.name}"
                call = doubtful_beside(step, inner, why, remedies.WRAPPED, reading)
                call.intact = True
                yield call


def _tools_named_in(value: Any) -> Iterator[Mention]:
    if isinstance(value, list):
        for item in value:
            yield from _tools_named_in(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if not isinstance(item, str):
                yield from _tools_named_in(item)
            elif item.startswith(("[", "{")):
                yield from _tools_named_in(embedded_json(item))
            elif key in _NAME_KEYS or _TOOL_KEY.search(key):
                arguments = next((as_arguments(value[each]) for each in value if _ARGUMENTS_KEY.search(each)), None)
                if arguments is not None or key not in _NAME_KEYS:
                    yield Mention(item, args=arguments)
