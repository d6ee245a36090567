"""A store that acknowledges before it is durable, and one that freezes."""

import numpy as np
import pytest
from differential import against_a_run
from generated import with_real_stores
from helpers import behind, everyone, losses, outage, outcome, read_lines, run_cell, scenario, shared

import logwitness

AT_ONCE = {"agents": {"work": "0s"}}
"""Each episode then writes its 9 records at one moment."""


def flushing(every, *faults, **more):
    return shared(*faults, stores={"db": {"flush_every": every}}, **more)


def crash(**timing):
    return {"kind": "crash", **timing}


def kept_times(folder, topology, **keys):
    return sorted(
        {line["time"] for line in read_lines(run_cell(folder, topology, **AT_ONCE, **keys) / "stores/db.jsonl")}
    )


@pytest.mark.slow
def test_a_crash_takes_what_came_since_a_flush_that_each_seed_draws(tmp_path):
    taken = []
    for seed in range(40):
        kept = kept_times(tmp_path / str(seed), flushing("10s", crash(at="50.5s")), episodes=60, seeds=[seed])
        taken.append(60 - len(kept))
        assert kept == [*range(51 - taken[-1]), *range(51, 60)]
    assert (min(taken) <= 1, max(taken) in (9, 10), np.mean(taken)) == (True, True, pytest.approx(5, abs=1.4))


@pytest.mark.parametrize(
    ("every", "fault", "lost_before"),
    [
        ("0s", crash(), 0),
        ("never", crash(), 51),
        ("never", {"kind": "restart"}, 51),
        ("never", outage(), 0),
        ("300d", crash(), 51),
        ("300d", {"kind": "restart"}, 0),
        ("300d", {"kind": "restart", "grace": "0s"}, 51),
        ("300d", {"kind": "wipe"}, 51),
    ],
)
def test_what_each_fault_takes(every, fault, lost_before):
    topology = flushing(every, fault | {"at": "50.5s", "lasts": "4s"})
    assert losses(topology, **AT_ONCE) == {("db", fault["kind"]): 9 * (lost_before + 4)}


def test_a_store_that_crashes_again_before_its_first_flush_keeps_nothing(tmp_path):
    kept = kept_times(tmp_path, flushing("10s", crash(at="20.5s", every="9s")), episodes=100)
    assert 10 <= max(kept) <= 20


def test_a_frozen_store_does_not_flush_and_a_crash_takes_the_writes_that_wait_for_it(tmp_path):
    frozen = outage(answer="freeze", at="20.5s", lasts="1m")
    flushed = [time for time in kept_times(tmp_path / "a", flushing("10s", crash(at="20.5s"))) if time < 20.5]
    assert 10 < len(flushed) < 21
    kept = kept_times(tmp_path / "b", flushing("10s", frozen, crash(at="50.5s", lasts="4s")))
    assert kept == [*flushed, *range(55, 200)]
    assert losses(shared(frozen, crash(at="50.5s")), **AT_ONCE) == {("db", "crash"): 9 * 30}
    assert losses(behind({"retry": {}}, frozen, crash(at="50.5s")), **AT_ONCE) == {}


def test_no_retry_or_failover_saves_what_was_acknowledged_but_a_mirror_does():
    stores, faults = {"db": {"flush_every": "300d"}, "spare": {}}, [crash(stores="db", at="50.5s", lasts="4s")]
    routes = {"failover": {"failover": ["db", "spare"]}, "mirror": ["db", "spare"], "retry": "hop"}
    hops = {"hop": {"to": "db", "retry": {}}}
    lost = {
        name: losses({"stores": stores, "hops": hops, "routes": everyone(route), "faults": faults}, **AT_ONCE)
        for name, route in routes.items()
    }
    assert lost == {"failover": {("db", "crash"): 9 * 51}, "mirror": {}, "retry": {("db", "crash"): 9 * 51}}


def test_what_a_crash_took_frees_its_room_and_cannot_be_erased_again():
    full = {"kind": "disk_full", "capacity": "900KB"}
    assert losses(flushing("300d", full, crash(at="50.5s")), **AT_ONCE) == {
        ("db", "crash"): 459,
        ("db", "disk_full"): 441,
    }
    agents = {"skip_rate": 1, "cover_up": {"erases": 1}}
    lost = losses(flushing("300d", crash(at="100s")), agents=agents, episodes=100, interarrival="0.001s", drain="3s")
    assert ("db", "crash") not in lost
    lost = losses(flushing("300d", crash(at="5s")), agents=agents, episodes=100, interarrival="0.001s")
    assert (lost["db", "crash"], lost["db", "erased"] % 3) == (600, 0)


RARE = crash(mtbf="20m", mttr="30s")
LONG_RUN = (30 + 20) / 1230
"""Each crash costs its 30s of downtime, and on average half of a flush period of 40s."""


