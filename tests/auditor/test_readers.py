import base64
import gzip
import json

import pytest
from helpers import paths_in, replaced
from traces import LOOK_FIRST, atif, chat, findings, otlp, rows_of, span, write

import logwitness
from logwitness.auditor.policy.settings import load_policy
from logwitness.auditor.readers.sources import long_texts, texts
from logwitness.auditor.traces import grouping

CHATS = [chat("look", "write", id="good"), chat("write", "look", id="bad"), chat("look", id="idle")]
EXPECTED = {"good": "done", "bad": "skipped", "idle": "not_applicable"}
LINES = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in CHATS)
PRETTY = json.dumps(CHATS, indent=2, ensure_ascii=False)
EVENTS = [
    {"episode": e, "tool": tool, "time": n}
    for n, (e, tool) in enumerate(zip("abab", ["look", "write", "write", "look"], strict=True))
]


@pytest.mark.parametrize(
    "saved",
    [
        LINES.encode(),
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.encode("cp1252"),
        f"\n\n{LINES}".replace("\n", "\r\n\r\n").encode(),
        LINES.replace("\n", "\r").encode(),
        LINES.replace("ß", "\\ud83d").encode(),
        gzip.compress(LINES.encode()),
        PRETTY.encode(),
        PRETTY.encode("utf-16"),
        json.dumps(CHATS).encode(),
        json.dumps({"runs": CHATS}).encode(),
        ("[\n" + ",\n".join(LINES.splitlines()) + "\n]").encode(),
        "".join(json.dumps(each, indent=1) for each in CHATS).encode(),
        (LINES + LINES).encode(),
        f"```json\n// exported\n{LINES}```\n".replace("}\n", "},\n", 1).encode(),
        f"```json\n// exported\n{PRETTY}\n```\n".encode(),
    ],
    ids=range(17),
)
def test_however_it_was_saved_it_is_the_same_audit(tmp_path, saved):
    (tmp_path / "traces.txt").write_bytes(saved)
    assert findings(tmp_path / "traces.txt") == EXPECTED
    assert logwitness.audit_traces(tmp_path / "traces.txt").damage.count == 0


def test_ollama_anthropic_and_a_message_to_a_line(tmp_path):
    ollama = [
        {"role": "assistant", "content": "", "tool_calls": [{"function": {"name": "write", "arguments": {"n": 1}}}]},
        {"role": "tool", "tool_name": "write", "content": "ok"},
    ]
    anthropic = [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "write", "input": {"n": 1}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "ok"}]},
    ]
    write(tmp_path / "ollama.json", ollama), write(tmp_path / "anthropic.json", anthropic)
    write(tmp_path / "lines.jsonl", *ollama)
    policy = {"duties": {"d": {"requires": {"tool": "write", "args": {"n": 1}, "ok": True}}}}
    assert findings(tmp_path, policy) == dict.fromkeys(["anthropic", "lines", "ollama"], "done")
    assert logwitness.audit_traces(tmp_path).with_holes == 0


def test_different_runs_with_one_id_are_kept_apart(tmp_path):
    path = write(tmp_path / "t.jsonl", chat("look", id="x"), chat("write", id="x"))
    assert findings(path) == {"x": "not_applicable", "x#2": "skipped"}


def test_every_spelling_of_a_span_is_the_same_span(tmp_path):
    spans = [span(0xA1, 0, 9), span(0xB2, 1, 2, "look", 0xA1, status=2), span(0xC3, 3, 4, "write", 0xA1)]
    ids = ("traceId", "spanId", "parentSpanId")
    coded = [s | {key: base64.b64encode(bytes.fromhex(s[key])).decode() for key in ids} for s in spans]
    coded[1]["status"] = {"code": "STATUS_CODE_ERROR"}
    jaeger = [
        {
            "traceID": "1",
            "spanID": s["spanId"],
            "operationName": s["name"],
            "references": [{"refType": "CHILD_OF", "spanID": s["parentSpanId"]}] * bool(s["parentSpanId"]),
            "startTime": int(s["startTimeUnixNano"]) // 1000,
            "duration": (s["endTimeUnixNano"] - int(s["startTimeUnixNano"])) // 1000,
            "tags": [{"key": a["key"], "value": a["value"]["stringValue"]} for a in s["attributes"]]
            + [{"key": "error", "value": s["status"]["code"] == 2}],
        }
        for s in spans
    ]
    forms = [
        [otlp(*spans)],
        [otlp(s | {key: s[key].upper() for key in ids}) for s in reversed(spans)],
        [[otlp(*coded)]],
        [{"batches": [{"instrumentationLibrarySpans": [{"spans": spans}]}]}],
        [{"data": [{"traceID": "1", "spans": jaeger}]}],
    ]
    rows = [rows_of(write(tmp_path / f"{n}.json", *form)) for n, form in enumerate(forms)]
    assert rows[0][f"{1:032x}"]["trajectory"].onset == [1]
    assert all(each == rows[0] for each in [*rows, rows_of(tmp_path)])


