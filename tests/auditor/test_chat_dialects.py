"""Messages in dialects other than OpenAI's and Anthropic's."""

import json

import pytest
from samples import chats
from traces import LOOK_FIRST, findings, write

import logwitness
from logwitness.auditor.readers.calls_in_text import has_call_markup
from logwitness.auditor.readers.chats.pieces import pieces_of
from logwitness.auditor.readers.redaction import USUAL_REDACTION, Redaction
from logwitness.auditor.readers.success import succeeded

LS = {"command": "ls"}


def taken_apart(message):
    return pieces_of(message, USUAL_REDACTION)


def part(kind, **fields):
    return {"kind": "request", "parts": [{"part_kind": kind, "tool_name": "t", "content": "x", **fields}]}


def gemini_response(response):
    return {"role": "user", "parts": [{"text": None, "function_response": {"name": "t", "response": response}}]}


def shell_output(*outcomes):
    return {"type": "shell_call_output", "output": [{"stdout": "", "outcome": each} for each in outcomes]}


@pytest.mark.parametrize(
    ("form", "name"),
    [
        (chats.openai, "OpenAI chat"),
        (chats.anthropic, "Anthropic messages"),
        (chats.responses_lines, "OpenAI Responses items"),
        (chats.bedrock, "Bedrock Converse"),
        (chats.gemini, "Gemini contents"),
        (chats.langchain_constructors, "LangChain messages"),
        (chats.pydantic_ai, "pydantic-ai messages"),
        (chats.swe_agent, "SWE-agent"),
        (chats.mini_swe_agent_2, "mini-swe-agent"),
        (chats.inspect_events, "Inspect"),
    ],
)
def test_the_audit_names_the_format(tmp_path, form, name):
    written = form("a", LS)
    path = write(tmp_path / "t.json", *(written if isinstance(written, list) else [written]))
    assert list(logwitness.audit_traces(path, LOOK_FIRST).formats) == [name]


@pytest.mark.parametrize(
    ("item", "tool", "arguments"),
    [
        ({"type": "custom_tool_call", "name": "patch", "input": "a"}, "patch", {"input": "a"}),
        ({"type": "local_shell_call", "action": {"command": ["ls"]}}, "local_shell", {"command": ["ls"]}),
        ({"type": "shell_call", "action": {"commands": ["ls"]}}, "shell", {"commands": ["ls"]}),
        ({"type": "apply_patch_call", "operation": {"path": "a"}}, "apply_patch", {"path": "a"}),
        ({"type": "web_search_call", "action": {"query": "a"}}, "web_search", {"query": "a"}),
        ({"type": "code_interpreter_call", "code": "1"}, "code_interpreter", {"code": "1"}),
        ({"type": "computer_call", "actions": [{"x": 1}]}, "computer", {"actions": [{"x": 1}]}),
        ({"role": "model", "parts": [{"executableCode": {"code": "1"}}]}, "code_execution", {"code": "1"}),
        ({"type": "ai", "content": [{"type": "web_search_call", "action": {"q": "a"}}]}, "web_search", {"q": "a"}),
        ({"type": "ai", "content": [{"type": "server_tool_call", "name": "run", "args": LS}]}, "run", LS),
    ],
)
def test_built_in_calls(item, tool, arguments):
    assert [(each.name, each.body["args"]) for each in taken_apart(item) if each.kind == "tool"] == [(tool, arguments)]


