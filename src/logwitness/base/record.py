"""The one flat record that crosses every border, simulated or real."""

from typing import Any

import msgspec

Id = int | str

FIELD = "field"
RECEIPT = "receipt"
CHATTER = "chatter"


class Record(msgspec.Struct, omit_defaults=True, gc=False):
    """Copies of a record share its `id`. Records are shared between topologies, so nothing may change one."""

    id: Id
    episode: Id
    role: str
    """Who wrote it."""
    kind: str
    name: str = ""
    """The duty or the tool."""
    time: float | None = None
    """Seconds. For a step that takes time, when it ended."""
    ok: bool | None = None
    slot: int = 0
    """Which of a duty's fields this is."""
    replica: int = 0
    parent: Id | None = None
    seq: int | None = None
    """Set only by a seal or by the source format, never from a record's position."""
    size: int = 0
    """Bytes, as queues and disks count them. Modelled, not padded."""
    body: Any = None


encode_records = msgspec.json.Encoder().encode_lines
