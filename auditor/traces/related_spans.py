"""What one span of an episode says of another: its content, that it exists, or that the two are one call."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.mentions import Mention
from logwitness.auditor.readers.protocol import hole
from logwitness.auditor.readers.seals import without_event_labels
from logwitness.auditor.traces.from_records import body_keys
from logwitness.auditor.traces.seals import is_a_copy
from logwitness.base.record import MESSAGE, TOOL, Record, body_of
from logwitness.base.units import show_value


def completed(records: list[Record]) -> list[Record]:
    """Give the records with what the others add to each. None is changed in place."""
    records = without_copies(records)
    present = body_keys(records)
    if "of_span" in present:
        records = _with_logged_content(records)
    if "bare_argument" in present:
        records = _with_named_arguments(records)
    if "mcp" in present:
        records = _without_echoes(records)
    if "beyond_seal" in present:  # Among spans of a convention that a seal does not know, an event may be a call.
        records = list(map(without_event_labels, records))
    if "children" in present:
        records = [*records, *_missing_children(records)]
    return records


def without_copies(records: list[Record]) -> list[Record]:
    """Leave out the copy of an end that is there, and the unsealed copy of a span that was also sealed."""
    if not any(record.writer for record in records):
        return records
    ends = {(end.writer, end.seq) for end in records if "outline" in body_of(end) and not is_a_copy(end)}
    records = [record for record in records if (record.writer, record.seq) not in ends or not is_a_copy(record)]
    if all(record.writer for record in records):
        return records
    sealed = {
        (record.episode, record.body["span"]) for record in records if record.writer and "span" in body_of(record)
    }
    return [
        record for record in records if record.writer or (record.episode, body_of(record).get("span")) not in sealed
    ]


def _with_logged_content(records: list[Record]) -> list[Record]:
    """Log records may hold a span's content. If they disagree, none of them is believed."""
    logs: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for body in map(body_of, records):
        if "of_span" in body:
            logs[body["of_span"]].append(body)

    def filled(record: Record) -> Record:
        body, added = body_of(record), dict[str, Any]()
        for log in logs.get(body.get("span", ""), ()) if record.kind in (TOOL, MESSAGE) else ():
            for key, value in log["as_call" if record.kind == TOOL else "as_reply"].items():
                if body.get(key) is None and added.setdefault(key, value) != value:
                    return record
        return replace(record, body=body | added) if added else record

    return list(map(filled, records))


def _with_named_arguments(records: list[Record]) -> list[Record]:
    """LangChain records a tool's only argument without its name. A request with that very value has the name."""
    asked: dict[tuple[str, str], dict[str, Any] | None] = {}
    for body in map(body_of, records):
        for request in (Mention(*each) for each in (*body.get("mentions", ()), *body.get("quotes", ()))):
            if request.args and len(request.args) == 1:
                call = request.name, show_value(*request.args.values())
                asked[call] = request.args if asked.get(call, request.args) == request.args else None

    def named(record: Record) -> Record:
        args = "bare_argument" in body_of(record) and asked.get((record.name, record.body["bare_argument"]))
        return replace(record, body=record.body | {"args": args}) if args else record

    return list(map(named, records))


def _without_echoes(records: list[Record]) -> list[Record]:
    """An MCP client's or server's span inside a call of the same tool is that call again, so it is marked."""
    calls = {body_of(record).get("span"): record for record in records if record.kind == TOOL}

    def marked(record: Record) -> Record:
        outer, body = calls.get(record.parent), body_of(record)
        if "mcp" not in body or outer is None or outer is record or outer.name != record.name or outer.ok != record.ok:
            return record
        adds_nothing = all(body.get(key) in (None, body_of(outer).get(key)) for key in ("args", "text", "attributes"))
        return replace(record, body=body | {"no_call": record.name}) if adds_nothing else record

    return list(map(marked, records))


def _missing_children(records: list[Record]) -> Iterator[Record]:
    known = {body_of(record).get("span") for record in records}
    for record in records:
        if not known.issuperset(body_of(record).get("children", ())):
            why = f"{record.name or 'a span'} lists spans inside it that are not in the export"
            yield hole(str(record.episode), why, record.source, remedy=remedies.PARTIAL)
