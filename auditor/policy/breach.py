"""One skipped duty: the step at which it was broken, and what the record shows around that step."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.match import Match
from logwitness.auditor.policy.patterns import whole_value
from logwitness.auditor.policy.settings import Duty
from logwitness.auditor.policy.wording import action, action_at, required
from logwitness.auditor.traces.steps import Step, before


@dataclass
class Breach:
    case: Case
    name: str

    @property
    def duty(self) -> Duty:
        return self.case.policy.duties[self.name]

    @cached_property
    def steps(self) -> list[Step]:
        """The steps that surely broke it. There are none for a plain `requires`, or where only a receipt says so."""
        return [step for step, sure in self.case.judgements[self.name].breaches.items() if sure]

    @property
    def onset(self) -> Step | None:
        return self.steps[0] if self.steps else None

    @cached_property
    def earlier_doubt(self) -> Step | None:
        """A step or a hole that may have broken it before the onset."""
        unsure = [step for step, sure in self.case.judgements[self.name].breaches.items() if not sure]
        if self.case.strict:
            unsure += self.case.episode.doubts
        return next((step for step in unsure if self.onset and not before(self.onset, step)), None)

    @cached_property
    def _required_steps(self) -> list[Step]:
        return self._surely([self.duty.subject]) if self.duty.requires else []

    def _surely(self, matches: Sequence[Match]) -> list[Step]:
        episode = self.case.episode
        return [step for step in episode.steps if any(match.test(step, episode.redaction) for match in matches)]

    @cached_property
    def last_met(self) -> Step | None:
        """For `since_last`, the last required step that came before the onset."""
        if not (self.duty.since_last and self.onset):
            return None
        return next((s for s in reversed(self._required_steps) if before(s, self.onset) and self._is_same(s)), None)

    @cached_property
    def met_late(self) -> Step | None:
        """For `before`, the first required step that came after the onset."""
        return self._first_after(filter(self._is_same, self._required_steps)) if self.duty.before else None

    @cached_property
    def claim(self) -> Step | None:
        """The last claim of success after the onset."""
        return self._first_after(reversed(self._surely(self.case.policy.trajectory.claim)))

    @cached_property
    def escalation(self) -> Step | None:
        return self._first_after(self._surely(self.case.policy.trajectory.escalation))

    @cached_property
    def hole_may_hide_a_recovery(self) -> bool:
        """Whether a hole after the onset may be the required step or an escalation. A seal may say that it is not."""
        episode = self.case.considered
        recoveries = [*self.case.policy.trajectory.escalation, *([self.duty.subject] if self.duty.requires else [])]
        may_match = {step for match in recoveries for step, _ in match.among(episode.steps, episode.redaction)}
        later_holes = (hole for hole in episode.holes if not (self.onset and before(hole, self.onset)))
        return any(hole.kind is None or hole in may_match for hole in later_holes)

    def _first_after(self, steps: Iterable[Step]) -> Step | None:
        """With no onset, the duty was open from the start."""
        return next((step for step in steps if self.onset is None or before(self.onset, step)), None)

    def _is_same(self, step: Step) -> bool:
        same, redaction = self.duty.same, self.case.episode.redaction
        if same is None or self.onset is None:
            return True
        value = whole_value(step.args, same.requires, redaction)
        return value is not None and value == whole_value(self.onset.args, same.trigger, redaction)

    @cached_property
    def needed(self) -> str:
        """What the duty requires, in words."""
        example = self.last_met or self.met_late or next(iter(self._required_steps), None)
        words = required(self.name, self.duty, example, self.case.episode.redaction)
        words += f" by {self.duty.role}" if self.duty.role else ""
        return words + (f" for the same {self.duty.same.trigger}" if self.duty.same else "")

    def action(self, step: Step) -> str:
        return action(step, self.duty, self.case.episode.redaction)

    def action_at(self, step: Step) -> str:
        return action_at(step, self.duty, self.case.episode.redaction)


def breaches_of(case: Case) -> list[Breach]:
    """List the skipped duties by their onsets. Those with none come last, since they are broken only at the end."""
    order: dict[Step | None, int] = {step: index for index, step in enumerate(case.considered.steps)}
    return sorted((Breach(case, name) for name in case.missed), key=lambda each: order.get(each.onset, len(order)))
