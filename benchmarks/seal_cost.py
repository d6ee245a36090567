"""What sealing costs the host: python benchmarks/seal_cost.py [--turns N]

It gives the time of a sealed log call and span as a ratio to an unsealed one, and the memory held after many turns.
"""

import argparse
import gc
import io
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext

import structlog
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider

from logwitness.seal import Sealer, hand_off, take_over, turn
from logwitness.seal.otel import SealingProcessor

CALLS, ROUNDS = 20_000, 9
ATTRIBUTES = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "search", "gen_ai.tool.call.arguments": "{}"}

Turn = Callable[[int, int], None]
"""It plays the turn of this number, with so many calls."""


class _Discard(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


def logging_turn(*, sealed: bool, tickets: bool = False) -> Turn:
    processors = [Sealer(), structlog.processors.JSONRenderer()] if sealed else [structlog.processors.JSONRenderer()]
    log = structlog.wrap_logger(structlog.WriteLogger(_Discard()), processors=processors).bind()

    def play(number: int, calls: int) -> None:
        with turn(log, episode=number, role="executor") if sealed else nullcontext():
            if tickets:
                take_over(log, hand_off(log, "executor"))
            for _ in range(calls):
                log.info("call", tool="search", args={"query": "weather"}, ok=True)

    return play


def tracing_turn(*, sealed: bool, tickets: bool = False) -> Turn:
    provider = TracerProvider()
    provider.add_span_processor(SealingProcessor(SpanProcessor()) if sealed else SpanProcessor())
    tracer = provider.get_tracer("benchmark")

    def play(number: int, calls: int) -> None:
        with tracer.start_as_current_span("invoke_agent", attributes={"gen_ai.conversation.id": str(number)}):
            if tickets:
                take_over(tracer, hand_off(tracer, "executor"))
            for _ in range(calls):
                with tracer.start_as_current_span("execute_tool", attributes=ATTRIBUTES):
                    pass

    return play


def cost(make: Callable[..., Turn], calls_in_a_turn: int) -> str:
    plays, best_s = [make(sealed=False), make(sealed=True)], [float("inf")] * 2
    for _ in range(ROUNDS):
        for index, play in enumerate(plays):
            began = time.process_time()
            for number in range(CALLS // calls_in_a_turn):
                play(number, calls_in_a_turn)
            best_s[index] = min(best_s[index], (time.process_time() - began) / CALLS)
    return f"{best_s[1] / best_s[0]:.2f}x ({best_s[1] * 1e6:.1f} against {best_s[0] * 1e6:.1f} µs)"


def blocks_held(make: Callable[..., Turn], turns: int) -> str:
    """Each turn has a ticket and a conversation of its own, which the sealer remembers for a while."""
    play, before, held = make(sealed=True, tickets=True), sys.getallocatedblocks(), []
    for number in range(1, turns + 1):
        play(number, 1)
        if number in (turns // 10, turns):
            gc.collect()
            held.append(f"{sys.getallocatedblocks() - before:,} after {number:,} turns")
    return ", ".join(held)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1_000_000)
    turns = parser.parse_args().turns
    for name, make in (("a log call", logging_turn), ("a span", tracing_turn)):
        for calls in (1000, 25):
            print(f"{name}, in turns of {calls}: {cost(make, calls)}")
        if turns:
            print(f"  blocks of memory held: {blocks_held(make, turns)}")


if __name__ == "__main__":
    main()
