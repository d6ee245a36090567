"""The names that the traces show, gathered so that a policy's own can be checked against them."""

from collections import Counter, defaultdict
from functools import lru_cache

from logwitness.auditor.policy.match import Match
from logwitness.auditor.policy.names import may_be_meant
from logwitness.auditor.policy.patterns import glob_test
from logwitness.auditor.policy.settings import Policy
from logwitness.auditor.readers.values import dig
from logwitness.auditor.traces.steps import Step
from logwitness.base.record import EVENT, HANDOFF, MESSAGE, TOOL

_REMEMBERED = 4096


class NamesSeen:
    """Beyond tools and agents, it gathers only the kinds of name that the policy uses."""

    def __init__(self, policy: Policy) -> None:
        self.tools: Counter[str] = Counter()
        self.agents: Counter[str] = Counter()
        self._lost_tools: set[str] = set()
        self._lost_agents: set[str] = set()
        """The tools and agents that a seal names, although the records are gone."""
        self._arguments: dict[str, set[str]] = defaultdict(set)
        self.speakers: set[str] = set()
        self.takers: set[str] = set()
        """Those to whom work was handed."""
        self.attributes: set[str] = set()
        self.events: set[str] = set()
        """Only those that are like one of the policy's, since an event's name may be any text."""

        matches, duties = policy.matches, policy.duties.values()
        paths = [path for match in matches for path in match.args if "." in path]
        self.keys_within = {path.rpartition(".")[0]: set[str]() for path in paths}
        """The keys of each argument that a dotted path of the policy leads into."""
        self._reads_arguments = any(match.args for match in matches) or any(duty.same for duty in duties)
        self._reads_speakers = any(match.speaker for match in matches)
        self._reads_takers = any(match.handoff for match in matches)
        self._reads_attributes = bool(policy.matched_attributes)
        self._events_wanted = tuple(glob for match in matches for glob in match.event)
        self._redaction = policy.redaction
        needed = [match for duty in duties if duty.requires for match in duty.subject_and_trigger]
        self._commands_awaited = [each for match in needed for each in match.alternatives if each.shell]

    def add(self, steps: list[Step]) -> None:
        self.tools.update([step.name for step in steps if step.kind == TOOL])
        self.agents.update([step.role for step in steps if step.role])
        self._commands_awaited = [match for match in self._commands_awaited if not self._is_run(match, steps)]
        if self._events_wanted:
            names = {step.name for step in steps if step.kind == EVENT}
            self.events.update(name for name in names if _may_be_one_of(self._events_wanted, name))
        if self._reads_speakers:
            self.speakers.update([step.name for step in steps if step.kind == MESSAGE and step.name])
        if self._reads_takers:
            self.takers.update([step.name for step in steps if step.kind == HANDOFF])
        if self._reads_attributes:
            self.attributes.update(*[step.attributes for step in steps if step.attributes])
        if self._reads_arguments:
            for step in steps:
                if step.args is not None:
                    self._arguments[step.name].update(step.args)
                    for outer, keys in self.keys_within.items():
                        if isinstance(inner := dig(step.args, outer), dict):
                            keys.update(inner)

    def add_holes(self, holes: list[Step]) -> None:
        calls = [hole for hole in holes if hole.kind == TOOL and hole.name and not hole.doubtful]
        self._lost_tools.update(call.name for call in calls)
        self._lost_agents.update(call.role for call in calls if call.role)

    def take_in(self, later: "NamesSeen") -> None:
        self.tools += later.tools
        self.agents += later.agents
        self._lost_tools |= later._lost_tools
        self._lost_agents |= later._lost_agents
        self.speakers |= later.speakers
        self.takers |= later.takers
        self.attributes |= later.attributes
        self.events |= later.events
        for outer, keys in later.keys_within.items():
            self.keys_within[outer] |= keys
        for tool, keys in later._arguments.items():
            self._arguments[tool] |= keys
        self._commands_awaited = [match for match in self._commands_awaited if match in later._commands_awaited]

    @property
    def every_tool(self) -> list[str]:
        return list(dict.fromkeys([*self.tools, *sorted(self._lost_tools)]))

    @property
    def every_agent(self) -> list[str]:
        return [*self.agents, *sorted(self._lost_agents)]

    def shows_arguments_of(self, tools: tuple[str, ...]) -> bool:
        return bool(self._keys_by_tool(tools))

    def arguments_of(self, tools: tuple[str, ...]) -> list[str]:
        """List the arguments of the tools that fit these globs, or of all tools if there are none."""
        return sorted(set().union(*self._keys_by_tool(tools)))

    def awaits_command_of(self, match: Match) -> bool:
        """Say whether a duty needs a command that fits the match, and none does."""
        return any(match is each for each in self._commands_awaited)

    def _keys_by_tool(self, tools: tuple[str, ...]) -> list[set[str]]:
        return [keys for tool, keys in self._arguments.items() if not tools or glob_test(tools)(tool)]

    def _is_run(self, match: Match, steps: list[Step]) -> bool:
        calls = (step for step in steps if match.by_name(step.kind, step.name, False))
        return any(fits for step in calls for _, _, fits in match.commands(step, self._redaction))


@lru_cache(maxsize=_REMEMBERED)
def _may_be_one_of(globs: tuple[str, ...], name: str) -> bool:
    return any(may_be_meant(glob, name) for glob in globs)
