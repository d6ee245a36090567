"""Answers that are true, false or unknown, and how they combine."""

Maybe = bool | None
"""None means that it cannot be told."""


def every(*answers: Maybe) -> Maybe:
    return False if False in answers else None if None in answers else True


def some(*answers: Maybe) -> Maybe:
    return True if True in answers else None if None in answers else False


def negated(answer: Maybe) -> Maybe:
    return None if answer is None else not answer


def agreed(*stated: Maybe) -> Maybe:
    """Give what the flags say, unless there is none or they contradict one another."""
    return None if (True in stated) == (False in stated) else True in stated
