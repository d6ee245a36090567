"""Episodes judged by a policy, added up into a summary."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from difflib import get_close_matches

import numpy as np

from logwitness.auditor.policy.case import Case, why_unknown
from logwitness.auditor.policy.match import glob_test
from logwitness.auditor.policy.overview import Overview
from logwitness.auditor.policy.settings import Duty, Policy
from logwitness.auditor.rules import Verdict
from logwitness.auditor.summary import Summary, summarize
from logwitness.base.errors import quote, suggest
from logwitness.base.jsonlines import KEPT_EXAMPLES
from logwitness.base.record import TOOL

MAX_QUEUE = 1000
_NAMED_EPISODES = 5
_ALIKE = 0.9


class Tally:
    """Keeps a few bytes an episode."""

    def __init__(self, policy: Policy, listeners: Sequence[Callable[[Case], object]] = ()) -> None:
        self.policy, self.listeners = policy, listeners
        self.episodes = self.records = self.sealed = self.with_holes = 0
        self.arguments: dict[str, set[str]] = defaultdict(set)
        self.findings, self.verdicts = bytearray(), bytearray()
        self.tools: Counter[str] = Counter()
        self.agents: Counter[str] = Counter()
        self.bases: dict[str, Counter[str]] = {name: Counter() for name in policy.duties}
        self.signs: dict[str, str] = {}
        self.review: list[dict[str, str]] = []
        self.first: list[str] = []
        self._reads_arguments = any(match.args for match in policy.matches)
        self.overview = Overview()

    def add(self, case: Case) -> None:
        for listener in self.listeners:
            listener(case)
        episode, holes = case.episode, case.episode.holes
        survivors = [step for step in episode.steps if not step.lost] if holes else episode.steps
        self.episodes += 1
        self.first += [episode.name] * (len(self.first) < _NAMED_EPISODES)
        self.records += episode.records
        self.sealed += not episode.doubts and bool(episode.records)
        self.with_holes += bool(holes)
        for step in survivors if self._reads_arguments else ():
            if step.args is not None and len(self.arguments[step.name]) < MAX_QUEUE:
                self.arguments[step.name].update(step.args)
        self.tools.update([step.name for step in survivors if step.kind == TOOL])
        self.agents.update([step.role for step in survivors if step.role])
        if holes and len(self.signs) < KEPT_EXAMPLES:
            self.signs[episode.name] = holes[0].lost
        self.findings += bytes(case.findings)
        self.verdicts.append(Verdict[case.verdict.upper()])
        for name, judgement in case.judgements.items():
            if judgement.basis:
                self.bases[name][judgement.basis] += 1
            elif len(self.review) < MAX_QUEUE:
                self.review.append({"episode": episode.name, "duty": name, "why": why_unknown(judgement)})
        if self.policy.duties or "trajectory" in self.policy.model_fields_set:
            self.overview.count(case)

    def summary(self) -> Summary:
        duties = tuple(self.policy.duties)
        findings = np.frombuffer(self.findings, np.int8).reshape(self.episodes, len(duties))
        summary = summarize(duties, findings, {"triage": np.frombuffer(self.verdicts, np.int8)} if duties else {})
        summary.tools, summary.agents = _by_count(self.tools), _by_count(self.agents)
        summary.bases = {name: dict(sorted(bases.items())) for name, bases in self.bases.items()}
        summary.records, summary.sealed, summary.with_holes = self.records, self.sealed, self.with_holes
        summary.signs, summary.review, summary.first_episodes = self.signs, self.review, self.first
        summary.trajectory = self.overview + Overview() if self.overview.labels else None
        summary.never_seen = list(self._never_seen())
        summary.warnings = [*summary.never_seen]
        return summary

    def _never_seen(self) -> Iterator[str]:
        """A misspelt name would otherwise pass for a duty that never applies, or that everyone skips or keeps."""
        for name, duty in self.policy.duties.items():
            for what, globs, known in [] if self.bases[name]["receipt"] else self._names(duty):
                if globs and not any(map(glob_test(globs), known)):
                    hint = suggest(globs[0], known) if known else f"The traces show no {what} at all."
                    yield f"{name}: the {what} {quote(', '.join(globs))} never occurs in these traces. {hint}"
                    break

    def _has_lookalike(self, globs: tuple[str, ...]) -> bool:
        seen = [tool.lower() for tool in self.tools]
        close = any(get_close_matches(glob.lower(), seen, n=1, cutoff=_ALIKE) for glob in globs)
        return close or any(map(glob_test(globs, ignore_case=True), seen))

    def _names(self, duty: Duty) -> Iterator[tuple[str, tuple[str, ...], Collection[str]]]:
        for match in filter(None, (duty.subject, duty.trigger)):
            # A forbidden tool need not occur, but one that is spelt nearly the same is surely the one that was meant.
            if match is not duty.subject or duty.requires or self._has_lookalike(match.tool):
                yield "tool", match.tool, self.tools
            called = [keys for tool, keys in self.arguments.items() if not match.tool or glob_test(match.tool)(tool)]
            for path in match.args if called else ():
                yield "argument", (path, path.partition(".")[0])[: 1 + ("." in path)], sorted(set().union(*called))
        yield "agent", duty.subject.role, self.agents


def _by_count(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
