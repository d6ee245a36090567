"""Whether a call succeeded. What a record states beats what its text suggests."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from logwitness.auditor.maybe import agreed
from logwitness.auditor.readers.redaction import CUT, Redaction
from logwitness.auditor.readers.values import as_arguments, as_truth

_FLAGS = {"is_error": False, "isError": False, "ok": True, "success": True}
"""What each key says of success when it is true."""
_FLAG_IN_TEXT = re.compile("|".join(f'"{key}"' for key in _FLAGS))
_EXIT_CODES = ("exit_code", "exitCode", "returncode", "return_code")
_GUESS_LENGTH = 200  # A guess needs only the beginning of a text.
_FAILURE_IN_WORDS = re.compile(
    r"\W*+(?:error|exception|traceback|fatal|failed|failure|tool_use_error|an error occurred|tool execution was not"
    r"|(?:tool \S+|command) (?:not found|timed out))\b",
    re.IGNORECASE,
)
_FAILURE_IN_FIELDS = re.compile(
    r"""['"] (?:
        status['"]:\ ?['"](?:error|failed|failure) | (?:ok|success)':\ false | (?:is_error|iserror)':\ true
        | error['"]:\ ?(?:['"][^'"]|\{['"]) | (?:exit_?code|return_?code)['"]:\ ?-?[1-9]
    )""",
    re.VERBOSE,
)
_KEYS_BESIDE = frozenset([*_FLAGS, "error", "status"])
_STARTS_OF_A_LIST = ("[{", "[[", '["', "[]")  # No usual marker starts so.

_SuccessKeys = msgspec.defstruct(
    "_SuccessKeys", [(key, Any, None) for key in (*_FLAGS, "error", "cut")], rename={"cut": CUT}, gc=False
)
"""The keys of a result that bear on its success. Decoding these alone is much faster than decoding it all."""
_decode_success_keys, _NO_SUCCESS_KEYS = msgspec.json.Decoder(_SuccessKeys).decode, _SuccessKeys()


def stated_by_flag(holder: Mapping[str, Any]) -> bool | None:
    for key, meaning in _FLAGS.items():
        if key in holder and (flag := as_truth(holder[key])) is not None:
            return flag == meaning
    return None


def is_exit_code(key: str) -> bool:
    return key.rpartition(".")[2] in _EXIT_CODES


def stated_within(result: str | None) -> bool | None:
    """Read the flag of a result that is a JSON object."""
    if not result or not result.startswith("{") or not _FLAG_IN_TEXT.search(result):
        return None
    return stated_by_flag(as_arguments(result) or {})


def exited_well(result: str | None) -> bool | None:
    """Read the exit code, or else the flag, of a result that is a JSON object."""
    fields = (as_arguments(result) if result and result.lstrip().startswith("{") else None) or {}
    codes = [fields[key] == 0 for key in _EXIT_CODES if type(fields.get(key)) is int]
    return agreed(*codes) if codes else stated_by_flag(fields)


def hints_at_failure(result: str | None) -> bool:
    """Say whether a text looks like a failure's. It may as well be the data that was asked for, so this proves none."""
    if not result:
        return False
    head = result[:_GUESS_LENGTH].lower()
    if _FAILURE_IN_WORDS.match(head):
        return True
    has_a_hint = head[0] == "{" and ("error" in head or "fail" in head or "': false" in head or "code" in head)
    return has_a_hint and bool(_FAILURE_IN_FIELDS.search(head))


def succeeded(holder: Mapping[str, Any], result: str | None, redaction: Redaction) -> bool | None:
    """Decide for a format with no status of its own. `holder` is the message or block that carries the result."""
    if result and _KEYS_BESIDE.isdisjoint(holder) and _is_plain_data(result, redaction):
        return None if hints_at_failure(result) else True
    flags = (_stated_beside(holder), stated_within(result))
    if flags != (None, None) or result is None:
        return agreed(*flags)
    if result.startswith("Error") and not result.startswith("Errors"):  # As tau-bench and others write a failure.
        return False
    fields = as_arguments(result) if result.startswith("{") else None
    if fields and fields.keys() == {"error"} and fields["error"]:
        return False
    if hints_at_failure(result) or any(holder.get(key) is not None for key in _FLAGS):
        return None
    if fields is not None:  # It may have a flag that cannot be read, or that was cut off.
        return None if CUT in fields or any(isinstance(fields.get(key), str) for key in _FLAGS) else True
    beginning, *rest = redaction.known_parts(result[:_GUESS_LENGTH])
    return None if rest and "Error".startswith(beginning) else True


def _is_plain_data(result: str, redaction: Redaction) -> bool:
    """Say whether a result is a JSON list, or a whole JSON object with no flag. Most are, and need no closer look."""
    if result[0] != "{":
        return result.startswith(_STARTS_OF_A_LIST) and not redaction.markers
    try:
        return _decode_success_keys(result) == _NO_SUCCESS_KEYS
    except (ValueError, RecursionError):
        return False


def _stated_beside(holder: Mapping[str, Any]) -> bool | None:
    if (flag := stated_by_flag(holder)) is not None:
        return flag
    if holder.get("error"):
        return False
    return as_truth(status) if isinstance(status := holder.get("status"), str) else None
