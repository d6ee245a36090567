"""What the names of a span's attributes say. Few spans differ in them, so it is worked out once for each set."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from logwitness.auditor.readers.mentions import is_type_key, may_hold_calls
from logwitness.auditor.readers.spans.conventions import ANY_OTHER, KINDS, Kind, of_all
from logwitness.auditor.readers.values import as_arguments
from logwitness.seal.kinds import COPY, OUTLINE, SEAL

_FLATTENED_CALL = re.compile(
    r"(.*(?:tool_calls\.\d+|function_call))\.(?:tool_call\.)?(?:function\.)?(id|name|arguments)"
)
_DETAIL_OF_A_CALL = re.compile(
    r"(?:.*[._])?tool[._]?(?:call[._])?(name|id|type|args|arguments|input|parameters)|(command|cmd|arguments)",
    re.IGNORECASE,
)
_IN_A_LIST = re.compile(r"\.\d+\.")
_MODEL_KEYS = ("llm.", "gen_ai.request.", "gen_ai.prompt.")
_NEVER_CALLS = (SEAL, OUTLINE, COPY, *of_all("offers"))
_STATE = frozenset(of_all("state"))


class Places:
    """The places for one thing that a span has."""

    __slots__ = ("inner", "keys")

    def __init__(self, setting: str, present: frozenset[str]) -> None:
        places = of_all(setting)
        self.keys = [place for place in places if place in present]
        paths = (place.partition(".") for place in places if place not in present)
        self.inner = [(key, rest) for key, _, rest in paths if key in present]

    def value(self, attributes: Mapping[str, Any]) -> Any:
        for key in self.keys:
            if (found := attributes[key]) is not None and found != "":
                return found
        for key, rest in self.inner:
            holder = attributes[key]
            fields = _object_in(holder) if isinstance(holder, str) else as_arguments(holder) or {}
            if (found := fields.get(rest)) != "":
                return found
        return None

    def name(self, attributes: Mapping[str, Any]) -> str:
        """Give the value if it is a text. Langfuse writes each value of the metadata as JSON, and so in quotes."""
        return found.strip('"') if isinstance(found := self.value(attributes), str) else ""


@lru_cache(maxsize=16)  # Neighbouring spans repeat their metadata.
def _object_in(text: str) -> dict[str, Any]:
    return as_arguments(text) or {}


class FlattenedCall(NamedTuple):
    """A call in a list of messages that was written with an attribute for each value."""

    place: str
    keys: dict[str, str]
    """The attributes of its `id`, `name` and `arguments`."""


class Layout:
    def __init__(self, keys: tuple[str, ...]) -> None:
        present = frozenset(keys)
        self.kind_keys = [key for key in KINDS if key in present]
        self.tool_name, self.own_name = Places("tool_name", present), Places("own_name", present)
        self.arguments, self.result = Places("arguments", present), Places("result", present)
        self.call_id, self.status = Places("call_id", present), Places("status", present)
        self.agent, self.graph_path = Places("agent", present), Places("graph_path", present)
        self.graph_agent, self.hand_off = Places("graph_agent", present), Places("hand_off", present)
        self.may_be_paused = not present.isdisjoint(of_all("paused"))
        self.records_results = not present.isdisjoint(of_all("records_results"))
        self.reply, self.conversation = Places("reply", present), Places("conversation", present)

        traits = {key: _traits(key) for key in keys}
        self.details = {own.detail: key for key, own in traits.items() if own.detail}
        """The attribute of each detail of a call that the span has, such as `name` for `ai.toolCall.name`."""
        self.type_keys = [key for key, own in traits.items() if own.is_type]
        self.is_of_a_model = any(key.startswith(_MODEL_KEYS) for key in keys)
        self.searched = [key for key, own in traits.items() if own.may_hold_calls]
        self.searched_in_a_graph = [key for key in self.searched if key not in _STATE]
        calls: dict[str, dict[str, str]] = {}
        for key, own in traits.items():
            if own.flattened:
                calls.setdefault(own.flattened[1], {})[own.flattened[2]] = key
        self.flattened_calls = [FlattenedCall(*call) for call in calls.items()]

    def kind(self, attributes: Mapping[str, Any]) -> Kind | None:
        """Give what the span says it is, or None if it says nothing that is known."""
        for key in self.kind_keys:
            if kind := KINDS[key].get(str(attributes[key])) or KINDS[key].get(ANY_OTHER):
                return kind
        return None


_layout = lru_cache(maxsize=1024)(Layout)


def layout_of(attributes: Mapping[str, Any]) -> Layout:
    return _layout(tuple(attributes))


class _Traits(NamedTuple):
    detail: str
    is_type: bool
    flattened: re.Match[str] | None
    may_hold_calls: bool


@lru_cache(maxsize=16384)
def _traits(key: str) -> _Traits:
    """What a list of messages holds is not the span's own."""
    is_own, flattened = not _IN_A_LIST.search(key), _FLATTENED_CALL.fullmatch(key) if "_call" in key else None
    detail = _DETAIL_OF_A_CALL.fullmatch(key) if is_own else None
    return _Traits(
        detail=(detail[1] or detail[2]).lower() if detail else "",
        is_type=is_own and is_type_key(key) and not key.endswith("role"),
        flattened=flattened,
        may_hold_calls=not flattened and not key.startswith(_NEVER_CALLS) and may_hold_calls(key),
    )
