"""The links that tie an episode's turns together, as a turn's end lists them."""

import re
import secrets
from typing import NamedTuple

HANDED = "+"
TAKEN = "-"
"""From the second attempt on, its number comes first, as in `2-verifier:9f3a61c0`."""
FORKED = ">"
CHILD = "<"
FOLLOWS = "^"
"""The turn carries on from the writer that it names, or else from something that no seal knows."""

NO_TICKET = ""
"""What is taken over by an episode's first turn, if its attempts are numbered."""
MAX_LINKS = 1000
TOO_MANY = f"{HANDED}too many hand-offs to list"  # Nobody takes it over, so it leaves a hole.
_MAX_TICKET = 400
_LINK = re.compile(r"(\d{0,15})([-+<>^])(.*)", re.DOTALL)
_FROM_A_RETRY = re.compile(r":[0-9a-f]{8}/(\d{1,15})\Z")


def new_ticket(to: str, attempt: int) -> str:
    """A ticket that a retry hands on says so, for a receipt on that work speaks of only one attempt."""
    ticket = f"{to}:{secrets.token_hex(4)}"
    return f"{ticket}/{attempt}" if attempt > 1 else ticket


def parent_of(fork: str) -> str:
    """A fork is named after its parent, as in `executor:9f3a61c0.2`, and the child writes under that name."""
    return fork.rpartition(".")[0]


def attempt_that_gave(ticket: str) -> int:
    return int(match[1]) if (match := _FROM_A_RETRY.search(ticket)) else 1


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

    def __str__(self) -> str:
        return f"{self.attempt if self.attempt > 1 else ''}{self.sign}{self.name[:_MAX_TICKET]}"
