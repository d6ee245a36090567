"""Faults that recur: a run sees only the times that its seeds drew, and the rounds that it lasted for."""

import pytest
from helpers import behind, outage, scenario, shared

import logwitness

SEEDS = [1, 2, 3, 4, 5]
QUICK = {"interarrival": "1m", "agents": {"work": "1ms"}, "audit": {"rules": "triage"}}


def mirrored(*faults):
    return {"stores": ["a", "b"], "routes": ["a", "b"], "faults": list(faults)}


def standing(written, requirement):
    return logwitness.run(written, require=[requirement]).requirements[0].standing


HOURLY = [outage(stores=store, every="1h", lasts="6m") for store in "ab"]
DEPLOYS = [outage(every="2h", lasts="12m"), {"kind": "restart", "hops": "hop", "every": "2h"}]


@pytest.mark.parametrize(
    ("topology", "keys", "truth"),
    [
        (mirrored(*HOURLY), {}, 0.01),
        (mirrored(*HOURLY, outage(stores=["a", "b"], per_episode=0.2)), {}, (1 - 0.9 * 0.8) ** 2),
        (behind({"retry": {"attempts": "unlimited", "cap": "5s"}}, *DEPLOYS), {}, 12**2 / 2 / 120**2),
        (shared(outage(every="1h", lasts="6m")), {"traffic": {"every": "1h", "shape": [0] * 9 + [1]}}, 0.1),
        (shared(outage(every="1h", lasts="10s")), {}, 1 / 360),
    ],
)
@pytest.mark.slow
def test_intervals_and_ranges_hold_the_mean_over_all_the_times_that_seeds_can_draw(topology, keys, truth):
    for first in range(1, 21, 5):
        written = scenario(topology, episodes=720, seeds=list(range(first, first + 5)), **QUICK, **keys)
        assert logwitness.run(written).row().unjudgeable.holds(truth)
        found = logwitness.check(written).topologies[0].range
        assert found.low <= truth <= found.high


def test_only_seeds_are_said_to_help_with_drawn_times():
    results = logwitness.run(scenario(mirrored(*HOURLY), episodes=720, seeds=SEEDS, **QUICK), require="lost<0.5%")
    assert (results.requirements[0].standing, results.requirements[0].why) == ("cannot tell", "add seeds")
    assert "or a fault that recurs, so the interval is widened. Add seeds." in " ".join(results.warnings)


def test_check_expects_no_outage_of_mirrors_that_are_never_down_together():
    in_turn = outage(stores=["a", "b"], every="200s", at="10s", lasts="50s", stagger="100s")
    checked = logwitness.check(scenario(mirrored(in_turn), episodes=600))
    assert (checked.topologies[0].range.high, checked.warnings) == (0, [])


def test_one_recurring_fault_is_measured_closely():
    written = scenario(shared(outage(every="1h", lasts="6m")), episodes=720, seeds=SEEDS, **QUICK)
    assert standing(written, "unjudgeable<12%") == "passes"


@pytest.mark.parametrize(
    ("at", "episodes", "whole", "limit", "told"),
    [
        ("32h", 2000, 0.06, "10%", "cannot tell"),  # It takes a sixth of the time, once it has begun.
        ("32h", 2000, 0.06, "50%", "passes"),
        ("50m", 1190, 1140 / 1190, "50%", "passes"),
        ("50m", 1200, 1, "50%", "passes"),
    ],
)
def test_only_whole_rounds_count_toward_a_pass(at, episodes, whole, limit, told):
    written = scenario(shared(outage(at=at, every="1h", lasts="10m")), episodes=episodes, seeds=SEEDS, **QUICK)
    results = logwitness.run(written, require=[f"unjudgeable<{limit}"])
    assert results.requirements[0].standing == told
    assert results.outcome().under_fault == pytest.approx(whole, abs=1e-6)
    assert any("whole rounds" in warning for warning in results.warnings) == (whole < 0.9)


@pytest.mark.slow
def test_a_peak_that_the_last_part_round_stops_short_of_is_not_diluted():
    topology = behind({"throughput": {"records": 9}, "queue": {"records": 9}})
    keys = {"traffic": {"every": "1000s", "shape": [1] * 9 + [2]}, "agents": {"work": "1ms"}, "seeds": SEEDS}
    whole, part = (logwitness.run(scenario(topology, episodes=episodes, **keys)) for episodes in (2000, 1800))
    assert part.row().lost.value < 0.7 * whole.row().lost.value
    assert part.row().lost.value / part.outcome().under_fault == pytest.approx(whole.row().lost.value, rel=0.1)


@pytest.mark.parametrize(("episodes", "told"), [(2000, "cannot tell"), (3660, "fails")])
def test_faults_with_different_periods_must_have_come_round_together(episodes, told):
    faults = [
        outage(stores="a", at=0, every="60m", lasts="10m"),
        outage(stores="b", at="12m", every="61m", lasts="10m"),
    ]
    written = scenario(mirrored(*faults), episodes=episodes, seeds=[1, 2], **QUICK)
    assert standing(written, "unjudgeable<1%") == told  # The true share is 10/60 of 10/61.


@pytest.mark.slow
def test_clearing_episodes_leaves_the_horizon():
    written = scenario(shared(outage(every="1h", lasts="6m")), sample=2000)
    assert logwitness.run(written, {"horizon": "30d", "episodes": None}).method == "weighted"
