"""A call may be told in two lines, two spans or two files. It counts once, and a second call is no copy of it."""

import io
import itertools
import json

import pytest
import structlog
from traces import LOOK_FIRST, chat, findings, otlp, rows_of, span, write

import logwitness
from logwitness.seal import Sealer, turn

TEST_LAST = {"duties": {"d": {"requires": "test", "since_last": "edit"}}}
TEST_PASSED = {"duties": {"d": {"requires": {"tool": "test", "ok": True}}}}
NO_RM = {"duties": {"d": {"forbids": "rm"}}}
PHASES = [
    ({"event": "tool_start"}, {"event": "tool_end"}),
    ({"event": "tool_call"}, {"event": "tool_result"}),
    ({"hook_event_name": "PreToolUse"}, {"hook_event_name": "PostToolUse"}),
    ({"direction": "request"}, {"direction": "response", "result": "fine"}),
    ({"status": "started"}, {"status": "completed"}),
]


def log(tmp_path, *lines, name="t.jsonl"):
    return write(tmp_path / name, *({"run_id": "a", **line} for line in lines))


def start(tool, **more):
    return {"event": "tool_start", "tool": tool, **more}


def end(tool, **more):
    return {"event": "tool_end", "tool": tool, **more}


@pytest.mark.parametrize(("opens", "closes"), PHASES)
@pytest.mark.parametrize(("with_ids", "with_times"), list(itertools.product([False, True], repeat=2)))
def test_two_lines_are_one_call_that_lasts_from_the_first_to_the_second(tmp_path, opens, closes, with_ids, with_times):
    for order in set(itertools.permutations(["look", "look", "write", "write"])):
        lines = [
            {"tool": tool}
            | (closes if tool in order[:place] else opens | {"args": {"id": 1}})
            | ({"call_id": tool} if with_ids else {})
            | ({"ts": place + 1} if with_times else {})
            for place, tool in enumerate(order)
        ]
        expected = "unknown" if order[0] != order[1] else "done" if order[0] == "look" else "skipped"
        assert findings(log(tmp_path, *lines)) == {"a": expected}, order


def test_the_call_has_the_arguments_of_its_start_and_the_outcome_of_its_end(tmp_path):
    path = log(tmp_path, start("bash", args={"command": "ls"}), end("bash", ok=True, result="a.txt"))
    whole = {"tool": "bash", "args": {"command": "ls"}, "ok": True, "result": "a.txt"}
    duties = {"ls": {"requires": whole}, "push": {"forbids": {"tool": "bash", "args": {"command": "*push*"}}}}
    summary = logwitness.audit_traces(path, {"duties": duties})
    assert ([counts["done"] for counts in summary.duties.values()], summary.tools) == ([1, 1], {"bash": 1})


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([start("test"), start("test"), start("edit"), end("edit"), end("test"), end("test")], "unknown"),
        ([start("test"), start("test"), end("test"), end("test"), start("edit"), end("edit")], "skipped"),
        ([start("edit"), end("edit"), start("test"), start("test"), end("test"), end("test")], "done"),
        ([start("edit"), end("edit"), end("test")], "unknown"),
        ([start("edit"), start("test"), end("test")], "unknown"),
        ([end("edit"), end("test")], "done"),
        ([start("edit"), start("test")], "done"),
        ([{"tool": tool, "call_id": "c", "args": {}} for tool in ("test", "edit", "test")], "done"),
        (
            [{"tool": "test", "args": {"n": 1}}, {"tool": "edit"}, {"tool": "test", "status": "error", "args": {}}],
            "done",
        ),
    ],
)
def test_ends_that_cannot_be_told_apart_or_are_missing(tmp_path, lines, expected):
    assert findings(log(tmp_path, *lines), TEST_LAST) == {"a": expected}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ({"event": "tool_registered"}, "unknown"),
        ({"type": "tool.skipped"}, "unknown"),
        ({"status": "planned"}, "unknown"),
        ({"event": "config loaded"}, "skipped"),
        ({"event": "tool_denied"}, "skipped"),
    ],
)
def test_a_line_that_names_a_tool_may_say_that_it_did_not_run(tmp_path, line, expected):
    assert findings(log(tmp_path, {"tool": "look"}, {"tool": "rm", **line}), NO_RM) == {"a": expected}


def test_the_policy_can_vouch_for_such_a_line_and_for_no_other_call(tmp_path):
    policy, registered = NO_RM | {"not_calls": ["tool_*"]}, {"event": "tool_registered", "tool": "rm"}
    assert "not_calls" in rows_of(log(tmp_path, registered), NO_RM)["a"]["duties"]["d"]["remedy"]
    assert findings(log(tmp_path, registered, {"tool": "look"}), policy) == {"a": "done"}
    assert findings(log(tmp_path, registered, {"event": "tool_call", "tool": "rm"}), policy) == {"a": "skipped"}


@pytest.mark.parametrize(
    ("first", "second", "expected", "calls"),
    [
        (["read", "edit", "test"], ["think", "edit", "submit"], "unknown", 6),
        (["test", "edit"], ["test", "submit"], "unknown", 4),
        (["test", "edit"], ["test", "edit"], "skipped", 2),
        (["test", "edit"], ["test", "edit", "test"], "done", 3),
    ],
)
def test_equal_lines_with_no_times_are_copies_only_if_their_files_are(tmp_path, first, second, expected, calls):
    for name, tools in (("1.jsonl", first), ("2.jsonl", second)):
        log(tmp_path, *({"tool": tool} for tool in tools), name=name)
    assert findings(tmp_path, TEST_LAST) == {"a": expected}
    assert sum(logwitness.audit_traces(tmp_path).tools.values()) == calls


