"""A stdout and a stderr that never raise, so that a command reaches its gate whatever became of its output."""

import io
import os
import sys

_STDOUT, _STDERR = 1, 2


class Outlet(io.FileIO):
    """After a write has failed, it discards the rest."""

    broken = False
    failure: OSError | None = None
    """Why output was lost. It is no failure that a reader, such as `head`, has seen enough."""

    def write(self, data: bytes, /) -> int:  # type: ignore[override]
        if not self.broken:
            try:
                return os.write(self.fileno(), data)
            except OSError as error:
                self.broken = True
                self.failure = None if isinstance(error, BrokenPipeError) else error
        return len(data)


def forgiving_streams() -> Outlet:
    """Replace both streams, and give the outlet of stdout."""
    # A closed stream's number would go to the next file that is opened, and that file would get the output.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= _STDERR:
        os.set_inheritable(spare, True)
    os.close(spare)

    stdout, stderr = Outlet(_STDOUT, "w", closefd=False), Outlet(_STDERR, "w", closefd=False)
    encoding = sys.stdout.encoding if sys.stdout else None
    sys.stdout = io.TextIOWrapper(io.BufferedWriter(stdout), encoding, "backslashreplace", line_buffering=True)
    sys.stderr = io.TextIOWrapper(io.BufferedWriter(stderr), encoding, "backslashreplace", line_buffering=True)
    return stdout
