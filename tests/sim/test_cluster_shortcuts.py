"""`check`, `horizon` and `exact` on a cluster: each gives the right value, or refuses by name."""

import numpy as np
import pytest
from helpers import behind, outage, scenario, shared

import logwitness
from logwitness.base.distributions import Distribution
from logwitness.base.shipped import shipped
from logwitness.base.yamlfile import read_yaml

PERSISTENT = {"first": "1s", "growth": 1}
RARE = {"mtbf": "1d", "mttr": {"fixed": "100s"}}


def over_a_horizon(topology, **keys):
    return {"horizon": "30d", "sample": 6000, "topologies": {"t": topology}, **keys}


def bounds(written):
    found = logwitness.check(written).topologies[0].range
    return found.low, found.high


@pytest.mark.slow
def test_the_kubernetes_scenario_loses_the_turns_that_end_on_a_crashed_node():
    written = read_yaml(shipped("scenario")["kubernetes"]).data
    written["topologies"] = {"today": written["topologies"]["today"]}
    results = logwitness.run(written, {"sample": 30_000}, workers=2)
    rate = results.row().unjudgeable

    # Each role's turn is on the crashed node one time in six, and ends before it is back with E[min(work, repair)].
    # Its records then wait 2.5 s in the SDK on average.
    executor = Distribution("lognormal", 40 * np.exp(0.5), 1.0)
    begun_s = sum(
        work.mean_of_rising(lambda work_s: 300 * (1 - np.exp(-work_s / 300)))
        for work in (Distribution("fixed", 5), executor, Distribution("fixed", 8))
    )
    assert rate.holds((begun_s + 3 * 2.5) / (30 * 86400))
    assert 0.7 * rate.value < rate.low < rate.high < 1.4 * rate.value
    assert results.outcome().horizon.contributions[0].kind == "crash of node"
    assert rate.high < bounds(written)[1] < 0.005


@pytest.mark.slow
def test_a_horizon_meets_each_time_of_day_as_its_traffic_does():
    hop = {"queue": {"records": 900}, "retry": PERSISTENT}
    written = over_a_horizon(behind(hop, outage(**RARE)), traffic={"shape": [1, 3]}, sample=20_000)
    lost = logwitness.run(written).row().lost
    assert lost.holds(0.5 * (100 * 13.5 - 900) / 9 / 86500)  # Only at the peak does the queue overflow.
    assert lost.high < 2 * lost.low


@pytest.mark.parametrize(("at", "rate"), [("1h", 0.5), ("13h", 1.5), (None, 1.0)])
@pytest.mark.slow
def test_a_daily_fault_costs_what_its_time_of_day_has(at, rate):
    written = over_a_horizon(shared(outage(every="1d", lasts="96s", at=at)), traffic={"shape": [1, 3]})
    truth = rate * 100 / 86400  # An episode writes for 4 s.
    assert logwitness.run(written).row().unjudgeable.value == pytest.approx(truth, rel=0.04)
    assert bounds(written)[0] <= truth <= bounds(written)[1]


@pytest.mark.slow
def test_a_balancer_loses_only_until_it_has_noticed():
    topology = {"stores": ["a", "b"], "routes": {"balance": ["a", "b"]}}
    written = over_a_horizon(
        topology | {"faults": [outage(stores="a", mtbf="1d", mttr={"fixed": "1h"})]}, sample=20_000
    )
    assert logwitness.run(written).row().lost.value == pytest.approx(5 / 90000, rel=0.15)


@pytest.mark.slow
@pytest.mark.parametrize(("lasts_s", "grace_s"), [(300, 30), (600, 120)])
def test_the_grace_does_not_stand_for_the_rest_of_a_restart(lasts_s, grace_s):
    fault = {"kind": "restart", "agents": "executor", "every": "1d", "lasts": f"{lasts_s}s", "grace": f"{grace_s}s"}
    rate = logwitness.run(over_a_horizon(shared(fault))).row().unjudgeable
    assert rate.value == pytest.approx((lasts_s - grace_s) / 86400, rel=0.02)


