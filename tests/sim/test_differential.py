"""The shortcuts against the full simulation. benchmarks/differential.py does the same on 300 topologies."""

import pytest
from differential import against_a_run, among_four
from generated import generated

from logwitness.base.settings import Bytes
from logwitness.sim.scenario.load import load_scenario
from logwitness.stores.faults import FAULT_KINDS
from logwitness.stores.faults.outage import Outage
from logwitness.stores.routes import ROUTE_KINDS
from logwitness.stores.routes.mirror import Mirror


def topologies(count):
    return [load_scenario(generated(seed, 100)).variants[0].setup.topologies["t"] for seed in range(count)]


@pytest.mark.slow
def test_it_draws_every_kind_timing_repair_time_and_route():
    drawn = topologies(1500)
    faults = [fault for topology in drawn for fault in topology.faults]
    every_timing = {(name, timing) for name, kind in FAULT_KINDS.items() for timing in kind.timings}
    assert {(fault.kind, fault.timing) for fault in faults} == every_timing
    assert {fault.mttr.shape for fault in faults if fault.mttr} == {"fixed", "exponential", "lognormal"}
    assert {each.group.name for topology in drawn for each in topology.groups()} == set(ROUTE_KINDS)
    assert {len(topology.hops) for topology in drawn} == {0, 1, 2, 3}


def test_it_draws_a_new_kind_without_being_told(monkeypatch):
    class Quota(Outage):
        allowed: Bytes

    class Spray(Mirror):
        keys = ("spray",)

    monkeypatch.setitem(FAULT_KINDS, "quota", Quota)
    monkeypatch.setitem(ROUTE_KINDS, "spray", Spray)
    drawn = topologies(40)
    assert any(isinstance(fault, Quota) for topology in drawn for fault in topology.faults)
    assert any(isinstance(each.group, Spray) for topology in drawn for each in topology.groups())


def assert_sound(trials, fewest_answers):
    """The intervals are of 95%, so a few may miss. None may pass what a longer run fails."""
    outcomes = [trial.outcome for trial in trials]
    assert "false pass" not in outcomes, trials
    assert outcomes.count("agrees") >= fewest_answers
    assert outcomes.count("misses") <= 1 + len(outcomes) // 20, trials


@pytest.mark.parametrize("first", [0, 20])
@pytest.mark.slow
def test_the_range_of_check_holds_a_run(first):
    assert_sound([trial for seed in range(first, first + 20) for trial in against_a_run(seed, 400, horizon=False)], 10)


@pytest.mark.slow
def test_horizon_agrees_with_a_run_or_refuses():
    trials = [trial for seed in range(5) for trial in against_a_run(seed, 1000)]
    assert_sound([trial for trial in trials if trial.shortcut == "horizon"], 2)


@pytest.mark.parametrize("seed", range(0, 16, 4))
@pytest.mark.slow
def test_design_picks_what_running_every_candidate_picks(seed):
    [trial] = among_four(seed, 200)
    assert trial.outcome == "agrees", trial
