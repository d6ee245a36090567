"""PostgreSQL in a drill: as it comes if it is durable, and with an unlogged table if it never flushes.

Otherwise it commits asynchronously. Its WAL writer would write each page as soon as that is full, and a kill spares
the page cache, so the WAL writer is held. A flush is then one synchronous commit.
"""

import shutil
import signal
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from logwitness.sim.engines.drill.janitor import LOCK_FILE, release_lock
from logwitness.sim.engines.drill.sandbox import Sandbox
from logwitness.sim.engines.drill.server import (
    LOOPBACK,
    POLL_S,
    Installation,
    Server,
    failed_to_start,
    new_password,
    not_installed,
)
from logwitness.stores.backends.postgres import PostgresBackend
from logwitness.stores.backends.server import driver

_USER = "logwitness"
_OFF_THE_PATH = ("usr/lib/postgresql/*/bin/initdb", "usr/pgsql-*/bin/initdb")  # Where Debian and Red Hat put it.
_SETTINGS = {
    "listen_addresses": LOOPBACK,
    "unix_socket_directories": "",
    "dynamic_shared_memory_type": "mmap",  # The default leaves files outside the folder when it is killed.
    "max_connections": 10,
    "restart_after_crash": "off",
}
_ASYNCHRONOUS = {
    "synchronous_commit": "off",
    # Each of these would flush it too.
    "autovacuum": "off",
    "bgwriter_lru_maxpages": 0,
    "checkpoint_timeout": "1d",
    "max_wal_size": "4GB",
    "wal_buffers": "64MB",
}


def find_initdb() -> Path | None:
    on_the_path = shutil.which("initdb")
    elsewhere = (path for pattern in _OFF_THE_PATH for path in Path("/").glob(pattern))
    return Path(on_the_path).resolve() if on_the_path else max(elsewhere, default=None)


class PostgresInstallation(Installation):
    def __init__(self) -> None:
        self.client = driver("psycopg", "postgres")
        if not (initdb := find_initdb()):
            raise not_installed("PostgreSQL's initdb", "postgresql", "postgresql")
        self.initdb, self.password = initdb, new_password()
        self._template: Path | None = None
        self._lock = threading.Lock()

    def new_server(self, sandbox: Sandbox, store: str, flush_every_s: float) -> Server:
        return _PostgresServer(self, sandbox, store, flush_every_s)

    def template(self, sandbox: Sandbox) -> Path:
        """Give a new cluster to copy, since initdb takes a second."""
        with self._lock:
            if not self._template:
                folder = sandbox.new_folder()
                (folder / "password").write_text(self.password)
                sandbox.hand_over(folder)
                command = [self.initdb, "-D", "data", "-U", _USER, "--pwfile=password", "--auth=scram-sha-256"]
                options = ["--encoding=UTF8", "--locale=C", "--no-sync", "--wal-segsize=1"]
                if sandbox.start([*command, *options], folder, folder / "log", is_brief=True).wait():
                    raise failed_to_start(str(self.initdb), folder / "log")
                self._template = folder / "data"
            return self._template


class _PostgresServer(Server):
    backend: PostgresBackend

    def __init__(self, installed: PostgresInstallation, sandbox: Sandbox, store: str, flush_every_s: float) -> None:
        super().__init__(sandbox, store, flush_every_s)
        self._installed, self.password = installed, installed.password
        self._is_asynchronous = not (self.is_durable or self.never_flushes)
        self.backend = PostgresBackend(self.address, self._own_connection, answer_s=threading.TIMEOUT_MAX)

    def _create_data(self) -> None:
        shutil.copytree(self._installed.template(self.sandbox), self.data)
        self.sandbox.hand_over(self.data)

    def _command(self) -> Sequence[object]:
        settings = _SETTINGS | {"port": self.port} | (_ASYNCHRONOUS if self._is_asynchronous else {})
        program = self._installed.initdb.with_name("postgres")
        return [program, "-D", self.data, *(f"--{name}={value}" for name, value in settings.items())]

    def _connect(self) -> Any:
        """Every setting is given, so that no PG variable of the user's can lead elsewhere."""
        psycopg = self._installed.client
        place = {"host": LOOPBACK, "hostaddr": LOOPBACK, "port": self.port, "dbname": "postgres"}
        plain = {"sslmode": "disable", "gssencmode": "disable", "client_encoding": "utf8", "options": "-c jit=off"}
        try:
            return psycopg.connect(**place, **plain, user=_USER, password=self.password, autocommit=True)
        except psycopg.OperationalError:
            return None

    def _set_up(self) -> None:
        PostgresBackend(self.address, self._own_connection).append(b"")  # A new one makes the tables if need be.
        if self.never_flushes:
            self.connection.execute(f"ALTER TABLE {self.backend.table} SET UNLOGGED")
        if self._is_asynchronous:
            self.flush()
            self._hold_wal_writer()

    def _hold_wal_writer(self) -> None:
        """It is held while it is idle, and so has no lock."""
        assert self.process
        idle = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter' AND wait_event_type = 'Activity'"
        while not (found := self.connection.execute(idle).fetchone()):
            time.sleep(POLL_S)
        self.held = next(child for child in self.process.children() if child.pid == found[0])
        self.held.suspend()

    def _ask_to_stop(self, *, keep_memory: bool) -> None:
        """A fast shutdown flushes everything, even an unlogged table, and an immediate one nothing."""
        assert self.process
        if self.held:
            self.held.resume()
        self.process.send_signal(signal.SIGINT if keep_memory else signal.SIGQUIT)

    def kill(self) -> None:
        """It would not start again with a lock file that is still empty, or whose process id has been reused."""
        super().kill()
        release_lock(self.data / LOCK_FILE)

    def flush(self) -> None:
        self.connection.execute("SET LOCAL synchronous_commit = on; SELECT pg_logical_emit_message(true, '', '')")

    def count(self) -> int:
        return int(self.connection.execute(f"SELECT count(*) FROM {self.backend.table}").fetchone()[0])
