"""What a reader must state, and the records that many of them make."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar

from logwitness.auditor.readers.reading import Reach, Reading
from logwitness.base.record import HOLE, META, Record


class Reader(ABC):
    """One format of trace. Whatever a reader leaves unsaid is taken to be the worst case.

    A value goes to the first reader that insists on it. Failing that it may be one message of a chat, and failing that
    it goes to the first reader that recognises it. Each file gets readers of its own, so one may keep what earlier
    lines said. Files may be read in separate processes, so only records can tie them together.
    """

    name: ClassVar[str] = ""
    """What the audit calls the format. A reader of several tells `reading.note_format` instead."""
    damage_reach: ClassVar[Reach] = Reach.ANYWHERE
    """What an unreadable line may have held. With `Reach.EPISODE`, records take `reading.new_document()` as source."""
    damage_stays_in_file: ClassVar[bool] = False
    """Whether a file holds parts only of the episodes that `finish` gives, so that its damage touches no others."""
    quotable: ClassVar[bool] = False
    """Whether a log event may quote the format, so that the reader never insists."""
    last_resort: ClassVar[bool] = False
    """Whether it recognises so much that it is asked last, and not at all in the middle of another format."""

    @abstractmethod
    def recognises(self, value: Any, reading: Reading) -> bool:
        """Say whether a JSON object or list is of this format."""

    def insists(self, value: Any, reading: Reading) -> bool:
        """Say whether a JSON object or list is of this format, even if it looks like another one too."""
        return not self.quotable and self.recognises(value, reading)

    @abstractmethod
    def read(self, value: Any, reading: Reading) -> Iterable[Record]:
        """Turn a whole value into records. Whatever is not understood must be told to `reading.lose`."""

    def read_damaged(self, value: Any, reading: Reading, why: str) -> Iterable[Record]:
        """Read the beginning of a value that breaks off. By default none of it is trusted."""
        reading.unread += 1
        return ()

    def decode(self, line: bytes) -> object:
        """Decode the line after one of this format's into a value of the reader's own for `read`, if that is quicker.

        Give None for any line that is not plainly of the format. It is then read as if there were no such way.
        """
        return None

    def reads_in_pieces(self, value: Any) -> bool:
        """Say whether a long value may come as several, each with some of the items of its longest list."""
        return False

    def referred_files(self, value: Any, reading: Reading) -> set[Path] | None:
        """Give the files that `read` would take in as parts of this value, or None if the format has no such thing."""
        return None

    def finish(self, reading: Reading) -> Iterable[Record]:
        """Give the records that were held back until the end of the file."""
        return ()


class EpisodeReader(Reader):
    """A format in which each value holds whole episodes, and whose beginning can be read even if it breaks off."""

    damage_reach = Reach.EPISODE

    @abstractmethod
    def records(self, value: Any, reading: Reading, damage: str) -> Iterable[Record]:
        """Turn a value into records. `damage` says why it breaks off, and is empty if it is whole."""

    def read(self, value: Any, reading: Reading) -> Iterable[Record]:
        return self.records(value, reading, "")

    def read_damaged(self, value: Any, reading: Reading, why: str) -> Iterable[Record]:
        return self.records(value, reading, why)


def hole(episode: str, why: str, source: int, position: int = 0, remedy: str = "") -> Record:
    """Make the note that something is missing just before `position`, or anywhere if there is none."""
    body = {"remedy": remedy} if remedy else None
    return Record(f"hole {position} {why}", episode, "", HOLE, why, body=body, source=source, position=position)


def whole_episode(episode: str, fields: Mapping[str, Any], source: int, reading: Reading) -> Record:
    """Make the record that holds what a document says of its whole episode, and where that document is."""
    body = {"attributes": reading.kept(fields), "where": f"{reading.path}:{reading.line}"}
    return Record(META, episode, "", META, body=body, source=source)
