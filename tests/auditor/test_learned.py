import numpy as np
import pytest
from helpers import ROLES, behind, outage, read_lines, run_cell, scenario, separate, shared

import logwitness

BENCHMARK = {"loss": 0.15, "outage": 0.25, "rules": ["probability", "learned"], "threshold": None}


def learn(topology=None, episodes=6000, seed=1, **keys):
    audit = {"rules": ["probability", "learned"]}
    results = logwitness.run(scenario(topology, episodes=episodes, seeds=[seed], audit=audit, **keys))
    return results.row(rule="learned").learned[seed], results.row(rule="learned"), results.row(rule="probability")


@pytest.mark.parametrize("skip_rate", [0.02, 0.1, 0.35])
def test_it_finds_the_parameters_and_costs_little_more_than_knowing_them(skip_rate):
    results = logwitness.run("benchmark", BENCHMARK | {"episodes": 20_000, "seeds": [1], "skip_rate": skip_rate})
    learned, told = results.row(rule="learned"), results.row(rule="probability")
    estimates = learned.learned[1].estimates
    assert estimates["skip_rate"].value == pytest.approx(skip_rate, abs=0.02)
    assert estimates["accuracy"].value == pytest.approx(0.9, abs=0.01)
    assert learned.cost.value == pytest.approx(told.cost.value, rel=0.03)
    assert "withhold" not in estimates


def test_its_intervals_hold_the_truth():
    fits = (
        logwitness.run("benchmark", BENCHMARK | {"episodes": 500, "seeds": range(100, 160)}).row(rule="learned").learned
    )
    for name, truth in {
        "skip_rate": 0.35,
        "accuracy": 0.9,
        "skip_rate/verifier": 0.35 / 3,
        "accuracy/planner": 0.9,
    }.items():
        assert sum(fit.estimates[name].holds(truth) for fit in fits.values()) >= 53, name


def test_it_tells_the_roles_apart():
    skips, accuracies = [0.02, 0.3, 0.1], [0.97, 0.75, 0.9]
    agents = {"skip_rate": dict(zip(ROLES, skips, strict=True)), "accuracy": dict(zip(ROLES, accuracies, strict=True))}
    fit, learned, told = learn(agents=agents | {"receipts": True}, record_loss=0.15)
    assert [fit.estimates[f"skip_rate/{role}"].value for role in ROLES] == pytest.approx(skips, abs=0.025)
    assert [fit.estimates[f"accuracy/{role}"].value for role in ROLES] == pytest.approx(accuracies, abs=0.015)
    assert learned.cost.value == pytest.approx(told.cost.value, rel=0.05)


@pytest.mark.parametrize(
    "keys",
    [{"episodes": 20}, {"agents": {"accuracy": 0.52}}, {"record_loss": 1}, {"episodes": 1}],
    ids=["few episodes", "coin tosses", "nothing left", "one episode"],
)
def test_when_it_cannot_tell_it_says_so_and_calls_nothing(keys):
    fit, learned, _ = learn(**keys)
    assert "too wide to act on" in fit.note
    assert learned.review.value == 1


@pytest.mark.parametrize("agents", [{"accuracy": 1}, {"skip_rate": 0}, {"skip_rate": 1, "accuracy": 1}])
def test_it_copes_at_the_edges(agents):
    fit, learned, told = learn(agents=agents, episodes=2000)
    assert fit.note == ""
    assert learned.cost.value == pytest.approx(told.cost.value, abs=0.005)


def test_wrong_beliefs_cost_the_others_and_do_not_move_it():
    results = logwitness.run("wrong-beliefs", {"episodes": 1500, "seeds": [1], "threshold": "tuned", "tune_seeds": [2]})
    assert len({repr((row.cost, row.recall, row.learned)) for row in results.rows(rule="learned")}) == 1
    right, wrong = (results.row(rule="triage", skip_rate=rate, accuracy=0.9).cost for rate in (0.35, 0.02))
    assert wrong.low > right.high


def test_withholding_fools_the_probability_rule_and_not_the_learned_one():
    results = logwitness.run("withholding", {"seeds": [1], "withhold": 0.8})
    recall = {row.rule: row.recall.value for row in results.rows(receipts=False)}
    assert max(recall["complete_only"], recall["missing_done"]) < 0.15
    assert (
        results.row(rule="probability", receipts=True).cost.high
        < results.row(rule="probability", receipts=False).cost.low
    )
    for receipts in (False, True):
        learned = results.row(rule="learned", receipts=receipts)
        assert learned.learned[1].estimates["withhold"].value == pytest.approx(0.8, abs=0.03)
        assert learned.cost.high < results.row(rule="probability", receipts=receipts).cost.low


@pytest.mark.parametrize("kind", [shared, separate])
def test_withholding_is_found_among_outages(kind):
    fit = learn(kind(outage(per_episode=0.1)), agents={"withhold": 0.6}, record_loss=0.1)[0]
    assert [fit.estimates[name].value for name in ("skip_rate", "withhold")] == pytest.approx([0.35, 0.6], abs=0.035)


def test_queues_and_outages_are_not_taken_for_withholding():
    topology = behind({"preset": "otel-python-spans", "per": "role"}, outage(mtbf="60s", mttr="20s"))
    assert "withhold" not in learn(topology, agents={"receipts": True}, record_loss=0.1)[0].estimates


@pytest.mark.parametrize("rule", ["probability", "learned"])
def test_of_episodes_given_probability_p_about_p_are_gaps(tmp_path, rule):
    keys = {
        "episodes": 20_000,
        "record_loss": 0.3,
        "agents": {"receipts": True, "accuracy": 0.8},
        "audit": {"rules": rule},
    }
    cell = run_cell(tmp_path, separate(outage(per_episode=0.2)), **keys)
    chances = logwitness.audit_cell(cell).verdicts[rule].probability.sum(axis=1)
    gaps = np.array([row["skipped"] is not None for row in read_lines(cell / "truth/episodes.jsonl")])
    tenths = [among for tenth in range(10) if (among := np.minimum(chances * 10, 9).astype(int) == tenth).sum() > 100]
    assert len(tenths) >= 7
    for among in tenths:
        chance = chances[among].mean()
        assert gaps[among].mean() == pytest.approx(chance, abs=4 * (chance * (1 - chance) / among.sum()) ** 0.5)
