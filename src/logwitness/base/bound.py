"""A gate such as `skipped>5%` or `unjudgeable<0.01%`."""

import operator
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from logwitness.base.errors import Invalid, bad_input, quote, suggest
from logwitness.base.units import parse_number

_FORM = re.compile(r"\s*(.+?)\s*(?:(<=|>=|<|>)\s*(\S.*?))?\s*")
_OPERATORS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True)
class Bound:
    text: str
    name: str
    sign: str
    limit: float

    def holds(self, value: float) -> bool:
        return _OPERATORS[self.sign](value, self.limit)


def parse_share(text: str) -> float:
    try:
        share = parse_number(text)
    except Invalid as error:
        raise Invalid(error.cause, "Write it like 5% or 0.05.") from None
    if share > 1:
        raise Invalid(f"a share cannot be {share:g}", f"For {share:g} percent, write {share:g}%.")
    return share


def parse_bound(
    text: str,
    flag: str,
    names: Collection[str],
    example: str,
    *,
    bare: bool = False,
    parse_limit: Callable[[str, str], float] = lambda _, limit: parse_share(limit),
) -> Bound:
    """Read a comparison. `parse_limit` is given the name and the limit. With `bare`, a name alone means `>0`."""
    match = _FORM.fullmatch(text)
    if match is None or not (match[2] or bare):
        raise bad_input(f"{flag} {text}", "is not a comparison", f"Write it like {flag} '{example}', with the quotes.")
    if match[1] not in names:
        # Every topology has the same measures, each written `topology:measure`, so those of one are all there are.
        alike = [name for name in names if name.rpartition(":")[0] == match[1].rpartition(":")[0]]
        raise bad_input(f"{flag} {text}", f"unknown measure {quote(match[1])}", suggest(match[1], alike or names))
    try:
        limit = parse_limit(match[1], match[3] or "0")
    except Invalid as error:
        raise bad_input(f"{flag} {text}", error.cause, error.remedy) from None
    return Bound(text.strip(), match[1], match[2] or ">", limit)
