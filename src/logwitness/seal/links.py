"""The links that tie an episode's turns together, as a turn's end lists them."""

import re
from typing import NamedTuple

HANDED = "+"
TAKEN = "-"
"""From the second attempt on, its number comes first, as in `2-verifier:9f3a61c0`."""
FORKED = ">"
CHILD = "<"
FOLLOWS = "^"
"""The turn carries on from the writer that it names, or else from something that no seal knows."""

NO_TICKET = ""
"""What is taken over when an episode's first turn is tried again."""
MAX_LINKS = 1000
TOO_MANY = f"{HANDED}too many hand-offs to list"  # Nobody takes it over, so it leaves a hole.
_MAX_TICKET = 400
_LINK = re.compile(r"(\d{0,15})([-+<>^])(.*)", re.DOTALL)


class Link(NamedTuple):
    sign: str
    name: str
    """A ticket, a fork or a writer."""
    attempt: int = 1

    @classmethod
    def read(cls, text: str) -> "Link":
        if match := _LINK.fullmatch(text):
            return cls(match[2], match[3], int(match[1] or 1))
        return cls(HANDED, text)

    @property
    def role(self) -> str:
        return self.name.rpartition(":")[0]

    def __str__(self) -> str:
        return f"{self.attempt if self.attempt > 1 else ''}{self.sign}{self.name[:_MAX_TICKET]}"
