"""Episodes judged by a policy, added up as they come. It keeps a few bytes for each."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from logwitness.auditor.fields.evidence import Small
from logwitness.auditor.policy.blind_spots import first_blind_spot
from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.names_seen import NamesSeen
from logwitness.auditor.policy.overview import Overview
from logwitness.auditor.policy.settings import Policy
from logwitness.auditor.summary import BlindSpot, Summary, summarize
from logwitness.base.jsonlines import KEPT_EXAMPLES

MAX_QUEUE = 1000
_NAMED_EPISODES = 5

Listener = Callable[[Case], object]


class Tally:
    def __init__(self, policy: Policy, listeners: Sequence[Listener] = ()) -> None:
        self.policy, self.listeners = policy, listeners
        self.episodes = 0
        self._records = self._sealed = self._with_holes = 0
        self._findings, self._verdicts = bytearray(), bytearray()
        self._names = NamesSeen(policy)
        self._bases: dict[str, Counter[str]] = {name: Counter() for name in policy.duties}
        self._signs: dict[str, str] = {}
        self._review: list[dict[str, str]] = []
        self._first_episodes: list[str] = []
        self._first_skips: dict[str, list[str]] = {}
        self._overview = Overview()

    def add(self, case: Case) -> None:
        for listener in self.listeners:
            listener(case)
        episode, holes = case.episode, case.episode.holes
        self.episodes += 1
        self._records += episode.records
        if len(self._first_episodes) < _NAMED_EPISODES:
            self._first_episodes.append(episode.name)
        if episode.records and not episode.doubts:
            self._sealed += 1
        if holes:
            self._with_holes += 1
            self._names.add_holes(holes)
            if len(self._signs) < KEPT_EXAMPLES:
                self._signs[episode.name] = holes[0].lost
        self._names.add([step for step in episode.steps if step.is_recorded])

        self._findings += bytes(case.findings)
        self._verdicts.append(case.verdict)
        for name, judgement in case.judgements.items():
            if judgement.basis:
                self._bases[name][judgement.basis] += 1
            elif len(self._review) < MAX_QUEUE:
                self._review.append({"episode": episode.name, "duty": name, **case.reason(name)})
        for name in case.missed:
            if len(episodes := self._first_skips.setdefault(name, [])) < _NAMED_EPISODES:
                episodes.append(episode.name)
        if self.policy.duties or "trajectory" in self.policy.model_fields_set:
            self._overview.count(case)

    def take_in(self, later: "Tally") -> None:
        """Add what another process has counted, as if its episodes had come after these."""
        self.episodes += later.episodes
        self._records += later._records
        self._sealed += later._sealed
        self._with_holes += later._with_holes
        self._findings += later._findings
        self._verdicts += later._verdicts
        self._names.take_in(later._names)
        for name, bases in later._bases.items():
            self._bases[name] += bases
        self._signs = dict(islice((self._signs | later._signs).items(), KEPT_EXAMPLES))
        self._review += later._review[: MAX_QUEUE - len(self._review)]
        self._first_episodes = [*self._first_episodes, *later._first_episodes][:_NAMED_EPISODES]
        for name, episodes in later._first_skips.items():
            self._first_skips[name] = [*self._first_skips.get(name, []), *episodes][:_NAMED_EPISODES]
        if later._overview.labels:
            self._overview += later._overview

    @property
    def findings(self) -> dict[str, Small]:
        """For each duty, its finding in each episode."""
        table = np.frombuffer(self._findings, np.int8).reshape(self.episodes, len(self.policy.duties))
        return dict(zip(self.policy.duties, table.T, strict=True))

    @property
    def tools(self) -> dict[str, int]:
        return _by_count(self._names.tools)

    @property
    def trajectory(self) -> Overview | None:
        return self._overview.in_order() if self._overview.labels else None

    def summary(self) -> Summary:
        verdicts = {"triage": np.frombuffer(self._verdicts, np.int8)} if self.policy.duties else {}
        summary = summarize(self.episodes, self.findings, verdicts)
        summary.tools, summary.agents, summary.trajectory = self.tools, _by_count(self._names.agents), self.trajectory
        summary.bases = {name: dict(sorted(bases.items())) for name, bases in self._bases.items()}
        summary.records, summary.sealed, summary.with_holes = self._records, self._sealed, self._with_holes
        summary.signs, summary.review, summary.first_episodes = self._signs, self._review, self._first_episodes
        summary.first_skips = {
            name: self._first_skips[name] for name in self.policy.duties if name in self._first_skips
        }
        for name, duty in self.policy.duties.items():
            # A receipt shows that the duty is real, even if the log that would show its steps is gone.
            if self._bases[name]["receipt"]:
                continue
            if missing := first_blind_spot(duty, self._names, self.policy.may_be_absent):
                summary.add_blind_spot(BlindSpot(name, f"{name}: {missing}"))
        return summary


def _by_count(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
