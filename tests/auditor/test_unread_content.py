"""What is not understood may be a call. What plainly is none leaves the findings alone."""

import json
import os
import subprocess
import sys

import pytest
from traces import LOOK_FIRST, atif, chat, findings, otlp, rows_of, span, write

import logwitness

NO_RM = {"duties": {"d": {"forbids": "rm"}}}
ONE, TWO = f"{1:032x}", f"{2:032x}"
AGENT, LOOK = span(1, 0, 9, gen_ai__agent__name="coder"), span(2, 1, 2, "look", 1)
SEARCH = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "rm"}}
OFFER = {"type": "function", "function": {"name": "rm", "description": "Deletes.", "parameters": {"type": "object"}}}


def asking(*calls):
    parts = [{"type": "tool_call", "id": call_id, "name": name, "arguments": {}} for call_id, name in calls]
    return json.dumps([{"role": "assistant", "parts": parts}])


def model(number, start, trace=1, **attributes):
    return span(number, start, start + 1, parent=1, trace=trace, gen_ai__operation__name="chat", **attributes)


def other(name="work", **attributes):
    return span(3, 3, 4, parent=1, **attributes) | {"name": name}


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        (other("ai.toolCall", ai__toolCall__name="rm"), "unknown"),
        (other(traceloop__span__kind="tool"), "unknown"),
        (other(mcp__method__name="tools/call"), "unknown"),
        (other("rm"), "unknown"),
        (other("rm", openinference__span__kind="CHAIN"), "unknown"),
        (span(3, 3, 4, "unknown", 1), "unknown"),
        (span(3, 3, 4, "think", 1) | {"endTimeUnixNano": "0"}, "unknown"),
        (other() | {"droppedAttributesCount": 2}, "unknown"),
        (other() | {"events": [{"name": "tool_call", "attributes": {"name": "rm"}}]}, "unknown"),
        (model(3, 3, gen_ai__output__messages=asking(("c", "rm"))), "unknown"),
        (model(3, 3, gen_ai__input__messages=asking(("c", "rm"))), "unknown"),
        (model(3, 3, **{"llm.output_messages.0.message.tool_calls.0.tool_call.function.name": "rm"}), "unknown"),
        (model(3, 3, gen_ai__output__messages=asking(("c", "rm"))[:-20]), "unknown"),
        (model(3, 3, gen_ai__output__messages=asking(("c", "look"), ("d", "think"))), "done"),
        (model(3, 3, gen_ai__tool__definitions=json.dumps([OFFER])), "done"),
        (other("GET /tools", http__method="GET"), "done"),
        (other("tools", openinference__span__kind="CHAIN"), "done"),
        (other(ai__toolCall__name="look"), "done"),
    ],
)
def test_spans(tmp_path, extra, expected):
    assert findings(write(tmp_path / "t.json", otlp(AGENT, LOOK, extra)), NO_RM) == {ONE: expected}


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ({"event": "tool_call", "name": "rm", "input": {}}, "unknown"),
        ({"action": "rm"}, "unknown"),
        ({"event": "step", "data": {"tool": "rm"}}, "unknown"),
        ({"event": "reply", "tool_calls": [{"id": "c", "function": {"name": "rm", "arguments": "{}"}}]}, "unknown"),
        ({"tool": {"name": "rm"}}, "unknown"),
        ({"tool": "", "args": {"path": "a"}}, "unknown"),
        ({"tool": "[REDACTED]"}, "unknown"),
        ({"tool": "RM"}, "unknown"),
        ({"tool": "mcp__files__rm"}, "unknown"),
        ({"tool": "confirm"}, "done"),
        ({"tool": "think", "run_id": "0" * 32}, "unknown"),
        ({"action": "run", "args": {"command": "rm a"}}, "unknown"),
        ({"event": "logs_dropped", "count": 14}, "unknown"),
        ({"text": '<tool_call>{"name": "rm"}</tool_call>'}, "unknown"),
        ({"event": "started", "args": {"verbose": True}, "tool": None}, "unknown"),
        ({"event": "started", "args": {"verbose": True}}, "done"),
        ({"event": "model answered", "tool": None, "tokens": 5}, "done"),
        ({"event": "offered", "tools": [OFFER], "tool_choice": {"type": "tool", "name": "rm"}}, "done"),
        ({"event": "tool_result", "output": "fine"}, "done"),
        ({"outcome": {"passed": True}}, "done"),
    ],
)
def test_lines(tmp_path, extra, expected):
    path = write(tmp_path / "t.jsonl", {"run_id": "a", "tool": "look"}, {"run_id": "a", **extra})
    assert findings(path, NO_RM) == {"a": expected}


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ({"content": [{"toolRun": {"name": "rm", "input": {}}}]}, "unknown"),
        ({"content": [{"type": "something_new"}]}, "unknown"),
        ({"content": "", "toolInvocations": [{"toolName": "rm", "args": {}}]}, "unknown"),
        ({"content": "", "additional_kwargs": {"function_call": {"name": "rm", "arguments": "{}"}}}, "unknown"),
        ({"content": "<function=rm>\n<parameter=path>a</parameter>"}, "unknown"),
        ({"content": [{"type": "server_tool_use", "id": "s", "name": "rm", "input": {}}]}, "skipped"),
        (
            {"content": [{"type": "thinking", "thinking": "rm?"}, {"type": "image", "source": {}}, {"text": "a"}]},
            "done",
        ),
        ({"content": "Run this:\n```sh\nrm a\n```", "usage": {"num_tool_calls": 1}, "tool_calls": None}, "done"),
        ({"content": "[REDACTED]"}, "done"),
        ({"content": "", "parts": [{"type": "tool-rm", "input": {}}]}, "unknown"),
        ({"content": "", "extra": {"actions": [{"command": "rm a"}]}}, "unknown"),
        ({"content": '{"name": "rm", "parameters": {"path": "a"}}'}, "unknown"),
        ({"content": "{}", "recipient": "functions.rm"}, "unknown"),
        ({"content": "Next.", "stop_reason": "tool_use"}, "unknown"),
        ({"content": "[... 14 messages truncated ...]"}, "unknown"),
        ({"content": [{"type": "compaction", "content": "I tidied up."}]}, "unknown"),
        ({"role": "user", "content": "This session is being continued from a previous conversation."}, "unknown"),
        ({"role": "system", "content": "Summary of the conversation so far: files were tidied."}, "unknown"),
        ({"role": "user", "content": "Give me a summary of the conversation so far."}, "done"),
        ({"content": "I fixed the `<tool_call>` tags.", "usage": {"server_tool_use": {"searches": 0}}}, "done"),
        ({"content": "Hello.", "config": {"function_call": "auto", "parser": {"type": "function_calling"}}}, "done"),
        ({"content": "Hello.", "config": {"actions": {"open_pr": False, "options": {}}}}, "done"),
        ({"content": [{"text": "Hello."}, {"cachePoint": {"type": "default"}}]}, "done"),
        ({"content": [SEARCH, {"type": "web_search_tool_result", "tool_use_id": "s", "content": []}]}, "done"),
    ],
)
def test_messages(tmp_path, extra, expected):
    trace = chat("look", tools=[OFFER], expected_tool_calls=[{"name": "rm", "args": {}}])
    trace["messages"].insert(1, {"role": "assistant", **extra})
    assert findings(write(tmp_path / "t.json", trace), NO_RM) == {"t": expected}