def test_traces_join_into_a_conversation_by_an_attribute_that_only_some_spans_have(tmp_path):
    first = otlp(span(1, 0, 3, chat__id="c"), span(2, 1, 2, "look", 1))
    second = otlp(span(3, 4, 7, trace=2, chat__id="c"), span(4, 5, 6, "write", 3, trace=2))
    path = write(tmp_path / "t.json", first, second, otlp(span(5, 8, 9, "write", trace=3)))
    assert findings(path, LOOK_FIRST | {"episode": "chat.id"}) == {"c": "done", f"{3:032x}": "unknown"}


def test_atif_follows_its_references_once(tmp_path):
    main = atif("delegate", continued_trajectory_ref="b.json")
    main["steps"][0]["observation"] = {"results": [{"subagent_trajectory_ref": [{"trajectory_path": "a.json"}]}]}
    continued = atif("delegate", "write")
    continued["steps"][0]["is_copied_context"] = True
    write(tmp_path / "a.json", atif("look", session_id="sub")), write(tmp_path / "b.json", continued)
    write(tmp_path / "main.json", main)
    for paths in (tmp_path, tmp_path / "main.json"):
        assert findings(paths) == {"s": "done"}
        assert logwitness.audit_traces(paths).tools == {"delegate": 1, "look": 1, "write": 1}
    (tmp_path / "a.json").unlink()
    assert findings(tmp_path) == {"s": "unknown"}


def test_atif_never_reads_outside_its_folder(tmp_path):
    write(tmp_path / "outside.json", atif("secret"))
    (tmp_path / "in").mkdir()
    summary = logwitness.audit_traces(
        write(tmp_path / "in/t.json", atif("a", continued_trajectory_ref="../outside.json"))
    )
    assert (summary.tools, summary.with_holes) == ({"a": 1}, 1)


def test_a_log_of_one_s_own_is_read_through_a_mapping(tmp_path):
    def event(tool, at):
        return {"ctx": {"job": 7}, "who": "bot", "action": tool, "at": at}

    write(tmp_path / "a.log", event("write", "2026-01-31T10:00:01+01:00"))
    write(tmp_path / "b.log", event("look", 1769850000000))
    with pytest.raises(logwitness.InputError, match=r"its keys: ctx, who, action and at(.|\n)*name its keys"):
        logwitness.audit_traces(tmp_path, LOOK_FIRST)
    keys = {"episode": "ctx.job", "role": "who", "tool": "action", "time": "at"}
    assert findings(tmp_path, LOOK_FIRST | {"keys": keys}) == {"7": "done"}


@pytest.mark.parametrize("text", [LINES, PRETTY, json.dumps(CHATS)], ids=["lines", "pretty", "one line"])
def test_a_file_cut_anywhere_keeps_its_whole_episodes_and_blames_nobody_falsely(tmp_path, text):
    data, path = text.encode(), tmp_path / "t.json"
    for size in range(data.index(b'"bad"'), len(data) - 3, 7):
        path.write_bytes(data[:size])
        found = findings(path)
        assert found["good"] == "done"
        assert all(finding in (EXPECTED[name], "unknown") for name, finding in found.items())
        assert logwitness.audit_traces(path).damage.count == (
            not data[:size].endswith((b'"}]}', b"\n")) or text != LINES
        )


