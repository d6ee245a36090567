"""The traffic behind a count, without which "393 episodes" or "5 outages" says nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from logwitness.base.text import listing
from logwitness.base.units import show_seconds
from logwitness.reporting.figures import show_count, show_span
from logwitness.sim.results.model import Outcome, RequirementCheck, Results
from logwitness.sim.scenario.load import Scenario


class CountedPeriod(NamedTuple):
    """A stretch of traffic: one seed, or one `horizon`. What is not known of it is 0."""

    times: int
    """How many of them were run or drawn."""
    episodes: float
    seconds: float
    is_horizon: bool = False


def planned_periods(scenario: Scenario | None) -> list[CountedPeriod]:
    """Give the period of each setting."""
    return [
        CountedPeriod(0, 0, setup.horizon, is_horizon=True)
        if setup.horizon
        else CountedPeriod(len(setup.seeds), setup.episodes, setup.busy_s)
        for setup in (variant.setup for variant in (scenario.variants if scenario else ()))
    ]


class RunPeriods:
    """The period of each outcome."""

    def __init__(self, results: Results) -> None:
        rows = {(row.topology, repr(row.parameters)): row for row in results.results}
        self._periods: dict[tuple[str, str], CountedPeriod] = {}
        for outcome in results.outcomes:
            key = outcome.topology, repr(outcome.parameters)
            if horizon := outcome.horizon:
                self._periods[key] = CountedPeriod(horizon.drawn, horizon.episodes, horizon.seconds, is_horizon=True)
            elif seeds := len(rows[key].per_seed):
                self._periods[key] = CountedPeriod(seeds, rows[key].episodes // seeds, outcome.traffic_s or 0)

    def of(self, *items: Outcome | RequirementCheck) -> list[CountedPeriod]:
        return [period for item in items if (period := self._periods.get((item.topology, repr(item.parameters))))]


def in_each(periods: Sequence[CountedPeriod]) -> str:
    """Word what a mean count is for: "in each seed of 2,100 episodes (35m)", or "in 30d"."""
    if not periods:
        return "in each seed or horizon"
    return f"in {_length(periods)}" if periods[0].is_horizon else f"in each seed of {_length(periods)}"


def over_all(periods: Sequence[CountedPeriod]) -> str:
    """Word what a total is for: "over 5 seeds of 2,100 episodes (35m each)", or "over 400 periods of 30d"."""
    if not periods:
        return "over all seeds or horizons"
    noun, most = "period" if periods[0].is_horizon else "seed", max(each.times for each in periods)
    if most == 1:
        return f"over one {noun} of {_length(periods)}"
    times = show_span((each.times for each in periods), show_count) if most else "sampled"
    return f"over {times} {noun}s of {_length(periods, ' each')}"


def with_period(requirements: Sequence[str], periods: Sequence[CountedPeriod]) -> str:
    """List requirements, and say what those that count episodes count them in."""
    return listing([f"{text} {in_each(periods)}" if counts_episodes(text) else text for text in requirements])


def counts_episodes(requirement: str) -> bool:
    return requirement.removesuffix("s").endswith("episode")


def _length(periods: Sequence[CountedPeriod], after_seconds: str = "") -> str:
    seconds = show_span((each.seconds for each in periods), show_seconds)
    if periods[0].is_horizon:
        return seconds
    numbers = {each.episodes for each in periods}
    episodes = "one episode" if numbers == {1} else f"{show_span(numbers, show_count)} episodes"
    return f"{episodes} ({seconds}{after_seconds})" if all(each.seconds for each in periods) else episodes
