"""The one flat record that crosses every border, simulated or real."""

from typing import Any

import msgspec

Id = int | str

FIELD = "field"
RECEIPT = "receipt"
CHATTER = "chatter"
TOOL = "tool"
RESULT = "result"
MESSAGE = "message"
EVENT = "event"
HANDOFF = "handoff"
TAKEOVER = "takeover"
END = "end"
HOLE = "hole"
"""A reader's note that the source shows something to be missing here."""
META = "meta"
"""It holds attributes of a whole episode, such as its reward, and is not a step."""
KINDS = frozenset([FIELD, RECEIPT, CHATTER, TOOL, RESULT, MESSAGE, EVENT, HANDOFF, TAKEOVER, END, HOLE, META])

CARRIES = "carries"
"""The key in a simulated record's body that holds the copy of an earlier end."""


class Record(msgspec.Struct, omit_defaults=True, gc=False):
    """Copies of a record share its `id`. Topologies share records, so nothing may change one that is logged."""

    id: Id
    episode: Id
    role: str
    """Who wrote it."""
    kind: str
    name: str = ""
    """The duty or the tool."""
    time: float | None = None
    """The time in seconds. For a step that takes time, it is when the step ended."""
    ok: bool | None = None
    slot: int = 0
    """Which of a duty's fields this is."""
    replica: int = 0
    parent: Id | None = None
    seq: int | None = None
    """It is set only by a seal or by the source format, never from a record's position."""
    size: int = 0
    """The bytes that queues and disks count for it. The record is not padded to that size."""
    body: Any = None
    """For a real trace, some of these:

    - `args`, `text` and `attributes`, with `cut` if any of their values may have been cut;
    - `call`, the id that pairs a call with its result, or `call_id` where the two are one record;
    - `exited`, if in a chat its success is that of a command's exit status;
    - `phase`, if a line is the start or the end of its call; `no_call`, its event's name if it only names a tool;
    - `lasted`, the start and the end of a call on one line, if that gives them beside its own time;
    - `doubt`, why it may be no such step, and the remedy;
    - `span`, its own id, or `link`, its own and its parent's;
    - `unread`, the call that it may be itself; `commands`, why its text may stand for calls; and `mentions` and
      `quotes`, the calls that it speaks of; `asks`, if it asks for some call; `talk`, if it may hold a message;
    - `conversation`, the key and the id of a span's; `set_up`, if the span only creates an agent;
    - for a span: `children`, the ids that an export lists inside it; `mcp`, if it is a client's or a server's;
      `bare_argument`, a value whose name is not recorded; `beyond_seal`, if a seal would not know its kind;
    - from a seal: `links` and `notes`; for an end its `outline`, and `copy` if it is one; `broken_seal`, the place of
      one that could not be read;
    - for a log record: `of_span`, whose content it holds, `as_call` if that is a call and `as_reply` if it is a reply;
    - `thread`, the part of a coding agent's session that it is in; `echo`, if it only repeats another line; `unless`,
      the id of the line that would fill a hole; `lines`, the ids of its file's lines that gave no record; `intact`, if
      a hole is no loss; and once the threads are joined, its `place`;
    - for a session's call: `alone`, if no other runs beside it; `may_wait`, if it may never be answered; `script`, the
      calls that its code spells out; `starts`, the type and the prompt of its sub-agent; `folder`, where the session
      was started;
    - for its result: `agent` and `agent_calls`, that sub-agent's id and number of calls; `further`, if it adds to an
      earlier result. A note on a thread has the agent's `type`, and an `alias` that calls know it by.
    """

    start: float | None = None
    writer: str | None = None
    """The seal that numbered it."""
    prev: tuple[str, ...] = ()
    """What kinds of record the seal numbered just before it, the latest last."""
    lag: int = 0
    """How many of those before it ended while it was under way."""
    source: int = 0
    """Where a reader found it: above 0 for a document that holds a whole episode, and below 0 for a file."""
    position: int = 0
    """Where, counted from 1. It orders records that have no times, and proves nothing about what is missing."""


def body_of(record: Record) -> dict[str, Any]:
    return record.body if isinstance(record.body, dict) else {}


def is_last_end(record: Record) -> bool:
    """Say whether it is the second of two end records, which is the one that is copied."""
    return record.kind == END and record.prev[-1:] == (END,)


encode_records = msgspec.json.Encoder().encode_lines
