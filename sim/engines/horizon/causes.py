"""The unjudgeable episodes by the faults behind them."""

from collections import defaultdict

import numpy as np

from logwitness.base.estimate import Estimate
from logwitness.sim.engines.horizon.plan import Outlook, Stratum
from logwitness.sim.engines.horizon.weighting import Weighted
from logwitness.sim.results.builder import Quantity
from logwitness.sim.results.model import Contribution

_MOST_NAMED = 12


def contributions(weighted: Weighted, unjudgeable: Quantity) -> list[Contribution]:
    """List what each kind of incident adds, the largest first. Past the first few, harmful kinds are merged."""
    parts: list[Contribution] = []
    unnamed: list[Contribution] = []
    for stratum, share in zip(weighted.strata, weighted.shares(unjudgeable), strict=True):
        if stratum.outlook is Outlook.HARMFUL:
            parts += _by_kind(weighted, stratum, share.estimate)
        else:
            unnamed.append(
                Contribution(stratum.outlook.value, share.estimate, len(stratum.incidents), len(stratum.windows))
            )
    named = _merged(parts)
    others = [Contribution(Outlook.HARMFUL.value, each.unjudgeable, each.drawn, each.simulated) for each in named]
    return _merged([*named[:_MOST_NAMED], *others[_MOST_NAMED:], *unnamed])


def _by_kind(weighted: Weighted, stratum: Stratum, share: Estimate) -> list[Contribution]:
    """Kinds that were sampled together share what was found, in proportion to the harm that is expected of them."""
    plan = weighted.plan
    kinds, count = plan.kinds[stratum.incidents], len(plan.kind_names)
    drawn, sizes = np.bincount(kinds, minlength=count), np.bincount(kinds, stratum.sizes, count)
    simulated = np.bincount(plan.kinds[stratum.chosen], minlength=count)
    parts = []
    for kind in np.flatnonzero(drawn):
        part = share.times(sizes[kind] / stratum.size)
        if drawn[kind] < len(kinds):
            expected = sizes[kind] / weighted.timeline.total_s
            part = Estimate.of(part.value, 0.0, min(share.high, max(part.high, expected)))
        parts.append(Contribution(str(plan.kind_names[kind]), part, int(drawn[kind]), int(simulated[kind])))
    return parts


def _merged(parts: list[Contribution]) -> list[Contribution]:
    by_kind: dict[str, list[Contribution]] = defaultdict(list)
    for part in parts:
        by_kind[part.kind].append(part)
    merged = [
        Contribution(
            kind,
            Estimate.of(*(sum(getattr(each.unjudgeable, end) for each in same) for end in ("value", "low", "high"))),
            drawn=sum(each.drawn for each in same),
            simulated=sum(each.simulated for each in same),
        )
        for kind, same in by_kind.items()
    ]
    return sorted(merged, key=lambda each: (-each.unjudgeable.value, -each.unjudgeable.high, each.kind))
