"""The model of a store, held to real Redis and PostgreSQL servers.

    python benchmarks/drills.py [MIXTURES]

It drills each fault on each server, durable and not, with direct writes and behind a hop. Then it drills generated
mixtures of faults that overlap, and lastly has the prediction assume a wrong `flush_every`.
"""

import random
import sys
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import logwitness

BACKENDS = ("redis", "postgres")
PERIODS = ("0s", "2s", "never")
FAULTS: dict[str, dict[str, Any]] = {
    "outage": {"kind": "outage"},
    "crash": {"kind": "crash"},
    "restart": {"kind": "restart"},
    "wipe": {"kind": "wipe"},
    "hang": {"kind": "outage", "answer": "hang"},
    "freeze": {"kind": "outage", "answer": "freeze"},
}
HOP = {
    "queue": {"records": 100, "when_full": "drop_oldest"},
    "batch": {"records": 20, "delay": "300ms"},
    "timeout": "500ms",
    "retry": {"attempts": 3, "first": "200ms", "jitter": 0.2},
}
TRAFFIC = {"episodes": 100, "seeds": [1], "interarrival": {"exponential": "100ms"}, "agents": {"work": "50ms"}}


class Agreement(NamedTuple):
    topology: str
    lost: float
    off_by: float
    overlap: float
    holds: bool


def drilled(topologies: dict[str, Any], assume: str | None = None) -> Iterator[Agreement]:
    results = logwitness.drill({**TRAFFIC, "topologies": topologies}, assume_flush_every=assume)
    for outcome in results.outcomes:
        lost = results.first_row(outcome).lost.value
        yield Agreement(
            outcome.topology, lost, abs(lost - outcome.predicted.lost.value), outcome.overlap, outcome.holds
        )


def one_fault(backend: str, period: str, fault: str, *, behind_a_hop: bool) -> dict[str, Any]:
    return {
        "stores": {"db": {"backend": backend, "flush_every": period}},
        "hops": {"hop": HOP | {"to": "db"}} if behind_a_hop else {},
        "routes": "hop" if behind_a_hop else "db",
        "faults": [FAULTS[fault] | {"stores": "db", "at": "5s", "lasts": "2s"}],
    }


def mixture(seed: int) -> dict[str, Any]:
    rng, names = random.Random(seed), ["a", "b"]
    route = rng.choice([names, {"failover": names}, {"balance": names, "detect": "300ms"}, {"quorum": 2, "of": names}])
    queue = HOP["queue"] | {"when_full": rng.choice(["drop_oldest", "refuse", "block"])}
    hops = {"hop": HOP | {"to": route, "queue": queue, "senders": rng.choice([1, 3])}} if rng.random() < 0.6 else {}
    timings = [{"mtbf": "4s", "mttr": "700ms", "joint": 0.3}, {"every": "3s", "lasts": "1s", "stagger": "500ms"}]
    return {
        "stores": {name: {"backend": rng.choice(BACKENDS), "flush_every": rng.choice(PERIODS)} for name in names},
        "hops": hops,
        "routes": "hop" if hops else route,
        "faults": [FAULTS[name] | {"stores": names} | rng.choice(timings) for name in rng.sample(list(FAULTS), 3)],
    }


def summarize(title: str, found: list[Agreement]) -> bool:
    for each in found:
        if not each.holds:
            print(f"  {each.topology}: lost {each.lost:.1%}, off by {each.off_by:.1%}, overlap {each.overlap:.2f}")
    holding, losing = sum(each.holds for each in found), sum(each.lost > 0 for each in found)
    overlaps, most_off = [each.overlap for each in found], max(each.off_by for each in found)
    print(f"{title}: {holding} of {len(found)} hold, and {losing} lost records", end="; ")
    print(f"off by at most {most_off:.2%}; overlap {min(overlaps):.2f} to {max(overlaps):.2f}", flush=True)
    return all(each.holds for each in found)


if __name__ == "__main__":
    cases = product(BACKENDS, PERIODS, FAULTS, (False, True))
    single = {" ".join(map(str, case)): one_fault(*case[:3], behind_a_hop=case[3]) for case in cases}
    mixed = {f"mixture {seed}": mixture(seed) for seed in range(int(sys.argv[1]) if sys.argv[1:] else 100)}
    held = [summarize("One fault", [*drilled(single)]), summarize("Mixtures", [*drilled(mixed)])]
    wrong = []
    for assumed in PERIODS:
        others = product(BACKENDS, (period for period in PERIODS if period != assumed))
        crashes = {f"{b} {p} as {assumed}": one_fault(b, p, "crash", behind_a_hop=False) for b, p in others}
        wrong += drilled(crashes, assumed)
    summarize("A wrong flush_every", wrong)
    sys.exit(not all(held) or any(each.holds for each in wrong))
