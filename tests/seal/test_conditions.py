"""Retries, late work, samplers and limits: what is proven, what is a hole, and what is only assumed."""

import asyncio
import contextvars
import json
import shutil
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from itertools import zip_longest

import pytest
from helpers import ROOT
from opentelemetry import trace
from opentelemetry.sdk.trace import SpanLimits, sampling
from sealed_programs import FORK, Crash, Logs, Spans, Work, Written, both_sealers, in_a_child, judged, lines_of
from traces import LOOK_FIRST, findings

import logwitness
from logwitness.seal import hand_off, take_over, turn

PROVEN_DONE, PROVEN_SKIPPED = ("done", "proven"), ("skipped", "proven")
ASSUMED_DONE, UNKNOWN = ("done", "assumed"), ("unknown", None)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.jsonl"


def plan(program, episode=1):
    with program.turn(Work(episode), "planner") as planner:
        return planner.hand_off("executor")


def execute(program, work, *tools, crashes=False, attempt=None):
    with Written(program.path) as written, program.turn(work, "executor", attempt) as executor:
        for tool in tools:
            executor.call(tool)
        if crashes:
            raise Crash
    return written


def careful_episode(program, episode):
    return execute(program, plan(program, episode), "look", "write")


def warnings(path, policy=LOOK_FIRST):
    return " ".join(logwitness.audit_traces(path, policy).warnings)


# Retries


@both_sealers
@pytest.mark.parametrize("crashes", [True, False])
def test_a_retry_is_proven_and_a_lost_first_attempt_is_a_hole(path, program_of, crashes):
    work = plan(program := program_of(path))
    first = execute(program, work, "write", crashes=crashes)
    execute(program, work, "look", "write")
    assert (judged(path), warnings(path)) == ([PROVEN_SKIPPED], "")
    first.lose()
    assert judged(path) == [UNKNOWN]


@both_sealers
@pytest.mark.parametrize(("attempt", "intact"), [("2", PROVEN_DONE), (None, ASSUMED_DONE)])
def test_a_retry_in_another_process_needs_its_number(path, program_of, attempt, intact):
    work = plan(program := program_of(path))
    careful_episode(program, 2)
    retry = in_a_child(lambda: execute(program, work, "look", "write", attempt=attempt))
    execute(program, work, "look", crashes=True)
    retry()
    assert judged(path) == [intact, intact]
    assert ("taken over twice" in warnings(path)) == (attempt is None)


@both_sealers
@pytest.mark.parametrize("has_ticket", [True, False])
def test_an_attempt_that_failed_is_not_proven_to_be_the_last(path, program_of, has_ticket):
    program = program_of(path)
    work = plan(program) if has_ticket else Work(1)
    execute(program, work, "look", "write", crashes=True, attempt=1)
    assert judged(path) == [ASSUMED_DONE]
    execute(program, work, "look", attempt=2)
    assert judged(path) == [PROVEN_DONE]


@both_sealers
def test_a_cancelled_attempt_has_failed_and_one_in_an_exception_s_handler_has_not(path, program_of):
    work = plan(program := program_of(path))
    with suppress(asyncio.CancelledError), program.turn(work, "executor") as executor:
        executor.call("look")
        executor.call("write")
        raise asyncio.CancelledError
    assert judged(path) == [ASSUMED_DONE]
    try:
        raise Crash
    except Crash:
        execute(program, work, "look")
    assert judged(path) == [PROVEN_DONE]


@both_sealers
def test_a_later_end_shows_that_a_redelivery_was_lost_whole(path, program_of):
    work = plan(program := program_of(path))
    execute(program, work, "look", "write")
    again = execute(program, work, "test")
    careful_episode(program, 2)
    assert judged(path) == [PROVEN_DONE] * 2
    again.lose()
    assert judged(path) == [ASSUMED_DONE] * 2
    assert "counted a retry that no log shows" in warnings(path)


