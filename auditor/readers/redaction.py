"""Loss inside a surviving value: the marks that scrubbers and length limits leave, and what is known around them."""

import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Annotated

from pydantic import Field

from logwitness.base.settings import Name, OneOrMany, Settings

CUT = "[truncated]"
"""The marker that readers put where they know that something is missing. As a key, it stands for any other keys."""
BY_POSITION = "[truncated: passed by position]"
"""The value of that key where the other arguments were recorded without their names."""

_WORDS = (
    "redacted|scrubbed|truncated|masked|hidden|filtered|omitted|removed|elided|censored|clipped|trimmed|dropped"
    "|serializable"
)
_DOTS = r"(?:\.\.\.|…)"
_AMOUNT = r"\d[\d,]* (?:more )?(?:char|byte|line|token)\w*"
_LEAD_IN = r"[.… ]*(?:[a-z\d,]++[ _-]){0,4}?"
_MARKERS_BY_EXAMPLE = {
    "[Scrubbed due to 'auth']": rf"[\[<]{_LEAD_IN}(?:{_WORDS}|snip\b|cut\b)[^\]>\n]{{0,80}}[\]>]",
    "(output truncated)": rf"(?<!\w)\({_LEAD_IN}(?:{_WORDS})[^)\n]{{0,80}}\)",
    "... 12 more lines": rf"{_DOTS}[ \[(<+]*(?:{_WORDS}|{_AMOUNT}|\d[\d,]* more)[\])>]?",
    "Output too large": r"(?:output|result) too (?:large|long)",
    "[...]": rf"(?<!\w)[\[<(](?:{_DOTS}|\+?{_AMOUNT})[\]>)]",
    "__REDACTED__": r"(?-i:_{0,3}(?:REDACTED|SCRUBBED|TRUNCATED|MASKED)_*)",
    # But not "*** Begin Patch", a comment's /****, or a card's ****4242.
    "****": r"(?<![*/])(?-i:\*{4,}+|\*\*\*(?!\*| [A-Z]))(?!\d| \d{4})",
    "████": r"[█\0]+|[\ufffdÿ]{3,}",
    "<EMAIL_ADDRESS>": rf"\A(?:_?(?:{_WORDS})|<[a-z][\w -]*>|\[[a-z][\w -]*\])\Z",
}
_USUAL_MARKER = re.compile("|".join(_MARKERS_BY_EXAMPLE.values()), re.IGNORECASE)
_HINTS = (*_WORDS.split("|"), "...", "…", "***", "█", "\0", "\ufffd", "ÿÿ", "snip", "cut", "[+", "too l")
_DOTS_AT_THE_END = re.compile(r"(?<!/)(?:\.\.\.|…)\s*\Z")  # `go test ./...` is whole.
_SHORTEST_CUT_PROSE = 100
_UTF8_SLACK = 3
_REMEMBERED = 4096


class Redaction(Settings):
    """How values were hidden or cut on their way to the log, besides the usual ways."""

    markers: Annotated[tuple[Name, ...], OneOrMany] = Field(default=(), max_length=100)
    """Texts that stand where something was taken out."""
    max_length: Annotated[int, Field(ge=1)] | None = None
    """The length at which values are cut without a marker."""
    usual_markers: bool = True
    """Whether markers such as [REDACTED], **** and trailing dots count too."""
    blanks: bool = True
    """Whether an empty value may have been blanked. If false, it is what the agent gave."""

    @cached_property
    def _own_marker(self) -> re.Pattern[str] | None:
        longest_first = sorted(self.markers, key=len, reverse=True)
        return re.compile("|".join(map(re.escape, longest_first))) if self.markers else None

    def known_parts(self, text: str, *, prose: bool = False) -> list[str]:
        """Split a text at each place where something is missing. A whole one has a single part.

        In `prose`, a short text that trails off in dots is taken as a manner of speaking.
        """
        parts = self._split_at_markers(text, dots=not prose or len(text) >= _SHORTEST_CUT_PROSE)
        if self.max_length and _bytes_at_most(text) >= self.max_length:
            parts.append("")
        return parts

    @cached_property
    def hides(self) -> Callable[[str], bool]:
        """A test of whether a name or an id holds a marker. Those are not held to the length limit."""
        return lru_cache(_REMEMBERED)(lambda text: len(self._split_at_markers(text, dots=True)) > 1)

    def _split_at_markers(self, text: str, *, dots: bool) -> list[str]:
        parts = self._own_marker.split(text) if self._own_marker else [text]
        if not self.usual_markers:
            return [piece for part in parts for piece in part.split(CUT)]
        if not _may_hold_a_marker(text):
            return parts
        parts = [piece for part in parts for piece in _USUAL_MARKER.split(part)]
        return _split_at_dots(text) if dots and len(parts) == 1 else parts

    def is_spelt_out_in(self, glob: str) -> bool:
        """Say whether a pattern asks for a marker itself, as one does that checks that secrets were scrubbed."""
        return bool(re.search(_WORDS, glob, re.IGNORECASE)) or any(marker in glob for marker in self.markers)


def _may_hold_a_marker(text: str) -> bool:
    """A plain search, which spares nearly every text the slow one."""
    return text.startswith(("<", "[")) or any(map(text.lower().__contains__, _HINTS))


def _split_at_dots(text: str) -> list[str]:
    """Dots are a marker at the very end, or at the very middle, where a value that keeps both its ends has them."""
    if dots := _DOTS_AT_THE_END.search(text, max(0, len(text) - 10)):
        return [text[: dots.start()], ""]
    for mark in ("...", "…"):
        middle = (len(text) - len(mark)) // 2
        if (at := text.find(mark, max(0, middle - 1), middle + len(mark) + 1)) >= 0 and text[at - 1 : at] != "/":
            return [text[:at], text[at + len(mark) :]]
    return [text]


def _bytes_at_most(text: str) -> int:
    """A limit may count bytes, and then falls short of a character that would not fit."""
    return len(text) if text.isascii() else len(text.encode(errors="replace")) + _UTF8_SLACK


USUAL_REDACTION = Redaction()
