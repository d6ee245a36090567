"""The files that the call of an editor writes."""

from functools import lru_cache
from typing import Any

from logwitness.auditor.policy.commands.command import CUT_OUT, SOME_TEXT, Command
from logwitness.auditor.policy.commands.script import commands_of_saving
from logwitness.auditor.policy.commands.writers import files_in_patch
from logwitness.auditor.readers.name_parts import words
from logwitness.auditor.readers.redaction import CUT, Redaction
from logwitness.auditor.readers.values import first_of

_VERBS = frozenset(["edit", "editor", "write", "create", "insert", "replace", "patch"])
_NO_FILES = frozenset(["memory", "directory", "folder"])
_PATH_KEYS = ("file_path", "path", "notebook_path", "relative_path", "target_file", "filename")
_TEXT_KEYS = ("content", "file_text")


@lru_cache(maxsize=4096)
def is_an_editor(tool: str) -> bool:
    return not _VERBS.isdisjoint(words(tool)) and _NO_FILES.isdisjoint(words(tool))


def edits_by(args: dict[str, Any], redaction: Redaction) -> list[Command]:
    """Give a command for each file that the call names. It names none if it only views one."""
    if args.get("command") == "view":
        return []
    if isinstance(path := first_of(args, _PATH_KEYS), str):
        text = first_of(args, _TEXT_KEYS)
        return commands_of_saving(SOME_TEXT.join(redaction.known_parts(path)), text if isinstance(text, str) else "")
    patch = first_of(args, ("input", "patch"))
    files = files_in_patch(patch + CUT_OUT if CUT in args else patch) if isinstance(patch, str) else ()
    return [command for file in files for command in commands_of_saving(file, "")]
