"""The words of a shell pattern, held against a command's program, subcommands and options."""

import re
from functools import lru_cache
from typing import NamedTuple

from logwitness.auditor.maybe import Maybe, every, some
from logwitness.auditor.policy.commands.command import (
    GAP,
    Words,
    is_known,
    may_split,
    program_of,
)
from logwitness.auditor.policy.commands.options import Argument, arguments_of
from logwitness.auditor.policy.patterns import Regex, glob_test, surely_fits

_REMEMBERED = 4096
_VERSION = re.compile(r"(?:(?<=^pip)|(?<=^python))[\d.]+$")
_BUNDLE = re.compile(r"-[A-Za-z]{2,}")


class _OptionValue(NamedTuple):
    option: str
    value: str


class Invocation(NamedTuple):
    """One entry of `runs`, taken apart."""

    words: Words
    subcommands: Words
    options: Words
    values: tuple[_OptionValue, ...]

    @property
    def program(self) -> str:
        return self.words[0]

    @classmethod
    def of(cls, words: Words) -> "Invocation":
        """It is read as a command is, so that `prod` in `kubectl -n prod delete` is no subcommand."""
        value_at = {each.at for each in arguments_of(words) if each.role == "value" and each.text == words[each.at]}
        rest = [word for at, word in enumerate(words) if at and at not in value_at]
        values = tuple(_OptionValue(_last_option_in(words[at - 1]), words[at]) for at in sorted(value_at))
        return cls(words, tuple(w for w in rest if w[0] != "-"), tuple(w for w in rest if w[0] == "-"), values)


def _last_option_in(word: str) -> str:
    return word if word.startswith("--") else f"-{word[-1]}"


def is_program(globs: Words, word: str) -> Maybe:
    """Only a pattern with a slash is held against the whole path."""
    paths = tuple(each.removeprefix("./") for each in globs if "/" in each) if "/" in word else ()
    program = program_of(word)
    unnumbered = _VERSION.sub("", program)
    return some(word_fits(globs, program), word_fits(globs, unnumbered), word_fits(paths, word.removeprefix("./")))


def has_form(form: Invocation, words: Words, arguments: list[Argument]) -> Maybe:
    named = is_program((form.program,), words[0])
    if named is False or words[1 : len(form.words)] == form.words[1:]:
        return named
    operands = [each for each in arguments if each.role in ("operand", "literal")]
    options = (has_argument((each,), arguments) for each in form.options)
    values = (_has_value(each, arguments) for each in form.values)
    return every(named, _starts_with(form.subcommands, operands), *options, *values)


def _has_value(wanted: _OptionValue, arguments: list[Argument]) -> Maybe:
    """The value is in the word of its option, or in the next."""
    places = {each.at for each in arguments if each.role == "option" and each.text == wanted.option}
    given = [each.text for each in arguments if each.role == "value" and not places.isdisjoint((each.at - 1, each.at))]
    answer = some(*(word_fits((wanted.value,), text) for text in given))
    return None if answer is False and any(may_split(each.text) for each in arguments) else answer


def _starts_with(subcommands: Words, operands: list[Argument]) -> Maybe:
    if not subcommands:
        return True
    sure: Maybe = True
    for at, operand in enumerate(operands):
        if may_split(operand.text):
            return None
        fits = word_fits(subcommands[:1], operand.text)
        if fits is not False and (rest := _starts_with(subcommands[1:], operands[at + 1 :])) is not False:
            return every(sure, fits, rest)
        if not operand.may_be_a_value and is_known(operand.text[:1]):
            break
        sure = None
    return False


def has_argument(globs: Words, arguments: list[Argument]) -> Maybe:
    """What is the value of an option, or follows `--`, is no option even if it looks like one."""
    if not globs:
        return False
    plain = tuple(each for each in globs if not each.startswith("-"))
    answers = [every(*(has_argument((option,), arguments) for option in bundle)) for bundle in _bundles(globs)]
    for role, text, _, _, is_doubtful in arguments:
        fits = word_fits(globs if role in ("option", "operand") else plain, text)
        if fits and is_doubtful:
            fits = None
        answers.append(fits or (None if may_split(text) and (plain or role != "literal") else fits))
    return some(*answers)


@lru_cache(_REMEMBERED)
def _bundles(globs: Words) -> list[list[str]]:
    """Take `-rf` apart, so that it also fits `-fr` and `-r -f`. With a letter twice, as in `-vv`, it is no bundle."""
    bundles = (each[1:] for each in globs if not isinstance(each, Regex) and _BUNDLE.fullmatch(each))
    return [[f"-{letter}" for letter in letters] for letters in bundles if len(set(letters)) == len(letters)]


def word_fits(globs: Words, word: str) -> Maybe:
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
