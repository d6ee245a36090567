"""How well `learned` does without being told: python benchmarks/learned.py [SEEDS]

The benchmark's model at 15% loss and 25% outages, on 20,000 episodes a seed, with the threshold from the costs.
"""

import sys

import logwitness
from logwitness.sim.execution.workers import all_cores

if __name__ == "__main__":
    seeds = range(100, 100 + (int(sys.argv[1]) if len(sys.argv) > 1 else 10))
    settings = {"loss": 0.15, "outage": 0.25, "episodes": 20_000, "seeds": seeds, "threshold": None}
    for skip_rate in (0.02, 0.1, 0.35):
        overrides = settings | {"skip_rate": skip_rate, "rules": ["probability", "learned"]}
        told, learned = logwitness.run("benchmark", overrides, workers=all_cores()).results
        skip, accuracy = (
            max(abs(fit.estimates[name].value - truth) for fit in learned.learned.values())
            for name, truth in (("skip_rate", skip_rate), ("accuracy", 0.9))
        )
        cost = max(
            ours["cost"] / theirs["cost"] - 1 for ours, theirs in zip(learned.per_seed, told.per_seed, strict=True)
        )
        print(f"skip rate {skip_rate}: at worst {skip:.4f} off it, {accuracy:.4f} off the accuracy, cost {cost:+.1%}")
