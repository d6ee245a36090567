"""A batch timer is in step with no fault and no other hop, unless it is told to start with the run."""

import pytest
from helpers import behind, losses, outage, scenario, shared

import logwitness
from logwitness.sim.scenario.load import load_scenario

TIMER = {"batch": {"delay": "30s"}}


def crash(hop="hop", **timing):
    return {"kind": "crash", "hops": hop, **timing}


def run(topology, seeds, **options):
    keys = {"episodes": 600, "interarrival": "4s", "seeds": range(1, seeds + 1), "audit": {"rules": ["probability"]}}
    return logwitness.run(scenario(topology, **keys), **options)


@pytest.mark.parametrize(("every_s", "at_s"), [(120, 60), (120, 61), (40, 40)])
def test_a_crash_takes_half_a_delay_of_records_whenever_it_comes(every_s, at_s):
    lost = run(behind(TIMER, crash(every=f"{every_s}s", at=f"{at_s}s")), seeds=8).row().lost
    assert lost.value == pytest.approx(15 / every_s, rel=0.15)


def test_two_timers_in_a_row_are_not_in_step():
    hops = {"hop": TIMER | {"to": "next"}, "next": TIMER | {"to": "db"}}
    lost = run(shared(crash("next", mtbf={"fixed": "131s"}), hops=hops, routes="hop"), seeds=8).row().lost
    assert lost.value == pytest.approx(15 / 131, rel=0.25)


def test_a_timer_can_start_with_the_run():
    hop = {"batch": {"delay": "30s", "starts_with_run": True}}
    just_before, just_after = (losses(behind(hop, crash(at=at)))["hop", "crash"] for at in ("89.5s", "91.5s"))
    assert (just_before, just_after) == pytest.approx((30 * 9, 1.5 * 9), abs=9)


def test_a_crash_does_not_put_off_the_sending_of_a_queue_on_disk():
    topology = behind(TIMER | {"queue": {"storage": "disk"}}, crash(every="7s", at="7s"))
    assert run(topology, seeds=2).outcome().hops[0].oldest_s <= 30


@pytest.mark.parametrize(
    ("timing", "true_share"), [({"every": "10m"}, 2 / 600), ({}, 2 / 2400)], ids=["recurring", "scripted"]
)
def test_a_blip_that_fell_between_two_sends_in_every_seed_is_not_taken_for_harmless(timing, true_share):
    results = run(behind(TIMER, outage(at="301s", lasts="2s", **timing)), seeds=4)
    assert results.row().lost.value == 0
    assert results.outcome().weak
    assert results.row().lost.high > true_share
    assert any("batch timer" in warning for warning in results.warnings)


@pytest.mark.parametrize("holder", [{"batch": {"delay": "1s"}}, {"latency": "0.5s"}], ids=repr)
def test_nor_is_a_crash_that_came_while_no_batch_was_passing_through(holder):
    hops = {"hop": TIMER | {"to": "next"}, "next": holder | {"to": "db"}}
    results = run(shared(crash("next", at="300s"), hops=hops, routes="hop"), seeds=4)
    assert results.row().lost.value == 0
    assert results.outcome().weak
    assert results.row().lost.high > 0.5 / 2400


def test_horizon_refuses_a_timer_that_starts_with_the_run():
    topology = behind({"batch": {"delay": "10m", "starts_with_run": True}}, outage(every="1h", at="595s", lasts="10s"))
    with pytest.raises(logwitness.InputError, match="a timer that starts with the run"):
        logwitness.run({"horizon": "30d", "topologies": {"t": topology}})


def behind_a_collector(batches, **timing):
    """Three SDKs send every 5 s to a batch timer of 2 s. That makes 72 to 180 batches in six minutes."""
    batch = {"delay": "2s", "before_queue": True}
    hops = {
        "sdk": {"per": "replica", "batch": {"delay": "5s"}, "to": "collector"},
        "collector": {"batch": batch, "queue": {"batches": batches}, "retry": {"cap": "5s"}, "to": "db"},
    }
    topology = shared(outage(**timing or {"at": "1m", "lasts": "6m"}), hops=hops, routes="sdk")
    return scenario(topology, episodes=300, interarrival="2s", seeds=[1, 2, 3, 4, 5], audit={"rules": ["triage"]})