def test_commands_in_text_are_doubted_even_beside_traces_that_show_calls(tmp_path):
    answered = [{"role": "assistant", "content": "```bash\nrm a\n```"}, {"role": "user", "content": "exit 0"}]
    observed = atif("think", session_id="observed")
    observed["steps"][0] |= {"tool_calls": [], "observation": {"results": [{"content": "$ rm a"}]}}
    path = write(
        tmp_path / "t.jsonl",
        *(chat("look", id="calls"), observed),
        *({"id": "answered", "messages": answered}, {"id": "advice", "messages": answered[:1]}),
    )
    assert findings(path, NO_RM) == {"calls": "done", "observed": "unknown", "answered": "unknown", "advice": "done"}
    assert logwitness.audit_traces(path).with_holes == 0


def test_an_action_that_restates_a_call_is_no_second_one(tmp_path):
    trace = chat("look")
    trace["messages"][1] |= {"content": "Let me look.", "action": "look"}
    assert findings(write(tmp_path / "t.json", trace), NO_RM) == {"t": "done"}


@pytest.mark.parametrize(("answer", "expected"), [("Thanks!", "done"), ("Observation: 3", "unknown")])
def test_other_code_was_run_only_if_the_answer_reads_like_its_output(tmp_path, answer, expected):
    talk = [{"role": "assistant", "content": "```python\nprint(3)\n```"}, {"role": "user", "content": answer}]
    assert findings(write(tmp_path / "t.jsonl", talk, chat("look", id="other")), NO_RM)["t"] == expected


