"""A cell's files in a run's folder: checking them, putting them in place and removing them, around a user's own."""

import os
from contextlib import suppress
from pathlib import Path

from logwitness.auditor.fields.manifest import MANIFEST
from logwitness.base.digests import digest_of
from logwitness.base.errors import InputError
from logwitness.base.output import Output
from logwitness.sim.execution.score import SCORE, read_score


def changed_files(output: Output, cell: Path) -> list[Path]:
    """List the cell's files that are missing or differ from what the run wrote. Without digests only sizes tell."""
    sizes = {cell / name: size for name, size in read_score(cell).files.items()}
    if cell / SCORE in output.digests:
        return [path for path in (cell / SCORE, *sizes) if not output.digests.is_unchanged(path)]
    return [path for path, size in sizes.items() if not path.is_file() or path.stat().st_size != size]


def set_cell_aside(output: Output, cell: Path) -> None:
    """Clear away a cell that has no digests. Nothing tells whether its files were edited, so none is deleted."""
    with suppress(InputError):
        listed = {cell / SCORE, *(cell / name for name in read_score(cell).files)}
        ours = [path for path in _contents(cell) if path in listed]
        for path in sorted(ours, key=lambda path: path != cell / MANIFEST):
            output.set_aside(path)
        _remove_empty_folders(cell, ours)


def remove_cell(output: Output, cell: Path) -> None:
    """Delete the files that the run wrote, and set aside any that have changed. Files of other names stay."""
    ours = [path for path in _contents(cell) if path in output.digests]
    for path in sorted(ours, key=lambda path: path != cell / MANIFEST):  # Without its manifest it is no cell.
        if output.digests.is_unchanged(path):
            path.unlink()
        elif os.path.lexists(path):
            output.set_aside(path)
    _remove_empty_folders(cell, ours)


def _remove_empty_folders(cell: Path, ours: list[Path]) -> None:
    if not ours:
        return
    folders = {folder for path in ours for folder in path.parents if folder.is_relative_to(cell)}
    for folder in sorted({*folders, cell / "stores", cell}, reverse=True):
        with suppress(OSError):  # It holds something of the user's.
            folder.rmdir()


def put_cell(output: Output, made: Path, cell: Path) -> None:
    """Move a finished cell to its place, instead of any that is there."""
    remove_cell(output, cell)
    files = [path for path in _contents(made) if path.is_file()]
    output.digests.add({cell / path.relative_to(made): digest_of(path) for path in files})
    _move_into(output, made, cell)


def _move_into(output: Output, source: Path, target: Path) -> None:
    """Move a file or folder. Folders are merged, with the manifest last, and whatever is in the way is set aside."""
    if source.is_dir() and target.is_dir() and not target.is_symlink():
        for path in sorted(source.iterdir(), key=lambda path: path.name == MANIFEST):
            _move_into(output, path, target / path.name)
        return
    if os.path.lexists(target):
        output.set_aside(target)
    source.rename(target)


def _contents(folder: Path) -> list[Path]:
    """List all that is in a folder, at any depth. No link is followed, since what it leads to is the user's."""
    if folder.is_symlink():
        return []
    return [Path(parent, name) for parent, folders, files in os.walk(folder) for name in (*folders, *files)]
