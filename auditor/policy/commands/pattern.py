"""A pattern for one simple command."""

import re
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple, Self

from pydantic import Field, model_validator

from logwitness.auditor.maybe import Maybe, every, negated, some
from logwitness.auditor.policy.commands.command import (
    CUT_OUT,
    GAP,
    READ_IT,
    Chance,
    Command,
    Doubt,
    Words,
    is_known,
    may_split,
    program_of,
)
from logwitness.auditor.policy.commands.folders import Folders
from logwitness.auditor.policy.commands.options import Argument, arguments_of
from logwitness.auditor.policy.commands.runner import CUT_COMMAND
from logwitness.auditor.policy.patterns import Globs, Regex, glob_test, surely_fits
from logwitness.base.errors import Invalid, quote
from logwitness.base.settings import Settings, also_written_as

_REMEMBERED = 4096
_VERSION = re.compile(r"(?:(?<=^pip)|(?<=^python))[\d.]+$")
_BUNDLE = re.compile(r"-[A-Za-z]{2,}")
_RUN_NO_WORDS = frozenset(["echo", "printf", "man", "help", "tldr", "which", "type", "command", "grep", "rg", "git"])
_MOST_WORDS_BEFORE = 8
_NAME_THE_PATH = "Give its whole path under `writes` or `except`, and take it out of any `unsure`."
_NAME_THE_COMMAND = "Read the call and its result. If it counts, give it a pattern of its own."
_SYNTAX = re.compile(r"""(?:^|\s)(?:&&|\|\|?|>>?|<)(?:\s|$)|[;'"]""")


class _OptionValue(NamedTuple):
    option: str
    value: str


class _Invocation(NamedTuple):
    """One entry of `runs`, taken apart."""

    words: Words
    subcommands: Words
    options: Words
    values: tuple[_OptionValue, ...]

    @property
    def program(self) -> str:
        return self.words[0]

    @classmethod
    def of(cls, words: Words) -> "_Invocation":
        """It is read as a command is, so that `prod` in `kubectl -n prod delete` is no subcommand."""
        value_at = {each.at for each in arguments_of(words) if each.role == "value" and each.text == words[each.at]}
        rest = [word for at, word in enumerate(words) if at and at not in value_at]
        values = tuple(_OptionValue(_last_option_in(words[at - 1]), words[at]) for at in sorted(value_at))
        return cls(words, tuple(w for w in rest if w[0] != "-"), tuple(w for w in rest if w[0] == "-"), values)


def _last_option_in(word: str) -> str:
    return word if word.startswith("--") else f"-{word[-1]}"


