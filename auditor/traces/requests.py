"""The calls that records speak of, matched with the calls that were recorded."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import islice
from typing import Any

from logwitness.auditor.readers.mentions import Mention

_CALLS_TRIED = 50
"""A mention that fits none of this many calls stays unanswered, which is the cautious result."""


def _texts(call: Mention) -> frozenset[tuple[str, str]]:
    """Frameworks add defaults and change types, so only the arguments that are texts are compared."""
    return frozenset((key, value) for key, value in (call.args or {}).items() if isinstance(value, str))


_FROM_CLOSE_TO_LOOSE: tuple[Callable[[Mention], Hashable], ...] = (
    lambda call: (call.name, call.id, _texts(call)),
    lambda call: (call.name, call.id),
    lambda call: (call.name, _texts(call)),
    lambda call: call.name,
)


def unanswered(mentions: list[Mention], calls: list[Mention]) -> list[int]:
    """Give the places of the mentions that no call answers. A call answers one id, and any mention without an id."""
    ids = {call.id for call in calls}
    open_ = {
        place: each for place, each in _distinct(mentions).items() if each.name or not each.id or each.id not in ids
    }
    claimed: set[int] = set()
    for key in _FROM_CLOSE_TO_LOOSE:
        if not open_:
            break
        all_calls: dict[Hashable, list[int]] = defaultdict(list)
        for number, call in enumerate(calls):
            all_calls[key(call)].append(number)
        spare = {own: [n for n in reversed(numbers) if n not in claimed] for own, numbers in all_calls.items()}
        for place, mention in list(open_.items()):
            if mention.id:
                own = spare.get(key(mention), [])
                answer = _first_that_fits(mention, reversed(own), calls)
                if answer is not None:
                    claimed.add(answer)
                    own[-_CALLS_TRIED:] = [number for number in own[-_CALLS_TRIED:] if number != answer]
            else:
                answer = _first_that_fits(mention, all_calls.get(key(mention), ()), calls)
            if answer is not None and (mention.id or mention.args is not None):
                del open_[place]
    return list(open_)


def _distinct(mentions: list[Mention]) -> dict[int, Mention]:
    """Keep one of each, and none that only repeats another's id without its arguments."""
    with_texts = {(each.name, each.id) for each in mentions if each.id and _texts(each)}
    first: dict[Hashable, int] = {}
    for place, each in enumerate(mentions):
        if (texts := _texts(each)) or (each.name, each.id) not in with_texts:
            first.setdefault((each.name, each.id, texts, not each.id and each.args is None), place)
    return {place: mentions[place] for place in first.values()}


def _first_that_fits(mention: Mention, numbers: Iterable[int], calls: list[Mention]) -> int | None:
    return next((n for n in islice(numbers, _CALLS_TRIED) if _may_be_equal(mention, calls[n].args or {})), None)


def _may_be_equal(asked: Mention, given: dict[str, Any]) -> bool:
    return all(given[key] == text for key, text in _texts(asked) if isinstance(given.get(key), str))
