import math

import pytest
from helpers import behind, outage, scenario, shared
from rare import cut_and_whole, mirrors, queued

import logwitness
from logwitness.sim.engines.horizon.timeline import Timeline
from logwitness.sim.scenario.load import load_scenario
from logwitness.sim.wiring.stall import Stall


def over_a_horizon(topology, **keys):
    return {"horizon": "30d", "sample": 5000, "topologies": {"t": topology}, **keys}


@pytest.mark.slow
@pytest.mark.parametrize(("stores", "availability"), [(1, 0.999), (2, 0.999), (3, 0.99)])
def test_loss_is_the_product_of_the_unavailabilities(stores, availability):
    lost, truth = logwitness.run(mirrors(stores, availability)).row().lost, (1 - availability) ** stores
    assert lost.holds(truth)
    assert lost.value == pytest.approx(truth, rel=0.4)


@pytest.mark.slow
def test_it_agrees_with_simulating_everything_through_hops_and_overlapping_faults():
    full, weighted = (
        logwitness.run(queued(episodes=8000)).row(),
        logwitness.run(queued(horizon="30d", sample=8000)).row(),
    )
    for metric in ("unjudgeable", "blackout", "lost", "recall", "review", "cost"):
        one, other = getattr(full, metric), getattr(weighted, metric)
        assert one.low <= other.high
        assert other.low <= one.high, metric
    assert weighted.unjudgeable.high < 2 * weighted.unjudgeable.low


def test_cutting_the_middle_out_of_a_long_incident_changes_little():
    topology = behind({"preset": "otel-python-spans"}, outage(availability="99.9%", mttr="10m"))
    cut, whole = cut_and_whole(over_a_horizon(topology), "t", 8)
    assert cut != whole
    assert cut == pytest.approx(whole, rel=0.03)


@pytest.mark.slow
def test_healthy_time_is_weighed_too():
    results = logwitness.run(
        over_a_horizon(shared(outage(availability="99%", mttr="1h")), record_loss=0.3, sample=20_000)
    )
    parts = {part.kind: part.unjudgeable for part in results.outcome().horizon.contributions}
    healthy = 0.99 * (1 - (1 - 0.3**3) ** 3)
    assert parts["no outage"].value == pytest.approx(healthy, abs=0.015)
    assert parts["outage of db"].value == pytest.approx(0.01, rel=0.05)
    assert sum(part.value for part in parts.values()) == pytest.approx(results.row().unjudgeable.value)


@pytest.mark.slow
def test_the_share_of_horizons_that_miss_is_that_with_an_outage_in_them():
    fault = outage(mtbf="60d", mttr={"fixed": "1h"})
    results = logwitness.run(over_a_horizon(shared(fault)), require=["unjudgeable<0.002%"])
    misses = {miss.target: miss.share for miss in results.outcome().horizon.misses}
    assert misses[2e-5].value == pytest.approx(1 - math.exp(-0.5), abs=0.005)
    assert misses[1e-2].value < 1e-4


@pytest.mark.slow
def test_a_crash_of_no_length_takes_what_is_in_the_batch():
    topology = behind({"batch": {"delay": "10s"}}, {"kind": "crash", "hops": "hop", "mtbf": "1d"})
    # Records come on whole seconds, so each waits from 1 to 10 s for its batch.
    assert logwitness.run(over_a_horizon(topology)).row().lost.holds(5.5 / 86_400)


@pytest.mark.slow
def test_an_overlap_too_rare_to_draw_is_still_within_the_interval():
    lost = logwitness.run(mirrors(3, 0.9999)).row().lost
    assert lost.value == 0
    assert 1e-12 < lost.high < 1e-5


@pytest.mark.slow
def test_workers_change_nothing_and_no_faults_is_fine():
    written = over_a_horizon(shared(outage(availability="99%", mttr="1h")), sample=1000)
    assert logwitness.run(written) == logwitness.run(written, workers=2)
    assert logwitness.run(over_a_horizon(shared(), sample=1000)).row().lost.value == 0


@pytest.mark.parametrize(
    "written",
    [
        over_a_horizon(shared(outage(at="1h", lasts="1m"))),
        over_a_horizon(shared({"kind": "wipe", "mtbf": "1y"})),
        over_a_horizon(behind({"latency": "1s"})),
        over_a_horizon(shared(), audit={"rules": "learned"}),
        over_a_horizon(shared({"kind": "slow", "delay": "3h"})),
        scenario(horizon="1d"),
    ],
)
def test_what_cannot_be_sampled_is_refused(written):
    with pytest.raises(logwitness.InputError, match="`horizon`"):
        logwitness.run(written)


