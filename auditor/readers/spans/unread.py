"""Signs of calls in spans that are not read as calls: what a model asked for, and conventions that are not known."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import msgspec

from logwitness.auditor.readers.mentions import Mention, as_call, calls_at, calls_in, digest, is_call_type
from logwitness.auditor.readers.name_parts import words
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.spans.conventions import Kind
from logwitness.auditor.readers.spans.layout import Layout, layout_of
from logwitness.auditor.readers.spans.model import Span
from logwitness.auditor.readers.values import as_arguments, as_id, first_of

_OUTPUT = re.compile(r"output_messages|output\.messages|completion|llm_response|gen_ai\.choice|observation\.output")
_FINISH_REASONS = ("gen_ai.response.finish_reasons", "llm.finish_reason", "gen_ai.completion.0.finish_reason")
_GENERIC_WORDS = frozenset(["tool", "tools", "run", "call", "execute", "invoke", "function", "simple", "structured"])
_QUOTATIONS_KEPT = 100_000
_CONVERSATION = "gen_ai.input.messages"
_CONVERSATIONS_KEPT = 32


def is_generic(span_name: str) -> bool:
    """Say whether a span's name, such as `tool.run`, cannot be that of its tool."""
    own = words(span_name)
    return not own or ("tool" in own and own <= _GENERIC_WORDS)


def unread_call(span: Span, layout: Layout, reading: Reading) -> Mention | None:
    """Give the call that a span may be, although it follows no convention that is read as one."""
    attributes = span.attributes
    kind = layout.kind(attributes)
    is_no_call = kind not in (None, Kind.ANYTHING) or _says_it_is_no_call(attributes, layout, reading)
    if layout.details and not (is_no_call and layout.details.keys() == {"id"}):  # What a tool runs inherits its id.
        details = {detail: attributes[key] for detail, key in layout.details.items()}
        return Mention(name if isinstance(name := details.get("name"), str) else "", as_id(details.get("id")))
    for key in layout.type_keys:
        if is_call_type(attributes[key]):
            return Mention()
    if not is_no_call:
        named_as_one = "tool" in words(span.name) or is_call_type(span.name)
        is_of_no_known_kind = kind is None and layout.kind_keys
        if span.lacks_attributes or named_as_one or is_of_no_known_kind or any(map(is_call_type, attributes.values())):
            return Mention()
    return Mention(span.name) if reading.is_tool_of_a_duty(span.name) else None


def _says_it_is_no_call(attributes: Mapping[str, Any], layout: Layout, reading: Reading) -> bool:
    """Frameworks make up operations of their own, such as `invoke_swarm`."""
    operation = attributes.get("gen_ai.operation.name")
    if isinstance(operation, str) and operation.strip() and not reading.redaction.hides(operation):
        return "tool" not in words(operation)
    return layout.is_of_a_model


def asks_for_a_call(attributes: Mapping[str, Any]) -> bool:
    """Say whether a model stopped in order to call a tool. Spans say so even when they record no content."""
    reason = str(first_of(attributes, _FINISH_REASONS)).lower()
    return "tool" in reason or "function_call" in reason


class Quotations:
    """Finds the calls that the spans of a file speak of. A trace repeats its conversation, which is searched once."""

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._conversations: dict[str, str] = {}
        """For the latest traces, the messages that the model was last given."""

    def spoken_of(self, span: Span, layout: Layout, keys: Iterable[str], reading: Reading) -> dict[str, list[Mention]]:
        """List the calls that a model asks for in a span as `mentions`, and those that it repeats as `quotes`."""
        found: dict[str, list[Mention]] = {}
        for place, mention in self._calls_by_place(span, layout, keys):
            if _is_output(place):
                reading.requests.add(digest(mention))
                found.setdefault("mentions", []).append(mention)
            elif self._is_new(span.trace, mention.name, mention.id, repr(mention.args)):
                found.setdefault("quotes", []).append(mention)
        return found

    def _calls_by_place(self, span: Span, layout: Layout, keys: Iterable[str]) -> Iterator[tuple[str, Mention]]:
        attributes = span.attributes
        if isinstance(conversation := attributes.get(_CONVERSATION), str):
            attributes = attributes | {_CONVERSATION: self._new_messages(span.trace, conversation)}
        yield from _calls_in_attributes(attributes, layout, keys)
        for name, attributes in span.events:
            if (
                _is_output(name)
                or not all(type(value) is str for value in attributes.values())
                or self._is_new(span.trace, name, *attributes.items())
            ):
                for mention in calls_in_event(name, attributes):
                    yield name, mention

    def _new_messages(self, trace: str, conversation: str) -> str:
        """Each call of a model is given what the one before was, and some more."""
        earlier = self._conversations.pop(trace, "")
        if len(self._conversations) >= _CONVERSATIONS_KEPT:
            del self._conversations[next(iter(self._conversations))]
        self._conversations[trace] = conversation
        if earlier.endswith("}]") and conversation.startswith(earlier[:-1] + ","):
            return "[" + conversation[len(earlier) :] if _is_whole(earlier) else conversation
        return conversation

    def _is_new(self, *what: object) -> bool:
        if (seen := hash(what)) in self._seen:
            return False
        if len(self._seen) >= _QUOTATIONS_KEPT:
            self._seen.clear()
        self._seen.add(seen)
        return True


def _is_whole(text: str) -> bool:
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return False
    return True


@lru_cache(maxsize=4096)
def _is_output(place: str) -> bool:
    return bool(_OUTPUT.search(place))


def calls_in_event(name: str, attributes: Mapping[str, Any], body: Any = None) -> list[Mention]:
    """Find the calls that a span event or a log record is, or speaks of."""
    layout = layout_of(attributes)
    found = [mention for _, mention in _calls_in_attributes(attributes, layout, layout.searched)] + calls_in(body)
    details = {detail: attributes[key] for detail, key in layout.details.items()}
    if isinstance(details.get("name"), str):
        arguments = as_arguments(first_of(details, ("arguments", "args", "input", "parameters")))
        found.append(Mention(details["name"], as_id(details.get("id")), arguments))
    elif not found and (own := as_call({**attributes, "event": name})):
        found.append(own)
    return found


def _calls_in_attributes(
    attributes: Mapping[str, Any], layout: Layout, keys: Iterable[str]
) -> Iterator[tuple[str, Mention]]:
    for key in keys:
        value = attributes[key]
        if value and (type(value) is not str or value[0] in "[{"):
            for mention in calls_at(key, value):
                yield key, mention
    for place, own in layout.flattened_calls:
        call = {detail: attributes[key] for detail, key in own.items()}
        yield place, Mention(str(call.get("name") or ""), as_id(call.get("id")), as_arguments(call.get("arguments")))
