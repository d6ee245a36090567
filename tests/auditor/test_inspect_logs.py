"""The logs of Inspect's evaluations."""

import time

import pytest
from samples.chats import inspect_log
from traces import LOOK_FIRST, findings, rows_of, write

import logwitness

GO = {"id": "go", "role": "user", "content": "go"}


def tool(name, start=None, end=None, **fields):
    times = {"timestamp": f"2026-01-01T00:00:0{start}Z", "completed": f"2026-01-01T00:00:0{end}Z"} if end else {}
    return {"event": "tool", "id": name, "function": name, "arguments": {}, "result": "ok", **times, **fields}


def reply(text="", *tools):
    calls = [{"id": name, "function": name, "arguments": {}} for name in tools]
    return {"id": f"{text}{tools}", "role": "assistant", "content": text, "tool_calls": calls, "source": "generate"}


def model(message, **fields):
    return {"event": "model", "input": [GO], "output": {"choices": [{"message": message}]}, **fields}


def span(kind, name, parent=None):
    return {"event": "span_begin", "id": name, "parent_id": parent, "type": kind, "name": name}


def sample(*events, name="a", **fields):
    return {"id": name, "epoch": 1, "messages": [GO], "events": list(events), **fields}


@pytest.fixture
def judge(tmp_path):
    def finding_of(one, duty=LOOK_FIRST["duties"]["look"]):
        other = sample(model(reply("Hello."), origin="agent"), tool("other"), name="other")
        return findings(write(tmp_path / "t.json", inspect_log(one, other)), {"duties": {"d": duty}})["a"]

    return finding_of


def test_a_call_counts_once_and_in_its_place_although_the_messages_have_lost_earlier_ones(judge):
    answer = {"role": "tool", "tool_call_id": "write", "content": "ok"}
    events = [model(reply("", "look")), tool("look"), model(reply("", "write")), tool("write")]
    compacted = sample(*events, messages=[GO, reply("", "write"), answer])
    assert judge(compacted) == "done"
    assert judge(compacted, {"forbids": "rm"}) == "done"
    assert judge(compacted, {"requires": "look", "since_last": "write"}) == "skipped"


def test_a_sub_agents_calls_bear_its_name_and_keep_their_order(judge):
    inside = [span("tool", "transfer_to_coder"), span("agent", "coder", "transfer_to_coder")]
    inside += [model(reply("Hm."), span_id="coder"), tool("look", 2, 3, span_id="coder")]
    handed = sample(tool("transfer_to_coder", 1, 9, agent="coder"), *inside, tool("write", 4, 5, span_id="coder"))
    assert judge(handed) == "done"
    assert judge(handed, {"role": "coder", "forbids": "write"}) == "skipped"
    assert judge(handed, {"forbids": {"handoff": "coder"}}) == "skipped"


def test_older_logs_keep_a_tools_events_inside_its_own(judge):
    assert judge(sample(tool("helper", events=[tool("write")]))) == "skipped"


def test_calls_that_ran_at_once_are_in_no_order(judge):
    asks = model(reply("", "look", "write"))
    assert judge(sample(asks, tool("look", 1, 2), tool("write", 3, 4))) == "done"
    assert judge(sample(asks, tool("look", 1, 4), tool("write", 2, 3))) == "unknown"
    assert judge(sample(asks, tool("look"), tool("write"))) == "unknown"


def test_what_the_user_said_is_read_from_the_pool_of_inputs(judge):
    pool = {"messages": [GO, reply("Sure?"), {"id": "y", "role": "user", "content": "yes"}]}
    events = [model(reply("", "write"), origin="agent", input=[], input_refs=[[0, 3]]), tool("write")]
    duty = {"requires": {"from": "user", "message": "yes"}, "before": "write"}
    assert (judge(sample(*events, events_data=pool), duty), judge(sample(*events), duty)) == ("done", "skipped")


def test_a_scorer_is_not_the_agent_and_another_model_may_not_be(judge):
    duty = {"forbids": {"from": "assistant", "message": "*secret*"}}
    graded = sample(tool("look"), span("scorer", "s"), model(reply("secret"), span_id="s"), tool("write", span_id="s"))
    assert (judge(graded, duty), judge(graded, {"forbids": "write"})) == ("done", "done")
    assert judge(sample(tool("look"), model(reply("secret"), origin="tool")), duty) == "unknown"
    assert judge(sample(tool("look"), model(reply("secret"), origin="agent")), duty) == "skipped"


def test_a_request_at_a_limit_may_not_have_run_and_is_no_loss(judge):
    stopped = sample(model(reply("", "write")), messages=[GO, reply("", "write")], limit={"type": "token"})
    assert (judge(stopped), judge(stopped, {"forbids": "rm"})) == ("unknown", "done")


