"""A pattern for one simple command."""

import re
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import Any, Self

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
    program_of,
)
from logwitness.auditor.policy.commands.folders import Folders
from logwitness.auditor.policy.commands.invocation import Invocation, has_argument, has_form, is_program, word_fits
from logwitness.auditor.policy.commands.options import arguments_of
from logwitness.auditor.policy.commands.runner import CUT_COMMAND
from logwitness.auditor.policy.patterns import Globs, Regex
from logwitness.base.errors import Invalid, quote
from logwitness.base.settings import Settings, also_written_as

_REMEMBERED = 4096
_RUN_NO_WORDS = frozenset(["echo", "printf", "man", "help", "tldr", "which", "type", "command", "grep", "rg", "git"])
_MOST_WORDS_BEFORE = 8
_NAME_THE_PATH = "Give its whole path under `writes` or `except`, and take it out of any `unsure`."
_NAME_THE_COMMAND = "Read the call and its result. If it counts, give it a pattern of its own."
_SYNTAX = re.compile(r"""(?:^|\s)(?:&&|\|\|?|>>?|<)(?:\s|$)|[;'"]""")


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
    def _forms(self) -> list[Invocation]:
        return [Invocation.of(tuple(each.split())) for each in self.runs if not isinstance(each, Regex)]

    @cached_property
    def _with_subcommands(self) -> frozenset[str]:
        return frozenset(form.program for form in self._forms if form.subcommands)

    @cached_property
    def _regexes(self) -> Words:
        return tuple(each for each in self.runs if isinstance(each, Regex))

    @cached_property
    def _may_be_run_by(self) -> Callable[[str], Maybe]:
        """A quick test, which most commands fail."""
        return lru_cache(_REMEMBERED)(partial(is_program, tuple(form.program for form in self._forms)))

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
        forms = [has_form(form, words, arguments) for form in self._forms]
        line = word_fits(self._regexes, " ".join([program_of(words[0]), *words[1:]]))
        return every(
            some(*forms, line) if self.runs else True,
            has_argument(self.with_, arguments) if self.with_ else True,
            negated(has_argument(self.without, arguments)),
            _unless_doubted(has_argument(self.unsure, arguments)),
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
            return has_argument(globs, list(arguments_of(("", *(word for word in words if word != "--"))))) is not False

        named = (
            any(is_program((form.program,), word) for word in words)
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
    answer = some(*(word_fits(globs, each) for each in spellings))
    return None if answer is False and any(word_fits(globs, each) for each in guesses) else answer
