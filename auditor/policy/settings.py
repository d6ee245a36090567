"""A policy file."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from logwitness.auditor.policy.match import Match, OneOrAList
from logwitness.auditor.policy.patterns import Globs
from logwitness.auditor.readers.keys import USUAL_KEYS
from logwitness.auditor.readers.redaction import Redaction
from logwitness.base.errors import Invalid
from logwitness.base.settings import Name, Number, Settings, also_written_as, check_known, validate
from logwitness.base.shipped import find_file
from logwitness.base.yamlfile import Document, plain_data, read_yaml

PolicySource = str | os.PathLike[str] | Mapping[str, Any]
"""A path, the name of a shipped policy, or what such a file would hold."""

AnyOf = Annotated[tuple[Match, ...], OneOrAList]


class Same(Settings):
    """The argument that must be equal, as each side calls it."""

    model_config = also_written_as("string")

    requires: Name
    before: Name | None = None
    since_last: Name | None = None

    @classmethod
    def prepare(cls, data: Any, context: dict[str, Any]) -> Any:
        return {"requires": data} if isinstance(data, str) else data

    @property
    def trigger(self) -> str:
        return self.before or self.since_last or self.requires


class Duty(Settings):
    role: Name | None = None
    """Whose duty it is. Only that agent's steps count for `requires` and `forbids`."""
    requires: Match | None = None
    before: Match | None = None
    """Each of these steps needs a required one that ended before it began."""
    since_last: Match | None = None
    """Each of these steps needs a required one after it."""
    same: Same | None = None
    forbids: Match | None = None
    weight: Number = 1.0
    """What it adds to checkpoint coverage."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.requires is None) == (self.forbids is None):
            raise Invalid("a duty needs either `requires` or `forbids`", "Give one of them, as in requires: {tool: x}.")
        if self.before and self.since_last:
            raise Invalid("`before` and `since_last` cannot be combined", "Write them as two duties.")
        if self.forbids and self.trigger:
            raise Invalid("`forbids` holds for the whole episode", "Remove `before` and `since_last`.")
        if self.same and not self.trigger:
            raise Invalid("there is nothing to be the same as", "Add `before` or `since_last`.", ("same",))
        return self

    @cached_property
    def subject(self) -> Match:
        match = self.requires or self.forbids
        assert match is not None
        return match.by(self.role)

    @property
    def trigger(self) -> Match | None:
        return self.before or self.since_last

    @property
    def subject_and_trigger(self) -> list[Match]:
        return [self.subject, self.trigger] if self.trigger else [self.subject]

    @property
    def matches(self) -> list[Match]:
        """Its matches, and all that they hold."""
        return [part for match in self.subject_and_trigger for part in match.parts]


class OutcomeSource(Settings):
    attribute: Name
    """True, 1 or "pass" is a pass; a number between 0 and 1, or "partial", is partial; false, 0 or "fail" fails."""


class TrajectoryMatches(Settings):
    """What counts as what. Each key takes one match or a list of them."""

    error: AnyOf = Field(default_factory=lambda: (Match.model_validate({"tool": "*", "ok": False}),))
    validator: AnyOf = ()
    """A check of the work. One that is also an `error` has found a problem."""
    repair: AnyOf = ()
    """A step that mends a problem, if one is open."""
    escalation: AnyOf = ()
    artifact: AnyOf = ()
    claim: AnyOf = ()
    """Telling the user that the task succeeded."""


class Policy(Settings):
    """Duties to check in real traces."""

    episode: Name | None = None
    """The attribute or key that names the episode. By default the trace, the chat or the trajectory."""
    keys: dict[Annotated[str, AfterValidator(lambda key: check_known(key, "key", USUAL_KEYS))], Name] = Field(
        default_factory=dict
    )
    """Where a JSON Lines log of your own keeps each thing."""
    redaction: Redaction = Field(default_factory=Redaction)
    not_calls: Globs = ()
    """The names of spans, events and requested tools that look like calls and are none."""
    not_traces: Globs = ()
    """The names or paths of files in the audited folders that hold no traces."""
    may_be_absent: Globs = ()
    """Names and patterns of the duties that are right as they are written, even if the traces never show them."""
    one_turn_each: bool = False
    """No role takes a second turn in an episode, so a lost log cannot hide more steps of a role whose log ended."""
    outcome: OutcomeSource | None = None
    duties: Annotated[dict[Name, Duty], Field(max_length=100)] = Field(default_factory=dict)
    trajectory: TrajectoryMatches = Field(default_factory=TrajectoryMatches)

    @property
    def matches(self) -> list[Match]:
        of_duties = [match for duty in self.duties.values() for match in duty.matches]
        return [*of_duties, *(part for _, matches in self.trajectory for match in matches for part in match.parts)]

    @property
    def attributes(self) -> frozenset[str]:
        """The attributes that the policy reads."""
        return self.matched_attributes.union([self.outcome.attribute] if self.outcome else [])

    @property
    def matched_attributes(self) -> frozenset[str]:
        return frozenset(key for match in self.matches for key in match.attribute)


def _document_of(source: PolicySource) -> Document:
    if isinstance(source, Mapping):
        return Document("policy", data=plain_data(source))
    path = find_file(source, "policy")
    return read_yaml(path, str(source) if Path(source) == path else path.name)


def load_policy(source: PolicySource | Policy | None) -> Policy:
    """Read and validate the input. Raise InputError with every problem found."""
    if isinstance(source, Policy):
        return source
    document = _document_of({} if source is None else source)
    policy, problems = validate(Policy, document.data, document)
    if policy is None or document.problems:
        raise document.fail(problems)
    return policy
