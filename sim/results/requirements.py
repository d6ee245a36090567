"""`--require`: a bar that a result's whole interval must clear."""

from collections.abc import Iterable

from logwitness.base.bound import Bound, parse_bound
from logwitness.base.errors import bad_input, quote, suggest
from logwitness.base.estimate import Estimate
from logwitness.sim.results.metrics import EVIDENCE_METRICS, RULE_METRICS
from logwitness.sim.results.model import RequirementCheck, Row, Standing


def parse_requirements(texts: Iterable[str], topologies: Iterable[str], rules: Iterable[str]) -> list[Bound]:
    """Such as `unjudgeable<0.01%`, `triage.recall>90%`, or for one topology `mirrored:lost<1%`."""
    measures = [*EVIDENCE_METRICS, *(f"{rule}.{metric}" for rule in rules for metric in RULE_METRICS)]
    texts, topologies = list(texts), list(topologies)
    for text in texts:
        if (named := text.rpartition(":")[0].strip()) and named not in topologies:
            remedy = suggest(named, topologies) if topologies else "Leave the name out."
            raise bad_input(f"--require {text}", f"unknown topology {quote(named)}", remedy)
    names = [*measures, *(f"{topology}:{measure}" for topology in topologies for measure in measures)]
    return [parse_bound(text, "--require", names, "unjudgeable<0.01%") for text in texts]


def standing(bound: Bound, estimate: Estimate | None) -> Standing:
    ends = {bound.holds(estimate.low), bound.holds(estimate.high)} if estimate else {True, False}
    return "cannot tell" if len(ends) > 1 else "passes" if True in ends else "fails"


def check_requirements(bounds: list[Bound], rows: Iterable[Row]) -> list[RequirementCheck]:
    trials: dict[str, RequirementCheck] = {}
    for row in rows:
        for bound in bounds:
            for metric in (*EVIDENCE_METRICS, *RULE_METRICS):
                name = metric if metric in EVIDENCE_METRICS else f"{row.rule}.{metric}"
                if bound.name in (name, f"{row.topology}:{name}"):
                    estimate = getattr(row, metric)
                    trial = RequirementCheck(
                        bound.text, bound.limit, row.topology, row.parameters, estimate, standing(bound, estimate)
                    )
                    trials[repr((bound, row.topology, row.parameters))] = trial
    return list(trials.values())