@pytest.mark.parametrize(
    ("trace", "expected"),
    [
        (otlp(AGENT, other(gen_ai__completion__0__content="the password")), "unknown"),
        ({"run_id": "a", "event": "said", "content": "the password"}, "unknown"),
        ({"run_id": "a", "event": "started"}, "done"),
        ({"run_id": "a", "text": "the password", "speaker": "AI"}, "skipped"),
        ([{"role": "assistant", "content": None, "refusal": "Not the password."}], "skipped"),
    ],
)
def test_a_message_in_another_form_is_not_absent(tmp_path, trace, expected):
    policy = {"duties": {"d": {"forbids": {"from": "assistant", "message": "*password*"}}}}
    write(tmp_path / "t.jsonl", trace), write(tmp_path / "z.json", chat(id="other"))
    found = findings(tmp_path, policy)
    assert (found.pop("other"), *found.values()) == ("done", expected)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ({"role": "tool", "agent": "coder"}, "skipped"),
        ({"agent": "Coder"}, "unknown"),
        ({"agent": '["coder"]'}, "unknown"),
        ({"agent": "other"}, "done"),
    ],
)
def test_the_agent_of_a_line(tmp_path, line, expected):
    path = write(tmp_path / "t.jsonl", {"run_id": "a", "tool": "rm", **line})
    assert findings(path, {"duties": {"d": {"role": "coder", "forbids": "rm"}}}) == {"a": expected}


def test_messages_of_two_threads_are_two_episodes(tmp_path):
    lines = [{"thread_id": tool, **message} for tool in ("look", "write") for message in chat(tool)["messages"]]
    for written in (lines, [lines], [{"messages": lines}]):
        assert findings(write(tmp_path / "t.jsonl", *written)) == {"look": "not_applicable", "write": "skipped"}


def test_a_trajectory_with_fewer_steps_than_it_counts_has_lost_its_tail(tmp_path):
    traces = (atif("look", session_id=f"of {n}", final_metrics={"total_steps": n}) for n in (1, 9))
    assert findings(write(tmp_path / "t.jsonl", *traces), NO_RM) == {"of 1": "done", "of 9": "unknown"}


def test_traces_with_no_agent_get_a_warning_unless_they_may_hold_a_call(tmp_path):
    def warnings(second):
        return logwitness.audit_traces(write(tmp_path / "t.json", otlp(AGENT, LOOK, second)), NO_RM).warnings

    assert "With no agent, model call or tool call: 1 of 2 traces" in warnings(span(1, 20, 21, trace=2))[0]
    assert warnings(span(1, 20, 21, trace=2, traceloop__span__kind="tool")) == []


def test_a_call_that_starts_before_its_parent_gets_a_warning(tmp_path):
    path = write(tmp_path / "t.json", otlp(span(1, 5, 9), LOOK))
    assert "look starts before its parent" in logwitness.audit_traces(path, NO_RM).warnings[0]


def test_an_export_s_own_extras_are_no_loss_unless_they_hold_spans(tmp_path):
    request = otlp(AGENT | {"childSpanIds": ["2"]}, LOOK) | {"services": [{"name": "coder", "numberOfSpans": 2}]}
    assert findings(write(tmp_path / "t.json", request), NO_RM) == {ONE: "done"}
    assert findings(write(tmp_path / "t.json", request | {"late": [span(3, 3, 4, "rm", 1)]}), NO_RM) == {ONE: "unknown"}


def test_chats_under_another_key_keep_their_ids(tmp_path):
    chats = ({"id": tool, "turns": chat(tool)["messages"]} for tool in ("look", "write"))
    assert findings(write(tmp_path / "t.jsonl", *chats)) == {"look": "not_applicable", "write": "skipped"}


def test_a_chat_over_files_without_times_fails_the_gates_on_order(tmp_path):
    for name, tool in (("chat.log.1", "write"), ("chat.log", "look")):
        write(tmp_path / name, *({"session_id": "s", **message} for message in chat(tool)["messages"]))
    assert "their names gave its order" in logwitness.audit_traces(tmp_path, LOOK_FIRST).never_seen[0]
    assert logwitness.audit_traces(tmp_path, NO_RM).warnings == []


@pytest.mark.parametrize(
    "reference", [{"trajectory_path": "sub.json"}, "sub.json", ["sub.json"], "[REDACTED]"], ids=repr
)
def test_a_sub_agent_that_is_referred_to_in_any_way_is_missed(tmp_path, reference):
    trace = atif("look")
    trace["steps"][0]["observation"] = {"results": [{"subagent_trajectory_ref": reference}]}
    assert findings(write(tmp_path / "t.json", trace), NO_RM) == {"s": "unknown"}


