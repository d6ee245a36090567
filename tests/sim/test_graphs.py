"""Graphs of roles, independent skips and cover-ups: each engine against the others, and against an enumeration."""

import math
import random

import pytest
from differential import against_a_run
from enumeration import Model
from generated import generated_flow, with_a_team
from helpers import DIAMOND, outage, scenario, shared

import logwitness
from logwitness.sim.results.metrics import METRICS


def generated(seed, *, most_records=12, routes=("mirror", "failover")):
    rng, stores = random.Random(f"graph {seed}"), list("abc")
    while True:
        roles = list("wxyz")[: rng.choice([2, 3, 3, 4, 4, 4])]
        flow, fields, receipts = generated_flow(rng, roles), rng.randint(1, 2), rng.random() < 0.85
        if sum(fields + receipts * len(flow.get(role, "w")) for role in roles) <= most_records:
            break

    def route():
        members = rng.sample(stores, rng.randint(1, 2))
        shapes = {
            "mirror": members,
            "failover": {"failover": members},
            "quorum": {"quorum": len(members), "of": members},
        }
        shapes["nested"] = {"failover": [{"quorum": 2, "of": stores[:2]}, stores[2]]}
        return shapes[rng.choice(routes)]

    duty = rng.choice(list(flow))
    agents = {
        "roles": roles,
        "flow": flow,
        "fields": fields,
        "receipts": receipts,
        "skips": rng.choice(["one", "independent"]),
        "skip_rate": {role: rng.uniform(0.05, 0.25) for role in roles},
        "accuracy": {role: rng.uniform(0.6, 0.99) for role in roles},
        "withhold": rng.choice([0, 0, 0.5]),
        "cover_up": {"lies": rng.choice([0, 0.8, 1]), "erases": rng.choice([0, 0.5, 1])},
        "covers_for": rng.choice([{}, {flow[duty][0]: [duty]}]),
    }
    topology = {
        "stores": {store: {"append_only": rng.random() < 0.3} for store in stores},
        "routes": {role: route() for role in roles},
        "faults": [outage(stores=store, per_episode=rng.uniform(0, 0.4)) for store in stores[: rng.randint(0, 2)]],
    }
    return scenario(topology, agents=agents, record_loss=rng.choice([0, 0, 0.3]), episodes=2000, seeds=[seed])


@pytest.mark.parametrize("seed", range(24))
def test_exact_agrees_with_an_enumeration_that_shares_no_code(seed):
    written = generated(seed, most_records=8)
    results = logwitness.exact(written)
    for name, expected in Model(written).figures().items():
        rule, metric = ("probability", name) if isinstance(name, str) else name
        assert results.row(rule=rule).metrics[metric].value == pytest.approx(expected, abs=1e-9), name


@pytest.mark.parametrize("seed", range(24))
def test_a_run_and_check_agree_with_exact(seed):
    written = generated(seed, routes=("mirror", "failover", "quorum", "nested"))
    exact = logwitness.exact(written)
    for ran, solved in zip(logwitness.run(written).results, exact.results, strict=True):
        for metric in METRICS:
            if estimate := ran.metrics[metric.name]:  # Twice the 95% margin is about four standard errors.
                truth = solved.metrics[metric.name].value
                margin = estimate.high - estimate.value if truth > estimate.value else estimate.value - estimate.low
                assert math.isclose(estimate.value, truth, abs_tol=2 * margin + 1e-9), (ran.rule, metric.name)
    bounds = logwitness.check(written).topologies[0].range
    assert [bounds.low, bounds.high] == pytest.approx([exact.row().unjudgeable.value] * 2, abs=1e-6)


@pytest.mark.slow
def test_the_range_of_check_holds_a_run_behind_hops_and_timed_faults():
    outcomes = [
        trial.outcome for seed in range(10) for trial in against_a_run(seed, 300, horizon=False, vary=with_a_team)
    ]
    assert "false pass" not in outcomes
    assert outcomes.count("agrees") >= 5
    assert outcomes.count("misses") <= 1


def under_long_outages(work):
    topology = shared(outage(mtbf="90s", mttr="30s"), routes="db")
    return scenario(topology, agents=DIAMOND | {"work": work}, interarrival="10m", episodes=4000)


def test_check_follows_an_outage_through_turns_that_end_out_of_the_listed_order():
    def still_down(seconds):
        return 0.25 + 0.75 * math.exp(-seconds * (1 / 90 + 1 / 30))

    # It is down when the verifier reports, at 44 s. Or it is up then, but was down at 2 s, 7 s and 42 s.
    dark = 0.25 + 0.25 * still_down(5) * still_down(35) * (1 - still_down(2))
    bounds = logwitness.check(under_long_outages({"search": "40s", "code": "5s"})).topologies[0].range
    assert [bounds.low, bounds.high] == pytest.approx([dark, dark], abs=1e-6)


def test_check_gives_a_range_where_turns_may_end_in_either_order():
    written = under_long_outages({"exponential": "20s"})
    bounds = logwitness.check(written).topologies[0].range
    assert 0 < bounds.low < logwitness.run(written).row().unjudgeable.value < bounds.high < 0.7


@pytest.mark.slow
def test_a_horizon_counts_what_is_erased_in_healthy_time():
    agents = DIAMOND | {"cover_up": {"erases": 0.1}, "work": {"exponential": "2s"}}
    topology = shared(outage(availability="99%", mttr="2m"), routes="db")
    written = {"horizon": "30d", "sample": 6000, "agents": agents, "topologies": {"t": topology}}
    assert logwitness.run(written).row().unjudgeable.holds(1 - (1 - 0.035) * (1 - 0.0104))


def test_exact_takes_a_diamond_with_every_key_and_refuses_past_its_limits():
    hiding = {"skips": "independent", "cover_up": {"lies": 0.8, "erases": 0.5}, "covers_for": {"verifier": "code"}}
    written = scenario(shared(routes="db"), agents=DIAMOND | hiding, audit={"rules": "triage"})
    assert logwitness.exact(written).row().unjudgeable.value == pytest.approx(1 - (1 - 0.35 / 4 * 0.5) ** 4)
    many = {"roles": list("abcdefghij"), "fields": 1, "skips": "independent"}
    for agents, limit in ((DIAMOND | {"fields": 4}, "patterns of evidence"), (many, "set of skippers")):
        with pytest.raises(logwitness.InputError, match=f"agents: `exact` cannot handle more than .* {limit}"):
            logwitness.exact(scenario(shared(routes="db"), agents=agents))


@pytest.mark.parametrize("executors", [1, 2, 4, 8])
def test_the_fan_out_scenario_has_its_closed_form(executors):
    down, up = 0.1, 0.9
    # The verifier's store is down, with the planner's or an executor's; or else all but the verifier's are.
    separate = down * (1 - up ** (executors + 1)) + up * down ** (executors + 1)
    checks = logwitness.check("fan-out", {"executors": executors}).topologies
    assert [each.estimate for each in checks] == pytest.approx([down, separate, 0.028], abs=1e-6)
