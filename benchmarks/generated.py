"""Seeded scenarios with every registered kind of fault, timing and route, with and without hops and clusters.

A kind's own settings are filled in with whichever of a few values they accept, so a new kind needs no entry here.
"""

import random
from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any

from pydantic import TypeAdapter, ValidationError

from logwitness.base.errors import Invalid
from logwitness.stores.faults import FAULT_KINDS, own_keys
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.timing import DRAWN
from logwitness.stores.hop import presets
from logwitness.stores.routes import ROUTE_KINDS

Scenario = dict[str, Any]

ROLES = ("planner", "executor", "verifier")
STORES = ("a", "b", "c")
_GAP_S = 5
_TRIES = 200
_VALUES = ("3s", "40s", "3h", "1500B", "5MB", "30%", "95%", 2, True, "reject", "hang", {"records": 12})
_ROUTE_OPTIONS: dict[str, list[Any]] = {"by": ["episode"], "detect": ["0s", "3s", "1m"]}
_OTHER_RETRIES: dict[str, list[Any]] = {
    "jitter_from": ["0s", "0.5s"],
    "when_throttled": ["ignore", "give_up"],
    "while_stopping": [False],
    "suspend": ["20s"],
}


def generated(seed: int, episodes: int) -> Scenario:
    """Two in three have only faults that come and go, as `horizon` needs."""
    rng, hops = random.Random(f"differential {seed}"), dict[str, Any]()
    cluster = _some(rng, {"cluster": [{"zones": 2, "nodes": 2}, {"zones": 2, "nodes": 4}, {"nodes": 1}]}, 0.3)
    for name in ("h1", "h2", "h3")[: rng.choice([0, 1, 1, 2, 3])]:
        hops[name] = _hop(rng, [*STORES, *hops, *hops, *hops], has_nodes=bool(cluster))
    domains = ["site", *(["node", "zone", "zone/0"] if cluster else [])]
    entries = [*STORES, *list(hops) * 3, *list(hops)[-1:] * 6]
    shared_route = _route(rng, entries) if rng.random() < 0.5 else None
    local = rng.random() < 2 / 3
    topology = {
        "stores": list(STORES),
        "hops": hops,
        "routes": {role: shared_route or _route(rng, entries) for role in ROLES},
        "domains": {"site": rng.sample([*STORES, *hops, "verifier/0"], 2), **({"zone/0": "a"} if cluster else {})},
        "faults": [_fault(rng, list(hops), domains, episodes * _GAP_S, local=local) for _ in range(rng.randint(1, 4))],
        **cluster,
    }
    agents = {
        "receipts": [True],
        "chatter": [{"executor": 4}],
        "size": [{"exponential": "1KB"}],
        "work": [
            {"exponential": "2s"},
            {"lognormal": {"median": "2s", "sigma": 1}},
            {"executor": {"exponential": "9s"}},
        ],
        "replicas": [{"executor": 3, "verifier": 2}],
    }
    traffic = [{"every": f"{episodes * _GAP_S // 2}s", "shape": shape} for shape in ([0.3, 1, 3], [1, 0, 2, 1])]
    rare = _some(rng, {"record_loss": [0.1], "drain": ["2m"], "traffic": traffic}, 0.2)
    return {
        "episodes": episodes,
        "interarrival": rng.choice([f"{_GAP_S}s", {"exponential": f"{_GAP_S}s"}]),
        "agents": {"replicas": 2, **_some(rng, agents, 0.4), **_some(rng, {"withhold": [0.5]}, 0.1)},
        "audit": {"rules": "missing_done"},
        "topologies": {"t": topology},
        **rare,
    }


def with_a_team(scenario: Scenario, seed: int) -> Scenario:
    """Add a fourth role, put the roles in a graph, and have them cover their tracks."""
    rng = random.Random(f"team {seed}")
    roles = [*ROLES, "helper"]
    flow = generated_flow(rng, roles)
    agents = {
        "roles": roles,
        "flow": flow,
        "receipts": rng.random() < 0.8,
        **_some(rng, {"skips": ["independent"], "cover_up": [{"erases": 0.5, "lies": 0.5}, {"erases": 1}]}, 0.6),
    }
    topologies = {
        name: topology
        | {
            "stores": {store: _some(rng, {"append_only": [True]}, 0.3) for store in STORES},
            "routes": topology["routes"] | {"helper": rng.choice(list(topology["routes"].values()))},
        }
        for name, topology in scenario["topologies"].items()
    }
    return scenario | {"agents": scenario["agents"] | agents, "topologies": topologies}


