import asyncio
import gc
import json
import multiprocessing
import os
import signal
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
import structlog
import three_agents
from helpers import ROOT, outage, read_lines, scenario, separate
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from traces import findings, rows_of

import logwitness
from logwitness.seal import Sealer, hand_off, receipt, turn
from logwitness.seal.otel import SealingProcessor

MUST_TEST = {"duties": {"d": {"role": "verifier", "requires": "test"}}}


def logger(file, **options):
    return structlog.wrap_logger(
        structlog.WriteLogger(file), processors=[Sealer(**options), structlog.processors.JSONRenderer()]
    )


@pytest.fixture
def log(tmp_path):
    with (tmp_path / "log.jsonl").open("w") as file:
        yield logger(file)


@pytest.mark.parametrize("deleted", ["planner", "executor", "verifier"])
def test_delete_one_agent_s_file_and_the_receipts_still_decide_it(tmp_path, deleted):
    def verdicts():
        rows = rows_of(tmp_path, ROOT / "examples/policy.yaml", strict=True)
        return {(name, duty): each for name, row in rows.items() for duty, each in row["duties"].items()}

    three_agents.main(tmp_path)
    whole = verdicts()
    (tmp_path / f"{deleted}.jsonl").unlink()
    after = verdicts()
    assert {key: each["finding"] for key, each in after.items()} == {
        key: each["finding"] for key, each in whole.items()
    }
    assert sum(each["finding"] == "skipped" for each in whole.values()) == 4
    assert sum(each["basis"] == "receipt" for each in after.values()) == 12


def verify(path, ticket, dies):
    with path.open("w") as file, turn(logger(file), episode="e", role="verifier", ticket=ticket) as log:
        log.info("call", tool="think")
        if dies:
            os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize(
    ("fate", "finding"), [("ends", "skipped"), ("is killed", "unknown"), ("loses its file", "unknown")]
)
def test_one_of_two_processes_killed(tmp_path, log, fate, finding):
    with turn(log, episode="e", role="planner"):
        arguments = (tmp_path / "verifier.jsonl", hand_off(log, "verifier"), fate == "is killed")
        child = multiprocessing.get_context("fork").Process(target=verify, args=arguments)
        child.start()
        child.join()
    assert child.exitcode == (-signal.SIGKILL if fate == "is killed" else 0)
    if fate == "loses its file":
        arguments[0].unlink()
    assert findings(tmp_path, MUST_TEST) == {"e": finding}


def test_threads_and_tasks_leave_whole_seals(tmp_path, log):
    async def episode(number):
        with turn(log, episode=number, role="verifier"):
            for _ in range(5):
                await asyncio.sleep(0)
                log.info("call", tool=f"tool{number}")

    async def many():
        await asyncio.gather(*map(episode, range(20)))

    asyncio.run(many())
    with turn(log, episode="threads", role="verifier") as bound, ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: bound.info("call", tool="threaded"), range(2000)))
    summary = logwitness.audit_traces(tmp_path)
    assert (summary.episodes, summary.sealed, summary.with_holes, summary.tools["threaded"]) == (21, 21, 0, 2000)
    assert all(e["tool"] == f"tool{e['episode']}" for e in read_lines(tmp_path / "log.jsonl")[:80])


def test_a_forked_child_does_not_reuse_its_parent_s_numbers(tmp_path, log):
    with turn(log, episode="e", role="verifier"):
        child = multiprocessing.get_context("fork").Process(target=lambda: log.info("call", tool="test"))
        child.start()
        child.join()
        log.info("call", tool="think")
    assert logwitness.audit_traces(tmp_path).tools == {"test": 1, "think": 1}


def test_an_exception_still_closes_the_seal_and_a_late_event_opens_it(tmp_path, log):
    with pytest.raises(ZeroDivisionError), turn(log, episode="e", role="verifier") as bound:
        raise ZeroDivisionError
    assert findings(tmp_path, MUST_TEST, strict=True) == {"e": "skipped"}
    bound.info("call", tool="think")
    assert findings(tmp_path, MUST_TEST) == {"e": "unknown"}


def test_a_seal_never_carries_a_value(tmp_path):
    with (tmp_path / "t.jsonl").open("w") as file, turn(logger(file, tool_key="action"), episode=1, role="r") as log:
        log.info("call", action="pay", args={"card": "secret"})
        receipt(log, "d", done=False)
    assert read_lines(tmp_path / "t.jsonl")[2]["logwitness.seal"]["prev"] == ["tool:pay", "receipt:d"]


def test_the_host_survives_a_broken_log_and_odd_events(tmp_path):
    class Odd:
        def __str__(self):
            raise RuntimeError

    with (tmp_path / "t.jsonl").open("w") as file:
        log = logger(file)
        with turn(log, episode=1, role="r"):
            log.info("call", tool=Odd())
            file.close()
            assert hand_off(log, "next").startswith("next:")
    assert json.loads((tmp_path / "t.jsonl").read_text())["event"] == "call"


@pytest.mark.slow
def test_memory_does_not_grow_with_turns_or_forgotten_spans():
    log = structlog.wrap_logger(structlog.ReturnLogger(), processors=[Sealer()])
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SealingProcessor(SimpleSpanProcessor(exporter), max_open_spans=50))
    tracer = provider.get_tracer("test")

    def held_after(turns):
        for number in range(turns):
            with turn(log, episode=number, role="r"):
                hand_off(log, "next")
            tracer.start_span("never ended")
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before = held_after(200)
        assert held_after(1500) - before < 50_000
    finally:
        tracemalloc.stop()


def test_turns_that_no_hand_off_ties_together_prove_nothing_of_each_other(tmp_path, log):
    for role in ("planner", "verifier"):
        with turn(log, episode="e", role=role):
            log.info("call", tool="think")
    assert rows_of(tmp_path, MUST_TEST)["e"]["duties"]["d"]["basis"] == "assumed"


def test_a_sealed_line_that_lost_its_tool_is_known_by_the_next(tmp_path, log):
    with turn(log, episode="e", role="verifier"):
        log.info("call", tool="test")
    path = tmp_path / "log.jsonl"
    (tmp_path / "edited.txt").write_text(path.read_text().replace('"tool": "test", ', ""))
    assert '"tool"' not in (tmp_path / "edited.txt").read_text()
    assert findings(tmp_path / "edited.txt", MUST_TEST) == {"e": "done"}


def test_replay_keeps_the_traces_own_seals_and_receipts(tmp_path):
    three_agents.main(tmp_path)
    results = logwitness.replay(
        tmp_path, ROOT / "examples/policy.yaml", scenario(separate(outage(stores="e", per_episode=1)))
    )
    assert results.row(seals=True).lost.value > 0.25
    assert results.row(seals=True).unjudgeable.value == 0
