"""Findings on steps, put in the form that the rules take, so that traces are judged by the very same rules."""

import math
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from logwitness.auditor.fields.beliefs import Beliefs
from logwitness.auditor.fields.evidence import Evidence, Finding, Small
from logwitness.auditor.rules import Verdict
from logwitness.auditor.rules.weighing import triage

_FIELDS = 3
_NO_OPINION = Beliefs(skip_rates=(0.5,), accuracies=(1.0,), threshold=0.5)


def as_evidence(duties: Sequence[str], findings: Small, whole: Sequence[bool]) -> Evidence:
    """Turn findings into counts of fields.

    A finding on a log with no sign of loss stands for all three of a duty's fields, one reached despite holes for
    two of them, and an unknown one for none.
    """
    fields = np.where(np.asarray(whole, bool), _FIELDS, _FIELDS - 1).astype(np.int8)[:, None]
    done = np.where((findings == Finding.DONE) | (findings == Finding.NOT_APPLICABLE), fields, 0)
    not_done = np.where(findings == Finding.SKIPPED, fields, 0)
    return Evidence(tuple(duties), _FIELDS, done, not_done, receipt=np.zeros_like(findings))


def beliefs_about_traces(stated: Beliefs, duties: int) -> Beliefs:
    """Share the skip rate out over the duties. A trace has one account of each, which is taken to be right."""
    rates = stated.skip_rates
    gap_rate = 1 - math.prod(1 - rate for rate in rates) if stated.independent_skips else sum(rates)
    skip_rates, accuracies = (gap_rate / duties,) * duties, (1.0,) * duties
    return Beliefs(skip_rates, accuracies, stated.threshold, stated.costs, stated.tuned_threshold)


def triage_verdict(findings: Iterable[Finding]) -> Verdict:
    """Ask `triage` about one episode. As findings are never wrong, only which of them occur can matter."""
    return _ask_triage(frozenset(findings) or frozenset([Finding.NOT_APPLICABLE]))


@cache
def _ask_triage(findings: frozenset[Finding]) -> Verdict:
    distinct = sorted(findings)
    evidence = as_evidence([finding.name for finding in distinct], np.array([distinct], np.int8), whole=[True])
    return Verdict(triage(evidence, beliefs_about_traces(_NO_OPINION, len(distinct))).verdict[0])
