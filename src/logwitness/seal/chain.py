"""One seal: it numbers a writer's records, and has each name the kinds of the two before it.

Two end records close it. They outline the records and list the writer's links, so any surviving part of an episode
points to the rest. A seal shows loss, not tampering: it is no signature. It never carries a record's value.
"""

import secrets
from collections import deque
from typing import Any

from logwitness.base.record import END, HANDOFF, MESSAGE, RECEIPT, TOOL
from logwitness.seal.outline import MAX_RECORDS, outline_of

END_RECORDS = 2
TEAM = ":team"
"""The writer of a seal that travels with its episode through every role, and so needs no hand-offs."""
MAX_NAME = 200
_NAMED = frozenset({TOOL, MESSAGE, RECEIPT, HANDOFF})


def label(kind: str, name: str, lag: int = 0) -> str:
    """Give a label such as `tool:search`, or `tool~2:search` if two records ended while it ran, or none if unsure."""
    head = f"{kind}~{lag}" if lag else kind
    if kind not in _NAMED:
        return head
    return f"{head}:{name}" if len(name) <= MAX_NAME and name.isprintable() else ""


def read_label(text: str) -> tuple[str, str, int]:
    head, _, name = text.partition(":")
    kind, _, lag = head.partition("~")
    return kind, name, int(lag) if lag.isdecimal() and len(lag) < 12 else 0


def new_writer(role: str | None, own_id: str = "") -> str:
    """Make an id that no other turn, thread or process has. If all its records have one role, that comes first."""
    return f"{role or ''}:{own_id or secrets.token_hex(4)}"


def role_of(writer: str) -> str | None:
    return writer.rpartition(":")[0] or None


class Chain:
    """The numbering of one writer's records. It is not thread-safe, so its owner holds a lock."""

    __slots__ = ("prev", "seq", "writer")

    def __init__(self, writer: str) -> None:
        self.writer, self.seq = writer, 0
        self.prev: tuple[str, ...] = ()

    def advance(self, own_label: str) -> tuple[int, tuple[str, ...]]:
        """Give the next record's number, and the labels of those before it."""
        self.seq += 1
        prev = self.prev
        self.prev = (prev[-1], own_label) if prev else (own_label,)
        return self.seq, prev


class OutlinedChain(Chain):
    """It also keeps the labels since its last ends, for the next outline."""

    __slots__ = ("_labels", "ends")

    def __init__(self, writer: str) -> None:
        super().__init__(writer)
        self._labels: deque[str] = deque(maxlen=MAX_RECORDS)
        self.ends = 0

    def advance(self, own_label: str) -> tuple[int, tuple[str, ...]]:
        self._labels.append(own_label)
        return Chain.advance(self, own_label)

    def end(self) -> tuple[int, tuple[str, ...], dict[str, Any]]:
        """Number an end record, and give its outline too."""
        outline = outline_of(self._labels)
        seq, prev = self.advance(END)
        self.ends += 1
        if self.has_both_ends:
            self._labels.clear()
        return seq, prev, outline

    @property
    def has_both_ends(self) -> bool:
        return self.ends % END_RECORDS == 0
