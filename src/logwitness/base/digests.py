"""The digests of the files that were written in a folder, which tell them from changed ones and from a user's own."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Digests:
    """They are kept in a file with a line of JSON for each, which is appended as its file is put in place.

    A command that is killed therefore leaves a true list. A later line for a file overrides an earlier one. A damaged
    line is skipped, which only makes its file count as someone else's.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._folder = path, path.parent
        self._by_name: dict[str, str] = {}
        for line in path.read_bytes().splitlines() if path.is_file() else ():
            with suppress(ValueError, TypeError, KeyError):
                entry = json.loads(line)
                self._by_name[str(entry["file"])] = entry["sha256"]

    def _name(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()

    def __contains__(self, path: Path) -> bool:
        return self._name(path) in self._by_name

    def paths(self) -> list[Path]:
        return [self._folder / name for name in self._by_name]

    def is_unchanged(self, path: Path) -> bool:
        """Say whether the file is there and holds what was written. A link in its place is a change."""
        if path not in self or path.is_symlink() or not path.is_file():
            return False
        return self._by_name[self._name(path)] == digest_of(path)

    def add(self, digests: Mapping[Path, str]) -> None:
        by_name = {self._name(path): digest for path, digest in digests.items()}
        with self._path.open("ab") as file:
            file.write(_lines(by_name))
        self._by_name |= by_name

    def compact(self, scratch: Path) -> None:
        """Keep one line for each file that is still there, in order, so that the same files give the same list."""
        if self._by_name:
            present = {name: digest for name, digest in self._by_name.items() if (self._folder / name).exists()}
            scratch.write_bytes(_lines(present))
            scratch.replace(self._path)


def _lines(by_name: Mapping[str, str]) -> bytes:
    return "".join(json.dumps({"file": name, "sha256": by_name[name]}) + "\n" for name in sorted(by_name)).encode()