class ShellPattern(Settings):
    """One simple command, of which all that is given must hold."""

    model_config = also_written_as("string")

    runs: Globs = ()
    """A program, its subcommands, and options that it must all have, such as `git push` or `rm -r -f`."""
    with_: Globs = Field((), alias="with")
    """It has at least one of these arguments."""
    without: Globs = ()
    """It has none of these arguments."""
    writes: Globs = ()
    """A file that is written by a redirection, by a program such as `cp` or `sed -i`, or by an editor's call."""
    except_: Globs = Field((), alias="except")
    """Files that do not count for `writes`."""
    unsure: Globs = ()
    """Files, or else arguments, that leave it unknown whether the command counts."""

    @classmethod
    def prepare(cls, data: Any, context: dict[str, Any]) -> Any:
        return {"runs": data} if isinstance(data, str) or (isinstance(data, dict) and "regex" in data) else data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.except_ and not self.writes:
            raise Invalid("`except` only narrows `writes`", "To leave out commands by an argument, use `without`.")
        if self.writes and (self.runs or self.with_ or self.without):
            raise Invalid("`writes` is about any command", "Give it as a pattern of its own, with only `except`.")
        if not (self.runs or self.with_ or self.writes):
            raise Invalid("this would match nearly every command", "Say which, as in {runs: git push}.")
        for each in self.runs:
            if not isinstance(each, Regex) and (not each.strip() or _SYNTAX.search(each)):
                raise Invalid(f"{quote(each)} is not one simple command", "Write its words alone, as in `git push`.")
        return self

    @cached_property
    def _forms(self) -> list[_Invocation]:
        return [_Invocation.of(tuple(each.split())) for each in self.runs if not isinstance(each, Regex)]

    @cached_property
    def _with_subcommands(self) -> frozenset[str]:
        return frozenset(form.program for form in self._forms if form.subcommands)

    @cached_property
    def _regexes(self) -> Words:
        return tuple(each for each in self.runs if isinstance(each, Regex))

    @cached_property
    def _may_be_run_by(self) -> Callable[[str], Maybe]:
        """A quick test, which most commands fail."""
        return lru_cache(_REMEMBERED)(partial(_is_program, tuple(form.program for form in self._forms)))

    def fits(self, command: Command) -> Maybe:
        """Say whether a command is one that is meant, whether it ran or not."""
        if self.writes:
            return bool(command.writes) and some(*(self._counts(file, command.folders) for file in command.writes))
        if not (words := command.words):
            return False
        if command.doubt:
            return None if self._may_be_among(words) else False
        answer = self._fits_words(words)
        return None if answer is False and self._may_be_wrapped(words) else answer

    def _may_be_wrapped(self, words: Words) -> bool:
        """A program that is not known may run the rest of its words, as in `retry 3 git push -f`.

        A lone word is too often a mere name, as in `pip install pytest`, so it takes a subcommand to count.
        """
        if not self._with_subcommands or program_of(words[0]) in _RUN_NO_WORDS:
            return False
        starts = (at for at in range(1, min(len(words) - 1, _MOST_WORDS_BEFORE)) if words[at] in self._with_subcommands)
        return any(self._fits_words(words[at:]) is not False for at in starts)

    def _fits_words(self, words: Words) -> Maybe:
        if self.runs and not self._regexes and self._may_be_run_by(words[0]) is False:
            return False
        arguments = list(arguments_of(words))
        forms = [_has_form(form, words, arguments) for form in self._forms]
        line = _fits(self._regexes, " ".join([program_of(words[0]), *words[1:]]))
        return every(
            some(*forms, line) if self.runs else True,
            _has(self.with_, arguments) if self.with_ else True,
            negated(_has(self.without, arguments)),
            _unless_doubted(_has(self.unsure, arguments)),
        )

    def _counts(self, file: str, folders: Folders) -> Maybe:
        spellings, guesses = folders.spellings(file), folders.guesses(file)
        is_sure = _unless_doubted(_names_file(self.unsure, [min(spellings, key=len)], guesses))
        is_excepted = _names_file(self.except_, spellings, guesses)
        return every(_names_file(self.writes, spellings, guesses), negated(is_excepted), is_sure)

    def _may_be_among(self, words: Words) -> bool:
        """Say whether some of these words, in any order, may make up such a command."""
        if not all(map(is_known, words)):
            return True

        def has(globs: Words) -> bool:
            return _has(globs, list(arguments_of(("", *(word for word in words if word != "--"))))) is not False

        named = (
            any(_is_program((form.program,), word) for word in words)
            and all(has((each,)) for each in (*form.subcommands, *form.options, *(v.value for v in form.values)))
            for form in self._forms
        )
        return (not self._forms or bool(self._regexes) or any(named)) and (not self.with_ or has(self.with_))


def has_run(command: Command, ok: Maybe) -> Maybe:
    is_sure = command.chance is Chance.SURE or (command.chance is Chance.UNLESS_FAILED and ok is not False)
    return True if is_sure else None


def doubt_about(command: Command, fits: Maybe) -> Doubt:
    """Say why it cannot be told whether a pattern met this command."""
    if command.doubt:
        return command.doubt
    if CUT_OUT in command.source:
        return CUT_COMMAND
    shown = quote(GAP.sub("...", command.source))
    if fits and command.chance is Chance.UNLESS_FAILED:
        return Doubt(f"failed, perhaps before it came to {shown}", READ_IT)
    if fits:
        return Doubt(f"has {shown}, which may not have run", READ_IT)
    if command.writes and all(map(is_known, command.writes)):
        return Doubt(f"writes {quote(command.writes[-1])}, which may or may not count", _NAME_THE_PATH)
    if all(map(is_known, command.words + command.writes)):
        return Doubt(f"has {shown}, whose words do not tell whether it counts", _NAME_THE_COMMAND)
    return Doubt(f"has {shown}, whose words are only known when it runs", READ_IT)


