import pytest
from helpers import behind, outage, scenario, shared
from intervals import coverage, trial

import logwitness


@pytest.mark.parametrize(
    "overrides",
    [{"episodes": 250, "interarrival": "40s"}, {"episodes": 300, "seeds": 1}],
    ids=["many outages", "one seed and five outages"],
)
@pytest.mark.slow
def test_intervals_hold_the_true_value_when_outages_last(overrides):
    """A quick form of benchmarks/intervals.py. A binomial interval scores under 0.8 here."""
    shares = coverage([trial(number, {**overrides, "receipts": False}) for number in range(40)])
    assert min(shares.values()) >= 0.85
    assert sum(shares.values()) / len(shares) >= 0.92


def test_a_run_that_saw_no_outage_does_not_claim_there_are_none():
    results = logwitness.run(scenario(shared(outage(availability="99.9%", mttr="43m")), seeds=[1, 2, 3, 4, 5]))
    assert results.outcome().faults[0].fired == 0
    assert results.row().unjudgeable.value == 0
    assert results.row().unjudgeable.high > 0.001
    assert results.outcome().weak
    assert "Add episodes or seeds" in results.warnings[0]


def test_steady_loss_does_not_hide_an_outage_that_was_never_seen():
    rare = shared(outage(availability="95%", mttr="1d"))
    results = logwitness.run(scenario(rare, record_loss=0.3, episodes=3000, seeds=[1, 2]))
    assert results.outcome().faults[0].fired == 0
    assert results.row().lost.holds(1 - 0.7 * 0.95)


def test_one_seed_is_called_weak():
    assert "One seed" in logwitness.run(scenario()).warnings[0]


def test_even_a_faultless_run_has_an_interval():
    results = logwitness.run(scenario(topologies={"a": shared(), "b": shared()}))
    assert results.row("a").unjudgeable.high == pytest.approx(1 - 0.025 ** (1 / 200))
    change = results.outcome("b").difference["unjudgeable"]
    assert change.low < 0 == change.value < change.high


def test_pairing_narrows_the_difference():
    common = outage(per_episode=0.3)
    topologies = {"a": shared(common), "b": shared(common, outage(per_episode=0.02))}
    results = logwitness.run(scenario(topologies=topologies, episodes=5000))
    change, rate = results.outcome("b").difference["unjudgeable"], results.row("b").unjudgeable
    assert change.holds(0.7 * 0.02)
    assert change.high - change.low < (rate.high - rate.low) / 2


@pytest.mark.parametrize(
    ("topology", "truth"),
    [
        (shared({"kind": "stuck", "per_write": 0.0005, "restart_every": "1h"}), 1 - (1 - 0.9995**300) / 0.15),
        (behind({"batch": {"delay": "50s"}}, {"kind": "poison", "per_record": 0.0005}), 1 - 0.9995**150),
        (behind({"batch": {"delay": "5s"}}, outage(per_write=0.01)), 0.01),
    ],
    ids=["stuck", "poisoned batch", "refused batch"],
)
@pytest.mark.slow
def test_intervals_hold_when_one_draw_spoils_many_episodes(topology, truth):
    keys = {"episodes": 100, "agents": {"fields": 1}, "audit": {"rules": "missing_done"}}
    trials = [logwitness.run(scenario(topology, seeds=range(5 * n, 5 * n + 5), **keys)) for n in range(30)]
    assert sum(results.row().lost.holds(truth) for results in trials) >= 27