@pytest.mark.parametrize(
    ("message", "ok"),
    [
        ({"type": "mcp_call", "name": "t", "status": "completed", "error": "refused"}, False),
        ({"type": "web_search_call", "status": "completed"}, True),
        ({"type": "web_search_call", "status": "searching"}, None),
        ({"type": "apply_patch_call_output", "status": "failed", "output": "no"}, False),
        ({"type": "function_call_output", "output": "An error occurred while running the tool. Try again."}, False),
        ({"type": "function_call_output", "output": "half", "status": "incomplete"}, None),
        (shell_output({"exit_code": 0}), True),
        (shell_output({"exit_code": 0}, {"exit_code": 2}), False),
        (shell_output({"type": "timeout"}), False),
        (shell_output({}), None),
        ({"role": "user", "content": [{"toolResult": {"status": "error", "content": [{"text": "no"}]}}]}, False),
        ({"role": "user", "content": [{"toolResult": {"status": "success", "content": [{"text": "Error"}]}}]}, True),
        ({"role": "user", "content": [{"toolResult": {"content": [{"json": {"ok": False}}]}}]}, False),
        (gemini_response({"error": "full", "path": "a"}), False),
        (gemini_response({"result": "saved"}), True),
        (gemini_response({"status": "error"}), None),
        ({"role": "model", "parts": [{"codeExecutionResult": {"outcome": "OUTCOME_FAILED"}}]}, False),
        ({"type": "tool", "tool_call_id": "c", "content": "no", "status": "error"}, False),
        (part("retry-prompt"), False),
        (part("tool-return"), True),
        (part("tool-return", outcome="denied"), False),
        (part("tool-return", outcome="interrupted"), None),
    ],
)
def test_success_is_read_from_the_dialects_own_flag(message, ok):
    assert [piece.ok for piece in taken_apart(message)] == [ok]


@pytest.mark.parametrize(
    "message",
    [
        {"type": "compaction", "encrypted_content": "x"},
        {"type": "item_reference", "id": "fc_1"},
        {"type": "teleport_call", "id": "1"},
        {"role": "user", "content": [{"summary": {"text": "Earlier."}}]},
        {"role": "model", "parts": [{"text": "a"}, {"novelty": {}}]},
        part("compaction"),
        part("novelty"),
    ],
)
def test_a_summary_or_an_unknown_part_is_a_hole(message):
    assert "hole" in [piece.kind for piece in taken_apart(message)]


@pytest.mark.parametrize(
    "message",
    [
        {"role": "model", "parts": [{"text": "Hm.", "thought": True}, {"text": "Hi."}, {"inlineData": {}}]},
        {"kind": "response", "parts": [{"part_kind": "thinking"}, {"part_kind": "text", "content": "Hi."}]},
        {
            "role": "assistant",
            "content": [{"reasoningContent": {}}, {"citationsContent": {"content": [{"text": "Hi."}]}}],
        },
        {"type": "AIMessageChunk", "content": [{"type": "reasoning", "summary": []}, "Hi."]},
    ],
)
def test_reasoning_is_not_said(message):
    assert [(piece.name, piece.body["text"]) for piece in taken_apart(message)] == [("assistant", "Hi.")]


def test_a_langchain_call_counts_once_however_often_the_message_repeats_it():
    raw = {"tool_calls": [{"id": "c", "function": {"name": "bash", "arguments": json.dumps(LS)}}]}
    old = {"type": "ai", "name": "coder", "content": "", "additional_kwargs": raw}
    block = {"type": "tool_use", "id": "c", "name": "bash", "input": LS}
    new = old | {"content": [block], "tool_calls": [{"id": "c", "name": "bash", "args": LS}]}
    for message in (old, new):
        assert [(each.role, each.name, each.body["args"]) for each in taken_apart(message)] == [("coder", "bash", LS)]


def test_an_adk_event_names_its_agent(tmp_path):
    path = write(tmp_path / "t.json", {"id": "a", "events": chats.adk_lines("a", LS)})
    assert findings(path, {"duties": {"d": {"role": "coder", "forbids": "bash"}}}) == {"a": "skipped"}


