"""The share of horizons whose unjudgeable rate reaches a target.

Each incident is taken to do what the simulated incident nearest to it in size did, for its size. The interval takes
the least and the most of that one and its neighbours.
"""

from collections.abc import Sequence

import numpy as np

from logwitness.base.estimate import Estimate, share_interval
from logwitness.base.streams import Floats
from logwitness.sim.engines.horizon.plan import Outlook
from logwitness.sim.engines.horizon.weighting import Weighted
from logwitness.sim.results.builder import Quantity
from logwitness.sim.results.model import Miss


def misses(weighted: Weighted, unjudgeable: Quantity, targets: Sequence[float]) -> list[Miss]:
    timeline, incidents = weighted.timeline, weighted.plan.incidents
    harms, healthy = np.zeros((3, len(incidents.first))), Estimate.exactly(0.0)
    for index, (stratum, share) in enumerate(zip(weighted.strata, weighted.shares(unjudgeable), strict=True)):
        if stratum.outlook is Outlook.HEALTHY:
            healthy = share.estimate
        else:
            harms[:, stratum.incidents] = _harms(weighted, index, unjudgeable.key, share.estimate)

    episodes = timeline.setup.episodes_per_period
    by_horizon = [_by_horizon(weighted, each) for each in harms]
    found = []
    for target in targets:
        value, low, high = (
            _share_reaching(target * episodes, counts, rate * episodes)
            for counts, rate in zip(by_horizon, (healthy.value, healthy.low, healthy.high), strict=True)
        )
        if timeline.causes:  # Then the horizons that were drawn are a sample too.
            low, high = share_interval(low, timeline.horizons)[0], share_interval(high, timeline.horizons)[1]
        found.append(Miss(target, Estimate.of(value, low, high)))
    return found


def _harms(weighted: Weighted, index: int, key: str, share: Estimate) -> Floats:
    """Give the unjudgeable episodes of each incident of a stratum, in rows for the likely, the least and the most."""
    stratum, rate = weighted.strata[index], weighted.timeline.setup.arrivals.mean_rate
    sizes, count = stratum.sizes, len(stratum.windows)
    if not count:
        likely = sizes * weighted.stratum_totals(index, key).numerator / stratum.size
        return np.array(
            [likely, 0 * likely, np.maximum(likely, weighted.plan.incidents.episodes_s[stratum.incidents] * rate)]
        )
    ratios, _ = weighted.per_size(index, key)
    own = np.minimum(((np.cumsum(sizes) - sizes / 2) / stratum.size * count).astype(np.int64), count - 1)
    around = np.array([np.concatenate([ratios[:1], ratios[:-1]]), ratios, np.concatenate([ratios[1:], ratios[-1:]])])
    least, most = around.min(axis=0)[own], around.max(axis=0)[own]
    if share.value:
        least, most = least * share.low / share.value, most * share.high / share.value
    # Nothing shows what incidents do that are smaller than all the simulated ones.
    smaller = sizes < stratum.sampled[0]
    if stratum.outlook is Outlook.HARMFUL:
        most = np.where(smaller | (not share.value), np.maximum(most, rate), most)
    return np.asarray(np.array([ratios[own], np.where(smaller, 0.0, least), most]) * sizes)


def _by_horizon(weighted: Weighted, harms: Floats) -> Floats:
    """Add the harms up by horizon. An incident that straddles two is shared between them."""
    timeline, incidents = weighted.timeline, weighted.plan.incidents
    if not len(harms):
        return np.zeros(1)
    total = np.cumsum(harms)
    times_s = np.column_stack([incidents.starts_s, incidents.starts_s + incidents.spans_s]).ravel()
    bounds_s = np.arange(timeline.horizons + 1) * timeline.horizon_s
    return np.asarray(
        np.diff(np.interp(bounds_s, times_s, np.column_stack([np.append(0.0, total[:-1]), total]).ravel()))
    )


def _share_reaching(limit: float, counts: Floats, healthy_mean: float) -> float:
    """Healthy time adds a Poisson number of episodes to each horizon's count."""
    from scipy.special import gammainc

    short_by = np.ceil(limit - counts[counts < limit])
    if not healthy_mean:
        return 1 - len(short_by) / len(counts)
    needed, horizons = np.unique(short_by, return_counts=True)
    return float(1 - (1 - gammainc(needed, healthy_mean)) @ horizons / len(counts))
