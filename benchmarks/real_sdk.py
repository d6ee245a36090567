"""Holds the hop model to the real OpenTelemetry SDK: python benchmarks/real_sdk.py [--record]

Evenly spaced spans go through a real BatchSpanProcessor and OTLP/HTTP exporter to a server on loopback, which answers
503 during a window. The retry jitter is pinned to its midpoint. `--record` does this on the wall clock, which takes
about a minute, and rewrites real_sdk.json with the lost ids. Without it the simulator is compared with that file.
"""

import json
import logging
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from logwitness.base.record import Record
from logwitness.sim.scenario.load import load_scenario
from logwitness.stores.backends.memory import MemoryBackend
from logwitness.stores.ledger import Ledger
from logwitness.stores.runtime.pipeline import Period, Pipeline

RECORDING = Path(__file__).with_suffix(".json")
PACKAGES = ("opentelemetry-sdk", "opentelemetry-exporter-otlp-proto-http")


class Case(NamedTuple):
    rate: int
    seconds: int
    queue: int
    batch: int
    delay_s: float
    deadline_s: float
    down_s: tuple[float, float]

    @property
    def times(self) -> list[float]:
        return [(span + 0.5) / self.rate for span in range(self.rate * self.seconds)]


CASES = {
    "overflow": Case(20, 20, 64, 16, 0.5, 10, (3.25, 9.25)),
    "give-up": Case(20, 35, 2048, 16, 0.5, 10, (3.25, 23.25)),
    "defaults": Case(20, 50, 2048, 512, 5, 10, (7, 37)),
    "both": Case(100, 6, 40, 10, 0.2, 2, (1.05, 4.05)),
}


def really_lost(case: Case) -> set[int]:
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    logging.disable()
    stored: set[int] = set()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
            down = case.down_s[0] <= time.monotonic() - began < case.down_s[1]
            if not down:
                scopes = [scope for resource in request.resource_spans for scope in resource.scope_spans]
                stored.update(int(span.name) for scope in scopes for span in scope.spans)
            self.send_response(503 if down else 200)
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server, mock.patch("random.uniform", lambda a, b: (a + b) / 2):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        exporter = OTLPSpanExporter(f"http://127.0.0.1:{server.server_port}/v1/traces", timeout=case.deadline_s)
        provider = TracerProvider()
        tracer = provider.get_tracer("real_sdk")
        provider.add_span_processor(BatchSpanProcessor(exporter, case.queue, case.delay_s * 1000, case.batch))
        began = time.monotonic()
        for span, due_s in enumerate(case.times):
            time.sleep(max(0.0, began + due_s - time.monotonic()))
            tracer.start_span(str(span)).end()
        provider.shutdown()
        server.shutdown()
    return set(range(len(case.times))) - stored


def simulated_lost(case: Case, **changes: dict[str, object]) -> set[int]:
    """Give the ids that the model loses. `changes` alter sections of the hop, to try wrong models."""
    sections: dict[str, dict[str, object]] = {
        "queue": {"records": case.queue},
        "batch": {"records": case.batch, "delay": f"{case.delay_s}s"},
        "retry": {"deadline": f"{case.deadline_s}s", "jitter": 0},
    }
    hop = {name: settings | changes.get(name, {}) for name, settings in sections.items()}
    start_s, end_s = case.down_s
    topology = {
        "stores": ["server"],
        "hops": {"sdk": {"preset": "otel-python-spans", "to": "server", **hop}},
        "routes": dict.fromkeys(("planner", "executor", "verifier"), "sdk"),
        "faults": [{"kind": "outage", "stores": ["server"], "at": f"{start_s}s", "lasts": f"{end_s - start_s}s"}],
    }
    layout = load_scenario({"topologies": {"real": topology}}).variants[0].setup.layout("real")
    spans = [Record(span, span, "planner", "span", time=time_s) for span, time_s in enumerate(case.times)]
    backend, ledger = MemoryBackend(Path()), Ledger(len(spans))
    pipeline = Pipeline(layout, {"server": backend}, ledger, 0, Period(case.seconds, 3600, 3600))
    pipeline.write(spans)
    pipeline.close()
    return set(range(len(spans))) - {json.loads(line)["id"] for line in b"".join(backend.scan()).splitlines()}


def recorded_lost(name: str) -> set[int]:
    return {span for first, last in json.loads(RECORDING.read_text())["lost"][name] for span in range(first, last + 1)}


def agreement(name: str, **changes: dict[str, object]) -> tuple[float, float, float]:
    """Give the real share lost, the simulated share, and the Jaccard overlap of the lost ids."""
    real, simulated, spans = recorded_lost(name), simulated_lost(CASES[name], **changes), len(CASES[name].times)
    return len(real) / spans, len(simulated) / spans, len(real & simulated) / len(real | simulated)


def as_ranges(ids: set[int]) -> list[list[int]]:
    runs = ([span for _, span in run] for _, run in groupby(enumerate(sorted(ids)), lambda pair: pair[1] - pair[0]))
    return [[run[0], run[-1]] for run in runs]


if __name__ == "__main__":
    if "--record" in sys.argv:
        with ProcessPoolExecutor(len(CASES)) as pool:
            lost = dict(zip(CASES, map(as_ranges, pool.map(really_lost, CASES.values())), strict=True))
        RECORDING.write_text(json.dumps({"versions": {name: version(name) for name in PACKAGES}, "lost": lost}) + "\n")
    for case_name in CASES:
        print("{:9} real {:.1%}  simulated {:.1%}  overlap {:.2f}".format(case_name, *agreement(case_name)))
