"""Names and commands that a policy uses and the traces never show.

A misspelt name would otherwise pass for a duty that never applies, or that everyone skips or keeps.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from logwitness.auditor.policy.match import Match
from logwitness.auditor.policy.other_syntax import in_another_syntax
from logwitness.auditor.policy.patterns import Regex, glob_test
from logwitness.auditor.policy.settings import Duty, Policy
from logwitness.auditor.traces.steps import Step
from logwitness.base.errors import quote, suggest
from logwitness.base.record import EVENT, TOOL
from logwitness.base.spelling import close_names
from logwitness.base.text import listing

_ALIKE = 0.9
_NAMED = 4


class _Wanted(NamedTuple):
    noun: str
    globs: tuple[str, ...]
    seen: Collection[str]


class NamesSeen:
    """The tools, arguments and agents of the steps that survived."""

    def __init__(self, policy: Policy) -> None:
        self.tools: Counter[str] = Counter()
        self.agents: Counter[str] = Counter()
        self._lost_tools: set[str] = set()
        self._lost_agents: set[str] = set()
        """The tools and agents that a seal names, although the records are gone."""
        self._arguments: dict[str, set[str]] = defaultdict(set)
        self._policy_reads_arguments = any(match.args for match in policy.matches)
        self._redaction = policy.redaction
        self._events_wanted = [glob for match in policy.matches for glob in match.event]
        self._events: set[str] = set()
        """Only those that are spelt like one of the policy's, since an event's name may be any text."""
        needed = [match for duty in policy.duties.values() if duty.requires for match in duty.subject_and_trigger]
        self._commands_awaited = [each for match in needed for each in match.alternatives if each.shell]

    def add(self, steps: list[Step]) -> None:
        self.tools.update([step.name for step in steps if step.kind == TOOL])
        self.agents.update([step.role for step in steps if step.role])
        self._commands_awaited = [match for match in self._commands_awaited if not self._is_run(match, steps)]
        if self._events_wanted:
            names = {step.name for step in steps if step.kind == EVENT} - self._events
            self._events.update(name for name in names if close_names(name, self._events_wanted))
        if self._policy_reads_arguments:
            for step in steps:
                if step.args is not None:
                    self._arguments[step.name].update(step.args)

    def add_holes(self, holes: list[Step]) -> None:
        calls = [hole for hole in holes if hole.kind == TOOL and hole.name and not hole.doubtful]
        self._lost_tools.update(call.name for call in calls)
        self._lost_agents.update(call.role for call in calls if call.role)

    def take_in(self, later: "NamesSeen") -> None:
        self._lost_tools |= later._lost_tools
        self._lost_agents |= later._lost_agents
        self._events |= later._events
        self.tools += later.tools
        self.agents += later.agents
        for tool, keys in later._arguments.items():
            self._arguments[tool] |= keys
        self._commands_awaited = [match for match in self._commands_awaited if match in later._commands_awaited]

    def _is_run(self, match: Match, steps: list[Step]) -> bool:
        calls = (step for step in steps if match.by_name(step.kind, step.name, False))
        return any(fits for step in calls for _, _, fits in match.commands(step, self._redaction))

    def first_missing(self, duty: Duty) -> str | None:
        """Say in words which name or command of the duty never occurs, if any."""
        if mistake := next(filter(None, map(self._mistake_in, duty.subject_and_trigger)), None):
            return mistake
        missing = self._missing(duty.subject, is_forbidden=bool(duty.forbids))
        if missing is None and duty.trigger:
            missing = self._missing(duty.trigger, is_forbidden=False)
        return missing or _never_seen(_Wanted("agent", duty.subject.role, [*self.agents, *sorted(self._lost_agents)]))

    def _mistake_in(self, match: Match) -> str | None:
        """One bad pattern hides steps, however many beside it are right."""
        tools = tuple(glob for each in match.alternatives for glob in each.tool)
        events = tuple(glob for each in match.alternatives for glob in each.event)
        return (
            _misspelt(_Wanted("tool", tools, self.tools))
            or _misspelt(_Wanted("event", events, sorted(self._events)))
            or next(filter(None, map(in_another_syntax, match.alternatives)), None)
        )

    def _missing(self, match: Match, *, is_forbidden: bool) -> str | None:
        if missing := next(filter(None, map(_never_seen, self._wanted_by(match, is_forbidden))), None):
            return missing
        if any(match is each for each in self._commands_awaited):
            named = [each for pattern in match.shell for each in pattern.runs or pattern.with_ or pattern.writes]
            return (
                f"no command in these traces is seen to match {listing(list(map(quote, named)), 'or', most=_NAMED)}. "
                "If the agent has another command for it, add that under `shell` in the policy."
            )
        # Of several ways to do a thing, one is enough. Of several that are forbidden, none may be misspelt.
        inner = [self._missing(each, is_forbidden=is_forbidden) for each in match.any_of]
        return next(filter(None, inner), None) if is_forbidden or all(inner) else None

    def _wanted_by(self, match: Match, is_forbidden: bool) -> Iterator[_Wanted]:
        # A forbidden tool need not occur, but one that is spelt nearly the same is surely the one that was meant.
        if not is_forbidden or self._has_lookalike(match.tool):
            yield _Wanted("tool", match.tool, [*self.tools, *sorted(self._lost_tools)])
        called = [keys for tool, keys in self._arguments.items() if not match.tool or glob_test(match.tool)(tool)]
        for path in match.args if called else ():
            spellings = (path, path.partition(".")[0]) if "." in path else (path,)
            yield _Wanted("argument", spellings, sorted(set().union(*called)))

    def _has_lookalike(self, globs: tuple[str, ...]) -> bool:
        seen = [tool.lower() for tool in self.tools]
        close = any(get_close_matches(glob.lower(), seen, n=1, cutoff=_ALIKE) for glob in globs)
        return close or any(map(glob_test(globs, ignore_case=True), seen))


def _misspelt(wanted: _Wanted) -> str | None:
    """Find a name that never occurs, while another spelling of it does and is matched by nothing."""
    noun, globs, seen = wanted
    unmatched = [name for name in seen if not glob_test(globs)(name)] if globs else []
    for glob in globs:
        if not isinstance(glob, Regex) and close_names(glob, unmatched) and not any(map(glob_test((glob,)), seen)):
            return _never_seen(_Wanted(noun, (glob,), unmatched))
    return None


def _never_seen(wanted: _Wanted) -> str | None:
    noun, globs, seen = wanted
    if not globs or any(map(glob_test(globs), seen)):
        return None
    hint = suggest(globs[0], seen) if seen else f"The traces show no {noun} at all."
    return f"the {noun} {listing(list(map(quote, globs)), 'or')} never occurs in these traces. {hint}"
