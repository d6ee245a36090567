"""Outlines and their copies, spans that are exported twice, and seals that are cut on their way."""

import enum
import gc
import json
import pickle
import re
import subprocess
import sys
import weakref

import pytest
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from sealed_programs import Logs, Spans, Work, Written, both_sealers, file_logger, judged, lines_of
from traces import LOOK_FIRST, findings

import logwitness
from logwitness.auditor.readers.spans.conventions import KINDS
from logwitness.seal import Sealer, hand_off, memory, receipt, take_over, turn
from logwitness.seal.kinds import KIND_KEYS, OTHER_KIND_KEYS
from logwitness.seal.otel import FileExporter, SealingProcessor

DONE, SKIPPED, UNKNOWN = ("done", "proven"), ("skipped", "proven"), ("unknown", None)
NO_DELETE = {"duties": {"d": {"forbids": "delete"}}}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.jsonl"


def episode(program, number, *tools):
    with Written(program.path) as written, program.turn(Work(number), "executor") as executor:
        for tool in tools:
            executor.call(tool, {"card": "secret"})
    return written


@both_sealers
def test_one_end_names_every_record_that_a_burst_took(path, program_of):
    episode(program_of(path), 1, "think", "write", "look", *["think"] * 8)
    path.write_text(lines_of(path)[-1])
    assert judged(path) == [SKIPPED]
    assert judged(path, {"duties": {"d": {"requires": {"tool": "look", "ok": True}}}}) == [UNKNOWN]
    assert "secret" not in path.read_text()


def test_explain_does_not_say_that_a_lost_record_was_seen_or_that_a_sealed_log_needs_seals(path):
    episode(Logs(path), 1, "look")
    path.write_text(lines_of(path)[-1])
    told = logwitness.explain(path, 1, {"duties": {"d": {"requires": "look"}}})
    assert told.findings[0].why == "look at step 1; its own record is lost, but what survived shows it"
    assert dict(told.review)["Smallest change to the harness"].endswith("first: keep a second copy of the log.")


@pytest.mark.parametrize(
    ("last_tool", "recovery"),
    [("think", "is seen afterwards."), ("ask_someone", "is seen afterwards, though a hole could hide one.")],
)
def test_a_hole_that_an_outline_names_hides_only_what_it_may_have_been(path, last_tool, recovery):
    episode(Logs(path), 1, "write", last_tool)
    path.write_text(lines_of(path)[-1])
    policy = LOOK_FIRST | {"trajectory": {"escalation": {"tool": "ask_*", "args": {"who": "a person"}}}}
    assert dict(logwitness.explain(path, 1, policy).review)["Recovery"].endswith(recovery)


def test_a_flat_record_with_a_damaged_outline_is_listed_as_damage(path):
    outline = {"kinds": ["tool:write"], "order": "a", "records": 2}
    end = {"id": 1, "episode": 1, "role": "r", "kind": "end", "writer": ":team", "seq": 3, "body": {"outline": outline}}
    path.write_text(json.dumps(end) + "\n")
    summary = logwitness.audit_traces(path, LOOK_FIRST)
    assert (summary.unjudgeable, summary.damage.examples) == (1, [f"{path}:1: an outline is cut short or altered"])


@both_sealers
def test_a_later_record_carries_a_copy_and_shutting_down_writes_the_rest(path, program_of):
    program = program_of(path, copy_after=10)
    episode(program, 1, "look", "write")
    burst = [episode(program, 2, "write"), episode(program, 3, *["think"] * 6)]
    episode(program, 4, "look", "write")
    burst.append(episode(program, 5, "write"))  # It is over before the copy of the third is due.
    for each in burst:
        each.lose()
    assert judged(path)[:2] == [DONE, SKIPPED]
    program.close()
    assert judged(path) == [DONE, SKIPPED, ("not_applicable", "proven"), DONE, SKIPPED]
    assert "Known only by an outline: 3 of 5 episodes" in logwitness.audit_traces(path).warnings[0]


