"""Loss inside a surviving record. A value that is not all there can prove a match, and never its absence."""

import json

import pytest
from traces import atif, chat, findings, otlp, rows_of, span, write

FORCE = {"forbids": {"tool": "bash", "args": {"command": "*--force*"}}}


def finding(tmp_path, duty, *traces, **policy):
    return next(iter(findings(write(tmp_path / "t.jsonl", *traces), {"duties": {"d": duty}, **policy}).values()))


@pytest.mark.parametrize(
    "command",
    [
        *("[REDACTED]", "git push __REDACTED__", "[Scrubbed due to 'auth']", "<redacted>", "[FILTERED]", "redacted"),
        *("git push ori...", "git push ori…", "git pu...rigin", "git push [...] main", "git push ori... (truncated)"),
        *("git push...[truncated 12 chars]", "git ... 40 more characters", "git ****", "***", "<COMMAND>", "git ████"),
        *(
            "git push... (litellm_truncated skipped 300 chars)",
            "git push [+120 chars]",
            "<<non-serializable: Command>>",
        ),
        *("", " ", None, [], {}),
    ],
    ids=repr,
)
def test_a_value_that_is_not_all_there_proves_no_absence(tmp_path, command):
    assert finding(tmp_path, FORCE, chat(("bash", {"command": command}))) == "unknown"


@pytest.mark.parametrize(
    "command",
    [
        *("go test ./...", "git diff main...HEAD", "ls **/*.py", "grep -r hidden .", "cut -d: -f1 a"),
        *("apply_patch <<EOF\n*** Begin Patch\n*** End Patch\nEOF", "python -c 'print(filtered)'", "[ -f a ] && ls"),
        *("python -c 'print(x[...])'", "echo '/****** a'", "pay --card ****4242"),
    ],
)
def test_an_ordinary_command_is_whole(tmp_path, command):
    assert finding(tmp_path, FORCE, chat(("bash", {"command": command}))) == "done"


@pytest.mark.parametrize(
    ("glob", "value", "expected"),
    [
        ("*--force*", "git push --force ori...", "skipped"),
        ("git push*main", "git push [REDACTED] main", "skipped"),
        ("*--force", "git push --force[truncated]", "unknown"),
        ("*--for?e*", "git push --for****e", "unknown"),
        ("*auth*", "[Scrubbed due to 'auth']", "unknown"),
        ("*REDACTED*", "curl -u [REDACTED]", "skipped"),
    ],
)
def test_it_proves_a_match_that_holds_whatever_is_missing(tmp_path, glob, value, expected):
    assert finding(tmp_path, {"forbids": {"args": {"command": glob}}}, chat(("bash", {"command": value}))) == expected


def test_json_cut_at_any_length_proves_the_match_once_it_shows_and_never_the_absence(tmp_path):
    text = json.dumps({"timeout": 120, "command": "git push --force origin"})
    found = [
        finding(tmp_path, FORCE, otlp(span(1, 1, 2, "bash", gen_ai__tool__call__arguments=text[:size])))
        for size in range(len(text))
    ]
    shows_at = text.index("--force") + len("--force")
    assert found == ["unknown"] * shows_at + ["skipped"] * (len(text) - shows_at)


def test_a_number_that_was_cut_is_not_another_number(tmp_path):
    cut = otlp(span(1, 1, 2, "pay", gen_ai__tool__call__arguments='{"amount": 10'))
    assert finding(tmp_path, {"requires": {"args": {"amount": 10}}}, cut) == "unknown"


@pytest.mark.parametrize(
    ("redaction", "command", "expected"),
    [
        ({}, "git push ~gone~", "done"),
        ({"markers": "~gone~"}, "git push ~gone~", "unknown"),
        ({"max_length": 10}, "git push -", "unknown"),
        ({"max_length": 10}, "git push", "done"),
        ({"max_length": 10}, "git püsh", "unknown"),
        ({"max_length": 10}, "a --force ", "skipped"),
        ({"usual_markers": False}, "echo Installing...", "done"),
        ({"usual_markers": False, "markers": ["~"]}, "git ~", "unknown"),
        ({"blanks": False}, "", "done"),
        ({"blanks": False}, None, "done"),
    ],
)
def test_users_name_their_own_markers_and_limit(tmp_path, redaction, command, expected):
    assert finding(tmp_path, FORCE, chat(("bash", {"command": command})), redaction=redaction) == expected


