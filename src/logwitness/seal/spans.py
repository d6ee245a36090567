"""The spans that the sealer passes on: the program's own with a stamp, and small ones of its own."""

import secrets
from typing import Any

import msgspec
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext

from logwitness.seal.kinds import KIND

_encode = msgspec.json.Encoder().encode


def as_text(value: dict[str, Any]) -> str:
    return _encode(value).decode()


def attributes_of(span: ReadableSpan) -> dict[str, Any]:
    """The SDK's own mapping copies itself far quicker than `dict` can go through it."""
    attributes: Any = span.attributes or {}
    return dict(attributes.copy() if hasattr(attributes, "copy") else attributes)


class Stamped(ReadableSpan):
    """A finished span cannot be changed, and other processors hold it too, so the stamp goes on a view of it."""

    _dropped: int

    def __init__(self, span: ReadableSpan, attributes: dict[str, Any], dropped_attributes: int) -> None:
        vars(self).update(vars(span), _attributes=attributes, _dropped=dropped_attributes)

    @property
    def dropped_attributes(self) -> int:
        return self._dropped


class Anchor(msgspec.Struct):
    """Where the sealer's own spans go: under a turn's last span, at its end. It keeps none of that span's content."""

    parent: SpanContext
    resource: Resource
    scope: InstrumentationScope | None
    time_ns: int

    def span(self, kind: str, attributes: dict[str, Any]) -> ReadableSpan:
        parent = self.parent
        return ReadableSpan(
            name=kind,
            context=SpanContext(parent.trace_id, secrets.randbits(64) or 1, False, parent.trace_flags),
            parent=parent,
            resource=self.resource,
            attributes={KIND: kind} | attributes,
            start_time=self.time_ns,
            end_time=self.time_ns,
            instrumentation_scope=self.scope,
        )
