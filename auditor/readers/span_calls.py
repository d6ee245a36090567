"""Signs of calls in spans that are not read as calls: what a model asked for, and conventions that are not known."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from logwitness.auditor.readers.mentions import Mention, as_call, calls_in, calls_under, is_call_type, is_type_key
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.span_model import Span
from logwitness.auditor.readers.values import as_arguments, as_id, first_of

_OPENINFERENCE_KINDS = frozenset(
    ["LLM", "CHAIN", "AGENT", "RETRIEVER", "EMBEDDING", "RERANKER", "GUARDRAIL", "EVALUATOR", "PROMPT", "UNKNOWN"]
)
_FLATTENED_CALL = re.compile(
    r"(.*(?:tool_calls\.\d+|function_call))\.(?:tool_call\.)?(?:function\.)?(id|name|arguments)"
)
_DETAIL_OF_A_CALL = re.compile(
    r"(?:.*[._])?tool[._]?(?:call[._])?(name|id|type|args|arguments|input|parameters)|(command|cmd|arguments)",
    re.IGNORECASE,
)
_OUTPUT = re.compile(r"output_messages|output\.messages|completion|llm_response|gen_ai\.choice")
_MODEL_KEYS = ("llm.", "gen_ai.request.", "gen_ai.prompt.")
_FINISH_REASONS = ("gen_ai.response.finish_reasons", "llm.finish_reason", "gen_ai.completion.0.finish_reason")
_GENERIC_WORDS = frozenset(["tool", "tools", "run", "call", "execute", "invoke", "function", "simple", "structured"])
_QUOTATIONS_KEPT = 100_000


def words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[^\W_]+", name)}


def is_generic(span_name: str) -> bool:
    """Say whether a span's name, such as `tool.run`, cannot be that of its tool."""
    own = words(span_name)
    return not own or ("tool" in own and own <= _GENERIC_WORDS)


def unread_call(span: Span, reading: Reading) -> Mention | None:
    """Give the call that a span may be, although it follows no convention that is read as one."""
    attributes = span.attributes
    details = _details_of_a_call(attributes)
    if details:
        name = details.get("name")
        return Mention(name if isinstance(name, str) else "", as_id(details.get("id")))
    if any(is_call_type(value) for key, value in attributes.items() if _says_what_it_is(key)):
        return Mention()
    if not _says_it_is_no_call(attributes, reading):
        kinds = ("openinference.span.kind", "gen_ai.operation.name")
        named_as_one = "tool" in words(span.name) or is_call_type(span.name)
        if span.lacks_attributes or named_as_one or any(key in attributes for key in kinds):
            return Mention()
        if any(is_call_type(value) for value in attributes.values()):
            return Mention()
    return Mention(span.name) if reading.is_tool_of_a_duty(span.name) else None


def _says_it_is_no_call(attributes: Mapping[str, Any], reading: Reading) -> bool:
    operation = attributes.get("gen_ai.operation.name")
    if isinstance(operation, str) and operation.strip() and not reading.redaction.hides(operation):
        return "tool" not in words(operation)
    kind = str(attributes.get("openinference.span.kind"))
    return kind in _OPENINFERENCE_KINDS or any(key.startswith(_MODEL_KEYS) for key in attributes)


def _details_of_a_call(attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {detail: value for key, value in attributes.items() if (detail := _detail_of_a_call(key))}


@lru_cache(maxsize=4096)
def _detail_of_a_call(key: str) -> str:
    """Give `name` for a key such as `ai.toolCall.name`. What a list of messages holds is not the span's own."""
    match = None if re.search(r"\.\d+\.", key) else _DETAIL_OF_A_CALL.fullmatch(key)
    return (match[1] or match[2]).lower() if match else ""


@lru_cache(maxsize=4096)
def _says_what_it_is(key: str) -> bool:
    return is_type_key(key) and not re.search(r"\.\d+\.|role$", key)


def asks_for_a_call(attributes: Mapping[str, Any]) -> bool:
    """Say whether a model stopped in order to call a tool. Spans say so even when they record no content."""
    reason = str(first_of(attributes, _FINISH_REASONS)).lower()
    return "tool" in reason or "function_call" in reason


def spoken_of(span: Span, reading: Reading) -> dict[str, list[Mention]]:
    """List the calls that a model asks for in this span as `mentions`, and those that the span repeats as `quotes`."""
    found: dict[str, list[Mention]] = defaultdict(list)
    for place, mention in _calls_by_place(span):
        if _is_output(place):
            reading.requests.add(digest(mention))
            found["mentions"].append(mention)
        elif (seen := hash((span.trace, digest(mention)))) not in reading.quotations:
            if len(reading.quotations) >= _QUOTATIONS_KEPT:
                reading.quotations.clear()
            reading.quotations.add(seen)
            found["quotes"].append(mention)
    return found


def digest(mention: Mention) -> int:
    return hash((mention.name, mention.id, repr(mention.args)))


@lru_cache(maxsize=4096)
def _is_output(place: str) -> bool:
    return bool(_OUTPUT.search(place))


def _calls_by_place(span: Span) -> Iterator[tuple[str, Mention]]:
    yield from calls_in_attributes(span.attributes)
    for event in span.events:
        yield from ((event.name, mention) for mention in calls_in_event(event.name, event.attributes))


def calls_in_event(name: str, attributes: Mapping[str, Any], body: Any = None) -> list[Mention]:
    """Find the calls that a span event or a log record is, or speaks of."""
    details = _details_of_a_call(attributes)
    found = [mention for _, mention in calls_in_attributes(attributes)] + list(calls_in(body))
    if isinstance(details.get("name"), str):
        arguments = as_arguments(first_of(details, ("arguments", "args", "input", "parameters")))
        found.append(Mention(details["name"], as_id(details.get("id")), arguments))
    elif not found and (own := as_call({**attributes, "event": name})):
        found.append(own)
    return found


def calls_in_attributes(attributes: Mapping[str, Any]) -> Iterator[tuple[str, Mention]]:
    flattened: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, value in attributes.items():
        if "_call" in key and (match := _FLATTENED_CALL.fullmatch(key)):
            flattened[match[1]][match[2]] = value
        elif not isinstance(value, str) or value.startswith(("[", "{")):
            yield from ((key, mention) for mention in calls_under({key: value}))
    for key, call in flattened.items():
        yield key, Mention(str(call.get("name") or ""), as_id(call.get("id")), as_arguments(call.get("arguments")))
