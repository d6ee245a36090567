"""The same roles, working in sealed steps. Work can be sent back, so a role may take several turns."""

import numpy as np
import simpy

from logwitness.agents.role import Role
from logwitness.agents.script import Episode, Workload
from logwitness.agents.team import Dispatcher, Outlet, Process, Team
from logwitness.agents.trajectory.story import Story
from logwitness.base.record import EVENT, TOOL
from logwitness.seal.stamping import RecordSealer, StepSealer


class StepwiseTeam(Team):
    def __init__(
        self, env: simpy.Environment, workload: Workload, outlet: Outlet, dispatcher: Dispatcher | None = None
    ) -> None:
        super().__init__(env, workload, outlet, dispatcher)
        self.skipped = workload.skipped(np.arange(workload.episodes))
        trajectory = workload.agents.trajectory
        sealer = StepSealer() if trajectory and trajectory.outlines else RecordSealer()
        self.sealed_roles = self.make_roles([sealer.stamp])
        """The roles again, with the logger that their steps go through."""

    def take_turn(self, role: Role, episode: Episode) -> Process:
        """The first turn begins the episode's story, which then says who comes next."""
        story = self.workload.story(episode.number, self.skipped[episode.number])
        return self.take_leg(episode, story, 0, role.ids.first_step)

    def take_leg(self, episode: Episode, story: Story, position: int, next_id: int) -> Process:
        leg = story.legs[position]
        role, sealed = self.roles[leg.role], self.sealed_roles[leg.role]
        turn, is_first_turn = episode.turns[leg.role], position == leg.role
        if self.dispatcher:
            yield from self.find_replica(self.dispatcher, role, episode)
        if is_first_turn:
            role.write_chatter(episode)
        for step in leg.steps:
            yield self.timeout(turn.work_s / len(leg.steps))
            call = sealed.record(episode, next_id, TOOL, step.name, turn.field_sizes[0])
            call.ok = step.ok
            sealed.log(call)
            next_id += 1
            if back_pressure := self.outlet.send():
                yield from self.wait_for(back_pressure, episode)
        if is_first_turn:
            self.report(role, episode)

        if position + 1 < len(story.legs):
            self.start(self.take_leg(episode, story, position + 1, next_id))
            return
        if self.dispatcher:
            yield from self.find_replica(self.dispatcher, self.first_role, episode)
        self.write_outcome(episode, story, next_id, turn.field_sizes[0])
        self.report_back(episode)

    def write_outcome(self, episode: Episode, story: Story, next_id: int, size: int) -> None:
        first_role = self.sealed_roles[self.first_role.index]
        outcome = first_role.record(episode, next_id, EVENT, "outcome", size)
        outcome.body = {"attributes": {"outcome": story.outcome}}
        first_role.log(outcome)
        first_role.close_seal(episode)
