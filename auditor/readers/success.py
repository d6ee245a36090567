"""Whether a call succeeded. What a record states beats what its text suggests."""

import re
from collections.abc import Mapping
from typing import Any

from logwitness.auditor.readers.redaction import Redaction
from logwitness.auditor.readers.values import as_arguments, as_truth

_FLAGS = {"is_error": False, "isError": False, "ok": True, "success": True}
"""What each key says of success when it is true."""
_ENOUGH = 200  # The guess needs only the beginning of a text.
_FLAG_IN_TEXT = re.compile("|".join(f'"{key}"' for key in (*_FLAGS, "error")))


def stated_by_flag(holder: Mapping[str, Any]) -> bool | None:
    for key, meaning in _FLAGS.items():
        if key in holder and (flag := as_truth(holder[key])) is not None:
            return flag == meaning
    return None


def stated_beside(holder: Mapping[str, Any]) -> bool | None:
    """Read what the message or block that carries a result says of it."""
    if (flag := stated_by_flag(holder)) is not None:
        return flag
    if holder.get("error"):
        return False
    return as_truth(status) if isinstance(status := holder.get("status"), str) else None


def stated_within(result: str) -> bool | None:
    """Read a flag in a result that is a JSON object. Its `status` is left alone: that is often the data asked for."""
    if not result.startswith("{") or not _FLAG_IN_TEXT.search(result) or not (fields := as_arguments(result)):
        return None
    if (flag := stated_by_flag(fields)) is not None:
        return flag
    return False if fields.keys() == {"error"} and fields["error"] else None


def succeeded(holder: Mapping[str, Any], result: str | None, redaction: Redaction) -> bool | None:
    """Decide for a format with no status of its own. tau-bench and others start a failure's text with "Error"."""
    if (stated := stated_beside(holder)) is not None or result is None:
        return stated
    if (stated := stated_within(result)) is not None:
        return stated
    if result.startswith("Error") and not result.startswith("Errors"):
        return False
    beginning, *rest = redaction.known_parts(result[:_ENOUGH])
    return None if rest and "Error".startswith(beginning) else True
