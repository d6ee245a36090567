"""The pieces of Markdown, with users' text made safe for it."""

import re
from collections.abc import Container, Iterable, Sequence

from logwitness.base.text import printable

_MARKUP = re.compile(r"[\\`*\[\]<>|#&~$]|(?<!\w)_|_(?!\w)")


def escape(text: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def bullets(points: Iterable[str]) -> str:
    return "\n".join(f"- {escape(point)}" for point in points)


def table(header: Sequence[str], rows: Sequence[Sequence[str]], right: Container[int] = ()) -> str:
    """Draw cells that are already Markdown. The columns numbered in `right` are set right."""
    rules = ["--:" if column in right else "---" for column in range(len(header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rules, *rows)) if rows else ""


def code_block(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
