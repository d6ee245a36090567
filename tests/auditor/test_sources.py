"""However the values are packed, wrapped or split, the audit is that of the plain file."""

import gzip
import json
import random
import re
import sys
import tracemalloc

import msgspec
import pytest
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from traces import LOOK_FIRST, atif, chat, findings, otlp, rows_of, span, write

import logwitness
from logwitness.auditor import collecting
from logwitness.auditor.readers.sources import extents, texts
from logwitness.auditor.traces import grouping
from logwitness.base.pool import Pool

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

EVENTS = [
    {"run_id": "a", "tool": "look", "args": {"note": "é" * 90}},
    {"run_id": "a", "tool": "write"},
    {"run_id": "b", "tool": "write"},
]
TRUTH = {"a": "done", "b": "skipped"}


def docker(text, is_last, stream="stdout"):
    return (
        json.dumps({"log": text + ("\n" if is_last else ""), "stream": stream, "time": "2026-01-01T00:00:00Z"}) + "\n"
    )


def cri(text, is_last, stream="stdout"):
    return f"2026-01-01T00:00:00.5Z {stream} {'F' if is_last else 'P'} {text}\n"


def printed(wrap, lines, width=50):
    return [wrap(line[at : at + width], at + width >= len(line)) for line in lines for at in range(0, len(line), width)]


@pytest.mark.parametrize("wrap", [docker, cri])
class TestContainerLogs:
    def test_split_lines_are_joined_past_what_the_other_stream_prints(self, tmp_path, wrap):
        lines = printed(wrap, map(json.dumps, EVENTS))
        lines.insert(2, wrap("Listening on port 80", True, "stderr"))
        (tmp_path / "t.log").write_text("".join(lines))
        assert findings(tmp_path) == TRUTH
        assert list(logwitness.audit_traces(tmp_path).formats) == [
            f"JSON Lines events in a {'Docker' if wrap is docker else 'CRI'} log"
        ]

    def test_a_document_of_many_lines(self, tmp_path, wrap):
        lines = ["Starting", *json.dumps([each | {"ts": at} for at, each in enumerate(EVENTS)], indent=1).splitlines()]
        (tmp_path / "t.log").write_text("".join(printed(wrap, lines)))
        assert findings(tmp_path) == TRUTH

    def test_plain_text_that_speaks_of_a_tool_is_a_doubt(self, tmp_path, wrap):
        (tmp_path / "t.log").write_text("".join(printed(wrap, ["calling look for b", *map(json.dumps, EVENTS)])))
        assert findings(tmp_path)["b"] == "unknown"

    def test_a_line_torn_anywhere_accuses_nobody_and_clears_nobody(self, tmp_path, wrap):
        lines = printed(wrap, map(json.dumps, EVENTS), width=200)
        for place, line in enumerate(lines):
            for size in range(1, len(line) - 1, 7):
                (tmp_path / "t.log").write_text("".join([*lines[:place], line[:size] + "\n", *lines[place + 1 :]]))
                found = findings(tmp_path)
                assert all(found[name] in (TRUTH[name], "unknown") for name in found), (place, size)


def request(*tools):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    with provider.get_tracer("test").start_as_current_span("invoke_agent"):
        for tool in tools:
            provider.get_tracer("test").start_span(f"execute_tool {tool}", attributes={"gen_ai.tool.name": tool}).end()
    return encode_spans(exporter.get_finished_spans()).SerializeToString()


@pytest.mark.parametrize("with_lengths", [False, True])
@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd.compress])
def test_protobuf(tmp_path, with_lengths, pack):
    requests = [request("look", "write"), request("write")]
    data = b"".join((len(each).to_bytes(4) if with_lengths else b"") + each for each in requests)
    (tmp_path / "t.pb").write_bytes(pack(data))
    assert list(findings(tmp_path).values()) == ["done", "skipped"]
    assert list(logwitness.audit_traces(tmp_path).formats) == ["OTLP in protobuf"]
    for lost in range(1, len(requests[1]), 13):
        (tmp_path / "t.pb").write_bytes(pack(data[:-lost]))
        summary = logwitness.audit_traces(tmp_path, LOOK_FIRST)
        assert (summary.unjudgeable, len(summary.unread_files)) == (1, 1), lost


