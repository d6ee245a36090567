"""A call that is still under way has not come before another, however its lines are ordered."""

import pytest
from traces import findings, write

import logwitness


def asks(*names):
    calls = [{"id": name, "type": "function", "function": {"name": name, "arguments": "{}"}} for name in names]
    return {"role": "assistant", "tool_calls": calls}


def answers(name):
    return {"role": "tool", "tool_call_id": name, "content": "ok"}


def event(tool, **fields):
    return {"run_id": "a", "tool": tool, **fields}


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([asks("look"), answers("look"), asks("write"), answers("write")], "done"),
        ([asks("look", "think"), answers("think"), answers("look"), asks("write"), answers("write")], "done"),
        ([asks("look"), asks("write"), answers("look"), answers("write")], "unknown"),
        ([asks("look"), asks("write"), answers("write"), answers("look")], "unknown"),
        ([asks("write"), asks("look"), answers("look"), answers("write")], "unknown"),
        ([asks("write"), answers("write"), asks("look"), answers("look")], "skipped"),
        ([asks("look"), asks("write"), answers("write")], "unknown"),
        ([asks("look"), answers("look"), asks("write")], "done"),
    ],
)
def test_a_chat_s_call_lasts_until_its_result(messages, expected):
    assert findings({"id": "a", "messages": messages}) == {"a": expected}


@pytest.mark.parametrize(
    ("look", "write_", "expected"),
    [
        ({"ts": 100, "end_time": 101}, {"ts": 101}, "done"),
        ({"ts": 100, "end_time": 105}, {"ts": 101}, "unknown"),
        ({"ts": 100}, {"ts": 105, "started_at": "1970-01-01T00:01:39Z"}, "unknown"),
        ({"ts": 100, "end_time": "soon"}, {"ts": 101}, "unknown"),
        ({"ts": 100, "end_time": None}, {"ts": 101}, "unknown"),
        ({"ts": 100}, {"ts": 101, "start_time": "12:00:05"}, "unknown"),
        ({"ts": 100, "start_time": None}, {"ts": 101, "end_time": None}, "done"),
        ({"ts": 4, "start_time": 2}, {"ts": 15, "start_time": 0}, "unknown"),
        ({"ts": 102, "start_time": 90, "end_time": 91}, {"ts": 101}, "unknown"),
    ],
)
def test_a_line_s_own_start_and_end_make_its_call_longer(tmp_path, look, write_, expected):
    lines = sorted([event("look", **look), event("write", **write_)], key=lambda line: line["ts"])
    assert findings(write(tmp_path / "t.jsonl", *lines)) == {"a": expected}


@pytest.mark.parametrize(
    ("look", "write_", "expected"),
    [
        ((0, 5), (5, 9), "done"),
        ((0, 6), (5, 9), "unknown"),
        ((20, 25), (5, 9), "unknown"),
        ((0, None), (5, 9), "unknown"),
    ],
)
def test_starts_and_ends_can_put_the_order_of_lines_with_no_time_in_doubt(look, write_, expected):
    calls = [("look", *look), ("think", 1, 2), ("write", *write_)]
    assert findings([event(tool, start_time=start, end_time=end) for tool, start, end in calls]) == {"a": expected}


@pytest.mark.parametrize(
    ("start", "end"),
    [
        *(({key: "tool_start"}, {key: "tool_end"}) for key in ("msg", "message", "state", "kind", "action")),
        ({"event": "tool_call", "input": {"path": "a"}}, {"event": "tool_result", "output": "ok"}),
        ({"event": "tool_call", "args": {"path": "a"}}, {"event": "tool_result", "args": {"path": "a"}}),
    ],
)
def test_a_start_and_an_end_are_one_call_under_any_usual_key(start, end):
    look, write_ = [event("look", **start), event("look", **end)], [event("write", **start), event("write", **end)]
    assert findings([*look, *write_]) == {"a": "done"}
    assert findings([look[0], *write_, look[1]]) == {"a": "unknown"}


@pytest.mark.parametrize("tools", [("look", "write"), ("write", "look")])
def test_a_line_with_the_same_time_overlaps_a_call_that_took_time(tools):
    assert findings([event(tools[0], ts=100, end_time=105), event(tools[1], ts=100)]) == {"a": "unknown"}


def test_events_in_memory_are_in_the_order_of_their_list():
    assert findings([event("look"), event("write")]) == {"a": "done"}
    assert findings([event("write"), event("look")]) == {"a": "skipped"}
    against_the_clock = [event("write", ts=100.5), event("look", ts=100)]
    with pytest.raises(AssertionError, match="clock steps back"):
        logwitness.audit_traces(against_the_clock, {"duties": {"d": {"requires": "look", "before": "write"}}}).fail_on()
