"""The kinds of route, and how a scenario's text becomes one. A new kind is one file and an entry in `ROUTE_KINDS`."""

from collections.abc import Collection
from typing import Annotated

from pydantic import PlainValidator, ValidationInfo, WithJsonSchema

from logwitness.base.errors import Invalid, inside
from logwitness.base.settings import check_known
from logwitness.base.text import listing
from logwitness.base.yamlfile import KeyPath
from logwitness.stores.routes.balance import Balance
from logwitness.stores.routes.each import Each
from logwitness.stores.routes.failover import Failover
from logwitness.stores.routes.mirror import Mirror
from logwitness.stores.routes.quorum import Quorum
from logwitness.stores.routes.route import Group, Route

ROUTE_KINDS: dict[str, type[Group]] = {
    "mirror": Mirror,
    "failover": Failover,
    "quorum": Quorum,
    "balance": Balance,
    "each": Each,
}

DESTINATION = "store or hop"
"""The key under which a topology notes the names that its routes may use."""


def _how_to_write() -> str:
    return f"Write {listing(['a name', *(kind.example for kind in ROUTE_KINDS.values())], 'or')}."


def _parse(value: object, known: Collection[str] | None) -> Route:
    if value is None or isinstance(value, list):
        return Mirror(_parse_members(value, known, ()))
    if not isinstance(value, dict):
        return check_known(value, DESTINATION, known)
    if (kind := kind_of(value)) is None:
        raise Invalid(f"a mapping of {', '.join(map(str, value)) or 'nothing'} is not a route", _how_to_write())

    def read_members(key: str) -> tuple[Route, ...]:
        if kind.spreads_over_pools and isinstance(value[key], str):
            return (check_known(value[key], DESTINATION, known, (key,)),)
        return _parse_members(value[key], known, (key,))

    return kind.parse({key: each for key, each in value.items() if each is not None or key in kind.keys}, read_members)


def kind_of(written: dict[str, object]) -> type[Group] | None:
    """Give the kind of route that a mapping is, going by its keys."""
    kinds = ROUTE_KINDS.values()
    return next((kind for kind in kinds if set(written) - set(kind.optional_keys) == set(kind.keys)), None)


def _parse_members(items: object, known: Collection[str] | None, at: KeyPath) -> tuple[Route, ...]:
    if not isinstance(items, list) or not items:
        raise Invalid("a route to nowhere", _how_to_write(), at)
    members = []
    for index, item in enumerate(items):
        with inside(*at, index):
            members.append(_parse(item, known))
    if len(set(members)) < len(members):
        raise Invalid("the same destination is listed twice", "List each once.", at)
    return tuple(members)


def parse_route(value: object, info: ValidationInfo) -> Route:
    return _parse(value, (info.context or {}).get(DESTINATION))


WrittenRoute = Annotated[Route, PlainValidator(parse_route), WithJsonSchema({"type": ["string", "array", "object"]})]
