import numpy as np
import pytest
from helpers import ROLES, behind, outage, read_lines, run_cell, scenario, separate, shared

import logwitness
from logwitness.auditor.fields.evidence import Evidence
from logwitness.auditor.rules.learned import Learned

BENCHMARK = {"loss": 0.15, "outage": 0.25, "rules": ["probability", "learned"], "threshold": None}


def learn(topology=None, episodes=6000, seed=1, **keys):
    audit = {"rules": ["probability", "learned"]}
    results = logwitness.run(scenario(topology, episodes=episodes, seeds=[seed], audit=audit, **keys))
    return results.row(rule="learned").learned[seed], results.row(rule="learned"), results.row(rule="probability")


@pytest.mark.slow
@pytest.mark.parametrize("skip_rate", [0.02, 0.1, 0.35])
def test_it_finds_the_parameters_and_costs_little_more_than_knowing_them(skip_rate):
    results = logwitness.run("benchmark", BENCHMARK | {"episodes": 20_000, "seeds": [1], "skip_rate": skip_rate})
    learned, told = results.row(rule="learned"), results.row(rule="probability")
    estimates = learned.learned[1].estimates
    assert estimates["skip_rate"].value == pytest.approx(skip_rate, abs=0.02)
    assert estimates["accuracy"].value == pytest.approx(0.9, abs=0.01)
    assert learned.cost.value == pytest.approx(told.cost.value, rel=0.03)
    assert "withhold" not in estimates


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_it_copes_with_the_most_fields_allowed():
    fit = learn(agents={"fields": 50, "withhold": 0.3}, episodes=150)[0]
    assert fit.estimates["withhold"].value == pytest.approx(0.3, abs=0.04)


@pytest.mark.slow
def test_wrong_beliefs_cost_the_others_and_do_not_move_it():
    results = logwitness.run("wrong-beliefs", {"episodes": 1500, "seeds": [1], "threshold": "tuned", "tune_seeds": [2]})
    assert len({repr((row.cost, row.recall, row.learned)) for row in results.rows(rule="learned")}) == 1
    right, wrong = (results.row(rule="triage", skip_rate=rate, accuracy=0.9).cost for rate in (0.35, 0.02))
    assert wrong.low > right.high


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize("receipts", [False, True])
def test_withholding_among_long_outages_does_not_bias_it(receipts):
    agents = {"skip_rate": 0.2, "withhold": 0.8, "receipts": receipts}
    keys = {"episodes": 4000, "seeds": [1, 2, 3], "interarrival": "10s", "audit": {"rules": ["learned"]}}
    fits = logwitness.run(scenario(separate(outage(mtbf="9m", mttr="1m")), agents=agents, **keys)).row().learned
    assert [fit.note for fit in fits.values()] == ["", "", ""]
    for name in ("skip_rate", "withhold"):
        estimates = [fit.estimates[name] for fit in fits.values()]
        assert np.mean([estimate.value for estimate in estimates]) == pytest.approx(agents[name], abs=0.025)
        assert sum(estimate.holds(agents[name]) for estimate in estimates) >= 2


@pytest.mark.slow
@pytest.mark.parametrize("kind", [shared, separate])
def test_skippers_who_keep_everything_back_cannot_be_told_from_outages(kind):
    agents = {"skip_rate": 0.2, "withhold": 1}
    fit, learned, _ = learn(kind(outage(mtbf="4m", mttr="1m")), 4000, interarrival="10s", agents=agents)
    assert "cannot tell records that skippers kept back" in fit.note
    assert learned.review.value == 1
    for name, truth in (agents | {"skip_rate/executor": 0.2 / 3}).items():
        assert fit.estimates[name].holds(truth), name


def test_receipts_expose_them_even_where_outages_begin_and_end_within_episodes():
    agents = {"skip_rate": 0.2, "withhold": 1, "receipts": True}
    fit = learn(shared(outage(mtbf="14s", mttr="6s")), 4000, interarrival="10s", agents=agents)[0]
    assert fit.note == ""
    assert fit.estimates["skip_rate"].value == pytest.approx(0.2, abs=0.025)
    assert fit.estimates["withhold"].low > 0.95


