"""One cell at work: records in, store contents on disk, an offline audit, and its score against the truth."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
import simpy
from numpy.typing import NDArray

from logwitness.agents.script import Workload
from logwitness.auditor.cell_audit import CellAudit, read_stores
from logwitness.auditor.fields.manifest import Manifest
from logwitness.auditor.policy.overview import Overview
from logwitness.auditor.rules import RULES, AnyRule
from logwitness.base.record import Record
from logwitness.base.streams import Bools, Ints, Stream
from logwitness.sim.results.metrics import Terms, score_evidence, score_rule, score_trajectories
from logwitness.stores.layout import Layout
from logwitness.stores.ledger import Ledger
from logwitness.stores.runtime.pipeline import Period, Pipeline
from logwitness.stores.runtime.timing import DownIntervals


@dataclass(frozen=True)
class CellSpec:
    """Everything that decides a cell's bytes."""

    manifest: Manifest
    workload: Workload
    layout: Layout
    record_loss: float
    drain_s: float
    audit_after_s: float


class Cell:
    def __init__(
        self,
        spec: CellSpec,
        folder: Path,
        period: Period,
        skippers: NDArray[np.int8],
        spells: Mapping[str, DownIntervals] | None = None,
    ) -> None:
        self.spec, self.folder, self.skippers = spec, folder, skippers
        workload = spec.workload
        self.first_slots = workload.first_slots
        self.ledger = Ledger(workload.episodes * self.first_slots[-1])
        self.backends = spec.manifest.backends(folder)
        self.pipeline = Pipeline(spec.layout, self.backends, self.ledger, workload.seed, period, spells)
        self.overview: Overview | None = None
        self.loss_draws, self.withhold_draws = Stream(workload.seed, "record loss"), Stream(workload.seed, "withhold")

    def write(self, records: list[Record], ids: Ints) -> simpy.Event | None:
        """Lose what is lost at the source, and send the rest down the pipeline."""
        self.ledger.written(ids)
        loss, withhold = self.spec.record_loss, self.spec.workload.agents.withhold
        if loss or withhold:
            gone = self.loss_draws.uniform(ids) < loss
            self.ledger.drop_ids(ids[gone], "source", "record_loss")
            if withhold:
                episodes, slots = np.divmod(ids, self.first_slots[-1])
                writers = np.searchsorted(self.first_slots, slots, side="right") - 1
                withheld = (self.skippers[episodes] == writers) & (self.withhold_draws.uniform(ids) < withhold)
                self.ledger.drop_ids(ids[withheld], "source", "withheld")
                gone |= withheld
            records = list(compress(records, (~gone).tolist()))
        return self.pipeline.write(records)

    def audit(self) -> CellAudit:
        """End the run and read the stores. The ledger looks on, to learn what survived; the auditor learns nothing."""
        self.pipeline.close()
        return read_stores(self.spec.manifest, self.backends, self.ledger.read_back)

    @property
    def skipped(self) -> Bools:
        return np.asarray(self.skippers[:, None] == np.arange(len(self.spec.manifest.duties)))

    def score(self, audit: CellAudit, own_rules: Mapping[str, AnyRule]) -> Terms:
        yield from score_evidence(audit.evidence.dark)
        yield ("lost", *self.ledger.by_episode(len(self.skippers)))
        skipped = self.skipped
        for name in self.spec.manifest.rules:
            verdicts = audit.judge(name, own_rules.get(name) or RULES[name])
            yield from score_rule(name, verdicts, skipped, self.spec.manifest.beliefs.costs)
        if self.spec.workload.agents.trajectory:
            self.overview = Overview()
            stories = (self.spec.workload.story(n, int(skipper)) for n, skipper in enumerate(self.skippers))
            yield from score_trajectories(audit.cases(), stories, self.overview)
