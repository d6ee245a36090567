import pytest
from helpers import behind, outage, scenario, separate
from traces import LOOK_FIRST, chat, write

import logwitness


@pytest.fixture
def traces(tmp_path):
    runs = [chat(*["look"] * (n % 4 > 0), "think", "write", id=n) for n in range(40)]
    return write(tmp_path / "t.jsonl", *runs)


def test_with_no_loss_every_rule_finds_the_truth(traces):
    for row in logwitness.replay(traces, LOOK_FIRST, scenario()).results:
        assert (row.episodes, row.lost.value, row.recall.value, row.fpr.value) == (40, 0, 1, 0)


def test_records_go_to_the_roles_that_the_mapping_names(traces):
    written = scenario(separate(outage(stores="v", per_episode=1)), replay={"roles": {"verifier": "look"}})
    results = logwitness.replay(traces, LOOK_FIRST, written)
    assert results.outcome(seals=False).losses[0].records == 30 * 2
    assert results.row(rule="triage", seals=False).fpr.value == 1, "a call and its result vanish without a sign"
    assert results.row(rule="triage", seals=True).cost.value == 0, "the seal says what they were"


@pytest.mark.parametrize(("preset", "loses"), [("otel-python-spans", True), ("vector", False)])
def test_traces_go_through_hops(traces, preset, loses):
    written = scenario(behind({"preset": preset}, outage(at="20s", lasts="60s")), interarrival="3s")
    results = logwitness.replay(traces, LOOK_FIRST, written)
    assert (results.row(seals=True).lost.value > 0.3) == loses
    assert results.outcome(seals=True).measures["replay.look.wrong"].value == 0


def test_the_command_says_why_a_rule_does_not_apply(cli, traces, tmp_path):
    write(tmp_path / "p.yaml", LOOK_FIRST)
    ran = cli(
        "replay",
        traces,
        "--policy",
        "p.yaml",
        "--scenario",
        "lossy",
        "--set",
        "rules=triage,learned",
        "--set",
        "seeds=1,2",
    )
    assert "learned does not apply" in ran.prose
    assert "and 0% with them" in ran.prose
