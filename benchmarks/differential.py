"""The shortcuts, held to the full simulation on generated topologies.

    python benchmarks/differential.py [COUNT] [FIRST] [--teams | --real-stores]

- `check`: its range must meet the interval of a run.
- `horizon`: the interval of its difference from a run must hold 0, unless it refuses.
- `design`: among four topologies with prices, it must pick what running them all picks.

A shortcut whose high end is below a run's low end would pass a gate that the run fails. Chance alone does that now and
then, so the run is made again, eight times as long and on other seeds. If it still holds, that is a false pass.
"""

import argparse
import random
import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from typing import NamedTuple

from generated import Scenario, generated, with_a_team, with_real_stores

import logwitness
from logwitness import Estimate
from logwitness.sim.results.intervals import subtract
from logwitness.sim.wiring.bounds.ranges import Range

EPISODES = 3000
_CANDIDATES = 4

Variation = Callable[[Scenario, int], Scenario]


class Trial(NamedTuple):
    seed: int
    shortcut: str
    outcome: str
    """It is `agrees`, `misses`, `false pass`, `refuses` or `no upper limit`."""
    figures: str = ""


def simulated(scenario: Scenario, episodes: int, first_seed: int) -> Estimate:
    seeds = range(first_seed, first_seed + 5)
    return logwitness.run(scenario, {"episodes": episodes, "seeds": seeds}).row().unjudgeable


def against_a_run(
    seed: int, episodes: int = EPISODES, *, horizon: bool = True, vary: Variation | None = None
) -> list[Trial]:
    scenario, first_seed = generated(seed, episodes), 100 * seed
    if vary:
        scenario = vary(scenario, seed)
    run, trials = simulated(scenario, episodes, first_seed), []

    def judge(shortcut: str, high: float, agrees: bool, figures: object, still_too_low: Callable[[], bool]) -> None:
        outcome = "agrees" if agrees else "misses"
        if high < run.low and still_too_low():
            outcome = "false pass"
        trials.append(Trial(seed, shortcut, outcome, f"{figures}; run {run}"))

    def checked(seeds: range) -> Range:
        return logwitness.check(scenario, {"seeds": seeds}).topologies[0].range

    def check_is_still_too_low() -> bool:
        """Scripted faults tie the range to the run's length, so the seeds are what is multiplied."""
        seeds = range(first_seed + 5, first_seed + 45)
        return bool(checked(seeds).high < logwitness.run(scenario, {"seeds": seeds}).row().unjudgeable.low)

    bounds = checked(range(first_seed, first_seed + 5))
    meets = bounds.low <= min(run.high, bounds.high) and run.low <= bounds.high
    if meets and bounds.high == 1 > bounds.low:
        trials.append(Trial(seed, "check", "no upper limit"))
    else:
        judge("check", bounds.high, meets and (bounds.high > 0 or not run.value), bounds, check_is_still_too_low)
    if not horizon:
        return trials
    try:
        rate = logwitness.run(scenario, {"horizon": "30d", "sample": 4 * episodes, "seeds": [seed]}).row().unjudgeable
    except logwitness.InputError as refusal:
        return [*trials, Trial(seed, "horizon", "refuses", refusal.problems[0].cause)]
    agrees = subtract(rate, run).holds(0)
    judge("horizon", rate.high, agrees, rate, lambda: rate.high < simulated(scenario, 8 * episodes, first_seed + 5).low)
    return trials


def among_four(seed: int, episodes: int = 400, *, vary: Variation | None = None) -> list[Trial]:
    rng, scenario = random.Random(seed), generated(seed, episodes)
    scenario["topologies"] = {
        f"t{n}": generated(seed + n, episodes)["topologies"]["t"] | {"price": rng.randint(1, 1000)}
        for n in range(_CANDIDATES)
    }
    if vary:
        scenario = vary(scenario, seed)
    requirement = f"unjudgeable<{rng.choice([1, 2, 5, 10, 30])}%"
    search = logwitness.design(scenario, [requirement])
    in_full = logwitness.run(scenario, {"seeds": search.seeds}, require=[requirement])
    passing = [in_full.outcome(check.topology).price for check in in_full.requirements if check.standing == "passes"]
    picked, best = search.winner and search.winner.price, min(passing, default=None)
    outcome = "agrees" if picked == best else "false pass" if picked and picked not in passing else "misses"
    return [Trial(seed, "design", outcome, f"picked {picked}, and running all picks {best}")]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=300)
    parser.add_argument("first", nargs="?", type=int, default=0)
    for flag, variation, meaning in (
        ("--teams", with_a_team, "with agents in graphs, who cover their tracks"),
        ("--real-stores", with_real_stores, "with stores that flush now and then, crash and freeze"),
    ):
        parser.add_argument(flag, dest="vary", action="store_const", const=variation, help=meaning)
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    tally, refusals = Counter[tuple[str, str]](), Counter[str]()
    designs, runs = (partial(trial, vary=options.vary) for trial in (among_four, against_a_run))
    with ProcessPoolExecutor() as pool:
        for trials in chain(pool.map(designs, seeds[::_CANDIDATES]), pool.map(runs, seeds)):
            for trial in trials:
                tally[trial.shortcut, trial.outcome] += 1
                if trial.outcome == "refuses":
                    refusals[trial.figures.rpartition("sampled with ")[2]] += 1
                elif trial.outcome in ("misses", "false pass"):
                    print(f"seed {trial.seed}, {trial.shortcut}: {trial.outcome}: {trial.figures}", flush=True)
    for cause, times in refusals.most_common():
        print(f"{times:4} refused: {cause}")
    coverages = []
    for shortcut in ("check", "horizon", "design"):
        counts = {outcome: n for (name, outcome), n in sorted(tally.items()) if name == shortcut}
        answered = sum(counts.get(outcome, 0) for outcome in ("agrees", "misses", "false pass"))
        coverages.append(counts.get("agrees", 0) / max(answered, 1))
        print(f"{shortcut}: coverage {coverages[-1]:.1%} of {answered}; {counts}")
    sys.exit(min(coverages) < 0.93 or any(outcome == "false pass" for _, outcome in tally))
