"""Calls that show in content which no reader reads as a call: a model's request, a quoted chat, an unknown format.

This goes by shape and knows no format, so it reads nothing for sure. What it finds can only make a finding unknown.
"""

import hashlib
import re
from collections.abc import Container, Mapping
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from logwitness.auditor.readers.name_parts import letters
from logwitness.auditor.readers.redaction import USUAL_REDACTION
from logwitness.auditor.readers.values import as_arguments, as_id, embedded_json, is_blank

HAND_BACK = "transfer_back_to_"
NAME_KEYS = ("name", "action")
COMMAND_KEYS = ("command", "cmd")

_TOOL_KEYS = ("toolname", "functionname", "tool", "function")
_ARGUMENT_KEYS = (
    *("arguments", "args", "input", "inputs", "parameters", "params", "kwargs"),
    *("toolinput", "toolargs", "toolarguments", "actioninput"),
)
_ID_KEYS = ("toolcallid", "tooluseid", "callid", "id")
_OFFERS = re.compile(r"toolchoice|toolconfig|tooldefinitions|functiondeclarations|.*schema")
_ANSWER_KEYS = re.compile(r"expected|reference|groundtruth|gold")
_CALLS_KEY = re.compile(r"(?:tool|function)(?:call|use|invocation)s?$")
_LISTS_OF_CALLS = ("actions", "executedtools")
_TYPE_KEY = re.compile(
    r"(?<!error)(?<!exception)(?:type|kind|operationname|methodname)$|^(?:event|op|operation|method|role)$"
)
_CALL_TYPE = re.compile(
    r"^tool$|(?:tool|tools|function|mcp|shell|command)(?:call(?!ing|er|able|back)|use|invo|exec|run|start)"
    r"|(?:call|calling|run|running|exec|execute|executing|invoke|invoking)(?:tool|command)(?!s)"
)
_OTHER_CALL_TYPE = re.compile(r"(?:computer|search|interpreter|patch|generation)call$")
_RESULT_TYPE = re.compile(r"result|output|response|return")
_CALL_IN_JSON = re.compile(r'"(?:[a-z_]*tool|function)[_-]?(?:[cC]all|[uU]se|[nN]ame|")')
_LONGEST_TYPE = 60
_SEARCHED = (str, list, dict)


class _Holds(Enum):
    """What a key says of its value."""

    ANYTHING = auto()
    CALLS = auto()
    CALLS_IF_A_LIST = auto()
    NO_CALLS = auto()


class Mention(NamedTuple):
    """A call that something speaks of. Its name is empty if that cannot be told."""

    name: str = ""
    id: str | None = None
    args: dict[str, Any] | None = None


def digest(mention: Mention) -> int:
    """Give a number for a call that is the same in every process."""
    return int.from_bytes(hashlib.blake2b(repr(mention).encode(), digest_size=8).digest())


def is_call_type(value: object) -> bool:
    """Say whether a type or a name, such as `tool_use` or `tools/call`, is that of a call."""
    return isinstance(value, str) and len(value) <= _LONGEST_TYPE and _is_call_word(value)


@lru_cache(maxsize=4096)
def _is_call_word(value: str) -> bool:
    word = letters(value)
    if _RESULT_TYPE.search(word):
        return False
    is_of_the_ai_sdk = value.startswith("tool-")  # It writes `tool-bash`.
    return bool(is_of_the_ai_sdk or _CALL_TYPE.search(word) or _OTHER_CALL_TYPE.search(word))


@lru_cache(maxsize=4096)
def is_type_key(key: str) -> bool:
    return bool(_TYPE_KEY.search(letters(key)))


def calls_in(value: Any) -> list[Mention]:
    """Find whatever has the shape of a call, at any depth, also in JSON that is held in a string."""
    found: list[Mention] = []
    _search(value, found)
    return found


def calls_under(fields: Mapping[str, Any], but: Container[str] = ()) -> list[Mention]:
    """Find calls in the values of an object. Tools that are only on offer, and a test's right answers, are none."""
    return [mention for key, value in fields.items() if value and key not in but for mention in calls_at(key, value)]


def calls_at(key: str, value: Any) -> list[Mention]:
    """Find calls in the value of one key."""
    holds = _what_it_holds(key)
    if holds is _Holds.NO_CALLS or not isinstance(value, _SEARCHED):
        return []
    if holds is _Holds.CALLS or (holds is _Holds.CALLS_IF_A_LIST and isinstance(value, list)):
        listed = value if isinstance(value, list) else [value]
        return [mention for item in listed for mention in calls_in(item) or _odd_call(item)]
    return calls_in(value)


def may_hold_calls(key: str) -> bool:
    return _what_it_holds(key) is not _Holds.NO_CALLS


def _search(value: Any, found: list[Mention]) -> None:
    if type(value) is dict:
        shape, count = _shape(tuple(value)), len(found)
        mention = _as_call(value, shape) if shape.suggests_a_call or shape.type_keys else None
        if not (mention and mention.name):  # What calls itself a call and has no name may only wrap one.
            for key, lists_calls in shape.searched:
                if item := value[key]:
                    if lists_calls:
                        found += calls_at(key, item)
                    elif (item[0] in "[{") if type(item) is str else (type(item) in _SEARCHED):
                        _search(item, found)
        if mention and len(found) == count:
            found.append(mention)
    elif type(value) is list:
        for item in value:
            _search(item, found)
    elif type(value) is str and value.startswith(("[", "{")):
        found += _calls_in_json(value)


