"""`check` is held to `run` where failures can go unnoticed."""

import random

import pytest
from helpers import behind, everyone, outage, scenario
from swarm import STORES, route

import logwitness


def both(topology, **keys):
    written = scenario(topology, **keys)
    return logwitness.check(written).topologies[0], logwitness.run(written).row().unjudgeable.value


def failover(*faults, **more):
    return {"stores": ["a", "b"], "routes": everyone({"failover": ["a", "b"]}), "faults": list(faults), **more}


def single_points(checked):
    return [point.parts[0] for point in checked.weak_points if len(point.parts) == 1]


@pytest.mark.parametrize(
    ("faults", "share"),
    [
        ([{"kind": "wipe", "stores": "a", "at": "700s"}], 0.698),
        ([{"kind": "sampling", "stores": "a", "per_episode": 0.3}], 0.3),
        (
            [
                {"kind": "sampling", "stores": "a", "at": "100s", "lasts": "200s"},
                outage(stores="a", at="500s", lasts="400s"),
            ],
            0.204,
        ),
    ],
    ids=["wiped", "sampled", "sampled at one time and out at another"],
)
def test_a_failover_does_not_cover_a_silent_loss(faults, share):
    checked, simulated = both(failover(*faults), episodes=1000)
    assert single_points(checked) == ["a"]
    assert checked.estimate == pytest.approx(share)
    assert simulated == pytest.approx(share, abs=0.04)


def test_a_failover_covers_a_refusal():
    checked, simulated = both(failover(outage(stores="a", per_episode=0.5)))
    assert (single_points(checked), checked.estimate, simulated) == ([], 0, 0)


@pytest.mark.parametrize(("ack", "share"), [("queued", 1), ("delivered", 0)])
def test_a_hop_that_acknowledges_at_once_hides_an_outage_from_a_failover(ack, share):
    topology = failover(
        outage(stores="a", per_episode=1),
        hops={"hop": {"to": "a", "ack": ack}},
        routes=everyone({"failover": ["hop", "b"]}),
    )
    checked, simulated = both(topology)
    assert checked.estimate == simulated == share


def test_no_queue_rides_out_a_silent_loss():
    checked, simulated = both(behind({"preset": "vector"}, {"kind": "sampling", "at": "50s", "lasts": "60s"}))
    assert 0.3 <= checked.range.low <= simulated <= checked.range.high < 0.33


@pytest.mark.parametrize("seed", range(60))
def test_check_and_run_agree_on_any_route_whose_members_refuse_or_discard(seed):
    rng = random.Random(seed)
    hops = {"hop": {"to": route(rng, STORES), "ack": rng.choice(["queued", "delivered"])}}
    failing = rng.sample([*STORES, "hop"], rng.randint(1, 3))
    faults = [
        {"kind": rng.choice(["outage", "sampling"]), "hops" if name == "hop" else "stores": name, "per_episode": 1}
        for name in failing
    ]
    routes = everyone(route(rng, [*STORES, "hop"]))
    checked, simulated = both({"stores": STORES, "hops": hops, "routes": routes, "faults": faults}, episodes=3)
    if "balance" in str([hops, routes]):  # The answer then depends on which member each write is dealt to.
        assert checked.range.low <= simulated <= checked.range.high
    else:
        assert checked.estimate == simulated


def test_wiping_a_hop_does_not_take_what_it_has_already_passed_on():
    checked, simulated = both(behind({}, {"kind": "wipe", "hops": "hop", "at": "150s", "lasts": "20s"}))
    assert checked.estimate == simulated == 24 / 200  # It also catches the episodes that are under way as it begins.


@pytest.mark.parametrize(("fault", "share"), [(outage(per_episode=1), 0), ({"kind": "wipe", "at": "290s"}, 1)])
def test_a_hop_that_fails_with_its_store_hides_no_outage_but_still_a_wipe(fault, share):
    topology = failover(
        fault | {"domains": "zone"},
        hops={"hop": {"to": "a"}},
        routes=everyone({"failover": ["hop", "b"]}),
        domains={"zone": ["hop", "a"]},
    )
    checked, simulated = both(topology)
    assert checked.estimate == simulated == share
