"""The files that a program writes, for those whose arguments say so."""

import posixpath
import re
from collections.abc import Callable

from logwitness.auditor.policy.commands.command import CUT_OUT, SOME_TEXT, Words, program_of
from logwitness.auditor.policy.commands.options import operands_of, options_of, value_of

MAY_ONLY_READ = frozenset(["ed", "ex", "vi", "vim", "nvim", "nano"])
_CHANGE_NOTHING = frozenset(["--dry-run", "--check", "--stat", "--numstat", "--abort", "--version", "--help"])
FILE_IN_A_PATCH = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)
_FILE_IN_A_DIFF = re.compile(r"^(?:\+\+\+ (?:b/)?|--- a/|rename to )([^\t\n]+)", re.MULTILINE)


def written_by(words: Words, given: str | None) -> Words:
    """`given` is the standard input, where that is known."""
    if program_of(words[0]) == "git" and (operands := operands_of(words)):
        return _of_git(words[operands[0].at :], given or "")
    program = program_of(words[0]).lower()
    if program in ("apply_patch", "applypatch"):
        return files_in_patch(words[1] if words[1:] else given or "") or (SOME_TEXT,)
    if program == "patch":
        return _patched(words, given or "")
    files_of = _WRITERS.get(program)
    return files_of(words) if files_of else ()


def _of_git(words: Words, diff: str) -> Words:
    """The words start at the subcommand."""
    if words[0] == "mv":
        return _copies(words)
    return _patched(words, diff) if words[0] in ("apply", "am") else ()


def files_in_patch(patch: str) -> Words:
    """Read a patch in the form of OpenAI's models. One that is cut short may have gone on to any file."""
    files = tuple(file.strip() for file in FILE_IN_A_PATCH.findall(patch))
    is_whole = patch.rstrip().endswith("*** End Patch") and CUT_OUT not in patch
    return files if is_whole or not files else (*files, SOME_TEXT)


def _patched(words: Words, diff: str) -> Words:
    if options_of(words) & _CHANGE_NOTHING:
        return ()
    if program_of(words[0]) == "patch" and (named := _operands(words)[:1]):
        return named
    files = tuple(file for file in _FILE_IN_A_DIFF.findall(diff) if file != "/dev/null")
    return files if files and CUT_OUT not in diff else (*files, SOME_TEXT)


def _operands(words: Words) -> Words:
    return tuple(each.text for each in operands_of(words) if each.text)


def _copies(words: Words) -> Words:
    """A source with no extension may be a folder, and then any file inside its copy is written too."""
    program, options = program_of(words[0]), options_of(words)
    if program == "rsync" and options & {"-n", "--dry-run"}:
        return ()
    copies = _destinations(words)
    takes_folders = program == "mv" or options & {"-r", "-R", "-a", "--recursive", "--archive"}
    folders = [each for each in copies if takes_folders and not posixpath.splitext(each)[1]]
    is_of_files = all(posixpath.splitext(source)[1] for source in _operands(words)[:-1])
    return copies if is_of_files else (*copies, *(posixpath.join(each, SOME_TEXT) for each in folders))


def _destinations(words: Words) -> Words:
    """A last operand with no extension may be a file or a folder, so both count."""
    sources, folder = _operands(words), value_of(words, "-t", "--target-directory")
    if folder is None and sources:
        sources, folder = sources[:-1], sources[-1]
    if not folder:
        return ()
    inside = tuple(posixpath.join(folder, posixpath.basename(source.rstrip("/"))) for source in sources)
    name = posixpath.basename(folder)
    if inside and (name in ("", ".", "..") or len(sources) > 1):
        return inside
    return (folder,) if "." in name else (folder, *inside)


def _edited_in_place(words: Words) -> Words:
    """The first operand is the script, unless an option gives that."""
    options = options_of(words)
    if options.isdisjoint(("-i", "--in-place", "--inplace")) or ("awk" in words[0] and "inplace" not in words):
        return ()
    script_options = {"-e", "-f", "--expression", "--file"} if "sed" in words[0] else {"-e", "-E", "-f"}
    return _operands(words)[0 if options & script_options else 1 :]


def _named_by(words: Words, *options: str) -> Words:
    return (file,) if (file := value_of(words, *options)) and file != "-" else ()


def _named_as_on_the_server(words: Words) -> Words:
    return tuple(posixpath.basename(url) or SOME_TEXT for url in _operands(words) if "/" in url) or (SOME_TEXT,)


def _of_curl(words: Words) -> Words:
    keeps_the_name = options_of(words) & {"-O", "--remote-name"}
    files = _named_as_on_the_server(words) if keeps_the_name else _named_by(words, "-o", "--output")
    return tuple(posixpath.join(value_of(words, "--output-dir") or "", file) for file in files)


def _of_wget(words: Words) -> Words:
    if options_of(words) & {"-O", "--output-document", "--spider", *_CHANGE_NOTHING}:
        return _named_by(words, "-O", "--output-document")
    folder = value_of(words, "-P", "--directory-prefix") or ""
    return tuple(posixpath.join(folder, file) for file in _named_as_on_the_server(words))


def _of_powershell(words: Words) -> Words:
    at = next((at for at, word in enumerate(words) if word.lower() in ("-path", "-literalpath", "-filepath")), None)
    return _operands(words)[:1] if at is None else words[at + 1 : at + 2]


_WRITERS: dict[str, Callable[[Words], Words]] = {
    **dict.fromkeys(("tee", "sponge", "truncate", *MAY_ONLY_READ), _operands),
    **dict.fromkeys(("cp", "mv", "install", "rsync"), _copies),
    **dict.fromkeys(("sed", "gsed", "perl", "ruby", "awk", "gawk", "yq"), _edited_in_place),
    **dict.fromkeys(("set-content", "add-content", "out-file"), _of_powershell),
    "curl": _of_curl,
    "wget": _of_wget,
    "sort": lambda words: _named_by(words, "-o", "--output"),
    "sd": lambda words: () if options_of(words) & {"-p", "--preview"} else _operands(words)[2:],
    "ast-grep": lambda words: (SOME_TEXT,) if options_of(words) & {"-U", "--update-all"} else (),
    "dd": lambda words: tuple(word.removeprefix("of=") for word in words if word.startswith("of=")),
}
