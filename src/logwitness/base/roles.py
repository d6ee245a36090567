"""What agents and their auditor both know of the roles: skip rates, accuracies, and who witnesses whom."""

from collections.abc import Callable, Collection, Sequence
from difflib import get_close_matches
from typing import Annotated, TypeVar

from pydantic import PlainValidator, ValidationInfo, WithJsonSchema

from logwitness.base.errors import Invalid, inside, quote
from logwitness.base.settings import check_known
from logwitness.base.units import parse_probability

ByRole = float | dict[str, float]
T = TypeVar("T")

_SCHEMA = WithJsonSchema({"type": ["number", "string", "object"]})


def _of_each_role(values: dict[str, object], info: ValidationInfo, parse: Callable[[object], T]) -> dict[str, T]:
    parsed = {}
    for role, value in values.items():
        check_known(role, "role", (info.context or {}).get("role"), (role,))
        with inside(role):
            parsed[role] = parse(value)
    return parsed


def one_or_by_role(parse: Callable[[object], T], also: Collection[str] = ()) -> tuple[PlainValidator, WithJsonSchema]:
    """Take one value for all roles, or values for some of them. One value may `also` be a mapping with such a key."""

    def validate(value: object, info: ValidationInfo) -> T | dict[str, T]:
        roles = (info.context or {}).get("role") or ()
        if not isinstance(value, dict) or any(key not in roles and get_close_matches(key, also) for key in value):
            return parse(value)
        return _of_each_role({role: each for role, each in value.items() if each is not None}, info, parse)

    return PlainValidator(validate), _SCHEMA


def _by_role(value: object, info: ValidationInfo, parse: Callable[[object], float]) -> ByRole:
    if not isinstance(value, dict):
        return parse(value)
    roles, parsed = (info.context or {}).get("role"), _of_each_role(value, info, parse)
    if missing := [role for role in roles or () if role not in parsed]:
        raise Invalid(f"no value for the role {quote(missing[0])}", "Give one for every role, or one number for all.")
    return parsed


def _skip_rate(value: object, info: ValidationInfo) -> ByRole:
    rate = _by_role(value, info, parse_probability)
    if isinstance(rate, dict) and sum(rate.values()) > 1 + 1e-9:
        raise Invalid("the roles' skip rates add up to more than 1", "Lower them: at most one role skips an episode.")
    return rate


def _one_accuracy(value: object) -> float:
    if (accuracy := parse_probability(value)) < 0.5:
        raise Invalid(f"{quote(value)} is worse than a coin toss", "Use an accuracy from 0.5 to 1.")
    return accuracy


def _accuracy(value: object, info: ValidationInfo) -> ByRole:
    return _by_role(value, info, _one_accuracy)


SkipRate = Annotated[ByRole, PlainValidator(_skip_rate), _SCHEMA]
Accuracy = Annotated[ByRole, PlainValidator(_accuracy), _SCHEMA]


def skip_rates(rate: ByRole, roles: Sequence[str]) -> tuple[float, ...]:
    """Give each role's chance of being the one that skips. A single rate is shared out evenly."""
    return tuple(rate[role] if isinstance(rate, dict) else rate / len(roles) for role in roles)


def witnesses(roles: int) -> list[int]:
    """Give, for each duty, the role that writes the receipt on it: the next in the chain, or else the first."""
    return [(duty + 1) % roles for duty in range(roles)]


def receipt_subjects(roles: int) -> list[int]:
    """Give, for each role, the duty that its receipt is about."""
    return sorted(range(roles), key=witnesses(roles).__getitem__)


def accuracies(accuracy: ByRole, roles: Sequence[str]) -> tuple[float, ...]:
    return tuple(accuracy[role] if isinstance(accuracy, dict) else accuracy for role in roles)