@both_sealers
def test_copies_are_no_records_and_no_damage(path, program_of):
    program = program_of(path, copy_after=3)
    for number in (1, 2, 3):
        episode(program, number, "look", "write")
    records = len(lines_of(path))
    program.close()
    summary = logwitness.audit_traces(path, LOOK_FIRST, strict=True)
    assert path.read_text().count("logwitness.copy") == 3
    assert (summary.records, summary.sealed, summary.with_holes, summary.warnings) == (records, 3, 0, [])


@both_sealers
def test_a_second_sink_gets_the_copy_in_place_of_the_log_and_is_a_roster(tmp_path, path, program_of):
    program = program_of(path, outlines=tmp_path / "outlines.jsonl", copy_after=1)
    first = episode(program, 1, "write")
    episode(program, 2, "look", "write")
    program.close()
    first.lose()
    assert "logwitness.copy" not in path.read_text()
    assert judged(tmp_path) == judged(tmp_path / "outlines.jsonl") == [SKIPPED, DONE]
    assert logwitness.audit_traces(tmp_path / "outlines.jsonl", LOOK_FIRST).never_seen == []


def test_an_episode_from_before_the_log_is_judged_by_its_outline_only_if_it_is_on_the_roster(path):
    first = episode(program := Logs(path, copy_after=2), 1, "write")
    episode(program, 2, "look", "write")
    first.lose()
    assert findings(path) == {"2": "done"}
    assert findings(path, roster=[1, 2]) == {"1": "skipped", "2": "done"}


def test_the_copies_that_wait_are_written_at_exit():
    program = (
        "import structlog; from logwitness.seal import Sealer, turn\n"
        "structlog.configure(processors=[Sealer(), structlog.processors.JSONRenderer()])\n"
        "with turn(structlog.get_logger(), episode=1, role='r'): pass"
    )
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert ([json.loads(line)["event"] for line in ran.stdout.splitlines()], ran.stderr) == (
        ["end", "end", "outline"],
        "",
    )


def test_an_outline_and_its_copy_are_bounded_and_claim_nothing_past_that(path):
    program = Logs(path)
    with program.turn(Work(1), "executor") as executor:
        executor.call("delete")
        for number in range(2500):
            executor.call(f"tool_{number % 300}" * 10)
        for _ in range(200):
            take_over(executor.log, executor.hand_off("executor").ticket)
    program.close()
    path.write_text(copy := lines_of(path)[-1])
    assert len(copy) < 7000
    assert judged(path, NO_DELETE) == [UNKNOWN]


@pytest.mark.slow
def test_what_a_sealer_remembers_is_bounded(monkeypatch):
    monkeypatch.setattr(memory, "REMEMBERED", 20)
    provider, sealer = TracerProvider(), SealingProcessor(SpanProcessor(), copy_after=30)
    provider.add_span_processor(sealer)
    tracer = provider.get_tracer("test")

    def blocks_after(turns):
        for number in range(turns):
            with tracer.start_as_current_span("agent", attributes={"session.id": f"{turns} {number}"}):
                take_over(tracer, hand_off(tracer, "next"))
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(200)
    assert blocks_after(1500) - before < 500


def test_a_logger_that_goes_from_turn_to_turn_keeps_none_of_them_alive(path):
    with turn(Logs(path).log, episode=0, role="r") as log:
        first = weakref.ref(log._context["logwitness.turn"])
    for number in (1, 2):
        with turn(log, episode=number, role="r") as log:
            log.info("call", tool="write")
    gc.collect()
    assert (first(), judged(path)[1:]) == (None, [SKIPPED] * 2)


# Labels that could say the wrong thing


class Tool(str, enum.Enum):  # noqa: UP042
    DELETE = "delete"


@pytest.mark.parametrize(
    ("fields", "keys", "lost"),
    [
        ({"tool": Tool.DELETE}, {}, ("skipped", "seen")),
        ({"tool": {"name": "delete", "card": "secret"}}, {"tool": "tool.name"}, UNKNOWN),
        ({"tool": "shell", "tool_name": "delete"}, {"tool": "tool_name"}, UNKNOWN),
        ({"action": "delete"}, {"tool": "action"}, UNKNOWN),
    ],
)
def test_a_label_is_the_name_that_the_auditor_reads_or_none(path, fields, keys, lost):
    program = Logs(path)
    with turn(program.log, episode=1, role="r") as log, Written(path) as call:
        log.info("call", **fields)
    assert judged(path, NO_DELETE | {"keys": keys}) == [("skipped", "seen")]
    call.lose()
    program.close()
    assert judged(path, NO_DELETE | {"keys": keys}) == [lost]
    assert "secret" not in path.read_text()


