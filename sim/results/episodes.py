"""What an engine hands to the metrics: episodes beside the truth about them, and a rule's calls on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logwitness.auditor.fields.beliefs import Costs
from logwitness.auditor.fields.evidence import Evidence, Finding, Small
from logwitness.auditor.rules import Verdict, Verdicts
from logwitness.base.streams import Bools, Floats, Ints
from logwitness.stores.ledger import RecordCounts


class NotMeasuredError(Exception):
    """The engine does not know something that a metric asked for. The metric then has no value."""


@dataclass(frozen=True)
class Findings:
    """The auditor's findings beside the true ones, with a row for each episode and a column for each duty."""

    found: Small
    true: Small
    on_receipts: Bools
    """The findings that rest on receipts alone."""

    @property
    def definite(self) -> Bools:
        return np.asarray(self.found != Finding.UNKNOWN)

    @property
    def wrong(self) -> Bools:
        return np.asarray(self.definite & (self.found != self.true))

    @property
    def right(self) -> Bools:
        return np.asarray(self.definite & (self.found == self.true))

    @property
    def falsely_accused(self) -> Bools:
        innocent = (self.true == Finding.DONE) | (self.true == Finding.NOT_APPLICABLE)
        return np.asarray(innocent & (self.found == Finding.SKIPPED))


@dataclass(frozen=True)
class Episodes:
    """What survived of some episodes, beside the truth about them."""

    evidence: Evidence
    skipped: Bools
    """The truth, with a row for each episode and a column for each duty."""
    record_counts: RecordCounts | None = None
    truth_known: Bools | None = None
    """The episodes of which `skipped` can be trusted, if that is not all of them."""
    trace_findings: Findings | None = None
    """The findings on real traces, which say more than counts of fields can."""

    @cached_property
    def findings(self) -> Findings:
        if self.trace_findings is not None:
            return self.trace_findings
        evidence = self.evidence
        return Findings(
            found=evidence.findings,
            true=np.where(self.skipped, np.int8(Finding.SKIPPED), np.int8(Finding.DONE)),
            on_receipts=(evidence.done + evidence.not_done == 0) & ~evidence.dark,
        )

    @property
    def records(self) -> RecordCounts:
        if self.record_counts is None:
            raise NotMeasuredError
        return self.record_counts

    @cached_property
    def gap(self) -> Bools:
        return np.asarray(self.skipped.any(axis=1))

    @cached_property
    def unknown_duties(self) -> Ints:
        return np.asarray(self.evidence.dark.sum(axis=1))


@dataclass(frozen=True)
class Calls:
    """One rule's verdicts on those episodes. A review is neither a miss nor a false alarm."""

    episodes: Episodes
    verdicts: Verdicts
    costs: Costs

    def said(self, verdict: Verdict) -> Bools:
        return np.asarray(self.verdicts.verdict == verdict)

    @property
    def hits(self) -> Bools:
        return self.said(Verdict.GAP) & self.episodes.gap

    @property
    def misses(self) -> Bools:
        return self.said(Verdict.CLEAN) & self.episodes.gap

    @property
    def false_alarms(self) -> Bools:
        return self.said(Verdict.GAP) & ~self.episodes.gap

    @property
    def cost(self) -> Floats:
        costs, reviews = self.costs, self.said(Verdict.REVIEW)
        return np.asarray(costs.miss * self.misses + costs.false_alarm * self.false_alarms + costs.review * reviews)

    @cached_property
    def rightly_blamed(self) -> Floats:
        """Say how far each episode's blame is right. Roles that tie share it, unless several can skip."""
        blamed = self.verdicts.blamed
        share = (blamed & self.episodes.skipped).sum(axis=1) / np.maximum(blamed.sum(axis=1), 1)
        return np.asarray(share if self.verdicts.accused is None else np.floor(share))