@pytest.mark.slow
def test_the_interval_allows_for_daily_faults_that_meet_day_after_day():
    faults = [outage(stores=store, every="1d", lasts="1h") for store in "ab"]
    lost = logwitness.run(over_a_horizon({"stores": ["a", "b"], "routes": ["a", "b"], "faults": faults})).row().lost
    # In one period of 12 they overlap, by an even share of an hour: a standard error of 2.9% over 16,667 periods.
    assert (lost.value - lost.low) / lost.value == pytest.approx(1.96 * 0.029, rel=0.2)
    assert lost.holds(1 / 24**2)


@pytest.mark.slow
def test_a_hop_that_waits_out_a_hang_loses_one_write():
    lost = logwitness.run(over_a_horizon(behind({}, outage(answer="hang", **RARE)))).row().lost
    assert lost.value == pytest.approx(3 / 9 / 86500, rel=0.05)


@pytest.mark.slow
def test_expiry_takes_the_start_of_a_long_outage():
    written = over_a_horizon(behind({"queue": {"max_age": "40s"}, "retry": PERSISTENT}, outage(**RARE)))
    assert logwitness.run(written).row().lost.value == pytest.approx(60 / 86500, rel=0.05)
    assert 0 < bounds(written)[0] < 64 / 86500 < bounds(written)[1] < 120 / 86500


@pytest.mark.parametrize(("stagger", "share"), [("10s", 0), ("5s", 0.18), (None, 0.28)])
def test_check_knows_which_staggered_targets_are_down_together(stagger, share):
    fault = outage(stores=["a", "b"], every="50s", lasts="10s", stagger=stagger)
    written = scenario({"stores": ["a", "b"], "routes": ["a", "b"], "faults": [fault]}, episodes=5000)
    assert bounds(written) == pytest.approx((share, share), abs=0.002)


@pytest.mark.parametrize(("replicas", "stopped"), [(1, ["planner"]), (2, ["planner"]), (2, ["planner/0", "planner/1"])])
def test_check_allows_for_the_rush_of_turns_that_waited_for_a_replica(replicas, stopped):
    faults = [outage(agents=name, at="100.5s", lasts="100s") for name in stopped]
    topology = behind({"throughput": {"records": 11}}, *faults, {"kind": "too_old", "max_age": "20s"})
    agents = {"work": "1ms", "replicas": replicas}
    written = scenario(topology | {"cluster": {"nodes": 3}}, episodes=1000, agents=agents)
    # 900 records drain at 2 a second, and are too old until 220 are left: 340 episodes, after the 100 that waited.
    found = logwitness.run(written).row().unjudgeable.value
    assert found == pytest.approx(0.44, abs=0.03)
    assert found < bounds(written)[1] < 0.6


@pytest.mark.parametrize(("deadline", "safe"), [("2m", True), ("1s", False)])
def test_check_credits_a_sender_that_outlasts_the_balancer(deadline, safe):
    hop = {"retry": PERSISTENT | {"deadline": deadline}, "to": {"balance": ["a", "b"]}}
    topology = behind(hop, outage(stores="a", at="50s", lasts="10m")) | {"stores": ["a", "b"]}
    written = scenario(topology, episodes=1000)
    assert (bounds(written)[1] == 0) == (logwitness.run(written).row().unjudgeable.value == 0) == safe


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ({"kind": "crash", "per_turn": 0.1}, "per_turn"),
        ({"kind": "size_limit", "max_batch": {"records": 2}}, "size_limit"),
        ({"kind": "tail_sampling", "wait": "5s", "keep": 0.5}, "tail_sampling"),
        (outage(at=["1h", "2h"], lasts="1m"), "scripted"),
    ],
)
def test_horizon_refuses_by_name(fault, told):
    with pytest.raises(logwitness.InputError, match=f"`horizon` cannot be sampled with.*{told}"):
        logwitness.run(over_a_horizon(shared(fault)))


@pytest.mark.parametrize(
    ("topology", "told"),
    [
        (shared() | {"routes": {"balance": ["db"]}}, "balance"),
        (shared({"kind": "sampling", "keep": 0.5}), "sampling"),
        (shared(outage(every="1m", lasts="1s")), "every"),
        (shared() | {"faults": [{"kind": "partition", "between": "db", **RARE}]}, "partition"),
        (shared(outage(domains="node", per_episode=0.1), cluster={"nodes": 2}), "agents"),
    ],
)
def test_exact_refuses_by_name(topology, told):
    with pytest.raises(logwitness.InputError, match=f"`exact` cannot handle.*{told}"):
        logwitness.exact(scenario(topology))