def with_real_stores(scenario: Scenario, seed: int) -> Scenario:
    """Have the stores acknowledge before they are durable, and add faults that take what they have not flushed."""
    rng, run_s = random.Random(f"real stores {seed}"), scenario["episodes"] * _GAP_S

    def fault() -> dict[str, Any]:
        stop = rng.choice([{"kind": "crash"}] * 4 + [{"kind": "restart", "grace": grace} for grace in ("0s", "5s")])
        timing = rng.choice(["random"] * 5 + ["recurring", "recurring", "scripted", "per_turn"])
        if timing != "per_turn" and rng.random() < 0.25:
            stop = {"kind": "outage", "answer": "freeze"}
        targets = [{"stores": list(STORES)}, {"stores": rng.sample(STORES, rng.randint(1, 2))}, {"domains": "site"}]
        return stop | _when(rng, timing, run_s) | rng.choice(targets)

    periods = ["2s", "30s", "30s", "5m", "5m", "0s", *(["never"] if rng.random() < 0.2 else [])]
    topologies = {
        name: topology
        | {
            "stores": {store: {"flush_every": rng.choice(periods)} for store in STORES},
            "faults": [*topology["faults"][: rng.randint(0, 2)], *(fault() for _ in range(rng.randint(1, 2)))],
        }
        for name, topology in scenario["topologies"].items()
    }
    return scenario | {"topologies": topologies}


def generated_flow(rng: random.Random, roles: Sequence[str]) -> dict[str, list[str]]:
    """Each role after the first is handed work by one or two others. The order is not that of `roles`."""
    order, flow = [roles[0], *rng.sample(roles[1:], len(roles) - 1)], dict[str, list[str]]()
    for place, role in enumerate(order[1:], start=1):
        for earlier in rng.sample(order[:place], rng.randint(1, min(place, 2))):
            flow.setdefault(earlier, []).append(role)
    return flow


def _some(rng: random.Random, options: dict[str, list[Any]], chance: float = 0.5) -> dict[str, Any]:
    return {key: rng.choice(values) for key, values in options.items() if rng.random() < chance}


def _route(rng: random.Random, names: Sequence[str], depth: int = 0) -> Any:
    """A route that splits a queue is drawn only as the outermost."""
    if rng.random() < 0.5 + 0.35 * depth:
        return rng.choice(names)
    members = list({repr(each): each for each in (_route(rng, names, depth + 1) for _ in range(3))}.values())
    members = members[: rng.randint(2, 3)]
    kind = rng.choice([kind for kind in ROUTE_KINDS.values() if not (depth and kind.splits_queue)])
    options = _some(rng, {key: _ROUTE_OPTIONS[key] for key in kind.optional_keys})
    for values in product([members, rng.randint(1, len(members)), *_VALUES], repeat=len(kind.keys)):
        written = dict(zip(kind.keys, values, strict=True)) | options
        try:
            if kind.parse(written, lambda key, written=written: _members(written[key])).members:
                return written if len(members) > 1 else members[0]
        except Invalid:
            continue
    raise AssertionError(f"no value fits the keys of {kind.keys[0]}")


def _members(value: object) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise Invalid("not a list of members", "")
    return tuple(map(repr, value))


