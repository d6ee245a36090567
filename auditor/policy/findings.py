"""One duty judged on one episode. Every hole is tried as whatever it could have been."""

from dataclasses import dataclass, field, replace
from typing import Literal

from logwitness.auditor.fields.evidence import Finding
from logwitness.auditor.maybe import Maybe
from logwitness.auditor.policy.candidates import Candidates
from logwitness.auditor.policy.settings import Duty
from logwitness.auditor.readers.redaction import Redaction
from logwitness.auditor.traces.episode import Episode
from logwitness.auditor.traces.steps import Step
from logwitness.base.record import RECEIPT

DONE, SKIPPED, UNKNOWN, NOT_APPLICABLE = Finding

Basis = Literal["seen", "proven", "assumed", "receipt"]
"""A finding rests on a step that was seen, on a record that is proven or assumed complete, or on a receipt."""


@dataclass
class Judgement:
    possible: frozenset[Finding]
    steps: list[Step]
    """The steps that decide it, or that leave it open."""
    basis: Basis | None = None
    breaches: dict[Step, Maybe] = field(default_factory=dict)
    """The steps that broke the duty, or may have."""
    note: str = ""

    @property
    def finding(self) -> Finding:
        return next(iter(self.possible)) if len(self.possible) == 1 else UNKNOWN


def judge(name: str, duty: Duty, episode: Episode, *, strict: bool = False) -> Judgement:
    judgement = _from_steps(duty, episode.steps, episode.redaction)
    if judgement.finding is not UNKNOWN and judgement.basis is None:
        judgement.basis = "proven"
        if episode.doubts:
            judgement = _despite_doubts(duty, episode, judgement, strict=strict)
    return _with_receipts(name, duty, episode, judgement, strict=strict)


def _despite_doubts(duty: Duty, episode: Episode, judgement: Judgement, *, strict: bool) -> Judgement:
    """A finding that an unnoticed loss could overturn is only assumed, or with `strict` unknown."""
    if episode.doubts[0].lane is None and not strict:  # The loss could be anywhere, so there is no need to try it.
        return replace(judgement, basis="assumed")
    doubted = _from_steps(duty, episode.doubted().steps, episode.redaction)
    if doubted.finding is not UNKNOWN:
        return judgement
    return doubted if strict else replace(judgement, basis="assumed")


def _from_steps(duty: Duty, steps: list[Step], redaction: Redaction) -> Judgement:
    triggers = duty.trigger.among(steps, redaction) if duty.trigger else []
    if duty.trigger and not triggers:
        return Judgement(frozenset([NOT_APPLICABLE]), [])
    subjects = duty.subject.among(steps, redaction)
    if triggers:
        return _for_each_trigger(Candidates(duty, subjects, redaction), triggers)
    if_seen, if_absent = (SKIPPED, DONE) if duty.forbids else (DONE, SKIPPED)
    breaches = dict(subjects) if duty.forbids else {}
    if seen := [step for step, sure in subjects if sure]:
        return Judgement(frozenset([if_seen]), seen, "seen", breaches)
    return Judgement(
        frozenset([if_absent, if_seen] if subjects else [if_absent]), [s for s, _ in subjects], None, breaches
    )


def _for_each_trigger(subjects: Candidates, triggers: list[tuple[Step, Maybe]]) -> Judgement:
    possible = set() if any(sure for _, sure in triggers) else {NOT_APPLICABLE}
    met: list[Step] = []
    open_: list[Step] = []
    breaches: dict[Step, Maybe] = {}
    for trigger, sure in triggers:
        candidates = []
        for step, answer in subjects.serving(trigger):
            if answer:
                if sure:
                    met += [step, trigger]
                else:
                    open_.append(trigger)
                break
            candidates.append(step)
        else:
            breaches[trigger] = None if candidates else sure
            open_ += [trigger, *candidates]
    if broken := [step for step, sure in breaches.items() if sure]:
        return Judgement(frozenset([SKIPPED]), broken, None, breaches)
    possible |= {DONE, SKIPPED} if breaches else {DONE}
    return Judgement(frozenset(possible), list(dict.fromkeys(met if len(possible) == 1 else open_)), None, breaches)


def _final_word(duty: Duty) -> Finding | None:
    """Give the finding, if there is one, that holds for the episode once it holds for any one turn."""
    return None if duty.trigger else SKIPPED if duty.forbids else DONE


def _speak_of_every_turn(name: str, duty: Duty, episode: Episode, *, strict: bool) -> bool:
    if strict and episode.may_hide_turns:
        return False
    return episode.ties is None or episode.ties.receipts_cover(name, duty.role)


def _with_receipts(name: str, duty: Duty, episode: Episode, judgement: Judgement, *, strict: bool) -> Judgement:
    """Take receipts into account. Another role's word decides only what the steps leave open."""
    receipts = [
        step
        for step in episode.steps
        if step.kind == RECEIPT and step.name == name and (duty.role is None or step.role != duty.role)
    ]
    words = {step.ok for step in receipts}
    if not receipts or words == {None}:
        return judgement
    told = frozenset(DONE if word else SKIPPED for word in words if word is not None)
    cover_all = told == {_final_word(duty)} or _speak_of_every_turn(name, duty, episode, strict=strict)
    if judgement.finding is UNKNOWN and len(words) == 1 and told <= judgement.possible and cover_all:
        return replace(judgement, possible=told, steps=receipts, basis="receipt")
    if judgement.basis == "assumed" and len(words) == 1 and told != judgement.possible:
        # If the role has no step at all, its log is gone. Otherwise one of the two is wrong, and a person must look.
        if cover_all and duty.role and all(step.role != duty.role for step in episode.steps):
            return Judgement(told, receipts, "receipt")
        return Judgement(
            told | judgement.possible, receipts, note="A receipt contradicts a log that may be incomplete."
        )
    if judgement.finding in (DONE, SKIPPED) and told != judgement.possible:
        return replace(judgement, note="A receipt says otherwise.")
    return judgement