@pytest.mark.slow
def test_run_horizon_and_check_agree_with_the_closed_form():
    written = scenario(flushing("40s", RARE), **AT_ONCE, interarrival="5s", seeds=[1, 2, 3, 4], episodes=10_000)
    assert logwitness.run(written).row().unjudgeable.holds(LONG_RUN)
    sampled = logwitness.run(written, {"horizon": "30d", "sample": 8000}).row().unjudgeable
    assert sampled.low < LONG_RUN < sampled.high < 1.2 * LONG_RUN
    bounds = logwitness.check(written).topologies[0].range
    assert bounds.low < LONG_RUN < bounds.high < 1.5 * LONG_RUN


def test_check_gives_a_failover_no_credit_for_what_was_acknowledged():
    stores = {"db": {"flush_every": "40s"}, "spare": {}}
    topology = {"stores": stores, "routes": {"failover": list(stores)}, "faults": [RARE | {"stores": "db"}]}
    checked = logwitness.check(scenario(topology, **AT_ONCE)).topologies[0]
    assert 20 / 1230 < checked.range.high < 45 / 1230
    assert checked.weak_points[0].parts == ["db"]


BACKLOG = flushing(
    "10s", outage(at="20s", lasts="100s"), crash(at="129s"), hops={"hop": {"to": "db", "retry": {"cap": "1s"}}}
)


@pytest.mark.parametrize(
    ("topology", "mean"),
    [
        (flushing("1000s", crash(at="1099s")), 0.1 * 0.25),  # One timer in ten leaves up to half of the episodes.
        (BACKLOG | {"routes": "hop"}, 0.1 * 0.5 + 0.02),  # One in ten has not flushed the backlog yet.
        (flushing("10s", outage(at="20s", lasts="100s", answer="freeze"), crash(at="129s")), 0.1 * 0.5 + 0.02),
    ],
)
def test_a_loss_that_few_flush_timers_bring_about_does_not_pass_for_harmless(topology, mean):
    written = scenario(topology, **AT_ONCE, audit={"rules": "missing_done"})
    found = [logwitness.run(written, {"seeds": range(n, n + 5)}).row().unjudgeable for n in range(0, 20, 5)]
    assert min(each.value for each in found) < mean / 2
    assert all(each.holds(mean) for each in found)


def test_a_crash_that_may_keep_step_with_a_regular_timer_gets_an_interval_that_allows_for_it():
    written = scenario(
        flushing("61s", crash(every="120s")), **AT_ONCE, interarrival="10s", episodes=600, seeds=range(5)
    )
    assert logwitness.run(written).row().unjudgeable.holds(59 / 120)
    with pytest.raises(logwitness.InputError, match="may recur in step with a store's flushes"):
        logwitness.run(written, {"horizon": "30d"})


def test_horizon_refuses_a_store_that_never_flushes_and_design_keeps_the_setting():
    with pytest.raises(logwitness.InputError, match="this `crash`, whose harm reaches far in time"):
        logwitness.run(scenario(flushing("never", RARE)), {"horizon": "30d"})
    design = {"sharing": "shared", "mirrors": 1, "store": {"flush_every": "never", "faults": [crash(at="150s")]}}
    search = logwitness.design(scenario(flushing("never", crash(at="150s")), design=design), ["unjudgeable<50%"])
    assert search.winner is None
    assert all(each.range.low > 0.7 for each in search.candidates)


@pytest.mark.parametrize("first", [0, pytest.param(8, marks=pytest.mark.slow)])
def test_the_range_of_check_holds_a_run_of_generated_topologies(first):
    seeds = range(first, first + 8)
    trials = [each for seed in seeds for each in against_a_run(seed, 300, horizon=False, vary=with_real_stores)]
    assert {trial.outcome for trial in trials} - {"no upper limit"} == {"agrees"}, trials


def test_writes_go_through_after_a_freeze_and_fail_after_a_hang():
    timing = {"at": "50.5s", "lasts": "10s"}
    assert losses(shared(outage(answer="hang", **timing)), **AT_ONCE) == {("db", "outage"): 90}
    frozen = outcome(shared(outage(answer="freeze", **timing)), **AT_ONCE)
    assert (frozen.losses, frozen.faults[0].fired) == ([], 1)
    small_queue = behind({"queue": {"records": 42}}, outage(answer="freeze", **timing))
    assert losses(small_queue, **AT_ONCE) == {("hop", "queue_full"): 90 - 42 - 3}  # One write is under way.


@pytest.mark.parametrize("value", ["sometimes", "-1s", True, "0.1ms"])
def test_a_bad_period_is_refused(value):
    with pytest.raises(logwitness.InputError, match=r"stores\.db\.flush_every: "):
        logwitness.check(scenario(flushing(value)))
