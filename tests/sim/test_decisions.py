import itertools
import random

import pytest
from helpers import ROLES, behind, outage, scenario, separate, shared
from traces import write

import logwitness
from logwitness.reporting.sweeps import break_evens


def weak_points(topology, **keys):
    found = logwitness.check(scenario(topology, **keys)).topologies[0].weak_points
    return {" + ".join(point.parts): point.share for point in found}


def test_receipts_turn_single_points_into_pairs():
    topology = separate(outage(per_episode=0.1))
    assert weak_points(topology) == pytest.approx(dict.fromkeys("epv", 0.1))
    assert weak_points(topology, agents={"receipts": True}) == pytest.approx(
        dict.fromkeys(["e + p", "e + v", "p + v"], 0.01)
    )


def test_production_s_single_points_come_first():
    points = logwitness.check("production").topologies[0].weak_points
    assert [(point.parts, point.share) for point in points[:3]] == [
        (["collector"], pytest.approx(1e-3, rel=0.01)),
        (["zone-a"], pytest.approx(1e-4, rel=0.01)),
        (["sdk/*"], None),
    ]
    assert points[3].parts == ["zone-b", "zone-c"]


@pytest.mark.parametrize("seed", range(12))
def test_the_sets_are_exactly_the_smallest_that_darken_a_duty(seed):
    rng, stores = random.Random(seed), list("abcd")
    topology = {
        "stores": stores,
        "routes": {role: rng.sample(stores, rng.randint(1, 2)) for role in ROLES},
        "domains": {"y": rng.sample(stores, 2), "z": rng.sample(stores, 3)},
    }
    agents, units, darkening = {"receipts": seed % 2 == 0}, [*stores, "y", "z"], []
    for failed in (set(each) for size in range(1, 5) for each in itertools.combinations(units, size)):
        if not any(smaller <= failed for smaller in darkening):
            fault = outage(stores=sorted(failed - {"y", "z"}), domains=sorted(failed & {"y", "z"}), per_episode=1)
            if (
                logwitness.run(scenario(topology | {"faults": [fault]}, episodes=1, agents=agents))
                .row()
                .unjudgeable.value
            ):
                darkening.append(failed)
    assert set(weak_points(topology, agents=agents)) == {" + ".join(sorted(each)) for each in darkening}


def test_check_warns_of_too_few_outages_and_of_what_has_no_effect():
    rare = shared(outage(availability="99.9%", mttr="43m"), stores=["db", "spare"])
    warnings = " ".join(logwitness.check(scenario(rare, parameters={"idle": 1})).warnings)
    assert all(words in warnings for words in ("too few outages", "no route leads to spare", "nothing uses $idle"))
    assert "in its 1 seed of 3.3m, a run would see" in warnings
    assert logwitness.check("isolation").warnings == []


def test_a_scenario_that_is_meant_for_replay_says_what_uses_its_outlines():
    warning = logwitness.run("outlines", {"episodes": 5, "seeds": [1]}).warnings[0]
    assert "used by `logwitness replay`, or with `agents.trajectory`" in warning


@pytest.mark.parametrize("length", [{"episodes": 10}, {"horizon": "1d"}])
def test_check_takes_the_mirrors_that_a_run_sends_to_it(length):
    stores = [f"s{n}" for n in range(32)]
    hops = {"hop": {"to": stores}}
    mirrors = [{"failover": ["hop", store]} for store in stores]
    written = {**length, "topologies": {"t": {"stores": stores, "hops": hops, "routes": mirrors}}}
    with pytest.raises(logwitness.InputError, match=r"1,024 copies.*\n.*Use `check`"):
        logwitness.run(written)
    assert any("1,024 copies" in warning for warning in logwitness.check(written).warnings)


@pytest.mark.parametrize(
    ("fault", "limit", "status", "word"),
    [
        (outage(per_episode=0.1), "unjudgeable<20%", 0, "PASSES"),
        (outage(per_episode=0.1), "unjudgeable<1%", 1, "FAILS"),
        (outage(per_episode=0.1), "t:unjudgeable<10%", 1, "CANNOT TELL"),
        (outage(per_episode=0.1), "triage.recall>70%", 0, "PASSES"),
        (outage(availability="90%", mttr="1y"), "unjudgeable<5%", 1, "CANNOT TELL"),
        (outage(per_episode=0.1), "unjudgable<1%", 2, ""),
    ],
)
def test_require(cli, tmp_path, fault, limit, status, word):
    ran = cli("run", write(tmp_path / "s.yaml", scenario(shared(fault), episodes=1000)), "--require", limit)
    assert ran.status == status
    assert word in ran.out


