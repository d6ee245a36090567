"""Requirements on counts and on waiting, and runs that end with a backlog."""

import pytest
from helpers import behind, everyone, outage, scenario, shared

import logwitness
from logwitness.reporting.conclusion import conclusion

SEEDS = [1, 2, 3, 4, 5]
SLOW = {"throughput": {"records": 5}, "batch": {"records": 50, "delay": "1s"}}
PATIENT = {"retry": {"cap": "1s"}}


@pytest.mark.parametrize(
    ("topology", "growing"),
    [
        (behind(SLOW), True),
        (behind(SLOW | {"throughput": {"records": 8.5}}), True),
        (behind(SLOW | {"queue": {"records": 500}}), True),
        (behind(SLOW | {"queue": {"records": 50, "when_full": "block"}}), True),
        (behind({}, {"kind": "slow", "delay": "1s"}), True),
        (behind(PATIENT, outage(at="950s", lasts="10m")), True),
        (behind(SLOW | {"throughput": {"records": 10}}), False),
        (behind({"batch": {"records": 7, "delay": "30s"}}), False),
        (behind({"batch": {"delay": "10m"}}), False),
        (behind(PATIENT, outage(at="100s", lasts="10m")), False),
        (behind(PATIENT, outage(mtbf="90s", mttr="10s")), False),
    ],
)
def test_only_a_backlog_that_is_no_accident_stops_a_pass(topology, growing):
    written = scenario(topology, episodes=1000, seeds=[1, 2, 3], audit={"rules": "triage"})
    results = logwitness.run(written, require=["unjudgeable<99%"])
    assert bool(results.outcome().backlogs) == growing
    assert results.requirements[0].standing == ("cannot tell" if growing else "passes")


@pytest.mark.parametrize(
    ("hop", "faults", "keys", "load"),
    [
        (
            {"preset": "otel-python-spans", "latency": "800ms"},
            [],
            {"interarrival": "10ms", "agents": {"work": "30s"}},
            1.41,
        ),
        ({"preset": "otel-python-spans"}, [{"kind": "slow", "delay": "600ms"}], {"interarrival": "10ms"}, 1.05),
        ({"throughput": {"records": 8}, "batch": {"records": 1000, "delay": "5m"}}, [], {}, 9 / 8),
        ({"throughput": {"bytes": "800B"}, "senders": 10, "batch": {"delay": "1m"}}, [], {"drain": "1h"}, 9 / 8),
        ({"latency": "400ms"}, [], {"agents": {"work": "20m"}, "drain": "2h"}, 1.2),
    ],
)
def test_a_hop_that_is_too_slow_stops_a_pass_though_no_backlog_shows_yet(hop, faults, keys, load):
    written = scenario(behind(hop, *faults), episodes=1000, seeds=[1, 2], audit={"rules": "triage"}, **keys)
    results = logwitness.run(written, require=["unjudgeable<99%"])
    assert results.outcome().backlogs[0].load == pytest.approx(load, rel=0.02)
    assert results.requirements[0].standing == "cannot tell"
    assert "longer than the traffic lasted" in results.warnings[0]


@pytest.mark.parametrize(("lasts", "standing"), [("60s", "passes"), ("890s", "cannot tell")])
def test_a_slow_standby_stops_a_pass_only_if_it_gets_more_than_it_can_send(lasts, standing):
    topology = behind(SLOW, outage(stores="first", at="100s", lasts=lasts))
    topology |= {"stores": [*topology["stores"], "first"], "routes": everyone({"failover": ["first", "hop"]})}
    results = logwitness.run(scenario(topology, episodes=1000, seeds=SEEDS), require=["unjudgeable<1%"])
    assert results.outcome().faults[0].fired
    assert results.requirements[0].standing == standing


def test_a_hop_that_overflows_from_the_start_shows_what_it_loses():
    hop = {"throughput": {"records": 2}, "queue": {"records": 100}}
    results = logwitness.run(scenario(behind(hop), episodes=1000, seeds=[1, 2]), require=["lost<80%", "lost<70%"])
    assert results.row().lost.value == pytest.approx(7 / 9, rel=0.05)
    assert [check.standing for check in results.requirements] == ["passes", "fails"]