def test_a_lost_line_that_names_a_tool_need_not_have_been_a_call(path):
    with turn(Logs(path).log, episode=1, role="r") as log:
        with Written(path) as line:
            log.info("tool_registered", tool="delete")
        log.info("call", tool="look")
    policy = NO_DELETE | {"not_calls": ["tool_registered"]}
    assert judged(path, policy) == [DONE]
    line.lose()
    assert judged(path, policy) == [UNKNOWN]


def test_a_lost_span_of_a_convention_that_seals_do_not_know_could_be_a_call(path):
    assert set(KINDS) == {*KIND_KEYS, *OTHER_KIND_KEYS}
    with Spans(path).turn(Work(1), "executor") as executor:
        executor.call("look")
        with Written(path) as call:
            executor.tracer.start_span("delete", attributes={"langfuse.observation.type": "tool"}).end()
    assert judged(path, NO_DELETE) == [("skipped", "seen")]
    call.lose()
    assert judged(path, NO_DELETE) == [UNKNOWN]


@pytest.mark.parametrize(
    ("name", "attributes"),
    [
        ("handoff to billing", {}),
        ("work", {"gen_ai.handoff.to_agent": "billing"}),
        ("work", {"gen_ai.tool.name": "transfer_to_agent", "gen_ai.tool.call.arguments": '{"agent_name": "billing"}'}),
    ],
)
def test_a_lost_hand_off_of_a_framework_is_not_proven_absent_beside_ours(path, name, attributes):
    with Spans(path).turn(Work(1), "executor") as executor:
        take_over(executor.tracer, executor.hand_off("executor").ticket)
        with Written(path) as native:
            executor.tracer.start_span(name, attributes=attributes).end()
    policy = {"duties": {"d": {"forbids": {"handoff": "billing"}}}}
    assert judged(path, policy) == [("skipped", "seen")]
    native.lose()
    assert judged(path, policy) == [UNKNOWN]


def test_a_turn_s_logger_logs_for_a_turn_that_is_opened_with_it(path):
    with turn(Logs(path).log, episode=1, role="planner") as log:
        with turn(log, episode=1, role="executor", ticket=hand_off(log, "executor")):
            log.info("call", tool="delete")
        log.info("call", tool="look")
    assert judged(path, {"duties": {"d": {"role": "executor", "forbids": "delete"}}}) == [("skipped", "seen")]
    assert judged(path, {"duties": {"d": {"role": "planner", "forbids": "delete"}}}) == [DONE]


def test_a_line_keeps_a_role_of_its_own_beside_the_turn_s(path):
    with turn(Logs(path).log, episode=1, role="executor") as log:
        log.info("message", role="user", episode=1)
    line = json.loads(lines_of(path)[0])
    assert (line["role"], line["logwitness.own_role"], "logwitness.own_episode" in line) == ("executor", "user", False)


@pytest.mark.parametrize(
    ("sessions", "found"), [("ss", [("done", "assumed")]), ("12", [("not_applicable", "proven"), SKIPPED])]
)
def test_the_policy_s_episode_key_joins_sealed_turns(path, sessions, found):
    for number, session, tool in zip((1, 2), sessions, ("look", "write"), strict=True):
        with turn(Logs(path).log, episode=number, role="r") as log:
            log.info("call", tool=tool, session=session)
    policy = LOOK_FIRST | {"episode": "session"}
    assert (judged(path, policy), logwitness.audit_traces(path, policy).warnings) == (found, [])


# Copies and damage


