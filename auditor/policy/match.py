"""Which steps a part of a policy is about. A match is true, false, or cannot be told."""

import fnmatch
import glob
import re
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from logwitness.auditor.readers.values import REDACTED, dig
from logwitness.auditor.traces.steps import Maybe, Step, every
from logwitness.base.errors import Invalid, quote
from logwitness.base.record import EVENT, HANDOFF, MESSAGE, TOOL
from logwitness.base.settings import Settings, also_written_as, as_list, parsed_by
from logwitness.base.text import composed
from logwitness.base.units import show_value

_REMEMBERED = 4096


def _parse_globs(value: object) -> tuple[str, ...]:
    values = as_list(value)
    if (
        not isinstance(values, list | tuple)
        or not values
        or any(v is None or isinstance(v, dict | list) for v in values)
    ):
        raise Invalid(f"{quote(value)} is not a pattern", 'Write a name, a glob such as "book_*", or a list of them.')
    return tuple(map(plain, values))


Globs = Annotated[tuple[str, ...], *parsed_by(_parse_globs, "string", "number", "boolean", "array")]


def plain(value: object) -> str:
    """Put a value in the form in which it is compared, so that 7, 7.0 and "7" are the same."""
    return composed(show_value(int(value) if isinstance(value, float) and value.is_integer() else value))


@cache
def glob_test(globs: tuple[str, ...], ignore_case: bool = False) -> Callable[[str], object]:
    if ignore_case and all(
        re.fullmatch(r"\*[^*?\[]+\*", each) for each in globs
    ):  # Long texts: a plain search is quicker.
        words = [each[1:-1].lower() for each in globs]
        return lambda text: any(map(text.lower().__contains__, words))
    return re.compile("|".join(map(fnmatch.translate, globs)), re.IGNORECASE if ignore_case else 0).match


def _fits(globs: tuple[str, ...], value: object, ignore_case: bool = False) -> Maybe:
    if value == REDACTED:
        return None
    return value is not None and bool(glob_test(globs, ignore_case)(plain(value)))


class Match(Settings):
    """All that is given must hold."""

    model_config = also_written_as("string", "array")

    tool: Globs = ()
    """The name of a tool that was called."""
    args: dict[str, Globs] = Field(default_factory=dict)
    """Its arguments, by name or dotted path."""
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

    @classmethod
    def prepare(cls, data: Any, context: dict[str, Any]) -> Any:
        return {"tool": data} if isinstance(data, str | list) else data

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
            TOOL: (self.tool, self.args or self.result),
            MESSAGE: (self.speaker, self.message),
            EVENT: (self.event, None),
            HANDOFF: (self.handoff, None),
        }
        return {kind: names for kind, (names, more) in given.items() if names or more}

    @cached_property
    def concerns(self) -> Callable[[str | None, str, bool], bool]:
        """A quick test of whether a step of this kind and name, lost or not, can match at all."""
        wanted, names = next(iter(self._kinds().items()), (None, ()))

        @lru_cache(maxsize=_REMEMBERED)
        def concerns(kind: str | None, name: str, lost: bool) -> bool:
            if kind is None or wanted is None:
                return True
            # A seal does not name events.
            return kind == wanted and (not names or (lost and kind == EVENT) or bool(glob_test(names)(composed(name))))

        return concerns

    @cached_property
    def _is_plain(self) -> bool:
        return not self.model_fields_set - {"tool", "speaker", "event", "handoff"}

    def test(self, step: Step) -> Maybe:
        if not self.concerns(step.kind, step.name, bool(step.lost)):
            return False
        if step.kind is None or (step.lost and self.event):
            return every(None, self._by_role(step))
        return self._is_plain or self._details(step)

    def among(self, steps: list[Step]) -> list[tuple[Step, Maybe]]:
        """List the steps that match, or may."""
        concerns, test = self.concerns, self.test
        return [
            (step, answer)
            for step in steps
            if (step.lost or concerns(step.kind, step.name, False)) and (answer := test(step)) is not False
        ]

    def _by_role(self, step: Step) -> Maybe:
        if not self.role or step.role is not None:
            return not self.role or _fits(self.role, step.role)
        return False if step.not_roles.issuperset(self.role) else None

    def _details(self, step: Step) -> Maybe:
        if self.ok is not None and step.ok is not None and step.ok != self.ok:
            return False
        answers = [self._by_role(step), self.ok is None or step.ok is not None or None]
        if text := self.message or self.result:
            answers.append(None if step.text is None else _fits(text, step.text, ignore_case=True))
        for wanted, values in ((self.args, step.args), (self.attribute, step.attributes)):
            for key, globs in wanted.items():
                answers.append(None if values is None else _fits(globs, dig(values, key)))
        return every(*answers)

    def by(self, role: str | None) -> "Match":
        """Narrow the match to one role, unless it already names one."""
        return (
            self if self.role or role is None else Match.model_validate(self.as_written() | {"role": glob.escape(role)})
        )

    def as_written(self) -> dict[str, Any]:
        def short(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: short(item) for key, item in value.items()}
            return (value[0] if len(value) == 1 else list(value)) if isinstance(value, tuple) else value

        given = {name: field for name, field in type(self).model_fields.items() if name in self.model_fields_set}
        return {field.alias or name: short(getattr(self, name)) for name, field in given.items()}
