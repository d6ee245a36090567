"""One topology sampled, again and again with wider margins, until every window bears out what it rests on."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from logwitness.auditor.rules import AnyRule
from logwitness.base.errors import InputError, bad_input
from logwitness.sim.engines.horizon.incidents import Incidents, Margins
from logwitness.sim.engines.horizon.plan import FEWEST_WINDOWS, Outlook, Plan
from logwitness.sim.engines.horizon.steady import Flaw
from logwitness.sim.engines.horizon.timeline import Timeline
from logwitness.sim.engines.horizon.window import Windows, WindowSums
from logwitness.sim.execution.cell import CellSpec
from logwitness.sim.execution.readings import together
from logwitness.sim.execution.workers import Workers
from logwitness.sim.results.model import HopReadings
from logwitness.sim.scenario.settings import MAX_SAMPLE

_ROUNDS = 5
_WIDER = 3.0
_MOST_SETTLING = 9.0  # Past this no middle is cut.
_MOST_TIME_LEFT_OUT = 0.2
_MOST_HARM_LEFT_OUT = 0.75
_NEGLIGIBLE = 1e-5  # As a share of episodes.
_MOST_OVER_BUDGET = 1.5


class Sampled(NamedTuple):
    plan: Plan
    sums: list[list[WindowSums]]
    """For each stratum, the sums of each of its windows."""
    hops: list[HopReadings]


def sample(spec: CellSpec, timeline: Timeline, workers: Workers, own_rules: Mapping[str, AnyRule]) -> Sampled:
    """Raises InputError if no plan holds."""
    margins = Margins()
    for _ in range(_ROUNDS):
        plan = Plan(Windows(spec, Incidents(timeline, margins), own_rules), timeline.setup.sample, spec.workload.seed)
        _require_enough(plan, spec.manifest.topology)
        windows = [window for stratum in plan.strata for window in stratum.windows]
        results = dict(workers.run(windows))
        if not (flaws := {flaw for result in results.values() for flaw in result.flaws}):
            in_order = (results[index].sums for index in range(len(windows)))
            hops = together(each for index in range(len(windows)) for each in results[index].hops)
            return Sampled(plan, [[next(in_order) for _ in stratum.windows] for stratum in plan.strata], hops)
        margins = _widened(margins, flaws)
    raise _refusal(spec.manifest.topology, "hops whose queues do not drain when its faults are over")


def _widened(margins: Margins, flaws: set[Flaw]) -> Margins:
    if Flaw.NOT_DRAINED in flaws:
        margins = replace(margins, recovery=margins.recovery * _WIDER)
    if Flaw.NOT_STEADY in flaws:
        settling = margins.settling * _WIDER if margins.settling < _MOST_SETTLING else math.inf
        margins = replace(margins, settling=settling)
    return replace(margins, shortens=False) if Flaw.NOT_RIDDEN_OUT in flaws else margins


def _require_enough(plan: Plan, topology: str) -> None:
    """Refuse a plan that leaves out much of the time or most of the harm, or that cannot keep to its budget."""
    total_s, budget = plan.incidents.timeline.total_s, plan.incidents.timeline.setup.sample
    left_out = [stratum for stratum in plan.strata if not stratum.windows]
    harm_s, harm_left_out_s = (
        sum(stratum.size for stratum in strata if stratum.outlook is Outlook.HARMFUL)
        for strata in (plan.strata, left_out)
    )
    too_much_harm = harm_left_out_s > max(_MOST_HARM_LEFT_OUT * harm_s, _NEGLIGIBLE * total_s)
    too_much_time = sum(stratum.span_s for stratum in left_out) > _MOST_TIME_LEFT_OUT * total_s
    if too_much_harm or too_much_time or plan.episodes > _MOST_OVER_BUDGET * budget:
        raise _refusal(
            topology, f"incidents that are too long for a sample of {budget:,} episodes", enough_sample(plan)
        )


def enough_sample(plan: Plan) -> int:
    """Give a round budget that has room for the incidents which this plan leaves out."""
    left_out = [stratum.incidents for stratum in plan.strata if not stratum.windows]
    cost = plan.mean_cost(np.concatenate(left_out)) if left_out else plan.episodes / FEWEST_WINDOWS
    return int(float(f"{max(4 * FEWEST_WINDOWS * cost, 3 * plan.incidents.timeline.setup.sample):.1g}"))


def _refusal(topology: str, what: str, enough: float = math.inf) -> InputError:
    remedy = "Use `episodes`, which simulates them all."
    if enough <= MAX_SAMPLE:
        remedy = f"Set `sample` to about {enough:,}, or use `episodes`, which simulates them all."
    return bad_input(f"topology {topology}", f"`horizon` cannot be sampled with {what}", remedy)
