"""The settings that agents and their auditor both give by role, such as skip rates and accuracies."""

from collections.abc import Callable, Collection, Sequence
from difflib import get_close_matches
from typing import Annotated, Literal, TypeVar

from pydantic import BeforeValidator, PlainValidator, ValidationInfo, WithJsonSchema

from logwitness.base.errors import Invalid, inside, quote
from logwitness.base.settings import Distinct, as_list, check_known, refers_to
from logwitness.base.units import parse_probability

ByRole = float | dict[str, float]
Skips = Literal["one", "independent"]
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
    return _by_role(value, info, parse_probability)


def check_skip_rate(rate: ByRole, skips: Skips) -> None:
    if skips == "one" and isinstance(rate, dict) and sum(rate.values()) > 1 + 1e-9:
        remedy = "Lower them: at most one role skips an episode, unless you write `skips: independent`."
        raise Invalid("the roles' skip rates add up to more than 1", remedy)


def _one_accuracy(value: object) -> float:
    if (accuracy := parse_probability(value)) < 0.5:
        raise Invalid(f"{quote(value)} is worse than a coin toss", "Use an accuracy from 0.5 to 1.")
    return accuracy


def _accuracy(value: object, info: ValidationInfo) -> ByRole:
    return _by_role(value, info, _one_accuracy)


SkipRate = Annotated[ByRole, PlainValidator(_skip_rate), _SCHEMA]
Accuracy = Annotated[ByRole, PlainValidator(_accuracy), _SCHEMA]

_Role = Annotated[str, refers_to("role")]
_AS_ROLES = BeforeValidator(lambda value: () if value is None else as_list(value), str | list[str] | None)
RolesByRole = dict[_Role, Annotated[tuple[_Role, ...], _AS_ROLES, Distinct]]


def skip_rates(rate: ByRole, roles: Sequence[str]) -> tuple[float, ...]:
    """Give each role's chance of skipping its duty. A single rate is shared out evenly."""
    return tuple(rate[role] if isinstance(rate, dict) else rate / len(roles) for role in roles)


def accuracies(accuracy: ByRole, roles: Sequence[str]) -> tuple[float, ...]:
    return tuple(accuracy[role] if isinstance(accuracy, dict) else accuracy for role in roles)
