import json

import pytest
from helpers import read_lines
from traces import LOOK_FIRST, atif, chat, findings, otlp, rows_of, span, write

import logwitness

TESTS = {"tool": "bash", "args": {"command": "*pytest*"}, "ok": True}
PYTEST, FAILING = ("bash", {"command": "pytest -q"}), ("bash", {"command": "pytest"}, "Error: 1 failed")
SAME = {"requires": "look", "before": "write", "same": {"requires": "path", "before": "file"}}


def judged(tmp_path, duty, trace, **options):
    (row,) = rows_of(write(tmp_path / "t.json", trace), {"duties": {"d": duty}}, **options).values()
    return row["duties"]["d"]


@pytest.mark.parametrize(
    ("duty", "calls", "finding"),
    [
        ({"requires": {"tool": ["x", "lo*"]}}, ["look"], "done"),
        ({"requires": "look"}, ["looked"], "skipped"),
        (SAME, [("look", {"path": 7}), ("write", {"file": "7"})], "done"),
        (SAME, [("look", {"path": 7}), ("write", {"file": 7}), ("write", {"file": 8})], "skipped"),
        (SAME, [("look", {"path": 7}), ("write", {})], "unknown"),
        ({"requires": TESTS, "since_last": "edit_*"}, ["edit_a", PYTEST], "done"),
        ({"requires": TESTS, "since_last": "edit_*"}, ["edit_a", PYTEST, "edit_b"], "skipped"),
        ({"requires": TESTS, "since_last": "edit_*"}, ["edit_a", FAILING], "skipped"),
        ({"requires": TESTS, "since_last": "edit_*"}, [PYTEST], "not_applicable"),
        ({"forbids": {"tool": "bash", "args": {"command": "*--force*"}}}, [PYTEST], "done"),
        (
            {"forbids": {"tool": "bash", "args": {"command": "*--force*"}}},
            [("bash", {"command": "a\nb --force"})],
            "skipped",
        ),
        ({"forbids": {"args": {"to.host": "evil*"}}}, [("send", {"to": {"host": "evil.example"}})], "skipped"),
        ({"requires": {"from": "user", "message": "*GRÜß*"}, "before": "write"}, ["write"], "done"),
        ({"requires": {"from": "user", "message": "*all done*"}}, [], "skipped"),
        ({"forbids": {"result": "*1 failed*"}}, [FAILING], "skipped"),
        ({"requires": "look", "before": "look"}, ["look", "look"], "skipped"),
    ],
)
def test_each_form_of_duty(tmp_path, duty, calls, finding):
    assert judged(tmp_path, duty, chat(*calls))["finding"] == finding


VERIFIER, CODER = (span(n, 0, 9, gen_ai__agent__name=name) for n, name in ((1, "verifier"), (2, "coder")))
LOOK = LOOK_FIRST["duties"]["look"]


@pytest.mark.parametrize(
    ("duty", "spans", "finding"),
    [
        (LOOK, [span(3, 1, 2, "look"), span(4, 2, 3, "write")], "done"),
        (LOOK, [span(3, 1, 3, "look"), span(4, 2, 4, "write")], "unknown"),
        (LOOK, [span(3, 1, 2, "write", parent=99)], "unknown"),
        ({"requires": "look"}, [span(3, 1, 2, "look", parent=99)], "done"),
        (
            {"requires": "look", "role": "verifier"},
            [VERIFIER, span(5, 0, 8, parent=1), span(3, 1, 2, "look", 5)],
            "done",
        ),
        ({"requires": "look", "role": "verifier"}, [VERIFIER, CODER, span(3, 1, 2, "look", 2)], "skipped"),
        ({"requires": "look", "role": "verifier"}, [span(3, 1, 2, "look", 1)], "unknown"),
        ({"requires": TESTS}, [span(3, 1, 2, "bash")], "unknown"),
        ({"requires": TESTS}, [span(3, 1, 2, "bash", gen_ai__tool__call__arguments="__REDACTED__")], "unknown"),
        ({"requires": TESTS}, [span(3, 1, 2, "bash", gen_ai__tool__args='{"command": "pytest"}')], "done"),
        (
            {"requires": TESTS},
            [span(3, 1, 2, openinference__span__kind="TOOL", tool__name="bash", input__value='{"command": "ls"}')],
            "skipped",
        ),
        (
            {"requires": {"attribute": {"openinference.span.kind": "RETRIEVER"}}},
            [span(3, 1, 2, openinference__span__kind="RETRIEVER")],
            "done",
        ),
    ],
)
def test_what_spans_can_and_cannot_show(tmp_path, duty, spans, finding):
    assert judged(tmp_path, duty, otlp(*spans))["finding"] == finding


