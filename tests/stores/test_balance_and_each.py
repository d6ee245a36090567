import pytest
from helpers import behind, losses, outage, outcome, read_lines, run_cell, scenario, shared

import logwitness

PERSISTENT = {"first": "1s", "growth": 1}
A_IS_DOWN = outage(stores="a", at="100s", lasts="500s")


def over_two(route, *faults, **more):
    return {"stores": ["a", "b"], "routes": route, "faults": list(faults), **more}


@pytest.mark.parametrize(("by", "split"), [("write", 0.75), ("episode", 0)])
def test_a_balancer_shares_out_writes_or_episodes(tmp_path, by, split):
    cell = run_cell(tmp_path, over_two({"balance": ["a", "b"], "by": by}), episodes=1000)
    a, b = (read_lines(cell / f"stores/{name}.jsonl") for name in "ab")
    assert (len(a) + len(b), len(a)) == (9000, pytest.approx(4500, abs=450))
    in_both = {row["episode"] for row in a} & {row["episode"] for row in b}
    assert len(in_both) / 1000 == pytest.approx(split, abs=0.04)


@pytest.mark.parametrize("detect_s", [0, 100, 1000])
def test_a_member_is_left_out_from_its_detection_until_it_is_back(tmp_path, detect_s):
    cell = run_cell(tmp_path, over_two({"balance": ["a", "b"], "detect": f"{detect_s}s"}, A_IS_DOWN), episodes=1000)
    assert len(read_lines(cell / "truth/ledger.jsonl")) == pytest.approx(min(detect_s, 500) * 9 / 2, rel=0.2)
    assert sum(row["time"] >= 600 for row in read_lines(cell / "stores/a.jsonl")) == pytest.approx(1800, rel=0.1)


def test_a_sender_that_retries_past_the_detection_loses_nothing():
    hop = {"retry": PERSISTENT | {"deadline": "15s"}, "to": {"balance": ["a", "b"], "by": "episode"}}
    assert losses(over_two("hop", A_IS_DOWN, hops={"hop": hop}), episodes=1000) == {}


@pytest.mark.parametrize(
    "fault",
    [A_IS_DOWN | {"answer": "hang"}, A_IS_DOWN | {"answer": "reject"}, {"kind": "disk_full", "capacity": "1MB"}],
    ids=["hang", "reject", "capacity"],
)
def test_it_sees_every_way_of_being_down(fault):
    lost = losses(over_two({"balance": ["a", "b"]}, fault | {"stores": "a"}), episodes=350)
    assert sum(lost.values()) == pytest.approx(45, abs=25)


def test_it_sees_a_full_queue_and_not_a_silent_loss():
    def lost(when_full):
        hop = {"queue": {"records": 30, "when_full": when_full}, "retry": PERSISTENT, "to": "a"}
        topology = over_two({"balance": ["hop", "b"]}, A_IS_DOWN, hops={"hop": hop})
        return losses(topology, episodes=1000)["hop", "queue_full"]

    assert [lost("refuse"), lost("drop_newest")] == [pytest.approx(45, abs=25), pytest.approx(2220, rel=0.1)]


@pytest.mark.parametrize("route", ["hop", {"balance": "hop"}, {"balance": ["hop"]}], ids=repr)
def test_a_pool_is_balanced_and_priced_by_its_instances(route):
    topology = behind({"replicas": 4, "price": 5}, outage(hops="hop/2", at="50s", lasts="1h")) | {"routes": route}
    result = outcome(topology, seeds=range(20))
    assert (result.price, result.hops[0].refused / 20) == (20, pytest.approx(90 / 4, rel=0.25))


def test_each_member_is_retried_on_its_own():
    def complete(to):
        hops = {"hop": {"retry": PERSISTENT, "to": to}}
        result = outcome(over_two("hop", outage(stores="a", at="50s", lasts="60s"), hops=hops))
        return [each.complete.value for each in result.stores]

    assert (complete({"each": ["a", "b"]}), complete(["a", "b"])) == ([1, 1], [pytest.approx(0.7), 1])


def test_each_member_has_the_whole_queue_and_a_crash_takes_them_all():
    hop = {"queue": {"records": 200}, "retry": PERSISTENT, "price": 7, "to": {"each": ["a", "b"]}}
    down = outage(stores=["a", "b"], at="50s", lasts="20s")
    assert outcome(over_two("hop", down, hops={"hop": hop})).losses == []
    result = outcome(over_two("hop", down, {"kind": "crash", "hops": "hop", "at": "59.5s"}, hops={"hop": hop}))
    assert ([loss.records for loss in result.losses], result.faults[1].fired, result.price) == ([90], 1, 7)


def test_a_mirror_behind_a_real_shipper_is_pointed_out():
    def warnings(to):
        return logwitness.check(scenario(over_two("hop", hops={"hop": {"preset": "vector", "to": to}}))).warnings

    assert ["each" in warning for warning in warnings(["a", "b"])] == [True]
    assert warnings({"each": ["a", "b"]}) == []


def test_one_route_can_serve_every_role():
    assert losses(shared(outage(at="50s", lasts="10s")) | {"routes": "db"}) == {("db", "outage"): 90}


@pytest.mark.parametrize(
    "faults",
    [
        [outage(at=["100s", "150s", "200s", "250s"], lasts="50s")],
        [outage(at="100s", lasts="120s"), {"kind": "crash", "at": "210s", "lasts": "90s"}],
    ],
    ids=["back to back", "overlapping"],
)
def test_faults_with_no_gap_between_them_are_one_time_down(faults):
    def lost(faults):
        topology = over_two({"balance": ["a", "b"], "detect": "20s"}, *(each | {"stores": "a"} for each in faults))
        return losses(topology, episodes=400)

    assert lost(faults) == lost([outage(at="100s", lasts="200s")]) != {}


def test_a_fault_at_a_hop_is_counted_once_however_many_queues_it_has():
    def counts(to):
        faults = [outage(hops="hop", at="50s", lasts="10s"), {"kind": "sampling", "hops": "hop", "per_record": 0.5}]
        result = outcome(over_two("hop", *faults, hops={"hop": {"to": to}}))
        return result.hops[0].refused, result.faults[1].fired

    assert counts({"each": ["a", "b"]}) == counts("a")
