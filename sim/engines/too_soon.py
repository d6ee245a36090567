"""The signs that a run stopped too soon to show what more traffic would lose."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from logwitness.base.text import count
from logwitness.base.units import show_percent, show_seconds
from logwitness.sim.execution.score import Score
from logwitness.sim.results.model import Backlog, Cycle, Outcome
from logwitness.sim.scenario.length import RunLength
from logwitness.sim.wiring.queues import Queues

_LONG_BEHIND = 0.25  # As a share of the run.


def too_short_for(length: RunLength, queues: Queues) -> Cycle | None:
    """Every seed starts with empty batches and nothing stuck, so no number of seeds makes up for a short run."""
    cycles = [Cycle(f"the {label} to clear", seconds) for label, seconds in length.aftermaths_s().items()]
    if length.rounds and not length.rounds.whole:
        cycles.append(Cycle(f"{length.rounds.what} to come round", length.rounds.first_over_s))
    cycles += [Cycle(f"a batch of {name} to form", load.forming_s) for name, load in queues.loads.items()]
    longest = max(cycles, key=lambda cycle: cycle.seconds, default=None)
    return longest if longest and longest.seconds > queues.setup.busy_s > 0 else None


def growing_backlogs(scores: Sequence[Score], queues: Queues) -> list[Backlog]:
    """Pick the backlogs that are no accident: those that every seed ended with, and those that lasted long."""
    by_hop: dict[tuple[str, str], list[Backlog]] = defaultdict(list)
    for score in scores:
        for backlog in score.backlogs:
            if not _is_everyday(backlog, queues):
                by_hop[backlog.hop, backlog.stage].append(backlog)
    longest = [max(backlogs, key=lambda backlog: backlog.behind_s) for backlogs in by_hop.values()]
    return [
        backlog
        for backlog in longest
        if len(by_hop[backlog.hop, backlog.stage]) == len(scores)
        or backlog.behind_s > _LONG_BEHIND * queues.setup.busy_s
    ]


def _is_everyday(backlog: Backlog, queues: Queues) -> bool:
    """Say whether it is no more than the ups and downs of healthy traffic."""
    load = queues.loads[backlog.stage]
    if load.calm and backlog.records <= load.records.rate * load.stay_s:
        return True
    return backlog.behind_s <= 2 * queues.transit_s and not backlog.overloaded


def too_soon_warnings(outcomes: Sequence[Outcome]) -> Iterator[str]:
    for topology, backlog in {each.topology: each.backlogs[0] for each in outcomes if each.backlogs}.items():
        yield (
            f"In {topology}, {_falling_behind(backlog)}. More traffic may lose more than this run shows, so no "
            "requirement passes. Let the hop send faster, or run more episodes to see whether it settles."
        )
    for topology, cycle in {each.topology: each.too_short_for for each in outcomes if each.too_short_for}.items():
        yield (
            f"In {topology}, the traffic ends before the {show_seconds(cycle.seconds)} that it takes for {cycle.what}. "
            "A longer run may lose far more, so no requirement passes. Run more episodes; more seeds do not help."
        )


def _falling_behind(backlog: Backlog) -> str:
    if backlog.overloaded:
        longer = show_percent(backlog.load - 1)
        return f"{backlog.hop} needed at least {longer}% longer than the traffic lasted to send its records"
    return (
        f"{backlog.hop} was still falling behind as the last episode started: it held "
        f"{count(backlog.records, 'record')}, and had not caught up for {show_seconds(backlog.behind_s)}"
    )
