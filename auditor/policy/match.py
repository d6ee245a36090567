"""Which steps a part of a policy is about. A match is true, false, or cannot be told."""

import glob
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from logwitness.auditor.maybe import Maybe, every, negated, some
from logwitness.auditor.policy.commands.calls import SHELL_TOOLS, commands_in, status_of
from logwitness.auditor.policy.commands.command import Command
from logwitness.auditor.policy.commands.pattern import ShellPattern, has_run
from logwitness.auditor.policy.names import is_lookalike, is_speaker, may_be_agent
from logwitness.auditor.policy.patterns import Globs, field_fits, glob_test, globs_as_written, result_fits, text_fits
from logwitness.auditor.readers.redaction import CUT, Redaction
from logwitness.auditor.readers.values import dig
from logwitness.auditor.traces.steps import Step, may_hand_off
from logwitness.base.errors import Invalid
from logwitness.base.record import EVENT, HANDOFF, MESSAGE, TOOL
from logwitness.base.settings import Settings, also_written_as
from logwitness.base.text import composed

_REMEMBERED = 4096

OneOrAList = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
"""Unlike `OneOrMany`, it takes a mapping for one item too."""
ShellPatterns = Annotated[tuple[ShellPattern, ...], OneOrAList, Field(min_length=1)]


