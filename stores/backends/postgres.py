"""PostgreSQL: a table for each run, with a row for each record.

`SELECT record ->> 'role' FROM logwitness_RUN` works. A second table lists the run's stores, so that an empty store can
be told from one that is missing.
"""

import logging
import re
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Self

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

if TYPE_CHECKING:
    from psycopg import Connection
    from psycopg.sql import Composed

_SHAPE = re.compile(rf"(?:{LOGIN}@)?[^@\s]*")
_URLS = UrlForm(("postgresql", "postgres"), "postgresql://user:password@host:5432/database", _SHAPE, ENCODE)
_ROWS_PER_CHUNK = 2000
_QUIET = logging.NullHandler()
_DELETE_S = 600
_THIS_STORE = "WHERE cell = %s AND store = %s"


class PostgresBackend:
    options = URL_KEYS
    check_options = staticmethod(_URLS.check_options)
    uses_disk = False

    def __init__(
        self,
        address: StoreAddress,
        connect: Callable[[], AbstractContextManager["Connection[Any]"]],
        answer_s: float = ANSWER_S,
    ) -> None:
        """`connect` gives a connection with autocommit for the length of one call."""
        self._psycopg, self._connect, self._answer_s = driver("psycopg", "postgres"), connect, answer_s
        self.table = f"logwitness_{address.run}"
        self._names = (address.cell, address.store)
        self._advice = advice_on_password(address.options, "PGPASSWORD")
        self._exists = False

    @classmethod
    def from_address(cls, address: StoreAddress) -> Self:
        psycopg, url = driver("psycopg", "postgres"), _URLS.url(address.options)
        logging.getLogger("psycopg").addHandler(_QUIET)  # It would log a lost connection that it also raises.
        with refusing_options((psycopg.ProgrammingError,)):
            psycopg.conninfo.conninfo_to_dict(url)
        settings = {"autocommit": True, "connect_timeout": CONNECT_S, "client_encoding": "utf8"}
        return cls(address, partial(psycopg.connect, url, **settings))

    def append(self, data: bytes) -> None:
        with self._connected() as database, _answering_within(self._answer_s, database):
            if not self._exists:
                self._create(database)
            with database.cursor().copy(self._sql("COPY {records} (cell, store, record, damaged) FROM STDIN")) as copy:
                for line in lines_of(data):
                    copy.write_row((*self._names, *line))

    def scan(self) -> Iterator[bytes]:
        query = self._sql(f"SELECT record::text, damaged FROM {{records}} {_THIS_STORE} ORDER BY position")
        with self._connected() as database, database.transaction(), database.cursor("scan") as cursor:
            with _answering_within(self._answer_s, database):
                if not self._is_listed(database):
                    raise FileNotFoundError(f"the table {self.table} does not hold it")
                cursor.execute(query, self._names)
            while True:
                with _answering_within(self._answer_s, database):
                    rows = cursor.fetchmany(_ROWS_PER_CHUNK)
                if not rows:
                    return
                yield b"".join([f"{record}\n".encode() if record else damaged or b"" for record, damaged in rows])

    def erase(self) -> None:
        with self._connected() as database:
            with _answering_within(self._answer_s, database):
                self._create(database)
            with _answering_within(_DELETE_S, database):
                database.execute(self._sql(f"DELETE FROM {{records}} {_THIS_STORE}"), self._names)

    def remove(self) -> bool:
        """The run's tables go with its last store."""
        with self._connected() as database, _answering_within(_DELETE_S, database), self._alone(database):
            self._exists = False
            if not self._is_listed(database):
                return False
            database.execute(self._sql(f"DELETE FROM {{stores}} {_THIS_STORE}"), self._names)
            if database.execute(self._sql("SELECT FROM {stores} LIMIT 1")).fetchone() is None:
                database.execute(self._sql("DROP TABLE {records}, {stores}"))
            else:
                database.execute(self._sql(f"DELETE FROM {{records}} {_THIS_STORE}"), self._names)
            return True

    def _create(self, database: "Connection[Any]") -> None:
        stores = "CREATE TABLE IF NOT EXISTS {stores} (cell text, store text, PRIMARY KEY (cell, store))"
        records = """CREATE TABLE IF NOT EXISTS {records} (
            cell text, store text, position bigint GENERATED ALWAYS AS IDENTITY, record json, damaged bytea,
            PRIMARY KEY (cell, store, position))"""
        with self._alone(database):
            database.execute(self._sql(f"{stores}; {records}"))
            database.execute(self._sql("INSERT INTO {stores} VALUES (%s, %s) ON CONFLICT DO NOTHING"), self._names)
        self._exists = True

    def _is_listed(self, database: "Connection[Any]") -> bool:
        tables = "SELECT to_regclass(quote_ident(%s)) IS NOT NULL AND to_regclass(quote_ident(%s)) IS NOT NULL"
        if database.execute(tables, (self.table, f"{self.table}_stores")).fetchone() != (True,):
            return False
        return database.execute(self._sql(f"SELECT FROM {{stores}} {_THIS_STORE}"), self._names).fetchone() is not None

    @contextmanager
    def _alone(self, database: "Connection[Any]") -> Iterator[None]:
        """Make a transaction in which no other worker creates or drops the run's tables."""
        with database.transaction():
            database.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", (self.table,))
            yield

    @contextmanager
    def _connected(self) -> Iterator["Connection[Any]"]:
        with as_os_errors((self._psycopg.Error,), self._advice), self._connect() as database:
            yield database

    def _sql(self, statement: str) -> "Composed":
        from psycopg.sql import SQL, Identifier

        return SQL(statement).format(records=Identifier(self.table), stores=Identifier(f"{self.table}_stores"))


@contextmanager
def _answering_within(seconds: float, database: "Connection[Any]") -> Iterator[None]:
    """Cut the connection if the server takes longer. Once it is connected, psycopg would wait for ever."""
    with socket.socket(fileno=socket.dup(database.fileno())) as line:

        def cut() -> None:
            with suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(seconds, cut)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
