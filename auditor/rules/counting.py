"""The three rules that count fields. They differ only in what they make of a missing one."""

from functools import partial

import numpy as np

from logwitness.auditor.fields.beliefs import Beliefs
from logwitness.auditor.fields.evidence import Evidence, Small
from logwitness.auditor.rules.protocol import Verdicts, blame_in_words


def complete_only(evidence: Evidence, beliefs: Beliefs) -> Verdicts:
    """Call a gap if some role has all its fields, and more than half say not done."""
    complete = evidence.done + evidence.not_done == evidence.fields
    return _majority(np.where(complete, evidence.not_done, 0), evidence, "all its fields, with most saying not done")


def missing_done(evidence: Evidence, beliefs: Beliefs) -> Verdicts:
    """Call a gap if more than half of some role's expected fields are present and say not done."""
    return _majority(evidence.not_done, evidence, "most of its fields present and saying not done")


def missing_not_done(evidence: Evidence, beliefs: Beliefs) -> Verdicts:
    """Call a gap if more than half of some role's expected fields are absent or say not done."""
    return _majority(evidence.fields - evidence.done, evidence, "most of its fields lost or saying not done")


def _majority(against: Small, evidence: Evidence, test: str) -> Verdicts:
    gap = np.asarray((against > evidence.fields // 2).any(axis=1))
    return Verdicts.of(gap, suspicion=against, explain=partial(_explain, test))


def _explain(test: str, call: Verdicts, evidence: Evidence) -> str:
    return f"{blame_in_words(call, evidence) or 'no role'} has {test}"
