"""Users' text: decoded however it was saved, and kept harmless in terminals and paths."""

import codecs
import hashlib
import re
import unicodedata

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_PLAIN_FILE_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))\w(?:[\w.=-]*\w)?", re.IGNORECASE)
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
FILE_NAME_BYTES = 120


def encoding_of(head: bytes) -> str:
    """The Unicode encoding of a file that starts with these bytes."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[0:4:2], head[1:4:2]
    if len(head) >= 4 and all(even) and not any(odd):
        return "utf-16-le"
    if len(head) >= 4 and all(odd) and not any(even):
        return "utf-16-be"
    return "utf-8-sig"


def decode(data: bytes) -> str:
    """Text with Unix line ends. What is not Unicode is read as Windows-1252, which Western editors write."""
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    return re.sub("\r+\n|\r", "\n", text).lstrip("\ufeff").rstrip("\x1a")


def composed(text: str) -> str:
    """With accents written one way, as macOS and others do not agree."""
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def printable(text: object) -> str:
    """One line in which control characters are spelled out, so that they cannot drive a terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def file_name(name: str) -> str:
    """One path component for any name: the name itself where every system allows it, else a slug and a digest."""
    raw = name.encode(errors="replace")
    if len(raw) <= FILE_NAME_BYTES and _PLAIN_FILE_NAME.fullmatch(name):
        return name
    slug = re.sub(r"[^\w=]+", "-", name).encode()[: FILE_NAME_BYTES - 20].decode(errors="ignore").strip("-")
    return f"{slug or 'x'}-{hashlib.sha256(raw).hexdigest()[:10]}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: list[str], last: str = "and", most: int | None = None) -> str:
    """Join items as a sentence would. Past the first `most`, only their number is given."""
    if most is not None and len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return "".join(items) if len(items) < 2 else f"{', '.join(items[:-1])} {last} {items[-1]}"