class Match(Settings):
    """All that is given must hold."""

    model_config = also_written_as("string", "array")

    tool: Globs = ()
    """The name of a tool that was called."""
    args: dict[str, Globs] = Field(default_factory=dict)
    """Its arguments, by name or dotted path."""
    shell: ShellPatterns = ()
    """A simple command that it runs: one pattern, or any of a list."""
    result: Globs = ()
    """The text of its result, in any case."""
    ok: bool | None = None
    message: Globs = ()
    """The text of a message, in any case."""
    speaker: Globs = Field((), alias="from")
    """Who said it: user, assistant or system."""
    event: Globs = ()
    """The name of any other span or log event."""
    handoff: Globs = ()
    """The role to which work was handed."""
    attribute: dict[str, Globs] = Field(default_factory=dict)
    role: Globs = ()
    """The agent that took the step."""
    any_of: tuple["Match", ...] = Field((), alias="any", min_length=1)
    """At least one of these matches holds."""
    unless: "Match | None" = Field(None, alias="not")
    """This match does not hold."""

    @classmethod
    def prepare(cls, data: Any, context: dict[str, Any]) -> Any:
        if isinstance(data, list) and any(isinstance(item, dict) and "regex" not in item for item in data):
            return {"any": data}
        if isinstance(data, dict) and "ok" in data and isinstance(data.get("any"), list):
            inner = [cls.prepare(each, context) for each in data["any"]]
            if all(isinstance(each, dict) and "ok" not in each for each in inner):
                # With `shell`, `ok` is the status of the command that matches, so each alternative needs its own.
                moved = [each | {"ok": data["ok"]} for each in inner]
                return {key: value for key, value in data.items() if key != "ok"} | {"any": moved}
        is_a_name = isinstance(data, str | list) or (isinstance(data, dict) and data.keys() == {"regex"})
        return {"tool": data} if is_a_name else data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.model_fields_set:
            raise Invalid("this would match every step", "Say which, as in {tool: search}.")
        if len(self._kinds()) > 1:
            raise Invalid(f"no step is a {' and a '.join(self._kinds())} at once", "Keep the keys for one of them.")
        return self

    def _kinds(self) -> dict[str, tuple[str, ...]]:
        """Give the kind of step that is meant, and the names that it may have."""
        given = {
            TOOL: (self.tool, self.args or self.result or self.shell),
            MESSAGE: (self.speaker, self.message),
            EVENT: (self.event, None),
            HANDOFF: (self.handoff, None),
        }
        return {kind: names for kind, (names, more) in given.items() if names or more}

    @cached_property
    def kind(self) -> str | None:
        """The kind of step that is meant, or None if it may be any."""
        kinds = self._kinds().keys() or {each.kind for each in self.any_of}
        return next(iter(kinds)) if len(kinds) == 1 else None

    @cached_property
    def parts(self) -> list["Match"]:
        """This match and all that it holds. One on commands that names no tool holds a match of the usual shells."""
        inner = [*self.any_of, *filter(None, [self.unless])]
        if self.shell and not self.tool:
            inner.append(Match.model_validate(list(SHELL_TOOLS)))
        return [self, *(part for each in inner for part in each.parts)]

    @cached_property
    def alternatives(self) -> list["Match"]:
        """This match, and those under `any` at every depth."""
        return [self, *(inner for each in self.any_of for inner in each.alternatives)]

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return next(iter(self._kinds().values()), ())

    @cached_property
    def by_name(self) -> Callable[[str | None, str, bool], Maybe]:
        """A quick test of whether a step of this kind and name, lost or not, matches as far as those go."""
        wanted, names = self.kind, self._names

        @lru_cache(maxsize=_REMEMBERED)
        def by_name(kind: str | None, name: str, lost: bool) -> Maybe:
            inner = some(*(each.by_name(kind, name, lost) for each in self.any_of)) if self.any_of else True
            return every(by_own_name(kind, name, lost), inner)

        def by_own_name(kind: str | None, name: str, lost: bool) -> Maybe:
            if kind is None:
                return None
            if wanted is None or (kind == wanted and (not names or glob_test(names)(composed(name)))):
                return True
            if kind != wanted:
                return False
            if kind == MESSAGE and (answer := is_speaker(name, glob_test(names))) is not False:
                return answer
            return None if (lost and not name) or (kind == TOOL and is_lookalike(name, names)) else False

        return by_name

    @cached_property
    def _is_plain(self) -> bool:
        return not self.model_fields_set - {"tool", "speaker", "event", "handoff"}

    @cached_property
    def _names_its_tool(self) -> bool:
        return bool(self.tool) and "*" not in self.tool

    def test(self, step: Step, redaction: Redaction) -> Maybe:
        named = self.by_name(step.kind, step.name, bool(step.lost))
        if named is False:
            return False
        if step.kind is None:
            inner = some(*(each.test(step, redaction) for each in self.any_of)) if self.any_of else None
            return every(None, self.by_role(step), inner)
        answer = self._is_plain or self._details(step, redaction)
        return every(None, answer) if step.doubtful or named is None else answer

    def among(self, steps: list[Step], redaction: Redaction) -> list[tuple[Step, Maybe]]:
        """List the steps that match, or may."""
        by_name, test, kind = self.by_name, self.test, self.kind
        found: list[tuple[Step, Maybe]] = [
            (step, answer)
            for step in steps
            if (step.lost or (kind in (None, step.kind) and by_name(step.kind, step.name, False) is not False))
            and (answer := test(step, redaction)) is not False
        ]
        for each in self.alternatives:
            if each.kind in (HANDOFF, MESSAGE) and each._kinds():
                listed = {step for step, _ in found}
                hidden = (step for step in each._in_disguise(steps) if step not in listed)
                found += [(step, None) for step in hidden if every(self.by_role(step), each.by_role(step)) is not False]
        return found

    def _in_disguise(self, steps: list[Step]) -> list[Step]:
        """Where an episode has no hand-off, or no message of this speaker, list the steps that may be or hold one."""
        if self.handoff:
            if any(step.kind == HANDOFF and not step.lost for step in steps):
                return []
            return [step for step in steps if step.kind in (TOOL, EVENT) and may_hand_off(step.name)]
        if any(not step.lost and self.by_name(step.kind, step.name, False) for step in steps):
            return []
        return [step for step in steps if step.may_talk]

    def by_role(self, step: Step) -> Maybe:
        if not self.role:
            return True
        if step.role is None:
            return False if step.not_roles.issuperset(self.role) else None
        if glob_test(self.role)(composed(step.role)):
            return True
        return None if may_be_agent(step.role, self.role) else False

    def _details(self, step: Step, redaction: Redaction) -> Maybe:
        if (by_status := bool(self.shell) or self.by_status(step.ok)) is False:
            return False
        answers = [self.by_role(step), by_status]
        answers += [self.by_argument(step, key, redaction) for key in self.args]
        answers += [self.by_attribute(step, key, redaction) for key in self.attribute]
        if False in answers:
            return False
        if self.shell:
            answers.append(self.by_shell(step, redaction))
        if self.any_of:
            answers.append(some(*(each.test(step, redaction) for each in self.any_of)))
        if self.unless:
            answers.append(negated(self.unless.test(step, redaction)))
        return False if False in answers else every(*answers, self.by_text(step, redaction))  # A text may be long.

    def commands(self, step: Step, redaction: Redaction) -> Iterator[tuple[int, Command, Maybe]]:
        """Yield each command of a call that fits `shell` (True) or may (None), with its place in the call."""
        for place, command in enumerate(commands_in(step, redaction, is_a_shell=self._names_its_tool)):
            if (fits := some(*(pattern.fits(command) for pattern in self.shell))) is not False:
                yield place, command, fits

    def by_shell(self, step: Step, redaction: Redaction) -> Maybe:
        return some(*(every(fits, self._by_run(command, step)) for _, command, fits in self.commands(step, redaction)))

    def by_status(self, ok: Maybe) -> Maybe:
        return True if self.ok is None else None if ok is None else ok == self.ok

    def _by_run(self, command: Command, step: Step) -> Maybe:
        status = status_of(step)
        return every(has_run(command, status), self.by_status(command.succeeded(status)))

    def places(self, step: Step, redaction: Redaction) -> list[tuple[int, Maybe]] | None:
        """Say at which of its commands a call matches, or may. Give None if it matches as a whole."""
        whole = self.test(step, redaction)
        if whole is False:
            return []
        if self.shell:
            found = self.commands(step, redaction)
            return [(place, every(whole, fits, self._by_run(command, step))) for place, command, fits in found]
        inner = [each.places(step, redaction) for each in self.any_of]
        if not inner or None in inner:
            return None
        return [(place, every(whole, sure)) for places in inner for place, sure in places or ()]

    def by_text(self, step: Step, redaction: Redaction) -> Maybe:
        if not (globs := self.message or self.result):
            return True
        if step.text is None or (step.may_be_blanked and not glob_test(globs)("")):
            return None
        if self.result:
            return result_fits(globs, step.text, redaction)
        return text_fits(globs, step.text, redaction, ignore_case=True, prose=True)

    def by_argument(self, step: Step, key: str, redaction: Redaction) -> Maybe:
        if key in step.left_out:
            return False
        # If the policy says that this very tool has the argument, a call of it with none at all has lost them.
        if step.args is None or (not step.args and self._names_its_tool and redaction.blanks):
            return None
        return field_fits(self.args[key], step.args, key, redaction)

    def by_attribute(self, step: Step, key: str, redaction: Redaction) -> Maybe:
        if step.attributes is None:
            return None
        # Dropping an attribute leaves the others whole, and theirs are no values of this one.
        value = dig(step.attributes, key)
        if value is None and key not in step.attributes:
            return None if CUT in step.attributes else False
        return field_fits(self.attribute[key], {key: value}, key, redaction)

    def by(self, role: str | None) -> "Match":
        """Narrow the match to one role, unless it already names one."""
        if self.role or role is None:
            return self
        return Match.model_validate(as_written(self) | {"role": glob.escape(role)})


def as_written(settings: Settings) -> dict[str, Any]:
    """Give a match or a duty as a policy would write it, with only the keys that were given."""
    given = {name: field for name, field in type(settings).model_fields.items() if name in settings.model_fields_set}
    return {field.alias or name: _as_written(getattr(settings, name)) for name, field in given.items()}


def _as_written(value: Any) -> Any:
    if isinstance(value, Settings):
        return as_written(value)
    if isinstance(value, dict):
        return {key: _as_written(item) for key, item in value.items()}
    if isinstance(value, tuple):
        items = [_as_written(item) for item in globs_as_written(value)]
        return items[0] if len(items) == 1 and not isinstance(value[0], Match) else items
    return value
