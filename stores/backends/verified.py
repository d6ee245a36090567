"""A store outside the run's folder, as a run uses it. What the server really loses is no part of the model."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from logwitness.base.errors import OutsideError, describe, outside_error
from logwitness.stores.backends.protocol import Backend


@contextmanager
def using_store(name: str) -> Iterator[None]:
    """End the run if a backend fails. A driver may raise anything."""
    try:
        yield
    except OutsideError:
        raise
    except Exception as error:
        cause = str(error) if type(error) is OSError else describe(error)
        remedy = "Check that it is up, lets you in and has free space. Then repeat the command."
        raise outside_error(f"the store {name}", cause, remedy) from error


def digest_of_contents(backend: Backend) -> str:
    digest = hashlib.sha256()
    for chunk in backend.scan():
        digest.update(chunk)
    return digest.hexdigest()


class VerifiedBackend:
    """A backend that must give back exactly what it was given."""

    def __init__(self, backend: Backend, name: str) -> None:
        self._backend, self._name, self._written = backend, name, hashlib.sha256()

    @property
    def digest(self) -> str:
        return self._written.hexdigest()

    def append(self, data: bytes) -> None:
        self._backend.append(data)
        self._written.update(data)

    def scan(self) -> Iterator[bytes]:
        read = hashlib.sha256()
        with using_store(self._name):
            for chunk in self._backend.scan():
                read.update(chunk)
                yield chunk
        if read.hexdigest() != self.digest:
            remedy = "Check whether its server restarted, evicted them or has another writer. Then repeat the command."
            raise outside_error(f"the store {self._name}", "it no longer holds the records that it took", remedy)

    def erase(self) -> None:
        self._backend.erase()
        self._written = hashlib.sha256()
