"""Where the values of a long JSON text lie, found in one pass that holds little of it."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import IO

PIECE_BYTES = 2**21
_SPACE = re.compile(r"[ \t\r\n]*")
_decode = json.JSONDecoder().raw_decode


@dataclass
class Extent:
    """A value, by its first byte and the one after its last. Only a large list or object has its own parts listed."""

    start: int
    end: int
    items: list["Extent"] = field(default_factory=list)
    """Small ones are listed together, as one part that `is_a_run`."""
    fields: dict[str, "Extent"] = field(default_factory=dict)
    is_a_run: bool = False

    @property
    def size(self) -> int:
        return self.end - self.start

    @property
    def is_large(self) -> bool:
        return bool(self.items or self.fields)


class ExtentFinder:
    """It reads bytes as Latin-1, so that a place in the text is a place in the file."""

    def __init__(self, file: IO[bytes], longest_text_bytes: int, on_progress: Callable[[int], None]) -> None:
        self._file, self._longest_text_bytes, self._on_progress = file, longest_text_bytes, on_progress
        self._window, self._window_start, self._has_the_end = "", 0, False
        self._place = 0

    def values(self) -> Iterator[Extent]:
        """Yield the values that follow one another. Raise ValueError or RecursionError where it stops being JSON."""
        while self._next_character():
            yield self._value()

    def _value(self) -> Extent:
        opening, start, ahead = self._next_character(), self._place, PIECE_BYTES
        while True:
            offset = self._look_ahead(ahead)
            try:
                end = self._window_start + _decode(self._window, offset)[1]
            except ValueError:
                if opening in ("[", "{") and len(self._window) - offset >= PIECE_BYTES:
                    return self._list() if opening == "[" else self._object()
                if opening != '"' or self._has_the_end or ahead > self._longest_text_bytes:
                    raise
                ahead *= 4
            else:
                self._place = end
                return Extent(start, end)

    def _list(self) -> Extent:
        start, items = self._place, list[Extent]()
        for _ in self._members("]"):
            item = self._value()
            item.is_a_run = not item.is_large
            if item.is_a_run and items and items[-1].is_a_run and items[-1].size < PIECE_BYTES:
                items[-1].end = item.end
            else:
                items.append(item)
        return Extent(start, self._place, items=items)

    def _object(self) -> Extent:
        start, fields = self._place, dict[str, Extent]()
        for _ in self._members("}"):
            if self._next_character() != '"':
                raise ValueError("a key is missing")
            key = self._value()
            name = self._window[key.start - self._window_start : key.end - self._window_start].encode("latin-1")
            self._pass(":")
            fields[json.loads(name)] = self._value()
        return Extent(start, self._place, fields=fields)

    def _members(self, closing: str) -> Iterator[None]:
        """Stop before each member of a list or an object, and end after its closing bracket."""
        self._place += 1
        yield
        while self._next_character() != closing:
            self._pass(",")
            yield
        self._place += 1

    def _pass(self, character: str) -> None:
        if self._next_character() != character:
            raise ValueError(f"{character} is missing")
        self._place += 1

    def _next_character(self) -> str:
        """Go past any space. Give the character there, or nothing at the end."""
        while True:
            offset = self._look_ahead(1)
            space = _SPACE.match(self._window, offset)
            end = space.end() if space else offset
            self._place += end - offset
            if end < len(self._window) or self._has_the_end:
                return self._window[end : end + 1]

    def _look_ahead(self, size: int) -> int:
        """See that the window has so many bytes from the present place on, and say where in it that is."""
        offset = self._place - self._window_start
        if len(self._window) - offset >= size or self._has_the_end:
            return offset
        wanted = 2 * max(size, PIECE_BYTES)
        self._on_progress(self._place)
        self._file.seek(self._place)
        self._window, self._window_start = self._file.read(wanted).decode("latin-1"), self._place
        self._has_the_end = len(self._window) < wanted
        return 0
