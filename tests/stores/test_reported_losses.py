"""Losses that users of real systems reported. Each is a scenario, and the ledger must name its cause."""

from collections import Counter

import pytest
from helpers import behind, everyone, losses, outage, read_lines, run_cell, shared

import logwitness

SINK = {"preset": "vector", "queue": {"records": 50}}
COLLECTOR = {"preset": "otel-collector"}
PARTIAL = {"kind": "partial_accept", "per_record": 0.01}
LOKI = behind(
    {"queue": {"storage": "disk"}, "retry": {"cap": "1m"}},
    outage(at="2h", lasts="3.5h"),
    {"kind": "too_old", "max_age": "1h"},
)
TEN_HOURS = {"episodes": 600, "interarrival": "1m"}
TAIL = {"queue": {"max_age": "15s"}, "batch": {"records": 1}, "throughput": {"records": 40}}
ROTATED = behind(TAIL) | {"routes": "hop"}
BURST = {"episodes": 100, "interarrival": 0, "agents": {"roles": ["planner", "executor"], "fields": 5, "work": 0}}

REPORTS = {
    "langfuse#6594: the process ended before its sender flushed": (
        behind({"preset": "langfuse", "per": "replica"}, {"kind": "crash", "agents": "executor", "at": "104s"}),
        {},
        ("hop/executor/0", "crash"),
    ),
    "langfuse#12974: a burst of concurrent traces filled the queue": (
        behind({"preset": "langfuse", "latency": "1s"}),
        {"episodes": 1000, "interarrival": "1ms"},
        ("hop", "queue_full"),
    ),
    "langfuse#1676: records over a size limit were discarded": (
        behind({"preset": "langfuse"}, {"kind": "size_limit", "hops": "hop", "max_size": "1MB"}),
        {"agents": {"size": {"lognormal": {"median": "50KB", "sigma": 1.5}}}},
        ("hop", "size_limit"),
    ),
    "langfuse#6380: acknowledged, then dropped after three failed writes": (
        shared(
            outage(at="50s", lasts="30s"),
            hops={"sdk": {"preset": "langfuse", "to": "ingest"}, "ingest": {"retry": {"attempts": 3}, "to": "db"}},
            routes=everyone("sdk"),
        ),
        {},
        ("ingest", "gave_up"),
    ),
    "openai-agents-python#4983: one bad record destroyed its batch": (
        behind({"preset": "openai-agents"}, {"kind": "poison", "per_record": 0.005}),
        {},
        ("db", "poison"),
    ),
    "oh-my-pi#8596: a full disk left half a line": (
        shared({"kind": "torn_write", "at": "50s", "lasts": "1s"}),
        {},
        ("db", "torn_write"),
    ),
    "kimi-code#2902: one write error stopped logging until a restart": (
        shared(
            outage(at="50s", lasts="0.1s"),
            {"kind": "stuck", "agents": ["planner", "executor", "verifier"], "restart_every": "3h"},
        ),
        {},
        ("planner/0", "stuck"),
    ),
    "opentelemetry-collector#12711: a crash lost a memory stage before a durable queue": (
        shared(
            {"kind": "crash", "domains": "collector", "at": "58s"},
            hops={
                "batcher": {"batch": {"delay": "10s"}, "to": "exporter"},
                "exporter": {"preset": "otel-collector", "queue": {"storage": "disk"}, "latency": "9s", "to": "db"},
            },
            domains={"collector": ["batcher", "exporter"]},
            routes=everyone("batcher"),
        ),
        {},
        ("batcher", "crash"),
    ),
    "vector#22064: a dead sink stalled its own backup": (
        {
            "stores": ["main", "backup"],
            "hops": {
                "source": {"queue": {"records": 100}, "to": ["to-main", "to-backup"]},
                "to-main": SINK | {"to": "main"},
                "to-backup": SINK | {"to": "backup"},
            },
            "routes": everyone("source"),
            "faults": [outage(stores="main", at="50s", lasts="100s")],
        },
        {},
        ("source", "queue_full"),
    ),
    "langfuse#3292: a serverless function froze as its turn ended": (
        behind({"preset": "langfuse", "per": "replica"}, {"kind": "crash", "agents": "executor", "per_turn": "100%"}),
        {"interarrival": "7s"},
        ("hop/executor/0", "crash"),
    ),
    "openhuman#4675: a batch over 500 events was rejected whole": (
        behind({"batch": {"delay": "5s"}}, {"kind": "size_limit", "max_batch": {"records": 500}}),
        {"interarrival": {"exponential": "20s"}, "agents": {"chatter": {"executor": 300}}},
        ("db", "size_limit"),
    ),
    "opentelemetry-collector#6046: a batch over 4 MB was rejected whole": (
        behind(COLLECTOR | {"batch": {"delay": "200ms"}}, {"kind": "size_limit", "max_batch": {"bytes": "4MB"}}),
        {"agents": {"size": {"lognormal": {"median": "100KB", "sigma": 1.2}}}},
        ("db", "size_limit"),
    ),
    "loki#9869: the old part of a backlog was rejected": (LOKI, TEN_HOURS, ("db", "too_old")),
    "opentelemetry-collector-contrib#28638: tail sampling decided before the slow spans came": (
        behind(COLLECTOR, {"kind": "tail_sampling", "hops": "hop", "wait": "10s", "keep": "50%"}),
        {"agents": {"work": {"executor": "30s"}}},
        ("hop", "tail_sampling"),
    ),
    "fluent-bit#10414: a rotated file was abandoned": (ROTATED, BURST, ("hop", "expired")),
    "fluent-bit#4905: one record was rejected, and its chunk sent again": (
        shared(PARTIAL),
        {},
        ("db", "partial_accept"),
    ),
}


