"""The same roles, working in sealed steps. Work can be sent back, so a role may take several turns."""

import numpy as np
import simpy

from logwitness.agents.log import role_logger
from logwitness.agents.script import Turn, Workload
from logwitness.agents.story import Story
from logwitness.agents.team import Outlet, Steps, Team
from logwitness.base.record import EVENT, TOOL
from logwitness.seal.stamping import RecordSealer


class StepwiseTeam(Team):
    def __init__(self, env: simpy.Environment, workload: Workload, outlet: Outlet) -> None:
        super().__init__(env, workload, outlet)
        self.workload, self.skippers = workload, workload.skippers(np.arange(workload.episodes))
        sealer = RecordSealer()
        self.step_logs = [role_logger(role, outlet.pending.append, [sealer]).write for role in self.roles]

    def take_turn(self, role: int, episode: int, turns: tuple[Turn, ...]) -> Steps:
        story = self.workload.story(episode, int(self.skippers[episode]))
        return self.take_leg(0, episode, turns, story, episode * self.width + self.first_slots[-1])

    def take_leg(self, leg: int, episode: int, turns: tuple[Turn, ...], story: Story, number: int) -> Steps:
        """`number` is the id of the leg's first step."""
        env, (role, steps) = self.env, story.legs[leg]
        turn, first_turn = turns[role], leg == role
        work_s, replica, _, sizes, _ = turn
        if first_turn:
            self.chat(role, episode, turn)
        for name, ok in steps:
            yield env.timeout(work_s / len(steps))
            now = round(env.now, 6)
            self.step_logs[role](
                id=number, episode=episode, kind=TOOL, name=name, time=now, ok=ok, replica=replica, size=sizes[0]
            )
            number += 1
            if pressure := self.after_step():
                yield from self.wait(pressure)
        if first_turn:
            self.report(role, episode, turn)
            if self.receipts and role > 0:
                self.vouch(role, episode, turn)

        if leg + 1 < len(story.legs):
            env.process(self.take_leg(leg + 1, episode, turns, story, number))
            return
        log, now, body = self.step_logs[0], round(env.now, 6), {"attributes": {"outcome": story.outcome}}
        log(
            id=number,
            episode=episode,
            kind=EVENT,
            name="outcome",
            time=now,
            body=body,
            replica=turns[0][1],
            size=sizes[0],
        )
        self.close_seal(log, episode, turns[0])
        self.report_back(episode, turns[0])
