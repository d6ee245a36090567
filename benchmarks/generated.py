"""Seeded scenarios with every registered kind of fault, timing and route, with and without hops.

A kind's own settings are filled in with whichever of a few values they accept, so a new kind needs no entry here.
"""

import random
from collections.abc import Sequence
from itertools import product
from typing import Any

from pydantic import TypeAdapter, ValidationError

from logwitness.base.errors import Invalid
from logwitness.stores.faults import FAULT_KINDS, own_keys
from logwitness.stores.faults.timing import DRAWN, TIMED
from logwitness.stores.hop import presets
from logwitness.stores.routes import ROUTE_KINDS

Scenario = dict[str, Any]

ROLES = ("planner", "executor", "verifier")
STORES = ("a", "b", "c")
_GAP_S = 5
_VALUES = ("3s", "40s", "3h", "1500B", "5MB", "30%", 2, True)


def generated(seed: int, episodes: int) -> Scenario:
    """Two in three have only faults that come and go, as `horizon` needs."""
    rng, hops = random.Random(f"differential {seed}"), dict[str, Any]()
    for name in ("h1", "h2", "h3")[: rng.choice([0, 1, 1, 2, 3])]:
        hops[name] = _hop(rng, [*STORES, *hops, *hops, *hops])
    entries = [*STORES, *list(hops) * 3, *list(hops)[-1:] * 6]
    shared_route = _route(rng, entries) if rng.random() < 0.5 else None
    local = rng.random() < 2 / 3
    topology = {
        "stores": list(STORES),
        "hops": hops,
        "routes": {role: shared_route or _route(rng, entries) for role in ROLES},
        "domains": {"zone": rng.sample([*STORES, *hops, "verifier/0"], 2)},
        "faults": [_fault(rng, list(hops), episodes * _GAP_S, local=local) for _ in range(rng.randint(1, 4))],
    }
    agents = {
        "receipts": [True],
        "chatter": [{"executor": 4}],
        "size": [{"exponential": "1KB"}],
        "work": [{"exponential": "2s"}, {"lognormal": {"median": "2s", "sigma": 1}}],
    }
    rare = _some(rng, {"record_loss": [0.1], "drain": ["2m"]}, 0.2)
    return {
        "episodes": episodes,
        "interarrival": rng.choice([f"{_GAP_S}s", {"exponential": f"{_GAP_S}s"}]),
        "agents": {"replicas": 2, **_some(rng, agents, 0.4), **_some(rng, {"withhold": [0.5]}, 0.1)},
        "audit": {"rules": "missing_done"},
        "topologies": {"t": topology},
        **rare,
    }


def _some(rng: random.Random, options: dict[str, list[Any]], chance: float = 0.5) -> dict[str, Any]:
    return {key: rng.choice(values) for key, values in options.items() if rng.random() < chance}


def _route(rng: random.Random, names: Sequence[str], depth: int = 0) -> Any:
    if rng.random() < 0.5 + 0.35 * depth:
        return rng.choice(names)
    members = list({repr(each): each for each in (_route(rng, names, depth + 1) for _ in range(3))}.values())
    members = members[: rng.randint(2, 3)]
    kind = rng.choice(list(ROUTE_KINDS.values()))
    for values in product([members, rng.randint(1, len(members)), *_VALUES], repeat=len(kind.keys)):
        written = dict(zip(kind.keys, values, strict=True))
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


def _hop(rng: random.Random, onward: Sequence[str]) -> dict[str, Any]:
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
    usual = {
        "preset": list(presets()),
        "per": ["role", "replica"],
        "batch": [_some(rng, {"records": [7, 50], "bytes": ["20KB"], "delay": ["0.3s", "4s"]})],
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
    return {
        "to": _route(rng, onward),
        "queue": _some(rng, queue) | limits,
        **_some(rng, usual),
        **_some(rng, unusual, 0.2),
    }


def _length(rng: random.Random, mean_s: int) -> Any:
    return rng.choice(
        [{"fixed": f"{mean_s}s"}, {"exponential": f"{mean_s}s"}, {"lognormal": {"median": f"{mean_s}s", "sigma": 0.8}}]
    )


def _fault(rng: random.Random, hops: list[str], run_s: int, *, local: bool) -> dict[str, Any]:
    while True:
        name, kind = rng.choice(list(FAULT_KINDS.items()))
        timing = rng.choice([*kind.timings, *(each for each in kind.timings if each in TIMED)])
        settings = {key: rng.choice(_accepted(field)) for key, field in own_keys(kind).items()}
        settings = {key: value for key, value in settings.items() if _is_needed(rng, kind, key, timing)}
        probe = kind.model_construct(**{key: _parsed(kind.model_fields[key], value) for key, value in settings.items()})
        if not (local and (timing == "scripted" or probe.harm.reach_s or probe.harm.cumulative)):
            break
    when: dict[str, Any] = {timing: rng.choice([0.02, 0.2])} if timing in DRAWN else {}
    if timing == "random":
        mttr, joint = _length(rng, rng.choice([5, 40, 150])), rng.choice([0, 0, 0.3, 1])
        when = {"mtbf": rng.choice(["20m", "20m", _length(rng, 1200)]), "mttr": mttr, "joint": joint}
    elif timing == "scripted":
        when = {"at": f"{rng.randint(0, run_s)}s", "lasts": _length(rng, rng.choice([20, 300, run_s // 3]))}
    targets: list[dict[str, Any]] = [{"stores": rng.sample(STORES, rng.randint(1, 3))}, {"stores": list(STORES)}]
    targets.append({"domains": "zone"})
    if not probe.stores_only:
        targets += [{"agents": rng.choice(["planner", "executor/1"])}, *({"hops": hop} for hop in hops)]
    return {"kind": name, **when, **rng.choice(targets), **settings}


def _is_needed(rng: random.Random, kind: Any, key: str, timing: str) -> bool:
    """A setting that may be left out is, half the time, unless the fault is always on and so has nothing else."""
    return bool(kind.model_fields[key].is_required() or timing == "always" or rng.random() < 0.5)


def _parsed(field: Any, value: object) -> object:
    return TypeAdapter(field.rebuild_annotation()).validate_python(value)


def _accepted(field: Any) -> list[object]:
    accepted = []
    for value in _VALUES:
        try:
            _parsed(field, value)
        except ValidationError:
            continue
        accepted.append(value)
    return accepted
