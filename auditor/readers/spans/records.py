"""What a span means, as a record."""

from typing import Any

from logwitness.auditor.readers.mentions import Mention
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.redaction import CUT
from logwitness.auditor.readers.seals import Stamp, read_whole, sealed
from logwitness.auditor.readers.spans.agents import agent_of, graph_nodes
from logwitness.auditor.readers.spans.content import Result, arguments_of, reply_of, result_of, with_events
from logwitness.auditor.readers.spans.conventions import NAME_PREFIXES, NAMED_OTHERWISE, Kind
from logwitness.auditor.readers.spans.layout import Layout, layout_of
from logwitness.auditor.readers.spans.model import Span
from logwitness.auditor.readers.spans.unread import Quotations, asks_for_a_call, is_generic, unread_call
from logwitness.auditor.readers.success import hints_at_failure, stated_by_flag, stated_within
from logwitness.auditor.readers.values import as_arguments, as_id, as_truth, dig
from logwitness.base.record import EVENT, MESSAGE, RECEIPT, TOOL, Record
from logwitness.seal.kinds import DONE, HAND_OFF_TARGET, KIND_KEYS, SEAL, classify_span

_KINDS_OF_RECORD = {TOOL: Kind.TOOL, MESSAGE: Kind.MODEL}
_LONGEST_BARE_ARGUMENT = 100_000


def record_of(span: Span, shared: dict[str, Any], quotations: Quotations, reading: Reading) -> Record:
    stamp = read_whole(span.attributes[SEAL], Stamp) if SEAL in span.attributes else None
    if stamp and stamp.notes and stamp.notes.limits:
        span = span.marked_as_cut(stamp.notes.limits)
    attributes, layout = span.attributes, layout_of(span.attributes)
    kind, name = classify_span(span.name, attributes)
    said_to_be = _KINDS_OF_RECORD.get(kind) or layout.kind(attributes)
    body: dict[str, Any] = {"span": span.id}
    if kind == EVENT and layout.kind_keys:
        if said_to_be in (Kind.TOOL, Kind.MODEL) and not _is_meant_as_an_event(span, reading):
            kind, name = (TOOL, _tool_name(span, layout)) if said_to_be is Kind.TOOL else (MESSAGE, "assistant")
        if kind != EVENT or layout.kind_keys[0] not in KIND_KEYS:
            body["beyond_seal"] = True
    nodes = graph_nodes(layout.graph_path.name(attributes))

    result = None
    if kind == TOOL:
        result = _read_call(span, name, body, reading)
    elif kind in (MESSAGE, EVENT) and not reading.is_no_call(span.name):
        body |= quotations.spoken_of(span, layout, _worth_searching(span, layout, kind, nodes), reading)
        if own := unread_call(span, layout, reading):
            body["unread"] = own
    if kind == MESSAGE:
        _read_reply(span, body)
    _note_attributes(span, shared, layout, body, reading)
    ok = as_truth(attributes.get(DONE)) if kind == RECEIPT else _succeeded(span, layout, result)
    if kind == TOOL:
        if ok and result is None and _may_be_unfinished(span, layout, body):
            ok = None
        if HAND_OFF_TARGET in reading.attributes and (target := layout.hand_off.name(attributes)):
            body["attributes"][HAND_OFF_TARGET] = target
    record = Record(
        f"{span.trace}/{span.id}",
        span.trace,
        agent_of(span.name, attributes, layout, said_to_be, nodes, reading) or _agent_of_resource(shared),
        kind,
        name,
        time=span.end,
        ok=ok,
        parent=span.parent if span.parent and span.parent.strip("0") else None,
        body=body,
        start=span.start,
        source=reading.source,
    )
    if reading.episode_key and (kind == TOOL or record.parent is None):
        reading.rootless[span.trace] = reading.rootless.get(span.trace, True) and record.parent is not None
    return sealed(record, attributes, stamp, reading) if SEAL in attributes else record


def _is_meant_as_an_event(span: Span, reading: Reading) -> bool:
    return bool(reading.is_event_of_a_duty(span.name) or reading.is_no_call(span.name))


def _agent_of_resource(shared: dict[str, Any]) -> str:
    return str(shared.get("gen_ai.agent.name") or shared.get("agent.name") or "")


def _tool_name(span: Span, layout: Layout) -> str:
    prefix = next(filter(span.name.startswith, NAME_PREFIXES), "")
    named = layout.tool_name.value(span.attributes) or layout.own_name.value(span.attributes)
    return str(named or span.name.removeprefix(prefix))


