"""Whatever happens to a sealed log, what the auditor is sure of is what the intact log shows."""

import json
import random

import pytest
import structlog
from google.protobuf.json_format import MessageToJson
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import StatusCode, set_span_in_context
from traces import chat, write

from logwitness.auditor.fields.evidence import Finding
from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.overview import ALL_LABELS
from logwitness.auditor.policy.settings import load_policy
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.trace_audit import Traces
from logwitness.auditor.traces.episode import assemble, vanished
from logwitness.seal import Sealer, hand_off, turn
from logwitness.seal.otel import SealingProcessor
from logwitness.sim.engines.replay.recorded import lay_out
from logwitness.sim.scenario.load import load_scenario

TOOLS = ["look", "write", "test", "think", "ask"]
POLICY = load_policy(
    {
        "duties": {
            "plain": {"requires": {"tool": "test", "ok": True}},
            "first": {"requires": "look", "before": "write"},
            "same": {"requires": "look", "before": "write", "same": "key"},
            "last": {"requires": {"tool": "test", "ok": True}, "since_last": "write"},
            "never": {"forbids": {"tool": "ask", "args": {"key": 1}}},
            "role": {"role": "b", "requires": "test", "before": {"tool": "write", "role": "a"}},
        },
        "trajectory": {
            "validator": "test",
            "repair": "write",
            "artifact": "write",
            "escalation": "ask",
            "claim": "think",
        },
    }
)


def calls(rng, most):
    return [(rng.choice(TOOLS), {"key": rng.randint(0, 1)}, rng.random() < 0.8) for _ in range(rng.randint(0, most))]


def read(path):
    return next(Traces(path, POLICY).records())[1]


def logged_turns(rng, path):
    """Turns of two roles, any of which may hand work to further turns."""
    with path.open("w") as file:
        log = structlog.wrap_logger(
            structlog.WriteLogger(file), processors=[Sealer(), structlog.processors.JSONRenderer()]
        )
        tickets, started = [("a", None)], 0
        while tickets:
            role, ticket = tickets.pop(rng.randrange(len(tickets)))
            with turn(log, episode="e", role=role, ticket=ticket):
                for tool, args, ok in calls(rng, 4):
                    log.info("call", tool=tool, args=args, ok=ok)
                for _ in range(rng.choice([0, 1, 1, 2]) if (started := started + 1) < 4 else 0):
                    tickets.append((to := rng.choice("ab"), hand_off(log, to)))
    return read(path)


def overlapping_spans(rng, path):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SealingProcessor(SimpleSpanProcessor(exporter)))
    tracer, running = provider.get_tracer("test"), []
    agents = [tracer.start_span("a", attributes={"gen_ai.agent.name": "a"})]
    agents.append(tracer.start_span("b", set_span_in_context(agents[0]), attributes={"gen_ai.agent.name": "b"}))
    for tool, args, ok in calls(rng, 8):
        attributes = {"gen_ai.tool.name": tool, "gen_ai.tool.call.arguments": json.dumps(args)}
        running.append(tracer.start_span(tool, set_span_in_context(rng.choice(agents)), attributes=attributes))
        running[-1].set_status(StatusCode.OK if ok else StatusCode.ERROR)
        while running and rng.random() < 0.7:
            running.pop(rng.randrange(len(running))).end()
    for each in [*running, *reversed(agents)]:
        each.end()
    path.write_text(MessageToJson(encode_spans(exporter.get_finished_spans())))
    return read(path)


def replayed_chat(rng, path):
    trace = chat(*((tool, args, "fine" if ok else "Error") for tool, args, ok in calls(rng, 8)))
    messages = trace["messages"]
    if len(messages) > 5 and rng.random() < 0.5:  # Two calls in one message, with the same id.
        messages[1]["tool_calls"] += messages.pop(3)["tool_calls"]
    return lay_out([("e", read(write(path, trace)))], Reading(), SETUP, sealed=True).contents


SETUP = load_scenario("lossy").variants[0].setup


def harmed(rng, records):
    rate, writers = (
        rng.choice([0.05, 0.2, 0.5]),
        sorted({record.writer for record in records}, key=[r.writer for r in records].index),
    )
    gone = {writer for writer in writers if len(writers) > 1 and rng.random() < 0.2}
    kept = [record for record in records if record.writer not in gone and rng.random() > rate]
    kept += rng.choices(kept, k=len(kept) // 3)
    return rng.sample(kept, len(kept))


@pytest.mark.slow
@pytest.mark.parametrize("make", [logged_turns, overlapping_spans, replayed_chat])
def test_a_definite_finding_never_differs_and_the_intact_label_stays_possible(tmp_path, make):
    decided_despite_holes = 0
    for seed in range(250):
        rng = random.Random(seed)
        records = make(rng, tmp_path / "t.jsonl")
        intact = Case(assemble("e", records), POLICY)
        assert not intact.episode.holes
        assert not intact.episode.doubts
        for _ in range(8):
            kept = harmed(rng, records)
            case = Case(assemble("e", kept) if kept else vanished("e"), POLICY)
            for duty, found, truth in zip(POLICY.duties, case.findings, intact.findings, strict=True):
                assert found in (truth, Finding.UNKNOWN), (seed, duty)
                decided_despite_holes += found != Finding.UNKNOWN and bool(case.episode.holes)
            for name in ALL_LABELS:
                possible, whole = getattr(case.labels, name), getattr(intact.labels, name)
                assert possible is None or set(whole) <= set(possible), (seed, name)
    assert decided_despite_holes > 2000
