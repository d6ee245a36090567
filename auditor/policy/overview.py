"""Trajectory labels counted across episodes."""

from collections import Counter

import msgspec

from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.trajectory import LABELS, Labels

UNDETERMINED = "undetermined"
ALL_LABELS = ("outcome", "coverage", "onset", "evolution", "recovery", "evidence")


def determined(labels: Labels, name: str) -> bool:
    return len(getattr(labels, name) or ()) == 1


def had_problem(labels: Labels) -> bool:
    """Say whether it is certain that the episode had a problem."""
    return "none" not in labels.evolution


class Overview(msgspec.Struct):
    """Each count is of episodes in which the thing is certain."""

    labels: dict[str, dict[str, int]] = {}
    """For each label, how often it had each value, or was `undetermined`."""
    onsets: dict[str, int] = {}
    """How often each tool or event was where the first observable problem showed."""
    missed: dict[str, int] = {}
    """How often each checkpoint was missed."""
    problems: int = 0
    recoveries: dict[str, int] = {}
    """How the episodes with a problem recovered."""
    passed: int = 0
    passed_despite_problem: int = 0
    """The number that passed with an observed problem or a missed checkpoint."""

    def count(self, case: Case) -> None:
        labels, onset, missed = case.labels, case.onset, case.missed
        values = {
            name: str(getattr(labels, name)[0]) if determined(labels, name) else UNDETERMINED for name in ALL_LABELS
        }
        for name, value in values.items():
            _add(self.labels.setdefault(name, {}), [value])
        _add(self.onsets, [onset.title] if onset else [])
        _add(self.missed, missed)
        if had_problem(labels):
            self.problems += 1
            _add(self.recoveries, [values["recovery"]])
        if labels.outcome == ["pass"]:
            self.passed += 1
            if had_problem(labels) or missed:
                self.passed_despite_problem += 1

    def in_order(self) -> "Overview":
        return self + Overview()

    def __add__(self, other: "Overview") -> "Overview":
        """Add the counts, and put each table in order: labels by their scale, and the rest by count."""

        def merged(ours: dict[str, int], theirs: dict[str, int], scale: tuple[str, ...] = ()) -> dict[str, int]:
            counts, order = Counter(ours) + Counter(theirs), {value: rank for rank, value in enumerate(scale)}
            return dict(sorted(counts.items(), key=lambda item: (order.get(item[0], len(order)), -item[1], item[0])))

        return Overview(
            {
                name: merged(self.labels.get(name, {}), other.labels.get(name, {}), LABELS.get(name, ()))
                for name in ALL_LABELS
            },
            merged(self.onsets, other.onsets),
            merged(self.missed, other.missed),
            self.problems + other.problems,
            merged(self.recoveries, other.recoveries, LABELS["recovery"]),
            self.passed + other.passed,
            self.passed_despite_problem + other.passed_despite_problem,
        )


def _add(counts: dict[str, int], keys: list[str]) -> None:
    for key in keys:
        counts[key] = counts.get(key, 0) + 1