@both_sealers
def test_outlines_alone_show_that_too(tmp_path, path, program_of):
    work = plan(program := program_of(path, outlines=(outlines := tmp_path / "outlines.jsonl")))
    execute(program, work, "look", "write")
    with Written(outlines) as again:
        execute(program, work, "test")
    careful_episode(program, 2)
    assert judged(outlines) == [PROVEN_DONE] * 2
    again.lose()
    assert judged(outlines) == [ASSUMED_DONE] * 2


@both_sealers
def test_retries_from_before_a_rotation_are_not_missed(path, program_of):
    with Written(path) as yesterday:
        work = plan(program := program_of(path, copy_after=8))
        execute(program, work, "look", crashes=True)
        execute(program, work, "look", "write")
    careful_episode(program, 2)
    yesterday.lose()
    assert judged(path) == [PROVEN_DONE]
    assert "over before the first record here: 1 episode" in warnings(path)


@both_sealers
@pytest.mark.parametrize(("attempts", "found"), [(1, ("skipped", "receipt")), (2, UNKNOWN)])
def test_receipts_on_one_attempt_do_not_speak_for_another(path, program_of, attempts, found):
    work = plan(program := program_of(path))
    with Written(path) as of_the_executor:
        for _ in range(attempts - 1):
            execute(program, work, "test", crashes=True)
        with program.turn(work, "executor") as executor:
            work = executor.hand_off("verifier")
    for _ in range(2):
        with program.turn(work, "verifier") as verifier:
            verifier.receipt("tested", False)
    of_the_executor.lose()
    assert judged(path, {"duties": {"tested": {"role": "executor", "requires": "test"}}}) == [found]


@both_sealers
def test_a_receipt_on_one_round_of_rework_does_not_speak_for_another(path, program_of):
    program, work, rounds = program_of(path), Work(1), []
    for tools in (["look", "write"], ["write"]):
        with Written(path) as of_the_executor, program.turn(work, "executor") as executor:
            for tool in tools:
                executor.call(tool, {"key": len(rounds)})
            work = executor.hand_off("verifier")
        with Written(path) as of_the_verifier, program.turn(work, "verifier") as verifier:
            verifier.receipt("d", not rounds)
            work = None if rounds else verifier.hand_off("executor")
        rounds.append((of_the_executor, of_the_verifier))
    policy = {"duties": {"d": {"role": "executor", "requires": "look", "before": "write", "same": "key"}}}
    assert judged(path, policy) == [PROVEN_SKIPPED]
    for each in rounds[1]:
        each.lose()
    assert judged(path, policy) == [UNKNOWN]


@pytest.mark.parametrize(
    ("done", "one_turn_each", "found"), [(True, False, "done"), (False, False, "unknown"), (False, True, "skipped")]
)
def test_under_strict_a_receipt_on_a_lost_turn_decides_only_if_no_other_turn_could_matter(
    path, done, one_turn_each, found
):
    program = Logs(path)
    with Written(path) as lost, program.turn(Work(1), "executor") as executor:
        work = executor.hand_off("verifier")
    with program.turn(work, "verifier") as verifier:
        verifier.receipt("d", done)
    lost.lose()
    policy = {"one_turn_each": one_turn_each, "duties": {"d": {"role": "executor", "requires": "test"}}}
    assert findings(path, policy, strict=True) == {"1": found}


def test_a_failure_is_that_of_its_own_attempt_when_one_provider_serves_several_agents(path):
    def attempt(tracer, ticket, helps=False):
        with tracer.start_as_current_span("agent"):
            take_over(tracer, ticket)
            if helps:
                attempt(tracer, hand_off(tracer, "helper"))
                raise Crash

    with Spans(path).turn(Work(1), None) as planner:
        planner.call("look")
        planner.call("write")
        ticket = hand_off(planner.tracer, "executor")
        with suppress(Crash):
            attempt(planner.tracer, ticket, helps=True)
        attempt(planner.tracer, hand_off(planner.tracer, "verifier"))
    assert judged(path) == [ASSUMED_DONE]
    with trace.use_span(planner.span):
        attempt(planner.tracer, ticket)
    assert judged(path) == [PROVEN_DONE]


# Work that outlives its turn

LOOK_LAST = {"duties": {"look": {"requires": "look", "since_last": "write"}}}