FILLS_IN_AN_HOUR = {"queue": {"records": 3240}, "retry": {"cap": "10s"}}


def two_hour_outages(hop, *more):
    return over_a_horizon(
        behind(hop, outage(mtbf="198h", mttr={"fixed": "2h"}), *more), interarrival="10s", sample=8000
    )


@pytest.mark.slow
def test_a_middle_is_not_cut_from_queues_that_are_still_filling(monkeypatch):
    monkeypatch.setattr(Stall, "settle_s", 0.0)
    assert logwitness.run(two_hour_outages(FILLS_IN_AN_HOUR)).row().lost.value == pytest.approx(0.005, rel=0.05)


@pytest.mark.slow
def test_an_incident_that_was_wrongly_expected_to_be_ridden_out_is_simulated_whole(monkeypatch):
    monkeypatch.setattr(Stall, "harm_s", lambda _, lengths_s: 0 * lengths_s)
    hop = FILLS_IN_AN_HOUR | {"queue": {"records": 324}}
    assert logwitness.run(two_hour_outages(hop)).row().lost.value == pytest.approx(0.0095, rel=0.05)


SLOW_TO_DRAIN = {"throughput": {"records": 1.2}, "retry": {"cap": "10s"}}


def mispredict_recovery(monkeypatch, factor):
    predicted = Stall.recovery_s
    monkeypatch.setattr(Stall, "recovery_s", lambda stall, lengths_s: factor * predicted(stall, lengths_s))


@pytest.mark.parametrize(("factor", "sample"), [(0.2, 30_000), (0, 5000)])
@pytest.mark.slow
def test_the_interval_holds_though_queues_drain_later_than_predicted(monkeypatch, factor, sample):
    mispredict_recovery(monkeypatch, factor)
    written = two_hour_outages(SLOW_TO_DRAIN, {"kind": "crash", "hops": "hop", "mtbf": "1d"}) | {"sample": sample}
    row = logwitness.run(written).row()
    # The backlog is a triangle of 2 h by 8 h. About one crash in three of them takes what is there just then.
    assert row.lost.holds(0.0030)
    assert row.unjudgeable.holds(0.0030)


@pytest.mark.slow
def test_queues_that_drain_within_no_margin_are_refused(monkeypatch):
    mispredict_recovery(monkeypatch, 0)
    monkeypatch.setattr(Stall, "harm_s", lambda _, lengths_s: lengths_s)  # So that they are sampled in every round.
    with pytest.raises(logwitness.InputError, match="queues do not drain"):
        logwitness.run(two_hour_outages(SLOW_TO_DRAIN) | {"sample": 6000})


@pytest.mark.slow
def test_a_queue_without_limit_is_shown_to_lose_nothing_within_the_sample():
    topology = behind({"retry": {"cap": "30s"}, "queue": {"storage": "disk"}}, outage(availability="99.9%", mttr="6h"))
    row = logwitness.run(over_a_horizon(topology)).row()
    assert (row.unjudgeable.value, row.episodes) == (0, pytest.approx(5000, rel=0.25))
    assert row.unjudgeable.high < 1e-5


@pytest.mark.slow
def test_incidents_that_do_not_fit_in_the_sample_are_refused_with_one_that_is_enough():
    written = two_hour_outages(FILLS_IN_AN_HOUR) | {"sample": 1000}
    with pytest.raises(logwitness.InputError, match=r"too long for a sample of 1,000.*\n.*about 9,000"):
        logwitness.run(written)
    assert logwitness.run(written | {"sample": 9000}).row().lost.holds(0.005)


@pytest.mark.slow
def test_healthy_time_alone_can_make_a_period_miss():
    written = over_a_horizon(shared({"kind": "sampling", "per_episode": 0.01}), horizon="100s", sample=20_000)
    misses = {miss.target: miss.share for miss in logwitness.run(written).outcome().horizon.misses}
    assert misses[1e-3].holds(1 - 0.99**100)
    assert misses[1e-3].high < 0.75


@pytest.mark.parametrize("seed", range(8))
def test_each_cause_is_active_for_its_share_of_the_time_though_several_begin_at_once(seed):
    setup = load_scenario(mirrors(3, 0.4)).variants[0].setup
    timeline = Timeline(setup, "t", seed, firings=20_000)
    for index in range(3):
        active = timeline.of_segments(lambda condition, index=index: index in condition.active)
        assert active @ timeline.lengths / timeline.total_s == pytest.approx(0.6, abs=0.02)
