"""Recurring, staggered and listed faults, those tied to turns, and sampling by episode."""

import pytest
from helpers import behind, losses, outage, read_lines, run_cell, scenario, separate, shared

import logwitness


def firings(cell):
    return [(row["fault"], row["start"], row["end"]) for row in read_lines(cell / "truth/faults.jsonl")]


def unjudgeable(topology, **keys):
    return logwitness.run(scenario(topology, **keys)).row().unjudgeable


def test_targets_recur_a_stagger_apart(tmp_path):
    fault = outage(at="10s", every="100s", lasts="5s", stagger="20s")
    expected = [
        (f"outage of {store}", first_s + round_s, first_s + round_s + 5)
        for store, first_s in zip("pev", (10, 30, 50), strict=True)
        for round_s in (0, 100)
    ]
    assert firings(run_cell(tmp_path, separate(fault), drain="1s")) == expected


@pytest.mark.slow
def test_with_no_first_time_a_short_run_meets_it_as_often_as_the_long_run_does():
    lost = losses(shared(outage(every="1h", lasts="18m")), episodes=10, seeds=range(300))
    assert lost["db", "outage"] / (300 * 90) == pytest.approx(0.3, abs=0.07)


def test_a_rolling_restart_spares_a_mirror_and_one_all_at_once_does_not():
    def lost(**stagger):
        fault = outage(stores=["a", "b"], every="50s", lasts="10s", **stagger)
        return sum(losses({"stores": ["a", "b"], "routes": ["a", "b"], "faults": [fault]}).values())

    assert [lost(stagger="10s"), lost(stagger="5s"), lost()] == pytest.approx([0, 180, 360], abs=10)


@pytest.mark.parametrize(
    ("start", "at"),
    [
        (None, ["1m60s", "30s"]),
        ("2026-03-01T14:00:00Z", ["2026-03-01T14:00:30Z", "2026-03-01T16:02:00+02:00"]),
        ("2026-03-01 14:00", ["30s", "2026-03-01 14:02"]),
    ],
)
def test_a_timeline_is_durations_or_timestamps(tmp_path, start, at):
    cell = run_cell(tmp_path, shared(outage(at=at, lasts="10s")), start=start)
    assert firings(cell) == [("outage of db", 30, 40), ("outage of db", 120, 130)]


@pytest.mark.parametrize(
    ("kind", "hop", "share"),
    [("crash", {"batch": {"delay": "1h"}}, 1), ("restart", {"batch": {"delay": "1h"}}, 0), ("crash", {}, 0)],
)
def test_a_function_that_ends_with_its_turn_loses_what_it_has_not_sent(kind, hop, share):
    topology = behind(hop | {"per": "replica"}, {"kind": kind, "agents": "executor", "per_turn": 1})
    assert sum(losses(topology, drain="2h").values()) == share * 600


def test_it_fires_after_its_share_of_the_turns():
    topology = behind({"per": "replica", "latency": "0.5s"}, {"kind": "crash", "hops": "hop", "per_turn": 0.1})
    assert unjudgeable(topology, episodes=3000).holds(1 - 0.9**3)


def test_samplers_keep_the_same_episodes():
    half, fifth = ({"kind": "sampling", "keep": keep} for keep in ("50%", "20%"))
    one, apart = unjudgeable(shared(half), episodes=2000), unjudgeable(separate(half), episodes=2000)
    assert one.holds(0.5)
    assert apart.value == one.value == logwitness.check(scenario(separate(half), episodes=2000)).topologies[0].estimate
    assert unjudgeable(shared(half, fifth), episodes=2000).holds(0.8)


@pytest.mark.parametrize(("wait", "decisions"), [("5s", 1), ("3s", 2), ("1s", 3)])
def test_a_tail_sampler_decides_late_records_anew(wait, decisions):
    fault = {"kind": "tail_sampling", "hops": "hop", "wait": wait, "keep": "70%"}
    assert unjudgeable(behind({}, fault), episodes=3000).value == pytest.approx(1 - 0.7**decisions, abs=0.03)


def test_a_crash_takes_what_a_tail_sampler_holds():
    fault = {"kind": "tail_sampling", "hops": "hop", "wait": "10s", "keep": 1}
    lost = losses(behind({}, fault, {"kind": "crash", "hops": "hop", "at": "100.5s"}))
    assert lost == {("hop", "crash"): 10 * 3 + 8 * 3 + 6 * 3}


@pytest.mark.parametrize(("limit", "lost"), [({"records": 45}, 0), ({"records": 44}, 1), ({"bytes": "44KB"}, 1)])
def test_a_batch_over_the_limit_is_rejected_whole_and_not_retried(limit, lost):
    topology = behind(
        {"batch": {"records": 45, "delay": "1h"}, "retry": {}}, {"kind": "size_limit", "max_batch": limit}
    )
    assert sum(losses(topology).values()) == lost * 1800


def test_tail_samplers_in_a_row_each_draw_for_themselves():
    faults = [{"kind": "tail_sampling", "wait": "9s", "keep": "50%"} | at for at in ({"hops": "hop"}, {"stores": "db"})]
    assert unjudgeable(behind({}, *faults), episodes=2000).holds(0.75)


@pytest.mark.parametrize(
    ("hop", "answer"), [({"retry": {}}, {"retry_after": "10m"}), ({"preset": "rsyslog"}, {})], ids=["429", "suspended"]
)
def test_no_count_passes_while_a_sender_may_still_stay_away(hop, answer):
    def standing(episodes):
        written = scenario(behind(hop, outage(at="195s", lasts="2s", **answer)), episodes=episodes, seeds=range(4))
        return logwitness.run(written, require=["unjudgeable<100 episodes"]).requirements[0].standing

    assert (standing(200), standing(1000)) == ("cannot tell", "passes")