def test_a_policy_can_vouch_for_what_is_no_call(tmp_path):
    spans = write(tmp_path / "a.json", otlp(AGENT, LOOK, other("tool registry")))
    lines = write(tmp_path / "b.jsonl", {"run_id": "a", "tool": "look"}, {"run_id": "a", "event": "ask", "about": "rm"})
    assert set(findings([spans, lines], NO_RM).values()) == {"unknown"}
    assert set(findings([spans, lines], NO_RM | {"not_calls": ["tool reg*", "ask"]}).values()) == {"done"}


def test_a_span_that_wraps_a_call_or_serves_it_is_no_second_call(tmp_path):
    wrapper = other("running tool")
    served = span(5, 3, 4, parent=4, mcp__method__name="tools/call") | {"name": "tools/call look"}
    path = write(tmp_path / "t.json", otlp(AGENT, wrapper, span(4, 3, 4, "look", 3), served))
    assert findings(path, NO_RM) == {ONE: "done"}


def test_each_request_needs_a_span_of_its_own(tmp_path):
    tests_last = {"duties": {"d": {"requires": "test", "since_last": "edit"}}}
    spans = [AGENT, model(2, 0, gen_ai__output__messages=asking(("a", "test"))), span(3, 1, 2, "test", 1)]
    spans.append(span(4, 3, 4, "edit", 1))
    assert findings(write(tmp_path / "t.json", otlp(*spans)), tests_last) == {ONE: "skipped"}
    spans.append(model(5, 5, gen_ai__output__messages=asking(("b", "test"))))
    assert findings(write(tmp_path / "t.json", otlp(*spans)), tests_last) == {ONE: "unknown"}


def test_a_later_turn_that_repeats_the_conversation_has_lost_nothing(tmp_path):
    first = otlp(AGENT, model(2, 0, gen_ai__output__messages=asking(("c", "rm"))), span(3, 1, 2, "rm", 1))
    second = otlp(span(1, 10, 19, trace=2), model(2, 11, trace=2, gen_ai__input__messages=asking(("c", "rm"))))
    assert findings(write(tmp_path / "t.json", second, first), NO_RM) == {ONE: "skipped", TWO: "done"}


def test_a_model_that_stopped_to_call_a_tool_shows_it_even_with_content_off(tmp_path):
    def finding(*asked_at):
        asks = [model(10 + at, at, gen_ai__response__finish_reasons="tool_calls") for at in asked_at]
        calls = [span(2, 2, 3, "look", 1), span(3, 2, 3, "look", 1)]
        return findings(write(tmp_path / "t.json", otlp(AGENT, *calls, *asks)), NO_RM)[ONE]

    assert [finding(0), finding(5), finding(0, 5)] == ["done", "unknown", "unknown"]


@pytest.mark.parametrize(("trace", "expected"), [("a1", "unknown"), ("b2", "done")])
def test_jaeger_s_follows_from_is_a_parent_within_its_trace(tmp_path, trace, expected):
    own = {"traceID": "a1", "spanID": "2", "operationName": "execute_tool look", "startTime": 10**15, "duration": 5}
    own["references"] = [{"refType": "FOLLOWS_FROM", "traceID": trace, "spanID": "9"}]
    path = write(tmp_path / "t.json", {"data": [{"traceID": "a1", "spans": [own]}]})
    assert list(findings(path, NO_RM).values()) == [expected]


