"""Routes as written: a name, a list of mirrors, a failover order or a quorum. They nest."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import PlainValidator, ValidationInfo, WithJsonSchema

from logwitness.base.errors import Invalid
from logwitness.base.settings import check_known
from logwitness.base.units import parse_count
from logwitness.base.yamlfile import KeyPath

DESTINATION = "store or hop"
_FORMS = "Write a name, [a, b] to mirror, {failover: [a, b]} or {quorum: 2, of: [a, b, c]}."


@dataclass(frozen=True)
class Group:
    kind: Literal["mirror", "failover", "quorum"]
    members: tuple["str | Group", ...]
    need: int = 1
    """How many members must take a record for it to be acknowledged."""


Route = str | Group


def destinations(route: Route) -> list[str]:
    return [route] if isinstance(route, str) else [name for member in route.members for name in destinations(member)]


def _parse(value: object, known: Collection[str] | None, at: KeyPath) -> Route:
    def members(items: object, *key: str) -> tuple[Route, ...]:
        if not isinstance(items, list) or not items:
            raise Invalid("a route to nowhere", _FORMS, (*at, *key))
        parsed = tuple(_parse(item, known, (*at, *key, n)) for n, item in enumerate(items))
        if len(set(parsed)) < len(parsed):
            raise Invalid("the same destination is listed twice", "List each once.", (*at, *key))
        return parsed

    match value:
        case list() | None:
            return Group("mirror", members(value))
        case {"mirror": items, **rest} if not rest:
            return Group("mirror", members(items, "mirror"))
        case {"failover": items, **rest} if not rest:
            return Group("failover", members(items, "failover"))
        case {"quorum": need, "of": items, **rest} if not rest:
            group = Group("quorum", members(items, "of"), parse_count(need))
            if not 1 <= group.need <= len(group.members):
                cause = f"a quorum of {group.need} in a group of {len(group.members)}"
                raise Invalid(cause, f"Use 1 to {len(group.members)}, or add members.", (*at, "quorum"))
            return group
        case dict():
            raise Invalid(f"a mapping of {', '.join(map(str, value)) or 'nothing'} is not a route", _FORMS, at)
    return check_known(value, DESTINATION, known, at)


def _validate(value: object, info: ValidationInfo) -> Route:
    return _parse(value, (info.context or {}).get(DESTINATION), ())


WrittenRoute = Annotated[Route, PlainValidator(_validate), WithJsonSchema({"type": ["string", "array", "object"]})]
