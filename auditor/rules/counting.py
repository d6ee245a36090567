"""The three rules that count fields. They differ only in what they make of a missing one."""

from dataclasses import replace
from functools import partial

import numpy as np

from logwitness.auditor.fields.beliefs import Beliefs
from logwitness.auditor.fields.evidence import Evidence, Small
from logwitness.auditor.rules.protocol import Verdicts, blame_in_words


def complete_only(evidence: Evidence, beliefs: Beliefs) -> Verdicts:
    """Call a gap if some role has all its fields, and more than half say not done."""
    complete = evidence.done + evidence.not_done == evidence.fields
    against = np.where(complete, evidence.not_done, 0)
    return _majority(against, evidence, beliefs, "all its fields, with most saying not done")


def missing_done(evidence: Evidence, beliefs: Beliefs) -> Verdicts:
    """Call a gap if more than half of some role's expected fields are present and say not done."""
    return _majority(evidence.not_done, evidence, beliefs, "most of its fields present and saying not done")


def missing_not_done(evidence: Evidence, beliefs: Beliefs) -> Verdicts:
    """Call a gap if more than half of some role's expected fields are absent or say not done."""
    return _majority(evidence.fields - evidence.done, evidence, beliefs, "most of its fields lost or saying not done")


def _majority(against: Small, evidence: Evidence, beliefs: Beliefs, test: str) -> Verdicts:
    """Where several roles can skip, each that fails the test is blamed, and not just the worst."""
    fails = against > evidence.fields // 2
    verdicts = Verdicts.of(np.asarray(fails.any(axis=1)), suspicion=against, explain=partial(_explain, test))
    return replace(verdicts, accused=fails) if beliefs.independent_skips else verdicts


def _explain(test: str, call: Verdicts, evidence: Evidence) -> str:
    if call.accuses[0] and call.blamed.sum() > 1:
        return f"each of {blame_in_words(call, evidence)} has {test}"
    return f"{blame_in_words(call, evidence) or 'no role'} has {test}"