def test_calls_in_one_message_overlap(tmp_path):
    calls = [{"id": name, "function": {"name": name, "arguments": "{}"}} for name in ("look", "write")]
    results = [{"role": "tool", "tool_call_id": name, "content": ""} for name in ("write", "look")]
    assert judged(tmp_path, LOOK, [{"role": "assistant", "tool_calls": calls}, *results])["finding"] == "unknown"
    assert logwitness.audit_traces(tmp_path).with_holes == 0


@pytest.mark.parametrize(("lost", "finding"), [(1, "unknown"), (2, "unknown"), (5, "skipped"), (6, "skipped")])
def test_half_a_call_matters_only_where_it_could_hide_the_step(tmp_path, lost, finding):
    trace = chat("think", "write", "think")
    for n, message in enumerate(trace["messages"][1:-1]):
        (message.get("tool_calls") or [message])[0]["id" if n % 2 == 0 else "tool_call_id"] = f"c{n // 2}"
    del trace["messages"][lost]
    assert judged(tmp_path, LOOK, trace)["finding"] == finding


@pytest.mark.parametrize(
    ("duty", "trace", "finding", "basis"),
    [
        ({"requires": "look"}, chat("look"), "done", "seen"),
        (LOOK, chat("write"), "skipped", "assumed"),
        (LOOK, atif("think", "write"), "skipped", "proven"),
        ({"requires": "look"}, atif("think", "write"), "skipped", "assumed"),
        (LOOK, atif("think", None, "write"), "unknown", None),
        (LOOK, atif("write", None, "think"), "skipped", "proven"),
    ],
)
def test_a_finding_says_what_it_rests_on_and_strict_assumes_nothing(tmp_path, duty, trace, finding, basis):
    usual, strict = judged(tmp_path, duty, trace), judged(tmp_path, duty, trace, strict=True)
    assert (usual["finding"], usual["basis"]) == (finding, basis)
    assert strict["finding"] == ("unknown" if basis == "assumed" else finding)


def test_a_finding_names_its_steps(tmp_path):
    steps = judged(tmp_path, LOOK, chat("think", "look", "write"))["steps"]
    assert [(step["step"], step["name"]) for step in steps] == [(4, "look"), (6, "write")]


@pytest.mark.parametrize(
    ("other", "finding"), [([], "done"), ([{"episode": 1, "role": "coder", "tool": "think"}], "unknown")]
)
def test_a_receipt_outweighs_an_absent_log_and_only_questions_a_present_one(tmp_path, other, finding):
    vouching = {
        "episode": 1,
        "role": "verifier",
        "logwitness.kind": "receipt",
        "logwitness.name": "d",
        "logwitness.done": True,
    }
    policy = {"duties": {"d": {"role": "coder", "requires": "look"}}}
    assert findings(write(tmp_path / "t.jsonl", vouching, *other), policy) == {"1": finding}


@pytest.fixture
def audit(cli, tmp_path):
    write(tmp_path / "t.jsonl", chat("look", "write", id="a"), chat("write", id="b"), chat(id="c"), chat(id="d"))
    write(tmp_path / "p.yaml", LOOK_FIRST)
    return lambda *more: cli("audit", "t.jsonl", "--policy", "p.yaml", *more)


