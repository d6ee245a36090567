"""The versioned JSON files of a run, written whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from logwitness.base.errors import bad_input
from logwitness.base.text import decode

FORMAT = 1

T = TypeVar("T")


class _Versioned(msgspec.Struct):
    format: int


def to_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole. A device or a pipe is written as it is."""
    if path.exists() and not path.is_file():
        with path.open("wb") as file:
            yield file
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def read_json(path: Path, model: type[T], remedy: str) -> T:
    try:
        text = decode(path.read_bytes())
        if (found := msgspec.json.decode(text, type=_Versioned).format) > FORMAT:
            raise bad_input(path, f"has format {found}, and this version reads up to {FORMAT}", "Upgrade logwitness.")
        return msgspec.json.decode(text, type=model)
    except OSError as error:
        raise bad_input(path, f"cannot be read: {error.strerror}", remedy) from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise bad_input(path, f"is damaged or not ours: {error}", remedy) from None
