"""Where the copies of a replay's outlines are written, when they have no store of their own."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec.structs import replace

from logwitness.base.record import CARRIES, Id, Record, body_of, is_last_end
from logwitness.seal.outline import WaitingCopies


def with_copies(envelopes: list[Record], copy_ids: Mapping[Id, int]) -> list[Record]:
    """Have a later record of the same replica carry each last end again, as a sealer does.

    What still waits when the traces are over is written then, under the id that was set aside for it.
    """
    waiting: dict[tuple[str, int], WaitingCopies[Record]] = defaultdict(WaitingCopies)
    written = []
    for envelope in envelopes:
        copies = waiting[envelope.role, envelope.replica]
        if is_last_end(envelope):
            copies.add(envelope)
        end = copies.for_next_record()
        written.append(replace(envelope, size=envelope.size + end.size, body={CARRIES: end.id}) if end else envelope)
    rest = [end for copies in waiting.values() for end in copies.take_all()]
    return written + [replace(end, id=copy_ids[end.id], time=written[-1].time) for end in rest]


def contents_of(envelope: Record) -> list[int]:
    """Give the id of what an envelope stands for, and of any end that it carries."""
    return [int(envelope.id), *([envelope.body[CARRIES]] if CARRIES in body_of(envelope) else [])]