def test_a_cut_gzip_file_keeps_what_came_before(tmp_path):
    many = [chat("look", "write", ("pad", {"n": hash((n, 1))}), id=n) for n in range(300)]
    packed = gzip.compress(write(tmp_path / "t.jsonl", *many).read_bytes())
    (tmp_path / "t.gz").write_bytes(packed[: len(packed) // 2])
    summary = logwitness.audit_traces(tmp_path / "t.gz", LOOK_FIRST)
    assert 100 < summary.duties["look"]["done"] < 200
    assert any("compressed file is cut off" in example for example in summary.damage.examples)


def test_a_bad_line_among_whole_chats_costs_only_its_own(tmp_path):
    good, bad, idle = LINES.splitlines()
    (tmp_path / "t.jsonl").write_text(
        f"{good}\nnot json\n{good[:20].replace('good', 'torn')}{bad}\n{idle}\n", encoding="utf-8"
    )
    assert findings(tmp_path) == EXPECTED
    assert [e.split(": ")[0][-9:] for e in logwitness.audit_traces(tmp_path).damage.examples] == [
        "t.jsonl:2",
        "t.jsonl:3",
    ]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", {"a": "done", "b": "skipped"}),
        ("garbage", {"a": "unknown", "b": "unknown"}),
        ('{"tool": "look"}', {"a": "unknown", "b": "unknown"}),
        ('{"episode": "b", "tool": "lo', {"a": "done", "b": "unknown"}),
        ('{"episode": "b", "tool": "look", "time": "01/02/2026"}', {"a": "done", "b": "unknown"}),
        ('{"episode": "b", "deep": ' + "[" * 300 + "]" * 300 + "}", {"a": "unknown", "b": "unknown"}),
    ],
    ids=["none", "garbage", "no episode", "torn", "ambiguous time", "too deep"],
)
def test_a_bad_line_in_an_event_log_is_a_sign_of_loss_for_whom_it_may_concern(tmp_path, line, expected):
    path = write(tmp_path / "t.jsonl", *EVENTS)
    path.write_text(f"{line}\n{path.read_text()}")
    assert findings(path) == expected
    assert logwitness.audit_traces(path).damage.count == bool(line)


def test_a_span_without_its_times_costs_only_its_trace(tmp_path):
    broken = span(2, 1, 2, "look")
    del broken["endTimeUnixNano"]
    path = write(tmp_path / "t.json", otlp(broken, span(3, 3, 4, "write"), span(4, 3, 4, "write", trace=2)))
    assert list(findings(path).values()) == ["unknown", "skipped"]


