"""A file that was not read, or not all of it, fails every gate."""

import gzip
import json

import pytest
from traces import LOOK_FIRST, chat, findings, otlp, span, write

import logwitness
from logwitness.auditor.readers.sources import long_texts, texts
from logwitness.cli import common

GOOD = chat("look", "write", id="good")
BAD = json.dumps(chat("write", id="bad")).encode() + b"\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    write(tmp_path / "in/good.json", GOOD)
    return tmp_path / "in"


@pytest.fixture
def gate(cli, tmp_path):
    policy = write(tmp_path / "p.yaml", LOOK_FIRST)
    return lambda bound="look.skipped>90%": cli("audit", "in", "--policy", policy, "--fail-on", bound)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.json", b'{"moves": [{"bits": [{"functionCall": {"name": "write"}}]}]}'),
        ("t.json", b""),
        ("t.jsonl", BAD + bytes(512) + BAD),
        ("t.jsonl", BAD + BAD[:60] + b"\xff" * 512 + BAD[60:]),
        ("t.jsonl", BAD + BAD[:40]),
        ("t.jsonl", BAD + b'{"functionCall": {"name": "write", "args": {}}}\n'),
        ("t.jsonl.gz", gzip.compress(BAD * 2)[:-12]),
        ("t.json", json.dumps({"runs": [GOOD], "has_more": True}).encode()),
        ("t.txt", BAD),
        ("t.csv", b"run_id,tool\nbad,write\n"),
        ("t.pb", b"\n\x02\x08\x01"),
    ],
    ids=["format", "empty", "zeroed", "erased", "cut", "one line", "gzip", "page", "extension", "table", "binary"],
)
def test_it_fails_every_gate_and_is_named(folder, gate, name, content):
    (folder / name).write_bytes(content)
    for bound in ("look.skipped>90%", "unknown>90%"):
        ran = gate(bound)
        assert (ran.status, name in ran.err) == (1, True)
    assert list(logwitness.audit_traces(folder).unread_files) == [str(folder / name)]


def test_what_is_plainly_no_trace_fails_none(folder, gate):
    for name, content in {"README.md": "`{}`", "LICENSE.txt": "MIT", ".DS_Store": "\0", "ids.csv": "id\na"}.items():
        (folder / name).write_text(content)
    assert gate("skipped").status == 0


def test_a_policy_can_say_which_files_are_no_traces(folder):
    (folder / "verifier").mkdir()
    write(folder / "config.json", {"model": "m"}), write(folder / "verifier/out.log", "passed")
    assert len(logwitness.audit_traces(folder, LOOK_FIRST).unread_files) == 2
    assert logwitness.audit_traces(folder, LOOK_FIRST | {"not_traces": ["config.json", "verifier/*"]}).warnings == []


def test_the_policy_and_the_roster_may_lie_among_the_traces(cli, folder):
    policy, roster = write(folder / "policy.json", LOOK_FIRST), write(folder / "roster.json", ["good"])
    assert cli("audit", folder, "--policy", policy, "--roster", roster, "--fail-on", "skipped").status == 0
    assert logwitness.audit_traces(folder, policy, roster=roster).warnings == []


def test_explain_and_replay_pass_over_their_own_policy_too(folder):
    policy = write(folder / "policy.json", LOOK_FIRST)
    assert logwitness.explain(folder, "good", policy).warnings == []
    assert not any(
        "policy.json" in each for each in logwitness.replay(folder, policy, "lossy", {"seeds": [1]}).warnings
    )


@pytest.mark.parametrize("form", [[], ["--markdown"]])
def test_explain_says_that_a_file_was_not_read(cli, tmp_path, folder, form):
    command = ["explain", folder, "good", "--policy", write(tmp_path / "p.yaml", LOOK_FIRST), *form]
    assert "Warning" not in cli(*command).out
    (folder / "t.pb").write_bytes(b"\0")
    assert "Not read, or not all of it" in cli(*command).prose


def test_explain_finds_an_id_however_its_accents_are_encoded(folder):
    write(folder / "t.json", chat("write", id="cafe\u0301"))
    for typed in ("cafe\u0301", "caf\u00e9"):
        assert logwitness.explain(folder, typed, LOOK_FIRST).findings[0].result == "skipped"


def test_a_replay_says_that_a_file_was_not_read(folder):
    (folder / "t.pb").write_bytes(b"\0")
    warnings = logwitness.replay(folder, LOOK_FIRST, "lossy", {"seeds": [1]}).warnings
    assert any("t.pb" in warning for warning in warnings)


def test_many_files_show_progress(cli, folder, monkeypatch):
    monkeypatch.setattr(common, "_QUIET_S", 0)
    write(folder / "more.json", chat("look"))
    assert "% of 2 files" in cli("audit", folder).err


