"""A JSON text that is too long to hold, handed over in pieces.

A piece is the document with only some items of its long list, and with all that lies around that list. So it is a
document of the same format, and a reader need not know the difference.
"""

import os
from collections.abc import Callable, Iterator
from typing import IO, Any

from pydantic_core import from_json

from logwitness.auditor.readers.sources.extents import Extent, ExtentFinder
from logwitness.auditor.readers.sources.parsing import JsonDocument, recover
from logwitness.base.jsonlines import MAX_LINE_BYTES

MustBeWhole = Callable[[Any], bool]
"""It is shown the first piece of a value, and says whether the items of its list only make sense together."""


class _TooLong(Exception):
    pass


class LongText:
    def __init__(self, file: IO[bytes], must_be_whole: MustBeWhole, on_progress: Callable[[int], None]) -> None:
        """`on_progress` hears how many bytes are left of the present pass."""
        self._file, self._must_be_whole, self._size = file, must_be_whole, file.seek(0, os.SEEK_END)
        self._report: Callable[[int], None] = lambda place: on_progress(self._size - place)

    def documents(self, line: int, *, one_line: bool) -> Iterator[JsonDocument]:
        """Yield the pieces of each value. What follows the last sound one is held whole, to find what is left of it."""
        done = 0
        with self._file:
            try:
                for part in self._sound_values():
                    line += self._line_ends(done, part.start)
                    for piece in self._pieces(part):
                        is_split_list = isinstance(piece, list) and part.items and not self._must_be_whole(piece)
                        yield from (JsonDocument(line, each) for each in (piece if is_split_list else [piece]))
                    line, done = line + self._line_ends(part.start, part.end), part.end
                yield from recover(self._bytes(done, self._size).decode(), line, one_line=one_line)
            except _TooLong:
                cause = f"an episode, or a damaged document, is longer than the limit of {MAX_LINE_BYTES:,} bytes"
                yield JsonDocument(line, None, cause, more_lost=True)
            except ValueError:
                yield JsonDocument(line, None, "a part of the document is nested too deeply", more_lost=True)

    def _sound_values(self) -> Iterator[Extent]:
        try:
            yield from ExtentFinder(self._file, MAX_LINE_BYTES, self._report).values()
        except (ValueError, RecursionError):
            return

    def _pieces(self, part: Extent) -> Iterator[Any]:
        if not part.is_large:
            yield self._whole(part)
            return
        pieces = self._pieces_of_list(part) if part.items else self._pieces_of_object(part)
        if self._must_be_whole(first := next(pieces)):
            del first, pieces
            yield self._whole(part)
        else:
            yield first
            yield from pieces

    def _pieces_of_list(self, part: Extent) -> Iterator[list[Any]]:
        for item in part.items:
            yield from [self._whole(item)] if item.is_a_run else ([piece] for piece in self._pieces(item))

    def _pieces_of_object(self, part: Extent) -> Iterator[dict[str, Any]]:
        longest = max(part.fields, key=lambda key: part.fields[key].size)
        if part.size - part.fields[longest].size > MAX_LINE_BYTES:
            raise _TooLong
        around = {key: None if key == longest else self._whole(value) for key, value in part.fields.items()}
        for piece in self._pieces(part.fields[longest]):
            yield around | {longest: piece}

    def _whole(self, part: Extent) -> Any:
        text = self._bytes(part.start, part.end)
        text = b"[%s]" % text if part.is_a_run else text
        try:
            return from_json(text)
        except ValueError:
            if (value := next(recover(text.decode(), 0, one_line=False)).value) is None:
                raise
            return value

    def _bytes(self, start: int, end: int) -> bytes:
        if end - start > MAX_LINE_BYTES:
            raise _TooLong
        self._file.seek(start)
        self._report(start)
        return self._file.read(end - start)

    def _line_ends(self, start: int, end: int) -> int:
        self._file.seek(start)
        return sum(self._file.read(min(2**20, end - at)).count(b"\n") for at in range(start, end, 2**20))
