"""The steps of one Inspect sample.

Its `events` have all that was run, also by sub-agents and before a compaction. Its `messages` are the conversation as
it stood at the end, and may have what a solver added or changed.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.chats.alignment import side_by_side
from logwitness.auditor.readers.chats.inspect_messages import Translator
from logwitness.auditor.readers.chats.inspect_spans import SampleEvent, agents_events
from logwitness.auditor.readers.chats.model import NOT_MODELS, Piece, doubtful, missing, not_understood
from logwitness.auditor.readers.mentions import calls_in, calls_under
from logwitness.auditor.readers.redaction import Redaction
from logwitness.auditor.readers.values import as_id, as_list, dig, first_of, items
from logwitness.base.record import HOLE, MESSAGE, RESULT, TOOL

_OTHER_MODEL = "Run the agent as an `@agent`, so that its span shows which messages are its own."
_TOLD_AGAIN = "Give the hand-off an `output_filter`, such as `remove_tools`."
_SAMPLE_KEYS = frozenset(
    [
        *("messages", "events", "events_data", "transcript", "attachments", "timelines", "output", "store"),
        *("message_pool", "call_pool"),
        *("input", "target", "choices", "metadata", "score", "scores", "error_retries"),
    ]
)
_NO_STEPS = frozenset(
    [
        *("sample_init", "sample_limit", "state", "store", "logger", "info", "input", "error", "score", "score_edit"),
        *("span_begin", "span_end", "step", "subtask", "sandbox", "approval", "review", "sentinel", "compaction"),
        *("anchor", "branch", "checkpoint", "interrupt"),
    ]
)


class _Entry(NamedTuple):
    key: Hashable
    """What it has in common with the same piece in the other account."""
    piece: Piece
    message: Hashable
    """What it has in common with the other pieces of its message."""
    event: SampleEvent | None = None


def turns_of(sample: dict[str, Any], redaction: Redaction) -> list[list[Piece]]:
    older = sample.get("transcript")  # The first versions kept the events and the attachments here.
    translator = Translator(sample.get("attachments") or dig(older, "content"), redaction)
    events = list(agents_events(as_list(sample.get("events", dig(older, "events")))))
    messages = as_list(sample.get("messages"))
    told = [entry for message in messages for entry in _entries(message, translator.message(message))]
    run = list(_from_events(events, items(first_of(sample, ("events_data.messages", "message_pool"))), translator))
    answered = {entry.piece.body["call"] for entry in (*run, *told) if entry.piece.kind == RESULT}
    chosen = [_choose(*pair, answered, bool(sample.get("limit"))) for pair in side_by_side(run, told, _key)]
    has_a_hand_off = any(event.kind == "tool" and event.fields.get("agent") for event in events)
    turns = _in_turns(list(_doubting_results_told_again(chosen)) if has_a_hand_off else chosen)
    was_generated = any(dig(message, "source") == "generate" for message in messages)
    if not isinstance(sample.get("events", []), list) or (was_generated and not events):
        turns.append([missing("may be followed by steps that only the events would show, and those are gone")])
    if calls_under(sample, but=_SAMPLE_KEYS):
        turns.append([missing("may be followed by calls that lie outside the messages and the events")])
    return turns


def _key(entry: _Entry) -> Hashable:
    return entry.key


def _entries(message: Any, pieces: list[Piece], event: SampleEvent | None = None) -> Iterator[_Entry]:
    for piece in pieces:
        if piece.kind == MESSAGE:
            own: Hashable = as_id(dig(message, "id")) or (piece.name, piece.body["text"])
        else:
            own = piece.body.get("call") or piece.body.get("call_id") or piece.name
        yield _Entry((piece.kind, own), piece, id(message), event)


def _from_events(events: list[SampleEvent], pool: list[Any], translator: Translator) -> Iterator[_Entry]:
    """A call is taken from its tool event. An agent that runs its own tools has none, and only its model shows it."""
    executed = Counter(as_id(event.fields.get("id")) for event in events if event.kind == "tool")
    requests: dict[str | None, Hashable] = {}
    seen: set[Hashable] = set()
    for event in events:
        fields = event.fields
        if event.kind == "tool":
            message = requests.get(as_id(fields.get("id")), id(fields))
            entries = _entries(fields, translator.tool_event(fields, event.agent, event.exit_code), event)
            yield from (entry._replace(message=message) for entry in entries)
        elif event.kind == "model":
            for message in _latest_input(fields, pool):
                for entry in _entries(message, translator.message(message), event):
                    identity = (entry.key, as_id(dig(message, "id")))
                    if identity not in seen and entry.piece.body.get("call", "") not in executed:
                        seen.add(identity)
                        yield entry
            for entry in _reply(event, translator):
                if executed[call_id := entry.piece.body.get("call", "")] > 0:
                    executed[call_id] -= 1
                    requests[call_id] = entry.message
                else:
                    yield entry
        elif not event.kind or (event.kind not in _NO_STEPS and calls_in(fields)):
            yield from _entries(fields, [not_understood("is an event that is not understood", fields)], event)


def _latest_input(model_event: dict[str, Any], pool: list[Any]) -> list[Any]:
    """List what the model was told since it last spoke. Newer logs keep each message once, and give ranges of them."""
    latest: list[Any] = []
    ranges = reversed(items(model_event.get("input_refs")))
    pooled = (pool[place] for start, end in ranges for place in reversed(range(start, min(end, len(pool)))))
    for message in reversed(model_event["input"]) if items(model_event.get("input")) else pooled:
        if dig(message, "role") not in (*NOT_MODELS, "tool"):
            break
        latest.append(message)
    return latest[::-1]


def _reply(event: SampleEvent, translator: Translator) -> Iterator[_Entry]:
    choices = dig(event.fields, "output.choices")
    if isinstance(choices, list) and (not choices or event.fields.get("error")):
        return
    message = dig(choices[0], "message") if isinstance(choices, list) else None
    pieces = translator.message(message, event.agent)
    waiting = [piece for piece in pieces if "call" in piece.body]
    for piece, given in zip(waiting, items(event.fields.get("agent_tool_call_ids")), strict=False):
        piece.body["call"] = as_id(given)  # A bridge gave the agent another id, which the result will have.
    yield from _entries(message, pieces, event)


def _choose(run: _Entry | None, told: _Entry | None, answered: set[str | None], hit_a_limit: bool) -> _Entry:
    entry = run or told
    assert entry is not None
    piece = entry.piece
    is_unanswered = piece.kind == TOOL and "call" in piece.body and piece.body["call"] not in answered
    if piece.kind == MESSAGE and run and told:
        piece.body = told.piece.body  # A solver may add to a text, as `react` adds the answer that was submitted.
    elif piece.kind == MESSAGE and entry.event and not entry.event.is_the_agents:
        piece = doubtful(piece, "a model that may not be the agent was asked", _OTHER_MODEL)
    elif is_unanswered and entry.event and entry.event.kind == "model" and (hit_a_limit or not told):
        piece = doubtful(piece, f"a call of {piece.name} was asked for, and may not have run", remedies.REQUESTED)
    return entry._replace(piece=piece)


def _doubting_results_told_again(entries: list[_Entry]) -> Iterator[_Entry]:
    """After a hand-off, the results of the other agent's calls come back as messages from the user."""
    results: set[str | None] = set()
    for entry in entries:
        piece = entry.piece
        if piece.kind == RESULT:
            results.add(piece.body["text"])
        elif piece.kind == MESSAGE and piece.name == "user" and piece.body["text"] in results:
            piece = doubtful(piece, "a message from the user repeats a tool's result", _TOLD_AGAIN)
        yield entry._replace(piece=piece)


def _in_turns(entries: list[_Entry]) -> list[list[Piece]]:
    """Calls that ran at once share a turn. Where their times are not known, those of one message do."""
    turns: list[list[Piece]] = []
    busy_until, message = 0.0, None
    for entry in entries:
        event, kind = entry.event, entry.piece.kind
        is_timed = event is not None and event.kind == "tool" and event.ended > 0
        overlaps = event is not None and 0 < event.started < busy_until
        follows = is_timed and kind == TOOL and bool(turns) and turns[-1][-1].kind == RESULT
        if turns and (overlaps or (entry.message == message and not follows and kind != HOLE)):
            turns[-1].append(entry.piece)
        else:
            turns.append([entry.piece])
        message = entry.message
        if event and is_timed and not event.runs_an_agent:
            busy_until = max(busy_until, event.ended)
    return turns