@lru_cache(maxsize=16)  # Spans that lie in one another often hold the same text.
def _calls_in_json(text: str) -> list[Mention]:
    may_hold_one = ("tool" in text or "function" in text) and _CALL_IN_JSON.search(text)
    return calls_in(embedded_json(text)) if may_hold_one else []


def _odd_call(item: Any) -> list[Mention]:
    """Take what is listed among calls for one, unless it is only a count, a name or a setting such as "auto"."""
    if isinstance(item, str):
        return [Mention()] if USUAL_REDACTION.hides(item) else []
    if isinstance(item, dict) and not all(isinstance(value, int | float | None) for value in item.values()):
        return [_mention(item, _shape(tuple(item)))]
    return []


@lru_cache(maxsize=4096)
def _what_it_holds(key: str) -> _Holds:
    word = letters(key)
    if _OFFERS.fullmatch(word) or _ANSWER_KEYS.search(word) or word.startswith(("invalid", "num", "total", "max")):
        return _Holds.NO_CALLS
    if _CALLS_KEY.search(word):
        return _Holds.CALLS
    return _Holds.CALLS_IF_A_LIST if word in _LISTS_OF_CALLS else _Holds.ANYTHING


def as_call(fields: Mapping[str, Any]) -> Mention | None:
    """Give the call that this object itself is, if it has the shape of one."""
    return _as_call(fields, _shape(tuple(fields)))


def _as_call(fields: Mapping[str, Any], shape: "_Shape") -> Mention | None:
    if not shape.suggests_a_call and not _has_call_type(fields, shape):
        return None
    for key in shape.inner_keys:
        if isinstance(inner := fields[key], dict):
            fields = _by_letters(fields) | _by_letters(inner)
            shape = _shape(tuple(fields))
            break
    has_arguments = _first(fields, shape.argument_keys) is not None or _first(fields, shape.command_keys) is not None
    is_a_call = (
        (has_arguments and _first_text(fields, shape.name_keys) is not None)
        or _has_call_type(fields, shape)
        or any(isinstance(fields[key], str) and fields[key] for key in shape.tool_keys)
    )
    if not is_a_call or _is_a_result(fields, shape) or _is_an_offer(fields, shape):
        return None
    return _mention(fields, shape)


class _Shape:
    """What an object's keys alone say. Few objects differ in them, so it is worked out once."""

    def __init__(self, keys: tuple[str, ...]) -> None:
        self.by_word = {letters(key): key for key in keys}
        self.type_keys = list(filter(is_type_key, keys))
        self.tool_keys, self.inner_keys = self._keys(_TOOL_KEYS[:-1]), self._keys(("function", "tool"))
        self.name_keys, self.id_keys = self._keys((*_TOOL_KEYS, *NAME_KEYS)), self._keys(_ID_KEYS)
        self.argument_keys, self.command_keys = self._keys(_ARGUMENT_KEYS), self._keys(COMMAND_KEYS)
        has_name_and_arguments = self.name_keys and (self.argument_keys or self.command_keys)
        self.suggests_a_call = bool(has_name_and_arguments or self.tool_keys or self.inner_keys)
        self.searched = [(key, _what_it_holds(key) is not _Holds.ANYTHING) for key in filter(may_hold_calls, keys)]
        """The keys that may hold calls, and whether each says so."""

    def _keys(self, wanted: tuple[str, ...]) -> list[str]:
        return [self.by_word[word] for word in wanted if word in self.by_word]


_shape = lru_cache(maxsize=4096)(_Shape)


def _by_letters(fields: Mapping[str, Any]) -> dict[str, Any]:
    return dict(zip(map(letters, fields), fields.values(), strict=True))


def _first(fields: Mapping[str, Any], keys: list[str]) -> Any:
    for key in keys:
        if fields[key] is not None:
            return fields[key]
    return None


def _first_text(fields: Mapping[str, Any], keys: list[str]) -> str | None:
    for key in keys:
        if isinstance(text := fields[key], str):
            return text
    return None


def _has_call_type(fields: Mapping[str, Any], shape: _Shape) -> bool:
    return any(map(is_call_type, map(fields.get, shape.type_keys)))


def _is_a_result(fields: Mapping[str, Any], shape: _Shape) -> bool:
    if not all(map(is_blank, map(fields.get, shape.argument_keys))):
        return False
    types = [kind for kind in map(fields.get, shape.type_keys) if isinstance(kind, str) and len(kind) <= _LONGEST_TYPE]
    is_a_tool_message = "tool" in types and not shape.by_word.keys().isdisjoint(("content", "parts", "data"))
    return is_a_tool_message or any(map(_RESULT_TYPE.search, types))


def _is_an_offer(fields: Mapping[str, Any], shape: _Shape) -> bool:
    if "parameters" not in shape.by_word:
        return "inputschema" in shape.by_word
    parameters = fields[shape.by_word["parameters"]]
    is_a_schema = isinstance(parameters, dict) and ("properties" in parameters or parameters.get("type") == "object")
    return is_a_schema or "inputschema" in shape.by_word or "description" in shape.by_word


def _mention(fields: Mapping[str, Any], shape: _Shape) -> Mention:
    name, call_id = _first_text(fields, shape.name_keys), next(filter(None, map(fields.get, shape.id_keys)), None)
    return Mention((name or "").strip(), as_id(call_id), as_arguments(_first(fields, shape.argument_keys)))