def fit_to_draws(seed, store_of_role, *, withhold, skip_rate=0.2, downtime=0.2, bad_spells=0.0, episodes=2000):
    """Fit evidence drawn without the simulator: three fields, 90% right. A bad spell loses 60% of all records."""
    draw, roles = np.random.default_rng(seed).random, len(store_of_role)
    skipped = (np.floor(draw((episodes, 1)) * roles / skip_rate) == np.arange(roles))[:, :, None]
    down = (draw((episodes, roles, 1)) < downtime)[:, store_of_role]
    lost = (draw((episodes, 1, 1)) < bad_spells) & (draw((episodes, roles, 3)) < 0.6)
    left = ~(down | lost | (skipped & (draw(lost.shape) < withhold)))
    says_done = (draw(lost.shape) < 0.9) != skipped
    done, not_done = ((left & says).sum(axis=2, dtype=np.int8) for says in (says_done, ~says_done))
    evidence = Evidence(tuple("abcdefgh"[:roles]), 3, done, not_done, np.zeros_like(done))
    return Learned().fit(evidence, logwitness.Beliefs((0.0,) * roles, (0.5,) * roles, threshold=0.5))


@pytest.mark.slow
def test_its_intervals_hold_the_truth_when_two_roles_share_a_store_and_skippers_withhold():
    fits = [fit_to_draws(seed, [0, 0, 1], withhold=0.7) for seed in range(20)]
    assert not any(fit.note for fit in fits)
    for name, truth in {"skip_rate": 0.2, "withhold": 0.7, "accuracy": 0.9, "skip_rate/c": 0.2 / 3}.items():
        assert sum(fit.estimates[name].holds(truth) for fit in fits) >= 16, name


@pytest.mark.slow
def test_it_finds_which_of_many_roles_share_stores():
    fit = fit_to_draws(1, [0, 1, 2, 3, 4, 5, 0, 1], withhold=0.7, episodes=6000)
    assert [fit.estimates[name].value for name in ("skip_rate", "withhold")] == pytest.approx([0.2, 0.7], abs=0.03)


def test_a_few_silent_skippers_are_not_passed_off_as_none():
    fit = fit_to_draws(1, [0, 1, 2], withhold=1, skip_rate=0.08, downtime=0)
    assert fit.estimates["skip_rate"].high < 0.2
    assert "too wide to act on" in fit.note


def test_it_does_not_stop_at_a_lower_peak_where_faults_take_the_blame():
    fit = fit_to_draws(1, [0, 1, 2], withhold=0.95, skip_rate=0.35, downtime=0, episodes=10_000)
    assert fit.estimates["skip_rate"].value == pytest.approx(0.35, abs=0.02)


def test_damage_that_roles_share_stops_it_only_where_skippers_withhold():
    honest, hiding = (fit_to_draws(1, [0, 1, 2], withhold=share, bad_spells=0.3) for share in (0, 0.6))
    assert honest.note == ""
    assert "in the same episodes" in hiding.note
    assert hiding.estimates["skip_rate"].holds(0.2)


def test_queues_and_outages_are_not_taken_for_withholding():
    topology = behind({"preset": "otel-python-spans", "per": "role"}, outage(mtbf="60s", mttr="20s"))
    assert "withhold" not in learn(topology, agents={"receipts": True}, record_loss=0.1)[0].estimates


@pytest.mark.slow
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


@pytest.mark.parametrize("withhold", [0, 0.6])
def test_a_loss_that_spares_short_writes_is_warned_of_where_skippers_withhold(withhold):
    topology = shared({"kind": "poison", "per_record": 0.3})
    written = scenario(topology, agents={"withhold": withhold}, audit={"rules": "learned"})
    assert any("too many skips" in warning for warning in logwitness.check(written).warnings) == bool(withhold)