@pytest.mark.parametrize(
    ("results", "expected"),
    [([{}], "unknown"), ([{}, {}], "done"), ([{"tool_name": "test"}], "done"), ([{"tool_name": "edit"}], "unknown")],
)
def test_a_result_with_no_id_may_be_that_of_any_parallel_call_that_lacks_one(tmp_path, results, expected):
    calls = [{"function": {"name": tool, "arguments": {}}} for tool in ("test", "edit")]
    trace = [{"role": "assistant", "tool_calls": calls}, *({"role": "tool", "content": "fine", **r} for r in results)]
    assert findings(write(tmp_path / "t.json", trace), TEST_PASSED) == {"t": expected}


@pytest.mark.parametrize(
    ("outer", "inner", "expected"), [(2, 0, "unknown"), (0, 2, "unknown"), (2, 2, "skipped"), (0, 0, "done")]
)
def test_a_call_that_two_spans_tell_succeeded_only_if_neither_failed(tmp_path, outer, inner, expected):
    trace = otlp(span(1, 1, 4, "test", status=outer), span(2, 1, 4, parent=1), span(3, 2, 3, "test", 2, status=inner))
    assert list(findings(write(tmp_path / "t.json", trace), TEST_PASSED).values()) == [expected]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (("use_mcp_tool", {"server_name": "s", "tool_name": "write", "arguments": {"path": "a"}}), "unknown"),
        (("parallel", {"tool_uses": [{"recipient_name": "functions.write", "parameters": {"path": "a"}}]}), "unknown"),
        (("batch", {"invocations": [{"name": "write", "arguments": '{"path": "a"}'}]}), "unknown"),
        (("use_mcp_tool", {"tool_name": "think", "arguments": {}}), "done"),
        (("call_tool", {"tool_name": "write"}), "unknown"),
        (("run", {"calls": '[{"tool_slug": "write", "arguments_json": "{}"}]'}), "unknown"),
        (("add_label", {"name": "write"}), "done"),
    ],
)
def test_a_call_may_wrap_a_call_of_another_tool(tmp_path, call, expected):
    assert findings(write(tmp_path / "t.json", chat(call, "look", "write")), LOOK_FIRST) == {"t": expected}


def test_the_policy_can_vouch_that_a_tool_runs_no_other(tmp_path):
    path = write(tmp_path / "t.json", chat(("dry_run", {"tool": "rm", "args": {"path": "a"}})))
    assert [findings(path, NO_RM | {"not_calls": names})["t"] for names in (["other"], ["dry_*"])] == [
        "unknown",
        "done",
    ]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([{"event": "tool_result", "result": "fine", "ok": True}], "done"),
        ([{"event": "tool_error", "message": "no"}], "skipped"),
        ([{"event": "approved", "ok": True}], "unknown"),
        ([{"event": "tool_error", "tool": "test"}], "skipped"),
        ([{"status": "running", "tool": "test"}, {"status": "failed", "tool": "test"}], "skipped"),
    ],
)
@pytest.mark.parametrize("key", ["call_id", "toolCallId"])
def test_later_lines_with_a_call_s_id_tell_its_outcome(tmp_path, lines, expected, key):
    lines = [{"event": "tool_call", "tool": "test", "args": {}}, *lines]
    assert findings(log(tmp_path, *({key: "1", **line} for line in lines)), TEST_PASSED) == {"a": expected}


@pytest.mark.parametrize(
    "rest",
    [
        [start("write", call_id="2"), {"event": "tool_result", "call_id": "1"}],
        [{"tool": "look", "call_id": "1", "output": "half"}, start("write", call_id="2"), end("look", call_id="1")],
    ],
)
def test_a_call_lasts_until_the_last_line_with_its_id(tmp_path, rest):
    assert findings(log(tmp_path, start("look", call_id="1"), *rest, end("write", call_id="2"))) == {"a": "unknown"}


UNIT_PASSED = {"duties": {"d": {"requires": {"tool": "test", "args": {"suite": "unit"}, "ok": True}}}}
TWO_SUITES = [
    *(start("test", args={"suite": "unit"}), end("test", ok=False)),
    *(start("test", args={"suite": "smoke"}), end("test", ok=True)),
]


@pytest.mark.parametrize(
    ("policy", "events", "expected"),
    [
        (UNIT_PASSED, TWO_SUITES, {"skipped", "unknown"}),
        (TEST_LAST, [start("test"), start("edit"), end("edit"), end("test")], {"unknown"}),
        (LOOK_FIRST, [start("look"), start("write"), end("write"), end("look")], {"unknown"}),
    ],
)
def test_losing_a_half_from_a_sealed_log_clears_nobody(tmp_path, policy, events, expected):
    sealed = io.StringIO()
    processors = [Sealer(), structlog.processors.JSONRenderer()]
    logger = structlog.wrap_logger(structlog.WriteLogger(sealed), processors=processors)
    with turn(logger, episode="a", role="coder"):
        for event in events:
            logger.info(**event)
    lines = [json.loads(line) for line in sealed.getvalue().splitlines()]
    found = {
        findings(write(tmp_path / "t.jsonl", *left), policy)["a"]
        for lost in (0, 1, 2)
        for left in itertools.combinations(lines, len(lines) - lost)
    }
    assert found == expected


@pytest.mark.parametrize("says", [{"status": "error"}, {"event": "tool_error"}])
def test_a_line_that_says_error_against_its_result_s_flag_leaves_success_unknown(tmp_path, says):
    assert findings(log(tmp_path, {"tool": "test", "result": {"ok": True}, **says}), TEST_PASSED) == {"a": "unknown"}