def write_and_look(turn_):
    turn_.call("write")
    turn_.call("look")


@both_sealers
def test_a_task_that_outlives_its_turn_is_announced(path, program_of):
    async def later(executor):
        executor.call("write")

    async def main():
        with program_of(path).turn(Work(1), "executor") as executor:
            write_and_look(executor)
            task = asyncio.create_task(later(executor))
        with Written(path) as late:
            await task
        return late

    late = asyncio.run(main())
    assert (judged(path, LOOK_LAST), warnings(path, LOOK_LAST)) == ([PROVEN_SKIPPED], "")
    late.lose()
    assert judged(path, LOOK_LAST) == [ASSUMED_DONE]


@both_sealers
def test_tasks_that_are_awaited_cost_no_records_and_a_loop_keeps_its_own_factory(path, program_of):
    def factory(loop, coroutine, **options):
        return asyncio.Task(coroutine, loop=loop, **options)

    async def main(episode, own_factory):
        asyncio.get_running_loop().set_task_factory(own_factory)
        with program_of(path).turn(Work(episode), "executor"):
            await asyncio.gather(asyncio.sleep(0), asyncio.sleep(0))
        return asyncio.get_running_loop().get_task_factory()

    asyncio.run(main(1, None))
    assert asyncio.run(main(2, factory)) is factory
    assert path.read_text().count("logwitness.outline") == 4


@both_sealers
@pytest.mark.parametrize("beside", [True, False])
def test_a_forked_child_is_tied_to_its_turn(path, program_of, beside):
    with program_of(path).turn(Work(1), "executor") as executor:
        write_and_look(executor)
        finish = in_a_child(lambda: executor.call("write"))
        if beside:
            with Written(path) as child:
                finish()
    if not beside:
        with Written(path) as child:
            finish()
    assert (judged(path, LOOK_LAST), warnings(path, LOOK_LAST)) == ([PROVEN_SKIPPED], "")
    child.lose()
    assert judged(path, LOOK_LAST) == [ASSUMED_DONE]


@both_sealers
def test_a_forked_child_that_takes_a_ticket_is_proven(path, program_of):
    program = program_of(path)
    with program.turn(Work(1), "executor") as parent:
        work = parent.hand_off("executor")
        in_a_child(lambda: execute(program, work, "look", "write"))()
    assert judged(path) == [PROVEN_DONE]


def job(tool):
    job.log.info("call", tool=tool)


@pytest.mark.parametrize(("outlives", "found"), [(False, PROVEN_DONE), (True, ASSUMED_DONE)])
def test_a_pool_that_was_forked_in_one_turn_may_work_for_others(path, outlives, found):
    job.log = Logs(path).log
    with ProcessPoolExecutor(1, FORK) as pool:
        with turn(job.log, episode=1, role="executor"):
            list(pool.map(job, ["look", "write"]))
            if not outlives:
                pool.shutdown()
        if outlives:
            pool.submit(job, "write").result()
    assert judged(path) == [found]
    assert ("a pool's worker" in warnings(path)) == outlives


@both_sealers
def test_unannounced_work_in_one_episode_leaves_the_others_assumed_even_if_it_is_lost(path, program_of):
    program = program_of(path)
    with program.turn(Work(1), "executor") as executor:
        write_and_look(executor)
    with Written(path) as late:
        executor.call("write")
    with program.turn(Work(2), "executor") as executor:
        write_and_look(executor)
    assert judged(path, LOOK_LAST)[1] == ASSUMED_DONE
    late.lose()
    assert judged(path, LOOK_LAST) == [ASSUMED_DONE] * 2
    assert "work goes on after its turn has ended" in warnings(path)
    assert "work goes on" in logwitness.explain(path, program.name(2), LOOK_LAST).warnings[0]