@pytest.mark.slow
def test_the_ups_and_downs_of_many_busy_instances_are_no_backlog():
    topology = behind({"per": "replica", "latency": "8500ms"})
    written = scenario(topology, episodes=2000, seeds=SEEDS, agents={"replicas": 10}, audit={"rules": "triage"})
    assert logwitness.run(written, require=["unjudgeable<1%"]).requirements[0].standing == "passes"


def test_the_wait_counts_agents_that_are_still_blocked_when_the_run_ends():
    topology = behind(PATIENT | {"queue": {"records": 3, "when_full": "block"}}, outage(at="0s", lasts="1d"))
    results = logwitness.run(scenario(topology, seeds=SEEDS, drain="100s"), require=["waited<1m"])
    assert results.outcome().waited.value == pytest.approx(299 - 99.5 - 2, abs=1)
    assert results.requirements[0].standing == "fails"


def test_nobody_waits_where_nothing_blocks_and_one_seed_cannot_tell_where_something_does():
    free, blocking = (
        logwitness.run(scenario(topology), require=["waited<1ms"]).requirements[0].standing
        for topology in (shared(), behind({"preset": "vector"}, outage(mtbf="1h", mttr="10m")))
    )
    assert (free, blocking) == ("passes", "cannot tell")


@pytest.mark.slow
def test_horizon_gives_the_wait_and_a_count_for_each_period():
    hop = PATIENT | {"queue": {"records": 90, "when_full": "block"}}
    faults = outage(mtbf="1d", mttr={"fixed": "1h"}), {"kind": "sampling", "mtbf": "10d", "mttr": {"fixed": "1h"}}
    written = {"horizon": "30d", "sample": 5000, "interarrival": "10s", "topologies": {"t": behind(hop, *faults)}}
    results = logwitness.run(written, require=["waited<10s", "unjudgeable<2000 episodes"])
    waited, count = (check.estimate for check in results.requirements)
    assert waited.value == pytest.approx(3500**2 / 2 / 90_000, rel=0.1)
    assert count.value == pytest.approx(259_200 / 241, rel=0.15)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("waited<1", "not a duration"),
        ("lost<5 episodes", "are counted in episodes"),
        ("unjudgeable<1.5% episodes", "not a whole number"),
        ("unjudgeable<100", "a share cannot be 100"),
    ],
)
def test_a_limit_in_the_wrong_unit_is_refused(text, cause):
    with pytest.raises(logwitness.InputError, match=cause):
        logwitness.run(scenario(), require=[text])


@pytest.mark.parametrize("at", ["16m", "30m"])
def test_no_count_passes_if_the_episodes_end_before_a_scripted_fault_does(at):
    written = scenario(shared(outage(at=at, lasts="1h")), episodes=1000, seeds=SEEDS, audit={"rules": "triage"})
    results = logwitness.run(written, require=["unjudgeable<100 episodes"])
    assert results.requirements[0].standing == "cannot tell"
    assert "only part of that harm" in results.warnings[0]
    assert results.warnings[0] == logwitness.check(written).warnings[0]
    assert conclusion(results)[0].text.startswith("The figures for t may be far too low")


@pytest.mark.parametrize(
    "faults",
    [
        [outage(at="2h", lasts="30m")],
        [outage(at="995s", lasts="30m")],
        [{"kind": "wipe", "at": "2h"}],
        [outage(at="960s", lasts="10s"), {"kind": "stuck", "restart_every": "1d"}],
        [{"kind": "stuck", "at": "960s", "lasts": "10s", "restart_every": "1d"}],
    ],
)
def test_nothing_passes_on_an_incident_that_has_hardly_begun(faults):
    written = scenario(shared(*faults), episodes=1000, seeds=SEEDS, audit={"rules": "triage"})
    limits = ["unjudgeable<10%", "unjudgeable<100 episodes", "right>80%"]
    assert {check.standing for check in logwitness.run(written, require=limits).requirements} == {"cannot tell"}
    assert logwitness.design(written, limits[:1]).winner is None


