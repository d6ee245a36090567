"""The three rules that count fields. They differ only in what they make of a missing one."""

import numpy as np

from logwitness.auditor.fields.beliefs import Beliefs
from logwitness.auditor.fields.evidence import Evidence, Small
from logwitness.auditor.rules.protocol import Verdicts


def _majority(against: Small, evidence: Evidence) -> Verdicts:
    return Verdicts.of(np.asarray((against > evidence.fields // 2).any(axis=1)), suspicion=against)


def complete_only(evidence: Evidence, beliefs: Beliefs) -> Verdicts:
    """A gap if some role has all its fields, and more than half say not done."""
    return _majority(evidence.not_done * (evidence.done + evidence.not_done == evidence.fields), evidence)


def missing_done(evidence: Evidence, beliefs: Beliefs) -> Verdicts:
    """A gap if more than half of some role's expected fields are present and say not done."""
    return _majority(evidence.not_done, evidence)


def missing_not_done(evidence: Evidence, beliefs: Beliefs) -> Verdicts:
    """A gap if more than half of some role's expected fields are absent or say not done."""
    return _majority(evidence.fields - evidence.done, evidence)