def test_a_line_past_the_limit_is_skipped_and_told(tmp_path, monkeypatch):
    monkeypatch.setattr(texts, "LONGEST_HELD_BYTES", 100_000)
    monkeypatch.setattr(long_texts, "MAX_LINE_BYTES", 300_000)
    summary = logwitness.audit_traces(write(tmp_path / "t.jsonl", CHATS[0], chat(("x", {"n": "x" * 10**6})), CHATS[1]))
    assert summary.episodes == 2
    assert "longer than the limit" in summary.damage.examples[0]


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", b'{"hello": 1}', b"[]", b"\x89PNG\0\0", b"[" * 100_000])
def test_an_unknown_format_is_no_all_clear(cli, tmp_path, content):
    (tmp_path / "t.json").write_bytes(content)
    ran = cli("audit", "t.json", "--policy", "coding")
    assert (ran.status, ran.out) == (2, "")
    assert ran.err.startswith("t.json: ")


def test_spilling_to_disk_changes_nothing(tmp_path, monkeypatch):
    write(tmp_path / "a.jsonl", *EVENTS), write(tmp_path / "b.jsonl", *CHATS)
    held = rows_of(tmp_path)
    monkeypatch.setattr(grouping, "_BUFFERED_RECORDS", 1)
    assert list(rows_of(tmp_path).items()) == list(held.items())


@pytest.mark.slow
def test_any_value_anywhere_in_a_trace_is_read_or_reported(tmp_path):
    event = {
        "episode": "e",
        "tool": "look",
        "time": 1,
        "args": {},
        "logwitness.seal": {"by": "a:1", "seq": 2, "prev": ["x"]},
    }
    flat = {
        "id": 1,
        "episode": 1,
        "role": "r",
        "kind": "tool",
        "name": "look",
        "body": {"args": {}, "text": "", "attributes": {}},
    }
    samples = [
        chat("look"),
        otlp(span(1, 0, 3, "look", 2, gen_ai__tool__call__arguments="{}")),
        atif("look"),
        event,
        flat,
    ]
    details = {"tool": "look", "args": {"a": 1}, "result": "*", "attribute": {"a": 1}}
    policy = load_policy({"duties": {"d": {"requires": details, "before": "*", "same": "a"}}})
    read = 0
    for sample in samples:
        for path in list(paths_in(sample))[1:]:
            for odd in (None, True, -1, 1e300, "", "x", [], [[]], [{}], {}, {"x": None}):
                write(tmp_path / "t.jsonl", sample, replaced(sample, path, odd))
                read += len(rows_of(tmp_path / "t.jsonl", policy))
    assert read > 500


def event(tool, **more):
    return {"run_id": 12, "tool": tool, **more}


@pytest.mark.parametrize(
    ("files", "finding"),
    [
        ([[{"run_id": 12, "event": "ask", "messages": CHATS[0]["messages"]}, event("look"), event("write")]], "done"),
        ([[event("look", event_id=1, ts=1)], [event("write", event_id=1, ts=2)]], "done"),
        ([[event("write", ts=1), event("look", ts=1), event("write", ts=1)]], "skipped"),
        ([[event("write")], [{"tool": "look"}]], "unknown"),
        ([[{"session_id": 12, **m} for m in chat(tool)["messages"]] for tool in ("look", "write")], "done"),
    ],
    ids=["an event that quotes a chat", "ids that restart", "one second", "a file with no episodes", "a rotated chat"],
)
def test_logs_as_they_really_come(tmp_path, files, finding):
    for number, lines in enumerate(files):
        write(tmp_path / f"{number}.jsonl", *lines)
    assert findings(tmp_path) == {"12": finding}


def test_a_line_cut_inside_its_id_may_be_anybody_s(tmp_path):
    path = write(tmp_path / "t.jsonl", event("write"))
    path.write_text('{"tool": "look", "run_id": 1\n' + path.read_text())
    assert findings(path) == {"12": "unknown"}


def test_a_continuation_without_its_head_and_a_result_without_its_call_are_signs_of_loss(tmp_path):
    continued, headless = atif("think", "write"), atif("think", "write")
    continued["steps"][0]["is_copied_context"] = True
    headless["steps"][0] |= {"tool_calls": [], "observation": {"results": [{"source_call_id": "c1"}]}}
    assert [findings(write(tmp_path / "t.json", each))["s"] for each in (continued, headless)] == ["unknown"] * 2


def test_a_trace_that_lost_its_root_may_belong_to_any_conversation(tmp_path):
    path = write(
        tmp_path / "t.json", otlp(span(2, 1, 2, "look", parent=1), span(3, 4, 5, "write", trace=2, chat__id="c"))
    )
    assert findings(path, LOOK_FIRST | {"episode": "chat.id"})["c"] == "unknown"


@pytest.mark.parametrize("chat_comes", ["first", "last"])
def test_a_torn_line_in_a_file_of_two_formats_may_have_been_of_either(tmp_path, chat_comes):
    lines = [json.dumps(otlp(span(2, 3, 4, "write"))), json.dumps(otlp(span(1, 1, 2, "look")))[:10]]
    lines.insert(0 if chat_comes == "first" else 2, json.dumps(CHATS[0]))
    (tmp_path / "t.jsonl").write_text("\n".join(lines) + "\n")
    assert findings(tmp_path) == {"good": "done", f"{1:032x}": "unknown"}


@pytest.mark.parametrize("key", ["run_id", "ctx.job"])
def test_a_line_cut_anywhere_and_joined_to_the_next_blames_nobody_falsely(tmp_path, key):
    def line(episode, tool):
        named = {"run_id": episode} if key == "run_id" else {"ctx": {"job": episode}}
        return json.dumps(named | {"tool": tool})

    policy, torn = LOOK_FIRST | {"keys": {"episode": key}}, line("run-17", "look")
    for size in range(1, len(torn)):
        lines = [line("run-15", "look"), torn[:size] + line("run-16", "look"), line("run-17", "write")]
        (tmp_path / "t.jsonl").write_text("\n".join(lines) + "\n")
        assert findings(tmp_path, policy)["run-17"] == "unknown", size


def test_messages_out_of_a_torn_chat_are_not_judged_as_a_whole_one(tmp_path):
    path = write(tmp_path / "t.jsonl", *({"session_id": "a", **message} for message in chat("look")["messages"]))
    messages = [json.dumps(message) for message in chat("write")["messages"]]
    path.write_text(path.read_text() + '{"id": "b", "messages": [' + ", ".join(messages)[:-5] + "\n")
    found = findings(path, {"duties": {"look": {"requires": "look"}}})
    assert (found.pop("a"), set(found.values())) == ("done", {"unknown"})


def test_a_roster_is_a_list_or_a_file_and_never_its_letters_or_its_compressed_bytes(tmp_path):
    traces, roster = write(tmp_path / "t.jsonl", *CHATS), tmp_path / "roster.txt"
    roster.write_bytes("good\nbad\n".encode("utf-8-sig") + "idle\ngone\n".encode("utf-8-sig"))
    for given in ([*EXPECTED, "gone"], roster, str(roster)):
        assert findings(traces, roster=given) == EXPECTED | {"gone": "unknown"}
    roster.write_bytes(gzip.compress(b"good\n", mtime=1))
    with pytest.raises(logwitness.InputError, match="is not text"):
        findings(traces, roster=roster)
    with pytest.raises(logwitness.InputError, match="cannot be read"):
        findings(traces, roster="absent.txt")
