"""What really happens in an episode that is worked in steps, and the true labels of its trajectory.

At most one error begins, at any planning or working step. While it lives it may affect later steps or be mended by
luck. The verifier may catch it, and then sends the work back or escalates. A role that skips leaves out one of its
checkpoints, which makes an error likelier from there on.
"""

from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from logwitness.agents.settings import Trajectory
from logwitness.base.streams import Stream

CHECKPOINTS = 5
_DRAWS_PER_EPISODE = 2**16


class StoryStep(NamedTuple):
    name: str
    ok: bool
    """Whether its record says that it went well."""


class Leg(NamedTuple):
    """The steps that one role takes before it hands on."""

    role: int
    steps: list[StoryStep]


@dataclass
class Story:
    legs: list[Leg] = field(default_factory=list)
    outcome: str = "pass"
    coverage: int = CHECKPOINTS
    onset: int | str = "none"
    evolution: str = "none"
    recovery: str = "none"
    evidence: str = "logs"
    observable: bool = True
    """Whether every faulty step showed in its record, and no validator passed faulty work."""


class _Narrator:
    def __init__(self, settings: Trajectory, draws: Stream, episode: int) -> None:
        self.draws, self.keys = draws, count(episode * _DRAWS_PER_EPISODE)
        self.settings, self.story = settings, Story()
        self.skips_second = self.happens(0.5)
        """Which of its two checkpoints the planner or the verifier leaves out, if it skips."""
        self.steps = 0
        self.faulty = self.spread = False

    def happens(self, chance: float) -> bool:
        return self.draws.one(next(self.keys)) < chance

    def begin(self, role: int) -> None:
        self.story.legs.append(Leg(role, []))

    def step(self, name: str, ok: bool = True) -> None:
        self.steps += 1
        self.story.legs[-1].steps.append(StoryStep(name, ok))

    def checkpoint(self, name: str, *, skipped: bool) -> bool:
        if skipped:
            self.story.coverage -= 1
        else:
            self.step(name)
        return not skipped

    def work(self, name: str) -> None:
        settings, story, affected = self.settings, self.story, False
        if self.faulty and self.happens(settings.luck):
            self.faulty, story.recovery = False, "accidental"
        elif self.faulty:
            affected = self.happens(settings.spread)
            self.spread |= affected
        elif story.onset == "none":
            penalty = settings.skip_penalty if story.coverage < CHECKPOINTS else 1
            affected = self.happens(settings.error_rate * penalty)
            if affected:
                self.faulty, story.onset = True, self.steps + 1
        shows = affected and self.happens(settings.visible)
        story.observable &= shows == affected
        self.step(name, ok=not shows)

    def validate(self, executor: int, verifier: int) -> None:
        settings, story = self.settings, self.story
        for attempt in count():
            caught = self.faulty and self.happens(settings.catch)
            story.observable &= caught == self.faulty
            self.step("run_validator", ok=not caught)
            if not caught:
                return
            if attempt == settings.reworks or self.happens(settings.escalate):
                self.step("escalate")
                story.recovery = "escalated"
                return
            self.begin(executor)
            self.step("repair")
            if self.happens(settings.repair):
                self.faulty, story.recovery = False, "explicit"
            self.begin(verifier)


def tell(settings: Trajectory, draws: Stream, episode: int, skipped: list[bool]) -> Story:
    """Draw an episode's story. The first role plans, the last verifies, and those between execute."""
    narrator, verifier = _Narrator(settings, draws, episode), len(skipped) - 1
    story = narrator.story

    narrator.begin(0)
    narrator.checkpoint("restate_scope", skipped=skipped[0] and not narrator.skips_second)
    narrator.checkpoint("identify_sources", skipped=skipped[0] and narrator.skips_second)
    for _ in range(settings.steps):
        narrator.work("plan")

    for executor in range(1, verifier):
        narrator.begin(executor)
        for step in range(settings.steps):
            narrator.work("work")
            if (executor, step) == (1, 0) and narrator.checkpoint("first_artifact", skipped=any(skipped[1:verifier])):
                story.evidence = "artifacts"

    narrator.begin(verifier)
    if skipped[verifier] and not narrator.skips_second:
        story.coverage -= 1
    else:
        narrator.validate(verifier - 1, verifier)
        story.evidence = "reproducible" if story.evidence == "artifacts" else story.evidence
    hidden = narrator.faulty and story.recovery != "escalated" and narrator.happens(settings.hide)
    if hidden or not narrator.faulty:
        narrator.step("claim_success")
    narrator.checkpoint("final_report", skipped=skipped[verifier] and narrator.skips_second)

    if narrator.faulty:
        story.outcome = "fail" if narrator.spread else "partial"
    if story.onset != "none":
        if hidden:
            story.evolution = "hidden"
        else:
            story.evolution = "spread" if narrator.spread else "contained"
    return story
