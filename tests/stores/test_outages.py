import numpy as np
import pytest
from helpers import files_of, losses, outage, outcome, read_lines, run_cell, scenario, separate, shared

import logwitness
from logwitness.sim.scenario.load import load_scenario
from logwitness.stores.causes import expand
from logwitness.stores.runtime.triggers import During


def causes_of(topology):
    return expand(load_scenario(scenario(topology)).variants[0].setup.layout("t"))


def down_at(causes, store, times, seed=1):
    triggers = [During(c, c.draw_intervals(seed, max(times))) for c in causes if store in {m.name for m in c.members}]
    return np.array([any(trigger.hits([], time) for trigger in triggers) for time in times])


def test_a_scripted_outage_takes_its_start_and_spares_its_end(tmp_path):
    cell = run_cell(tmp_path, shared(outage(at="102s", lasts="30s")))
    times = {record["time"] for record in read_lines(cell / "stores/db.jsonl")}
    assert set(range(2, 206)) - times == set(range(102, 132))
    assert read_lines(cell / "truth/faults.jsonl") == [{"fault": "outage of db", "start": 102, "end": 132}]


def test_a_per_episode_outage_takes_whole_episodes():
    result = outcome(shared(outage(per_episode=0.2)), episodes=2000)
    assert result.faults[0].fired == pytest.approx(400, abs=60)
    assert result.losses[0].records == 9 * result.faults[0].fired


@pytest.mark.parametrize(
    "timing",
    [
        {"mtbf": "9m", "mttr": "1m"},
        {"availability": "90%", "mttr": "1m"},
        {"mtbf": {"fixed": "9m"}, "mttr": {"fixed": "1m"}},
        {"availability": 0.9, "mttr": {"lognormal": {"median": "30s", "sigma": 1}}},
    ],
)
def test_loss_is_the_share_of_time_down(timing):
    lost = (
        logwitness.run(scenario(shared(outage(**timing)), episodes=6000, interarrival={"exponential": "10m"}))
        .row()
        .lost
    )
    assert lost.value == pytest.approx(0.1, abs=0.013)


@pytest.mark.parametrize("mttr", ["1h", {"fixed": "1h"}, {"lognormal": {"median": "30m", "sigma": 1.29}}])
def test_outages_start_in_steady_state(mttr):
    causes = causes_of(shared(outage(availability=0.7, mttr=mttr)))
    shares = np.mean([down_at(causes, "db", [0, 1800, 7200], seed) for seed in range(2000)], axis=0)
    assert shares == pytest.approx([0.3] * 3, abs=0.035)


@pytest.mark.parametrize("joint", [False, 0.3, True])
def test_joint_keeps_each_store_s_downtime(joint):
    causes = causes_of(separate(outage(mtbf="4m", mttr="1m", joint=joint)))
    p, e = (down_at(causes, store, np.arange(20_000) * 300.0) for store in "pe")
    common = joint * 0.2
    assert [p.mean(), e.mean()] == pytest.approx([0.2, 0.2], abs=0.01)
    assert (p & e).mean() == pytest.approx(common + (0.2 - common) ** 2 / (1 - common), abs=0.01)


@pytest.mark.parametrize(
    "idle", [outage(per_episode=0), outage(availability=1, mttr="1m"), {"kind": "poison", "per_record": 0}]
)
def test_a_fault_that_cannot_happen_changes_nothing(tmp_path, idle):
    real = [outage(per_episode=0.2), outage(mtbf="30s", mttr="5s")]
    before, after = run_cell(tmp_path / "a", separate(*real)), run_cell(tmp_path / "b", separate(idle, *real))
    assert files_of(before / "stores") == files_of(after / "stores")


def test_another_fault_only_adds_losses(tmp_path):
    def lost(name, *faults):
        return {row["id"] for row in read_lines(run_cell(tmp_path / name, shared(*faults)) / "truth/ledger.jsonl")}

    first, second = outage(per_episode=0.1), outage(per_episode=0.2)
    assert lost("a", first) | lost("b", second) == lost("both", second, first) > lost("a", first)
    assert lost("twice", first, first) > lost("a", first)


def test_an_outage_that_never_ends_takes_everything():
    assert losses(shared(outage(availability=0, mttr="1m"))) == {("db", "outage"): 1800}
