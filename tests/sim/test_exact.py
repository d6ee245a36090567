import math
import random

import pytest
from helpers import behind, everyone, outage, scenario, separate, shared

import logwitness

# Field loss 15%: outage, rule, recall, false alarms, cost of 400 episodes.
BENCHMARK = [
    (0, "probability", 0.9782, 0.2417, 78.1),
    (0, "complete_only", 0.6107, 0.0507, 285.7),
    (0, "missing_done", 0.8659, 0.0601, 109.5),
    (0, "missing_not_done", 0.9849, 0.3633, 105.1),
    (0.1, "probability", 0.9804, 0.3175, 96.3),
    (0.1, "complete_only", 0.5706, 0.0474, 312.9),
    (0.1, "missing_done", 0.8094, 0.0561, 148.0),
    (0.1, "missing_not_done", 0.9864, 0.4270, 120.6),
    (0.25, "probability", 0.9837, 0.4312, 123.6),
    (0.25, "complete_only", 0.5106, 0.0423, 353.6),
    (0.25, "missing_done", 0.7245, 0.0502, 205.9),
    (0.25, "missing_not_done", 0.9887, 0.5225, 143.8),
]
MIRRORS = {"stores": ["a", "b"], "routes": everyone(["a", "b"]), "faults": [outage(stores=["a", "b"], per_episode=0.1)]}


def solve(topology, receipts, **keys):
    return logwitness.exact(scenario(topology, agents={"receipts": receipts}, **keys)).row()


def test_the_benchmark_s_exact_figures():
    results = logwitness.exact("benchmark")
    for share, rule, *figures in BENCHMARK:
        row = results.row(rule=rule, loss=0.15, outage=share)
        assert [round(row.recall.value, 4), round(row.fpr.value, 4), round(400 * row.cost.value, 1)] == figures
        assert row.recall.low == row.recall.value == row.recall.high


@pytest.mark.parametrize(
    ("topology", "figures"),
    [
        (shared(outage(per_episode=0.1)), [0.1, 0.1, 0.1]),
        (separate(outage(per_episode=0.1)), [0.028, 0.271, 0.028]),
        (separate(outage(per_episode=0.1, joint=0.3)), [0.0444, 0.2252, 0.0444]),
        (separate(outage(per_episode=0.1, joint=True)), [0.1, 0.1, 0.1]),
        (MIRRORS, [0.01, 0.01, 0.01]),
    ],
)
def test_when_isolation_helps(topology, figures):
    having, lacking = solve(topology, True), solve(topology, False)
    assert [round(e.value, 4) for e in (having.unjudgeable, lacking.unjudgeable, lacking.blackout)] == figures


def test_better_stores_widen_the_gain_and_record_loss_eats_into_it():
    assert round(solve(separate(outage(per_episode=0.01)), True).unjudgeable.value, 4) == 0.0003
    rates = [solve(kind(outage(per_episode=0.1)), True, record_loss=0.15).unjudgeable for kind in (shared, separate)]
    assert [round(rate.value, 3) for rate in rates] == [0.101, 0.066]


def test_no_threshold_beats_the_one_from_the_costs():
    def cost(threshold):
        overrides = {"loss": 0.15, "outage": 0.1, "threshold": threshold}
        return logwitness.exact("benchmark", overrides).row(rule="probability").cost.value

    assert cost(None) == cost(1 / 6) <= cost("tuned") < cost(0.1)
    assert cost("tuned") == pytest.approx(cost(None), rel=1e-3)


def test_a_metric_with_no_denominator_is_null():
    for method in (logwitness.exact, logwitness.run):
        assert method(scenario(agents={"skip_rate": 0})).row().recall is None
        assert method(scenario(agents={"skip_rate": 1})).row().fpr is None


@pytest.mark.parametrize(
    ("written", "key"),
    [
        (scenario(shared(outage(mtbf="9m", mttr="1m"))), r"faults\[0\].mttr"),
        (scenario(shared(outage(at="9m", lasts="1m"))), r"faults\[0\].at"),
        (scenario(shared({"kind": "poison", "per_record": 0.1})), r"faults\[0\].kind"),
        (scenario(behind({})), "t.hops"),
        (scenario(agents={"fields": 20}), "agents"),
        (scenario(drain="1s"), "drain"),
    ],
)
def test_it_says_which_key_it_cannot_handle(written, key):
    with pytest.raises(logwitness.InputError, match=f"{key}: `exact` cannot handle"):
        logwitness.exact(written)


def generated(seed):
    rng = random.Random(seed)
    roles, stores = list("wxyz")[: rng.randint(2, 4)], list("abc")

    def route():
        members = rng.sample(stores, rng.randint(1, 2))
        return rng.choice([members, {"failover": members}, {"quorum": len(members), "of": members}])

    faults = [
        outage(
            stores=rng.sample(stores, rng.randint(1, 3)), per_episode=rng.uniform(0, 0.4), joint=rng.choice([0, 0.4, 1])
        )
        for _ in range(rng.randint(0, 2))
    ]
    agents = {
        "roles": roles,
        "fields": rng.randint(1, 6 - len(roles)),
        "receipts": rng.random() < 0.5,
        "skip_rate": rng.choice([rng.uniform(0.1, 0.9), {role: rng.uniform(0, 0.25) for role in roles}]),
        "accuracy": rng.choice([1, rng.uniform(0.6, 1), {role: rng.uniform(0.6, 1) for role in roles}]),
        "withhold": rng.choice([0, 0.5]),
    }
    topology = {"stores": stores, "routes": {role: route() for role in roles}, "faults": faults}
    return scenario(topology, agents=agents, record_loss=rng.choice([0, 0.3]), episodes=3000, seeds=[seed])


@pytest.mark.parametrize("seed", range(25))
def test_a_run_agrees_with_the_closed_form(seed):
    written = generated(seed)
    for ran, solved in zip(logwitness.run(written).results, logwitness.exact(written).results, strict=True):
        for metric in (
            "unjudgeable",
            "blackout",
            "lost",
            "receipt_only",
            "wrong",
            "accused",
            "right",
            "recall",
            "fpr",
            "review",
            "cost",
            "blame_right",
            "innocent_blamed",
        ):
            estimate, truth = getattr(ran, metric), getattr(solved, metric)
            if estimate is not None:  # Twice the 95% margin is about four standard errors.
                margin = (
                    estimate.high - estimate.value if truth.value > estimate.value else estimate.value - estimate.low
                )
                assert math.isclose(estimate.value, truth.value, abs_tol=2 * margin + 1e-9), (ran.rule, metric)
