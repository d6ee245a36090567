import random
from pathlib import Path

import pytest
from helpers import behind, outage, scenario, separate, shared
from sealed_programs import Logs, Work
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


def test_it_does_not_ask_for_more_episodes_than_the_traces_have(traces):
    results = logwitness.replay(traces, LOOK_FIRST, scenario(behind({"batch": {"delay": "1m"}})))
    assert not any("more episodes" in warning for warning in results.warnings)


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
    assert "have a wrong finding without seals, and 0% (0 to " in ran.prose


def test_a_tuned_threshold_is_chosen_and_used(tmp_path):
    careless = write(tmp_path / "t.jsonl", *(chat(*["look"] * (n % 8 == 0), "think", "write", id=n) for n in range(80)))
    written = scenario(record_loss=0.5, agents={"skip_rate": 0.05}, audit={"rules": "probability"})
    fixed, tuned = (logwitness.replay(careless, LOOK_FIRST, written, {"threshold": each}) for each in (0.5, "tuned"))
    assert tuned.outcome(seals=True).threshold <= 0.05, "most skip, so an unknown episode is best called a gap"
    costs = [results.row(rule="probability", seals=True).cost.value for results in (fixed, tuned)]
    assert costs[1] < costs[0] / 2
    assert any("tuned on these same traces" in warning for warning in tuned.warnings)


def test_the_scenario_s_warnings_are_given_for_the_length_of_the_replay(traces):
    def warnings(at):
        written = scenario(shared(outage(at=at, lasts="1s"), stores=["db", "spare"]), parameters={"idle": 1}, drain=0)
        return " ".join(logwitness.replay(traces, LOOK_FIRST, written).warnings)

    assert "no route leads to spare" in warnings("30s")
    assert "idle has no effect" in warnings("30s")
    assert ("the run is over before" in warnings("30s"), "the run is over before" in warnings("100s")) == (False, True)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("episodes", 10),
        ("horizon", "30d"),
        ("sample", 2000),
        ("design", {"mirrors": 1}),
        ("audit.assume.accuracy", 0.7),
        *{"agents.work": "9s", "agents.fields": 1, "agents.accuracy": 0.6, "agents.receipts": True}.items(),
        *{"agents.withhold": 1, "agents.size": "1MB", "agents.seals": True, "agents.trajectory": True}.items(),
        ("agents.chatter", {"planner": 5}),
        ("agents.flow", {"planner": ["executor", "verifier"]}),
        ("agents.cover_up", {"lies": 1, "erases": 1}),
        ("agents.covers_for", {"verifier": "executor"}),
    ],
)
def test_a_key_that_changes_nothing_is_named(traces, key, value):
    written = {"seeds": 1, "record_loss": 0.2, "topologies": {"t": shared()}}
    plain, changed = (logwitness.replay(traces, LOOK_FIRST, written, each) for each in ({}, {key: value}))
    assert changed.results == plain.results
    (warning,) = set(changed.warnings) - set(plain.warnings)
    assert warning.endswith(f"replay ignores `{key}`.")


def test_backends_blocking_and_a_parameter_named_seals_are_not_passed_over(traces):
    topology = behind({"queue": {"records": 5, "when_full": "block"}}, stores={"db": {"backend": "sqlite"}})
    warnings = " ".join(logwitness.replay(traces, LOOK_FIRST, scenario(topology)).warnings)
    assert ("ignores `backend`" in warnings, "cannot slow the recorded agents" in warnings) == (True, True)
    with pytest.raises(logwitness.InputError, match=r"parameters\.seals: replay has a parameter"):
        logwitness.replay(traces, LOOK_FIRST, scenario(parameters={"seals": [1, 2]}))


def test_outlines_in_a_store_of_their_own_decide_what_a_dead_store_took(traces):
    dead = shared(outage(per_episode=1))
    apart = dead | {"stores": ["db", "second"], "outlines": "second"}
    results = logwitness.replay(traces, LOOK_FIRST, scenario(topologies={"one": dead, "apart": apart}))
    assert [results.row(name, rule="triage", seals=True).unjudgeable.value for name in ("one", "apart")] == [1, 0]
    assert results.row("apart", rule="triage", seals=False).unjudgeable.value == 1
    assert results.outcome("apart", seals=True).measures["replay.look.wrong"].value == 0
    assert not any("outlines" in warning or "second" in warning for warning in results.warnings)


@pytest.mark.parametrize(("lasts", "undecided"), [("150s", False), ("4000s", True)])
def test_a_later_record_carries_the_outline_past_an_outage_that_is_short_enough(tmp_path, lasts, undecided):
    runs = write(tmp_path / "t.jsonl", *(chat("look", "write", id=n) for n in range(100)))
    written = scenario(shared(outage(at="50s", lasts=lasts)), interarrival="50s")
    assert (logwitness.replay(runs, LOOK_FIRST, written).row(seals=True).unjudgeable.value > 0) == undecided