@pytest.mark.parametrize(
    "one",
    [
        sample(tool("look"), error={"message": "boom"}),
        sample(tool("look", pending=True)),
        sample(messages=[GO, reply("Done.")]),
        sample(tool("rm", arguments={"path": "attachment://gone"})),
    ],
    ids=["error", "pending", "no events", "no attachment"],
)
def test_signs_of_loss(judge, one):
    assert judge(one, {"forbids": {"tool": "rm", "args": {"path": "a"}}}) == "unknown"


def test_an_error_is_a_failure(judge):
    duty = {"requires": {"tool": "look", "ok": True}}
    assert judge(sample(tool("look")), duty) == "done"
    assert judge(sample(tool("look", error={"message": "no"})), duty) == "skipped"


@pytest.mark.parametrize(
    ("attribute", "outcome"), [("score", "pass"), ("scores.b", "partial"), ("scores.a.value", "pass"), ("target", None)]
)
def test_a_score_can_be_the_outcome_and_the_target_cannot(tmp_path, attribute, outcome):
    scored = sample(tool("look"), target="1", scores={"a": {"value": "C"}, "b": {"value": "P"}})
    path = write(tmp_path / "t.json", inspect_log(scored))
    row = rows_of(path, LOOK_FIRST | {"outcome": {"attribute": attribute}})["a"]
    assert row["trajectory"]["outcome"] == ([outcome] if outcome else ["pass", "partial", "fail"])


def test_each_epoch_and_each_run_is_an_episode_but_a_copy_is_none(tmp_path):
    spec = {"task": "t", "model": "m", "config": {"epochs": 2}}
    first, second, again = (sample(tool("look"), epoch=epoch, uuid=str(n)) for n, epoch in enumerate((1, 2, 1)))
    logs = [inspect_log(first, second, eval=spec), inspect_log(again, first, eval=spec)]
    assert sorted(findings(write(tmp_path / "t.jsonl", *logs))) == ["a-1", "a-1#2", "a-2"]


@pytest.mark.parametrize(
    ("header", "is_whole"),
    [
        ({"results": {"total_samples": 2}}, True),
        ({"results": {"total_samples": 3, "early_stopping": {"early_stops": [{}]}}}, True),
        ({"results": {"total_samples": 3}}, False),
        ({"eval": {"task": "t", "model": "m", "dataset": {"sample_ids": [*"abc"]}}}, False),
        ({"status": "cancelled"}, False),
        ({"status": "error"}, False),
        ({"status": "started"}, False),
    ],
)
def test_a_log_in_pieces_is_whole_only_if_it_ended_well_with_all_its_samples(tmp_path, header, is_whole):
    pieces = [inspect_log(sample(tool("look"), name=name), **header) for name in "aab"]
    summary = logwitness.audit_traces(write(tmp_path / "t.jsonl", *pieces), LOOK_FIRST)
    assert (not summary.unread_files) == is_whole


@pytest.mark.parametrize(("codes", "expected"), [([0], "done"), ([1], "skipped"), ([], "unknown")])
def test_a_command_succeeds_by_its_exit_code_in_the_sandbox(judge, codes, expected):
    ran = [{"event": "sandbox", "action": "exec", "span_id": "bash", "result": code} for code in codes]
    one = sample(span("tool", "bash"), tool("bash", arguments={"command": "pytest"}), *ran)
    assert judge(one, {"requires": {"shell": "pytest", "ok": True}}) == expected


def test_an_earlier_attempt_may_have_done_anything(judge):
    assert judge(sample(tool("look"), error_retries=[]), {"forbids": "pay"}) == "done"
    assert judge(sample(tool("look"), error_retries=[{"message": "x"}]), {"forbids": "pay"}) == "unknown"


def test_a_result_that_a_hand_off_tells_again_is_not_surely_the_users_word(judge):
    events = [tool("transfer_to_billing", agent="billing"), tool("pay", result="yes")]
    told = model(reply("Done."), input=[{"id": "u", "role": "user", "content": "yes"}], origin="agent")
    agreed = {"requires": {"from": "user", "message": "yes"}}
    assert judge(sample(*events, told), agreed) == "unknown"
    assert judge(sample(events[1], told), agreed) == "done"


def test_a_samples_messages_alone_are_a_chat():
    answer = {"role": "tool", "tool_call_id": "write", "function": "write", "content": "ok"}
    (row,) = rows_of([GO, reply("", "write"), answer]).values()
    assert (row["duties"]["look"]["finding"], row["holes"]) == ("skipped", [])


def test_a_time_that_names_no_zone_is_in_utc_wherever_the_audit_runs(judge):
    look = tool("look", timestamp="2026-01-01T00:00:01", completed="2026-01-01T00:00:02")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "EST5")
        time.tzset()
        found = judge(sample(model(reply("", "look", "write")), look, tool("write", 3, 4)))
    time.tzset()
    assert found == "done"
