"""Ending servers and removing their folder.

Run as a program, it reads the ids of the drill's processes until the drill has gone, and then ends any that are left.
So nothing stays behind even if the drill is killed.
"""

import ctypes
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

KILL, WAIT_FOR = "kill", "wait-for"
LOCK_FILE = "postmaster.pid"
_POLL_S = 0.002
_COLLECT_S = 2.0
_SEGMENT_LINE = 6  # Of the lock file, counted from 0. It has the segment's key and id.
_IPC_RMID = 0


def suspend_family(parent: psutil.Process) -> list[psutil.Process]:
    """Send SIGSTOP to a process and all that it started, and list them. It goes first, and so starts no more."""
    family = []
    with suppress(psutil.NoSuchProcess):
        parent.suspend()
        family = [parent, *parent.children(recursive=True)]
    for child in family[1:]:
        with suppress(psutil.NoSuchProcess):
            child.suspend()
    return family


def kill_family(parent: psutil.Process) -> None:
    """Send SIGKILL to them all. The parent is let go on only to collect its dead children, so no zombie is left."""
    children, deadline_s = suspend_family(parent)[1:], time.monotonic() + _COLLECT_S
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()
    with suppress(psutil.NoSuchProcess):
        if children:
            parent.resume()
        while any(child.is_running() for child in children) and time.monotonic() < deadline_s:
            time.sleep(_POLL_S)
        parent.kill()
    _wait_until_dead(parent)


def _wait_until_dead(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_POLL_S)


def release_lock(lock_file: Path) -> None:
    """Remove the lock file that a killed PostgreSQL leaves, and the shared memory segment that it names."""
    with suppress(OSError, IndexError):
        segment = lock_file.read_text().splitlines()[_SEGMENT_LINE].split()[1]
        ctypes.CDLL(None).shmctl(int(segment), _IPC_RMID, None)
    lock_file.unlink(missing_ok=True)


def remove_data(folder: Path) -> None:
    """Remove a folder whose servers are dead."""
    for lock_file in folder.rglob(LOCK_FILE):
        release_lock(lock_file)
    shutil.rmtree(folder, ignore_errors=True)


def _main(folder: Path) -> None:
    started = []
    for order, number in map(str.split, sys.stdin):
        with suppress(psutil.NoSuchProcess):  # A Process notes its start time, so a reused id is never signalled.
            started.append((order, psutil.Process(int(number))))
    for order, process in started:
        if order == WAIT_FOR:
            _wait_until_dead(process)
        else:
            kill_family(process)
    remove_data(folder)


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
