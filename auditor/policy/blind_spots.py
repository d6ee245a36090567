"""Names that a policy uses and the traces never show.

A misspelt name would otherwise pass for a duty that never applies, or that everyone skips or keeps.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from logwitness.auditor.policy.patterns import glob_test
from logwitness.auditor.policy.settings import Duty, Policy
from logwitness.auditor.traces.steps import Step
from logwitness.base.errors import quote, suggest
from logwitness.base.record import TOOL

_MOST_ARGUMENTS = 1000
_ALIKE = 0.9


class _Wanted(NamedTuple):
    noun: str
    globs: tuple[str, ...]
    seen: Collection[str]


class NamesSeen:
    """The tools, arguments and agents of the steps that survived."""

    def __init__(self, policy: Policy) -> None:
        self.tools: Counter[str] = Counter()
        self.agents: Counter[str] = Counter()
        self._arguments: dict[str, set[str]] = defaultdict(set)
        self._policy_reads_arguments = any(match.args for match in policy.matches)

    def add(self, steps: list[Step]) -> None:
        self.tools.update([step.name for step in steps if step.kind == TOOL])
        self.agents.update([step.role for step in steps if step.role])
        if self._policy_reads_arguments:
            for step in steps:
                if step.args is not None and len(self._arguments[step.name]) < _MOST_ARGUMENTS:
                    self._arguments[step.name].update(step.args)

    def first_missing(self, duty: Duty) -> str | None:
        """Say in words which name of the duty never occurs, if any."""
        for noun, globs, seen in self._wanted_by(duty):
            if globs and not any(map(glob_test(globs), seen)):
                hint = suggest(globs[0], seen) if seen else f"The traces show no {noun} at all."
                return f"the {noun} {quote(', '.join(globs))} never occurs in these traces. {hint}"
        return None

    def _wanted_by(self, duty: Duty) -> Iterator[_Wanted]:
        for match in filter(None, (duty.subject, duty.trigger)):
            # A forbidden tool need not occur, but one that is spelt nearly the same is surely the one that was meant.
            if match is not duty.subject or duty.requires or self._has_lookalike(match.tool):
                yield _Wanted("tool", match.tool, self.tools)
            called = [keys for tool, keys in self._arguments.items() if not match.tool or glob_test(match.tool)(tool)]
            for path in match.args if called else ():
                spellings = (path, path.partition(".")[0]) if "." in path else (path,)
                yield _Wanted("argument", spellings, sorted(set().union(*called)))
        yield _Wanted("agent", duty.subject.role, self.agents)

    def _has_lookalike(self, globs: tuple[str, ...]) -> bool:
        seen = [tool.lower() for tool in self.tools]
        close = any(get_close_matches(glob.lower(), seen, n=1, cutoff=_ALIKE) for glob in globs)
        return close or any(map(glob_test(globs, ignore_case=True), seen))