@pytest.mark.parametrize("second", [lambda inner: inner, SealingProcessor])
def test_a_span_that_is_exported_twice_counts_once(tmp_path, second):
    provider = TracerProvider()
    for name, wrap in (("a.jsonl", SealingProcessor), ("b.jsonl", second)):
        provider.add_span_processor(wrap(SimpleSpanProcessor(FileExporter(tmp_path / name))))
    tracer = provider.get_tracer("test")
    with tracer.start_as_current_span("agent"):
        for tool in ("look", "write"):
            tracer.start_span(tool, attributes={"gen_ai.tool.name": tool}).end()
    provider.shutdown()
    assert (logwitness.audit_traces(tmp_path).tools, judged(tmp_path)) == ({"look": 1, "write": 1}, [DONE])


def cut_values(path, key, length):
    def cut(match):
        return match[1] + json.dumps(json.loads(match[2])[:length])

    path.write_text(re.sub(rf'("{key}","value":{{"stringValue":)("(?:[^"\\]|\\.)*")', cut, path.read_text()))


@pytest.mark.parametrize(
    ("key", "found"), [("logwitness.seal", UNKNOWN), ("logwitness.outline", DONE), ("logwitness.copy", DONE)]
)
def test_a_seal_that_was_cut_is_damage_and_a_cut_outline_is_only_lost(path, key, found):
    episode(program := Spans(path), 1, "look", "write")
    program.close()
    cut_values(path, key, 20)
    assert judged(path) == [found]
    assert "cut short" in logwitness.audit_traces(path).damage.examples[0]


@pytest.mark.parametrize("order", ["a", "[REDACTED]", "XXXX"])
def test_an_outline_that_was_altered_names_nothing(path, order):
    episode(Logs(path), 1, "delete", "look", "look")
    end = json.loads(lines_of(path)[-1])
    end["logwitness.outline"]["order"] = order
    path.write_text(json.dumps(end))
    assert judged(path, NO_DELETE) == [UNKNOWN]


def test_links_that_cannot_be_read_are_damage_and_not_the_absence_of_links(path):
    with Logs(path).turn(Work(1), "planner") as planner:
        planner.call("look")
        planner.call("write")
        planner.hand_off("executor")
    path.write_text(re.sub(r'"links": \[("[^"]*")\]', r'"links": \1', path.read_text()))
    assert (judged(path), logwitness.audit_traces(path).damage.count) == ([UNKNOWN], 2)


@pytest.mark.parametrize("rewritten", [r": \1.0\2", r': "\1"\2'])
def test_a_seal_is_whole_however_its_numbers_were_saved(path, rewritten):
    episode(Logs(path), 1, "write")
    path.write_text(re.sub(r": (\d+)([,}])", rewritten, lines_of(path)[-1]))
    assert judged(path) == [SKIPPED]


# The host


def test_every_hook_reaches_the_wrapped_processor():
    hooks, heard = [name for name in vars(SpanProcessor) if not name.startswith("__")], set()
    inner = type("Inner", (SpanProcessor,), {name: lambda *_, name=name, **__: heard.add(name) for name in hooks})()
    inner.exporter = "mine"
    provider, sealer = TracerProvider(), SealingProcessor(inner)
    provider.add_span_processor(sealer)
    provider.get_tracer("test").start_span("work").end()
    provider.force_flush()
    provider.shutdown()
    assert (heard, sealer.exporter) == (set(hooks), "mine")
    assert {"on_start", "on_end"} < heard


def test_a_sealer_that_has_been_used_can_be_sent_to_another_process(path):
    episode(program := Logs(path), 1, "look")
    sealer = pickle.loads(pickle.dumps(program.sealer))
    with turn(file_logger(path, sealer), episode=2, role="r") as log:
        log.info("call", tool="write")
    assert isinstance(sealer, Sealer)
    assert judged(path)[1] == SKIPPED


@pytest.mark.parametrize(
    ("done", "expected"), [("no", "skipped"), ("False", "skipped"), ("maybe", "unknown"), ("yes", "done"), (1, "done")]
)
def test_a_receipt_s_text_is_read_as_a_word(path, done, expected):
    log = file_logger(path, Sealer())
    with turn(log, episode="a", role="verifier", ticket=hand_off(None, to="verifier")):
        receipt(log, "d", done=done)
    assert findings(path, {"duties": {"d": {"role": "executor", "requires": "look"}}}) == {"a": expected}
