"""Signs that the traces are cut into episodes wrongly, or that their clock is wrong. Each gets a warning."""

import math
from array import array
from dataclasses import replace
from itertools import pairwise

import msgspec
import numpy as np

from logwitness.auditor.fields.evidence import Finding
from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.findings import judge
from logwitness.auditor.readers import remedies
from logwitness.auditor.summary import BlindSpot, Summary
from logwitness.auditor.traces.steps import Step
from logwitness.base.errors import quote
from logwitness.base.record import END, MESSAGE, TOOL, Record, body_of
from logwitness.base.text import count

_SKEW_S = 0.001


class Boundaries:
    def __init__(self) -> None:
        self._starts, self._ends = array("d"), array("d")
        self._lone_calls: list[tuple[str, float, float]] = []
        self._conversations: list[tuple[str, ...]] = []
        """The key, the id and the trace of each."""
        self._without_agents = 0
        self.skew_warning = ""
        self.spots: dict[str, BlindSpot] = {}

    def add(self, case: Case, records: list[Record]) -> None:
        if spans := [record for record in records if record.start and record.kind != END]:
            self._add_trace(case, spans)
        elif records and records[0].source < 0:
            self._check_clock(case)

    def take_in(self, later: "Boundaries") -> None:
        self._starts += later._starts
        self._ends += later._ends
        self._lone_calls += later._lone_calls
        self._conversations += later._conversations
        self._without_agents += later._without_agents
        self.skew_warning = self.skew_warning or later.skew_warning
        for duty, spot in later.spots.items():
            self.spots.setdefault(duty, spot)

    def report(self, summary: Summary) -> None:
        summary.warnings += filter(None, [self._conversation_warning(), self.skew_warning, self._lone_call_warning()])
        if self._without_agents and self._without_agents < summary.episodes and summary.duties:
            summary.warnings.append(
                f"With no agent, model call or tool call: {self._without_agents:,} of {summary.episodes:,} traces. "
                "Each counts as an episode, and so changes every share. Leave them out of the export."
            )
        for spot in self.spots.values():
            summary.add_blind_spot(spot)

    def _add_trace(self, case: Case, spans: list[Record]) -> None:
        name, start, end = case.episode.name, min(s.start or 0 for s in spans), max(s.time or 0 for s in spans)
        roots = [span for span in spans if span.parent is None]
        if len({span.id for span in roots}) == 1 and roots[0].kind == TOOL:
            self._lone_calls.append((name, start, end))
        else:
            self._starts.append(start)
            self._ends.append(end)
        has_signs = case.episode.holes or any(span.role or span.kind in (TOOL, MESSAGE) for span in spans)
        if not has_signs:
            self._without_agents += 1

        conversations = {tuple(body["conversation"]) for body in map(body_of, spans) if "conversation" in body}
        self._conversations += [(*conversation, name) for conversation in sorted(conversations)]
        self.skew_warning = self.skew_warning or _skew_warning(name, spans)

    def _conversation_warning(self) -> str:
        trace_of: dict[tuple[str, str], str] = {}
        for key, conversation, name in self._conversations:
            if (other := trace_of.setdefault((key, conversation), name)) != name:
                return (
                    f"Traces {other} and {name} share a {key}, and each was judged alone, so a step in one does not "
                    f"count for the other. To judge them as one episode, say `episode: {key}` in the policy."
                )
        return ""

    def _lone_call_warning(self) -> str:
        if not self._lone_calls or not self._starts:
            return ""
        order = np.argsort(self._starts)
        starts, latest_ends = np.asarray(self._starts)[order], np.maximum.accumulate(np.asarray(self._ends)[order])
        inside = [
            name
            for name, start, end in self._lone_calls
            if (earlier := int(np.searchsorted(starts, start, side="right"))) and latest_ends[earlier - 1] >= end
        ]
        if not inside:
            return ""
        traces = count(len(self._lone_calls) + len(self._starts), "trace")
        return (
            f"A call is a trace of its own, within the time of another trace: {len(inside):,} of {traces}, such as "
            f"{inside[0]}. It may be a step of that one, whose findings are then wrong. Pass the trace's context to "
            "the tool's thread or process, or join them with `episode` in the policy."
        )

    def _check_clock(self, case: Case) -> None:
        """Where the times go against the order of the lines, see whether that changes a finding."""
        moves = _moves_of_the_clock(case.episode.steps)
        if not any(move < 0 for move in moves):
            return
        # A file that lists the newest first all through has a sound clock, but its ties are the wrong way round.
        newest_first = sum(move < 0 for move in moves) > 1 and not any(move > 0 for move in moves)
        steps = map(_upside_down if newest_first else _untimed, case.episode.steps)
        by_line = replace(case.episode, steps=sorted(steps, key=lambda step: step.first))
        for name, duty in case.policy.duties.items():
            found = case.judgements[name].finding
            if not duty.trigger or found is Finding.UNKNOWN:
                continue
            if (other := judge(name, duty, by_line, strict=case.strict).finding) not in (found, Finding.UNKNOWN):
                warning = (
                    f"{name}: the clock steps back in episode {quote(case.episode.name)} of {case.episode.where}. "
                    f"It is {found.name.lower()} by the times, and {other.name.lower()} by the lines. {remedies.CLOCK}"
                )
                self.spots.setdefault(name, BlindSpot(name, warning))


def _skew_warning(episode: str, spans: list[Record]) -> str:
    starts = {body_of(span).get("span"): span.start or 0 for span in spans}
    for span in spans:
        if span.kind == TOOL and (span.start or 0) < starts.get(span.parent, -math.inf) - _SKEW_S:
            return (
                f"In {episode}, {span.name} starts before its parent, so the clocks disagree and the order of steps "
                "may be wrong. Synchronise the clocks, or seal the spans."
            )
    return ""


def _moves_of_the_clock(steps: list[Step]) -> list[float]:
    """Give the time from each line of a file to the next."""
    timed = [step for step in steps if isinstance(step.lane, int) and math.isfinite(step.end) and not step.lost]
    timed.sort(key=lambda step: (step.lane, step.last))
    return [later.end - one.end for one, later in pairwise(timed) if one.lane == later.lane]


def _untimed(step: Step) -> Step:
    return msgspec.structs.replace(step, start=-math.inf, end=math.inf)


def _upside_down(step: Step) -> Step:
    return msgspec.structs.replace(step, first=-step.last, last=-step.first)
