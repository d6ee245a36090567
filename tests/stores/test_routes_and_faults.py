from collections import Counter

import pytest
from helpers import behind, everyone, losses, outage, outcome, read_lines, run_cell, shared

import logwitness


def three_stores(route, *faults, hop=None, **more):
    hops = {"hops": {"hop": {"to": route, **hop}}} if hop else {}
    return {"stores": list("abc"), "routes": everyone("hop" if hop else route), "faults": faults, **hops, **more}


def held(cell, store):
    return Counter(record["id"] for record in read_lines(cell / f"stores/{store}.jsonl"))


def test_a_backup_gets_only_what_the_primary_refused(tmp_path):
    cell = run_cell(tmp_path, three_stores({"failover": ["a", "b"]}, outage(stores="a", at="50s", lasts="10s")))
    assert (held(cell, "a").total(), held(cell, "b").total()) == (1710, 90)


def test_a_failover_cannot_see_a_silent_loss():
    sampling = {"kind": "sampling", "stores": "a", "at": "50s", "lasts": "10s"}
    assert losses(three_stores({"failover": ["a", "b"]}, sampling)) == {("a", "sampling"): 90}


@pytest.mark.parametrize(("down", "retried"), [(["a"], False), (["a", "b"], True)])
def test_a_write_is_retried_until_a_quorum_has_it(tmp_path, down, retried):
    route, fault = {"quorum": 2, "of": list("abc")}, outage(stores=down, at="50s", lasts="10s")
    cell = run_cell(tmp_path, three_stores(route, fault, hop={"retry": {"first": "1s"}}))
    assert len(held(cell, "a")) == (1800 if retried else 1710)
    assert (max(held(cell, "c").values()) > 1) == retried


def test_a_slow_member_holds_up_a_mirror_and_not_a_quorum():
    def lost(route):
        slow = {"kind": "slow", "stores": "a", "delay": "2s"}
        return losses(three_stores(route, slow, hop={"queue": {"records": 30}}))

    assert lost({"quorum": 2, "of": list("abc")}) == {}
    assert list(lost(list("abc"))) == [("hop", "queue_full")]


def test_overlapping_domains_each_take_what_they_hold(tmp_path):
    faults = outage(domains="left", at="20s", lasts="10s"), outage(domains="right", at="50s", lasts="20s")
    cell = run_cell(tmp_path, three_stores(list("abc"), *faults, domains={"left": ["a", "b"], "right": ["b", "c"]}))
    assert [1800 - len(held(cell, store)) for store in "abc"] == [90, 270, 180]


@pytest.mark.parametrize(
    ("fault", "keys", "lost"),
    [
        ({"kind": "wipe", "at": "101.5s"}, {}, 882),
        ({"kind": "crash", "at": "100s", "lasts": "10s"}, {}, 90),
        ({"kind": "disk_full", "capacity": "1MB"}, {}, 800),
        ({"kind": "disk_full", "at": "100s", "lasts": "10s"}, {}, 90),
        ({"kind": "retention", "keep": "2h"}, {"drain": "1h", "audit": {"after": "3503s"}}, 882),
        (
            {"kind": "size_limit", "max_size": "1KB"},
            {"agents": {"chatter": {"planner": {"records": 1, "size": "2KB"}}}},
            200,
        ),
        ({"kind": "sampling", "per_record": 0.5}, {}, pytest.approx(900, abs=70)),
        ({"kind": "poison", "per_record": 0.1}, {}, pytest.approx(1800 * (1 - 0.9**3), abs=100)),
        ({"kind": "torn_write", "at": "100s", "lasts": "1s"}, {}, 6),
        ({"kind": "stuck", "at": "110s", "lasts": "1s", "restart_every": "1m"}, {}, 90),
    ],
    ids=lambda value: value.get("kind") if isinstance(value, dict) else None,
)
def test_each_fault_loses_what_it_says(fault, keys, lost):
    result = outcome(shared(fault), **keys)
    assert result.faults[0].fired > 0
    assert [(loss.place, loss.cause, loss.records) for loss in result.losses] == [("db", fault["kind"], lost)]


def test_a_slow_store_loses_only_what_the_end_of_the_run_cuts_off():
    slow = shared({"kind": "slow", "delay": "100s"})
    assert losses(slow) == {}
    assert losses(slow, drain="56s") == {("db", "undelivered"): 49 * 9 - 9}


def test_a_timeout_makes_copies_and_no_loss(tmp_path):
    hop = {"timeout": "1s", "retry": {"attempts": 2}, "senders": "unlimited"}
    cell = run_cell(tmp_path, behind(hop, {"kind": "slow", "delay": "5s"}))
    assert Counter(held(cell, "db").values()) == {2: 1800}
    assert logwitness.audit_cell(cell).summary().unjudgeable == 0


def test_a_failover_leaves_a_primary_that_hangs():
    hanging = {"kind": "slow", "stores": "a", "delay": "2h"}
    assert losses(three_stores({"failover": ["a", "b"]}, hanging, hop={"preset": "otel-python-spans"})) == {}
