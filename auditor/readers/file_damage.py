"""What could not be read of one file, and how far the doubt reaches."""

from typing import Any, NamedTuple

from logwitness.auditor.readers.keys import names_a_tool
from logwitness.auditor.readers.mentions import calls_in
from logwitness.auditor.readers.protocol import Reader
from logwitness.auditor.readers.reading import Reach, Reading
from logwitness.auditor.readers.sources.parsing import JsonDocument
from logwitness.base.errors import quote
from logwitness.base.text import listing

_STRAYS_KEPT = 10_000
_MOST_KEYS = 100


class StrayLine(NamedTuple):
    """A line that no reader could read."""

    line: int
    cause: str


class FileDamage:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self.strays: list[StrayLine] = []
        self.has_whole_strays = False
        """Whether the file holds sound JSON that no reader knows, so that it may be no trace at all."""
        self._guessed = ""
        """The first torn line that a reader of last resort took for its own, although it may be of another format."""
        self._lost_in_bulk = ""
        """The first stray line that stands for any number of lines."""

    def note_part_unread(self, cause: str) -> None:
        self._reading.unread_files.setdefault(self._reading.path, f"line {self._reading.line}: {cause}")

    def doubt_beyond(self, reader: Reader, document: JsonDocument, why: str) -> None:
        """Doubt the episodes that the lost rest of a damaged value may have belonged to."""
        unattributed = self._reading.unattributed
        if (document.more_lost or document.garbled) and reader.damage_reach is not Reach.EPISODE:
            unattributed.add(why, Reach.ANYWHERE)
        elif document.garbled:
            self._reading.unread += 1
        if reader.damage_reach is Reach.ANYWHERE:
            unattributed.bulk = unattributed.bulk or why
        if reader.last_resort:
            self._guessed = self._guessed or why

    def note_stray(self, document: JsonDocument, *, format_is_known: bool) -> str:
        """Keep a line that no reader took, and say where it is and what is wrong with it."""
        reading, value = self._reading, document.value
        named = reading.keys.get("episode") or reading.episode_key
        lacks = f", and no key {quote(named)}" if named and isinstance(value, dict) and named not in value else ""
        cause = document.damage or f"no episode in a known format{lacks}{keys_of(value)}"
        why = f"{reading.place}: {cause}"
        if not document.damage and (names_a_tool(value, reading) or calls_in(value)):
            reading.unattributed.step = reading.unattributed.step or f"{reading.place}: a tool call names no episode"
            self.note_part_unread(cause)
        if document.more_lost:
            self._lost_in_bulk = self._lost_in_bulk or why
        self.has_whole_strays |= not document.damage
        if len(self.strays) < _STRAYS_KEPT:
            self.strays.append(StrayLine(document.line, cause))
        elif format_is_known:
            reading.note(cause)  # The strays that were kept already cast all the doubt.
        return why

    def settle(self, readers: list[Reader], *, has_custom_format: bool) -> None:
        """Take each stray line to have been of whichever of the file's formats makes it worst."""
        reading, reaches = self._reading, {reader.damage_reach for reader in readers} or {Reach.EPISODE}
        if has_custom_format:  # Nothing says what one of its values may hold.
            reaches.add(Reach.ANYWHERE)
        furthest = max(reaches)
        for stray in self.strays:
            reading.line = stray.line
            reading.lose(stray.cause, furthest)
        if self._lost_in_bulk and furthest is not Reach.EPISODE:
            reading.unattributed.add(self._lost_in_bulk, Reach.ANYWHERE)
        if reaches != {Reach.RECORD}:
            reading.unread += len(self.strays)
        for reader in readers:
            if self._guessed and not reader.last_resort:
                reading.unattributed.add(self._guessed, reader.damage_reach)


def keys_of(value: Any) -> str:
    """List the keys that a policy could name. Only a table by ids has so many that the rest are just counted."""
    return f" (its keys: {listing(list(value), most=_MOST_KEYS)})" if isinstance(value, dict) and value else ""
