"""Scenarios that are easily got wrong. The values are from closed forms, fluid models and long runs."""

import re

import pytest
from helpers import ROOT

import logwitness


def case(name):
    return ROOT / f"tests/fixtures/scenarios/{name}.yaml"


def standing(results):
    [check] = results.requirements
    return check.standing


@pytest.mark.slow
def test_a_queue_whose_batches_expire_does_not_ride_out_a_long_outage():
    [checked], ran = logwitness.check(case("check-deadline")).topologies, logwitness.run(case("check-deadline")).row()
    assert ran.unjudgeable.value == pytest.approx(0.13, abs=0.015)
    assert checked.range.low <= ran.unjudgeable.value <= checked.range.high < 0.4
    assert checked.estimate is None


def test_a_buffer_is_weighed_against_the_real_repair_times():
    [checked] = logwitness.check(case("check-lognormal")).topologies
    assert checked.range.low <= 6.3e-5 <= checked.range.high
    assert checked.estimate == checked.weak_points[0].share == pytest.approx(6.3e-5, rel=0.1)


def test_a_failover_sees_neither_a_wipe_nor_a_discard():
    checked, ran = logwitness.check(case("check-silent-loss")), logwitness.run(case("check-silent-loss"))
    for topology, share in zip(checked.topologies, (0.898, 0.5), strict=True):
        assert topology.range.low == topology.range.high == pytest.approx(share)
        assert ran.row(topology.topology).unjudgeable.holds(share)
        assert topology.weak_points[0].parts == ["a"]


@pytest.mark.slow
def test_design_tells_of_a_winner_that_makes_the_agents_wait(cli):
    ran = cli("design", case("design-blocking"), "--workers", 1, "--require", "unjudgeable<1%")
    assert "is 'freeze-the-agents'" in ran.prose
    minutes = re.search(r"the mean episode is held up by ([\d.]+)m", ran.prose)[1]
    assert float(minutes) == pytest.approx(6.4, abs=0.15)  # Vector's waits are random.
    search = logwitness.design(case("design-blocking"), ["unjudgeable<1%", "waited<1s"])
    assert (search.winner.name, search.winner.waited.high) == ("disk-buffer", 0)


@pytest.mark.slow
def test_design_keeps_a_buffer_that_is_longer_than_every_restart():
    winner = logwitness.design(case("design-fixed-repair"), ["unjudgeable<0.01%"]).winner
    assert (winner.name, winner.unjudgeable.value) == ("cheap", 0)


def test_design_keeps_mirrors_that_are_never_down_together():
    assert logwitness.design(case("design-rolling"), ["unjudgeable<1%"]).winner.name == "rolling"


@pytest.mark.slow
def test_a_crash_can_hit_a_backlog_while_it_drains():
    results = logwitness.run(case("horizon-backlog"), require=["unjudgeable<0.2%"])
    assert results.row().lost.holds(0.0066)
    assert standing(results) == "fails"


@pytest.mark.slow
def test_a_hop_with_no_cap_on_its_back_off_sleeps_on():
    results = logwitness.run(case("horizon-backoff"), require=["unjudgeable<1.2%"])
    assert results.row().unjudgeable.holds(0.0144)
    assert standing(results) != "passes"


@pytest.mark.slow
def test_the_periods_that_miss_a_target_go_by_what_a_buffer_leaves():
    misses = {miss.target: miss.share for miss in logwitness.run(case("horizon-periods")).outcome().horizon.misses}
    for target, share in {1e-3: 0.0054, 1e-4: 0.163, 1e-5: 0.229}.items():
        assert misses[target].holds(share)
        assert misses[target].value == pytest.approx(share, rel=0.05)


@pytest.mark.slow
def test_a_small_sample_of_many_faults_is_small_and_called_weak(cli):
    ran = cli("run", case("horizon-many-faults"), "--set", "sample=5000", "--workers", 1, "--json").json
    row, [outcome] = ran["results"][0], ran["outcomes"]
    assert row["episodes"] == pytest.approx(5000, rel=0.25)
    assert outcome["weak"]
    assert "Try `sample: " in ran["warnings"][-1]
    assert row["blackout"]["high"] <= row["unjudgeable"]["high"]
    largest = [part["kind"] for part in outcome["horizon"]["contributions"][:2]]
    assert sorted(largest) == ["crash of node", "outage of kafka"]


def test_a_run_that_ends_with_a_growing_backlog_does_not_pass(cli):
    ran = cli("run", case("gate-overloaded"), "--workers", 1, "--require", "unjudgeable<1%")
    assert ran.status == 1
    assert "CANNOT TELL: t, unjudgeable<1%: 0%" in ran.prose
    assert "the run ended with a growing backlog in col" in ran.prose


@pytest.mark.slow
@pytest.mark.parametrize("episodes", [1800, 5400])
def test_a_scripted_incident_is_the_same_count_however_long_the_run(episodes):
    limits = ["unjudgeable<100 episodes", "unjudgeable<250 episodes"]
    results = logwitness.run(case("gate-postmortem"), {"episodes": episodes}, require=limits)
    assert results.outcome().unjudgeable_episodes.value == pytest.approx(168, abs=5)
    assert [check.standing for check in results.requirements] == ["fails", "passes"]


@pytest.mark.slow
def test_a_timeout_below_a_slow_stores_delay_adds_the_slow_spell_to_the_incident():
    """The backlog that the crash takes now starts at 10m, not 20m: 820 s of episodes, less the few that got through."""
    results = logwitness.run(case("gate-postmortem"), {"topologies.t.hops.col.timeout": "5s"})
    assert 0.9 * 410 < results.outcome().unjudgeable_episodes.value < 410


@pytest.mark.slow
def test_no_advice_would_dilute_a_scripted_incident(cli):
    ran = cli("run", case("gate-postmortem"), "--workers", 1, "--require", "unjudgeable<9.3%")
    assert "Unjudgeable in each seed of 1,800 episodes (1h): 166 episodes" in ran.prose
    assert ran.prose.rstrip().endswith("; add seeds")
    assert "more episodes," not in ran.prose


@pytest.mark.parametrize(
    "name", ["collector-batch-processor", "collector-timeout", "fan-out-retry", "full-queue-waits"]
)
def test_a_pipeline_that_rides_out_its_trouble_loses_nothing(name):
    rows = logwitness.run(case(name), {"seeds": [1]}).rows()
    assert {(row.lost.value, row.unjudgeable.value) for row in rows} == {(0, 0)}


def test_a_loss_at_the_sdk_is_put_down_to_the_full_queue_behind_it():
    [loss] = logwitness.run(case("cause-upstream"), {"seeds": [1]}).outcome().losses
    assert (loss.place, loss.cause, loss.because) == ("sdk", "gave_up", "queue_full at col")


def test_kafka_loses_what_was_written_more_than_its_timeout_before_the_outage_ends():
    assert logwitness.run(case("kafka-expiry")).row().lost.value == pytest.approx((300 - 120) / 400, abs=0.01)


def test_a_sampler_for_each_role_keeps_the_same_episodes_as_one_for_all():
    results = logwitness.run(case("sampling-by-trace"))
    one, per_role = results.row("sampled").unjudgeable, results.row("sampled-per-role").unjudgeable
    assert one.value == per_role.value
    assert one.holds(0.5)
