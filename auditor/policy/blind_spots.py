"""Names and commands that a policy uses and the traces never show.

A misspelt name would otherwise pass for a duty that never applies, or that everyone skips or keeps.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from logwitness.auditor.policy.match import Match
from logwitness.auditor.policy.names import SPEAKERS, may_be_meant
from logwitness.auditor.policy.names_seen import NamesSeen
from logwitness.auditor.policy.other_syntax import in_another_syntax
from logwitness.auditor.policy.patterns import glob_test
from logwitness.auditor.policy.settings import Duty
from logwitness.base.errors import quote, suggest
from logwitness.base.spelling import close_names
from logwitness.base.text import listing

_NAMED = 4
_IF_RIGHT = "If the policy has it right, list the name under `may_be_absent`."


class _Wanted(NamedTuple):
    noun: str
    globs: tuple[str, ...]
    seen: Collection[str]


def first_blind_spot(duty: Duty, seen: NamesSeen, may_be_absent: Collection[str]) -> str | None:
    """Say in words which name or command of the duty never occurs, if any."""
    return next(_Search(seen, frozenset(map(str, may_be_absent))).in_duty(duty), None)


class _Search(NamedTuple):
    seen: NamesSeen
    may_be_absent: Collection[str]

    def in_duty(self, duty: Duty) -> Iterator[str]:
        for check in (self._mistakes_in, self._missing):
            yield from check(duty.subject, is_forbidden=bool(duty.forbids))
            if duty.trigger:
                yield from check(duty.trigger, is_forbidden=False)
        yield from self._never_seen(_Wanted("agent", duty.subject.role, self.seen.every_agent))
        if duty.same and duty.trigger:
            yield from self._missing_argument(duty.subject, duty.same.requires)
            yield from self._missing_argument(duty.trigger, duty.same.trigger)

    def _mistakes_in(self, match: Match, *, is_forbidden: bool) -> Iterator[str]:
        """One bad pattern hides steps, however many beside it are right."""
        seen, parts = self.seen, match.alternatives
        tools = tuple(glob for part in parts for glob in part.tool)
        events = tuple(glob for part in parts for glob in part.event)
        takers = tuple(glob for part in parts for glob in part.handoff)
        attributes = tuple(key for part in parts for key in part.attribute)
        keys = seen.arguments_of(())
        arguments = tuple(path if path in keys else path.partition(".")[0] for part in parts for path in part.args)

        for part in parts:
            yield from in_another_syntax(part, but=self.may_be_absent)
        yield from self._misspelt(_Wanted("tool", tools, seen.every_tool), loosely=is_forbidden)
        yield from self._misspelt(_Wanted("event", events, sorted(seen.events)))
        yield from self._misspelt(_Wanted("hand-off to", takers, sorted(seen.takers)))
        yield from self._misspelt(_Wanted("attribute", attributes, sorted(seen.attributes)))
        yield from self._misspelt(_Wanted("argument", arguments, keys))
        for path in (path for part in parts for path in part.args if path not in self.may_be_absent):
            yield from self._misspelt_within(path)
        for glob in self._absent(events, seen.events):
            if glob in seen.tools:
                yield f"{quote(glob)} is a tool in these traces, and no event. Write `tool` in place of `event`."
        for glob in (glob for part in parts for glob in part.speaker):
            yield from self._never_seen(_Wanted("speaker", (glob,), [*SPEAKERS, *sorted(seen.speakers)]))
        for part in parts:
            if part.unless:
                yield from self._mistakes_in(part.unless, is_forbidden=False)

    def _missing(self, match: Match, *, is_forbidden: bool) -> Iterator[str]:
        if not is_forbidden:
            yield from self._never_seen(_Wanted("tool", match.tool, self.seen.every_tool))
        for path in match.args:
            yield from self._missing_argument(match, path)
        named = [str(each) for pattern in match.shell for each in pattern.runs or pattern.with_ or pattern.writes]
        if self.seen.awaits_command_of(match) and not any(each in self.may_be_absent for each in named):
            yield (
                f"no command in these traces is seen to match {listing(list(map(quote, named)), 'or', most=_NAMED)}. "
                "If the agent has another command for it, add that under `shell` in the policy."
            )
        # Of several ways to do a thing, one is enough. Of several that are forbidden, none may be misspelt.
        inner = [next(self._missing(each, is_forbidden=is_forbidden), None) for each in match.any_of]
        if is_forbidden or all(inner):
            yield from filter(None, inner)

    def _missing_argument(self, match: Match, path: str) -> Iterator[str]:
        if self.seen.shows_arguments_of(match.tool):
            spellings = (path, path.partition(".")[0]) if "." in path else (path,)
            yield from self._never_seen(_Wanted("argument", spellings, self.seen.arguments_of(match.tool)))

    def _absent(self, globs: tuple[str, ...], seen: Collection[str]) -> list[str]:
        return [
            glob for glob in globs if str(glob) not in self.may_be_absent and not any(map(glob_test((glob,)), seen))
        ]

    def _misspelt(self, wanted: _Wanted, *, loosely: bool = False) -> Iterator[str]:
        """Find the names that never occur, while one like them does and is matched by nothing."""
        noun, globs, seen = wanted
        for glob in self._absent(globs, seen):
            unmatched = [name for name in seen if not glob_test(globs)(name)]
            if alike := [name for name in unmatched if may_be_meant(glob, name, loosely=loosely)]:
                meant = listing(list(map(quote, alike)), "or", most=_NAMED)
                yield f"the {noun} {quote(glob)} never occurs in these traces. Did you mean {meant}? {_IF_RIGHT}"

    def _misspelt_within(self, path: str) -> Iterator[str]:
        """Check the last key of a dotted path against the keys that occur in its place."""
        outer, _, key = path.rpartition(".")
        keys = sorted(self.seen.keys_within.get(outer, ()))
        if key not in keys and (alike := close_names(key, keys)):
            meant = quote(f"{outer}.{alike[0]}")
            yield f"the argument {quote(path)} never occurs in these traces. Did you mean {meant}? {_IF_RIGHT}"

    def _never_seen(self, wanted: _Wanted) -> Iterator[str]:
        noun, globs, seen = wanted
        if globs and len(self._absent(globs, seen)) == len(globs):
            hint = suggest(globs[0], seen) if seen else f"The traces show no {noun} at all."
            named = listing(list(map(quote, globs)), "or")
            yield f"the {noun} {named} never occurs in these traces. {hint} {_IF_RIGHT}"