def test_a_zstd_file_that_is_cut_off_is_told(tmp_path):
    data = write(tmp_path / "t.jsonl.zst", *EVENTS).read_bytes()
    (tmp_path / "t.jsonl.zst").write_bytes(zstd.compress(data) + zstd.compress(data)[:-9])
    assert findings(tmp_path) == dict.fromkeys("ab", "unknown")


CALLS = [["look", "write"], ["write"], ["look"]] * 8
SPANS = [span(n + 1, n, n + 1, tool, trace=trace + 1) for trace, own in enumerate(CALLS) for n, tool in enumerate(own)]
CHATS = [chat(*own, id=number) for number, own in enumerate(CALLS)]
LONG_DOCUMENTS = {
    "chats": CHATS,
    "chats under a key": {"name": "é", "runs": CHATS, "after": [1, 2]},
    "one chat": chat(*["write", "look"] * 20),
    "one bare chat": chat(*["write", "look"] * 20)["messages"],
    "long chats": [chat(*["look", "write"] * 20, id=name) for name in "ab"],
    "a long text": [*CHATS, chat(("write", {}, 'é\\"' * 3000))],
    "a trajectory": atif(*["write", "look"] * 20),
    "spans": otlp(*SPANS),
    "requests": [otlp(*SPANS[:20]), otlp(*SPANS[20:])],
    "spans that turn out partial": otlp(*SPANS) | {"status": "PARTIAL"},
    "events": [{"run_id": n, "tool": tool, "ts": at} for n, own in enumerate(CALLS) for at, tool in enumerate(own)],
}


@pytest.mark.parametrize("name", LONG_DOCUMENTS)
@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("lost", [0, 40])
def test_a_long_document_gives_in_pieces_what_it_gives_whole(tmp_path, monkeypatch, name, indent, lost):
    data = json.dumps(LONG_DOCUMENTS[name], indent=indent, ensure_ascii=False).encode()
    (tmp_path / "t.json").write_bytes(data[: len(data) - lost])
    whole = rows_of(tmp_path)
    monkeypatch.setattr(texts, "LONGEST_HELD_BYTES", 500)
    monkeypatch.setattr(extents, "PIECE_BYTES", 300)
    assert rows_of(tmp_path) == whole


def test_documents_in_a_row_keep_their_lines(tmp_path, monkeypatch):
    (tmp_path / "t.json").write_text("\n".join(json.dumps(each, indent=1) for each in CHATS)[:-30])
    whole = logwitness.audit_traces(tmp_path, LOOK_FIRST)
    monkeypatch.setattr(texts, "LONGEST_HELD_BYTES", 500)
    monkeypatch.setattr(extents, "PIECE_BYTES", 300)
    assert logwitness.audit_traces(tmp_path, LOOK_FIRST) == whole
    assert whole.damage.count == 1


