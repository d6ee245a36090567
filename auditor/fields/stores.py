"""Opening a cell's stores, and what is said of those that cannot be read. Not read is not the same as empty."""

from collections.abc import Mapping
from pathlib import Path

from logwitness.auditor.fields.manifest import MANIFEST, Manifest
from logwitness.auditor.summary import BlindSpot
from logwitness.base.errors import Invalid, bad_input, quote
from logwitness.base.text import listing
from logwitness.stores.backends import LOCAL_BACKENDS, Backend

_STORES_SHOWN = 5


def open_stores(manifest: Manifest, cell: Path) -> tuple[dict[str, Backend], dict[str, Exception]]:
    """Give the backends that could be made, and the error of each that could not."""
    backends, failures = {}, {}
    for name in manifest.stores:
        try:
            backends[name] = manifest.backend(cell, name)
        except Invalid as error:
            remedy = error.remedy if error.at else "Install the package that provides it."
            raise bad_input(cell / MANIFEST, error.cause, remedy) from None
        except Exception as error:  # A backend that connects as it is made may raise anything.
            failures[name] = error
    return backends, failures


def why_unreadable(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "the store is missing"
    why = (error.strerror or str(error)) if isinstance(error, OSError) else repr(error)
    return f"the store cannot be read in full: {why or type(error).__name__}"


def blind_spot(name: str, error: Exception) -> BlindSpot:
    warning = (
        f"Could not read the store {quote(name)} ({why_unreadable(error)}), so what it holds is not in these findings. "
        "Restore or reconnect it, and audit again."
    )
    return BlindSpot(None, warning)


def nothing_readable(manifest: Manifest, cell: Path, failures: Mapping[str, Exception]) -> Exception:
    """Give the error for a cell with no readable store: bad input, unless something outside has failed."""
    reasons = [f"{name}: {why_unreadable(error)}" for name, error in failures.items()]
    cause = f"could not read any of its stores ({listing(reasons, most=_STORES_SHOWN)})"
    for name, error in failures.items():
        if manifest.stores[name] not in LOCAL_BACKENDS and not isinstance(error, FileNotFoundError):
            return OSError(f"{cell}: {cause}. Check that the backend {quote(manifest.stores[name])} can reach them.")
    return bad_input(cell, cause, "Restore them, or repeat the run with backends that keep their contents.")
