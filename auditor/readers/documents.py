"""A file, which may be gzipped, as a stream of JSON values. What is whole in a damaged one is kept."""

import gzip
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import from_json

from logwitness.base.errors import bad_input
from logwitness.base.jsonlines import MAX_LINE_BYTES, salvage, utf8_lines
from logwitness.stores.backends.protocol import CHUNK_BYTES

MAX_DEPTH = 200  # pydantic-core's parser refuses more.
_PROBE_LINES = 50
_LONG_LINE_BYTES = 2**20
_NOT_DATA = (b"#", b"//", b"```")
_ERASED = ("ÿ" * 16).encode()  # What the byte 0xFF is decoded as.
_ZEROED = re.compile("\0+")
_BETWEEN_VALUES = re.compile(r"(?:[\s,\x1e\ufeff\x1a]++|(?m:^(?:#|//|```).*))*+")


class JsonDocument(NamedTuple):
    line: int
    value: Any
    """It is None if nothing could be read."""
    damage: str = ""
    """Why `value` is only the first part of what was written."""
    salvaged: bool = False
    """Whether it was found among damage, so that it may be a piece of something larger."""
    more_lost: bool = False
    """Whether nothing bounds how much is missing after it."""
    garbled: bool = False
    """Whether its line goes on past the damage with what may be the end of a later line."""


def _chunks(path: Path, problems: list[str]) -> Iterator[bytes]:
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        try:
            yield from iter(partial(stream.read1, CHUNK_BYTES), b"")
        except (EOFError, zlib.error, gzip.BadGzipFile):
            problems.append("the compressed file is cut off or corrupt")


def read_documents(path: Path) -> Iterator[JsonDocument]:
    """Yield a file's values. JSON Lines are streamed. Anything else is one text, held whole."""
    problems: list[str] = []
    overlong = partial(problems.append, f"a line is longer than the limit of {MAX_LINE_BYTES:,} bytes")
    lines = (line for chunk in utf8_lines(_chunks(path, problems), overlong) for line in _lines(chunk))
    head: list[bytes] = []
    one_to_a_line = False
    for line in lines:
        head.append(line)
        if line.strip() in (b"[", b"{") or len(head) > _PROBE_LINES or (one_to_a_line := _stands_alone(line)):
            break
    number = 0
    if one_to_a_line:
        for number, line in enumerate(chain(head, lines), start=1):
            try:
                yield JsonDocument(number, from_json(line))
            except ValueError:
                if not line.startswith(_NOT_DATA) or b"\0" in line:
                    yield from _recover(line.decode(), number, one_line=True)
    else:
        yield from _one_text(path, chain(head, lines))
    yield from (JsonDocument(number + 1, None, problem, more_lost=True) for problem in problems)


def _lines(chunk: bytes) -> list[bytes]:
    """Erased flash memory reads as 0xFF where a disk reads as zeros, and means the same."""
    return chunk.replace(_ERASED, b"\0").splitlines(keepends=True)


def _stands_alone(line: bytes) -> bool:
    """Say whether the line is a whole JSON object or list. A very long one is taken to be, without parsing it."""
    if len(line) > _LONG_LINE_BYTES:
        return line.startswith((b"[", b"{"))
    try:
        return line.startswith((b"[", b"{")) and isinstance(json.loads(line.decode()), dict | list)
    except (ValueError, RecursionError):
        return False


def _one_text(path: Path, lines: Iterable[bytes]) -> Iterator[JsonDocument]:
    text = bytearray()
    for line in lines:
        text += line
        if len(text) > MAX_LINE_BYTES:
            cause = f"is one JSON document of more than the limit of {MAX_LINE_BYTES:,} bytes"
            raise bad_input(path, cause, "Write it as JSON Lines, such as with `jq -c '.[]'`.")
    try:
        yield JsonDocument(1, from_json(text))
    except ValueError:
        yield from _recover(text.decode(), 1, one_line=False)


def _tidy(value: object) -> Any:
    """Python's parser takes half a surrogate pair and any depth; the rest of the way takes neither."""
    try:
        return from_json(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None


def _recover(text: str, line: int, *, one_line: bool) -> Iterator[JsonDocument]:
    """Read a text that is not one sound value. What lies on the two sides of a zeroed block is never joined."""
    before, *after = _ZEROED.split(text)
    yield from _values(before, line, one_line)
    if after:
        line += before.count("\n")
        yield JsonDocument(line, None, "a block of the file is zeroed or erased", more_lost=True)
        yield from (JsonDocument(line, value, salvaged=True) for rest in after for value in salvage(rest, _tidy))


def _values(text: str, line: int, one_line: bool) -> Iterator[JsonDocument]:
    decode, start = json.JSONDecoder(strict=False).raw_decode, 0
    too_deep = f"nested deeper than the limit of {MAX_DEPTH} levels"
    while (blank := _BETWEEN_VALUES.match(text, start)) and blank.end() < len(text):
        line, start = line + text.count("\n", start, blank.end()), blank.end()
        try:
            value, end = decode(text, start)
        except json.JSONDecodeError as error:
            yield from _pieces(text, start, error, line, one_line)
            return
        except (RecursionError, ValueError) as error:
            yield JsonDocument(line, None, too_deep if isinstance(error, RecursionError) else "a number is too long")
            return
        tidy = _tidy(value)
        yield JsonDocument(line, tidy, too_deep if tidy is None and value is not None else "")
        line, start = line + text.count("\n", start, end), end


def _pieces(text: str, start: int, error: json.JSONDecodeError, line: int, one_line: bool) -> Iterator[JsonDocument]:
    try:
        beginning = from_json(text[start : error.pos], allow_partial=True)
    except ValueError:
        beginning = None
    cut_off = error.pos >= len(text.rstrip()) - 5 or error.msg.startswith("Unterminated")
    cause = "cut off" if cut_off else f"not valid JSON ({error.msg.removesuffix(' at').lower()})"
    at = line + text.count("\n", start, min(error.pos, len(text.rstrip())))
    # In a line, a whole record may have been swallowed by the torn one before it.
    rest = text[start + 1 if one_line and text[start] != "[" else max(start + 1, error.pos - 2) :]
    more_lost = not (one_line and text.endswith(("\n", "\r")))
    garbled = not cut_off or text[error.pos :].rstrip().endswith("}")
    yield JsonDocument(at, beginning, cause, more_lost=more_lost, garbled=garbled)
    yield from (JsonDocument(at, value, salvaged=True) for value in salvage(rest, _tidy))
