"""`--fail-on`: limits on the share of episodes with a skipped or an unknown duty."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from logwitness.auditor.summary import Summary
from logwitness.base.bound import Bound, parse_bound
from logwitness.base.errors import bad_input
from logwitness.base.text import count, printable
from logwitness.base.units import show_percent

_FINDINGS = ("skipped", "unknown")
_EXAMPLES = 5


class _Measure(NamedTuple):
    finding: str
    duty: str | None = None


@dataclass(frozen=True)
class AuditGate:
    finding: str
    duty: str | None
    """None stands for any duty."""
    bound: Bound

    def failure(self, summary: Summary) -> str | None:
        """Say why the gate fails, if it does. It also fails if it may have checked nothing."""
        failed, share = f"Failed on {self.bound.text}", summary.share(self.finding, self.duty)
        episodes = count(summary.episodes, "episode")
        if self.bound.holds(share):
            return f"{failed}: it is {show_percent(share)}% of {episodes}."
        share_with_unread = (share * summary.episodes + summary.unread) / (summary.episodes + summary.unread)
        if self.bound.holds(share_with_unread):
            return f"{failed}, counting each damaged line or file as an episode: {summary.unread:,}, beside {episodes}."
        for spot in summary.blind_spots:
            if self.covers(spot.duty):
                way_round = " Or gate the other duties by name." if spot.duty and len(summary.duties) > 1 else ""
                return f"{failed}, which cannot be trusted. {spot.warning}{way_round}"
        if not any(counts["done"] or counts["skipped"] for duty, counts in summary.duties.items() if self.covers(duty)):
            return f"{failed}: no duty was found done or skipped in any episode, so nothing was checked."
        return None

    def covers(self, duty: str | None) -> bool:
        return self.duty is None or duty is None or self.duty == duty


def parse_gates(texts: Iterable[str], duties: Iterable[str]) -> list[AuditGate]:
    of_any_duty = {finding: _Measure(finding) for finding in _FINDINGS}
    of_one_duty = {f"{duty}.{finding}": _Measure(finding, duty) for duty in duties for finding in _FINDINGS}
    measures = of_any_duty | of_one_duty
    bounds = [parse_bound(text, "--fail-on", measures, "skipped>5%", bare=True) for text in texts]
    for bound in bounds:
        if bound.text.endswith("1") and bound.limit == 1:
            remedy = f"For any episode at all, write {bound.name} alone. For a share, write 1% or 100%."
            raise bad_input(f"--fail-on {bound.text}", "the limit is a share, so 1 would mean every episode", remedy)
    if bounds and not of_one_duty:
        raise bad_input("--fail-on", "there are no duties to judge", "Give a --policy with `duties:`.")
    return [AuditGate(*measures[bound.name], bound) for bound in bounds]


def failures(gates: Iterable[AuditGate], summary: Summary) -> list[str]:
    return [why for gate in gates if (why := gate.failure(summary))]


def failure_report(texts: Iterable[str], summary: Summary) -> str:
    """Say which gates fail, and in which episodes to look. It is empty if none does."""
    lines = []
    for gate in parse_gates(texts, summary.duties):
        if why := gate.failure(summary):
            lines += [why, *(f"  {example}" for example in _examples(gate, summary))]
    return "\n".join(map(printable, lines))


def _examples(gate: AuditGate, summary: Summary) -> list[str]:
    if gate.finding == "skipped":
        skips = summary.first_skips.items()
        return [f"{duty} was skipped in {', '.join(episodes)}" for duty, episodes in skips if gate.covers(duty)]
    unknown = [item for item in summary.review if gate.covers(item["duty"])][:_EXAMPLES]
    return ["{duty} is unknown in {episode}: {why}. {remedy}".format_map(item) for item in unknown]
