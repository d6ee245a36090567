"""Random topologies under random faults."""

import random

from helpers import ROLES

from logwitness.stores.faults import FAULT_KINDS, own_keys
from logwitness.stores.hop import presets

STORES = ["a", "b", "c"]
EXTRAS = {"delay": "3s", "capacity": "200KB", "keep": "100s", "max_size": "2KB", "restart_every": "20s"}


def some(rng, options):
    """Swarm testing: each draw leaves out a random part of the features."""
    return {key: rng.choice(values) for key, values in options.items() if rng.random() < 0.5}


def route(rng, names, depth=0):
    if rng.random() < 0.5 + 0.3 * depth:
        return rng.choice(names)
    members = list({repr(m): m for m in (route(rng, names, depth + 1) for _ in range(rng.randint(1, 3)))}.values())
    return rng.choice([members, {"failover": members}, {"quorum": rng.randint(1, len(members)), "of": members}])


def hop(rng, onward):
    policies = ["drop_oldest", "drop_newest", "refuse", "block"]
    queue = {"records": [2, 40], "bytes": ["500B", "30KB"], "batches": [1, 5], "block_for": ["2s"], "storage": ["disk"]}
    options = {
        "preset": list(presets()),
        "per": ["role", "replica"],
        "batch": [some(rng, {"records": [1, 7], "bytes": ["3KB"], "delay": ["0.3s", "4s"]})],
        "retry": [some(rng, {"attempts": [2, 5], "deadline": ["6s"], "jitter": [0.5], "growth": [1, "fibonacci"]})],
        "senders": [2, "unlimited"],
        "latency": ["0.2s", {"exponential": "1s"}],
        "throughput": [{"records": 20}],
        "timeout": ["1s"],
        "ack": ["delivered"],
    }
    return {
        "to": route(rng, onward),
        "queue": {"when_full": rng.choice(policies), **some(rng, queue)},
        **some(rng, options),
    }


def fault(rng, hops):
    name, kind = rng.choice(list(FAULT_KINDS.items()))
    timing = rng.choice(kind.timings)
    timed = {
        "random": {"mtbf": "20s", "mttr": "6s", "joint": rng.choice([0, 0.5, 1])},
        "scripted": {"at": f"{rng.randint(0, 50)}s", "lasts": rng.choice(["5s", "30s", "1d"])},
        "always": {},
    }.get(timing, {timing: rng.choice([0.05, 0.5])})
    targets = [{"stores": rng.sample(STORES, rng.randint(1, 3))}, {"domains": "zone"}]
    settings = {key: EXTRAS[key] for key in own_keys(kind)}
    if not kind.model_construct(**settings).stores_only:
        targets += [{"agents": rng.choice(["planner", "executor/1"])}, *({"hops": each} for each in hops)]
    return {"kind": name, **timed, **rng.choice(targets), **settings}


def draw(seed):
    rng = random.Random(seed)
    hops = {}
    for name in ["h1", "h2", "h3"][: rng.randint(0, 3)]:
        hops[name] = hop(rng, [*STORES, *hops, *hops])
    topology = {
        "stores": STORES,
        "hops": hops,
        "routes": {role: route(rng, [*STORES, *hops, *hops, *hops]) for role in ROLES},
        "domains": {"zone": rng.sample([*STORES, *hops, "verifier/0"], 2)},
        "faults": [fault(rng, hops) for _ in range(rng.randint(1, 4))],
    }
    agents = {
        "receipts": [True],
        "chatter": [{"executor": 4}],
        "size": [{"exponential": "1KB"}],
        "work": [{"exponential": "2s"}],
    }
    keys = some(rng, {"record_loss": [0.1], "interarrival": [{"exponential": "1s"}]})
    return topology, {
        "episodes": 60,
        "seeds": [seed],
        "drain": "2m",
        "agents": {"replicas": 2, **some(rng, agents)},
        **keys,
    }


def generated_scenario(seed):
    topology, keys = draw(seed)
    return {"topologies": {"t": topology}, **keys}


def generated_horizon(seed):
    """The same topologies with their faults made rare, and light traffic."""
    topology, keys = draw(seed)
    rare = {"mtbf": "2d", "mttr": "5m"}
    faults = [
        {key: value for key, value in each.items() if key not in ("at", "lasts")} | rare
        if {"at", "mtbf"} & set(each)
        else each
        for each in topology["faults"]
    ]
    topologies = {"t": topology | {"faults": faults}}
    return {"horizon": "30d", "sample": 1000, "interarrival": "20s", "agents": keys["agents"], "topologies": topologies}