def _worth_searching(span: Span, layout: Layout, kind: str, nodes: tuple[str, ...]) -> list[str]:
    """Each span in a graph repeats its state, all of which some node has put out, or the graph was given."""
    if not nodes:
        return layout.searched
    return layout.searched_in_a_graph if kind == MESSAGE or span.name.endswith(nodes[-1]) else []


def _read_call(span: Span, name: str, body: dict[str, Any], reading: Reading) -> Result | None:
    attributes = with_events(span.attributes, span.events)
    layout = layout_of(attributes)
    arguments, written = layout.arguments.value(attributes), layout.result.value(attributes)
    if arguments == "{}" == attributes.get("gcp.vertex.agent.tool_response"):  # So ADK writes with content off.
        arguments = written = None
    body["args"] = arguments_of(arguments, attributes, reading.argument_heads)
    if body["args"] is None and isinstance(arguments, str) and len(arguments) <= _LONGEST_BARE_ARGUMENT:
        body["bare_argument"] = str((as_arguments(arguments) or {}).get("input_str", arguments))
    if call_id := as_id(layout.call_id.value(attributes)):
        body["call_id"] = call_id
    if _lost_its_name(span, name, layout, reading):
        body["unread"] = Mention()
    if "mcp.method.name" in attributes:
        body["mcp"] = True
    if written is None:
        return None
    body["text"] = (result := result_of(written)).text
    return result


def _lost_its_name(span: Span, name: str, layout: Layout, reading: Reading) -> bool:
    """A call that no attribute names goes by its span's name, unless something suggests that the real one was lost."""
    attributes = span.attributes
    if (named := layout.tool_name.value(attributes)) is not None:
        return not isinstance(named, str)
    if span.name.startswith(NAME_PREFIXES):
        return False
    if span.lacks_attributes or is_generic(name) or layout.tool_name.keys:
        return True
    if NAMED_OTHERWISE.intersection(layout.kind_keys) and not isinstance(layout.own_name.value(attributes), str):
        return True
    return any(
        isinstance(value, str) and value != name and reading.is_tool_of_a_duty(value) for value in attributes.values()
    )


def _read_reply(span: Span, body: dict[str, Any]) -> None:
    if asks_for_a_call(span.attributes):
        body["asks"] = True
    attributes = with_events(span.attributes, span.events)
    if (reply := layout_of(attributes).reply.value(attributes)) is not None:
        body |= reply_of(reply)


def _succeeded(span: Span, layout: Layout, result: Result | None) -> bool | None:
    """What the span states comes first. An exception that it lists may have been handled."""
    attributes = span.attributes
    has_failed = (
        attributes.get("error") in (True, "true")
        or "error.type" in attributes
        or attributes.get("langfuse.observation.level") == "ERROR"
    )
    stated = [span.status, stated_by_flag(attributes), False if has_failed else None]
    if status := layout.status.value(attributes) or attributes.get("otel.status_code"):
        stated.append(as_truth(status))
    if result:
        stated += [result.ok, stated_within(result.text)]
    if False in stated or True in stated:
        return False not in stated
    if "exception.type" in attributes or any(event.name == "exception" for event in span.events):
        return False
    is_unsure = span.lacks_attributes or span.status_is_unread or span.end is None
    return None if is_unsure or (result and hints_at_failure(result.text)) else True


def _may_be_unfinished(span: Span, layout: Layout, body: dict[str, Any]) -> bool:
    """A call that waits for approval, or was refused it, ends with no result, and often with the status OK."""
    has_arguments = body["args"] is not None or "bare_argument" in body
    was_interrupted = any(str(event.attributes.get("exception.type")).endswith("Interrupt") for event in span.events)
    return was_interrupted or layout.may_be_paused or (layout.records_results and has_arguments)


def _note_attributes(
    span: Span, shared: dict[str, Any], layout: Layout, body: dict[str, Any], reading: Reading
) -> None:
    """Keep those that the policy reads, and note which episode or conversation they name."""
    attributes = span.attributes
    if reading.attributes:
        body["attributes"] = reading.kept(shared | attributes)
    if span.lacks_attributes:
        body.setdefault("attributes", {})[CUT] = CUT
    if attributes.get("gen_ai.operation.name") == "create_agent":
        body["set_up"] = True
    if span.children:
        body["children"] = span.children
    if key := reading.episode_key:
        if episode := reading.episode_id(attributes.get(key, shared.get(key, dig(attributes, key)))):
            reading.keys_found.add(key)
            reading.place_trace(span.trace, episode, by_root=not (span.parent or "").strip("0"))
        return
    holder = attributes if layout.conversation.keys else shared
    for key in layout_of(holder).conversation.keys:
        if conversation := reading.episode_id(holder[key]):
            body["conversation"] = (key, conversation)
            return