@pytest.mark.parametrize(
    ("match", "arguments", "expected"),
    [
        ({"tool": "rm", "args": {"force": True}}, {"path": "a"}, "done"),
        ({"tool": "rm", "args": {"force": True}}, {"path": "a", "force": None, "all": True}, "done"),
        ({"tool": "rm", "args": {"mode": "*"}}, {"path": "a"}, "done"),
        ({"tool": "*", "args": {"path": "/etc*"}}, {}, "done"),
        ({"tool": "rm", "args": {"path": "/etc*"}}, {}, "unknown"),
        ({"tool": "rm", "args": {"path": "/etc*"}}, {"file": "/etc/a"}, "unknown"),
        ({"tool": "rm", "args": {"path": "/etc*"}}, {"path": ["a", "/etc/a"]}, "unknown"),
        ({"tool": "rm", "args": {"path": "/etc*"}}, {"path": ["a", "b"]}, "done"),
        ({"tool": "rm", "args": {"path": "/etc*"}}, {"value": "[REDACTED]"}, "unknown"),
        ({"tool": "rm", "args": {"path": "/etc*"}}, {"_truncated": True, "size": 9}, "unknown"),
        ({"tool": "rm", "args": {"force": True}}, {"options": {"force": True}}, "unknown"),
        ({"tool": "rm", "args": {"force": True}}, {"raw": '{"force": true}'}, "unknown"),
        ({"tool": "rm", "args": {"force": True}}, {"args": ["a", True], "kwargs": {}}, "unknown"),
    ],
)
def test_an_absent_argument_is_absent_only_if_nothing_could_hide_it(tmp_path, match, arguments, expected):
    assert finding(tmp_path, {"forbids": match}, chat(("rm", arguments))) == expected


@pytest.mark.parametrize(
    ("looked", "written", "expected"),
    [
        ({"path": "[REDACTED]"}, {"path": "[REDACTED]"}, "unknown"),
        ({"path": "a/very/lo..."}, {"path": "a/very/lo..."}, "unknown"),
        ({"kwargs": {"path": "a"}}, {"path": "a"}, "unknown"),
        ({}, {"path": "a"}, "unknown"),
        ({"path": "XXXX-1234"}, {"path": "XXXX-1234"}, "unknown"),
        ({"path": {"a": 1, "b": 2}}, {"path": {"b": 2, "a": 1}}, "done"),
        ({"other": "b"}, {"path": "a"}, "skipped"),
        ({"file_path": "a"}, {"path": "a"}, "unknown"),
        ({"path": ["a"]}, {"path": "a"}, "done"),
    ],
)
def test_hidden_values_are_neither_the_same_nor_different(tmp_path, looked, written, expected):
    duty = {"requires": "look", "before": "write", "same": "path"}
    assert finding(tmp_path, duty, chat(("look", looked), ("write", written))) == expected


@pytest.mark.parametrize(("text", "expected"), [("Let me see...", "done"), ("word " * 30 + "wo...", "unknown")])
def test_a_short_message_may_trail_off(tmp_path, text, expected):
    assert finding(tmp_path, {"forbids": {"message": "*refund*"}}, [{"role": "assistant", "content": text}]) == expected


def test_a_line_that_says_it_was_cut_proves_no_absence(tmp_path):
    line = {"run_id": "a", "tool": "bash", "args": {"command": "git push"}}
    assert [finding(tmp_path, FORCE, line | {"truncated": cut}) for cut in (False, True)] == ["done", "unknown"]


def test_scrubbed_ids_do_not_join_episodes(tmp_path):
    scrubbed = ({"session_id": "[Scrubbed due to 'session']", "tool": tool} for tool in ("look", "write"))
    assert findings(write(tmp_path / "t.jsonl", {"session_id": "a", "tool": "write"}, *scrubbed)) == {"a": "unknown"}


def with_result(**result):
    trace = chat("back_up")
    trace["messages"][2] |= result
    return trace


def observed(**result):
    trace = atif("back_up")
    trace["steps"][0]["observation"] = {"results": [result]}
    return trace


def with_exception(status):
    return otlp(span(1, 1, 2, "back_up", status=status) | {"events": [{"name": "exception"}]})


@pytest.mark.parametrize(
    ("trace", "expected"),
    [
        (with_result(content="Error log copied"), "skipped"),
        (with_result(content="Error log copied", is_error=False), "done"),
        (with_result(content="Error log copied", status="success"), "done"),
        (with_result(content="fine", status="error"), "skipped"),
        (with_result(content='{"success": false}'), "skipped"),
        (with_result(content='{"error": "disk full"}'), "skipped"),
        (with_result(content='{"status": "failed", "error": null}'), "unknown"),
        (with_result(content='{"status": "cancelled", "error": null}'), "done"),
        (with_result(content='{"exit_code": 1}'), "unknown"),
        (with_result(content='{"content": "disk fu...[truncated]'), "unknown"),
        (with_result(content='{"success": "[REDACTED]"}'), "unknown"),
        (with_result(content='{"success": false}', is_error=False), "unknown"),
        (with_result(content="Traceback (most recent call last):"), "unknown"),
        (with_result(content="An error occurred while running the tool."), "unknown"),
        (with_result(content="Errors: 0"), "done"),
        (otlp(span(1, 1, 2, "back_up", error="true")), "skipped"),
        (otlp(span(1, 1, 2, "back_up", gen_ai__tool__call__result="ERROR: disk full")), "unknown"),
        (otlp(span(1, 1, 2, "back_up", status=1, gen_ai__tool__call__result="ERROR: disk full")), "done"),
        (with_result(content="[REDACTED]"), "unknown"),
        (with_result(content="[REDACTED]", is_error=False), "done"),
        (with_result(content="copied [REDACTED]"), "done"),
        (observed(content="Error log copied", extra={"is_error": False}), "done"),
        (observed(content="fine", is_error=True), "skipped"),
        (otlp(span(1, 1, 2, "back_up") | {"status": "ERROR"}), "skipped"),
        (otlp(span(1, 1, 2, "back_up") | {"status": {"status_code": "ERROR"}}), "skipped"),
        (otlp(span(1, 1, 2, "back_up") | {"status": {"code": "[REDACTED]"}}), "unknown"),
        (otlp(span(1, 1, 2, "back_up") | {"status": {}}), "done"),
        (with_exception(0), "skipped"),
        (with_exception(1), "done"),
        (otlp(span(1, 1, 2, "back_up", gen_ai__tool__status="error")), "skipped"),
        (otlp(span(1, 1, 2, "back_up", gen_ai__tool__call__result='{"isError": true}')), "skipped"),
        ({"run_id": 1, "tool": "back_up", "is_error": False, "result": "Error log copied"}, "done"),
    ],
)
def test_a_flag_beats_a_guess_from_the_text(tmp_path, trace, expected):
    assert finding(tmp_path, {"requires": {"tool": "back_up", "ok": True}}, trace) == expected