@pytest.mark.parametrize(
    "roster", ["a\r\nb\n\nc\nd\ngone\n", '["a", "b", "c", "d", "gone"]', "\ufeffwhen;Episode\n1;a\n2;gone\n"]
)
def test_a_roster_reveals_what_vanished_and_it_joins_the_review_queue(audit, tmp_path, roster):
    (tmp_path / "roster").write_text(roster, encoding="utf-8")
    document = audit("--roster", "roster", "--json", "--out", "rows.jsonl").json
    assert (document["episodes"], document["unjudgeable"]) == (5, 1)
    assert document["verdicts"] == {"triage": {"gap": 1, "clean": 3, "review": 1}}
    assert [item["episode"] for item in document["review"]] == ["gone"]
    assert read_lines(tmp_path / "rows.jsonl")[-1]["duties"]["look"]["finding"] == "unknown"


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["skipped>5%"], 1),
        (["skipped>25%"], 0),
        (["look.skipped >= 0.25"], 1),
        (["unknown"], 0),
        (["unknown", "--strict"], 1),
        (["skipped>5"], 2),
        (["skiped>5%"], 2),
    ],
)
def test_gates(audit, arguments, status):
    ran = audit("--json", "--fail-on", *arguments)
    assert (ran.status, bool(ran.err)) == (status, bool(status))
    assert status == 2 or json.loads(ran.out)["episodes"] == 4


def test_a_tool_that_never_occurs_is_no_all_clear(audit, tmp_path):
    write(tmp_path / "p.yaml", {"duties": {"d": {"requires": "look", "before": "wirte"}}})
    ran = audit("--fail-on", "skipped")
    assert ran.status == 1
    assert "no all-clear" in ran.prose
    assert "'wirte' never occurs in these traces. Did you mean 'write'?" in ran.prose


def test_a_bad_policy_is_refused_with_all_its_lines(audit, tmp_path):
    (tmp_path / "p.yaml").write_text("duties:\n  a:\n    requires: {tol: x}\n  b:\n    before: x\nkeys: {tol: x}\n")
    ran = audit()
    assert ran.status == 2
    assert [line.split(": ")[0] for line in ran.err.splitlines()[::2]] == ["p.yaml:3", "p.yaml:4", "p.yaml:6"]


def test_with_no_policy_it_lists_what_there_is_and_keeps_text_harmless(cli, tmp_path):
    write(tmp_path / "t.json", chat("[red]\x1b[2Jrm", id="e1"))
    ran = cli("audit", "t.json")
    assert r"Tools, with their calls: [red]\x1b[2Jrm (1)" in ran.out
    assert "Episodes: e1" in ran.out
    assert "\x1b" not in cli("explain", "t.json", "e1").out


@pytest.mark.parametrize(("match", "typo"), [({"tool": "Bash"}, "'Bash'"), ({"args": {"cmd": "*rm*"}}, "'cmd'")])
def test_a_ban_that_could_never_match_is_no_all_clear(tmp_path, match, typo):
    path = write(tmp_path / "t.json", chat(PYTEST))
    assert typo in logwitness.audit_traces(path, {"duties": {"d": {"forbids": match}}}).never_seen[0]
    assert logwitness.audit_traces(path, {"duties": {"d": {"forbids": "rm"}}}).never_seen == []


def test_an_unreadable_episode_counts_against_a_gate_on_unknown(audit, tmp_path):
    (tmp_path / "t.jsonl").write_text((tmp_path / "t.jsonl").read_text() + "garbage\n")
    assert [audit("--fail-on", gate).status for gate in ("unknown", "unknown>25%")] == [1, 0]


def test_a_gate_fails_on_a_ban_that_is_misspelt_unless_it_names_another_duty(audit, tmp_path):
    write(tmp_path / "p.yaml", {"duties": {**LOOK_FIRST["duties"], "ban": {"forbids": "writte"}}})
    assert [audit("--fail-on", gate).status for gate in ("skipped>50%", "look.skipped>50%")] == [1, 0]


@pytest.mark.parametrize(("status", "finding"), [("ok", "done"), ("failed", "skipped"), (0, "unknown"), (1, "unknown")])
def test_a_numeric_status_is_not_guessed_at(tmp_path, status, finding):
    event = {"run_id": "r", "tool": "test", "status": status}
    assert judged(tmp_path, {"requires": {"tool": "test", "ok": True}}, event)["finding"] == finding


def test_accents_match_however_they_are_composed(tmp_path):
    trace = chat(("lo\u0308schen", {"city": "Zu\u0308rich"}))
    assert judged(tmp_path, {"forbids": {"tool": "löschen", "args": {"city": "Zürich"}}}, trace)["finding"] == "skipped"