def test_a_long_document_is_never_held(tmp_path, monkeypatch):
    monkeypatch.setattr(texts, "LONGEST_HELD_BYTES", 2**19)
    monkeypatch.setattr(extents, "PIECE_BYTES", 2**16)
    path = write(tmp_path / "t.json", otlp(*(span(1, 1, 2, "look", trace=n + 1, pad="x" * 10**5) for n in range(200))))
    logwitness.audit_traces(EVENTS, LOOK_FIRST)  # So that imports do not count.
    tracemalloc.start()
    try:
        assert logwitness.audit_traces(path, LOOK_FIRST).episodes == 200
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 5
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("path", ["calls.0.name", "calls[0].name", "calls.-1.name", "body.a.b.name", "body.list[1]"])
def test_keys_reach_into_lists_and_into_json_in_a_string(path):
    def line(run, tool):
        return {
            "run_id": run,
            "calls": [{"name": tool}],
            "body": json.dumps({"a.b": {"name": tool}, "list": [0, tool]}),
        }

    lines = [line(each["run_id"], each["tool"]) | {"ts": at} for at, each in enumerate(EVENTS)]
    assert findings(lines, LOOK_FIRST | {"keys": {"tool": path}}) == TRUTH


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_workers_change_nothing(tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    spans = [
        each | {"attributes": [*each["attributes"], {"key": "session.id", "value": chance.choice("xyz")}]}
        for each in SPANS
    ]
    lines = [*({"session_id": "talk", **message} for message in CHATS[0]["messages"])]
    files = [*([otlp(each)] for each in spans), *([each] for each in [*CHATS, *EVENTS, *lines, {"odd": 1}])]
    files += [[chat("write", id=1)], [chat(("bash", {"command": "pytest"}))], [atif("write")], [atif("look", "write")]]
    for number, values in enumerate(chance.sample(files, len(files))):
        write(tmp_path / f"{number:03}.json", *values)
    (tmp_path / "050b.json").write_text(json.dumps(CHATS[0])[:-9] if seed else json.dumps(otlp(*SPANS))[:-9])
    duties = LOOK_FIRST["duties"] | {
        "test": {"requires": {"shell": ["pytest", "tox"]}},
        "lint": {"requires": {"shell": "ruff"}},
    }
    policy, roster = {"duties": duties} | ({"episode": "session.id"} if seed == 1 else {}), ["1", "gone"]
    monkeypatch.setattr(collecting, "SHARE_BYTES", 2000)
    monkeypatch.setattr(grouping, "_BUFFERED_RECORDS", 50)

    def audit(workers):
        rows = []
        summary = logwitness.audit_traces(tmp_path, policy, on_row=rows.append, roster=roster, workers=workers)
        return msgspec.json.encode([summary, rows])

    alone, results_in_order, tasks_run = audit(1), Pool.results_in_order, []

    def counted(pool, tasks, on_progress):
        tasks_run.append(len(tasks))
        return results_in_order(pool, tasks, on_progress)

    monkeypatch.setattr(Pool, "results_in_order", counted)
    assert audit(3) == alone
    assert [number > 1 for number in tasks_run] == [True] * 3  # The files, those that waited, and the episodes.


@pytest.mark.parametrize("path", ["calls.0.name", "calls[0].name", "calls[-2].name"])
def test_the_other_calls_in_a_list_that_keys_reach_into_are_a_doubt(path):
    line = {"run_id": "a", "calls": [{"name": "look"}, {"name": "write"}]}
    assert findings(line, {"keys": {"tool": path}, "duties": {"write": {"forbids": "write"}}}) == {"a": "unknown"}


@pytest.mark.parametrize("wrap", [docker, cri])
@pytest.mark.parametrize(("newer", "expected"), [(["write"], "skipped"), (["write", "look"], "done")])
def test_a_containers_times_order_rotated_files_and_tell_a_repeat_from_a_copy(tmp_path, wrap, newer, expected):
    def lines(tools, first):
        wrapped = (wrap(json.dumps({"run_id": "a", "tool": tool}), is_last=True) for tool in tools)
        return "".join(re.sub(r"T\d\d:", f"T0{hour}:", line) for hour, line in enumerate(wrapped, first))

    for name in ("c.log.1", "copy.log"):
        (tmp_path / name).write_text(lines(["write", "look"], 1))
    (tmp_path / "c.log").write_text(lines(newer, 3))
    assert findings(tmp_path, {"duties": {"d": {"requires": "look", "since_last": "write"}}}) == {"a": expected}
    assert sum(logwitness.audit_traces(tmp_path).tools.values()) == 2 + len(newer)


def test_a_zstd_file_may_start_with_a_skippable_frame(tmp_path):
    skippable = bytes.fromhex("502a4d18 04000000 00000000")
    (tmp_path / "t.json.zst").write_bytes(skippable + zstd.compress(json.dumps(chat("write")).encode()))
    assert findings(tmp_path) == {"t": "skipped"}
