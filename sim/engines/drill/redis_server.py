"""Redis in a drill: with an append-only file if it is durable, and otherwise with a snapshot for each flush."""

import shutil
from collections.abc import Sequence
from typing import Any

from logwitness.sim.engines.drill.sandbox import Sandbox
from logwitness.sim.engines.drill.server import LOOPBACK, Installation, Server, new_password, not_installed
from logwitness.stores.backends.redis import RedisBackend
from logwitness.stores.backends.server import driver


class RedisInstallation(Installation):
    def __init__(self) -> None:
        self.client = driver("redis", "redis")
        if not (program := shutil.which("redis-server")):
            raise not_installed("redis-server", "redis-server", "redis")
        self.program = program

    def new_server(self, sandbox: Sandbox, store: str, flush_every_s: float) -> Server:
        return _RedisServer(self, sandbox, store, flush_every_s)


class _RedisServer(Server):
    backend: RedisBackend

    def __init__(self, installed: RedisInstallation, sandbox: Sandbox, store: str, flush_every_s: float) -> None:
        super().__init__(sandbox, store, flush_every_s)
        self._installed, self.password = installed, new_password()
        self.backend = RedisBackend(self.address, self._own_connection)

    def _create_data(self) -> None:
        self.data.mkdir()
        durability = ["appendonly yes", "appendfsync always"] if self.is_durable else []
        settings = [f"bind {LOOPBACK}", f"requirepass {self.password}", "dir data", 'save ""', "hz 100", *durability]
        (self.data / "redis.conf").write_text("\n".join(settings))
        self.sandbox.hand_over(self.data)

    def _command(self) -> Sequence[object]:
        return [self._installed.program, self.data / "redis.conf", "--port", self.port]

    def _connect(self) -> Any:
        redis = self._installed.client
        client = redis.Redis.from_url(f"redis://{LOOPBACK}:{self.port}", password=self.password, socket_timeout=None)
        try:
            client.dbsize()  # This is refused while the data are being loaded.
        except redis.ConnectionError:
            client.close()
            return None
        return client

    def _set_up(self) -> None:
        if self.never_flushes:  # The snapshot only carried its memory over a stop.
            (self.data / "dump.rdb").unlink(missing_ok=True)
        self.backend.append(b"")

    def _ask_to_stop(self, *, keep_memory: bool) -> None:
        assert self.process
        if keep_memory and not self.is_durable:
            self.flush()
        self.process.terminate()

    def flush(self) -> None:
        self.connection.save()

    def count(self) -> int:
        return int(self.connection.xlen(self.backend.key))