@pytest.mark.slow
def test_turns_without_tickets_in_one_episode_leave_the_others_assumed_on_any_number_of_cores(tmp_path, monkeypatch):
    monkeypatch.setattr("logwitness.auditor.collecting.SHARE_BYTES", 1)
    careful_episode(Logs(tmp_path / "a.jsonl"), 1)
    for name in ("b.jsonl", "c.jsonl"):
        execute(Logs(tmp_path / name), Work(2), "look")
    one, two = (logwitness.audit_traces(tmp_path, LOOK_FIRST, workers=workers) for workers in (1, 2))
    assert (one.bases, one.sealed) == ({"look": {"assumed": 2}}, 0)
    assert (two.bases, two.warnings) == (one.bases, one.warnings)


@pytest.mark.parametrize(("own_logger", "found"), [(True, PROVEN_SKIPPED), (False, ("not_applicable", "assumed"))])
def test_turns_in_generators_that_take_turns_need_their_own_loggers(path, own_logger, found):
    log = Logs(path).log

    def stream(episode, tools):
        with turn(log, episode=episode, role="executor") as bound:
            for tool in tools:
                yield (bound if own_logger else log).info("call", tool=tool)

    contextvars.copy_context().run(list, zip_longest(stream(1, ["think", "write"]), stream(2, ["think", "think"])))
    assert judged(path)[0] == found
    assert ("turns end out of order" in warnings(path)) == (not own_logger)


def test_a_second_turn_shows_one_turn_each_to_be_untrue(path):
    work = plan(program := Logs(path))
    for _ in range(2):
        execute(program, work, "look", "write")
    assert judged(path, LOOK_FIRST | {"one_turn_each": True}) == [ASSUMED_DONE]


# Samplers and limits


class KeepsAll(sampling.StaticSampler):
    """A sealer cannot know that a sampler of the program's own does."""


ALL, OWN = sampling.ALWAYS_ON, KeepsAll(sampling.Decision.RECORD_AND_SAMPLE)


@pytest.mark.parametrize(
    ("sampler", "found"),
    [
        (None, PROVEN_DONE),
        (sampling.TraceIdRatioBased(0.5), PROVEN_DONE),
        (sampling.ParentBased(OWN), PROVEN_DONE),
        (sampling.AlwaysRecordSampler(OWN), PROVEN_DONE),
        (OWN, ASSUMED_DONE),
        (sampling.ParentBased(ALL, local_parent_sampled=OWN), ASSUMED_DONE),
    ],
)
def test_only_a_sampler_that_keeps_traces_whole_proves_anything(path, sampler, found):
    careful_episode(Spans(path, sampler=sampler), 1)
    assert judged(path) == [found]
    assert ("the sampler may drop" in warnings(path)) == (found == ASSUMED_DONE)


def test_a_value_of_the_greatest_length_counts_as_cut(path):
    with Spans(path, limits=SpanLimits(max_attribute_length=24)).turn(Work(1), "executor") as executor:
        executor.call("short")
        with Written(path) as long_call:
            executor.call("delete_everything_in_the_database")
    forbids = {"duties": {"d": {"forbids": "delete_everything_in_the_database"}}}
    assert judged(path, forbids) == [UNKNOWN]
    assert judged(path, {"duties": {"d": {"requires": "short"}}}) == [("done", "seen")]
    long_call.lose()
    assert judged(path, forbids) == [UNKNOWN]


def test_a_lost_call_whose_name_a_limit_had_dropped_could_be_any(path):
    with Spans(path, limits=SpanLimits(max_span_attributes=2)).turn(Work(1), "executor") as executor:
        attributes = {"a": 1, "b": 2, "gen_ai.tool.name": "delete", "c": 3, "d": 4}
        with Written(path) as call:
            executor.tracer.start_span("work", attributes=attributes).end()
        executor.tracer.start_span("other", attributes={"gen_ai.tool.name": "other"}).end()
    call.lose()
    assert judged(path, {"duties": {"d": {"forbids": "delete"}}}) == [UNKNOWN]


def test_tickets_that_a_limit_has_cut_prove_nothing(path):
    execute(program := Spans(path, limits=SpanLimits(max_attribute_length=16)), plan(program), "look", "write")
    assert judged(path) == [ASSUMED_DONE]
    assert "a limit on attributes" in warnings(path)


# Conversations

BY_CONVERSATION = LOOK_FIRST | {"episode": "session.id"}


