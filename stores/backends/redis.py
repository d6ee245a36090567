"""Redis: a stream for each store, with an entry for each record. `XRANGE logwitness:RUN:CELL:STORE - +` lists them."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Self

from logwitness.stores.backends.address import StoreAddress
from logwitness.stores.backends.server import (
    ANSWER_S,
    CONNECT_S,
    ENCODE,
    LOGIN,
    URL_KEYS,
    UrlForm,
    advice_on_password,
    as_os_errors,
    driver,
    lines_of,
    refusing_options,
)

_SHAPE = re.compile(rf"(?:(?=[^@]*:){LOGIN}@)?(?:[^@/?\s]+(?:/\d*)?|/[^@?\s]+)(?:\?[^@\s]*)?")
_URLS = UrlForm(("redis", "rediss", "unix"), "redis://:password@host:6379/0", _SHAPE, ENCODE)
_PASSWORD = "REDISCLI_AUTH"
_ENTRIES_PER_CHUNK = 2000


class RedisBackend:
    options = URL_KEYS
    check_options = staticmethod(_URLS.check_options)
    uses_disk = False

    def __init__(self, address: StoreAddress, connect: Callable[[], AbstractContextManager[Any]]) -> None:
        """`connect` gives a client that does not retry, for the length of one call."""
        self._redis, self._connect = driver("redis", "redis"), connect
        self.key = ":".join(["logwitness", *address.safe_names])
        self._advice = advice_on_password(address.options, _PASSWORD)

    @classmethod
    def from_address(cls, address: StoreAddress) -> Self:
        settings = {"socket_connect_timeout": CONNECT_S, "socket_timeout": ANSWER_S, "password": os.getenv(_PASSWORD)}
        redis, url = driver("redis", "redis"), _URLS.url(address.options)
        with refusing_options((TypeError, ValueError)):
            settings |= redis.connection.parse_url(url) | {"decode_responses": False}
            redis.ConnectionPool(**settings).make_connection()  # It does not connect yet.
        return cls(address, lambda: redis.Redis.from_pool(redis.ConnectionPool(**settings)))

    def append(self, data: bytes) -> None:
        with self._connected() as client:
            if not (data or client.exists(self.key)):
                self._empty(client)
            transaction = client.pipeline()
            for record, damaged in lines_of(data):
                transaction.xadd(self.key, {"record": record} if record else {"damaged": damaged})
            transaction.execute()

    def scan(self) -> Iterator[bytes]:
        with self._connected() as client:
            after = b"-"
            while entries := client.xrange(self.key, after, count=_ENTRIES_PER_CHUNK):
                yield b"".join([_line_of(fields) for _, fields in entries])
                after = b"(" + entries[-1][0]
            if not client.exists(self.key):  # It is asked last, since the stream may go while it is read.
                raise FileNotFoundError(f"there is no stream {self.key}")

    def erase(self) -> None:
        with self._connected() as client:
            self._empty(client)

    def remove(self) -> bool:
        with self._connected() as client:
            return bool(client.unlink(self.key))

    def _empty(self, client: Any) -> None:
        """Redis has no command for an empty stream, so this adds an entry and trims the stream to none."""
        client.execute_command("XADD", self.key, "MAXLEN", 0, "*", "record", "")

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        with as_os_errors((self._redis.RedisError,), self._advice), self._connect() as client:
            yield client


def _line_of(fields: dict[bytes, bytes]) -> bytes:
    """An entry that is neither is given as a line that the auditor will find damaged."""
    return fields[b"record"] + b"\n" if b"record" in fields else fields.get(b"damaged", b"?\n")