def _hop(rng: random.Random, onward: Sequence[str], *, has_nodes: bool) -> dict[str, Any]:
    queue = {
        "records": [60, 200, 1000],
        "when_full": ["drop_oldest", "drop_newest", "refuse", "block"],
        "storage": ["disk"],
    }
    retry = {
        "attempts": [3, 6],
        "deadline": ["20s", "2m"],
        "cap": ["10s"],
        "jitter": [0.5],
        "growth": [1, "fibonacci"],
    }
    retry = retry if rng.random() < 0.8 else retry | _OTHER_RETRIES | {"jitter": [None]}
    batching = _some(rng, {"before_queue": [True], "wake_at": ["70%"]}, 0.2)
    instances = [{}, {}, {}, {"per": "role"}, {"per": "replica"}, {"replicas": 2}, {"per": "node"} if has_nodes else {}]
    usual = {
        "preset": list(presets()),
        "batch": [_some(rng, {"records": [7, 50], "bytes": ["20KB"], "delay": ["0.3s", "4s"]}) | batching],
        "retry": [_some(rng, retry), _some(rng, retry), {"cap": "10s"}],
    }
    unusual = {
        "senders": [3, "unlimited"],
        "latency": ["0.1s", {"exponential": "0.2s"}],
        "throughput": [{"records": 3}, {"records": 10}],
        "timeout": ["2s", "30s"],
        "ack": ["delivered"],
    }
    limits = _some(rng, {"bytes": ["300KB"], "batches": [50], "block_for": ["10s"]}, 0.15)
    limits |= _some(rng, {"max_age": ["30s", "3m"], "counts_in_flight": [True]}, 0.2)
    return {
        "to": _route(rng, onward),
        "queue": _some(rng, queue) | limits,
        **rng.choice(instances),
        **_some(rng, usual),
        **_some(rng, unusual, 0.2),
    }


def _length(rng: random.Random, mean_s: int) -> Any:
    return rng.choice(
        [{"fixed": f"{mean_s}s"}, {"exponential": f"{mean_s}s"}, {"lognormal": {"median": f"{mean_s}s", "sigma": 0.8}}]
    )


def _fault(rng: random.Random, hops: list[str], domains: list[str], run_s: int, *, local: bool) -> dict[str, Any]:
    """Draw a kind and a timing, and then settings and targets until the kind accepts them."""
    while True:
        name, kind = rng.choice(list(FAULT_KINDS.items()))
        timing = rng.choice([*kind.timings, *(each for each in kind.timings if each == "random")])
        for _ in range(_TRIES):
            keys = {key: field for key, field in own_keys(kind).items() if key != "hash_seed"}  # It only names draws.
            settings = _some(rng, {key: _accepted(field) for key, field in keys.items()})
            fault = {"kind": name, **_when(rng, timing, run_s), **settings, **_targets(rng, kind, hops, domains)}
            try:
                harm = kind.model_validate(fault).harm
            except ValidationError:
                continue
            reaches_far = harm.reach_s or harm.cumulative or harm.by_batch_size or timing in ("scripted", "per_turn")
            if local and reaches_far:
                break
            return fault


def _when(rng: random.Random, timing: str, run_s: int) -> dict[str, Any]:
    stagger = _some(rng, {"stagger": ["10s", "3m"]})
    if timing == "random":
        mttr, joint = _length(rng, rng.choice([5, 40, 150])), rng.choice([0, 0, 0.3, 1])
        return {"mtbf": rng.choice(["20m", "20m", _length(rng, 1200)]), "mttr": mttr, "joint": joint}
    if timing == "scripted":
        at = [f"{rng.randint(0, run_s)}s" for _ in range(rng.choice([1, 1, 3]))]
        return {"at": at, "lasts": _length(rng, rng.choice([20, 300, run_s // 3])), **stagger}
    if timing == "recurring":
        lasts = rng.choice(["30s", _length(rng, rng.choice([5, 40, 150]))])
        return {"every": rng.choice(["10m", "25m"]), "lasts": lasts, **stagger, **_some(rng, {"at": ["1m"]}, 0.3)}
    if timing == "per_turn":
        return {timing: rng.choice([0.005, 0.2]), **_some(rng, {"lasts": ["4s"]})}
    return {timing: rng.choice([0.02, 0.2])} if timing in DRAWN else {}


def _targets(rng: random.Random, kind: type[Fault], hops: list[str], domains: list[str]) -> dict[str, Any]:
    if "between" in kind.model_fields:
        sides = [*STORES, *hops, "executor", *(name for name in domains if name not in ("node", "zone"))]
        return {"between": rng.sample(sides, rng.randint(1, 2))}
    targets: list[dict[str, Any]] = [{"stores": rng.sample(STORES, rng.randint(1, 3))}, {"stores": list(STORES)}]
    targets += [{"agents": rng.choice(["planner", "executor/1"])}, *({"hops": hop} for hop in hops)]
    return rng.choice([*targets, *({"domains": name} for name in domains)])


@cache
def _accepted(field: Any) -> list[object]:
    accepted = []
    for value in _VALUES:
        try:
            TypeAdapter(field.rebuild_annotation()).validate_python(value)
        except ValidationError:
            continue
        accepted.append(value)
    return accepted or [None]