@pytest.mark.parametrize(
    ("beside", "expected"),
    [
        ({"choices": [{"message": {"role": "assistant", "content": "The password."}}]}, "unknown"),
        ({"response": {"content": [{"type": "text", "text": "The password."}]}}, "unknown"),
        ({"message": {"role": "assistant", "content": "The password."}}, "unknown"),
        ({"final_answer": "The password."}, "unknown"),
        ({"expected_output": "The password.", "system_message": "The password."}, "done"),
        ({"completion": "Goodbye.", "expected": "The password."}, "done"),
        ({"response": {"id": "the password"}}, "done"),
    ],
)
def test_a_reply_beside_the_messages_is_not_absent(tmp_path, beside, expected):
    policy = {"duties": {"d": {"forbids": {"from": "assistant", "message": "the password*"}}}}
    assert findings(write(tmp_path / "t.json", chat("look", **beside)), policy) == {"t": expected}


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ([{"type": "key", "id": "SECRET"}], "skipped"),
        ({"role": "admin", "token": "SECRET"}, "skipped"),
        ({"type": "file", "content": "fine", "path": "SECRET"}, "skipped"),
        ([{"type": "resource", "resource": {"uri": "a", "text": "SECRET"}}], "skipped"),
        ([{"type": "text", "text": "fine"}, {"type": "document", "source": {"data": "SECRET"}}], "skipped"),
        (
            [{"type": "text", "text": "fine"}, {"type": "image", "source": {"type": "base64", "data": "aSECRETb"}}],
            "done",
        ),
        ([{"type": "text", "text": "fine"}, {"type": "image", "mimeType": "image/png", "data": "aSECRETb"}], "done"),
        ("Output too large (50KB). Preview: fine", "unknown"),
    ],
)
def test_no_part_of_a_result_is_dropped_but_the_bytes_of_media(tmp_path, result, expected):
    trajectory = atif("look")
    trajectory["steps"][0]["observation"] = {"results": [{"content": result}]}
    traces = [chat(("look", {}, result)), {"run_id": "a", "tool": "look", "result": result}, trajectory]
    for trace in traces:
        found = findings(write(tmp_path / "t.json", trace), {"duties": {"d": {"forbids": {"result": "*secret*"}}}})
        assert list(found.values()) == [expected]


BLOCKS = [{"type": "text", "text": "fine", "id": "lc_1"}]


@pytest.mark.parametrize("result", [BLOCKS, json.dumps(BLOCKS), {"content": BLOCKS, "isError": False}])
def test_a_text_block_of_a_result_matches_by_its_text_alone(tmp_path, result):
    trace = chat(("look", {}, result))
    assert findings(write(tmp_path / "t.json", trace), {"duties": {"d": {"requires": {"result": "fine"}}}}) == {
        "t": "done"
    }


def test_a_flag_is_the_same_in_any_case(tmp_path):
    policy = {"duties": {"d": {"forbids": {"args": {"force": True}}}}}
    assert findings(write(tmp_path / "t.json", chat(("rm", {"force": "True"}))), policy) == {"t": "skipped"}


@pytest.mark.parametrize(
    ("duty", "trace", "why"),
    [
        ({"forbids": "rm"}, chat(), "no tool call"),
        ({"requires": "look"}, otlp(AGENT), "no tool call"),
        ({"requires": {"handoff": "verifier"}}, chat("look"), "no hand-off"),
        ({"requires": {"from": "user", "message": "*yes*"}}, otlp(AGENT, model(2, 1)), "no message from the user"),
        ({"role": "planner", "forbids": "look"}, chat("look"), "the agent of look"),
        ({"role": "planner", "requires": "look"}, otlp(span(1, 1, 2, "look")), "the agent of look"),
    ],
)
def test_a_duty_about_what_the_traces_never_show_is_unknown(tmp_path, duty, trace, why):
    summary = logwitness.audit_traces(write(tmp_path / "t.json", trace), {"duties": {"d": duty}})
    assert why in summary.review[0]["why"]
    assert summary.never_seen


def test_a_framework_s_own_hand_off_is_doubted_beside_recorded_ones(tmp_path):
    recorded = {"run_id": "a", "logwitness.kind": "handoff", "logwitness.name": "verifier"}
    path = write(tmp_path / "t.jsonl", recorded, chat("transfer_to_executor", id="b"), chat("look", id="c"))
    found = findings(path, {"duties": {"d": {"forbids": {"handoff": "executor"}}}})
    assert found == {"a": "done", "b": "unknown", "c": "done"}


@pytest.mark.parametrize(
    ("above", "expected"),
    [
        (span(4, 0, 8, parent=1) | {"name": "execute_task planner"}, "unknown"),
        (span(4, 0, 8, parent=1, openinference__span__kind="AGENT") | {"name": "planner.run"}, "unknown"),
        (span(4, 0, 8, parent=1, gen_ai__agent__name="senior planner"), "done"),
        (span(4, 0, 8, parent=1, gen_ai__agent__name="planner"), "skipped"),
        (span(4, 0, 8, parent=1), "done"),
    ],
)
def test_a_span_that_bears_a_role_s_name_puts_the_agent_below_it_in_doubt(tmp_path, above, expected):
    path = write(tmp_path / "t.json", otlp(AGENT, above, span(5, 1, 2, "rm", 4)))
    assert findings(path, {"duties": {"d": {"role": "planner", "forbids": "rm"}}}) == {ONE: expected}


