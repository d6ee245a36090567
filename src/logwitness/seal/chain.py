"""One seal: it numbers a writer's records, and has each name the kinds of the two before it.

Two end records close it. They list the writer's hand-offs, so any surviving part of an episode points to the rest.
A seal shows loss, not tampering: it is no signature. It never carries a record's value.
"""

import secrets
from typing import Any

from logwitness.base.record import END, HANDOFF, MESSAGE, RECEIPT, TAKEOVER, TOOL

END_RECORDS = 2
TEAM = ":team"
"""The writer of a seal that travels with its episode through every role, and so needs no hand-offs."""
MAX_LINKS = 1000
MAX_NAME = 200
_NAMED = frozenset({TOOL, MESSAGE, RECEIPT, HANDOFF})


def label(kind: str, name: str, lag: int = 0) -> str:
    """Give a label such as `tool:search`, or `tool~2:search` if two records ended while it ran, or none if unsure."""
    if len(name) > MAX_NAME:
        return ""
    head = f"{kind}~{lag}" if lag else kind
    return f"{head}:{name}" if kind in _NAMED else head


def read_label(text: str) -> tuple[str, str, int]:
    head, _, name = text.partition(":")
    kind, _, lag = head.partition("~")
    return kind, name, int(lag) if lag.isdecimal() and len(lag) < 12 else 0


def new_writer(role: str | None) -> str:
    """Make an id that no other turn, thread or process has. If all its records have one role, that comes first."""
    return f"{role or ''}:{secrets.token_hex(4)}"


def role_of(writer: str) -> str | None:
    return writer.rpartition(":")[0] or None


class Chain:
    """The numbering of one writer's records. It is not thread-safe, so its owner holds a lock."""

    __slots__ = ("links", "prev", "seq", "writer")

    def __init__(self, writer: str) -> None:
        self.writer, self.seq = writer, 0
        self.prev: tuple[str, ...] = ()
        self.links: list[str] = []

    def advance(self, own_label: str) -> tuple[int, tuple[str, ...]]:
        """Give the next record's number, and the labels of those before it."""
        self.seq += 1
        prev = self.prev
        self.prev = (prev[-1], own_label) if prev else (own_label,)
        return self.seq, prev

    def stamp(self, kind: str, name: str, ticket: object = None, lag: int = 0) -> dict[str, Any]:
        """Give the seal as it is written into a real log."""
        if kind in (HANDOFF, TAKEOVER) and len(self.links) <= MAX_LINKS:
            self.links.append(f"{'+' if kind == HANDOFF else '-'}{str(ticket)[: 2 * MAX_NAME]}")
            if len(self.links) > MAX_LINKS:
                self.links[-1] = "+too many hand-offs to list"  # Nobody takes it over, so it leaves a hole.
        seq, prev = self.advance(label(kind, name, lag))
        stamp: dict[str, Any] = {"by": self.writer, "seq": seq, "prev": list(prev)}
        if lag:
            stamp["lag"] = lag
        if kind == END and self.links:
            stamp["links"] = list(self.links)
        return stamp
