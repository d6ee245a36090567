"""Calls that may have been made although no record was read as one. Each becomes a doubtful step."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.mentions import HAND_BACK, Mention, digest
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.traces.agents import ancestors
from logwitness.auditor.traces.holes import Found
from logwitness.auditor.traces.requests import unanswered
from logwitness.auditor.traces.steps import Step, may_hand_off
from logwitness.base.errors import quote
from logwitness.base.record import MESSAGE, META, TOOL, Record, body_of

SIGNS = frozenset(["unread", "commands", "mentions", "quotes", "asks"])
"""The keys of a record's body that give rise to doubtful steps."""

_ANSWER_TOOL = "final_result"  # pydantic-ai has the model give its answer as a call, which nothing runs.


def doubtful_calls(found: list[Found], notes: list[Record], spans: dict[Any, Record], reading: Reading) -> list[Step]:
    """List the calls that an episode's records hint at. `notes` are the records that are not steps."""
    pairs = [(record, step) for record, step in found if record]
    calls = [(record, step) for record, step in pairs if step.kind == TOOL]
    ids = {_id_of(record) for record, _ in calls}
    tools_below: dict[Any, set[str]] = defaultdict(set)
    for record, _ in calls:
        for span in ancestors(record, spans):
            tools_below[span.id].add(record.name)
    wrappers = {record.parent for record, _ in calls}

    steps: list[Step] = []
    for record, step in pairs:
        body = body_of(record)
        if "unread" in body and record.kind != TOOL:
            own = Mention(*body["unread"])
            wraps_it = own.name in tools_below[record.id] if own.name else body.get("span", "") in wrappers
            if (own.id is None or own.id not in ids) and not wraps_it and not _serves_a_call(record, own, spans):
                remedy = remedies.UNREAD_SPAN if record.start else remedies.UNREAD_EVENT
                why = f"{_describe(record)} may be a call in no known form"
                steps.append(doubtful_beside(step, own, why, remedy, reading))
        if "commands" in body:
            why = f"{_describe(record)} {body['commands']}"
            steps.append(doubtful_beside(step, Mention(), why, remedies.IN_TEXT, reading, intact=True))

    records = [*(record for record, _ in pairs), *notes]
    mentioned = list(_mentioned(records, reading))
    recorded = [Mention(record.name, _id_of(record), step.args) for record, step in calls]
    for place in unanswered([mention for mention, _ in mentioned], recorded):
        mention, record = mentioned[place]
        if mention.name.startswith(HAND_BACK):  # LangGraph's supervisor writes this call, and nothing runs it.
            why = f"{_describe(record)} speaks of {mention.name}"
            steps.append(replace(_doubtful(mention, why, remedies.HAND_OFF, reading), intact=True))
        elif not _needs_no_record(mention.name, pairs, reading):
            call = f"a call of {mention.name}" if mention.name else "a call"
            remedy = remedies.REQUESTED if record.start else remedies.NOT_UNDERSTOOD
            why = f"{_describe(record)} speaks of {call}, and no record of it could be read"
            steps.append(_doubtful(mention, why, remedy, reading))
    if request := _request_without_a_call(_requests_without_content(records, spans), [record for record, _ in calls]):
        why = f"the model stopped to call a tool in {_describe(request)}, and too few calls follow"
        steps.append(_doubtful(Mention(), why, remedies.REQUESTED, reading))
    return steps


def _request_without_a_call(requests: list[Record], calls: list[Record]) -> Record | None:
    """Each request needs a call of its own that ended after it began."""
    ends = sorted(call.time or math.inf for call in calls)
    for request in sorted(requests, key=lambda record: record.start or 0, reverse=True):
        if not ends or ends.pop() < (request.start or 0):
            return request
    return None


def _requests_without_content(records: list[Record], spans: dict[Any, Record]) -> list[Record]:
    """List the model calls that ended in a request, if no span says what was requested. Nested ones count once."""
    if any("mentions" in body_of(record) for record in records):
        return []
    asking = [record for record in records if "asks" in body_of(record)]
    return [each for each in asking if not ((parent := spans.get(each.parent)) and "asks" in body_of(parent))]


def _id_of(call: Record) -> str | None:
    return body_of(call).get("call") or body_of(call).get("call_id")


def _describe(record: Record) -> str:
    body = body_of(record)
    if record.kind == META:
        return str(body.get("what", "what lies beside the messages"))
    if record.start:
        return f"span {body.get('span', record.id)}{'' if record.kind == MESSAGE else f' ({quote(record.name)})'}"
    return f"{'step' if record.source > 0 else 'line'} {record.position}"


def _doubtful(mention: Mention, why: str, remedy: str, reading: Reading) -> Step:
    name = "" if reading.redaction.hides(mention.name) else mention.name
    return Step(TOOL, name, args=mention.args, lost=why, remedy=remedy, doubtful=True)


def doubtful_beside(
    step: Step, mention: Mention, why: str, remedy: str, reading: Reading, *, intact: bool = False
) -> Step:
    """Make a doubtful call that has the place and the agent of a step."""
    return replace(
        _doubtful(mention, why, remedy, reading),
        intact=intact,
        role=step.role,
        lane=step.lane,
        first=step.first,
        last=step.last,
        start=step.start,
        end=step.end,
    )


def _serves_a_call(span: Record, own: Mention, spans: dict[Any, Record]) -> bool:
    """Say whether a span lies inside the call that it names, as a server's span does inside its client's."""
    call = next((above for above in ancestors(span, spans) if above.kind == TOOL), None)
    return call is not None and call.name in (own.name, *span.name.split())


def _mentioned(records: list[Record], reading: Reading) -> Iterator[tuple[Mention, Record]]:
    """A span repeats the conversation so far. What a model asked for in some span is accounted for there."""
    for record in records:
        body = body_of(record)
        yield from ((Mention(*each), record) for each in body.get("mentions", ()))
        quotes = (Mention(*each) for each in body.get("quotes", ()))
        yield from ((each, record) for each in quotes if digest(each) not in reading.requests)


def _needs_no_record(name: str, pairs: list[tuple[Record, Step]], reading: Reading) -> bool:
    if name.startswith(_ANSWER_TOOL) or (name and reading.is_no_call(name)):
        return True
    return may_hand_off(name) and any(may_hand_off(record.name) for record, _ in pairs)
