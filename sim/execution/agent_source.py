"""Simulated agents as the source of a cell's records."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain, starmap

import numpy as np
import simpy

from logwitness.agents.team import Team
from logwitness.agents.trajectory.team import StepwiseTeam
from logwitness.auditor.cell_audit import CellAudit, read_stores
from logwitness.auditor.policy.overview import Overview
from logwitness.auditor.rules import RULES, AnyRule
from logwitness.base.record import Record
from logwitness.base.streams import Bools, Floats, Ints, Stream
from logwitness.sim.execution.cell import Assessment, Cell, CellSpec, Progress, Sums
from logwitness.sim.execution.contents import ReadBack
from logwitness.sim.execution.dispatch import ClusterDispatcher
from logwitness.sim.execution.headway import Headway
from logwitness.sim.results.measures import score_trajectories
from logwitness.sim.results.metrics import Calls, Episodes, Terms, score_log, score_rule
from logwitness.stores.parts import ids_of
from logwitness.stores.runtime.pipeline import Period

_CHUNK_RECORDS = 4096
_ROUNDING_S = 1e-6  # Sums of waits can pass the last start by a rounding error.


class AgentSource:
    def __init__(
        self,
        spec: CellSpec,
        own_rules: Mapping[str, AnyRule],
        on_progress: Callable[[int], None],
        start_times: Floats | None = None,
    ) -> None:
        """`on_progress` hears now and then how many episodes are done, counting each cell's.

        `start_times` take the place of the workload's own. Episodes whose time is NaN are left out.
        """
        self.workload, self.own_rules, self.on_progress = spec.workload, own_rules, on_progress
        self.ids, self.record_count = spec.workload.workflow.ids, spec.workload.record_count
        self.start_times = spec.workload.start_times() if start_times is None else start_times
        numbers = np.arange(spec.workload.episodes)
        self.skipped = spec.workload.skipped(numbers)
        erased = spec.workload.erased(numbers, self.skipped)
        self.erasures: Mapping[str, Bools] = {
            role: flags for role, flags in zip(spec.workload.agents.roles, erased.T, strict=True) if flags.any()
        }
        self._has_erasure = erased.any(axis=1).tobytes()
        self._withhold_draws = Stream(spec.workload.seed, "withhold")
        self._roles = {role: index for index, role in enumerate(spec.workload.agents.roles)}
        of_an_episode = self.ids.writers_of(np.arange(self.ids.per_episode)) % len(self._roles)
        self._writers = np.tile(of_an_episode.astype(np.uint8), spec.workload.episodes)
        """The role that writes each record. That of a step is noted when it is written."""

        last_start_s = float(np.nanmax(self.start_times))
        end_s = last_start_s + spec.drain_s
        busy_until_s = min(end_s, last_start_s + spec.workload.workflow.mean_episode_s)
        self.period = Period(busy_until_s, end_s, end_s + spec.audit_after_s, last_start_s)

    def play(self, cells: Sequence[Cell]) -> Progress:
        """Run the agents to the end of the period. A cell that acts on them is alone; to block, it shares its clock."""
        spec, pipeline, stepwise = cells[0].spec, cells[0].pipeline, self.workload.agents.trajectory
        can_block = spec.layout.topology.can_block
        env = pipeline.clock if can_block else simpy.Environment()
        dispatcher = ClusterDispatcher(spec.layout, pipeline.timed, self.workload.seed) if spec.moves_turns else None
        headway = Headway(cells, self.workload.episodes, self.on_progress)

        def on_chunk(records: list[Record], ids: Ints) -> None:
            if stepwise:
                self._writers[ids] = [self._roles[record.role] for record in records]
            headway.written(team.finished)

        outlet = _Broadcast(cells, 1 if can_block else _CHUNK_RECORDS, on_chunk, self._has_erasure)
        team: Team = (StepwiseTeam if stepwise else Team)(env, self.workload, outlet, dispatcher)
        env.process(team.take_on_episodes(map(float, self.start_times)))
        env.run(until=max(self.period.end_s + _ROUNDING_S, float(np.nextafter(self.period.end_s, np.inf))))
        outlet.flush()
        return Progress(self.workload.episodes - team.finished, team.waits_s())

    def loss_keys(self, ids: Ints) -> Ints:
        return ids

    def withheld(self, ids: Ints) -> Bools | None:
        if not (withhold := self.workload.agents.withhold):
            return None
        writers, roles = self.ids.writers_of(ids), len(self._roles)
        by_a_skipper = (writers < roles) & self.skipped[self.ids.episodes_of(ids), writers % roles]
        return np.asarray(by_a_skipper & (self._withhold_draws.uniform(ids) < withhold))

    def assess(self, cell: Cell, add_up: Callable[[Terms], Sums]) -> Assessment[Sums]:
        """The ledger looks on while the auditor reads, to learn what survived. The auditor learns nothing from it."""
        read_back = ReadBack(cell.ledger, cell.spec.layout, self._writers, self._sum_by_episode)
        audit = read_stores(cell.spec.manifest, cell.backends, read_back.on_records, read_back.on_store_read)
        episodes = Episodes(
            audit.evidence,
            skipped=self.skipped,
            record_counts=cell.ledger.count_by_episode(self._sum_by_episode),
        )
        overview = Overview() if self.workload.agents.trajectory else None
        terms = chain(self._terms(audit, episodes, overview), read_back.terms())
        return Assessment(add_up(terms), episodes, audit.fits, overview)

    def _sum_by_episode(self, flags: Bools) -> Ints:
        return np.asarray(flags.reshape(len(self.skipped), -1).sum(axis=1))

    def _terms(self, audit: CellAudit, episodes: Episodes, overview: Overview | None) -> Terms:
        yield from score_log(episodes)
        for name in audit.manifest.rules:
            verdicts = audit.judge(name, self.own_rules.get(name) or RULES[name])
            yield from score_rule(name, Calls(episodes, verdicts, audit.manifest.beliefs.costs))
        if overview is not None:
            stories = starmap(self.workload.story, enumerate(self.skipped))
            yield from score_trajectories(audit.cases(), stories, overview)


class _Broadcast:
    """Hands the agents' records to the cells: in chunks, or step by step to a cell that can push back."""

    def __init__(
        self,
        cells: Sequence[Cell],
        chunk_records: int,
        on_chunk: Callable[[list[Record], Ints], None],
        has_erasure: bytes,
    ) -> None:
        """`has_erasure` has a flag for each episode."""
        self.cells, self.chunk_records, self.on_chunk, self.has_erasure = cells, chunk_records, on_chunk, has_erasure
        self.pending: list[Record] = []

    def send(self) -> simpy.Event | None:
        return self.flush() if len(self.pending) >= self.chunk_records else None

    def end(self, episode: int, time_s: float) -> None:
        if self.has_erasure[episode]:
            for cell in self.cells:
                cell.pipeline.erase_at(time_s, episode)

    def flush(self) -> simpy.Event | None:
        records, back_pressure = self.pending.copy(), None
        self.pending.clear()
        ids = np.array(ids_of(records), np.int64)
        for cell in self.cells:
            back_pressure = cell.write(records, ids)
        self.on_chunk(records, ids)
        return back_pressure