def trace_of(program, number, *tools, **more):
    with Written(program.path) as written, program.turn(Work(number), "bot", **{"session.id": "s"}, **more) as bot:
        for tool in tools:
            bot.call(tool)
    return written


def test_a_conversation_is_proven_up_to_its_last_known_trace(path):
    program = Spans(path)
    first, _, last = [trace_of(program, *each) for each in [(1, "write"), (2, "look", "write"), (3, "test")]]
    last.lose()
    assert judged(path, BY_CONVERSATION) == [PROVEN_SKIPPED]
    first.lose()
    assert judged(path, BY_CONVERSATION) == [UNKNOWN]
    assert judged(path) == [PROVEN_DONE], "a trace that is judged alone needs no other"
    program.close()
    assert judged(path, BY_CONVERSATION) == [PROVEN_SKIPPED], "the outlines say whose traces they were"


@pytest.mark.parametrize(("more", "found"), [({"logwitness.trace_number": 2}, PROVEN_DONE), ({}, ASSUMED_DONE)])
def test_a_conversation_that_moves_to_another_process_needs_its_numbers(path, more, found):
    trace_of(Spans(path), 1, "look")
    trace_of(Spans(path), 2, "write", **more)
    assert judged(path, BY_CONVERSATION) == [found]


@pytest.mark.parametrize("key", ["session.id", "gen_ai.conversation.id"])
def test_a_trace_belongs_to_its_root_s_conversation_even_if_only_its_ends_say_so(path, key):
    program, policy, both = Spans(path), LOOK_LAST | {"episode": key}, {"gen_ai.conversation.id": "s"}
    trace_of(program, 1, "write", "look", **both)
    with program.turn(Work(2), "bot", **{"session.id": "s"}, **both) as bot:
        bot.tracer.start_span("sub-agent", attributes={key: "a sub-agent's"}).end()
        with Written(path) as call:
            bot.call("write")
    assert judged(path, policy) == [PROVEN_SKIPPED]
    call.lose()
    path.write_text("".join(line for line in lines_of(path) if '"name":"agent"' not in line))
    assert judged(path, policy) == [PROVEN_SKIPPED]


def test_a_conversation_of_which_traces_may_be_unsampled_is_not_proven(path):
    trace_of(Spans(path, sampler=sampling.TraceIdRatioBased(0.5)), 1, "look", "write")
    assert judged(path, BY_CONVERSATION) == [ASSUMED_DONE]


# Seals of format 1. Release 0.1.0 wrote these files; never regenerate them.

FORMAT_1 = ROOT / "tests/fixtures/seals-format-1"


@pytest.mark.parametrize("name", ["events.jsonl", "spans.jsonl"])
def test_seals_of_format_1_prove_what_they_did(path, name):
    assert judged(FORMAT_1 / name) == [PROVEN_DONE, PROVEN_SKIPPED]
    lines = (FORMAT_1 / name).read_text().splitlines(keepends=True)
    path.write_text("".join(line for line in lines if '"look"' not in line))
    assert (judged(path), logwitness.audit_traces(path).with_holes) == ([PROVEN_DONE, PROVEN_SKIPPED], 1)


@pytest.mark.parametrize(("name", "why"), [("retry.jsonl", "taken over twice"), ("late.jsonl", "work goes on")])
def test_seals_of_format_1_show_broken_conditions_too(tmp_path, name, why):
    for each in ("events.jsonl", name):
        shutil.copy(FORMAT_1 / each, tmp_path)
    assert judged(tmp_path)[:2] == [ASSUMED_DONE, ("skipped", "assumed")]
    assert why in warnings(tmp_path)


def test_a_note_of_a_later_release_is_never_passed_over(path):
    careful_episode(Logs(path), 1)
    events = [json.loads(line) for line in path.read_text().splitlines()]
    for notes, found in [({"doubts": ["new"]}, ASSUMED_DONE), ({"new": True}, UNKNOWN)]:
        events[-1]["logwitness.seal"]["notes"] = notes
        path.write_text("".join(json.dumps(event) + "\n" for event in events))
        assert judged(path) == [found]
