"""For each trigger of a duty, the required steps that could serve it, found without trying them all."""

import heapq
import math
from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import repeat
from typing import NamedTuple

from logwitness.auditor.maybe import Maybe, every
from logwitness.auditor.policy.patterns import lacks, whole_value
from logwitness.auditor.policy.settings import Duty
from logwitness.auditor.readers.redaction import Redaction
from logwitness.auditor.traces.steps import Step, before
from logwitness.base.record import TOOL

ALL_ARE_TRIED_UP_TO = 32


class _Subject(NamedTuple):
    rank: int
    """Its place in the order in which they are tried."""
    step: Step
    matches: Maybe


class Candidates:
    def __init__(self, duty: Duty, subjects: list[tuple[Step, Maybe]], redaction: Redaction) -> None:
        self._duty, self._redaction = duty, redaction
        by_value: dict[str | None, list[_Subject]] = defaultdict(list)
        for rank, (step, matches) in enumerate(subjects if duty.before else reversed(subjects)):
            if duty.same is None:
                by_value[None].append(_Subject(rank, step, matches))
            elif not lacks(step.args, duty.same.requires, redaction):
                by_value[whole_value(step.args, duty.same.requires, redaction)].append(_Subject(rank, step, matches))
        self._all = self._shortlist(sorted(each for own in by_value.values() for each in own))
        self._by_value = {value: self._shortlist(own) for value, own in by_value.items()}

    def serving(self, trigger: Step) -> Iterator[tuple[Step, Maybe]]:
        """Yield each step that serves the trigger (True) or may (None)."""
        same, pools = self._duty.same, [(self._all, True if self._duty.same is None else None)]
        if same and (value := whole_value(trigger.args, same.trigger, self._redaction)) is not None:
            pools = [(self._by_value.get(value, []), True), (self._by_value.get(None, []), None)]
        for (_, step, matches), is_same in heapq.merge(*(zip(pool, repeat(sure)) for pool, sure in pools)):
            ordered = before(step, trigger) if self._duty.before else before(trigger, step)
            if step is trigger and step.kind == TOOL:
                ordered = self._serves_itself(step)
            if ordered is not False:
                yield step, every(matches, ordered, is_same)

    def _serves_itself(self, call: Step) -> Maybe:
        """One call may run both commands, as `sed -i ... && pytest` does."""
        assert self._duty.trigger
        required, triggers = (each.places(call, self._redaction) for each in (self._duty.subject, self._duty.trigger))
        if not required or not triggers:
            return False
        way = -1 if self._duty.before else 1
        surely = max((way * place for place, sure in required if sure), default=-math.inf)
        # A command that could not be read may be several, and so may serve itself.
        perhaps = max(way * place + (0 if sure else 0.5) for place, sure in required)
        if all(way * place < surely for place, _ in triggers):
            return True
        return False if any(sure and way * place >= perhaps for place, sure in triggers) else None

    def _shortlist(self, subjects: list[_Subject]) -> list[_Subject]:
        """Of many steps that are alike but for their place, keep the earliest, or for `since_last` the latest.

        If none of those is on the right side of a trigger, no other is. Two are kept, since one may be the trigger.
        """
        if len(subjects) <= ALL_ARE_TRIED_UP_TO:
            return subjects
        alike: dict[Hashable, list[_Subject]] = defaultdict(list)
        for subject in subjects:
            step = subject.step
            alike[step.lane, subject.matches, math.isinf(step.start), math.isinf(step.end)].append(subject)
        best = heapq.nsmallest if self._duty.before else heapq.nlargest
        kept: set[_Subject] = set()
        for own in alike.values():
            kept.update(own[:1])
            kept.update(best(2, own, key=lambda each: (each.step.end, each.step.start, each.step.last)))
            kept.update(best(2, own, key=lambda each: (each.step.start, each.step.end, each.step.first)))
            kept.update(best(2, own, key=lambda each: each.step.last))
            kept.update(best(2, own, key=lambda each: each.step.first))
        return sorted(kept)