@pytest.mark.parametrize(("topology", "keys", "reason"), REPORTS.values(), ids=list(REPORTS))
def test_the_ledger_names_the_cause(tmp_path, topology, keys, reason):
    ledger = read_lines(run_cell(tmp_path, topology, **keys) / "truth/ledger.jsonl")
    reasons = Counter((row["place"], row["cause"]) for row in ledger)
    assert reasons[reason] > 0
    assert sum(n for (_, cause), n in reasons.items() if cause == reason[1]) > 0.95 * len(ledger)


def test_opencensus_specs_119_a_lost_acknowledgement_duplicates_records(tmp_path):
    topology = behind({"preset": "otel-python-spans"}, {"kind": "lost_ack", "per_write": 0.2})
    cell, clean = run_cell(tmp_path / "faulty", topology), run_cell(tmp_path / "clean")
    stored = Counter(record["id"] for record in read_lines(cell / "stores/db.jsonl"))
    ledger = read_lines(cell / "truth/duplicates.jsonl")
    assert {(row["place"], row["cause"]) for row in ledger} == {("db", "lost_ack")}
    assert {row["id"] for row in ledger} == {number for number, copies in stored.items() if copies > 1}
    assert list(logwitness.audit_cell(cell).rows()) == list(logwitness.audit_cell(clean).rows())


@pytest.mark.parametrize(("topology", "keys", "share"), [(LOKI, TEN_HOURS, 0.25), (ROTATED, BURST, 0.40)])
def test_as_much_is_lost_as_was_reported(topology, keys, share):
    written = 5400 if topology is LOKI else 1000
    assert sum(losses(topology, **keys).values()) / written == pytest.approx(share, abs=0.005)


def test_fluent_bit_4905_the_rest_of_the_chunk_is_stored_twice(tmp_path):
    cell = run_cell(tmp_path, behind({"preset": "fluent-bit"}, PARTIAL))
    stored = Counter(record["id"] for record in read_lines(cell / "stores/db.jsonl"))
    ledger, duplicates = (read_lines(cell / f"truth/{name}.jsonl") for name in ("ledger", "duplicates"))
    assert {(row["place"], row["cause"], row["because"]) for row in ledger} == {
        ("hop", "gave_up", "partial_accept at db")
    }
    assert len(ledger) == pytest.approx(18, abs=12)
    assert {row["id"] for row in duplicates} == {number for number, copies in stored.items() if copies == 2} != set()