@pytest.mark.slow
def test_an_interval_allows_for_timers_that_fill_a_queue_faster_than_its_seeds_drew():
    written = behind_a_collector(170)
    per_seed = [each["unjudgeable"] for each in logwitness.run(written, {"seeds": range(1, 61)}).row().per_seed]
    lucky = [seed for seed, share in enumerate(per_seed, start=1) if share == 0][:5]
    assert len(lucky) == 5
    assert sum(per_seed) / 60 > 1 / 300
    results = logwitness.run(written, {"seeds": lucky}, require="unjudgeable<1 episodes")
    assert results.row().unjudgeable.holds(sum(per_seed) / 60)
    assert results.requirements[0].standing == "cannot tell"
    assert "add seeds" in logwitness.compare(behind_a_collector(200), written, {"seeds": lucky}).failures[0]


def test_a_queue_with_room_for_the_fastest_timers_passes():
    results = logwitness.run(behind_a_collector(200), require="unjudgeable<1 episodes")
    assert results.requirements[0].standing == "passes"


def test_such_timers_are_drawn_for_random_outages_too():
    layout = load_scenario(behind_a_collector(170, mtbf="1h", mttr="6m")).variants[0].setup.layout("t")
    assert sorted(layout.drawn_timers_s.values()) == [2, 5]


def with_a_gateway(gateway, *faults):
    """The Collector's batches go on, as they are, to a second hop. It gets one to two and a half in every 5 s."""
    hops = {
        "sdk": {"per": "replica", "batch": {"delay": "5s"}, "to": "agent"},
        "agent": {"batch": {"delay": "2s", "before_queue": True}, "to": "gateway"},
        "gateway": gateway | {"retry": {"cap": "1s"}, "to": "db"},
    }
    topology = shared(*faults, hops=hops, routes="sdk")
    return scenario(topology, episodes=100, interarrival="2s", audit={"rules": ["triage"]})


@pytest.mark.parametrize(
    "written",
    [
        with_a_gateway({"queue": {"batches": 48}}, outage(at="20s", lasts="2m")),
        with_a_gateway({"queue": {"batches": 5}, "latency": "2.4s"}),
    ],
    ids=["too small for an outage", "too slow"],
)
def test_lucky_timers_do_not_pass_a_hop_further_down(written):
    per_seed = [each["unjudgeable"] for each in logwitness.run(written, {"seeds": "1..20"}).row().per_seed]
    lucky = [seed for seed, share in enumerate(per_seed, start=1) if share == 0][:5]
    assert (len(per_seed), len(lucky), max(per_seed) > 0.03) == (20, 5, True)
    results = logwitness.run(written, {"seeds": lucky}, require="unjudgeable<1 episodes")
    assert results.row().unjudgeable.holds(sum(per_seed) / 20)
    assert (results.outcome().phased, results.requirements[0].standing) == (True, "cannot tell")


def test_timers_are_drawn_for_a_hop_further_down_under_random_outages():
    written = with_a_gateway({"queue": {"batches": 30}}, outage(mtbf="6h", mttr="2m"))
    assert sorted(load_scenario(written).variants[0].setup.layout("t").drawn_timers_s.values()) == [2, 5]


@pytest.mark.parametrize(("latency", "standing"), [("1s", "passes"), ("20s", "fails")])
def test_a_hop_that_keeps_up_under_all_timers_or_under_none_is_judged(latency, standing):
    written = with_a_gateway({"queue": {"batches": 5}, "latency": latency})
    results = logwitness.run(written, {"seeds": "1..5"}, require="unjudgeable<2 episodes")
    assert results.requirements[0].standing == standing
