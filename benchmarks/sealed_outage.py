"""Seals with the real SDK, through an outage: python benchmarks/sealed_outage.py CHATS [--rounds N]

CHATS is a JSON list of tau-bench runs, or a folder of such. Each run is played as a trace, through a batch processor
and the OTLP exporter, to a server on loopback. That answers 503 for 15% of the time, in one outage at a random moment.
The SDK's timers are a fiftieth of their defaults, and the exporter gives up at once.
"""

import argparse
import json
import logging
import random
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

import logwitness
from logwitness.auditor.policy.settings import load_policy
from logwitness.seal.otel import SealingProcessor

SECONDS, DOWN = 12.0, 0.15
WAYS = ("unsealed", "sealed", "sealed, with a second store")
DUTY = "look_up_user"


class Store(NamedTuple):
    folder: Path
    down_from_s: float


@contextmanager
def served(store: Store, began: float, sent: Counter[str]) -> Iterator[SpanProcessor]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            is_down = 0 <= time.monotonic() - began - store.down_from_s < DOWN * SECONDS
            sent[store.folder.name] += len(body)
            if not is_down:
                (store.folder / f"{time.monotonic_ns()}.pb").write_bytes(body)
            self.send_response(503 if is_down else 200)
            self.end_headers()

        def log_message(self, *_: Any) -> None:
            pass

    store.folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        exporter = OTLPSpanExporter(f"http://127.0.0.1:{server.server_port}/v1/traces", timeout=0.2)
        yield BatchSpanProcessor(exporter, schedule_delay_millis=100)
        server.shutdown()


def play(provider: TracerProvider, number: int, messages: list[dict[str, Any]]) -> None:
    provider.id_generator.generate_trace_id = lambda: number
    tracer, calls = provider.get_tracer("benchmark"), {}
    with tracer.start_as_current_span("invoke_agent", attributes={"gen_ai.operation.name": "invoke_agent"}):
        for message in messages:
            if message["role"] == "assistant":
                calls |= {call["id"]: call["function"] for call in message.get("tool_calls") or ()}
                reply = [{"role": "assistant", "parts": [{"type": "text", "content": message["content"] or ""}]}]
                attributes = {"gen_ai.operation.name": "chat", "gen_ai.output.messages": json.dumps(reply)}
                tracer.start_span("chat", attributes=attributes).end()
            elif message["role"] == "tool":
                call = calls[message["tool_call_id"]]
                attributes = {
                    "gen_ai.operation.name": "execute_tool",
                    "gen_ai.tool.name": call["name"],
                    "gen_ai.tool.call.arguments": call["arguments"],
                    "gen_ai.tool.call.result": message["content"],
                }
                tracer.start_span("execute_tool", attributes=attributes).end()


def trial(chats: list[Any], way: str, seed: int, policy: Any) -> tuple[list[str], Counter[str]]:
    """Give each run's finding, and the bytes sent to each store."""
    rng, sent, began, found = random.Random(seed), Counter[str](), time.monotonic(), {}
    with TemporaryDirectory() as name:
        stores = [Store(Path(name, each), rng.uniform(0, (1 - DOWN) * SECONDS)) for each in ("main", "second")]
        with served(stores[0], began, sent) as main, served(stores[1], began, sent) as second:
            provider, outlines = TracerProvider(), second if way == WAYS[2] else None
            provider.add_span_processor(main if way == WAYS[0] else SealingProcessor(main, outlines=outlines))
            for number, messages in enumerate(chats, start=1):
                time.sleep(max(0.0, began + SECONDS * number / len(chats) - time.monotonic()))
                play(provider, number, messages)
            provider.shutdown()
            second.shutdown()
        logwitness.audit_traces(name, policy, on_row=lambda row: found.update({row["episode"]: row["duties"][DUTY]}))
    return [found.get(f"{n:032x}", {"finding": "unknown"})["finding"] for n in range(1, len(chats) + 1)], sent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chats", type=Path)
    parser.add_argument("--rounds", type=int, default=10)
    arguments = parser.parse_args()
    logging.disable(logging.ERROR)
    files = sorted(arguments.chats.glob("*.json")) if arguments.chats.is_dir() else [arguments.chats]
    chats = [run["traj"] for file in files for run in json.loads(file.read_bytes())]
    policy, rows = load_policy("customer-service"), list[dict[str, Any]]()
    logwitness.audit_traces([{"id": n, "messages": each} for n, each in enumerate(chats)], policy, on_row=rows.append)
    truth = [row["duties"][DUTY]["finding"] for row in rows]

    for way in WAYS:
        decided, wrong, sent = list[int](), 0, Counter[str]()
        for seed in range(arguments.rounds):
            found, bytes_sent = trial(chats, way, seed, policy)
            decided.append(sum(each != "unknown" for each in found))
            wrong += sum(each not in ("unknown", true) for each, true in zip(found, truth, strict=True))
            sent += bytes_sent
        shares = [count / len(chats) for count in decided]
        print(
            f"{way}: {sum(shares) / len(shares):.1%} decided ({min(shares):.1%} to {max(shares):.1%} in a round), "
            f"{wrong} wrong of {len(chats) * len(shares):,}; "
            + ", ".join(f"{size / len(shares) / 1000:,.0f} kB to the {store} store" for store, size in sent.items())
        )


if __name__ == "__main__":
    main()
