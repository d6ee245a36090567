"""The one place where a file's bytes become text."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", errors="replace"), error.end


codecs.register_error("logwitness.windows-1252", _as_windows_1252)


def decode_chunks(chunks: Iterable[bytes]) -> Iterator[str]:
    """Decode UTF-8, UTF-16 or UTF-32. Any other byte is read as Windows-1252, and affects no byte around it.

    A library that guesses one encoding for a whole file would misread all of a UTF-8 log with one torn character.
    """
    chunks = filter(None, chunks)
    first = list(islice(chunks, 4))
    head = b"".join(first)[:4].replace(b"\0\0\0", b"")  # A zeroed block is damage, not UTF-32.
    return codecs.iterdecode(chain(first, chunks), json.detect_encoding(head), errors="logwitness.windows-1252")


def decode(data: bytes) -> str:
    """Decode a whole file, with Unix line ends and without the marks that editors leave at its edges."""
    return re.sub("\r+\n|\r", "\n", "".join(decode_chunks([data]))).lstrip("\ufeff").rstrip("\x1a")
