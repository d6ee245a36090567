"""Bad input and failures outside the program, told as place, cause and remedy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from logwitness.base.spelling import close_names
from logwitness.base.text import listing, printable

SHOWN_PROBLEMS = 30


@dataclass(frozen=True)
class Problem:
    """One thing wrong with the input. `place` is a file and line, or a flag."""

    place: str
    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"{printable(self.place)}: {printable(self.cause)}\n  {printable(self.remedy)}"


class InputError(Exception):
    """The input cannot be used. Holds every problem found, so that one edit can mend them all."""

    def __init__(self, *problems: Problem) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__(*self.problems)

    def __str__(self) -> str:
        lines = [str(problem) for problem in self.problems[:SHOWN_PROBLEMS]]
        if len(self.problems) > SHOWN_PROBLEMS:
            lines.append(f"... and {len(self.problems) - SHOWN_PROBLEMS} more")
        return "\n".join(lines)


def bad_input(place: object, cause: str, remedy: str) -> InputError:
    return InputError(Problem(str(place), cause, remedy))


class OutsideError(OSError):
    """The input may be fine, but a store, a worker or a cluster failed."""


def outside_error(place: object, cause: str, remedy: str) -> OutsideError:
    return OutsideError(str(Problem(str(place), cause, remedy)))


def describe(error: BaseException) -> str:
    """Word another package's error, whose message alone may say little or nothing."""
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__


class Invalid(ValueError):
    """A bad value whose file and line the raiser does not know. `at` leads from the checked value to the culprit."""

    def __init__(self, cause: str, remedy: str, at: tuple[str | int, ...] = ()) -> None:
        super().__init__(cause, remedy, at)
        self.cause, self.remedy, self.at = cause, remedy, at

    def __str__(self) -> str:
        return f"{self.cause}. {self.remedy}"


@contextmanager
def inside(*keys: str | int) -> Iterator[None]:
    """Put these keys in front of the path of any Invalid that is raised meanwhile."""
    try:
        yield
    except Invalid as error:
        raise Invalid(error.cause, error.remedy, (*keys, *error.at)) from None


def quote(value: object) -> str:
    """Quote a user's value, cut short enough for a message."""
    if value is None:
        return "an empty value"
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return f"'{text[:60]}...'" if len(text) > 60 else f"'{text}'"


def suggest(word: object, choices: Iterable[str]) -> str:
    """Word the remedy for a name that is not among `choices`: the one that was surely meant, or else all of them.

    For names that have no bound, such as the ids of episodes, say instead how many there are and what lists them.
    """
    known = list(dict.fromkeys(choices))
    if close := close_names(str(word), known):
        quoted = [f"'{name}'" for name in close]
        return f"Did you mean {listing(quoted, 'or')}?"
    return f"Choose from: {', '.join(known)}." if known else "None is defined; define it first."
