"""Users' text: kept harmless in terminals and paths, and put into sentences."""

import hashlib
import re
import unicodedata

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_PLAIN_FILE_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))\w(?:[\w.=-]*\w)?", re.IGNORECASE)
FILE_NAME_BYTES = 120


def composed(text: str) -> str:
    """Write accents in one way, since macOS and other systems do not agree."""
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def printable(text: object) -> str:
    """Give one line in which control characters are spelled out, so that they cannot drive a terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def file_name(name: str) -> str:
    """Turn any name into a file's: the name itself where every system allows it, or else a slug and a digest."""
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
