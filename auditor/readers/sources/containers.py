"""What Docker and Kubernetes put around each line that a container prints. They split long lines into parts."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from logwitness.auditor.readers.sources.texts import Gathered, Text

_CRI = re.compile(rb"(\d{4}-\d\d-\d\dT\S+) (stdout|stderr) ([PF])(?::\S*)?(?: |(?=\r?\n))(.*?)(\r?\n)?", re.DOTALL)
_MAY_BE_JSON = re.compile(rb'[{}\0]|\A\s*(?:"|[\[\]],?\s*\Z)|\A\s+(?:[-\d.e]+|true|false|null),?\s*\Z')


class _DockerLine(msgspec.Struct, forbid_unknown_fields=True):
    log: str
    stream: str
    time: str
    attrs: dict[str, str] = {}


_decode_docker = msgspec.json.Decoder(_DockerLine).decode


class _LinePart(NamedTuple):
    wrapper: str
    time: str
    stream: str
    text: bytes
    """It has a line end if it is the last part."""


def _part(line: Text) -> _LinePart | None:
    if not isinstance(line, bytes):
        return None
    if found := _CRI.fullmatch(line):
        is_last = found[3] == b"F" and found[5]
        return _LinePart("a CRI log", found[1].decode(), found[2].decode(), found[4] + (b"\n" if is_last else b""))
    try:
        docker = _decode_docker(line)
    except (ValueError, RecursionError):
        return None
    return _LinePart("a Docker log", docker.time, docker.stream, docker.log.encode())


def wrapper_of(first_lines: Iterable[Text]) -> str:
    """Name what the lines are wrapped in, if anything."""
    return next((part.wrapper for part in map(_part, first_lines) if part), "")


def unwrapped(lines: Iterable[Text], prose: list[tuple[int, str]], times: dict[int, str]) -> Iterator[Text]:
    """Yield a line for each line, so that they keep their numbers. One that was split stands where it ended.

    A whole line that cannot be JSON, nor a part of any, goes to `prose`. The time of any other goes to `times`.
    """
    begun: dict[str, Gathered] = {}
    for number, line in enumerate(lines, start=1):
        if (part := _part(line)) is None:
            if begun and not (isinstance(line, bytes) and line.isspace()):  # It may have been one of their parts.
                for text in begun.values():
                    text.add(b"\0")
            yield line
            continue
        if part.stream in begun or not part.text.endswith(b"\n"):
            begun.setdefault(part.stream, Gathered()).add(part.text)
            if part.text.endswith(b"\n"):
                times[number] = part.time
            yield begun.pop(part.stream).text() if part.text.endswith(b"\n") else b"\n"
        elif _MAY_BE_JSON.search(part.text):
            times[number] = part.time
            yield part.text
        else:
            prose.append((number, part.text.decode()))
            yield b"\n"
    yield from (text.text() for text in begun.values())