SPACE = scenario(
    shared(outage(per_episode=0.1), stores={"db": {"price": 100}}),
    episodes=1500,
    seeds=[1, 2],
    audit={"rules": "triage"},
    design={
        "zones": [1, 2],
        "store": {"price": 100, "faults": [outage(mtbf="9s", mttr="1s")]},
        "zone": {"price": 15, "faults": [outage(per_episode=0.04)]},
        "receipts_price": 20,
    },
)


@pytest.fixture(scope="module")
def in_full():
    candidates = logwitness.design(SPACE, ["unjudgeable<0"]).candidates
    return [(each.price, each.name, logwitness.run(each.scenario).row().unjudgeable) for each in candidates]


@pytest.mark.slow
@pytest.mark.parametrize("limit", [0.2, 0.085, 0.036])
def test_design_picks_the_winner_of_running_everything(in_full, limit):
    search = logwitness.design(SPACE, [f"unjudgeable<{limit}"])
    assert len(in_full) == 15
    assert search.winner.price == min(price for price, _, rate in in_full if rate.high < limit)
    assert not set(search.seeds) & {1, 2, 11, 22, 33}
    assert sum(each.standing is not None for each in search.candidates) < 10


@pytest.mark.slow
def test_design_writes_a_runnable_winner_and_spares_an_edited_one(cli, tmp_path):
    arguments = ["design", write(tmp_path / "s.yaml", SPACE), "--workers", 1, "--require"]
    assert "The cheapest design that meets" in cli(*arguments, "unjudgeable<20%").out
    assert cli("run", "winner.yaml", "--require", "unjudgeable<20%").status == 0
    assert cli(*arguments, "unjudgeable<30%").status == 0
    hopeless = cli(*arguments, "unjudgeable<0.0001%")
    assert (hopeless.status, hopeless.out[:13]) == (1, "Nothing meets")
    (tmp_path / "winner.yaml").write_text((tmp_path / "winner.yaml").read_text() + "# mine\n")
    assert cli(*arguments, "unjudgeable<30%").status == 2


def test_screening_keeps_a_shipper_that_rides_out_the_outages():
    space = {
        "sharing": "shared",
        "mirrors": [1, 2],
        "receipts": False,
        "presets": {"none": None, "vector": {"preset": "vector", "price": 5}},
    }
    store = {"price": 100, "faults": [outage(mtbf="100s", mttr="5s")]}
    written = scenario(
        shared(outage(per_episode=0.5)), interarrival="30s", seeds=[1, 2, 3, 4, 5], design=space | {"store": store}
    )
    assert logwitness.design(written, ["unjudgeable<3%"]).winner.name == "shared, 1 copy, 1 zone, vector"


@pytest.mark.slow
def test_where_isolation_stops_paying():
    found = {each.parameter: each.value for each in break_evens(logwitness.exact("isolation-limits"))}
    assert found == pytest.approx({"downtime": 0.5, "joint": 1, "loss": 0.29}, abs=0.01)


@pytest.mark.parametrize(("preset", "most"), [("otel-python-spans", 0.4), ("vector", 0)])
def test_a_weak_point_s_range_allows_for_what_a_hop_rides_out(preset, most):
    written = scenario(behind({"preset": preset}, outage(at="50s", lasts="60s")))
    point = next(each for each in logwitness.check(written).topologies[0].weak_points if each.parts == ["db"])
    assert point.range.low <= logwitness.run(written).row().unjudgeable.value <= point.range.high <= most


def test_design_and_check_give_a_topology_the_same_price():
    search = logwitness.design(SPACE, ["unjudgeable<0"])
    prices = {each.name: each.price for each in search.candidates}
    assert prices == {each.name: logwitness.check(each.scenario).topologies[0].price for each in search.candidates}
    assert (prices["t"], prices["shared, 2 copies, 2 zones, receipts"]) == (100, 200 + 30 + 20)
    assert "do not apply to t" in search.warnings[0]


@pytest.mark.slow
def test_design_goes_on_past_any_number_of_finalists_and_past_one_that_cannot_be_simulated():
    hopeless = behind({"queue": {"records": 2}, "latency": "5s"})
    topologies = {f"t{n}": hopeless | {"price": n} for n in range(30)} | {"sound": shared(price=99)}
    assert logwitness.design(scenario(topologies=topologies), ["unjudgeable<5%"]).winner.name == "sound"

    topologies = {"wiped": shared({"kind": "wipe", "mtbf": "1000y"}), "sound": shared(price=1)}
    search = logwitness.design({"horizon": "30d", "sample": 1000, "topologies": topologies}, ["unjudgeable<5%"])
    assert [(each.name, each.standing) for each in search.candidates] == [("wiped", "cannot tell"), ("sound", "passes")]
    assert "harm reaches far in time" in search.candidates[0].why
