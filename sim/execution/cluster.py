"""The workers of a Dask cluster."""

import asyncio
import io
import logging
import zipfile
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from logwitness import __version__
from logwitness.base.errors import InputError, OutsideError, bad_input, describe, outside_error
from logwitness.base.task import Finished, R, Task

_CONNECT_S = 10
_QUIET_S = 5.0
_WITHOUT_WORKERS_S = 60.0


class DaskCluster:
    def __init__(self, folder: Path, address: str) -> None:
        """Connect to a scheduler. The caller must `close` the connection."""
        try:
            from distributed import Client
        except ImportError:
            raise bad_input(
                "--scheduler", "Dask is not installed", "Install logwitness with its `cluster` extra."
            ) from None
        self.folder, self._place = folder, f"--scheduler {address}"
        logging.getLogger("distributed.client").addFilter(_is_not_about_cancelling)
        connect: Callable[..., Any] = Client
        with self._noticing_failure():
            try:
                self._client = connect(address, timeout=_CONNECT_S, set_as_default=False)
            except ValueError as error:
                remedy = "Give the address of a Dask scheduler, such as tcp://host:8786."
                raise bad_input(self._place, str(error), remedy) from None

    def close(self) -> None:
        self._client.close()

    def wait_for_threads(self) -> int:
        """Say how many tasks can run at once. A cluster with no workers is given a while to get one."""
        with self._noticing_failure():
            if not self._client.nthreads():
                self._client.wait_for_workers(1, timeout=_WITHOUT_WORKERS_S)
            return sum(self._client.nthreads().values())

    def run(self, tasks: Mapping[int, Task[R]]) -> Iterator[Finished[R]]:
        """Start the numbered tasks in the order given."""
        with self._noticing_failure():
            executor = self._client.get_executor(pure=False)
            pending = {executor.submit(_run_and_pack, task, __version__): number for number, task in tasks.items()}
        while pending:
            if not (done := wait(pending, _QUIET_S, FIRST_COMPLETED).done):
                self.wait_for_threads()
            for future in done:
                with self._noticing_failure():
                    result, packed = future.result()
                zipfile.ZipFile(io.BytesIO(packed)).extractall(self.folder)
                yield Finished(pending.pop(future), result)

    @contextmanager
    def _noticing_failure(self) -> Iterator[None]:
        try:
            yield
        except (InputError, OutsideError):
            raise
        except (Exception, asyncio.CancelledError) as error:
            remedy = "Check the address, and that the scheduler and its workers are up. Then repeat the command."
            raise outside_error(self._place, f"the cluster did not do the work ({describe(error)})", remedy) from error


def _is_not_about_cancelling(record: logging.LogRecord) -> bool:
    """A client that is closed while it looks for its lost scheduler logs a traceback, which tells the user nothing."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def _run_and_pack(task: Task[R], version: str) -> tuple[R, bytes]:
    """The worker shares no disk with the client, so the task's files go back with its result."""
    if version != __version__:
        raise bad_input(
            "--scheduler", f"a worker has logwitness {__version__}, not {version}", "Install the same everywhere."
        )
    with TemporaryDirectory(prefix="logwitness-") as folder:
        result, packed = task.run(Path(folder), lambda _: None), io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for path in Path(folder).rglob("*"):
                archive.write(path, path.relative_to(folder))
        return result, packed.getvalue()
