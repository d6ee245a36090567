"""Writing and deleting a command's files. Only what logwitness wrote, and what is unchanged since, is ever lost."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import count as count_from
from pathlib import Path
from typing import BinaryIO

from logwitness.base.digests import Digests, digest_of
from logwitness.base.errors import bad_input
from logwitness.base.text import count, file_name, printable

HIDDEN = ".logwitness"
"""The start of every name that the tool keeps for its own use."""
KEPT = "logwitness-kept"
REPORT_MARK = rb'<!DOCTYPE html>.*<meta name="generator" content="logwitness'
_HEAD_BYTES = 4096
_log = logging.getLogger("logwitness")


class Output:
    """The files of one run, export or report. Each appears whole or not at all, and one command writes at a time.

    A file that is in the way is replaced if its digest shows it unchanged, or if it is empty. If it only looks like
    ours, it is first set aside. Any other is refused.
    """

    def __init__(self, folder: Path, only: str | None = None) -> None:
        """With `only`, the output is that one file, and other commands may write others in the folder meanwhile."""
        self.folder, self._place = folder, folder / (only or "")
        stem = f"{HIDDEN}.{file_name(only)}" if only else HIDDEN
        self._digests_path = folder / f"{stem}.digests"
        self._lock_path = folder / f"{stem}.lock"
        self._partial = folder / f"{stem}.partial"
        self.digests = Digests(self._digests_path)
        self._presumed: set[Path] = set()
        self._kept: Path | None = None
        self._moved: dict[Path, Path] = {}

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out. Files are written, removed and set aside only in here."""
        from filelock import FileLock, Timeout

        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._lock_path, blocking=False).acquire()
        except Timeout:
            cause = "another run of logwitness is writing here"
            raise bad_input(self._place, cause, "Wait for it, or write somewhere else.") from None
        with lock:
            self.digests = Digests(self._digests_path)
            self._partial.unlink(missing_ok=True)  # A writer that was killed leaves it.
            try:
                yield
                self._drop_needless_copies()
                self.digests.compact(self._partial)
            finally:
                self._partial.unlink(missing_ok=True)
                if self._moved:
                    what = count(len(self._moved), "file")
                    _log.warning(printable(f"Moved {what} that may hold changes of yours to {self._kept}"))

    def presume_ours(self, path: Path, mark: bytes) -> bool:
        """Take a file that has no digest for ours if it starts as the pattern `mark` says, and say whether it does.

        Release 0.1.0 kept no digests, and a copy may leave them behind. Nothing tells whether such a file was edited.
        """
        if path in self.digests or path.is_symlink() or not path.is_file():
            return False
        with path.open("rb") as file:
            if re.match(mark, file.read(_HEAD_BYTES), re.DOTALL):
                self._presumed.add(path)
        return path in self._presumed

    def require_replaceable(self, *paths: Path) -> None:
        for path in paths:
            if _is_vacant(path) or path in self._presumed or self.digests.is_unchanged(path):
                continue
            cause = "has changed since logwitness wrote it" if path in self.digests else "is not a file of ours"
            raise bad_input(path, f"{cause}, and is left alone", "Move or delete it, or write somewhere else.")

    @contextmanager
    def writing(self, path: Path) -> Iterator[BinaryIO]:
        """Open a file that takes the place of `path` once it is whole.

        A refusal comes only then, so call `require_replaceable` before long work or the first of several files.
        """
        with self._partial.open("xb") as file:
            yield file
        self.require_replaceable(path)
        digest = digest_of(self._partial)
        if path in self._presumed and path.is_file():
            self.set_aside(path)
        self._presumed.discard(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        self.digests.add({path: digest})
        self._partial.replace(path)

    def write(self, path: Path, data: bytes) -> None:
        with self.writing(path) as file:
            file.write(data)

    def remove(self, path: Path) -> None:
        """Delete a file if it is ours and unchanged, and set it aside if it only looks like ours. Any other stays."""
        if self.digests.is_unchanged(path):
            path.unlink()
        elif path in self._presumed:
            self.set_aside(path)

    def set_aside(self, path: Path) -> None:
        """Move a file to a new numbered folder under `logwitness-kept`."""
        self._kept = self._kept or _new_numbered_folder(self.folder / KEPT)
        target = self._kept / path.relative_to(self.folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.rename(target)
        self._presumed.discard(path)
        self._moved[target] = path

    def _drop_needless_copies(self) -> None:
        """Delete what was set aside and is the same, byte for byte, as the file that took its place."""
        for copy, path in list(self._moved.items()):
            if copy.is_file() and not copy.is_symlink() and path.is_file() and digest_of(copy) == digest_of(path):
                copy.unlink()
                del self._moved[copy]
                with suppress(OSError):  # The folder holds others.
                    os.removedirs(copy.parent)


def _is_vacant(path: Path) -> bool:
    """Say whether there is nothing to lose here: no file, or an empty one such as `mktemp` makes."""
    return not path.is_symlink() and (not path.exists() or (path.is_file() and not path.stat().st_size))


def _new_numbered_folder(parent: Path) -> Path:
    parent.mkdir(exist_ok=True)
    folder = next(path for number in count_from(1) if not os.path.lexists(path := parent / str(number)))
    folder.mkdir()
    return folder


class OutputFile:
    """One file that the user named. A link is followed, and a device or a pipe is written as it is."""

    def __init__(self, path: Path, mark: bytes) -> None:
        """Refuse at once if the file may not be replaced. `mark` is a pattern for how such a file of ours starts."""
        self._is_stream = path.exists() and not path.is_file()
        self._path = Path(os.path.realpath(path)) if path.is_symlink() and not self._is_stream else path
        self._output = Output(self._path.parent, only=self._path.name)
        if not self._is_stream:
            self._output.presume_ours(self._path, mark)
            self._output.require_replaceable(self._path)

    def locked(self) -> AbstractContextManager[None]:
        """Keep other writers out, from the start of the work until the file is written."""
        return nullcontext() if self._is_stream else self._output.locked()

    def writing(self) -> AbstractContextManager[BinaryIO]:
        return self._path.open("wb") if self._is_stream else self._output.writing(self._path)