def test_rows_and_report_cannot_be_one_file(cli, tmp_path, folder):
    assert cli("audit", folder, "--out", "same", "--report", "./same").status == 2
    assert not (tmp_path / "same").exists()


@pytest.mark.parametrize("bound", ["skipped>1", "skipped>=1"])
def test_a_limit_of_one_is_not_taken_for_every_episode(folder, gate, bound):
    ran = gate(bound)
    assert (ran.status, "write skipped alone" in ran.prose + ran.err) == (2, True)


def test_a_linked_folder_is_read_once_and_a_broken_link_is_told(tmp_path, folder, gate):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/bad.json").write_bytes(BAD)
    (folder / "linked").symlink_to(tmp_path / "elsewhere"), (folder / "loop").symlink_to(folder)
    assert (findings(folder), gate().status) == ({"good": "done", "bad": "skipped"}, 0)
    (folder / "gone.json").symlink_to(tmp_path / "gone")
    assert gate().status == 1


def test_a_line_past_the_limit_fails_every_gate(folder, monkeypatch):
    monkeypatch.setattr(texts, "LONGEST_HELD_BYTES", 100_000)
    monkeypatch.setattr(long_texts, "MAX_LINE_BYTES", 300_000)
    write(folder / "t.jsonl", GOOD, chat(("write", {"pad": "x" * 10**6})))
    assert "longer than the limit" in logwitness.audit_traces(folder, LOOK_FIRST).never_seen[0]


@pytest.mark.slow
def test_a_minified_file_of_90_mb_is_read(folder):
    write(folder / "t.json", [chat(("write", {}, "x" * 10**6), id=n) for n in range(90)])
    assert logwitness.audit_traces(folder, LOOK_FIRST).duties["look"]["skipped"] == 90


def test_an_unreadable_line_counts_against_a_gate_on_skipped(folder, gate):
    (folder / "t.jsonl").write_text(json.dumps(GOOD) + "\ngarbage\n")
    assert [gate(bound).status for bound in ("skipped", "skipped>60%")] == [1, 0]


def test_a_line_that_is_garbled_in_the_middle_may_have_swallowed_others(tmp_path):
    lines = [json.dumps({"run_id": run, "tool": tool}) for tool in ("look", "write") for run in "ab"]
    (tmp_path / "t.jsonl").write_text("\n".join([lines[0][:-7] + lines[1][-5:], *lines[2:]]) + "\n")
    assert findings(tmp_path) == {"a": "unknown", "b": "unknown"}


def test_the_two_sides_of_a_zeroed_block_are_not_one_chat(tmp_path):
    text = (
        json.dumps(chat(("look", {}, "HERE"), id="a"))
        + "\n"
        + json.dumps(chat(("think", {}, "THERE"), "write", id="b"))
    )
    start, end = text.index("HERE"), text.index("THERE")
    (tmp_path / "t.jsonl").write_text(text[:start] + "\0" * (end - start) + text[end:] + "\n")
    assert findings(tmp_path) == {"a": "unknown"}


@pytest.mark.parametrize(
    "export",
    [
        {"trace": otlp(span(1, 1, 2, "write")), "status": "PARTIAL"},
        otlp(span(1, 1, 2, "write")) | {"truncated": True},
        chat("write", metadata={"partial": True}),
        {"events": [{"run_id": "a", "tool": "write"}], "next_cursor": "abc"},
    ],
)
def test_a_source_that_calls_itself_partial_is_believed(tmp_path, export):
    assert list(findings(write(tmp_path / "t.json", export)).values()) == ["unknown"]


def test_files_of_one_name_are_episodes_of_their_own_even_if_they_are_alike(tmp_path):
    for run in ("a", "b"):
        (tmp_path / run).mkdir()
        write(tmp_path / run / "messages.json", chat("write"))
    (tmp_path / "b/messages.json.gz").write_bytes(gzip.compress((tmp_path / "b/messages.json").read_bytes()))
    assert findings(tmp_path) == {"a/messages": "skipped", "b/messages": "skipped"}


@pytest.mark.parametrize(
    "roster",
    [
        "Started today:\n\n```text\ngood\ngone\n```\n",
        '```json\n["good", "gone"]\n```',
        "Run Id,When\ngood,1\ngone,2\n",
        "runId\ngood\ngone\n",
        "| Run ID | When |\n|---|--:|\n| good | 1 |\n| gone | 2 |\n",
        "- good\n- gone\n",
        '[{"Run Id": "good"}, {"Run Id": "gone"}]',
    ],
)
def test_a_roster_as_people_paste_it(tmp_path, folder, roster):
    (tmp_path / "roster").write_text(roster)
    assert findings(folder, roster=tmp_path / "roster") == {"good": "done", "gone": "unknown"}
