"""A file as a stream of JSON values, whatever it is packed or wrapped in."""

import json
from collections.abc import Callable, Iterable, Iterator
from io import BufferedReader
from itertools import chain, islice
from pathlib import Path
from typing import IO

from pydantic_core import from_json

from logwitness.auditor.readers.sources.containers import unwrapped, wrapper_of
from logwitness.auditor.readers.sources.long_texts import LongText, MustBeWhole
from logwitness.auditor.readers.sources.parsing import JsonDocument, recover
from logwitness.auditor.readers.sources.protobuf import is_protobuf, protobuf_documents
from logwitness.auditor.readers.sources.texts import Gathered, Text, chunks_of, lines_of

_PROBE_LINES = 50
_WRAPPED_LINES_TRIED = 3
_LONG_LINE_BYTES = 2**20
_NOT_DATA = (b"#", b"//", b"```")
_ZIP = b"PK\x03\x04"


class Documents:
    """The values of one file. JSON Lines are streamed, and so is a long text unless it `must_be_whole`."""

    def __init__(self, path: Path, must_be_whole: MustBeWhole = lambda _: True) -> None:
        self.path, self._must_be_whole = path, must_be_whole
        self.decode: Callable[[bytes], object] = lambda _: None
        """What to try on a line first. See `Reader.decode`."""
        self.wrapper = ""
        """What the values were found in, such as Docker's log, if it was not plain JSON."""
        self.on_progress: Callable[[int], object] = lambda _: None
        """It hears how many bytes have been read. A long text is gone through three times."""
        self._bytes_read = 0

    def __iter__(self) -> Iterator[JsonDocument]:
        problems: list[str] = []
        line = 0
        with self.path.open("rb") as file:
            for document in self._unpacked(file, problems):
                line = document.line
                yield document
        yield from (JsonDocument(line + 1, None, problem, more_lost=True) for problem in problems)

    def _unpacked(self, file: BufferedReader, problems: list[str]) -> Iterator[JsonDocument]:
        if file.peek(len(_ZIP)).startswith(_ZIP):
            from logwitness.auditor.readers.sources.archives import archive_documents

            return archive_documents(file)
        chunks = self._counted(chunks_of(file, problems), file)
        head = list(islice(chunks, 2))
        if is_protobuf(b"".join(head)):
            self.wrapper = "protobuf"
            return protobuf_documents(chain(head, chunks))
        return self._of_lines(lines_of(chain(head, chunks)))

    def _counted(self, chunks: Iterable[bytes], file: BufferedReader) -> Iterator[bytes]:
        for chunk in chunks:
            self._bytes_read = file.tell() if file.seekable() else 0
            self.on_progress(self._bytes_read)
            yield chunk

    def _of_lines(self, lines: Iterator[Text]) -> Iterator[JsonDocument]:
        head = list(islice(lines, _WRAPPED_LINES_TRIED))
        self.wrapper, prose, times = wrapper_of(head), list[tuple[int, str]](), dict[int, str]()
        lines = unwrapped(chain(head, lines), prose, times) if self.wrapper else chain(head, lines)
        head, one_to_a_line = _probe(lines)
        for document in (self._of_each if one_to_a_line else self._of_all)(chain(head, lines)):
            yield document._replace(printed_at=times.pop(document.line, "")) if times else document
            while prose:
                yield JsonDocument(*prose.pop(), is_prose=True)
        yield from (JsonDocument(*each, is_prose=True) for each in prose)

    def _of_each(self, lines: Iterable[Text]) -> Iterator[JsonDocument]:
        for number, line in enumerate(lines, start=1):
            if not isinstance(line, bytes):
                yield from self._of_a_long_text(line, number, one_line=True)
                continue
            if (typed := self.decode(line)) is not None:
                yield JsonDocument(number, typed, is_typed=True)
                continue
            try:
                value = from_json(line)
            except ValueError:
                if not (line.isspace() or line.startswith(_NOT_DATA)) or b"\0" in line:
                    yield from recover(line.decode(), number, one_line=True)
            else:
                yield JsonDocument(number, value)

    def _of_all(self, lines: Iterable[Text]) -> Iterator[JsonDocument]:
        gathered = Gathered()
        for line in lines:
            gathered.add(line)
        if not isinstance(text := gathered.text(), bytes):
            yield from self._of_a_long_text(text, 1, one_line=False)
            return
        try:
            value = from_json(text)
        except ValueError:
            yield from recover(text.decode(), 1, one_line=False)
        else:
            yield JsonDocument(1, value)

    def _of_a_long_text(self, text: IO[bytes], line: int, *, one_line: bool) -> Iterator[JsonDocument]:
        def report(bytes_left: int) -> None:
            self.on_progress(max(0, self._bytes_read - bytes_left))

        return LongText(text, self._must_be_whole, report).documents(line, one_line=one_line)


def _probe(lines: Iterator[Text]) -> tuple[list[Text], bool]:
    """Take lines until it shows whether each is a value of its own. Give them, and the answer."""
    head: list[Text] = []
    tried = 0
    for line in lines:
        head.append(line)
        if line != b"\n":
            tried += 1
        if (isinstance(line, bytes) and line.strip() in (b"[", b"{")) or tried > _PROBE_LINES:
            break
        if _stands_alone(line):
            return head, True
    return head, False


def _stands_alone(line: Text) -> bool:
    """Say whether the line is a whole JSON object or list. A very long one is taken to be, without parsing it."""
    if not isinstance(line, bytes):
        first = line.read(1)
        line.seek(0)
        return first in (b"[", b"{")
    if len(line) > _LONG_LINE_BYTES:
        return line.startswith((b"[", b"{"))
    try:
        return line.startswith((b"[", b"{")) and isinstance(json.loads(line.decode()), dict | list)
    except (ValueError, RecursionError):
        return False
