"""Users' text made safe for Markdown."""

import re

from logwitness.base.text import printable

_MARKUP = re.compile(r"[\\`*\[\]<>|#&~$]|(?<!\w)_|_(?!\w)")


def escape(text: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def code_block(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