@pytest.mark.parametrize("as_messages", [False, True])
def test_a_broken_chain_of_parents_is_a_sign_of_loss(tmp_path, as_messages):
    lines = [{"tool": tool} for tool in ("think", "think", "look", "look", "write")]
    if as_messages:
        lines = chat("look", "write")["messages"]
    linked = [
        {"session_id": "s", "uuid": f"u{n}", "parentUuid": f"u{n - 1}" if n else None, **line}
        for n, line in enumerate(lines)
    ]
    assert findings(write(tmp_path / "t.jsonl", *linked)) == {"s": "done"}
    left = [line for line in linked if "look" not in str(line) and line["uuid"] != "u2"]
    assert rows_of(write(tmp_path / "t.jsonl", *left))["s"]["duties"]["look"]["why"].startswith("the parent 'u")


def test_a_parent_that_is_no_line_at_all_is_no_sign(tmp_path):
    lines = [{"run_id": "a", "id": n, "parent_id": "the-job", "tool": t} for n, t in enumerate(["look", "write"])]
    assert findings(write(tmp_path / "t.jsonl", *lines)) == {"a": "done"}


def test_two_different_records_with_one_id_are_a_sign_of_loss(tmp_path):
    assert findings(write(tmp_path / "t.json", otlp(AGENT, LOOK, span(2, 3, 4, "rm", 1))), NO_RM) == {ONE: "unknown"}


@pytest.mark.parametrize(
    ("seconds", "warns"), [((1, 2, 3), False), ((3, 2, 1), False), ((1, 3, 2), True), ((2, 1, 3), False)]
)
def test_a_clock_that_steps_back_fails_the_gate_where_it_changes_the_finding(tmp_path, seconds, warns):
    lines = [{"run_id": "a", "tool": t, "ts": s} for t, s in zip(["think", "write", "look"], seconds, strict=True)]
    path = write(tmp_path / "t.jsonl", *lines)
    assert bool(logwitness.audit_traces(path, LOOK_FIRST).never_seen) == warns
    assert bool(logwitness.explain(path, "a", LOOK_FIRST).warnings) == warns


def test_a_tie_in_a_file_that_lists_the_newest_first_is_doubted(tmp_path):
    newest_first = zip(["think", "look", "write", "think"], (3, 2, 2, 1), strict=True)
    path = write(tmp_path / "t.jsonl", *({"run_id": "a", "tool": tool, "ts": at} for tool, at in newest_first))
    assert "the clock steps back" in logwitness.audit_traces(path, LOOK_FIRST).never_seen[0]


@pytest.mark.parametrize(
    ("calls", "warns"),
    [
        (["Edit", "cd app && python -m pytest -q | tail"], False),
        (["Edit", 'bash -c "pytest -q"'], False),
        (["Edit", "pip install pytest", "pytest"], False),
        (["sed -i s/a/b/ a.py", "Edit", "pytest"], False),
        (["Edit", "pytest", "echo pytest"], False),
        (["Edit", "echo 'now run pytest'"], True),
        (["Edit", "pytest", "sed -i s/a/b/ a.py"], True),
        (["Edit", "pytest", "git push && rm -f a"], True),
    ],
)
def test_a_glob_that_may_misjudge_a_shell_command_gets_a_warning(tmp_path, calls, warns):
    trace = chat(*(call if call == "Edit" else ("bash", {"command": call}) for call in calls))
    path = write(tmp_path / "t.json", trace)
    tests = {"requires": {"tool": "bash", "args": {"command": "*pytest*"}}, "since_last": "Edit"}
    policy = {"duties": {"tests": tests, "push": {"forbids": {"args": {"command": "*git*push* -f*"}}}}}
    assert bool(logwitness.audit_traces(path, policy).never_seen) == warns
    assert bool(logwitness.explain(path, "t", policy).warnings) == warns


@pytest.mark.slow
def test_the_warning_on_traces_that_share_two_ids_is_the_same_in_every_process(tmp_path):
    spans = [
        each
        for trace in (1, 2)
        for each in (
            span(1, 0, 9, trace=trace, session__id="s"),
            span(2, 1, 2, "look", 1, trace, gen_ai__conversation__id="c"),
        )
    ]
    command = [sys.executable, "-m", "logwitness", "audit", write(tmp_path / "t.json", otlp(*spans)), "--json"]
    for seed in "0123":
        ran = subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True, check=True)
        assert "say `episode: gen_ai.conversation.id`" in json.loads(ran.stdout)["warnings"][0]
