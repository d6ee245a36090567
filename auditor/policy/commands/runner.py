"""Takes note of each command of a call, and of what that runs in its turn."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from logwitness.auditor.policy.commands.command import (
    CUT_OUT,
    GAP,
    READ_IT,
    SOME_TEXT,
    SOME_WORDS,
    TEMPORARY,
    Chance,
    Command,
    Doubt,
    Words,
    anything,
    is_known,
    may_split,
    program_of,
    words_in,
)
from logwitness.auditor.policy.commands.wrappers import folder_of, passes_on_the_status, run_by
from logwitness.auditor.policy.commands.writers import MAY_ONLY_READ, written_by
from logwitness.auditor.readers import remedies
from logwitness.base.errors import quote

NO_INPUT = ""
"""The standard input of a command that has none, or reads a file. None stands for input that is not known."""

CUT_COMMAND = Doubt("has a command that is cut or scrubbed", remedies.HIDDEN)
_STARTS_PROGRAMS = re.compile(r"subprocess|\bsystem\(|popen|child_process|test\.main\(|^[ \t]*[!%]", re.MULTILINE)
_WRITES_FILES = re.compile(
    r"""\.write_(?:text|bytes)\(|open\([^\n]{0,200}?[,=] ?["'][rbt]?[wa+][bt+]?["']|writeFile|File\.write|%%writefile"""
    r"|\.open\(.[wa]b?.[,)]|inplace=True|shutil\.(?:copy|move)|%%(?:ba)?sh"
    r"|(?:(?m:^)[ \t]*!|\bsystem\(|subprocess\.)[^\n]{0,200}?(?:>[^&]|\b(?:sed|tee|cp|mv|patch)\b)"
)
_SHELL_WRITES_FILES = re.compile(r"[>$]|\b(?:tee|cp|mv|sed|perl|Set-Content|Add-Content|Out-File)\b")
_SCRIPT_EXTENSIONS = (".sh", ".py", ".js", ".mjs", ".cjs", ".rb", ".pl")
_HERE = re.compile(r"\$(?:PWD|pwd)(?=/|\Z)")
_WORK_PER_CHARACTER, _LEAST_WORK = 10, 5000


class _TooMuchWork(Exception):
    pass


class Runner:
    def __init__(self, read: Callable[["Runner", str, Chance], None], size: int) -> None:
        """`read` takes note of the commands in a script, and `size` is the length of the outermost one."""
        self.commands: list[Command] = []
        self.folder = ""
        """Where `cd` has gone, from where the call began."""
        self._read, self._work_left = read, _LEAST_WORK + _WORK_PER_CHARACTER * size

    def spend(self, work: int) -> None:
        """Loops and functions can multiply a short script, so the work is bounded by its length."""
        self._work_left -= work
        if self._work_left < 0:
            raise _TooMuchWork

    def start(self, script: str | Words) -> None:
        source = script if isinstance(script, str) else " ".join(script)
        with self._within_bounds(source):
            if isinstance(script, str):
                self._script(source, script, Chance.SURE)
            else:
                self.run(source, script, Chance.SURE, NO_INPUT)
                if source.endswith(CUT_OUT):
                    self.commands.append(anything(source, CUT_COMMAND))

    def start_saving(self, file: str, text: str) -> None:
        with self._within_bounds(file):
            self.write(file, (file,), Chance.SURE)
            self.save_script(file, file, text, Chance.SURE)

    @contextmanager
    def _within_bounds(self, source: str) -> Iterator[None]:
        try:
            yield
        except (_TooMuchWork, RecursionError):
            self.commands.append(anything(source, Doubt("has a command that is nested too deeply to read", READ_IT)))

    def run(self, source: str, words: Words, chance: Chance, given: str | None) -> None:
        """Note a command, to which `given` is the standard input."""
        self.spend(len(words))
        program = program_of(words[0])
        if CUT_OUT in words[0] or may_split(program) or not is_known(program[-1:]):
            self._unknown(source, chance, f"runs {quote(source)}, whose program is only known when it runs")
            return
        outer_folder, own_folder = self.folder, folder_of(words)
        if own_folder:
            self.folder = self._path(own_folder)
        self.write(source, written_by(words, given), min(chance, Chance.MAYBE) if program in MAY_ONLY_READ else chance)
        self.commands.append(Command(source, words, chance=chance))
        self._run_what_it_runs(source, words, chance, given)
        if own_folder:
            self.folder = outer_folder
        if words[0] in ("cd", "pushd", "popd") and chance is not Chance.NEVER:
            is_sure = len(words) > 1 and words[-1] != "-" and chance > Chance.MAYBE
            self.folder = self._path(words[-1]) if is_sure else ""

    def _run_what_it_runs(self, source: str, words: Words, chance: Chance, given: str | None) -> None:
        for kind, inner, is_sure in run_by(words):
            start = len(self.commands)
            text, own = " ".join(inner) if inner else given, chance if is_sure else min(chance, Chance.MAYBE)
            self.spend(len(text or "") if kind != "command" else 0)
            if kind == "command":
                self.run(source, inner, own, given)
            elif kind == "code":
                self._code(source, program_of(words[0]), text or "", own)
            elif text is None:
                self._unknown(source, own, f"feeds {quote(source)} a script that the log does not show")
            elif kind == "text":
                self.unparsed(text, own, "which may start other commands")
            elif text:
                self._script(source, text, own)
            if not passes_on_the_status(words, inner):
                self.hide_status(start)

    def _script(self, source: str, text: str, chance: Chance) -> None:
        if GAP.fullmatch(text):
            self._unknown(source, chance, f"runs {quote(source)}, whose script is only known when it runs")
            return
        folder, start = self.folder, len(self.commands)
        self._read(self, text, chance)
        self.folder = folder
        if CUT_OUT in text:
            self.commands[start:] = _with_cuts(self.commands[start:], text)
            self.hide_status(start)

    def write(self, source: str, files: Words, chance: Chance) -> None:
        if files:
            self.commands.append(Command(source, writes=tuple(map(self._path, files)), chance=chance))

    def hide_status(self, start: int, end: int | None = None) -> None:
        """Note that the call's status says nothing of these commands."""
        self.commands[start:end] = [command.apart_from_the_call() for command in self.commands[start:end]]

    def share_failure(self, start: int, end: int) -> None:
        """Note that a later command may be the one that failed."""
        self.commands[start:end] = [each._replace(fails_with_the_call=False) for each in self.commands[start:end]]

    def save_script(self, source: str, file: str, text: str, chance: Chance) -> None:
        """A script that is put in a temporary folder is there to be run, and no later call will show its text."""
        extension = posixpath.splitext(file)[1]
        if TEMPORARY.match(self._path(file)) and extension in _SCRIPT_EXTENSIONS:
            start = len(self.commands)
            self.spend(len(text))
            if extension == ".sh":
                self._script(source, text, min(chance, Chance.MAYBE))
            else:
                self._code(source, file, text, chance)
            self.hide_status(start)

    def open_files_first(self, start: int) -> None:
        """The commands of a pipeline start together, so `pytest | tee out` has opened its file before the tests end."""
        self.commands[start:] = sorted(self.commands[start:], key=lambda command: bool(command.words))

    def unparsed(self, text: str, chance: Chance, why: str = "which could not be parsed as Bash") -> None:
        doubt = Doubt(f"has {quote(text.strip())}, {why}", READ_IT)
        words = (SOME_WORDS,) if "$" in text else words_in(text) + words_in(re.sub(r"""['"]|\\\n?""", "", text))
        writes = (SOME_TEXT,) if _SHELL_WRITES_FILES.search(text) or _WRITES_FILES.search(text) else ()
        self.commands.append(Command(text, words, writes, min(chance, Chance.MAYBE), doubt))

    def _code(self, source: str, program: str, code: str, chance: Chance) -> None:
        """Code in another language is not read, but it is in doubt if it looks as if it ran programs or wrote files."""
        words = words_in(code.replace(".main(", " ").replace("!", " ")) if _STARTS_PROGRAMS.search(code) else ()
        writes = (SOME_TEXT,) if _WRITES_FILES.search(code) else ()
        if CUT_OUT in code:
            self.commands.append(anything(source, CUT_COMMAND))
        elif words or writes:
            doubt = Doubt(f"gives {program} code that may start programs or write files", READ_IT)
            self.commands.append(Command(source, words, writes, min(chance, Chance.MAYBE), doubt))

    def _unknown(self, source: str, chance: Chance, why: str) -> None:
        if chance is not Chance.NEVER:
            self.commands.append(anything(source, CUT_COMMAND if CUT_OUT in source else Doubt(why, READ_IT)))

    def _path(self, file: str) -> str:
        if here := _HERE.match(file):
            file = "." + file[here.end() :]
        if not file or file.startswith(("~", "$")) or not is_known(file[0]):
            return file
        path = posixpath.normpath(posixpath.join(self.folder, file))
        return path if len(path) < 4096 else SOME_TEXT


def _with_cuts(commands: list[Command], script: str) -> list[Command]:
    """What was cut out may hold any commands. They follow each command with a cut, or else stand at both ends."""
    cut = anything("", CUT_COMMAND)
    if sum(source.count(CUT_OUT) for source in {command.source for command in commands}) == script.count(CUT_OUT):
        return [each for command in commands for each in ([command, cut] if CUT_OUT in command.source else [command])]
    return [*commands, cut] if script.index(CUT_OUT) == len(script) - 1 else [cut, *commands, cut]
