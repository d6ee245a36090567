"""What a run with `horizon` adds in the terminal: how often a period is bad, and the faults behind that."""

from logwitness.base.units import show_percent, show_seconds
from logwitness.reporting.figures import with_interval
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.layout import lines, paragraph, sections, table
from logwitness.sim.results.model import Horizon, Results
from logwitness.sim.results.requirements import requirements_of

_USUAL_TARGETS = {1e-3, 1e-4}
_CAUSES_SHOWN = 6


def show_horizons(results: Results) -> str:
    outcomes = [(outcome, outcome.horizon) for outcome in results.outcomes if outcome.horizon]
    if not outcomes:
        return ""
    labels, (_, horizon) = RowLabels(results), outcomes[0]
    in_all = set.intersection(*({miss.target for miss in each.misses} for _, each in outcomes))
    limits = {each.limit_as_share(horizon.episodes) for each in requirements_of(results).values()}
    asked = limits & in_all or _USUAL_TARGETS
    targets = [f"{miss.target * 100:.3g}% or more" for miss in horizon.misses if miss.target in asked]
    misses = [
        [*labels.of(outcome), *(with_interval(miss.share) for miss in each.misses if miss.target in asked)]
        for outcome, each in outcomes
    ]
    causes = [paragraph(f"{labels.sentence(outcome)}: {_causes(each)}.", "  ", "    ") for outcome, each in outcomes]
    return sections(
        lines(
            f"The share of {show_seconds(horizon.seconds)} periods with an unjudgeable rate of:",
            table([*labels.header, *targets], misses, len(labels.header)),
        ),
        lines("Unjudgeable episodes by the faults behind them, the largest first:", *causes),
    )


def _causes(horizon: Horizon) -> str:
    shares = [(part.kind, part.unjudgeable.value) for part in horizon.contributions if part.unjudgeable.value]
    if rest := shares[_CAUSES_SHOWN:]:
        shares[_CAUSES_SHOWN:] = [("all the rest", sum(share for _, share in rest))]
    return "; ".join(f"{kind} {show_percent(share)}%" for kind, share in shares) or "none was seen"