def test_a_share_passes_if_it_holds_under_a_fault_that_outlasts_the_run():
    topology = {
        "stores": ["a", "b"],
        "routes": everyone(["a", "b"]),
        "faults": [outage(stores="a", at="100s", lasts="1y")],
    }
    written = scenario(topology, episodes=1000, seeds=SEEDS, audit={"rules": "triage"})
    results = logwitness.run(written, require=["unjudgeable<1%", "right>80%", "waited<1s"])
    assert results.outcome().under_fault == 0.9
    assert {check.standing for check in results.requirements} == {"passes"}


def test_a_stuck_writer_that_a_scripted_fault_cannot_set_off_does_not_cut_it_short():
    topology = behind(PATIENT, outage(at="10s", lasts="30s"), {"kind": "stuck", "hops": "hop", "restart_every": "7d"})
    results = logwitness.run(scenario(topology, seeds=SEEDS), require=["unjudgeable<10 episodes"])
    assert results.requirements[0].standing == "passes"


@pytest.mark.parametrize(
    ("topology", "seconds"),
    [
        (shared(outage(mtbf="2h", mttr="20s"), {"kind": "stuck", "restart_every": "1d"}), 86_400),
        (shared({"kind": "stuck", "per_write": 1e-6, "restart_every": "1h"}), 3600),
        (behind({"batch": {"delay": "1h"}, "queue": {"records": 20_000}}), 3600),
        (behind({"batch": {"delay": "1h", "records": 900}}), None),
        (shared({"kind": "stuck", "restart_every": "1d"}), None),
    ],
)
def test_nothing_passes_in_a_run_that_is_shorter_than_a_batch_or_the_time_between_restarts(topology, seconds):
    results = logwitness.run(scenario(topology, seeds=SEEDS), require=["unjudgeable<99.99%"])
    cycle = results.outcome().too_short_for
    assert (cycle and cycle.seconds) == seconds
    assert results.requirements[0].standing == ("cannot tell" if seconds else "passes")


@pytest.mark.parametrize(
    "fault",
    [{"kind": "disk_full", "capacity": "20MB"}, {"kind": "retention", "keep": "2h"}, {"kind": "wipe", "mtbf": "12h"}],
)
def test_a_loss_that_builds_up_is_said_to_depend_on_the_length_of_the_run(fault):
    assert "hold for 3.3m of traffic and not for more" in logwitness.run(scenario(shared(fault))).warnings[0]


@pytest.mark.parametrize(
    ("rare", "share"), [({"kind": "wipe", "mtbf": "20h"}, 0.0837), (outage(availability="97%", mttr="1y"), 0.0591)]
)
def test_a_rare_fault_beside_an_everyday_loss_is_within_the_interval(rare, share):
    written = scenario(shared(outage(per_episode=0.03), rare), episodes=1000, seeds=SEEDS, audit={"rules": "triage"})
    results = logwitness.run(written, require=["unjudgeable<5%"])
    assert results.row().unjudgeable.holds(share)
    assert results.requirements[0].standing != "passes"


def test_the_conclusion_tells_of_a_wait_and_first_of_a_backlog():
    blocking = behind({"preset": "vector"}, outage(at="10s", lasts="150s"))
    results = logwitness.run(scenario(topologies={"blocking": blocking, "slow": behind(SLOW)}, seeds=SEEDS))
    first, *_, last = (passage.text for passage in conclusion(results))
    assert first.startswith("The figures for slow may be far too low")
    waited = results.outcome("blocking").waited
    assert f"held up by {waited.value:.1f}s ({waited.low:.1f}s to {waited.high:.1f}s) in blocking" in last


@pytest.mark.parametrize("sweep", [[[1], [1, 2, 3]], [[1, 2, 3], [1]]])
def test_a_count_is_for_one_seed_in_each_setting_of_a_sweep_over_seeds(sweep):
    written = scenario(shared(outage(per_episode=1)), episodes=30, seeds="$seeds", parameters={"seeds": sweep})
    results = logwitness.run(written, require="unjudgeable<20 episodes")
    assert [(check.estimate.value, check.standing) for check in results.requirements] == [(30, "fails")] * 2
    assert any("One seed" in warning for warning in results.warnings)
    assert results.all_seeds == ["1", "2", "3"]