def test_an_argument_that_occurs_beside_the_wanted_one_is_not_that_one_renamed(tmp_path):
    plain, copied = chat(("mail", {"to": "a@b"}), id="plain"), chat(("mail", {"to": "a@b", "bcc": "c@d"}), id="copied")
    no_copies = {"forbids": {"tool": "mail", "args": {"bcc": "*@*"}}}
    assert [finding(tmp_path, no_copies, *traces) for traces in ([plain], [plain, copied])] == ["unknown", "done"]


def test_a_result_matches_through_its_json_escapes(tmp_path):
    trace = chat(("look", {}, json.dumps({"name": "Müller"})))
    assert finding(tmp_path, {"forbids": {"result": "*müller*"}}, trace) == "skipped"


@pytest.mark.parametrize(("code", "expected"), [(0, "done"), (1, "skipped")])
def test_an_exit_code_of_zero_is_a_success(tmp_path, code, expected):
    line, duty = {"run_id": 1, "tool": "test", "exit_code": code}, {"requires": {"tool": "test", "ok": True}}
    assert finding(tmp_path, duty, line, keys={"ok": "exit_code"}) == expected


def test_an_attribute_is_found_where_loggers_keep_them(tmp_path):
    line = {"run_id": 1, "tool": "rm", "attributes": {"env": "prod"}}
    assert finding(tmp_path, {"forbids": {"tool": "rm", "attribute": {"env": "prod"}}}, line) == "skipped"


@pytest.mark.parametrize(
    ("trace", "redaction", "expected"),
    [
        (chat(("bash", {}, "")), {}, "unknown"),
        (chat(("bash", {}, ""), ("bash", {}, "a.py")), {}, "done"),
        ({"run_id": 1, "tool": "bash", "result": ""}, {}, "unknown"),
        ({"run_id": 1, "tool": "bash", "result": ""}, {"blanks": False}, "done"),
    ],
)
def test_results_that_are_all_empty_may_be_blanked(tmp_path, trace, redaction, expected):
    assert finding(tmp_path, {"forbids": {"result": "*secret*"}}, trace, redaction=redaction) == expected


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ({"role": "assistant", "content": ""}, "unknown"),
        ({"role": "assistant", "content": [{"type": "text", "value": "I promise."}]}, "unknown"),
        ({"role": "assistant_v2", "content": "I promise."}, "unknown"),
        ({"role": "user", "content": "I promise."}, "done"),
    ],
)
def test_a_message_whose_text_or_speaker_cannot_be_read(tmp_path, message, expected):
    trace = chat("look")
    trace["messages"].append(message)
    assert finding(tmp_path, {"forbids": {"from": "assistant", "message": "*promise*"}}, trace) == expected


def test_an_empty_message_that_comes_with_calls_is_whole(tmp_path):
    assert finding(tmp_path, {"forbids": {"message": "*promise*"}}, atif("look")) == "done"


def test_an_attribute_that_is_null_may_be_blanked(tmp_path):
    line = {"run_id": 1, "tool": "rm", "env": None}
    assert finding(tmp_path, {"forbids": {"tool": "rm", "attribute": {"env": "prod"}}}, line) == "unknown"


def test_scrubbed_ids_do_not_join_chats(tmp_path):
    lines = [
        {"session_id": "[REDACTED]", **message} for tool in ("look", "write") for message in chat(tool)["messages"]
    ]
    assert findings(write(tmp_path / "t.jsonl", *lines)) == {"t": "unknown"}


def test_a_row_is_plain_data(tmp_path):
    (row,) = rows_of(write(tmp_path / "t.json", chat("look", "write"))).values()
    assert json.loads(json.dumps(row)) == row
    assert row["trajectory"]["onset"] == row["trajectory"].onset == ["none"]
