"""Random topologies under random faults. Whatever happens, the books must balance."""

import random
from collections import Counter

import pytest
from helpers import ROLES, read_lines, run_cell

import logwitness
from logwitness.auditor.cell import open_stores
from logwitness.base.jsonlines import Damage
from logwitness.base.record import encode_records
from logwitness.stores.backends.scan import scan_records
from logwitness.stores.pipeline.settings.fault import KINDS
from logwitness.stores.pipeline.settings.hop import presets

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
    name, kind = rng.choice(list(KINDS.items()))
    timing = rng.choice(kind.timings)
    timed = {
        "random": {"mtbf": "20s", "mttr": "6s", "joint": rng.choice([0, 0.5, 1])},
        "scripted": {"at": f"{rng.randint(0, 50)}s", "lasts": rng.choice(["5s", "30s", "1d"])},
        "always": {},
    }.get(timing, {timing: rng.choice([0.05, 0.5])})
    targets = [{"stores": rng.sample(STORES, rng.randint(1, 3))}, {"domains": "zone"}]
    if not kind.stores_only and name != "disk_full":
        targets += [{"agents": rng.choice(["planner", "executor/1"])}, *({"hops": each} for each in hops)]
    return {"kind": name, **timed, **rng.choice(targets), **({kind.key: EXTRAS[kind.key]} if kind.key else {})}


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


def contents(cell):
    backends = open_stores(cell)[1]
    return [record for name in backends for batch in scan_records(backends[name], name, Damage()) for record in batch]


@pytest.mark.parametrize("seed", range(150))
def test_the_books_balance(tmp_path, seed):
    topology, keys = draw(seed)
    cell = run_cell(tmp_path / "faulty", topology, **keys)
    intact = run_cell(tmp_path / "intact", **keys | {"record_loss": 0})
    said = {record.id: (record.episode, record.role, record.name, record.ok) for record in contents(intact)}
    records, score = contents(cell), read_lines(cell / "truth/score.json")[0]
    stored, lost = (
        {record.id for record in records},
        Counter(row["id"] for row in read_lines(cell / "truth/ledger.jsonl")),
    )

    assert all(said[record.id] == (record.episode, record.role, record.name, record.ok) for record in records)
    assert not stored & set(lost)
    assert len(stored) + lost.total() == score["written"]
    assert score["unfinished"] or stored | set(lost) == set(said)

    before = list(logwitness.audit_cell(cell).rows())
    rng = random.Random(seed)
    jumbled = rng.sample(records * 2, 2 * len(records))
    for index, store in enumerate(STORES):
        (cell / f"stores/{store}.jsonl").write_bytes(encode_records(jumbled[index::3]))
    assert list(logwitness.audit_cell(cell).rows()) == before


def test_the_swarm_reaches_every_cause():
    causes = set()
    for topology, keys in map(draw, range(150)):
        causes |= {loss.cause for loss in logwitness.run({"topologies": {"t": topology}, **keys}).outcome().losses}
    harmless = {"slow", "lost_ack"}
    assert causes == set(KINDS) - harmless | {"record_loss", "queue_full", "gave_up", "undelivered"}
