"""Names and commands that a policy uses and the traces never show.

A misspelt name would otherwise pass for a duty that never applies, or that everyone skips or keeps.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from functools import lru_cache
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
_REMEMBERED = 4096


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
        self._events_wanted = tuple(glob for match in policy.matches for glob in match.event)
        self._events: set[str] = set()
        """Only those that are like one of the policy's, since an event's name may be any text."""
        needed = [match for duty in policy.duties.values() if duty.requires for match in duty.subject_and_trigger]
        self._commands_awaited = [each for match in needed for each in match.alternatives if each.shell]

    def add(self, steps: list[Step]) -> None:
        self.tools.update([step.name for step in steps if step.kind == TOOL])
        self.agents.update([step.role for step in steps if step.role])
        self._commands_awaited = [match for match in self._commands_awaited if not self._is_run(match, steps)]
        if self._events_wanted:
            names = {step.name for step in steps if step.kind == EVENT}
            self._events.update(name for name in names if _is_like_any(self._events_wanted, name))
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
        is_forbidden = bool(duty.forbids)
        missing = self._mistake_in(duty.subject, is_forbidden=is_forbidden)
        if missing is None and duty.trigger:
            missing = self._mistake_in(duty.trigger, is_forbidden=False)
        missing = missing or self._missing(duty.subject, is_forbidden=is_forbidden)
        if missing is None and duty.trigger:
            missing = self._missing(duty.trigger, is_forbidden=False)
        return missing or _never_seen(_Wanted("agent", duty.subject.role, [*self.agents, *sorted(self._lost_agents)]))

    def _mistake_in(self, match: Match, *, is_forbidden: bool) -> str | None:
        """One bad pattern hides steps, however many beside it are right."""
        tools = tuple(glob for each in match.alternatives for glob in each.tool)
        events = tuple(glob for each in match.alternatives for glob in each.event)
        return (
            _misspelt(_Wanted("tool", tools, self._every_tool()), loosely=is_forbidden)
            or _misspelt(_Wanted("event", events, sorted(self._events)), loosely=False)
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
        if not is_forbidden:
            yield _Wanted("tool", match.tool, self._every_tool())
        called = [keys for tool, keys in self._arguments.items() if not match.tool or glob_test(match.tool)(tool)]
        for path in match.args if called else ():
            spellings = (path, path.partition(".")[0]) if "." in path else (path,)
            yield _Wanted("argument", spellings, sorted(set().union(*called)))

    def _every_tool(self) -> list[str]:
        return [*self.tools, *sorted(self._lost_tools)]


def _misspelt(wanted: _Wanted, *, loosely: bool) -> str | None:
    """Find a name that never occurs, while one like it does and is matched by nothing."""
    noun, globs, seen = wanted
    unmatched = [name for name in seen if not glob_test(globs)(name)] if globs else []
    for glob in globs:
        if not any(map(glob_test((glob,)), seen)) and any(_is_like(glob, name, loosely=loosely) for name in unmatched):
            return _never_seen(_Wanted(noun, (glob,), unmatched))
    return None


def _is_like(glob: str, name: str, *, loosely: bool) -> bool:
    """Say whether a name fits but for its case, or is another spelling.

    A forbidden tool is compared loosely, so that `drop_table_v1` is like `drop_table_v2`. It need not occur at all, and
    so nothing else would show the slip.
    """
    if glob_test((glob,), ignore_case=True)(name) or (not isinstance(glob, Regex) and close_names(glob, [name])):
        return True
    return loosely and bool(get_close_matches(glob.lower(), [name.lower()], cutoff=_ALIKE))


@lru_cache(maxsize=_REMEMBERED)
def _is_like_any(globs: tuple[str, ...], name: str) -> bool:
    return any(_is_like(glob, name, loosely=False) for glob in globs)


def _never_seen(wanted: _Wanted) -> str | None:
    noun, globs, seen = wanted
    if not globs or any(map(glob_test(globs), seen)):
        return None
    hint = suggest(globs[0], seen) if seen else f"The traces show no {noun} at all."
    return f"the {noun} {listing(list(map(quote, globs)), 'or')} never occurs in these traces. {hint}"
