"""JSON Lines that may be damaged: every whole record is kept, and what is skipped is told."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from logwitness.base.decoding import decode_chunks

T = TypeVar("T")

MAX_LINE_BYTES = 512 * 2**20
KEPT_EXAMPLES = 20
_OBJECT_START = re.compile(r'\{\s*"')
_SALVAGE_BUDGET = 8  # Failed attempts may read a line this many times over.


@dataclass
class Damage:
    """What a reader had to skip."""

    count: int = 0
    examples: list[str] = field(default_factory=list)

    def note(self, place: str, cause: str, *, whole_file: bool = False) -> None:
        """Count one place. What concerns a whole file is listed ahead of single lines."""
        self.count += 1
        self.examples.insert(0 if whole_file else KEPT_EXAMPLES, f"{place}: {cause}")
        del self.examples[KEPT_EXAMPLES:]


def utf8_lines(chunks: Iterable[bytes], on_overlong: Callable[[], None]) -> Iterator[bytes]:
    """Regroup a file as chunks of UTF-8, so that each ends at a line end. A line past the limit is left empty."""
    pending: list[bytes] = []
    size = 0
    for chunk in map(str.encode, decode_chunks(chunks)):
        first, last = chunk.find(b"\n"), chunk.rfind(b"\n")
        before, size = size, size + (len(chunk) if first < 0 else first)
        if size > MAX_LINE_BYTES:
            if before <= MAX_LINE_BYTES:
                on_overlong()
            pending = []
        if first >= 0:
            yield b"".join([*pending, chunk[first if size > MAX_LINE_BYTES else 0 : last + 1]])
            pending, size = [chunk[last + 1 :]], len(chunk) - last - 1
        elif size <= MAX_LINE_BYTES:
            pending.append(chunk)
    if rest := b"".join(pending):
        yield rest


def salvage(text: str, accept: Callable[[Any], T | None]) -> list[T]:
    """Give what `accept` makes of the whole JSON objects in text that is torn, fused or padded with NULs."""
    decode = json.JSONDecoder().raw_decode
    found: list[T] = []
    position, budget = 0, _SALVAGE_BUDGET * len(text) + 2**20
    while budget > 0 and (start := _OBJECT_START.search(text, position)):
        position = start.start() + 1
        try:
            value, end = decode(text, start.start())
        except (ValueError, RecursionError) as error:
            budget -= getattr(error, "pos", len(text)) - start.start()
            continue
        if (item := accept(value)) is not None:
            found.append(item)
        position = end
    return found
