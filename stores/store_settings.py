"""The settings of a store, and what a fault takes of the records that it has acknowledged."""

import math
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from logwitness.base.errors import Invalid, suggest
from logwitness.base.settings import Number, Settings, parsed_by
from logwitness.base.text import listing
from logwitness.base.units import parse_seconds
from logwitness.stores.backends import BACKENDS, SERVER_BACKENDS
from logwitness.stores.backends.address import check_options, option_keys
from logwitness.stores.faults.harm import Erases, Harm

_DEFAULT_BACKEND = "jsonl"
_SHORTEST_FLUSH_S = 0.001


def parse_flush_every(value: object) -> float:
    if str(value).lower() == "never":
        return math.inf
    try:
        seconds = parse_seconds(value)
    except Invalid as error:
        remedy = "Write a duration such as 2s, or `never`. Leave it out for a durable store."
        raise Invalid(error.cause, remedy) from None
    if 0 < seconds < _SHORTEST_FLUSH_S:
        raise Invalid("that is less than 1ms", "Leave it out for a durable store.")
    return seconds


FlushEvery = Annotated[float, *parsed_by(parse_flush_every, "string", "number")]


_SERVER_KEYS = {
    "url": "Where the server of `postgres`, `redis` or `s3` is.",
    "url_env": "The environment variable that holds the URL, in place of `url`.",
    "endpoint": "For `s3`, the URL of a server other than Amazon's.",
}


def _add_server_keys(schema: dict[str, Any]) -> None:
    schema["properties"] |= {key: {"type": "string", "description": text} for key, text in _SERVER_KEYS.items()}


class Store(Settings):
    model_config = ConfigDict(json_schema_extra=_add_server_keys)

    backend: Annotated[str, AfterValidator(BACKENDS.check)] = _DEFAULT_BACKEND
    """`jsonl`, `sqlite`, `memory`, `postgres`, `redis`, `s3`, or one that another package adds."""
    price: Number = 0.0
    """The price, in any one unit."""
    append_only: bool = False
    """Whether the roles that write to it cannot erase from it. Faults still can."""
    flush_every: FlushEvery = 0.0
    """It acknowledges from memory, and makes that durable this often, or `never`. By default it is durable first."""
    options: SkipJsonSchema[dict[str, Any]] = Field(default_factory=dict)
    """The keys that the backend itself takes, gathered from beside `backend`."""

    def erased_s(self, harm: Harm) -> float:
        """Say how far back, at most, a fault takes what the store has acknowledged. A grace is time to flush."""
        if harm.erases is Erases.NOTHING:
            return 0.0
        if harm.erases is Erases.DISK or self.flush_every == math.inf:
            return math.inf
        return 0.0 if harm.grace_s else self.flush_every

    @property
    def lacks_a_server(self) -> bool:
        """Whether only a drill, which starts a server of its own, can use its backend. A run uses a file instead."""
        return self.backend in SERVER_BACKENDS and BACKENDS.is_built_in(self.backend) and not self.options

    def as_a_file(self) -> "Store":
        """Give the same store with the default backend. No result depends on that."""
        return self.model_copy(update={"backend": _DEFAULT_BACKEND, "options": {}})

    @classmethod
    def prepare(cls, data: Any, context: dict[str, Any]) -> Any:
        if not isinstance(data, dict):
            return data
        try:
            factory = BACKENDS[str(data.get("backend") or _DEFAULT_BACKEND)]
        except Invalid:  # The `backend` field reports it.
            return {key: value for key, value in data.items() if key not in _SERVER_KEYS}
        keys = option_keys(factory)
        for key in _SERVER_KEYS:
            if data.get(key) is not None and key not in keys:
                owners = [f"`backend: {name}`" for name in SERVER_BACKENDS if key in option_keys(BACKENDS[name])]
                raise Invalid(
                    "its backend does not take this key", f"Remove it, or write {listing(owners, 'or')}.", (key,)
                )
        known = [*(key for key in cls.model_fields if key != "options"), *keys]
        if unknown := [key for key in data if key not in (*known, *_SERVER_KEYS)]:
            key = unknown[0]
            if "@" in key and "url" in data:
                raise Invalid("YAML cuts it at a comma", "Put it in quotes.", ("url",))
            raise Invalid("unknown key", suggest(key, known), (key,))
        options = {key: value for key, value in data.items() if key in keys and value is not None}
        check_options(factory, options)
        return {key: value for key, value in data.items() if key not in (*keys, *_SERVER_KEYS)} | {"options": options}
