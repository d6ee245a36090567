"""The same roles, working in sealed steps. Work can be sent back, so a role may take several turns."""

import numpy as np
import simpy

from logwitness.agents.log import role_logger
from logwitness.agents.script import Turn, Workload
from logwitness.agents.team import Outlet, Steps, Team
from logwitness.agents.trajectory.story import Story
from logwitness.base.record import EVENT, TOOL
from logwitness.seal.stamping import RecordSealer


class StepwiseTeam(Team):
    def __init__(self, env: simpy.Environment, workload: Workload, outlet: Outlet) -> None:
        super().__init__(env, workload, outlet)
        self.workload, self.skippers = workload, workload.skippers(np.arange(workload.episodes))
        sealer = RecordSealer().stamp
        self.step_logs = [role_logger(role, outlet.pending.append, [sealer]).write for role in self.roles]

    def take_turn(self, role: int, episode: int, turns: tuple[Turn, ...]) -> Steps:
        story = self.workload.story(episode, int(self.skippers[episode]))
        return self.take_leg(0, episode, turns, story, episode * self.width + self.first_slots[-1])

    def take_leg(self, leg: int, episode: int, turns: tuple[Turn, ...], story: Story, number: int) -> Steps:
        """`number` is the id of the leg's first step."""
        role, steps = story.legs[leg]
        turn, first_turn = turns[role], leg == role
        work_s, _, _, sizes, _ = turn
        if first_turn:
            self.chat(role, episode, turn)
        for name, ok in steps:
            yield self.timeout(work_s / len(steps))
            self.step_logs[role](self.event(number, episode, turn, TOOL, name, sizes[0]) | {"ok": ok})
            number += 1
            if pressure := self.after_step():
                yield from self.wait(pressure)
        if first_turn:
            self.report(role, episode, turn)
            if self.receipts and role > 0:
                self.vouch(role, episode, turn)

        if leg + 1 < len(story.legs):
            self.start(self.take_leg(leg + 1, episode, turns, story, number))
            return
        log, body = self.step_logs[0], {"attributes": {"outcome": story.outcome}}
        log(self.event(number, episode, turns[0], EVENT, "outcome", sizes[0]) | {"body": body})
        self.close_seal(log, episode, turns[0])
        self.report_back(episode, turns[0])
