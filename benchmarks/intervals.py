"""How often the 95% intervals of `isolation` hold the true value.

    python benchmarks/intervals.py [TRIALS] [KEY=VALUE...]

Each trial runs the scenario on seeds of its own, with fewer episodes and so close together that one outage hits many.
The true values come from the stores' two-state Markov chains, worked out here without the simulator.
"""

import math
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

import logwitness
from logwitness.sim.scenario.parameters import parse_assignments

DOWN, MTBF_S, MTTR_S, WORK_S = 0.1, 540, 60, 2
CORRELATED = {"episodes": 2000, "interarrival": "10s"}
STORES = {"shared": [[0], [0], [0]], "separate": [[0], [1], [2]], "mirrored": [[0, 1]] * 3}


def path_probability(states: tuple[bool, ...]) -> float:
    """Give the chance that one store is down or up, as given, at the end of each role's turn."""
    memory = math.exp(-WORK_S * (1 / MTBF_S + 1 / MTTR_S))
    chance, down = 1.0, DOWN
    for state in states:
        chance *= down if state else 1 - down
        down = DOWN + (state - DOWN) * memory
    return chance


def true_rates(topology: str, receipts: bool) -> dict[str, float]:
    routes, rates = STORES[topology], {"unjudgeable": 0.0, "blackout": 0.0, "lost": 0.0}
    for paths in product(product([False, True], repeat=3), repeat=1 + max(map(max, routes))):
        fields = [all(paths[store][role] for store in routes[role]) for role in range(3)]
        vouchers = [*fields[1:], all(paths[store][2] for store in routes[0])]
        dark = sum(field and (voucher or not receipts) for field, voucher in zip(fields, vouchers, strict=True))
        chance = math.prod(map(path_probability, paths))
        rates["unjudgeable"] += chance * (dark >= 1)
        rates["blackout"] += chance * (dark >= 2)
        rates["lost"] += chance * sum(fields) / 3
    return rates


def trial(number: int, overrides: dict[str, object]) -> dict[tuple[str, bool, str], bool]:
    seeds = range(1000 * (number + 1), 1000 * (number + 1) + int(str(overrides.get("seeds", 5))))
    results = logwitness.run("isolation", {**CORRELATED, **overrides, "seeds": seeds, "rules": "missing_done"})
    held = {}
    for row, outcome in zip(results.results, results.outcomes, strict=True):
        receipts = row.parameters["receipts"]
        truth, base = true_rates(row.topology, receipts), true_rates("shared", receipts)
        for metric, value in truth.items():
            held[row.topology, receipts, metric] = getattr(row, metric).holds(value)
        if change := outcome.difference.get("unjudgeable"):
            held[row.topology, receipts, "difference"] = change.holds(truth["unjudgeable"] - base["unjudgeable"])
    return held


def coverage(trials: list[dict[tuple[str, bool, str], bool]]) -> dict[tuple[str, bool, str], float]:
    shares: dict[tuple[str, bool, str], float] = defaultdict(float)
    for held in trials:
        for key, hit in held.items():
            shares[key] += hit / len(trials)
    return shares


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    with ProcessPoolExecutor() as pool:
        shares = coverage(list(pool.map(partial(trial, overrides=parse_assignments(sys.argv[2:])), range(count))))
    for (topology, receipts, metric), share in shares.items():
        print(f"{topology:9} receipts={receipts!s:6} {metric:12} {share:.1%}")
    print(f"lowest {min(shares.values()):.1%}, highest {max(shares.values()):.1%}, of {count} trials")
    sys.exit(min(shares.values()) < 0.9)
