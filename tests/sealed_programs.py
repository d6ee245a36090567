"""A program's logging by structlog or by OpenTelemetry, behind one interface. Each record is a line of one file."""

import json
import multiprocessing
from contextlib import contextmanager, suppress
from typing import NamedTuple

import pytest
import structlog
from opentelemetry import context, trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.trace import StatusCode
from traces import LOOK_FIRST, rows_of

from logwitness.seal import Sealer, hand_off, receipt, take_over, turn
from logwitness.seal.otel import FileExporter, SealingProcessor

FORK = multiprocessing.get_context("fork")


class Crash(Exception):
    pass


class Work(NamedTuple):
    episode: int
    ticket: str | None = None
    span: object = None


class _Appender:
    def __init__(self, path):
        self.path = path
        path.touch()

    def info(self, line):
        with self.path.open("a") as file:
            file.write(line + "\n")


def file_logger(path, *processors):
    return structlog.wrap_logger(_Appender(path), processors=[*processors, structlog.processors.JSONRenderer()])


class Logs:
    def __init__(self, path, outlines=None, **options):
        self.path = path
        self.sealer = Sealer(outlines=outlines and file_logger(outlines), **options)
        self.log = file_logger(path, self.sealer)

    @staticmethod
    def name(episode):
        return str(episode)

    @contextmanager
    def turn(self, work, role, attempt=None):
        with (
            suppress(Crash),
            turn(self.log, episode=work.episode, role=role, ticket=work.ticket, attempt=attempt) as log,
        ):
            yield LogTurn(log, work)

    def close(self):
        self.sealer.flush()


class LogTurn(NamedTuple):
    log: object
    work: Work

    def call(self, tool, args=None, ok=True):
        self.log.info("call", tool=tool, args=args or {}, ok=ok)

    def hand_off(self, to):
        return Work(self.work.episode, hand_off(self.log, to))

    def receipt(self, duty, done):
        receipt(self.log, duty, done=done)


class Spans:
    """Each role has a provider of its own. The trace of episode `n` has the id `n`."""

    def __init__(self, path, outlines=None, sampler=None, limits=None, **options):
        self.path, self.outlines, self.sampler, self.limits, self.options = path, outlines, sampler, limits, options
        self.providers = {}

    @staticmethod
    def name(episode):
        return f"{episode:032x}"

    def provider(self, role):
        if role not in self.providers:
            provider = TracerProvider(self.sampler, span_limits=self.limits, shutdown_on_exit=False)
            second = self.outlines and SimpleSpanProcessor(FileExporter(self.outlines))
            exporter = SimpleSpanProcessor(FileExporter(self.path))
            provider.add_span_processor(SealingProcessor(exporter, role=role, outlines=second, **self.options))
            self.providers[role] = provider
        return self.providers[role]

    @contextmanager
    def turn(self, work, role, attempt=None, **attributes):
        provider = self.provider(role)
        provider.id_generator.generate_trace_id = lambda: work.episode
        tracer, parent = provider.get_tracer("test"), trace.set_span_in_context(work.span, context.Context())
        attributes = {"gen_ai.operation.name": "invoke_agent", **attributes}
        with suppress(Crash), tracer.start_as_current_span("agent", parent, attributes=attributes) as span:
            if work.ticket or attempt:
                take_over(tracer, work.ticket, attempt=attempt)
            yield SpanTurn(tracer, span, work)

    def close(self):
        for provider in self.providers.values():
            provider.shutdown()


class SpanTurn(NamedTuple):
    tracer: object
    span: object
    work: Work

    def call(self, tool, args=None, ok=True):
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.call.arguments": json.dumps(args or {}),
            "gen_ai.tool.name": tool,
        }
        span = self.tracer.start_span("work", trace.set_span_in_context(self.span), attributes=attributes)
        span.set_status(StatusCode.OK if ok else StatusCode.ERROR)
        span.end()

    def hand_off(self, to):
        return Work(self.work.episode, hand_off(self.tracer, to), self.span)

    def receipt(self, duty, done):
        receipt(self.tracer, duty, done=done)


both_sealers = pytest.mark.parametrize("program_of", [Logs, Spans])


def in_a_child(work):
    """Fork now. The child does its work only when the function that this gives is called."""
    go = FORK.Event()
    child = FORK.Process(target=lambda: (go.wait(), work()))
    child.start()

    def finish():
        go.set()
        child.join()
        assert child.exitcode == 0

    return finish


def lines_of(path):
    return path.read_text().splitlines(keepends=True)


class Written:
    """The lines that are added to a file inside the block, which can then be lost."""

    def __init__(self, path):
        self.path = path

    def __enter__(self):
        self.path.touch()
        self._before = len(lines_of(self.path))
        return self

    def __exit__(self, *_):
        self._lines = set(lines_of(self.path)[self._before :])

    def lose(self):
        assert self._lines
        self.path.write_text("".join(line for line in lines_of(self.path) if line not in self._lines))


def judged(path, policy=LOOK_FIRST):
    """Give the finding on the first duty and its basis, for each episode in the order of their names."""
    duties = [next(iter(row["duties"].values())) for _, row in sorted(rows_of(path, policy).items())]
    return [(duty["finding"], duty["basis"]) for duty in duties]
