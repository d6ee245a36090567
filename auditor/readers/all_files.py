"""What can be settled only once all the files have been read: which are parts of others, and which are no traces."""

from pathlib import Path

from logwitness.auditor.readers.dispatch import FileReport
from logwitness.auditor.readers.reading import Reading
from logwitness.base.errors import InputError, Problem, bad_input

_REMEDY = (
    "docs/formats.md lists the formats that logwitness reads. For a log of your own, name its keys in the policy, as "
    "in `keys: {episode: run, tool: action}`."
)


def still_to_read(files: list[FileReport]) -> list[int]:
    """Give the places of the files that waited. One that another refers to is part of that one's episode instead."""
    waiting = {place: file.path.resolve() for place, file in enumerate(files) if file.refers_to is not None}
    wanted = {path for file in files for path in file.refers_to or ()}
    taken_in: set[Path] = set()
    places = []
    for place in sorted(waiting, key=lambda place: waiting[place] in wanted):
        if waiting[place] not in taken_in:
            places.append(place)
        taken_in |= files[place].refers_to or set()
    return places


def account_for_unread(files: list[FileReport], named: set[Path], reading: Reading) -> None:
    unread = [file for file in files if not file.understood]
    for file in unread:
        if file.path in named and file.path.suffix in (".yaml", ".yml"):
            raise bad_input(file.path, "a YAML file holds no traces", "If it is your policy, put --policy before it.")
    refused = [file for file in unread if len(unread) == len(files) or (file.path in named and file.has_whole_strays)]
    if refused:
        raise InputError(*(Problem(str(file.path), file.complaint, _REMEDY) for file in refused))
    for file in unread:
        reading.damage.note(str(file.path), f"skipped: {file.complaint}", whole_file=True)
        reading.unread_files[file.path] = file.complaint
        for paths in reading.formats.values():
            paths.pop(file.path, None)
        if not file.has_whole_strays:
            reading.unread += 1
            reading.unattributed.bulk = reading.unattributed.bulk or f"{file.path.name}: {file.complaint}"
    reading.doubt_traces_without_an_episode()
