"""Removing a run's stores from their servers, when the user asks for it."""

import os
from contextlib import suppress
from pathlib import Path

from logwitness.auditor.fields.manifest import MANIFEST, read_manifest
from logwitness.base.errors import InputError, Invalid, OutsideError, bad_input
from logwitness.base.text import count
from logwitness.sim.execution.folder import RunFolder
from logwitness.sim.execution.outside import OutsideStore, Removal, outside_stores, remove_all


def remove_stores(run: str | os.PathLike[str], *, force: bool = False) -> Removal:
    """Remove a run's stores from their servers, even if it did not finish. Its folder stays.

    Args:
        force: Also remove those of the folder that this one was copied or moved from.

    Raises:
        InputError: If the folder is not a run, or all its stores are another folder's.
        OutsideError: If a server fails. The stores on the others are removed all the same.
    """
    folder = RunFolder(Path(run))
    folder.read_marker()
    with folder.output.locked():
        stores = _stores_of(folder)
        own = stores if force or not stores else [each for each in stores if each.address.run == folder.run_id()]
        if stores and not own:
            cause = "is a copy or has been moved, so the original folder may still need these stores"
            raise bad_input(run, cause, "If it does not, add --force.")
        removal = Removal(left_alone=len(stores) - len(own))
        for error in remove_all(own, removal).values():
            if isinstance(error, InputError):
                raise error
            raise OutsideError(f"{error}\n  Removed {count(removal.removed, 'store')} from other servers.")
    return removal


def _stores_of(folder: RunFolder) -> list[OutsideStore]:
    """A copy may lack the hidden list, so the cells are asked too."""
    stores = folder.store_list.read()
    for manifest in sorted(folder.cells.glob(f"*/{MANIFEST}")):
        with suppress(InputError, Invalid):
            stores += outside_stores(read_manifest(manifest.parent))
    return list({store.identity: store for store in stores}.values())