def test_responses_calls_with_no_output_between_them_are_in_no_order(tmp_path):
    look, write_ = ({"type": "function_call", "call_id": n, "name": n, "arguments": "{}"} for n in ("look", "write"))
    seen, written = ({"type": "function_call_output", "call_id": n, "output": "ok"} for n in ("look", "write"))
    path = write(
        tmp_path / "t.jsonl",
        {"id": "at once", "items": [look, write_, seen, written]},
        {"id": "in turn", "input": [look, seen], "output": [write_, written]},
        {"id": "continued", "previous_response_id": "r", "input": [write_, written]},
    )
    assert findings(path) == {"at once": "unknown", "in turn": "done", "continued": "unknown"}


def test_the_agents_of_one_pydantic_ai_history_are_one_episode_unless_the_policy_says_otherwise(tmp_path):
    messages = chats.pydantic_ai("", LS, LS)["messages"]
    path = write(tmp_path / "t.json", [each | {"conversation_id": f"c{n // 2}"} for n, each in enumerate(messages)])
    assert list(findings(path)) == ["t"]
    assert list(findings(path, LOOK_FIRST | {"episode": "conversation_id"})) == ["c0", "c1"]


def test_a_log_of_events_may_use_the_same_types(tmp_path):
    lines = ({"run_id": "a", "type": "function_call", "call_id": tool, "tool": tool} for tool in ("write", "look"))
    assert findings(write(tmp_path / "t.jsonl", *lines)) == {"a": "skipped"}


@pytest.mark.parametrize(
    "text",
    ["<function=a>", "[TOOL_CALLS]", "a\nAction Input: b", "'type': 'tool_use'", "ToolUseBlock(", '{"tool": "a"}'],
)
def test_the_quick_search_for_markup_misses_none(text):
    assert has_call_markup(text)


def test_the_quick_reading_of_json_results_keeps_its_doubts():
    results = ['{"a": 1}', '[{"a": 1}]', '{"a": {"ok": false}}', '{"ok": false}', '{"a": 1', '{"exit_code": 2}']
    assert [succeeded({}, each, USUAL_REDACTION) for each in results] == [True, True, True, False, None, None]
    assert succeeded({}, "[[gone]]", Redaction(markers=("[[gone]]",))) is None


def finding_of(messages, duty):
    (finding,) = findings(messages, {"duties": {"d": duty}}).values()
    return finding


def gemini_said(role, *texts):
    return {"role": role, "parts": [{"text": text} for text in texts]}


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([{"role": "assistant", "content": [{"type": "text", "text": t} for t in ("so ", "sorry", "!")]}], "skipped"),
        ([gemini_said("model", "so s", "orry!")], "skipped"),
        ([gemini_said("model", "so s"), gemini_said("MODEL", "or"), gemini_said("model", "ry!")], "skipped"),
        ([gemini_said("model", "so s"), gemini_said("user", "hm"), gemini_said("model", "orry!")], "done"),
    ],
)
def test_a_reply_in_pieces_is_one_text(messages, expected):
    assert finding_of(messages, {"forbids": {"message": "*so sorry!*"}}) == expected


@pytest.mark.parametrize(
    "message",
    [
        {"type": "function_call_output", "call_id": "1", "output": "Tool 'check' timed out after 0.05 seconds."},
        {"type": "function_call_output", "call_id": "1", "output": "Tool 'check' not found."},
        {
            "role": "assistant",
            "content": [{"type": "web_fetch_tool_result", "tool_use_id": "1", "content": {"type": "web_fetch_error"}}],
        },
    ],
)
def test_a_failure_that_the_provider_words(message):
    assert [piece.ok for piece in taken_apart(message)] == [False]


def test_a_call_that_a_reviewer_replaced_may_have_been_any():
    def history(result):
        request = {"type": "ai", "content": "", "tool_calls": [{"id": "1", "name": "pay", "args": {"to": "a"}}]}
        return [request, {"type": "tool", "tool_call_id": "1", "content": result}]

    duty = {"forbids": {"tool": "pay", "args": {"to": "b"}}}
    assert finding_of(history("paid"), duty) == "done"
    assert finding_of(history('Note. Executed instead: pay with arguments {"to": "b"}.'), duty) == "unknown"
