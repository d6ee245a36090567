"""One span, however it was written, and the forms that ids, attributes and statuses take."""

import binascii
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from logwitness.auditor.readers.redaction import CUT
from logwitness.auditor.readers.values import items
from logwitness.seal.kinds import COPY, OUTLINE, SEAL

_HEX = re.compile("(?:0x)?([0-9a-fA-F]+)")
_STATUSES = dict.fromkeys(("1", "STATUS_CODE_OK", "OK"), True) | dict.fromkeys(
    ("2", "STATUS_CODE_ERROR", "ERROR"), False
)
_UNSET = ("None", "0", "STATUS_CODE_UNSET", "UNSET")
_STATUS_KEYS = frozenset(["code", "status_code", "message", "description"])


class SpanEvent(NamedTuple):
    name: str
    attributes: dict[str, Any]


class Span(msgspec.Struct, gc=False):
    trace: str
    id: str
    parent: str | None
    name: str
    start: float | None
    end: float | None
    """Platforms also export spans that have not ended."""
    attributes: dict[str, Any]
    status: bool | None = None
    """Whether it says that it succeeded. Most spans say nothing."""
    status_is_unread: bool = False
    events: Sequence[SpanEvent] = ()
    lacks_attributes: bool = False
    """Whether some were dropped, or cannot be read."""
    children: Sequence[str] = ()
    """The ids of the spans that it says lie inside it."""

    def checked(self) -> "Span":
        """Protobuf writes zeros for the ids and times that were not set."""
        if not (self.end and self.trace.strip("0") and self.id.strip("0")):
            raise ValueError(self.id)
        return self

    def with_status(self, written: object) -> "Span":
        """Take OpenTelemetry's status, as a code, a name or an object that holds one."""
        if isinstance(written, dict) and written.keys() <= _STATUS_KEYS:
            written = written.get("code", written.get("status_code", 0))
        self.status = _STATUSES.get(code := str(written))
        self.status_is_unread = self.status is None and code not in _UNSET
        return self

    def marked_as_cut(self, lengths: Sequence[int]) -> "Span":
        """The SDK cuts values at these lengths without a mark, so any that is just as long gets one."""
        events = [SpanEvent(event.name, _marked(event.attributes, lengths)) for event in self.events]
        return msgspec.structs.replace(self, attributes=_marked(self.attributes, lengths), events=events)


def _marked(value: Any, lengths: Sequence[int]) -> Any:
    if isinstance(value, dict):
        return {key: item if key in (SEAL, OUTLINE, COPY) else _marked(item, lengths) for key, item in value.items()}
    if isinstance(value, list):
        return [_marked(item, lengths) for item in value]
    return value + CUT if isinstance(value, str) and len(value) in lengths else value


class WrittenSpan(NamedTuple):
    """A span as its envelope holds it."""

    fields: Any
    read: Callable[[Any], Span]
    """It raises one of `UNREADABLE` if the span lacks its ids or its times."""
    trace: object
    """The id of its trace, which says where the damage lies if the rest cannot be read."""
    shared: dict[str, Any]
    """The attributes of its resource."""


UNREADABLE = (KeyError, TypeError, ValueError, AttributeError, OverflowError)


@lru_cache(maxsize=4096)
def hex_id(text: str, digits: int) -> str:
    """Ids are hex in any case, perhaps without leading zeros, or base64. Any other text stays as it is."""
    if text.endswith("="):
        try:
            return binascii.a2b_base64(text.replace("-", "+").replace("_", "/"), strict_mode=True).hex()
        except ValueError:
            return text
    return match[1].lower().zfill(digits) if (match := _HEX.fullmatch(text)) else text


def any_value(wrapped: Any) -> Any:
    if not isinstance(wrapped, dict):
        return wrapped
    for kind, value in wrapped.items():
        if isinstance(value, dict):
            values = value.get("values")
            return read_attributes(values) if kind.startswith("kvlist") else list(map(any_value, items(values)))
        if kind in ("intValue", "int_value") and isinstance(value, str) and re.fullmatch(r"-?\d{1,19}", value):
            return int(value)
        if value is not None:
            return value
    return None


def read_attributes(pairs: object) -> dict[str, Any]:
    if isinstance(pairs, dict):
        return pairs
    found = {}
    for pair in items(pairs):
        try:
            key, value = pair["key"], pair["value"]
            text = value.get("stringValue") if type(value) is dict else None  # Nearly all are texts.
            found[key if type(key) is str else str(key)] = any_value(value) if text is None else text
        except (KeyError, TypeError):
            if isinstance(pair, dict) and isinstance(pair.get("key"), str):
                found[pair["key"]] = None
    return found


def lacks_some(written: object, read: dict[str, Any]) -> bool:
    """Say whether some of the attributes that were written could not be read."""
    if not isinstance(written, list):
        return written is not None and not isinstance(written, dict)
    return len(read) < len(written) and not all(isinstance(pair, dict) and pair.get("key") in read for pair in written)
