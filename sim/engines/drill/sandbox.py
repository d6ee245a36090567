"""The temporary folder of a drill, and every process that it starts."""

import os
import pwd
import stat
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import psutil

from logwitness.sim.engines.drill import janitor

_UNPRIVILEGED = "nobody"


class HaltedError(Exception):
    """The drill is being ended, so a cell must not go on."""


class Sandbox:
    """A context that leaves no process and no folder behind. Servers run as `nobody` if the drill runs as root."""

    def __init__(self) -> None:
        self.halted = threading.Event()
        self._lock = threading.Lock()
        self._started: list[psutil.Popen] = []
        self._user = pwd.getpwnam(_UNPRIVILEGED) if os.geteuid() == 0 else None

    def __enter__(self) -> Self:
        parent = Path(tempfile.gettempdir())
        if self._user and not all(each.stat().st_mode & stat.S_IXOTH for each in (parent, *parent.parents)):
            parent = Path("/tmp")  # Root's own folders are closed to `nobody`.
        self.folder = Path(tempfile.mkdtemp(prefix="logwitness-drill-", dir=parent))
        self._janitor = subprocess.Popen(
            [sys.executable, "-P", janitor.__file__, self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.folder.chmod(0o711)
        return self

    def __exit__(self, *_: object) -> None:
        self.halt()
        self._janitor.communicate()
        janitor.remove_data(self.folder)  # The janitor has done that, unless it was killed.

    def halt(self) -> None:
        """Kill every process, and start no more."""
        with self._lock:
            self.halted.set()
            for process in self._started:
                if process.poll() is None:
                    janitor.kill_family(process)
                    process.wait()

    def new_folder(self) -> Path:
        """Make a folder that only the servers' user can enter."""
        return self.hand_over(Path(tempfile.mkdtemp(dir=self.folder)))

    def hand_over(self, path: Path) -> Path:
        """Let the servers' user own a file or a folder, with all that is in it."""
        if self._user:
            for each in (path, *path.rglob("*")):
                os.chown(each, self._user.pw_uid, self._user.pw_gid, follow_symlinks=False)
        return path

    def start(self, command: Sequence[object], folder: Path, log: Path, *, is_brief: bool = False) -> psutil.Popen:
        """Start a program in a session of its own, so that only the drill hears Ctrl-C.

        One that `is_brief` is waited for and never killed, so that it can clean up after itself.
        """
        user: dict[str, Any] = {}
        if self._user:
            user = {"user": self._user.pw_uid, "group": self._user.pw_gid, "extra_groups": []}
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        with self._lock, log.open("ab") as output:
            if self.halted.is_set():
                raise HaltedError
            process = psutil.Popen(
                list(map(str, command)),
                cwd=folder,
                env=environment | {"LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **user,
            )
            if not is_brief:
                self._started.append(process)
            assert self._janitor.stdin
            self._janitor.stdin.write(f"{janitor.WAIT_FOR if is_brief else janitor.KILL} {process.pid}\n".encode())
            self._janitor.stdin.flush()
        return process
