"""The metrics that say how far findings can be trusted, in each engine. test_exact.py holds `run` to `exact`."""

import math
import subprocess
import sys

import pytest
from helpers import ROOT, outage, scenario, separate, shared
from traces import LOOK_FIRST, chat, write

import logwitness

NAMES = ("receipt_only", "wrong", "accused", "right")
RARE = {"availability": "99%", "mttr": "10m"}


def values(row):
    return [row.metrics[name].value for name in NAMES]


def at_least(wanted, records, chance):
    return sum(math.comb(records, n) * chance**n * (1 - chance) ** (records - n) for n in range(wanted, records + 1))


def test_exact_gives_the_closed_form_for_one_store():
    """A duty has three fields and a receipt, or nothing. A skip is found if three of the four say so."""
    down, skip_rate, accuracy = 0.2, 0.3, 0.8
    agents = {"receipts": True, "skip_rate": skip_rate, "accuracy": accuracy}
    row = logwitness.exact(scenario(shared(outage(per_episode=down)), agents=agents)).row()

    cleared, caught = 1 - at_least(3, 4, 1 - accuracy), at_least(3, 4, accuracy)
    right = (1 - skip_rate) * cleared**3 + skip_rate * caught * cleared**2
    accused = 1 - (1 - skip_rate) * cleared**3 - skip_rate * cleared**2
    assert values(row) == pytest.approx([0, (1 - down) * (1 - right), (1 - down) * accused, (1 - down) * right])


def test_exact_gives_the_closed_form_for_a_duty_that_rests_on_a_receipt():
    """With the executor's store gone, the verifier's receipt alone decides that duty, and only it is ever wrong."""
    agents = {
        "receipts": True,
        "skip_rate": {"planner": 0, "executor": 0.25, "verifier": 0},
        "accuracy": {"planner": 1, "executor": 1, "verifier": 0.9},
        "fields": 1,
    }
    row = logwitness.exact(scenario(separate(outage(stores="e", per_episode=1)), agents=agents)).row()
    assert values(row) == pytest.approx([1, 0.1, 0.75 * 0.1, 0.9])


def test_an_episode_rests_on_a_receipt_if_just_one_of_three_stores_is_down():
    row = logwitness.exact(scenario(separate(outage(per_episode=0.1)), agents={"receipts": True})).row()
    assert row.receipt_only.value == pytest.approx(3 * 0.1 * 0.9**2)


def test_seeds_and_differences_give_the_share_that_is_right_and_not_its_shortfall():
    results = logwitness.run(scenario(topologies={"whole": shared(), "half": shared(outage(per_episode=0.5))}))
    whole, half = results.row("whole"), results.row("half")
    assert whole.per_seed[0]["right"] == whole.right.value == pytest.approx(1 - whole.wrong.value)
    change = results.outcome("half").difference["right"]
    assert change.low < change.value == pytest.approx(half.right.value - whole.right.value)
    assert change.high < 0


@pytest.mark.slow
def test_horizon_agrees_with_exact_at_the_same_downtime():
    common = {"agents": {"receipts": True}, "audit": {"rules": "triage"}}
    results = logwitness.run(
        {"horizon": "30d", "sample": 4000, "topologies": {"t": separate(outage(**RARE))}, **common}
    )
    solved = logwitness.exact(scenario(separate(outage(per_episode=0.01)), **common)).row()
    assert results.warnings == []
    for name in NAMES:
        estimate = results.row().metrics[name]
        assert abs(estimate.value - solved.metrics[name].value) < estimate.high - estimate.low < 0.06, name


@pytest.mark.slow
def test_horizon_allows_for_wrong_findings_that_it_did_not_see_when_it_bounds_the_right_ones():
    common = {"agents": {"accuracy": 0.998}, "audit": {"rules": "triage"}}
    row = logwitness.run(
        {"horizon": "30d", "sample": 2000, "topologies": {"t": shared(outage(**RARE))}, **common}
    ).row()
    assert row.wrong.value == 0
    assert row.right.value - row.right.low >= row.wrong.high / 2 > 0


@pytest.mark.parametrize(("requirement", "status"), [("wrong<15%", 0), ("wrong<3%", 1), ("right>80%", 0)])
def test_they_can_be_required(cli, tmp_path, requirement, status):
    path = write(tmp_path / "s.yaml", scenario(episodes=1000))
    assert cli("run", path, "--workers", 1, "--require", requirement).status == status


def test_replay_holds_findings_against_those_on_the_intact_traces(tmp_path):
    """Every `look` vanishes, so the 20 runs that looked are accused. Ten others are guilty, and ten never write."""
    calls = [("look", "write")] * 20 + [("think", "write")] * 10 + [("think",)] * 10
    traces = write(tmp_path / "t.jsonl", *(chat(*each, id=n) for n, each in enumerate(calls)))
    written = scenario(separate(outage(stores="v", per_episode=1)), replay={"roles": {"verifier": "look"}})
    results = logwitness.replay(traces, LOOK_FIRST, written)
    assert values(results.row(seals=False)) == [0, 0.5, 0.5, 0.5]
    assert values(results.row(seals=True)) == [0, 0, 0, 1]
    assert not any("cannot give" in warning for warning in results.warnings)


def test_in_replay_a_lost_breach_that_leaves_the_duty_not_applicable_is_wrong(tmp_path):
    doubtful = chat("look", "write", id="doubtful")
    del doubtful["messages"][2]
    traces = write(tmp_path / "t.jsonl", doubtful, chat("look", "write", id=1), chat("write", id=2), chat("x", id=3))
    written = scenario(separate(outage(stores="v", per_episode=1)), replay={"roles": {"verifier": ["look", "write"]}})
    results = logwitness.replay(traces, LOOK_FIRST, written)
    row = results.row(seals=False)
    assert row.wrong == results.outcome(seals=False).measures["replay.look.wrong"]
    assert (row.wrong.value, row.accused.value) == (0.75, 0)


def test_replay_counts_the_findings_that_rest_on_real_receipts(tmp_path):
    subprocess.run([sys.executable, ROOT / "examples/three_agents.py", tmp_path / "logs"], check=True)
    topologies = {"whole": shared(), "holed": separate(outage(stores="e", per_episode=1))}
    results = logwitness.replay(tmp_path / "logs", ROOT / "examples/policy.yaml", scenario(topologies=topologies))
    assert results.row("whole", seals=True).receipt_only.value == 0
    holed = results.row("holed", seals=True)
    assert holed.receipt_only.value == pytest.approx(1 - holed.unjudgeable.value)
    assert holed.receipt_only.value > 0.5
