"""A real server on loopback, and what can be done to it. A kind of server says how it starts, flushes and stops."""

import math
import secrets
import socket
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any

import psutil

from logwitness.base.errors import OutsideError, outside_error
from logwitness.sim.engines.drill.janitor import kill_family, remove_data, suspend_family
from logwitness.sim.engines.drill.sandbox import Sandbox
from logwitness.stores.backends import Backend
from logwitness.stores.backends.address import StoreAddress

LOOPBACK = "127.0.0.1"
POLL_S = 0.01
_START_S = 120


class Installation(ABC):
    """One kind of server as this machine has it. Making one raises OutsideError if it is not there."""

    @abstractmethod
    def new_server(self, sandbox: Sandbox, store: str, flush_every_s: float) -> "Server": ...


class Server(ABC):
    """It is durable, or never flushes, or flushes only when it is told to."""

    backend: Backend
    """It uses the drill's one connection."""
    password: str

    def __init__(self, sandbox: Sandbox, store: str, flush_every_s: float) -> None:
        self.sandbox, self.store = sandbox, store
        self.is_durable, self.never_flushes = not flush_every_s, flush_every_s == math.inf
        self.address = StoreAddress("drill", "cell", store, {})
        self.folder = sandbox.new_folder()
        self.data, self._log = self.folder / "data", self.folder / "log"
        self.port, self._started_s = 0, 0.0
        self._port_holder = socket.socket()
        self.process: psutil.Popen | None = None
        self.held: psutil.Process | None = None
        """One of its processes that stays stopped while it runs."""
        self.connection: Any = None

    # What each kind says

    @abstractmethod
    def _create_data(self) -> None:
        """Make the folder `data`, as a new server has it."""

    @abstractmethod
    def _command(self) -> Sequence[object]: ...

    @abstractmethod
    def _connect(self) -> Any:
        """Give a connection, or None if it takes none yet."""

    @abstractmethod
    def _set_up(self) -> None:
        """Get it ready for writes, each time that it has started."""

    @abstractmethod
    def _ask_to_stop(self, *, keep_memory: bool) -> None: ...

    @abstractmethod
    def flush(self) -> None: ...

    @abstractmethod
    def count(self) -> int:
        """Count the records that it holds."""

    # What is done to it

    def start(self) -> None:
        if not self.data.exists():
            self._create_data()
        self._reserve_port()
        self.process = self.sandbox.start(self._command(), self.folder, self._log)
        self._started_s = time.monotonic()

    def try_to_connect(self) -> bool:
        """Say whether a server that has been started is ready for writes."""
        assert self.process
        if self.process.poll() is not None or time.monotonic() > self._started_s + _START_S:
            raise failed_to_start(f"the server of {self.store}", self._log)
        self.connection = self._connect()
        if self.connection:
            self._set_up()
        return bool(self.connection)

    def wait_until_ready(self) -> None:
        if not self.process:
            self.start()
        while not (self.connection or self.try_to_connect()):
            time.sleep(POLL_S)

    def stop(self, *, keep_memory: bool) -> None:
        """Have it shut down, with or without saving what it has not flushed."""
        assert self.process
        self._ask_to_stop(keep_memory=keep_memory)
        self._wait_for_exit()

    def kill(self) -> None:
        if self.process:
            kill_family(self.process)
            self._wait_for_exit()

    def wipe(self) -> None:
        """Remove the data of a server that is dead."""
        remove_data(self.data)

    def freeze(self) -> None:
        assert self.process
        suspend_family(self.process)

    def thaw(self) -> None:
        assert self.process
        for process in (*self.process.children(recursive=True), self.process):
            with suppress(psutil.NoSuchProcess):
                if process != self.held:
                    process.resume()

    def close(self) -> None:
        self.kill()
        self.disconnect()
        self._port_holder.close()
        remove_data(self.folder)

    def disconnect(self) -> None:
        if self.connection:
            self.connection.close()
        self.connection = None

    def _reserve_port(self) -> None:
        """Take a free port and stay bound to it, or another server or connection may be given it meanwhile."""
        self._port_holder.close()
        self._port_holder = socket.socket()
        self._port_holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._port_holder.bind((LOOPBACK, 0))
        self.port = self._port_holder.getsockname()[1]
        if sys.platform != "linux":  # Only there may the server bind it too.
            self._port_holder.close()

    def _wait_for_exit(self) -> None:
        assert self.process
        self.process.wait()
        self.process = None

    def _own_connection(self) -> AbstractContextManager[Any]:
        return nullcontext(self.connection)


def new_password() -> str:
    """Other users of the machine can reach a port on loopback too."""
    return secrets.token_hex(16)


def not_installed(program: str, debian: str, others: str) -> OutsideError:
    remedy = f"Install it: `apt install {debian}`, `brew install {others}`, or `conda install -c conda-forge {debian}`."
    return outside_error("the drill", f"{program} is not on the PATH", remedy)


def failed_to_start(what: str, log: Path) -> OutsideError:
    said = " / ".join(log.read_text(errors="replace").strip().splitlines()[-3:]) or "nothing"
    remedy = "Check that it runs by hand, also for a user other than root, and that the temporary folder has room."
    return outside_error(what, f"it did not start, and said: {said}", remedy)