def test_a_turn_with_no_step_takes_no_time(tmp_path):
    program = Logs(tmp_path / "t.jsonl")
    with program.turn(Work(1), "executor"):
        pass
    with program.turn(Work(2), "executor") as executor:
        executor.call("write")
    results = logwitness.replay(program.path, LOOK_FIRST, scenario(shared(outage(at="1d", lasts="1s"))))
    assert any("the run is over before" in warning for warning in results.warnings)


def interleaved_chat(rng, number):
    messages, waiting = [], []
    for index in range(5):
        while waiting and rng.random() < 0.6:
            messages.append({"role": "tool", "tool_call_id": waiting.pop(rng.randrange(len(waiting))), "content": "ok"})
        call = {"id": f"c{index}", "function": {"name": rng.choice(["look", "write", "think"]), "arguments": "{}"}}
        messages.append({"role": "assistant", "tool_calls": [call]})
        waiting.append(call["id"])
    messages += [{"role": "tool", "tool_call_id": each, "content": "ok"} for each in waiting]
    return [{"id": number, "messages": messages}]


def lines_that_last(rng, number):
    times = sorted(rng.sample(range(100, 120), 5))
    lasting = [{"ts": time, "end_time": time + rng.choice([0, 1, 8])} for time in times]
    return [{"run_id": number, "tool": rng.choice(["look", "write", "think"]), **each} for each in lasting]


@pytest.mark.parametrize("episode", [interleaved_chat, lines_that_last])
def test_an_added_seal_does_not_order_calls_that_overlap(tmp_path, episode):
    rng = random.Random(1)
    runs = write(tmp_path / "t.jsonl", *(line for number in range(60) for line in episode(rng, number)))
    unknown = logwitness.audit_traces(runs, LOOK_FIRST).unjudgeable / 60
    assert 0 < unknown < 0.5
    intact = logwitness.replay(runs, LOOK_FIRST, scenario(seeds=[1])).row(seals=True)
    assert (intact.wrong.value, intact.unjudgeable.value >= unknown) == (0, True)
    assert intact.unjudgeable.value < 2 * unknown
    lossy = logwitness.replay(runs, LOOK_FIRST, scenario(seeds=[1, 2, 3], record_loss=0.2)).row(seals=True)
    assert lossy.wrong.value == 0


def test_an_added_seal_does_not_make_up_for_damage_to_the_file():
    damaged = Path(__file__).parents[1] / "fixtures/traces/zeroed-block.jsonl"
    results = logwitness.replay(damaged, {"duties": {"d": {"forbids": "wipe"}}}, scenario(seeds=[1]))
    assert [results.row(seals=seals).unjudgeable.value for seals in (False, True)] == [1, 1]


def test_the_truth_about_sealed_traces_is_what_their_seals_show(tmp_path):
    program = Logs(tmp_path / "t.jsonl")
    with program.turn(Work(1), "executor") as executor:
        executor.call("look")
        executor.call("write")
    lines = program.path.read_text().splitlines(keepends=True)
    program.path.write_text("".join(line for line in lines if '"look"' not in line))
    assert len(program.path.read_text().splitlines()) == len(lines) - 1
    results = logwitness.replay(program.path, LOOK_FIRST, scenario(seeds=[1]))
    assert [results.row(seals=seals).wrong.value for seals in (False, True)] == [1, 0]


def test_the_naive_checker_takes_a_call_with_no_result_for_over():
    runs = [chat("write", "look", id=number) for number in range(500)]
    results = logwitness.replay(runs, LOOK_FIRST, scenario(record_loss=0.3, audit={"rules": ["triage"]}))
    assert results.row(rule="naive", seals=False).recall.value == pytest.approx(0.7, abs=0.06), "if `write` survives"


@pytest.mark.parametrize(
    ("start", "end", "has_id"),
    [
        ({"event": "tool_start"}, {"event": "tool_end"}, False),
        ({}, {"ok": True}, True),
        ({"args": {}}, {"ok": True}, False),
    ],
    ids=["by words", "by id", "by arguments and outcome"],
)
def test_a_seal_does_not_take_the_start_of_a_call_for_all_of_it(start, end, has_id):
    lines = [
        {"run_id": number, "tool": tool, **half} | ({"call_id": tool} if has_id else {})
        for number in range(60)
        for half in (start, end)
        for tool in ("look", "write")
    ]
    row = logwitness.replay(lines, LOOK_FIRST, scenario(record_loss=0.4)).row(seals=True)
    assert (row.wrong.value, row.unjudgeable.value) == (0, 1)