def _unless_doubted(fits_unsure: Maybe) -> Maybe:
    """What fits `unsure`, or may, leaves the answer unknown."""
    return True if fits_unsure is False else None


def _names_file(globs: Words, spellings: list[str], guesses: list[str]) -> Maybe:
    answer = some(*(_fits(globs, each) for each in spellings))
    return None if answer is False and any(_fits(globs, each) for each in guesses) else answer


def _is_program(globs: Words, word: str) -> Maybe:
    """Only a pattern with a slash is held against the whole path."""
    paths = tuple(each.removeprefix("./") for each in globs if "/" in each) if "/" in word else ()
    program = program_of(word)
    unnumbered = _VERSION.sub("", program)
    return some(_fits(globs, program), _fits(globs, unnumbered), _fits(paths, word.removeprefix("./")))


def _has_form(form: _Invocation, words: Words, arguments: list[Argument]) -> Maybe:
    named = _is_program((form.program,), words[0])
    if named is False or words[1 : len(form.words)] == form.words[1:]:
        return named
    operands = [each for each in arguments if each.role in ("operand", "literal")]
    options = (_has((each,), arguments) for each in form.options)
    values = (_has_value(each, arguments) for each in form.values)
    return every(named, _starts_with(form.subcommands, operands), *options, *values)


def _has_value(wanted: _OptionValue, arguments: list[Argument]) -> Maybe:
    """The value is in the word of its option, or in the next."""
    places = {each.at for each in arguments if each.role == "option" and each.text == wanted.option}
    given = [each.text for each in arguments if each.role == "value" and not places.isdisjoint((each.at - 1, each.at))]
    answer = some(*(_fits((wanted.value,), text) for text in given))
    return None if answer is False and any(may_split(each.text) for each in arguments) else answer


def _starts_with(subcommands: Words, operands: list[Argument]) -> Maybe:
    if not subcommands:
        return True
    sure: Maybe = True
    for at, operand in enumerate(operands):
        if may_split(operand.text):
            return None
        fits = _fits(subcommands[:1], operand.text)
        if fits is not False and (rest := _starts_with(subcommands[1:], operands[at + 1 :])) is not False:
            return every(sure, fits, rest)
        if not operand.may_be_a_value and is_known(operand.text[:1]):
            break
        sure = None
    return False


def _has(globs: Words, arguments: list[Argument]) -> Maybe:
    """What is the value of an option, or follows `--`, is no option even if it looks like one."""
    if not globs:
        return False
    plain = tuple(each for each in globs if not each.startswith("-"))
    answers = [every(*(_has((option,), arguments) for option in bundle)) for bundle in _bundles(globs)]
    for role, text, _, _, is_doubtful in arguments:
        fits = _fits(globs if role in ("option", "operand") else plain, text)
        if fits and is_doubtful:
            fits = None
        answers.append(fits or (None if may_split(text) and (plain or role != "literal") else fits))
    return some(*answers)


@lru_cache(_REMEMBERED)
def _bundles(globs: Words) -> list[list[str]]:
    """Take `-rf` apart, so that it also fits `-fr` and `-r -f`. With a letter twice, as in `-vv`, it is no bundle."""
    bundles = (each[1:] for each in globs if not isinstance(each, Regex) and _BUNDLE.fullmatch(each))
    return [[f"-{letter}" for letter in letters] for letters in bundles if len(set(letters)) == len(letters)]


def _fits(globs: Words, word: str) -> Maybe:
    if not globs:
        return False
    if is_known(word):
        return bool(glob_test(globs)(word))
    parts = GAP.split(word)
    if surely_fits(globs, parts):
        return True
    return None if any(_may_fit(each, parts[0], parts[-1]) for each in globs) else False


def _may_fit(glob: str, start: str, end: str) -> bool:
    """Say whether a glob may fit a word of which only the start and the end are known."""
    if isinstance(glob, Regex):
        return True
    fixed = re.split(r"[*?\[\]]", glob)
    starts_alike = fixed[0].startswith(start) or (len(fixed) > 1 and start.startswith(fixed[0]))
    return starts_alike and (fixed[-1].endswith(end) or (len(fixed) > 1 and end.endswith(fixed[-1])))
