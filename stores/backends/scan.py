"""A backend's bytes read back as records, however damaged they are."""

from collections.abc import Iterator

import msgspec
import numpy as np

from logwitness.base.jsonlines import MAX_LINE_BYTES, Damage, salvage, utf8_lines
from logwitness.base.record import Record
from logwitness.stores.backends.protocol import Backend

_DECODER = msgspec.json.Decoder(Record)
_IN_EVERY_RECORD = b'"id":'
_UNREADABLE = (ValueError, RecursionError)


def scan_records(backend: Backend, name: str, damage: Damage) -> Iterator[list[Record]]:
    """Yield every whole record, in batches, and note what had to be skipped.

    Raises:
        OSError: If the store cannot be read to its end, after yielding all that could be read; or if it holds
            something, but not so much as a torn record.
    """
    failure: OSError | None = None

    def chunks() -> Iterator[bytes]:
        nonlocal failure
        try:
            yield from backend.scan()
        except OSError as error:
            failure = error

    line, places_before, any_record = 1, damage.count, False
    for chunk in utf8_lines(chunks(), lambda: damage.note(name, f"a line is longer than {MAX_LINE_BYTES:,} bytes")):
        try:
            yield _DECODER.decode_lines(chunk)
        except _UNREADABLE:
            lines = enumerate(chunk.split(b"\n"), start=line)
            yield [record for at, text in lines for record in _read_line(text, name, at, damage)]
        line += _count_line_ends(chunk)
        any_record = any_record or _IN_EVERY_RECORD in chunk
    if failure:
        raise failure
    if damage.count > places_before and not any_record:
        raise OSError("nothing in it looks like a record")


def _count_line_ends(chunk: bytes) -> int:
    """This is several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))


def _read_line(line: bytes, name: str, number: int, damage: Damage) -> list[Record]:
    try:
        return _DECODER.decode_lines(line)
    except _UNREADABLE:
        whole = salvage(line.decode(), _as_record)
        damage.note(f"{name}:{number}", f"a damaged line; whole records kept from it: {len(whole)}")
        return whole


def _as_record(value: object) -> Record | None:
    try:
        return msgspec.convert(value, Record)
    except msgspec.ValidationError:
        return None
