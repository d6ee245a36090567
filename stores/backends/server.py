"""What the backends on servers have in common: how a scenario says where the server is, and how a line is kept."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

import msgspec

from logwitness.base.errors import Invalid, quote
from logwitness.base.passwords import is_forgotten, with_password

CONNECT_S = 10
ANSWER_S = 30
"""How long a server may take to let a client in, and to answer it."""
URL_KEYS = ("url", "url_env")
_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_REFERENCE = re.compile(r"\$\{|[:/@]\$[\w-]+[:/@]")
LOGIN = r"(?:[^@/?#%\s]|%(?!00)[0-9A-Fa-f]{2})*"
"""A pattern for a user and a password, in which a client cannot take any part for the host."""
ENCODE = "In a password, write %40 for @, %2F for /, %3F for ?, %23 for #, %25 for % and %20 for a space."


@dataclass(frozen=True)
class UrlForm:
    """The URLs of one kind of server. No message quotes one, since it may hold a password in any place."""

    schemes: tuple[str, ...]
    example: str
    shape: re.Pattern[str]
    """What may follow the scheme and its `://`."""
    remedy: str
    """What to do about one that has another shape."""

    def check_options(self, options: Mapping[str, Any]) -> None:
        if "url" in options and "url_env" in options:
            raise Invalid("`url_env` takes the place of `url`", "Remove one of them.", ("url_env",))
        if "url" in options:
            self._check(url := with_password(str(options["url"])), "it", "url")
            if _REFERENCE.search(url):
                raise Invalid("a $name is not filled in inside a URL", "Use `url_env`, or write %24 for a $.", ("url",))
        if "url_env" in options and not _VARIABLE.fullmatch(str(options["url_env"])):
            remedy = "Write the name alone, like LOG_DB, and put the URL in that variable."
            raise Invalid("this is not the name of an environment variable", remedy, ("url_env",))

    def url(self, options: Mapping[str, Any]) -> str:
        if "url_env" not in options:
            return with_password(str(options["url"]))
        variable = f"the environment variable {quote(options['url_env'])}"
        if not (url := os.environ.get(str(options["url_env"]), "").strip()):
            raise Invalid(
                f"{variable} is not set",
                f"Set it to a URL like {self.example}, also on any Dask workers.",
                ("url_env",),
            )
        self._check(url, variable, "url_env")
        return url

    def _check(self, url: str, subject: str, key: str) -> None:
        scheme, _, rest = url.partition("://")
        if scheme not in self.schemes:
            raise Invalid(f"{subject} is not a URL of this backend", f"Write it like {self.example}.", (key,))
        if not self.shape.fullmatch(rest):
            raise Invalid(f"{subject} is not a well-formed URL", f"Write it like {self.example}. {self.remedy}", (key,))


def driver(module: str, extra: str) -> ModuleType:
    """Import a server's client, which only a run that uses the server needs."""
    try:
        return import_module(module)
    except ImportError:
        remedy = f"Install logwitness with its `{extra}` extra: pip install '.[{extra}]' in a clone."
        raise Invalid(f"the package {module} is not installed", remedy, ("backend",)) from None


@contextmanager
def as_os_errors(errors: tuple[type[Exception], ...], advice: str = "") -> Iterator[None]:
    """Turn a client's own errors into the OSError that a backend raises."""
    try:
        yield
    except errors as error:
        raise OSError(f"{' '.join(str(error).split()).rstrip('.') or type(error).__name__}{advice}") from error


@contextmanager
def refusing_options(errors: tuple[type[Exception], ...]) -> Iterator[None]:
    """Turn what a client says of a URL into bad input. Its own words may quote the password."""
    try:
        yield
    except errors:
        raise Invalid(
            "the client does not take its URL", "Check the port and the options after the ?.", ("url",)
        ) from None


def advice_on_password(options: Mapping[str, Any], variable: str) -> str:
    """Say where a password can be given, if the URL had one that this process was never told."""
    advice = f" (a run keeps no password, so give it in {variable})"
    return advice if is_forgotten(str(options.get("url", ""))) else ""


class Line(NamedTuple):
    """One of the two is given."""

    record: str | None
    """A whole line of JSON, without its line end."""
    damaged: bytes | None
    """Anything else as it came, such as what a torn write leaves."""


def lines_of(data: bytes) -> Iterator[Line]:
    *whole, rest = data.split(b"\n")
    for line in whole:
        try:
            msgspec.json.decode(line)
            yield Line(line.decode(), None)
        except (ValueError, RecursionError):
            yield Line(None, line + b"\n")
    if rest:
        yield Line(None, rest)
