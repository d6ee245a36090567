"""A stdout and a stderr that never raise, so that a command reaches its gate whatever became of its output."""

import io
import os
import sys

_STDOUT, _STDERR = 1, 2


class ForgivingStream(io.RawIOBase):
    """One of the standard streams. After a write has failed, it discards the rest."""

    def __init__(self, descriptor: int) -> None:
        self.failure: OSError | None = None
        """Why output was lost. It is no failure that a reader, such as `head`, has seen enough."""
        self._broken = False
        self._file = open(descriptor, "wb", buffering=0, closefd=False)  # noqa: SIM115 - it is never closed
        self.name = self._file.name

    def write(self, data: bytes, /) -> int | None:  # type: ignore[override]
        if not self._broken:
            try:
                return self._file.write(data)
            except OSError as error:
                self._broken = True
                self.failure = None if isinstance(error, BrokenPipeError) else error
        return len(data)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._file.fileno()

    def isatty(self) -> bool:
        return self._file.isatty()


def forgiving_streams() -> ForgivingStream:
    """Replace both streams, and give the one behind stdout."""
    # A closed stream's number would go to the next file that is opened, and that file would get the output.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= _STDERR:
        os.set_inheritable(spare, True)
    os.close(spare)

    stdout, stderr = ForgivingStream(_STDOUT), ForgivingStream(_STDERR)
    encoding = sys.stdout.encoding if sys.stdout else None
    sys.stdout = io.TextIOWrapper(io.BufferedWriter(stdout), encoding, "backslashreplace", line_buffering=True)
    sys.stderr = io.TextIOWrapper(io.BufferedWriter(stderr), encoding, "backslashreplace", line_buffering=True)
    return stdout
