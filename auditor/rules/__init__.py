"""Rules map evidence and beliefs to verdicts."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from logwitness.auditor.fields.beliefs import Beliefs
from logwitness.auditor.fields.evidence import Evidence
from logwitness.auditor.rules.counting import complete_only, missing_done, missing_not_done
from logwitness.auditor.rules.learned import Learned
from logwitness.auditor.rules.posterior import posterior
from logwitness.auditor.rules.protocol import Fit, Rule, Verdict, Verdicts
from logwitness.auditor.rules.weighing import probability, triage
from logwitness.base.errors import bad_input
from logwitness.base.plugins import Registry

__all__ = [
    "DEFAULT_RULES",
    "RULES",
    "AnyRule",
    "Fit",
    "Rule",
    "Verdict",
    "Verdicts",
    "apply_rule",
    "learns",
    "probability",
]

AnyRule = Rule | type[Any]

_DEFAULTS: dict[str, AnyRule] = {
    rule.__name__: rule for rule in (complete_only, missing_done, missing_not_done, probability, triage)
}
DEFAULT_RULES = tuple(_DEFAULTS)
RULES: Registry[AnyRule] = Registry("rule", {**_DEFAULTS, "learned": Learned})


class RuleResult(NamedTuple):
    verdicts: Verdicts
    fit: Fit | None


def learns(rule: AnyRule) -> bool:
    """Say whether a rule is fitted to a whole log before it judges any episode."""
    return hasattr(rule, "fit")


def apply_rule(name: str, rule: AnyRule, evidence: Evidence, beliefs: Beliefs) -> RuleResult:
    """Fit the rule if it learns, and call it. One that names no suspect blames the likeliest duty."""
    judge = rule() if isinstance(rule, type) else rule
    fit = judge.fit(evidence, beliefs) if hasattr(judge, "fit") else None
    result = judge(evidence, beliefs)
    verdicts = result if isinstance(result, Verdicts) else Verdicts(np.asarray(result))
    calls = np.asarray(verdicts.verdict)
    scores = [array for array in (verdicts.suspicion, verdicts.probability) if array is not None]
    if (
        calls.shape != (len(evidence),)
        or not np.any([calls == int(call) for call in Verdict], axis=0).all()
        or any(np.shape(array) != evidence.done.shape for array in scores)
    ):
        remedy = "Return one bool for each episode, or `Verdicts` whose scores have a column for each duty."
        raise bad_input(f"rule {name}", f"did not return a verdict for each of {len(evidence):,} episodes", remedy)
    if verdicts.accused is not None and np.shape(verdicts.accused) != evidence.done.shape:
        raise bad_input(f"rule {name}", "its `accused` has the wrong shape", "Give a bool for each episode and duty.")
    of_a_gap = verdicts.gap_probability
    if of_a_gap is not None and (np.shape(of_a_gap) != calls.shape or verdicts.probability is None):
        remedy = "Give one number for each episode, and `probability` too."
        raise bad_input(f"rule {name}", "its `gap_probability` cannot be used", remedy)
    suspicion = scores[0] if scores else posterior(evidence, beliefs).of_duties
    verdicts = replace(verdicts, verdict=calls.astype(np.int8), suspicion=suspicion)
    return RuleResult(verdicts, fit if isinstance(fit, Fit) else None)
