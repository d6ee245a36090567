"""One cell at work: records go in, the stores keep some, and what they kept is audited and held against the truth.

A cell does not know where its records come from. Simulated agents are one source, and recorded traces another.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Generic, NamedTuple, Protocol, TypeVar

import msgspec
import numpy as np
import simpy

from logwitness.agents.script import Workload
from logwitness.auditor.fields.manifest import Manifest
from logwitness.auditor.policy.overview import Overview
from logwitness.auditor.rules import Fit
from logwitness.base.record import Record
from logwitness.base.streams import Bools, Floats, Ints, Stream
from logwitness.sim.execution.backlogs import FinalBacklogs
from logwitness.sim.execution.outside import outside_stores
from logwitness.sim.execution.readings import Dashboard
from logwitness.sim.execution.score import Score
from logwitness.sim.results.builder import Subject
from logwitness.sim.results.intervals import sum_by_block
from logwitness.sim.results.losses import as_losses
from logwitness.sim.results.metrics import LOST, Episodes, Terms
from logwitness.stores.backends.verified import VerifiedBackend
from logwitness.stores.causes import Cause, expand, moves_turns
from logwitness.stores.down_intervals import DownIntervals
from logwitness.stores.layout import Layout
from logwitness.stores.ledger import Ledger, Reason
from logwitness.stores.runtime.pipeline import Period, Pipeline, RealStores

SOURCE = "source"
"""The place of a record that is lost before it is sent."""
Sums = TypeVar("Sums")


@dataclass(frozen=True)
class CellSpec:
    """Everything that decides a cell's bytes."""

    manifest: Manifest
    workload: Workload
    layout: Layout
    record_loss: float
    drain_s: float
    audit_after_s: float

    @property
    def subject(self) -> Subject:
        manifest = self.manifest
        return Subject(manifest.topology, manifest.parameters, manifest.rules, manifest.beliefs, self.layout.price)

    @property
    def moves_turns(self) -> bool:
        return bool(self.layout.topology.cluster and moves_turns(self.layout, expand(self.layout)))

    @property
    def acts_on_agents(self) -> bool:
        """Whether what the agents do depends on its topology, so that it cannot share their run with another cell."""
        return self.layout.topology.can_block or self.moves_turns

    def with_backend(self, backend: str) -> "CellSpec":
        """Give the same cell with all its stores on this backend."""
        stores = dict.fromkeys(self.manifest.stores, backend)
        return replace(self, manifest=msgspec.structs.replace(self.manifest, stores=stores))


class Progress(NamedTuple):
    """How the source's episodes fared."""

    unfinished: int = 0
    waits_s: Floats | float = 0.0
    """The time for which each episode was held up by its logging."""


@dataclass
class Assessment(Generic[Sums]):
    """What the audit of a cell came to."""

    sums: Sums
    episodes: Episodes
    fits: dict[str, Fit] = field(default_factory=dict)
    overview: Overview | None = None


class RecordSource(Protocol):
    """Where a cell's records come from, and the truth about them."""

    record_count: int
    """The ids of its records are below this."""
    period: Period
    erasures: Mapping[str, Bools]
    """For each role that ever erases the records about its duty, the episodes in which it does."""

    def play(self, cells: Sequence["Cell"]) -> Progress:
        """Write every record to each of the cells, in order of time."""

    def loss_keys(self, ids: Ints) -> Ints:
        """Give the key of the draw that decides whether each record is lost at its source."""

    def withheld(self, ids: Ints) -> Bools | None:
        """Say which records their writers keep back, or give None if they never do."""

    def assess(self, cell: "Cell", add_up: Callable[[Terms], Sums]) -> Assessment[Sums]:
        """Audit what the cell's stores hold, letting the ledger see it too, and score that against the truth."""


class Cell:
    def __init__(
        self,
        spec: CellSpec,
        source: RecordSource,
        folder: Path,
        intervals: Mapping[str, DownIntervals] | None = None,
        *,
        causes: Sequence[Cause] | None = None,
        real: RealStores | None = None,
    ) -> None:
        """The last three take the place of what the pipeline would draw or model."""
        self.spec, self.source, self.folder = spec, source, folder
        self.ledger = Ledger(source.record_count)
        self._verified = {each.name: VerifiedBackend(each.open(), each.name) for each in outside_stores(spec.manifest)}
        self.backends = dict(real.backends) if real else spec.manifest.backends(folder) | self._verified
        self.pipeline = Pipeline(
            spec.layout,
            self.backends,
            self.ledger,
            spec.workload.seed,
            source.period,
            intervals,
            source.erasures,
            causes=causes,
            real=real,
        )
        self._loss_draws = Stream(spec.workload.seed, "record loss")
        self._backlogs = FinalBacklogs(self.pipeline, spec.workload.busy_s)
        self.dashboard = Dashboard(self.pipeline)

    def write(self, records: list[Record], ids: Ints) -> simpy.Event | None:
        """Lose what is lost at the source, and send the rest down the pipeline. Return any back-pressure."""
        self.ledger.written(ids)
        withheld = self.source.withheld(ids)
        if self.spec.record_loss or withheld is not None:
            gone = self._loss_draws.uniform(self.source.loss_keys(ids)) < self.spec.record_loss
            self.ledger.drop_ids(ids[gone], SOURCE, "record_loss")
            if withheld is not None:
                self.ledger.drop_ids(ids[withheld], SOURCE, "withheld")
                gone |= withheld
            records = list(compress(records, (~gone).tolist()))
        return self.pipeline.write(records)

    def finish(self, add_up: Callable[[Terms], Sums]) -> Assessment[Sums]:
        """End the run and have it assessed. `add_up` turns the terms of each episode into sums."""
        self.pipeline.close()
        return self.source.assess(self, add_up)

    def losses(self, weigh: Callable[[Ints], float] = len) -> dict[Reason, float]:
        """Count the lost records by their reason, taking a hop's instances and a role's replicas together."""
        targeted = (part for trigger in self.pipeline.triggers for part in trigger.cause.members)
        names = {part.label: part.family for part in (*targeted, *self.spec.layout.components)}
        totals: dict[Reason, float] = defaultdict(int)
        for reason, ids in self.ledger.losses():
            totals[reason.renamed(names)] += weigh(ids)
        return totals

    def score(self, progress: Progress, fingerprint: str = "") -> tuple[Score, Episodes]:
        """Finish the cell, and tally it in blocks of episodes."""
        episodes = self.spec.workload.episodes
        assessment = self.finish(partial(sum_by_block, episodes=episodes))
        _, written = assessment.sums[LOST.name]
        score = Score(
            fingerprint=fingerprint,
            sums=assessment.sums,
            written=round(sum(written)),
            losses=as_losses(self.losses()),
            hops=self.dashboard.readings(),
            fired=self.pipeline.fired(episodes),
            learned=assessment.fits,
            trajectory=assessment.overview,
            unfinished=progress.unfinished,
            agents_waited_s=round(float(np.sum(progress.waits_s)), 6),
            backlogs=self._backlogs.growing(),
            outside={name: backend.digest for name, backend in self._verified.items()} or msgspec.UNSET,
        )
        return score, assessment.episodes
